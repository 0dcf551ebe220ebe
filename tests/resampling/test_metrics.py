"""Each measure against scikit-learn, statsmodels or a closed form."""

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import log_softmax
from sklearn import metrics as sk

from pleached.dataset.dependence import Dependence
from pleached.dataset.outcome import Categorical, Numeric
from pleached.resampling.calibration import (
    fit_shrinkages,
    fit_temperatures,
    least_squares_weights,
    mixture_weights,
)
from pleached.resampling.metrics import AUC, BALANCED_ERROR, ERROR, HeldOut
from pleached.resampling.performance import FALSE_POSITIVE_RATES, metrics_of, performance_of
from pleached.resampling.splits import Split, cross_validation


def drawn(n_rows, n_classes, seed=0):
    """True log-probabilities, and labels drawn from them."""
    rng = np.random.default_rng(seed)
    truth = log_softmax(rng.integers(0, 9, (n_rows, n_classes)) * 0.3, axis=1)
    return truth.round(9), (truth + rng.gumbel(size=truth.shape)).argmax(axis=1)


def cohort(predictions, values, units=None):
    """As a second cohort is: one split."""
    n_rows, n_outputs = predictions.shape
    outcome = (
        Categorical("y", values, tuple(range(n_outputs))) if n_outputs > 1 else Numeric("y", values)
    )
    split = Split(np.arange(0), np.arange(n_rows))
    return HeldOut(outcome, Dependence.of(n_rows, units), [split], [predictions])


def values_of(held_out):
    return {name: each.value for name, each in metrics_of(held_out).items()}


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_metrics_of_classes_are_scikit_learns(n_classes):
    answer, labels = drawn(300, n_classes)
    held_out, predicted, chances = cohort(answer, labels), answer.argmax(axis=1), np.exp(answer)
    shares, found = chances[:, 1] if n_classes == 2 else chances, values_of(held_out)
    assert found["error"] == pytest.approx(1 - sk.accuracy_score(labels, predicted))
    assert found["log_loss"] == pytest.approx(sk.log_loss(labels, chances))
    assert found["brier"] == pytest.approx(sk.brier_score_loss(labels, shares))
    assert found["auc"] == pytest.approx(
        sk.roc_auc_score(labels, shares, multi_class="ovr"), abs=0.003
    )
    assert 1 - AUC.mean_loss(held_out) == pytest.approx(found["auc"])
    assert BALANCED_ERROR.mean_loss(held_out) == pytest.approx(
        1 - sk.balanced_accuracy_score(labels, predicted)
    )
    performance = performance_of(held_out)
    assert performance.confusion == sk.confusion_matrix(labels, predicted).tolist()
    curve = performance.figures["roc"]["curves"][-1]
    assert np.trapezoid(curve["true_positive_rate"], FALSE_POSITIVE_RATES) == pytest.approx(
        curve["auc"], abs=0.003
    )


def test_the_metrics_of_a_number_are_scikit_learns():
    rng = np.random.default_rng(0)
    guesses = rng.normal(50, 10, 200)
    values = 0.7 * guesses + 18 + rng.normal(0, 5, 200)
    found = values_of(cohort(guesses[:, None], values))
    assert found["r2"] == pytest.approx(sk.r2_score(values, guesses))
    assert found["rmse"] == pytest.approx(sk.root_mean_squared_error(values, guesses))
    assert found["calibration_slope"] == pytest.approx(np.polyfit(guesses, values, 1)[0])
    assert found["calibration_intercept"] == pytest.approx(np.mean(values - guesses))


def test_the_calibration_slope_and_intercept_are_logistic_regressions():
    truth, labels = drawn(1000, 2)
    log_odds = 2 * (truth[:, 1] - truth[:, 0]) - 0.5
    found = metrics_of(cohort(log_softmax(np.c_[0 * log_odds, log_odds], axis=1), labels))
    family = sm.families.Binomial()
    slope = sm.GLM(labels, sm.add_constant(log_odds), family).fit(cov_type="HC0")
    shift = sm.GLM(labels, np.ones(1000), family, offset=log_odds).fit()
    own = found["calibration_slope"]
    assert own.value == pytest.approx(slope.params[1], rel=1e-4)
    assert (own.low, own.high) == pytest.approx(slope.conf_int()[1], abs=0.005)
    assert found["calibration_intercept"].value == pytest.approx(shift.params[0], rel=1e-4)


