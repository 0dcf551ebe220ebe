"""Fits and score tests, against statsmodels."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.special import expit

from pleached.dataset.dependence import Dependence
from pleached.glm.design import BandedTerm, Product
from pleached.glm.likelihoods import Gaussian, Logistic, QuasiPoisson
from pleached.glm.model import Glm
from pleached.glm.score_test import score_test

N = 1500
rng = np.random.default_rng(0)
SITE, X = rng.integers(4, size=N), rng.normal(size=(3, N)).astype(np.float32)
PREDICTOR = 0.3 * SITE - 0.5 + 0.8 * X[0] - 0.4 * X[1] + 0.12 * X[0] * X[1]
TERMS = {"site": BandedTerm.of_levels(SITE), "a": Product((X[:1],)), "b": Product((X[1:2],))}
OWN = Product((X[:1], X[1:2]))
DENSE = np.c_[np.eye(4)[SITE], X[:2].T]

LIKELIHOODS = {
    "numbers": (Gaussian((PREDICTOR + rng.normal(size=N))[None]), sm.families.Gaussian()),
    "classes": (Logistic(1.0 * (rng.random((1, N)) < expit(PREDICTOR))), sm.families.Binomial()),
    "counts": (QuasiPoisson(1.0 * rng.poisson(np.exp(PREDICTOR))[None]), sm.families.Poisson()),
}


@pytest.mark.parametrize("name", LIKELIHOODS)
@pytest.mark.parametrize("share_present", [1, 0.95, 0.5])
def test_the_fit_is_the_same_by_any_route(name, share_present):
    likelihood, theirs = LIKELIHOODS[name]
    rows = np.random.default_rng(1).random(N) < share_present
    detour = Glm(likelihood).with_terms({"c": Product((X[2:],)), "a": TERMS["a"], "own": OWN})
    model = detour.with_terms(TERMS).on_rows(rows)
    expected = sm.GLM(likelihood.y[0, rows], DENSE[rows], theirs).fit()
    assert model.deviance == pytest.approx(expected.deviance, abs=0.05)
    assert model.rank == 6
    assert model.coefficients_of("a")[0, 0] == pytest.approx(expected.params[4], abs=0.02)


def test_many_classes_fit_as_the_multinomial_logit():
    scores = np.outer(X[0], [0, 1, -1]) + np.outer(SITE, [0, 0.3, 0.5])
    classes = (scores + np.random.default_rng(2).gumbel(size=(N, 3))).argmax(axis=1)
    model = Glm(Logistic.of_codes(classes)).with_terms(TERMS)
    assert model.deviance == pytest.approx(-2 * sm.MNLogit(classes, DENSE).fit(disp=0).llf, abs=0.1)


def test_the_test_for_numbers_is_the_weaker_of_f_and_the_sandwich():
    likelihood, _ = LIKELIHOODS["numbers"]
    evidence = score_test(Glm(likelihood).with_terms(TERMS), OWN, 0, Dependence.of(N))
    full = sm.OLS(likelihood.y[0], np.c_[DENSE, X[0] * X[1]])
    plain, robust = full.fit(), full.fit(cov_type="HC3")
    assert evidence.gain == pytest.approx(sm.OLS(likelihood.y[0], DENSE).fit().ssr - plain.ssr)
    assert evidence.coefficients[0] == pytest.approx(plain.params[-1])
    # Our sandwich has Student's tail with few degrees of freedom, so it may be a little weaker.
    weaker = max(plain.pvalues[-1], robust.pvalues[-1])
    assert evidence.log_p > np.log(plain.pvalues[-1]) - 0.01
    assert evidence.log_p == pytest.approx(np.log(weaker), rel=0.15)


def test_the_test_for_classes_is_near_the_likelihood_ratio():
    likelihood, theirs = LIKELIHOODS["classes"]
    evidence = score_test(Glm(likelihood).with_terms(TERMS), OWN, 0, Dependence.of(N))
    null, full = (
        sm.GLM(likelihood.y[0], A, theirs).fit() for A in (DENSE, np.c_[DENSE, X[0] * X[1]])
    )
    assert evidence.gain == pytest.approx(null.deviance - full.deviance, rel=0.03)
    assert 0.8 * evidence.gain < evidence.statistic <= evidence.gain


def test_rows_repeated_within_a_unit_add_no_evidence():
    y, thrice = LIKELIHOODS["numbers"][0].y, np.tile(np.arange(N), 3)
    once = score_test(Glm(Gaussian(y)).with_terms(TERMS), OWN, 0, Dependence.of(N))
    terms = {"site": BandedTerm.of_levels(SITE[thrice]), "both": Product((X[:2, thrice],))}
    model, own = (
        Glm(Gaussian(y[:, thrice])).with_terms(terms),
        Product((X[:1, thrice], X[1:2, thrice])),
    )
    assert score_test(model, own, 0, Dependence.of(3 * N, thrice)).statistic == pytest.approx(
        once.statistic, rel=0.15
    )
    assert score_test(model, own, 0, Dependence.of(3 * N)).statistic > 2.5 * once.statistic


def test_p_values_are_uniform_under_unequal_noise():
    spread, p_values = np.exp(0.4 * X[0] * X[1].clip(-1, 1)), []
    for seed in range(300):
        y = X[0] + spread * np.random.default_rng(seed).normal(size=(1, N))
        p_values.append(
            np.exp(score_test(Glm(Gaussian(y)).with_terms(TERMS), OWN, 0, Dependence.of(N)).log_p)
        )
    assert stats.kstest(p_values, "uniform").pvalue > 0.01


def test_a_gross_outlier_does_not_move_the_fit():
    y = LIKELIHOODS["numbers"][0].y.copy()
    y[0, 7] = 1e6
    model = Glm(Gaussian(y)).update_nuisance().with_terms(TERMS).update_nuisance()
    assert model.coefficients_of("a")[0, 0] == pytest.approx(0.8, abs=0.08)
