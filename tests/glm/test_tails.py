import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from pleached.glm.tails import (
    least_squares_statistic,
    log_chi2_tail,
    saddlepoint_statistic,
    sandwich_statistic,
)


@given(st.floats(1, 1e5))
def test_the_far_tail_has_its_closed_form(statistic):
    assert log_chi2_tail(statistic, 2) == pytest.approx(-statistic / 2)
    assert log_chi2_tail(statistic, 1) == pytest.approx(
        np.log(2) + stats.norm.logsf(statistic**0.5), rel=1e-6
    )


@pytest.mark.parametrize(("df", "free"), [(1, 30), (1, 1000), (4, 100), (16, 400)])
def test_bartletts_statistic_has_the_tail_of_f(df, free):
    explained = 0.4 * free
    f = explained / df / ((free - explained) / (free - df))
    ours = log_chi2_tail(least_squares_statistic(explained, df, free), df)
    assert ours == pytest.approx(stats.f.logsf(f, df, free - df), rel=0.01)


@pytest.mark.parametrize(
    ("size", "cases", "chance"), [(10, 3, 0.02), (60, 20, 0.05), (500, 60, 0.05)]
)
def test_a_rare_cell_gets_the_binomial_likelihood_ratio(size, cases, chance):
    statistic, tilted = saddlepoint_statistic(
        np.ones(size), np.full(size, chance), cases - size * chance
    )
    ratio = stats.binom.logpmf(cases, size, cases / size) - stats.binom.logpmf(cases, size, chance)
    assert statistic == pytest.approx(2 * ratio, abs=0.01)
    assert tilted == pytest.approx(cases / size, abs=0.01)
    adjusted = stats.binom.sf(cases - 1, size, chance)
    assert 0.2 < np.exp(log_chi2_tail(statistic, 1)) / adjusted < 5


def test_one_wild_row_is_no_evidence():
    shares = np.r_[1000, np.random.default_rng(0).normal(size=500)]
    fitted = np.r_[0, shares[1:]]
    assert sandwich_statistic(shares, fitted, np.ones(501)) < 1.1
