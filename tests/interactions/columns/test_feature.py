import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pleached.dataset.table import Column
from pleached.glm.design import Design
from pleached.interactions.columns.feature import Feature, Shape
from pleached.interactions.columns.kernels import best_cut, jump_statistics, sum_by_bin
from pleached.interactions.columns.splines import MainEffect, build_band

VALUES = st.lists(st.sampled_from([np.nan, 0, 1, 2, 3.5, 10, 80]), min_size=30, max_size=80).map(
    lambda values: np.r_[values, 0, 1, 2, 3.5, 10]
)


@given(VALUES, st.sampled_from([Shape.VALUE, Shape.RANK]))
def test_polynomials_are_orthonormal_on_the_observed_rows(values, shape):
    contrast = Feature(Column("x"), values).contrast(shape, 3)
    observed = np.r_[np.ones((1, len(values))), contrast][:, ~np.isnan(values)]
    assert observed @ observed.T / observed.shape[1] == pytest.approx(np.eye(4), abs=1e-4)
    assert not contrast[:, np.isnan(values)].any()


@given(VALUES)
def test_ranks_do_not_depend_on_the_units(values):
    plain, cubed = (
        Feature(Column("x"), v).contrast(Shape.RANK, 2) for v in (values, values**3 + 9)
    )
    assert plain == pytest.approx(cubed)


@given(VALUES, st.integers(1, 4))
def test_a_step_is_the_same_by_either_route(values, cut):
    feature = Feature(Column("x"), values)
    expected = np.r_[feature.contrast_table(Shape.ABOVE, cut)[0], 0][feature.codes]
    assert feature.contrast(Shape.ABOVE, cut)[0] == pytest.approx(expected, abs=1e-5)


@given(st.integers(0, 99))
def test_the_best_cut_is_the_best_by_least_squares(seed):
    rng = np.random.default_rng(seed)
    x, weight, y = rng.permutation(40), rng.uniform(0.5, 2, 40), rng.normal(size=40)
    feature, line = Feature(Column("x"), 1.0 * x), rng.normal(size=40).astype(np.float32)

    def misfit(cut):
        columns = np.transpose([line, line * (x >= cut)] * np.sqrt(weight))
        return np.linalg.lstsq(columns, y * np.sqrt(weight))[1][0]

    cut = best_cut(feature.codes, feature.counts, line, weight * y, weight, 0.0)
    assert cut == min(range(5, 36), key=misfit)


def test_a_main_effect_holds_a_parabola_a_step_a_common_value_and_missing_values():
    x = np.r_[np.random.default_rng(0).lognormal(size=500), np.zeros(60), np.full(20, np.nan)]
    feature = Feature(Column("x"), x)
    cut = int(np.sum(feature.distinct <= 1.5))
    columns = (
        Design([build_band(feature, MainEffect(0, 4, (cut,)))], len(x)).columns(np.arange(len(x))).T
    )
    y = np.nan_to_num(x - 0.2 * x**2 + 3 * (x > 1.5) - 7 * (x == 0), nan=5)
    assert columns.sum(axis=1) == pytest.approx(1, abs=1e-6)
    assert columns @ np.linalg.lstsq(columns, y)[0] == pytest.approx(y, abs=1e-4)


@given(st.integers(1, 9), st.integers(1, 40))
def test_sums_by_bin_equal_bincount(n_features, n_rows):
    rng = np.random.default_rng(n_rows)
    bins, values = rng.integers(5, size=(n_features, n_rows), dtype=np.uint8), rng.random(n_rows)
    sums = np.zeros((n_features, 5))
    sum_by_bin(bins, values, sums)
    assert sums == pytest.approx(np.array([np.bincount(line, values, 5) for line in bins]))


def test_jump_statistics_equal_the_obvious_loop():
    residuals = np.random.default_rng(0).normal(size=60) + 4 * (np.arange(60) >= 25)
    statistics = np.zeros(61)
    jump_statistics(np.r_[0, residuals.cumsum()], np.arange(61.0), 8, statistics)
    for cut in range(1, 60):
        windows = [(residuals[max(cut - w, 0) : cut], residuals[cut : cut + w]) for w in (2, 8)]
        expected = max((b.sum() - a.sum()) ** 2 / (len(a) + len(b)) for a, b in windows)
        assert statistics[cut] == pytest.approx(expected)
