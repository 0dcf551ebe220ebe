"""Discretising features, and counting and scoring their cells for naive Bayes.

The cells of all features are numbered in one run: feature j has `starts[j]` up to `starts[j + 1]`.
A numeric feature's bins are parted by its row of `edges`, which is padded with infinity.
"""

import numpy as np

from pleached.runtime.arrays import Codes, Floats
from pleached.runtime.jit import kernel, step


@kernel
def find_edges(ordered: Floats, n_bins: int) -> Floats:
    """Edges of bins with equal counts, from (features, rows) sorted values with NaN last.

    Equal values share the bin of their middle rank. If there are no more distinct values than
    bins, each has its own.
    """
    edges = np.empty((len(ordered), n_bins - 1))
    for feature in range(len(ordered)):
        values = ordered[feature]
        n_present = n_distinct = 0
        while n_present < len(values) and not np.isnan(values[n_present]):
            n_distinct += n_present == 0 or values[n_present] > values[n_present - 1]
            n_present += 1
        n_edges = start = last_bin = 0
        for end in range(1, n_present + 1):
            if end == n_present or values[end] > values[start]:
                this_bin = int((start + end) * n_bins / (2 * n_present))
                if start > 0 and (this_bin > last_bin or n_distinct <= n_bins):
                    edges[feature, n_edges] = values[start - 1] / 2 + values[start] / 2
                    n_edges += 1
                start, last_bin = end, this_bin
        for unused in range(n_edges, n_bins - 1):
            edges[feature, unused] = np.inf
    return edges


@step
def _cell(value: float, feature: int, edges: Floats, n_levels: Codes, starts: Codes) -> int:
    if n_levels[feature]:
        return starts[feature] + int(value)
    cell = starts[feature]
    for edge in range(edges.shape[1]):
        cell += value > edges[feature, edge]
    return cell


@kernel
def count_cells(
    values: Floats, labels: Codes, n_classes: int, edges: Floats, n_levels: Codes, starts: Codes
) -> Floats:
    """(classes, cells). A missing value counts nowhere."""
    counts = np.zeros((n_classes, starts[-1]))
    for row in range(len(values)):
        for feature in range(len(n_levels)):
            if not np.isnan(values[row, feature]):
                cell = _cell(values[row, feature], feature, edges, n_levels, starts)
                counts[labels[row], cell] += 1
    return counts


@kernel
def sum_cells(
    values: Floats, table: Floats, edges: Floats, n_levels: Codes, starts: Codes
) -> Floats:
    """(rows, classes): the sum of (classes, cells) `table` over the cells that a row falls in."""
    sums = np.zeros((len(values), len(table)))
    for row in range(len(values)):
        for feature in range(len(n_levels)):
            if not np.isnan(values[row, feature]):
                cell = _cell(values[row, feature], feature, edges, n_levels, starts)
                for label in range(len(table)):
                    sums[row, label] += table[label, cell]
    return sums
