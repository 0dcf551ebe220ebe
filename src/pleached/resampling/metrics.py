"""Measures of how well predictions fit an outcome, each with its interval and its paired test.

Predictions have a column for each of the outcome's outputs: for classes, their log-probabilities.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, singledispatch

import numpy as np

from pleached.dataset.dependence import Dependence
from pleached.dataset.outcome import Categorical, Outcome
from pleached.resampling.calibration import Calibration, fit_temperature
from pleached.resampling.intervals import Interval, error_interval, p_value_worse
from pleached.resampling.splits import Split
from pleached.runtime.arrays import Floats

FALSE_POSITIVE_RATES = np.linspace(0, 1, 101)


@dataclass(frozen=True, eq=False)
class HeldOut:
    """For each split, the predictions for its test rows by a model that had not seen them."""

    outcome: Outcome
    dependence: Dependence
    splits: Sequence[Split]
    predictions: Sequence[Floats]

    @cached_property
    def pooled(self) -> tuple[Outcome, Floats]:
        """The outcome and the predictions of all the splits, one after another."""
        tested = np.concatenate([split.test for split in self.splits])
        return self.outcome.take_rows(tested), np.concatenate(self.predictions)

    def by_split(self, values: Floats) -> list[Floats]:
        """Divide one value for each pooled row."""
        return np.split(values, np.cumsum([len(split.test) for split in self.splits])[:-1])

    def folds(self) -> Iterator[tuple[Outcome, Floats]]:
        for split, predictions in zip(self.splits, self.predictions, strict=True):
            yield self.outcome.take_rows(split.test), predictions


class Metric(ABC):
    name: str

    @abstractmethod
    def losses(self, outcome: Outcome, predictions: Floats) -> Floats:
        """A number for each row, whose mean is lower for better predictions."""

    def estimate(self, held_out: HeldOut) -> Interval:
        """The metric, with a 95% interval for its value under the model refitted on all rows."""
        return error_interval(held_out.splits, self._by_split(held_out), held_out.dependence.units)

    def p_value_worse(self, held_out: HeldOut, rival: HeldOut) -> float:
        """One-sided, that the first is worse than a rival that was tested on the same splits."""
        own, other = self._by_split(held_out), self._by_split(rival)
        return p_value_worse(held_out.splits, own, other, held_out.dependence.units)

    def _by_split(self, held_out: HeldOut) -> list[Floats]:
        return held_out.by_split(self.losses(*held_out.pooled))


class ProperScore(Metric):
    """A metric that the truth does best on. Each kind of outcome has one, to tune by."""

    @abstractmethod
    def constant(self, outcome: Outcome) -> Floats:
        """(n_outputs,) the best prediction that ignores the features."""

    @abstractmethod
    def calibrate(self, outcome: Outcome, scores: Floats) -> tuple[Calibration, float]:
        """What turns a model's held-out scores into predictions, and their mean loss."""


class Error(Metric):
    """The share of rows that are misclassified."""

    name = "error"

    def losses(self, outcome: Outcome, predictions: Floats) -> Floats:
        return 1.0 * (predictions.argmax(axis=-1) != outcome.values)


class BalancedError(Metric):
    """The mean of the classes' own errors."""

    name = "balanced_error"

    def losses(self, outcome: Outcome, predictions: Floats) -> Floats:
        return ERROR.losses(outcome, predictions) * _class_weights(outcome)

    def estimate(self, held_out: HeldOut) -> Interval:
        mistakes, weights = ERROR._by_split(held_out), _class_weights(held_out.outcome)
        return error_interval(held_out.splits, mistakes, held_out.dependence.units, weights=weights)


class LogLoss(ProperScore):
    name = "log_loss"

    def losses(self, outcome: Outcome, predictions: Floats) -> Floats:
        return -predictions[np.arange(len(outcome)), outcome.values]

    def constant(self, outcome: Outcome) -> Floats:
        return np.log(np.bincount(outcome.values) / len(outcome))

    def calibrate(self, outcome: Outcome, scores: Floats) -> tuple[Calibration, float]:
        return fit_temperature(scores, outcome.values)


ERROR, BALANCED_ERROR, LOG_LOSS = Error(), BalancedError(), LogLoss()


@singledispatch
def proper_score(outcome: Outcome) -> ProperScore:
    """Each kind of outcome registers its own."""
    raise NotImplementedError(type(outcome))


@proper_score.register
def _(outcome: Categorical) -> ProperScore:
    return LOG_LOSS


def _class_weights(outcome: Outcome) -> Floats:
    """What each row must weigh for all classes to count alike."""
    counts = np.bincount(outcome.values)
    return len(outcome) / (np.count_nonzero(counts) * counts[outcome.values])


def confusion(held_out: HeldOut) -> Floats:
    """[true class, predicted class], scaled so that every row is counted once."""
    (truth, predictions), size = held_out.pooled, held_out.outcome.n_outputs
    counts = np.bincount(truth.values * size + predictions.argmax(axis=1), minlength=size**2)
    return counts.reshape(size, size) * len(held_out.outcome) / len(truth)


def area(held_out: HeldOut, label: int) -> float:
    """The chance that a row of this class outranks one of another; NaN if they never meet."""
    wins = n_pairs = 0.0
    for own, others in _fold_scores(held_out, label):
        wins += (others.searchsorted(own) + others.searchsorted(own, "right")).sum() / 2
        n_pairs += len(own) * len(others)
    return wins / n_pairs if n_pairs else np.nan


def roc(held_out: HeldOut, label: int) -> Floats:
    """The true positive rate at each of `FALSE_POSITIVE_RATES`, averaged over the folds."""
    total, n_pairs = np.zeros(len(FALSE_POSITIVE_RATES)), 0
    for own, others in _fold_scores(held_out, label):
        thresholds = np.append(np.union1d(own, others), np.inf)[::-1]
        true_rates = 1 - own.searchsorted(thresholds) / len(own)
        false_rates = 1 - others.searchsorted(thresholds) / len(others)
        weight = len(own) * len(others)
        total += weight * np.interp(FALSE_POSITIVE_RATES, false_rates, true_rates)
        n_pairs += weight
    return total / n_pairs if n_pairs else FALSE_POSITIVE_RATES


def _fold_scores(held_out: HeldOut, label: int) -> Iterator[tuple[Floats, Floats]]:
    """For each fold that has both, the class's and the others' sorted log-odds of it."""
    for outcome, predictions in held_out.folds():
        is_own = outcome.values == label
        if is_own.any() and not is_own.all():
            rest = np.logaddexp.reduce(np.delete(predictions, label, axis=1), axis=1)
            log_odds = predictions[:, label] - rest
            yield np.sort(log_odds[is_own]), np.sort(log_odds[~is_own])
