"""Choosing the bins of sorted columns, and finding each value's bin."""

import numpy as np

from pleached.runtime.arrays import Array
from pleached.runtime.intrinsics import N_LANES, broadcast, count, item, load, store
from pleached.runtime.jit import bare_kernel, step
from pleached.trees.kernels.layout import MISSING_BIN, N_BIN_CODES

# A tail is long if its outermost bin would be this many times as wide as the average one.
_LONG_TAIL = 4
# It gets finer bins only where there are bins and rows to spare.
_BINS_FOR_THE_BULK = 32
_BINS_PER_HALVING = 15
_MIN_ROWS_IN_A_TAIL = 4


@step
def _count_up_to(ordered: Array, value: float, inclusive: bool) -> int:
    """How many of the sorted values are below `value`. NaNs, which come last, never are."""
    low, high = 0, len(ordered)
    while low < high:
        middle = (low + high) // 2
        if ordered[middle] < value or (inclusive and ordered[middle] == value):
            low = middle + 1
        else:
            high = middle
    return low


@step
def _end_of_bin(ordered: Array, start: int, size: int) -> int:
    """Where a bin of about `size` values ends, given that equal values stay together."""
    wanted = start + size
    if wanted == len(ordered) or ordered[wanted - 1] != ordered[wanted]:
        return wanted
    before = _count_up_to(ordered, ordered[wanted], False)
    after = _count_up_to(ordered, ordered[wanted], True)
    return before if before > start and wanted - before < after - wanted else after


@step
def _common_values(ordered: Array, size: int) -> tuple[int, int]:
    """How many values would overfill a bin of `size` alone, and how many rows hold them."""
    n_values = n_rows = position = 0
    while position + size < len(ordered):
        value = ordered[position]
        if value == ordered[position + size]:
            position = _count_up_to(ordered, value, True)
            n_values += 1
            n_rows += position - _count_up_to(ordered, value, False)
        else:
            position += size
    return n_values, n_rows


@step
def _count_halvings(ordered: Array, max_bins: int, end: int, inwards: int) -> int:
    """How often to halve the bin at one `end`, from which `inwards` is a step of 1 or −1."""
    size, n_halvings = len(ordered) // max_bins, 0
    while (
        _BINS_FOR_THE_BULK + (n_halvings + 1) * _BINS_PER_HALVING <= max_bins
        and size // 2 >= _MIN_ROWS_IN_A_TAIL
    ):
        width = abs(ordered[end + inwards * (size - 1)] - ordered[end])
        if width <= _LONG_TAIL * (ordered[-1] / max_bins - ordered[0] / max_bins):
            break
        size, n_halvings = size // 2, n_halvings + 1
    return n_halvings


@step
def _fair_size(ordered: Array, n_bins: int, common_size: int) -> int:
    """The size of the next of `n_bins` bins, once each common value has been promised its own."""
    n_values, n_rows = _common_values(ordered, common_size)
    return (len(ordered) - n_rows) // max(n_bins - n_values, 1)


@bare_kernel
def choose_bins(sorted_columns: Array, lows: Array, highs: Array, n_bins: Array) -> None:
    """Write each bin's least and greatest value: a bin for each value, or else equal counts.

    One bin of equal count would hide most of a long tail, so there the counts halve bin by bin.
    """
    max_bins = lows.shape[1] - 1
    for column in range(len(sorted_columns)):
        ordered = sorted_columns[column]
        ordered = ordered[: _count_up_to(ordered, np.inf, True)]
        n_distinct = 1
        for position in range(len(ordered) - 1):
            n_distinct += item(ordered, position) != item(ordered, position + 1)
        common_size = len(ordered) // max_bins + 1
        if not _common_values(ordered, common_size)[0]:
            common_size = len(ordered)  # which spares the search for them at every bin
        n_low = _count_halvings(ordered, max_bins, 0, 1)
        n_high = _count_halvings(ordered, max_bins, len(ordered) - 1, -1)
        start, bin_ = 0, 1
        while start < len(ordered):
            rest, n_after = ordered[start:], max_bins - bin_
            if n_distinct <= max_bins:
                size = 1
            elif n_after > n_high:
                size = _fair_size(rest, n_after + 1 - n_high, common_size)
                size >>= max(n_low + 1 - bin_, 0)
            else:
                size = len(rest) // 2 if n_after else len(rest)
            stop = _end_of_bin(ordered, start, max(size, 1))
            lows[column, bin_], highs[column, bin_] = ordered[start], ordered[stop - 1]
            start, bin_ = stop, bin_ + 1
        n_bins[column] = bin_


@bare_kernel
def assign_bins(columns: Array, highs: Array, n_bins: Array, edges: Array, bins: Array) -> None:
    """Find each value's bin in two comparisons: with every sixteenth edge, then with sixteen.

    `edges` is working memory for `N_BIN_CODES` floats and one more lanes' worth.
    """
    for column in range(len(columns)):
        n_edges = n_bins[column] - 1
        for group in range(0, N_BIN_CODES, N_LANES):
            store(edges, group, np.inf)
        for edge in range(n_edges):
            edges[edge] = highs[column, edge + 1]
        for group in range(N_LANES):
            edges[N_BIN_CODES + group] = edges[group * N_LANES + N_LANES - 1]
        last_of_groups = load(edges, N_BIN_CODES)
        for row in range(columns.shape[1]):
            value = broadcast(columns[column, row])
            first = N_LANES * count(value > last_of_groups)
            n_below = first + count(value > load(edges, first))
            bins[column, row] = MISSING_BIN if np.isnan(columns[column, row]) else n_below + 1
