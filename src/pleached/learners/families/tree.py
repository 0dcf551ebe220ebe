"""A decision tree grown on entropy, then pruned to a size. One growth serves every size."""

from collections.abc import Sequence

import numpy as np

from pleached.learners.kernels.entropy import find_leaves, grow, prune
from pleached.resampling.fold import Fold, Setting, knob
from pleached.runtime.arrays import Codes, Floats

# A node with a smaller share of the rows is not split; pruning would take the split away.
_SMALLEST_SHARE = 1 / 2_000


class GrownTree:
    """A tree at its full size, which can answer as any of its prunings."""

    def __init__(self, X: Floats, labels: Codes) -> None:
        columns = X.T.copy()
        x_log_x = np.arange(len(X) + 1.0)
        x_log_x[1:] *= np.log(x_log_x[1:])
        self.left, self.features, self.thresholds, counts = grow(
            columns,
            columns.argsort(axis=1).astype(np.uint32),
            labels,
            labels.max() + 1,
            int(len(X) * _SMALLEST_SHARE),
            x_log_x,
        )
        self.costs = x_log_x[counts.sum(axis=1)] - x_log_x[counts].sum(axis=1)
        self.log_counts = np.log(counts + 0.5)

    def scores(self, X: Floats, sizes: Sequence[int]) -> Floats:
        """(sizes, rows, classes): the log of the leaf's class counts plus a half."""
        descending = sorted(set(sizes), reverse=True)
        homes = prune(self.left, self.costs, np.array(descending, np.intp))
        leaves = find_leaves(X, self.left, self.features, self.thresholds)
        return self.log_counts[homes[[descending.index(size) for size in sizes]][:, leaves]]


def tree_scores(fold: Fold, settings: Sequence[Setting]) -> Floats:
    """A split on a nominal feature's indicator tests one level against the rest."""
    train, test = fold.encoded
    return GrownTree(train, fold.labels).scores(test, knob(settings, "leaves"))
