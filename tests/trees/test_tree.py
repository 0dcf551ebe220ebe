import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from pleached import ConservativeTreeClassifier, ConservativeTreeRegressor
from tests.trees import naive

seeds = st.integers(0, 10_000)


@given(
    seed=seeds,
    alpha=st.sampled_from([-1.0, 0.2, 0.6, 0.95]),
    scope=st.sampled_from(["path", "tree"]),
    n_features=st.sampled_from([1, 4, 19]),
    n_values=st.sampled_from([2, 5, 40]),
    missing=st.sampled_from([0, 0.2]),
)
def test_a_regression_tree_equals_the_naive_one(seed, alpha, scope, n_features, n_values, missing):
    # Large leaves, so that no two features divide a node alike and tie.
    X, y, weights = naive.random_table(seed, 120, n_features, n_values, missing)
    X = np.nan_to_num(X) if scope == "tree" else X  # which side is left matters to this scope
    model = ConservativeTreeRegressor(
        rit_alpha=alpha, rit_scope=scope, max_depth=3, min_samples_leaf=9
    )
    expected = naive.tree_predictions(
        X, y[:, None], weights, alpha=alpha, scope=scope, max_depth=3, min_leaf=9
    )
    assert_allclose(model.fit(X, y, weights).predict(X), expected[:, 0], atol=1e-12)


@given(seed=seeds, n_classes=st.integers(2, 5), missing=st.sampled_from([0, 0.2]))
def test_a_classification_tree_equals_the_naive_one(seed, n_classes, missing):
    X, y, weights = naive.random_table(seed, 150, 3, 12, missing)
    labels = naive.as_resampled(y, n_classes)
    model = ConservativeTreeClassifier(
        rit_alpha=0.4, rit_scope="path", max_depth=2, min_samples_leaf=12
    )
    expected = naive.tree_predictions(
        X, np.eye(n_classes)[labels], weights, alpha=0.4, scope="path", max_depth=2, min_leaf=12
    )
    assert_allclose(model.fit(X, labels, weights).predict_proba(X), expected, atol=1e-12)


@given(seed=seeds, missing=st.sampled_from([0, 0.2]))
def test_nominal_splits_are_the_best_of_all_subsets(seed, missing):
    X, y, weights = naive.random_table(seed, 80, 3, 5, missing)
    model = ConservativeTreeRegressor(rit_alpha=-1, max_depth=3, categorical_features=[0, 2])
    expected = naive.tree_predictions(
        X, y[:, None], weights, alpha=-1, scope="path", max_depth=3, nominal=(0, 2)
    )
    assert_allclose(model.fit(X, y, weights).predict(X), expected[:, 0], atol=1e-12)


@given(seed=seeds)
def test_a_full_tree_tells_apart_many_levels_and_many_classes(seed):
    rng = np.random.default_rng(seed)
    X, labels = np.unique(rng.integers(100, size=(200, 2)), axis=0), rng.integers(40, size=200)
    model = ConservativeTreeClassifier(categorical_features=[0, 1]).fit(X, labels[: len(X)])
    assert_array_equal(model.predict(X), labels[: len(X)])


@pytest.mark.parametrize("missing", [0, 0.1])
def test_with_a_negative_alpha_it_is_cart_on_new_rows_too(missing):
    if missing:
        pytest.importorskip("sklearn", "1.8", reason="its trees split missing values otherwise")
    X, y, weights = naive.random_table(0, 3000, 6, 255, missing)
    X_new = naive.random_table(1, 3000, 6, 255, 0.05)[0] + 0.3
    same = {"max_depth": 7, "min_samples_leaf": 15}
    ours = ConservativeTreeRegressor(rit_alpha=-0.01, **same).fit(X, y, weights)
    cart = DecisionTreeRegressor(**same).fit(X, y, weights)
    assert_allclose(ours.predict(X_new), cart.predict(X_new), atol=1e-12)
    assert_allclose(ours.feature_importances_, cart.feature_importances_, atol=1e-12)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_with_a_negative_alpha_the_classifier_is_cart(n_classes):
    X, y, weights = naive.random_table(2, 3000, 6, 255)
    labels, same = naive.as_resampled(y, n_classes), {"max_depth": 5, "min_samples_leaf": 30}
    ours = ConservativeTreeClassifier(rit_alpha=-np.inf, **same).fit(X, labels, weights)
    cart = DecisionTreeClassifier(**same).fit(X, labels, weights)
    assert_allclose(ours.predict_proba(X + 0.3), cart.predict_proba(X + 0.3), atol=1e-12)


@given(seed=seeds, n_rows=st.integers(1, 250))
def test_a_full_tree_reproduces_distinct_rows(seed, n_rows):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(n_rows, 3)), rng.normal(size=n_rows)
    X[:, 1:][rng.random((n_rows, 2)) < 0.3] = np.nan
    assert_array_equal(ConservativeTreeRegressor().fit(X, y).predict(X), y)


def test_small_differences_survive_a_large_offset_and_an_outlier():
    X = np.arange(40.0)[:, None]
    y = 1e9 + 1e-5 * (X[:, 0] >= 25)
    y[0] = 1e18
    model = ConservativeTreeRegressor(max_depth=2).fit(X, y)
    assert_array_equal(model.predict(X), y)


def test_a_split_of_no_gain_does_not_end_a_branch():
    X = np.array([[0, 0], [0, 1], [1, 0], [1, 1]] * 5)
    parity = X.sum(axis=1) % 2
    for categorical in (None, [0, 1]):
        model = ConservativeTreeClassifier(categorical_features=categorical).fit(X, parity)
        assert_array_equal(model.predict(X), parity)


def test_neighbouring_floats_are_told_apart():
    X = np.array([[np.nextafter(1.0, 0)], [1.0], [np.nextafter(1.0, 2)]])
    assert_array_equal(ConservativeTreeRegressor().fit(X, [1, 2, 3]).predict(X), [1, 2, 3])


def test_early_stopping_picks_the_depth_of_the_signal():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(600, 8))
    y = 3 * X[:, 0] + 2 * X[:, 1] + rng.normal(0, 0.5, 600)
    model = ConservativeTreeRegressor(early_stopping=True).fit(X, y)
    assert model.trees_.records["depth"].max() == np.argmin(model.validation_loss_) == 2
