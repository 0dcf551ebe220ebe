"""Measures of how well predictions fit an outcome, each with its interval and its paired test.

Predictions have a column for each of the outcome's outputs: for classes, their log-probabilities.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, singledispatch

import numpy as np

from pleached.constants import RESAMPLING_INFLATION
from pleached.dataset.dependence import Dependence
from pleached.dataset.outcome import Categorical, Numeric, Outcome, positive_classes
from pleached.resampling.calibration import (
    Calibration,
    Shrinkage,
    Temperature,
    fit_shrinkages,
    fit_temperatures,
    least_squares_weights,
    mixture_weights,
)
from pleached.resampling.intervals import (
    UNKNOWN,
    Interval,
    error_interval,
    loss_interval,
    p_value_worse,
    standard_error,
    wilson_interval,
)
from pleached.resampling.splits import Split
from pleached.runtime.arrays import Array, Floats
from pleached.runtime.errors import InputError, listed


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

    def by_split(self, values: Array) -> list[Array]:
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
        outcome, predictions = held_out.pooled
        losses, constant = (
            self.losses(outcome, predictions),
            proper_score(outcome).constant(outcome),
        )
        typical = self.losses(outcome, np.broadcast_to(constant, predictions.shape)).mean()
        return _positive_mean(held_out, losses, float(typical))

    def fold_losses(self, held_out: HeldOut) -> list[Floats]:
        return held_out.by_split(self.losses(*held_out.pooled))

    def mean_loss(self, held_out: HeldOut) -> float:
        return float(np.concatenate(self.fold_losses(held_out)).mean())

    def p_value_worse(self, held_out: HeldOut, rival: HeldOut) -> float:
        """One-sided, that the first is worse than a rival that was tested on the same splits."""
        own, other = self.fold_losses(held_out), self.fold_losses(rival)
        return p_value_worse(held_out.splits, own, other, held_out.dependence.units)


class ProperScore(Metric):
    """A metric that the truth does best on. Each kind of outcome has one, to tune by."""

    @property
    def reported(self) -> tuple[Metric, ...]:
        """The metrics that are given for this kind of outcome. Any of them can be tuned by."""
        return (self,)

    @abstractmethod
    def constant(self, outcome: Outcome) -> Floats:
        """(n_outputs,) the best prediction that ignores the features."""

    def constant_for(self, outcome: Outcome, split: Split) -> Floats:
        """The same as a rival in one fold. So few numbers gain nothing by seeing its test rows."""
        return self.constant(outcome)

    @abstractmethod
    def calibrate(self, outcome: Outcome, scores: Floats) -> tuple[Sequence[Calibration], Floats]:
        """For each of (models, rows, outputs) held-out scores, its calibration and mean loss."""

    @abstractmethod
    def weights(self, outcome: Outcome, predictions: Floats) -> Floats:
        """Those of the best average of (models, rows, outputs) held-out predictions."""

    def average(self, weights: Floats, predictions: Floats) -> Floats:
        return Shrinkage.average(weights, predictions)


def _positive_mean(
    held_out: HeldOut, losses: Floats, typical: float, less: Floats | float = 1.0
) -> Interval:
    """`less` is each row's share, times their number, of what the losses were divided by."""
    mean = float(losses.mean())
    influences = held_out.by_split(losses / (mean or 1.0) - less)
    return loss_interval(held_out.splits, influences, held_out.dependence.units, mean, typical)


class Error(Metric):
    """The share of rows that are misclassified."""

    name = "error"

    def losses(self, outcome: Outcome, predictions: Floats) -> Floats:
        return 1.0 * (predictions.argmax(axis=1) != outcome.values)

    def estimate(self, held_out: HeldOut) -> Interval:
        return error_interval(
            held_out.splits, self.fold_losses(held_out), held_out.dependence.units
        )


class BalancedError(Metric):
    """The mean of the classes' own errors."""

    name = "balanced_error"

    def losses(self, outcome: Outcome, predictions: Floats) -> Floats:
        return ERROR.losses(outcome, predictions) * _class_weights(outcome)

    def estimate(self, held_out: HeldOut) -> Interval:
        mistakes, weights = ERROR.fold_losses(held_out), _class_weights(held_out.outcome)
        return error_interval(held_out.splits, mistakes, held_out.dependence.units, weights=weights)


