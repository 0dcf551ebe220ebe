"""Naive Bayes on discretised features. One sort serves every number of bins."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pleached.learners.learner import (
    Fitted,
    Setting,
    Several,
    TrainingSet,
    log_priors,
    runs_of,
    values_of,
)
from pleached.resampling.kernels import count_cells, find_edges, sum_cells
from pleached.runtime.arrays import Codes, Floats


@dataclass(frozen=True, eq=False)
class NaiveBayes:
    """`tables` is (smoothings, classes, cells): the log chance of each bin or level in each class.

    `resampling.bins` describes `edges` and `starts`.
    """

    edges: Floats
    n_levels: Codes
    starts: Codes
    tables: Floats
    log_priors: Floats

    @classmethod
    def fit(cls, training: TrainingSet, n_bins: int, smoothings: Sequence[float]) -> Self:
        values, n_levels, labels = training.values, training.n_levels, training.outcome.values
        edges = find_edges(training.once("sorted", lambda: np.sort(values.T.copy())), n_bins)
        sizes = np.where(n_levels > 0, n_levels, np.isfinite(edges).sum(axis=1) + 1)
        starts, priors = np.concatenate([[0], sizes.cumsum()]), log_priors(labels)
        counts = count_cells(values, labels, len(priors), edges, n_levels, starts)
        smoothed = counts + np.array(smoothings)[:, None, None]
        totals = np.repeat(np.add.reduceat(smoothed, starts[:-1], axis=2), sizes, axis=2)
        # A level that no training row has is no evidence for the smaller class.
        return cls(edges, n_levels, starts, np.log(smoothed / totals) * counts.any(axis=0), priors)

    def scores(self, rows: Floats) -> Floats:
        cells = self.edges, self.n_levels, self.starts
        return self.log_priors + np.array([sum_cells(rows, table, *cells) for table in self.tables])


def fit_naive_bayes(training: TrainingSet, settings: Sequence[Setting]) -> Fitted:
    return Several(
        tuple(
            NaiveBayes.fit(training, n_bins, values_of(own, "smoothing"))
            for n_bins, own in runs_of(settings, "bins")
        )
    )
