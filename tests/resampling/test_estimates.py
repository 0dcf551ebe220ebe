import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, LeaveOneOut, cross_val_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import ExtraTreeClassifier

from pleached import InputError, estimate_error
from pleached.resampling.estimates import METHODS, combine_632

NEAREST = KNeighborsClassifier(1)
QUICK = {"folds": 5, "repeats": 2, "n_resamples": 20, "n_jobs": 1}


def gaussians(n_rows, gap):
    labels = np.arange(n_rows) % 2
    return np.random.default_rng(0).normal(size=(n_rows, 2)) + np.outer(labels, [gap, 0]), labels


@pytest.mark.parametrize("method", METHODS)
def test_every_method_covers_the_bayes_error_of_two_gaussians(method):
    X, y = gaussians(200, gap=2)
    estimate = estimate_error(LinearDiscriminantAnalysis(), X, y, method, **QUICK)
    assert estimate.low < 0.1587 < estimate.high < estimate.low + 0.2
    assert estimate.low < estimate.error < estimate.high


def test_leaving_one_out_agrees_with_scikit_learn():
    X, y = gaussians(30, gap=1)
    expected = 1 - cross_val_score(NEAREST, X, y, cv=LeaveOneOut()).mean()
    assert estimate_error(NEAREST, X, y, "loo").error == pytest.approx(expected)


def test_632_plus_sees_through_the_nearest_neighbour_on_noise():
    estimate = estimate_error(NEAREST, *gaussians(400, gap=0), ".632+", **QUICK)
    assert estimate.error == pytest.approx(0.5, abs=0.07)
    assert estimate.parts["apparent"] == 0
    assert estimate.parts["no_information"] == 0.5
    assert estimate.parts["bootstrap"] == pytest.approx(0.368 * 0.5, abs=0.03)
    assert estimate.parts[".632"] == pytest.approx(0.632 * 0.5, abs=0.04)


def test_632_plus_of_a_constant_classifier_divides_by_nothing():
    estimate = estimate_error(DummyClassifier(), *gaussians(60, gap=0), ".632+", **QUICK)
    assert estimate.error == pytest.approx(0.5)
    assert estimate.parts["relative_overfitting"] == 0


def test_632_plus_by_hand():
    parts = combine_632(apparent=0.1, out_of_bag=0.3, no_information=0.5)
    assert parts["relative_overfitting"] == pytest.approx(0.5)
    assert parts[".632+"] == pytest.approx(0.1 + 0.2 * 0.632 / 0.816)


@given(*[st.floats(0, 1)] * 3)
def test_632_plus_stays_a_share(apparent, out_of_bag, no_information):
    parts = combine_632(apparent, out_of_bag, no_information)
    assert 0 <= parts["relative_overfitting"] <= 1
    assert 0 <= parts[".632+"] <= max(apparent, out_of_bag) + 1e-12


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame, sparse.coo_matrix])
def test_copied_rows_do_not_flatter_the_nearest_neighbour(container):
    X, y = gaussians(100, gap=0)
    estimate = estimate_error(NEAREST, container(np.vstack([X, X])), np.r_[y, y], **QUICK)
    assert estimate.error > 0.35


def test_a_patients_rows_stay_together():
    X, y = gaussians(60, gap=0)
    patients = np.repeat(np.arange(60), 3)
    X = X[patients] + np.random.default_rng(1).normal(0, 0.01, (180, 2))
    assert estimate_error(NEAREST, X, y[patients], **QUICK).error < 0.1
    assert estimate_error(NEAREST, X, y[patients], units=patients, **QUICK).error > 0.35


@pytest.mark.parametrize("depth", [1, 2])
def test_a_bootstraps_copies_never_straddle_the_estimators_own_folds(depth):
    nearest_distances = []

    def scorer(model, X, y):
        nearest_distances.append(model.kneighbors(X)[0].min())
        return 0.0

    search = GridSearchCV(NEAREST, {"p": [2]}, cv=3, scoring=scorer, error_score="raise")
    if depth == 2:
        search = GridSearchCV(search, {"verbose": [0]}, cv=2, scoring="accuracy")
    estimate_error(search, *gaussians(40, gap=1), "oob", n_resamples=2, n_jobs=1)
    assert min(nearest_distances) > 0


def test_x_may_be_anything_that_the_estimator_takes():
    texts = [f"{word} case {number}" for number in range(15) for word in ("good", "bad")]
    model = make_pipeline(CountVectorizer(), MultinomialNB())
    assert estimate_error(model, texts, ["yes", "no"] * 15, **QUICK).error == 0


def test_a_lone_member_of_a_class_is_one_mistake_and_no_failure():
    X, _ = gaussians(20, gap=0)
    X[0] += 50
    estimate = estimate_error(LogisticRegression(), X, np.arange(20) == 0, "loo", n_jobs=1)
    assert estimate.error == 1 / 20


def test_one_seed_fixes_an_estimator_that_has_none():
    X, y = gaussians(60, gap=1)
    one, two = (estimate_error(ExtraTreeClassifier(), X, y, repeats=1, n_jobs=n) for n in (1, 2))
    assert one == two


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"method": "632+"}, "did you mean '.632\\+'"),
        ({"folds": 1}, "folds must be a whole number"),
        ({"y": np.zeros(20)}, "at least two classes"),
        ({"y": np.arange(19) % 2}, "20 rows but y has 19"),
        ({"units": np.ones(20)}, "single unit"),
        ({"units": np.arange(20) % 2}, "single unit"),
        ({"y": np.array(["a", 1] * 10, object)}, "mixes text and numbers"),
        ({"estimator": LinearRegression()}, "give a classifier"),
    ],
)
def test_bad_input_is_named(changes, message):
    X, y = gaussians(20, gap=1)
    with pytest.raises(InputError, match=message):
        estimate_error(**{"estimator": NEAREST, "X": X, "y": y} | changes)