class Brier(Metric):
    """The squared error of the probability; for more than two classes, summed over them."""

    name = "brier"

    def losses(self, outcome: Outcome, predictions: Floats) -> Floats:
        errors = np.exp(predictions)
        errors[np.arange(len(outcome)), outcome.values] -= 1
        return np.einsum("ik,ik->i", errors, errors) / (2 if errors.shape[1] == 2 else 1)


class Auc(Metric):
    """The area under the ROC curve; with more classes, the mean of each against the rest.

    Rows are ranked only against those of their own fold. Folds have different models, and pooling
    them biases the area downward in small samples.
    """

    name = "auc"

    def losses(self, outcome: Outcome, predictions: Floats) -> Floats:
        """DeLong's placements, scaled so that their mean and variance are those of 1 − AUC."""
        by_class = []
        for label in positive_classes(outcome.n_outputs):
            is_own, scores = outcome.values == label, ranking_scores(predictions, label)
            if is_own.any() and not is_own.all():
                own, others = scores[is_own], scores[~is_own]
                beaten, beating = _placements(own, others), 1 - _placements(others, own)
                losses = np.full(len(outcome), 1 - beaten.mean())
                losses[is_own] -= (beaten - beaten.mean()) / is_own.mean()
                losses[~is_own] -= (beating - beaten.mean()) / (1 - is_own.mean())
                by_class.append(losses)
        return np.mean(by_class, axis=0) if by_class else np.full(len(outcome), 0.5)

    def fold_losses(self, held_out: HeldOut) -> list[Floats]:
        return [self.losses(*fold) for fold in held_out.folds()]

    def estimate(self, held_out: HeldOut) -> Interval:
        """Wilson's interval, with the larger of DeLong's variance and Hanley and McNeil's."""
        labels = positive_classes(held_out.outcome.n_outputs)
        areas = {label: area(held_out, label) for label in labels}
        if not (areas := {label: each for label, each in areas.items() if not np.isnan(each)}):
            return UNKNOWN
        value, sizes = float(np.mean([*areas.values()])), np.bincount(held_out.outcome.values)
        # As a number of trials. Newcombe's form of it stays finite at an area of 1.
        ties = (1 - value) / (2 - value) + value / (1 + value)
        n_pairs = sum(sizes[label] * (sizes.sum() - sizes[label]) for label in areas) / len(areas)
        n_trials = n_pairs / (1 + (sizes.sum() / 2 - 1) * ties)
        return ranking_interval(held_out, value, self.fold_losses(held_out), n_trials)


def ranking_interval(
    held_out: HeldOut, value: float, fold_losses: Sequence[Floats], n_trials: float
) -> Interval:
    """Wilson's for a share of pairs: from `n_trials`, or fewer if the rows' losses vary more."""
    splits, deviations = held_out.splits, [losses - (1 - value) for losses in fold_losses]
    n_trials /= RESAMPLING_INFLATION if len(splits) > 1 else 1
    if 0 < value < 1 and (error := standard_error(splits, deviations, held_out.dependence.units)):
        n_trials = min(n_trials, value * (1 - value) / error**2)
    return wilson_interval(value, n_trials)


class LogLoss(ProperScore):
    name = "log_loss"

    @property
    def reported(self) -> tuple[Metric, ...]:
        return ERROR, self, Brier(), AUC

    def losses(self, outcome: Outcome, predictions: Floats) -> Floats:
        return -predictions[np.arange(len(outcome)), outcome.values]

    def constant(self, outcome: Outcome) -> Floats:
        counts = np.bincount(outcome.values, minlength=outcome.n_outputs)
        return np.log(np.maximum(counts, 1e-300) / len(outcome))

    def calibrate(self, outcome: Outcome, scores: Floats) -> tuple[Sequence[Calibration], Floats]:
        return fit_temperatures(scores, outcome.strata())

    def weights(self, outcome: Outcome, predictions: Floats) -> Floats:
        return mixture_weights(np.exp(predictions[:, np.arange(len(outcome)), outcome.values]))

    def average(self, weights: Floats, predictions: Floats) -> Floats:
        return Temperature.average(weights, predictions)


