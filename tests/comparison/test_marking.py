import numpy as np
import pytest
from scipy.special import log_softmax
from sklearn.metrics import balanced_accuracy_score, confusion_matrix, roc_auc_score

from pleached.comparison.calibration import fit_sharpness, log_probabilities
from pleached.comparison.metrics import FALSE_POSITIVE_RATES, Examiner
from pleached.resampling.splits import Split


def drawn(n_rows, n_classes):
    """True log-probabilities, and labels drawn from them."""
    rng = np.random.default_rng(0)
    truth = log_softmax(rng.integers(0, 4, (n_rows, n_classes)) * 0.7, axis=1)
    return truth, (truth + rng.gumbel(size=truth.shape)).argmax(axis=1)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_marks_are_scikit_learns(n_classes):
    answer, labels = drawn(300, n_classes)
    examiner = Examiner([Split(np.arange(1), np.arange(300))], labels, n_classes, None)
    score, predicted = examiner.mark("model", [answer]), answer.argmax(axis=1)
    shares = np.exp(answer[:, 1] if n_classes == 2 else answer).round(12)
    assert score.error == pytest.approx(np.mean(predicted != labels))
    assert score.balanced_error == pytest.approx(1 - balanced_accuracy_score(labels, predicted))
    assert score.auc == pytest.approx(roc_auc_score(labels, shares, multi_class="ovr"), abs=0.003)
    assert examiner.confusion([answer]) == pytest.approx(confusion_matrix(labels, predicted))
    area = np.trapezoid(examiner.roc([answer], 1), FALSE_POSITIVE_RATES)
    assert area == pytest.approx(examiner.area([answer], 1), abs=0.003)


@pytest.mark.parametrize("overconfidence", [0.2, 1, 3])
def test_a_temperature_recovers_the_true_probabilities(overconfidence):
    truth, labels = drawn(3000, 3)
    sharpness, _ = fit_sharpness(overconfidence * truth, labels)
    found = log_probabilities(overconfidence * truth, sharpness)
    assert np.exp(found) == pytest.approx(np.exp(truth), abs=0.04)


def test_ten_right_answers_do_not_make_a_model_certain():
    labels = np.arange(10) % 2
    scores = 1e6 * np.eye(2)[labels]
    probabilities = np.exp(log_probabilities(scores, fit_sharpness(scores, labels)[0]))
    assert probabilities.max(axis=1) == pytest.approx(11 / 12, abs=0.03)
