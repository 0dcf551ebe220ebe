"""Errors, areas and curves from the test folds' log-probabilities."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pleached.comparison.results import ModelScore
from pleached.resampling.intervals import error_interval
from pleached.resampling.splits import Split
from pleached.runtime.arrays import Codes, Floats

FALSE_POSITIVE_RATES = np.linspace(0, 1, 101)


@dataclass(frozen=True, eq=False)
class Examiner:
    """Marks `answers`: for each split, (test rows, classes) log-probabilities.

    Rows are ranked only against those of their own fold. Folds have different models, and pooling
    them biases the area downward in small samples.
    """

    splits: Sequence[Split]
    labels: Codes
    n_classes: int
    units: Codes | None

    def mistakes(self, answers: Sequence[Floats]) -> list[NDArray[np.bool_]]:
        return [
            answer.argmax(axis=1) != self.labels[split.test]
            for split, answer in zip(self.splits, answers, strict=True)
        ]

    def mark(self, name: str, answers: Sequence[Floats]) -> ModelScore:
        interval = error_interval(self.splits, self.mistakes(answers), self.units)
        confusion = self.confusion(answers)
        areas = [self.area(answers, label) for label in self.positive_classes]
        return ModelScore(
            name,
            interval.estimate,
            interval.low,
            interval.high,
            balanced_error=float(1 - np.mean(confusion.diagonal() / confusion.sum(axis=1))),
            auc=float(np.mean(areas)),
        )

    @property
    def positive_classes(self) -> range:
        """With two classes, the second's curve says everything."""
        return range(1 if self.n_classes == 2 else 0, self.n_classes)

    def confusion(self, answers: Sequence[Floats]) -> Floats:
        """[true class, predicted class], scaled so that every row is counted once."""
        truth = self.labels[np.concatenate([split.test for split in self.splits])]
        cells = truth * self.n_classes + np.concatenate(answers).argmax(axis=1)
        counts = np.bincount(cells, minlength=self.n_classes**2).reshape(self.n_classes, -1)
        return counts * len(self.labels) / len(truth)

    def area(self, answers: Sequence[Floats], label: int) -> float:
        """The chance that a row of this class outranks one of another; NaN if they never meet."""
        wins = n_pairs = 0.0
        for own, others in self._contests(answers, label):
            wins += (others.searchsorted(own) + others.searchsorted(own, "right")).sum() / 2
            n_pairs += len(own) * len(others)
        return wins / n_pairs if n_pairs else np.nan

    def roc(self, answers: Sequence[Floats], label: int) -> Floats:
        """The true positive rate at each of `FALSE_POSITIVE_RATES`, averaged over the folds."""
        total, n_pairs = np.zeros(len(FALSE_POSITIVE_RATES)), 0
        for own, others in self._contests(answers, label):
            thresholds = np.append(np.union1d(own, others), np.inf)[::-1]
            true_rates = 1 - own.searchsorted(thresholds) / len(own)
            false_rates = 1 - others.searchsorted(thresholds) / len(others)
            weight = len(own) * len(others)
            total += weight * np.interp(FALSE_POSITIVE_RATES, false_rates, true_rates)
            n_pairs += weight
        return total / n_pairs if n_pairs else FALSE_POSITIVE_RATES

    def _contests(self, answers: Sequence[Floats], label: int) -> Iterator[tuple[Floats, Floats]]:
        """For each fold that has both, the class's and the others' sorted log-odds of it."""
        for split, answer in zip(self.splits, answers, strict=True):
            is_own = self.labels[split.test] == label
            if is_own.any() and not is_own.all():
                rest = np.logaddexp.reduce(np.delete(answer, label, axis=1), axis=1)
                log_odds = answer[:, label] - rest
                yield np.sort(log_odds[is_own]), np.sort(log_odds[~is_own])
