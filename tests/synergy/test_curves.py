import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq, least_squares

from pleached.synergy import kernels
from pleached.synergy.curves import fit_hill, hill

DOSES = np.array([0.1, 0.3, 1, 3, 10, 30])
curves = st.tuples(st.floats(0, 0.7), st.floats(-1, 2), st.floats(-0.7, 1.2)).map(np.array)


def loewe(each, doses):
    survival = np.empty((1, 1, 1))
    kernels.loewe_survival(np.array([[each]]), np.log([[doses]]), survival)
    return survival.item()


@given(curves)
def test_an_exact_curve_is_recovered(curve):
    fitted = fit_hill(DOSES, hill(curve, DOSES), np.ones(6))
    assert hill(fitted, DOSES) == pytest.approx(hill(curve, DOSES), abs=1e-4)


@given(curves, st.integers(0, 1000))
def test_the_fit_is_as_good_as_scipys(curve, seed):
    rng = np.random.default_rng(seed)
    survival, weights = hill(curve, DOSES) + rng.normal(0, 0.04, 6), rng.integers(1, 4, 6)

    def residuals(parameters):
        return np.sqrt(weights) * (hill(parameters, DOSES) - survival)

    reach = kernels.EC50_REACH
    low = min(0, survival.min()) - 1e-12, np.log(DOSES[0]) - reach, np.log(kernels.MIN_SLOPE)
    high = kernels.MAX_BOTTOM, np.log(DOSES[-1]) + reach, np.log(kernels.MAX_SLOPE)
    theirs = 2 * least_squares(residuals, curve, bounds=(low, high)).cost
    assert (residuals(fit_hill(DOSES, survival, weights)) ** 2).sum() <= 1.01 * theirs + 1e-6


def test_a_missing_well_is_passed_over():
    survival = hill(np.array([0.2, 0, 0]), DOSES)
    survival[2] = np.nan
    assert fit_hill(DOSES, survival, np.ones(6)) == pytest.approx([0.2, 0, 0], abs=1e-3)


@given(curves, st.lists(st.floats(0.01, 30), min_size=2, max_size=4))
def test_a_drug_with_itself_is_the_sum_of_its_doses(curve, doses):
    alone = hill(curve, np.array([sum(doses)])).item()
    assert loewe([curve] * len(doses), doses) == pytest.approx(alone, abs=1e-5)


@given(curves, curves, st.floats(0.05, 20), st.floats(0.05, 20))
def test_loewe_agrees_with_a_plain_root_finder(first, second, a, b):
    def index(survival):
        return sum(
            dose / (np.exp(centre) * ((1 - survival) / (survival - bottom)) ** np.exp(-log_slope))
            for dose, (bottom, centre, log_slope) in ((a, first), (b, second))
            if survival > bottom
        )

    root = brentq(lambda s: index(s) - 1, min(first[0], second[0]), 1 - 1e-12)
    assert loewe([first, second], [a, b]) == pytest.approx(root, abs=1e-5)
