import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.utils.estimator_checks import check_estimator

from pleached import SparseSVC, SparseSVCCV


def planted(n_classes, n_samples=90):
    """Class k, but for the first, is raised in column k − 1."""
    y = np.arange(n_samples) % n_classes
    X = np.random.default_rng(0).normal(size=(n_samples, 100))
    X[:, : n_classes - 1] += 5 * (y[:, None] == np.arange(1, n_classes))
    return X, y


@pytest.mark.parametrize("estimator", [SparseSVC(), SparseSVCCV(Cs=5, cv=2, n_jobs=1)], ids=repr)
def test_scikit_learn_accepts_the_estimator(estimator):
    checks = check_estimator(estimator, on_fail=None, on_skip=None)
    failed = {
        each["check_name"]: each["exception"] for each in checks if each["status"] == "failed"
    }
    assert failed == {}


def test_it_selects_columns_by_name():
    X, y = planted(2)
    frame = pd.DataFrame(X).add_prefix("gene")
    selector = SparseSVC(C=0.02).fit(frame, y)
    assert selector.get_feature_names_out().tolist() == ["gene0"]
    assert selector.transform(frame) == pytest.approx(X[:, :1])


def test_more_classes_get_one_rule_each():
    X, y = planted(3)
    model = SparseSVC(C=0.3).fit(X, y)
    assert model.coef_[2] == pytest.approx(SparseSVC(C=0.3).fit(X, y == 2).coef_[0])
    assert model.score(X, y) > 0.95


def test_cross_validated_errors_are_those_of_separate_fits():
    X, y = planted(3)
    model = SparseSVCCV([0.01, 0.1, 1], cv=3).fit(X, y)
    expected = [1 - cross_val_score(SparseSVC(C), X, y, cv=3) for C in model.Cs_]
    assert model.cv_errors_ == pytest.approx(np.transpose(expected))


@pytest.mark.parametrize("unit", [1e-3, 1, 1e4])
def test_cross_validation_finds_the_planted_column_in_any_unit(unit):
    X, y = planted(2)
    model = SparseSVCCV(penalize_bias=False).fit(unit * X, y)
    assert model.get_support(indices=True).tolist() == [0]


def test_a_class_that_a_training_fold_lacks_counts_as_errors():
    X, y = planted(3)
    model = SparseSVCCV([1], cv=GroupKFold(3)).fit(X, y, groups=y)
    assert model.cv_errors_.tolist() == [[1], [1], [1]]