def test_the_figures_at_a_threshold_by_hand():
    chances = np.array([0.9, 0.6, 0.3, 0.1, 0.7, 0.25, 0.15, 0.1, 0.05, 0.05])
    performance = performance_of(
        cohort(np.log(np.c_[1 - chances, chances]), 1 * (np.arange(10) < 4)), 0.2
    )
    at = performance.at_threshold
    shares = (
        at.sensitivity,
        at.specificity,
        at.positive_predictive_value,
        at.negative_predictive_value,
    )
    assert [each.value for each in shares] == pytest.approx([3 / 4, 4 / 6, 3 / 5, 4 / 5])
    curve = performance.figures["decision_curve"]
    assert (curve["thresholds"][19], curve["net_benefit"][19]) == pytest.approx(
        (0.2, 0.3 - 0.2 / 4)
    )


def test_a_cohort_of_one_class_has_an_error_and_no_area():
    found = values_of(cohort(np.log([[0.8, 0.2]] * 5), np.zeros(5, int)))
    assert found["error"] == 0
    assert np.isnan([found["auc"], found["calibration_slope"]]).all()


def test_intervals_cover_in_a_second_cohort_and_allow_for_repeated_rows():
    truth = values_of(cohort(*drawn(200_000, 2)))
    runs = [metrics_of(cohort(*drawn(150, 2, seed))) for seed in range(1, 101)]
    for name, value in truth.items():
        assert np.mean([run[name].low <= value <= run[name].high for run in runs]) >= 0.89, name
    answer, labels = drawn(150, 2, 1)
    rows = np.arange(600) // 4
    for name, repeated in metrics_of(cohort(answer[rows], labels[rows], rows)).items():
        once = runs[0][name]
        assert repeated.high - repeated.low == pytest.approx(once.high - once.low, rel=0.15), name


def test_the_paired_test_tells_26_from_33_percent_on_2000_rows():
    labels, n_told = np.arange(2000) % 2, 0
    splits, outcome = cross_validation(labels, 5), Categorical("y", labels, (0, 1))

    def erring(share, rng):
        answers = np.eye(2)[labels ^ (rng.permutation(2000) < share * 2000)]
        return HeldOut(outcome, Dependence.of(2000), splits, [answers[test] for _, test in splits])

    for rng in map(np.random.default_rng, range(10)):
        n_told += 2 * ERROR.p_value_worse(erring(0.33, rng), erring(0.26, rng)) < 0.01
    assert n_told == 10


@pytest.mark.parametrize("overconfidence", [0.2, 1, 3])
def test_a_temperature_recovers_the_true_probabilities(overconfidence):
    truth, labels = drawn(3000, 3)
    (temperature,), _ = fit_temperatures(overconfidence * truth[None], labels)
    assert np.exp(temperature(overconfidence * truth)) == pytest.approx(np.exp(truth), abs=0.04)


def test_ten_right_answers_do_not_make_a_model_certain():
    labels = np.arange(10) % 2
    scores = 1e6 * np.eye(2)[labels]
    (temperature,), _ = fit_temperatures(scores[None], labels)
    assert np.exp(temperature(scores)).max(axis=1) == pytest.approx(23 / 24, abs=0.01)


def test_useless_scores_become_the_constant():
    rng = np.random.default_rng(0)
    scores, labels = rng.normal(0, 3, (1, 4000, 2)), 1 * (rng.random(4000) < 0.1)
    (temperature,), _ = fit_temperatures(scores, labels)
    assert np.exp(temperature(scores[0]))[:, 1] == pytest.approx(0.1, abs=0.04)
    (shrinkage,), _ = fit_shrinkages(scores[:, :, :1], rng.normal(7, 1, 4000))
    assert shrinkage(scores[0]) == pytest.approx(7, abs=0.2)


@given(st.floats(0.2, 0.8))
def test_the_weights_of_an_average_are_recovered(share):
    rng = np.random.default_rng(0)
    first, second, noise = rng.normal(size=(3, 5000))
    truth = share * first + (1 - share) * second + noise / 10
    weights = least_squares_weights(np.array([first, second, 3 * noise + 9]) - truth)
    assert weights == pytest.approx([share, 1 - share, 0], abs=0.02)
    is_first = np.arange(5000) < share * 5000
    assert mixture_weights(1.0 * np.array([is_first, ~is_first])) == pytest.approx(
        [share, 1 - share], abs=0.01
    )
