"""Naive Bayes on discretised features. One sort serves every number of bins."""

from collections.abc import Sequence

import numpy as np

from pleached.resampling.bins import count_cells, find_edges, sum_cells
from pleached.resampling.fold import Fold, Setting, by_knob, empty_scores, log_priors
from pleached.runtime.arrays import Codes, Floats


class CellCounts:
    """How often each class falls in each bin or level of each feature."""

    def __init__(
        self, values: Floats, ordered: Floats, n_levels: Codes, labels: Codes, n_bins: int
    ) -> None:
        self.edges, self.n_levels = find_edges(ordered, n_bins), n_levels
        self.sizes = np.where(n_levels > 0, n_levels, np.isfinite(self.edges).sum(axis=1) + 1)
        self.starts = np.concatenate([[0], self.sizes.cumsum()])
        self.log_priors = log_priors(labels)
        self.counts = count_cells(
            values, labels, len(self.log_priors), self.edges, n_levels, self.starts
        )

    def scores(self, values: Floats, smoothing: float) -> Floats:
        smoothed = self.counts + smoothing
        totals = np.add.reduceat(smoothed, self.starts[:-1], axis=1)
        table = np.log(smoothed / np.repeat(totals, self.sizes, axis=1))
        # A level that no training row has is no evidence for the smaller class.
        table *= self.counts.any(axis=0)
        return self.log_priors + sum_cells(values, table, self.edges, self.n_levels, self.starts)


def sorted_by_feature(values: Floats) -> Floats:
    ordered = values.T.copy()
    ordered.sort(axis=1)
    return ordered


def naive_bayes_scores(fold: Fold, settings: Sequence[Setting]) -> Floats:
    train, test = fold.raw
    ordered = sorted_by_feature(train)
    scores = empty_scores(fold, settings)
    for n_bins, places in by_knob(settings, "bins").items():
        counts = CellCounts(train, ordered, fold.n_levels, fold.labels, n_bins)
        for place in places:
            scores[place] = counts.scores(test, settings[place]["smoothing"])
    return scores
