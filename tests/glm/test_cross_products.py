"""Updated factors and small regressions, against solving from scratch."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pleached.glm.model import CrossProducts
from pleached.glm.score_test import best_direction

SIZES, SEEDS = st.integers(1, 6), st.integers(0, 99)


@given(SIZES, SIZES, SEEDS)
def test_a_factor_is_the_same_by_any_route(n_old, n_new, seed):
    rng = np.random.default_rng(seed)
    X, target = rng.normal(size=(40, n_old + n_new)), rng.normal(size=n_old + n_new)
    old, new = X[:, :n_old], X[:, n_old:]
    grown = CrossProducts.of(old.T @ old, 0.5).bordered(old.T @ new, new.T @ new)
    odd = np.arange(1, n_old + n_new, 2)
    for crosses, A, vector in (
        (grown, X, target),
        (grown.less(X[:5].T), X[5:], target),
        (grown.of_columns(odd), X[:, odd], target[odd]),
    ):
        expected = np.linalg.solve(A.T @ A + 0.5 * np.eye(len(vector)), vector)
        assert crosses.solve(vector) == pytest.approx(expected, abs=1e-8)


@given(SIZES, SIZES, SEEDS)
def test_a_direction_is_that_of_least_squares_though_columns_repeat(n_own, n_given, seed):
    rng = np.random.default_rng(seed)
    own, others, y = (rng.normal(size=(40, width)) for width in (n_own, n_given, 1))
    X = np.c_[own, own[:, 0] + others[:, 0], np.zeros(40), others, 2 * others[:, 0]]
    gram = X.T @ X
    best = best_direction(gram, X.T @ y[:, 0], gram.diagonal(), n_own + 2)
    full, null = (A @ np.linalg.lstsq(A, y[:, 0])[0] for A in (X, others))
    assert best.df == n_own
    assert best.gain == pytest.approx(full @ full - null @ null)
    assert X @ best.coefficients == pytest.approx(full - null)
    assert X @ best.others == pytest.approx(null)
