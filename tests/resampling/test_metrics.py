import numpy as np
import pytest
from scipy.special import log_softmax
from sklearn.metrics import balanced_accuracy_score, confusion_matrix, roc_auc_score

from pleached.dataset.dependence import Dependence
from pleached.dataset.outcome import Categorical
from pleached.resampling.calibration import fit_temperature
from pleached.resampling.metrics import (
    BALANCED_ERROR,
    ERROR,
    FALSE_POSITIVE_RATES,
    HeldOut,
    area,
    confusion,
    roc,
)
from pleached.resampling.splits import Split


def drawn(n_rows, n_classes):
    """True log-probabilities, and labels drawn from them."""
    rng = np.random.default_rng(0)
    truth = log_softmax(rng.integers(0, 4, (n_rows, n_classes)) * 0.7, axis=1)
    return truth, (truth + rng.gumbel(size=truth.shape)).argmax(axis=1)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_marks_are_scikit_learns(n_classes):
    answer, labels = drawn(300, n_classes)
    outcome, predicted = Categorical("y", labels, tuple(range(n_classes))), answer.argmax(axis=1)
    held_out = HeldOut(outcome, Dependence.of(300), [Split(np.arange(1), np.arange(300))], [answer])
    shares = np.exp(answer[:, 1]).round(12)
    assert ERROR.estimate(held_out).value == pytest.approx(np.mean(predicted != labels))
    assert BALANCED_ERROR.estimate(held_out).value == pytest.approx(
        1 - balanced_accuracy_score(labels, predicted)
    )
    assert area(held_out, 1) == pytest.approx(roc_auc_score(labels == 1, shares), abs=0.003)
    assert confusion(held_out) == pytest.approx(confusion_matrix(labels, predicted))
    under = np.trapezoid(roc(held_out, 1), FALSE_POSITIVE_RATES)
    assert under == pytest.approx(area(held_out, 1), abs=0.003)


@pytest.mark.parametrize("overconfidence", [0.2, 1, 3])
def test_a_temperature_recovers_the_true_probabilities(overconfidence):
    truth, labels = drawn(3000, 3)
    found = fit_temperature(overconfidence * truth, labels)[0](overconfidence * truth)
    assert np.exp(found) == pytest.approx(np.exp(truth), abs=0.04)


def test_ten_right_answers_do_not_make_a_model_certain():
    labels = np.arange(10) % 2
    scores = 1e6 * np.eye(2)[labels]
    probabilities = np.exp(fit_temperature(scores, labels)[0](scores))
    assert probabilities.max(axis=1) == pytest.approx(11 / 12, abs=0.03)
