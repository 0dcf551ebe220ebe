"""The comparison and the signature of a numeric outcome."""

import numpy as np
import pandas as pd
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import r2_score
from sklearn.neighbors import KNeighborsRegressor

from pleached import InputError, analyze, compare_models, find_signature
from pleached.dataset.outcome import Numeric
from pleached.learners.learner import TrainingSet
from pleached.learners.registry import find_learners
from pleached.report.folder import redraw

FEW = {"folds": 4, "repeats": 1}


def cohort(n_rows, seed=0):
    """The best possible R² is about 0.85."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 12))).add_prefix("x")
    X["site"] = rng.choice(["north", "south", "west"], n_rows)
    X["twin"] = X.x0 + rng.normal(0, 0.1, n_rows)
    y = 100 + 2 * X.x0 - X.x1 + 2 * (X.site == "west") + rng.normal(size=n_rows)
    X.loc[::25, "x1"] = np.nan
    return X, y.rename("weight")


@pytest.fixture(scope="module")
def result():
    return compare_models(*cohort(200), **FEW)


def test_the_interval_covers_what_the_model_does_on_new_rows(result):
    X, y = cohort(3000, seed=1)
    r2 = result.selected.metrics["r2"]
    assert 0.75 < r2.low < r2_score(y, result.predict(X)) < r2.high < 0.92
    held_out = result.held_out
    assert r2.value == pytest.approx(r2_score(held_out.observed, held_out.predicted))


def test_every_family_has_a_row_and_the_folder_is_drawn_again(result, tmp_path):
    table = result.table.set_index("name")
    families = {"ridge", "elastic_net", "knn", "kernel_ridge", "tree", "forest", "boosting"}
    assert (table.r2[list(families)] > 0.4).all()
    assert table.r2["baseline"] == pytest.approx(0, abs=1e-9)
    assert (table.rmse_low < table.rmse).all()
    folder = result.save(tmp_path / "out")
    assert "figures/observed.svg" in redraw(folder / "results.json")


def test_noise_gives_every_family_an_r2_of_about_zero():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(100, 600)), rng.normal(size=100)
    result, signature = compare_models(X, y, **FEW), find_signature(X, y)
    assert result.table.r2.between(-0.15, 0.08).all()
    assert result.comparison.p_value_baseline > 0.05
    assert (signature.features, signature.model) == ([], None)
    assert signature.metrics["r2"].value == pytest.approx(0, abs=0.1)


@pytest.mark.parametrize(("unit", "origin"), [(1e-30, 0), (1e30, 0), (1, 1e9)])
def test_the_outcomes_unit_and_origin_change_nothing(result, unit, origin):
    X, y = cohort(200)
    moved = compare_models(X, y * unit + origin, **FEW).table.set_index("name").r2
    assert moved.to_dict() == pytest.approx(result.table.set_index("name").r2.to_dict(), abs=0.01)


def test_the_signature_is_a_rule_that_can_be_applied_by_hand():
    X, y = cohort(300)
    result = find_signature(X, y)
    features = result.table.set_index("name")
    first, second = sorted(["x0", "twin"], key=lambda name: name not in features.index)
    assert set(features.index) == {first, "x1", "site"}
    assert features.stand_ins[first] == (second,)
    assert features.stability["x1"] == 1
    assert features.weight_in_units["x1"] == pytest.approx(-1, abs=0.2)
    assert features.direction["x1"] == "higher goes with lower weight"
    intercept, *terms = result.rule.itertuples()
    by_hand = intercept.weight_in_units + sum(
        term.weight_in_units
        * (
            X.site == term.coding.split()[0]
            if term.name == "site"
            else X[term.name].fillna(term.if_missing)
        )
        for term in terms
    )
    assert result.model.predict(X).to_numpy() == pytest.approx(by_hand)
    assert result.error is None


def test_a_signature_keeps_to_its_length_and_must_beat_its_covariates():
    X, y = cohort(200)
    assert find_signature(X, y, max_features=1).features in (["x0"], ["twin"])
    assert find_signature(X, y, covariates=["x0", "x1", "site"]).features == []


def test_a_few_whole_numbers_are_still_the_signatures_classes():
    X, y = cohort(120)
    grades = 10 * np.digitize(y, [99, 102])
    assert find_signature(X, grades).signature.classes == ("0", "10", "20")
    assert find_signature(X, grades, task="regression").signature.classes == ()


def test_a_fold_whose_outcome_is_constant_stops_nothing():
    X, y = cohort(60)[0], np.r_[3.3, np.zeros(59)]
    assert find_signature(X, y, task="regression").features == []
    assert compare_models(X, y, task="regression", **FEW).selected.metrics["r2"].value < 0


def test_ten_patients_with_six_rows_each_can_show_a_strong_signature():
    assert find_signature(*cohort(60), units=np.arange(60) // 6).features


def test_analyze_gives_all_three_answers():
    result = analyze(*cohort(150), models=["ridge"], max_order=2)
    assert not result.left_out
    assert result.comparison.selected.metrics["r2"].low > 0.7 < result.signature.metrics["r2"].low


def test_what_suits_only_classes_is_refused_by_name(result):
    X, y = cohort(50)
    with pytest.raises(InputError, match="'lda' does not suit the outcome 'weight'"):
        compare_models(X, y, models="lda")
    with pytest.raises(InputError, match=r"no metric 'auc'.*'r2', 'rmse'"):
        compare_models(X, y, metric="auc")
    with pytest.raises(InputError, match="no probabilities"):
        result.predict_proba(X)
    with pytest.raises(InputError, match="at least 8 independent samples"):
        compare_models(X[:6], y[:6])
    with pytest.raises(InputError, match="another unit"):
        compare_models(X, y * 1e150)


@pytest.mark.parametrize("n_rows", [100, 900])
def test_neighbours_and_kernel_ridge_are_scikit_learns(n_rows):
    rng = np.random.default_rng(0)
    X, new = rng.normal(size=(n_rows, 3)), rng.normal(size=(50, 3))
    y = np.sin(2 * X[:, 0]) + X[:, 1] + rng.normal(0, 0.3, n_rows)
    training = TrainingSet(X, np.zeros(3, int), Numeric("y", y))
    X, new = training.encoded, training.encoder.transform(new)
    knn, ridge = find_learners(["knn", "kernel_ridge"], training.outcome)
    found = knn.fit(training, [{"k": 5}]).scores(new).ravel()
    assert found == pytest.approx(KNeighborsRegressor(5).fit(X, y).predict(new))
    found = ridge.fit(training, [{"gamma": 0.5, "penalty": 0.1}]).scores(new).ravel()
    exact = KernelRidge(0.1, kernel="rbf", gamma=0.5 / 3).fit(X, y - y.mean())
    assert found == pytest.approx(exact.predict(new) + y.mean(), abs=0.03)