class RSquared(Metric):
    """One less the mean squared error over the outcome's variance. The mean scores 0."""

    name = "r2"

    def losses(self, outcome: Outcome, predictions: Floats) -> Floats:
        return RMSE.losses(outcome, predictions) / (outcome.values.var() or 1.0)

    def estimate(self, held_out: HeldOut) -> Interval:
        outcome, predictions = held_out.pooled
        if outcome.is_constant:
            return UNKNOWN
        losses = self.losses(outcome, predictions)
        of_mean = self.losses(outcome, RMSE.constant(outcome)[None])
        left = _positive_mean(held_out, losses, float(losses.mean()), of_mean)
        return Interval(1 - left.value, 1 - left.high, 1 - left.low)


class RootMeanSquaredError(ProperScore):
    name = "rmse"

    @property
    def reported(self) -> tuple[Metric, ...]:
        return R_SQUARED, self

    def losses(self, outcome: Outcome, predictions: Floats) -> Floats:
        return np.square(predictions[:, 0] - outcome.values)

    def estimate(self, held_out: HeldOut) -> Interval:
        losses = self.losses(*held_out.pooled)
        squared = _positive_mean(held_out, losses, float(losses.mean()))
        return Interval(squared.value**0.5, squared.low**0.5, squared.high**0.5)

    def constant(self, outcome: Outcome) -> Floats:
        return np.array([outcome.values.mean()])

    def calibrate(self, outcome: Outcome, scores: Floats) -> tuple[Sequence[Calibration], Floats]:
        return fit_shrinkages(scores, outcome.values)

    def weights(self, outcome: Outcome, predictions: Floats) -> Floats:
        return least_squares_weights(predictions[:, :, 0] - outcome.values)


ERROR, BALANCED_ERROR, AUC, LOG_LOSS = Error(), BalancedError(), Auc(), LogLoss()
R_SQUARED, RMSE = RSquared(), RootMeanSquaredError()


@singledispatch
def proper_score(outcome: Outcome) -> ProperScore:
    """Each kind of outcome registers its own."""
    raise NotImplementedError(type(outcome))


@proper_score.register
def _(outcome: Categorical) -> ProperScore:
    return LOG_LOSS


@proper_score.register
def _(outcome: Numeric) -> ProperScore:
    return RMSE


def find_metric(name: str | None, outcome: Outcome) -> Metric:
    """By default the proper score."""
    proper = proper_score(outcome)
    known = {metric.name: metric for metric in proper.reported}
    if (key := str(name or proper.name).casefold().replace("-", "_")) not in known:
        raise InputError(
            f"There is no metric '{name}' for the outcome '{outcome.name}', which is read for "
            f"{outcome.task}; choose from {listed(known)}."
        )
    return known[key]


def _class_weights(outcome: Outcome) -> Floats:
    """What each row must weigh for all classes to count alike."""
    counts = np.bincount(outcome.values)
    return len(outcome) / (np.count_nonzero(counts) * counts[outcome.values])


def ranking_scores(predictions: Floats, label: int) -> Floats:
    """What rises with the class's probability. The log odds tell apart chances that round to 1."""
    return predictions[:, label] - (predictions[:, 1 - label] if predictions.shape[1] == 2 else 0)


def _placements(scores: Floats, others: Floats) -> Floats:
    """The share of the others that each score exceeds, counting a tie as a half."""
    others = np.sort(others)
    return (others.searchsorted(scores) + others.searchsorted(scores, "right")) / (2 * len(others))


def area(held_out: HeldOut, label: int) -> float:
    """The chance that a row of this class outranks one of another; NaN if they never meet."""
    wins = n_pairs = 0.0
    for own, others in fold_scores(held_out, label):
        wins += _placements(own, others).sum() * len(others)
        n_pairs += len(own) * len(others)
    return wins / n_pairs if n_pairs else np.nan


def fold_scores(held_out: HeldOut, label: int) -> Iterator[tuple[Floats, Floats]]:
    """For each fold that has both, the class's and the others' sorted scores for it."""
    for outcome, predictions in held_out.folds():
        is_own, scores = outcome.values == label, ranking_scores(predictions, label)
        if is_own.any() and not is_own.all():
            yield np.sort(scores[is_own]), np.sort(scores[~is_own])
