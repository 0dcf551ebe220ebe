"""From some rows of a dataset to the scores of candidate models."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from pleached.dataset.table import Table
from pleached.learners.registry import Family
from pleached.resampling.fold import Fold, Setting
from pleached.resampling.study import Study
from pleached.runtime.arrays import Codes, Floats
from pleached.runtime.errors import NotApplicableError

# How far below a row's lowest score a class goes if training had none of it.
_ABSENT_GAP = 1e3
# The limits on an encoded matrix.
_MAX_CELLS = 25_000_000
_MIN_COLUMNS, _MAX_COLUMNS = 100, 4_000


class Trial(NamedTuple):
    """A family on the strongest `n_features`, with the settings that share its work."""

    family: Family
    n_features: int
    settings: Sequence[Setting]


@dataclass(frozen=True, eq=False)
class Design(Study):
    """A study on which families are tried."""

    @property
    def max_columns(self) -> int:
        """The widest that an encoded matrix may be, which bounds a fold's memory."""
        return min(max(_MAX_CELLS // len(self.labels), _MIN_COLUMNS), _MAX_COLUMNS)

    def widest(self, n_features: int) -> int:
        """The most encoded columns that so many features can need."""
        return int(np.sort(self.widths)[-n_features:].sum())

    def relabelled(self, labels: Codes) -> Self:
        return replace(self, labels=labels)

    def score(
        self, trials: Sequence[Trial], train: Codes, test: Codes | Table, seed: int
    ) -> list[Floats | str]:
        """Each trial's (settings, test rows, classes) scores, or the reason why it failed.

        `test` holds row numbers, or is a table of new rows with the same columns.
        """
        train = train[interleave(self.labels[train], seed)]
        present, labels = np.unique(self.labels[train], return_inverse=True)
        strongest = self.strongest(
            train, max(trial.n_features for trial in trials), self.max_columns
        )
        columns = np.concatenate([self.covariates, strongest])
        values = self._gather(columns, train, test)
        answers: dict[int, Floats | str] = {}
        for n_features in {trial.n_features for trial in trials}:
            kept = slice(len(self.covariates) + n_features)
            own = np.ascontiguousarray(values[:, kept])
            fold = Fold(own, self.n_levels[columns[kept]], labels, seed)
            for place, trial in enumerate(trials):
                if trial.n_features == n_features:
                    answers[place] = _attempt(trial, fold, present, self.n_classes)
        return [answers[place] for place in range(len(trials))]

    def _gather(self, columns: Codes, train: Codes, test: Codes | Table) -> Floats:
        if isinstance(test, Table):
            return np.vstack([self.cells(train, columns), test.values(columns)])
        return self.cells(np.concatenate([train, test]), columns)


def interleave(labels: Codes, seed: int) -> Codes:
    """A random order whose every beginning has all classes, in about their own proportions."""
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    by_class = shuffled[np.argsort(labels[shuffled], kind="stable")]
    sizes = np.bincount(labels)
    places_in_class = np.arange(len(labels)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return by_class[np.argsort(places_in_class / np.repeat(sizes, sizes), kind="stable")]


def _attempt(trial: Trial, fold: Fold, present: Codes, n_classes: int) -> Floats | str:
    """A family that these numbers defeat must not cost the others their scores."""
    try:
        if len(present) == 1:
            scores = np.zeros((len(trial.settings), len(fold.raw[1]), 1))
        else:
            scores = trial.family.scores(fold.head(trial.family.max_rows), trial.settings)
    except (np.linalg.LinAlgError, ArithmeticError, NotApplicableError) as error:
        return f"{type(error).__name__}: {error}"
    if not np.isfinite(scores).all():
        return "Its scores were not finite numbers."
    if len(present) == n_classes:
        return scores
    widened = np.repeat(scores.min(axis=2, keepdims=True) - _ABSENT_GAP, n_classes, axis=2)
    widened[:, :, present] = scores
    return widened
