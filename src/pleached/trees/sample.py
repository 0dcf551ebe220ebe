"""Rows to learn from, and how they are split."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pleached.runtime.arrays import Array
from pleached.runtime.errors import InputError
from pleached.trees.binning import BinnedFeatures, bin_features


@dataclass(frozen=True, eq=False)
class TreeSample:
    """Checked and encoded rows.

    Attributes:
        values: (n_rows, n_features), as `bin_features` takes them.
        targets: Numbers if `n_classes` is 0, and otherwise the classes' codes, as integers.
        weights: All positive.
    """

    values: Array
    is_nominal: Array
    targets: Array
    n_classes: int
    weights: Array

    @classmethod
    def of(cls, values: Array, is_nominal: Array, targets: Array, n_classes: int) -> Self:
        """Rows of equal weight."""
        targets = np.asarray(targets, np.intp if n_classes else np.float64)
        return cls(values, is_nominal, targets, n_classes, np.ones(len(targets)))

    def __len__(self) -> int:
        return len(self.targets)

    def take_rows(self, rows: Array) -> Self:
        return replace(
            self, values=self.values[rows], targets=self.targets[rows], weights=self.weights[rows]
        )

    def binned(self, max_bins: int, n_jobs: int | None) -> BinnedFeatures:
        return bin_features(self.values, self.is_nominal, max_bins, n_jobs)

    def mean(self, losses: Array) -> float:
        return float((losses * self.weights).sum() / self.weights.sum())

    def hold_out(self, fraction: float, rng: np.random.Generator) -> tuple[Self, Self]:
        """The rows that are kept, and a random `fraction` of each class that is held out."""
        shuffled = rng.permutation(len(self))
        strata = self.targets[shuffled] if self.n_classes else np.zeros(len(self))
        is_held = np.zeros(len(self), bool)
        for stratum in np.unique(strata):
            rows = shuffled[strata == stratum]
            is_held[rows[: min(round(fraction * len(rows)), len(rows) - 1)]] = True
        if not is_held.any():
            raise InputError(
                f"With n_samples={len(self)}, a validation fraction of {fraction:g} holds out no"
                " row; raise it, or turn early stopping off."
            )
        return self.take_rows(np.flatnonzero(~is_held)), self.take_rows(np.flatnonzero(is_held))
