import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import SurvfuncRight

from pleached.dataset.outcome import Survival
from pleached.glm.likelihoods import Cox
from pleached.hazards.concordance import count_pairs
from pleached.hazards.curves import Baseline, kaplan_meier, still_followed, survival_figure
from pleached.hazards.kernels import RiskSets, hazards
from pleached.hazards.slopes import best_slopes, cox_regression
from pleached.resampling.survival_metrics import (
    CensoredLogLoss,
    Concordance,
    IntegratedBrier,
    judged_times,
)

cohorts = given(st.integers(0, 9999), st.sampled_from([3, 12, 10**6]))


def cohort(seed, n_times, n_rows=60):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 3))
    times = np.ceil(n_times * -np.expm1(-rng.exponential(np.exp(-0.7 * X[:, 0])))) / n_times
    return X, Survival("dead", times, events=rng.random(n_rows) < 0.7, time_name="t", horizon=0.7)


def reference(X, outcome, ties="efron"):
    return PHReg(outcome.values, X, outcome.events, ties=ties)


@cohorts
def test_the_partial_likelihood_and_its_derivatives_are_statsmodels(seed, n_times):
    (X, outcome), weights = cohort(seed, n_times), np.array([0.5, -0.3, 0.1])
    likelihood, other = Cox.of(outcome), reference(X, outcome)
    state = likelihood.state((X @ weights)[None])
    bends = [likelihood.curvature(X @ weights, state.weight[0], column) for column in X.T]
    assert state.deviance.sum() == pytest.approx(-2 * other.loglike(weights))
    assert state.residual[0] @ X == pytest.approx(other.score(weights))
    assert np.array(bends) @ X == pytest.approx(-other.hessian(weights))


@cohorts
def test_rows_that_are_left_out_are_in_no_risk_set(seed, n_times):
    X, outcome = cohort(seed, n_times)
    present, predictor = X[:, 1] < 0.5, X[:, 0][None]
    masked = Cox.of(outcome).on_rows(present).state(predictor)
    alone = Cox.of(outcome.take_rows(present)).state(predictor[:, present])
    assert masked.residual[:, present] == pytest.approx(alone.residual)
    assert masked.deviance[present] == pytest.approx(alone.deviance)


@cohorts
def test_the_regression_is_statsmodels(seed, n_times):
    X, outcome = cohort(seed, n_times)
    (coefficients, inverse, shares), fit = cox_regression(outcome, X.T), reference(X, outcome).fit()
    assert coefficients == pytest.approx(fit.params, abs=1e-6)
    assert np.sqrt(inverse.diagonal()) == pytest.approx(fit.bse, abs=1e-6)
    assert shares.sum(axis=1) == pytest.approx(0, abs=1e-3)


def test_a_rows_influence_is_what_weighing_it_more_does_to_the_score():
    X, outcome = cohort(0, 10**6)
    risks, likelihood = np.exp(0.5 * X[:, 0]), Cox.of(outcome)

    def score(weights):
        lived = hazards(RiskSets.of(outcome.values, outcome.events, weights), risks)[0]
        return weights * (outcome.events - risks * lived) @ X[:, 1]

    slopes = [(score(1 + 1e-6 * row) - score(np.ones(60))) / 1e-6 for row in np.eye(60)]
    residual = likelihood.state(np.log(risks)[None]).residual[0]
    assert likelihood.influence(np.log(risks), residual, X[:, 1]) == pytest.approx(slopes, abs=1e-4)


@cohorts
def test_each_lines_slope_is_its_own_regression(seed, n_times):
    X, outcome = cohort(seed, n_times)
    lines = X.T * np.sign([reference(x[:, None], outcome, "breslow").score([0.0]) for x in X.T])
    slopes, losses = best_slopes(RiskSets.of(outcome.values, outcome.events), lines)
    for column, slope, loss in zip(lines, slopes, losses, strict=True):
        fit = reference(column[:, None], outcome, "breslow").fit()
        assert slope == pytest.approx(fit.params[0], abs=0.015)
        assert 60 * loss == pytest.approx(-fit.llf, abs=0.01)


@cohorts
def test_pairs_are_counted_as_one_by_one(seed, n_times):
    X, outcome = cohort(seed, n_times)
    t, events, risks = outcome.values[:, None], outcome.events[:, None], X[:, :1].round()
    is_first = events & ((t < t.T) | ((t == t.T) & ~events.T))
    credit = is_first * (1 + np.sign(risks - risks.T)) / 2
    n_pairs, n_concordant = count_pairs(outcome.values, outcome.events, risks[:, 0])
    assert n_pairs == pytest.approx(is_first.sum(0) + is_first.sum(1))
    assert n_concordant == pytest.approx(credit.sum(0) + credit.sum(1))
    assert 1 - Concordance().losses(outcome, risks).mean() == pytest.approx(
        credit.sum() / is_first.sum()
    )


@cohorts
def test_the_curves_of_survival_and_censoring_multiply_to_the_share_left(seed, n_times):
    _, outcome = cohort(seed, n_times)
    other = SurvfuncRight(outcome.values, outcome.events)
    own = kaplan_meier(outcome.values, outcome.events, other.surv_times)
    assert own == pytest.approx(other.surv_prob)
    left = (outcome.values[:, None] > other.surv_times).mean(axis=0)
    assert own * still_followed(outcome, other.surv_times) == pytest.approx(left)


@cohorts
def test_without_censoring_the_brier_score_is_a_plain_squared_error(seed, n_times):
    X, outcome = cohort(seed, n_times)
    outcome = Survival("dead", outcome.values, events=np.ones(60, bool), time_name="t", horizon=0.7)
    times = judged_times(0.7)
    predictions = X[:, :1] + np.log(times)
    errors = (np.exp(-np.exp(predictions)) - (outcome.values[:, None] > times)) ** 2
    expected = np.trapezoid(errors, times) / np.ptp(times)
    assert IntegratedBrier().losses(outcome, predictions) == pytest.approx(expected)


@pytest.mark.parametrize("metric", [IntegratedBrier(), CensoredLogLoss()], ids=lambda m: m.name)
def test_the_true_hazard_scores_best_under_censoring(metric):
    rng = np.random.default_rng(0)
    times, ends = rng.exponential(size=20_000), rng.uniform(0, 2, 20_000)
    outcome = Survival("y", np.minimum(times, ends), events=times < ends, time_name="t", horizon=1)
    guesses = [np.tile(np.log(rate * judged_times(1)), (20_000, 1)) for rate in (0.9, 1, 1.1)]
    assert np.argmin([metric.losses(outcome, each).mean() for each in guesses]) == 1


def test_the_baseline_recovers_an_exponential_and_knows_nothing_later():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=20_000)
    times = rng.exponential(np.exp(-scores))
    curves = Baseline.fit(times.clip(0, 3), times < 3, scores).survival(
        np.array([0, 1.0]), [0, 0.5, 2, 4]
    )
    assert curves[:, :3] == pytest.approx(np.exp(-np.outer([1, np.e], [0, 0.5, 2])), abs=0.015)
    assert np.isnan(curves[:, 3]).all()


@cohorts
def test_the_numbers_at_risk_are_those_followed_so_long(seed, n_times):
    X, outcome = cohort(seed, n_times)
    assume((is_high := X[:, 0] > 0).any())
    figure = survival_figure(outcome, {"high": is_high, "none": np.zeros(60, bool)})
    (curve,) = figure["curves"]
    assert curve["at_risk"].tolist() == [
        np.sum(outcome.values[is_high] >= t) for t in figure["ticks"]
    ]
