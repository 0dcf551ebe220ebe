"""Histograms, and the gain of cutting one in two.

A *tile* is the histogram of up to sixteen features, laid out as [bin, plane, feature], so that one
bin of all of them is one value of `Lanes`. A *plane* is one of the statistics that are summed.
"""

from typing import Any

from pleached.runtime.arrays import Array
from pleached.runtime.intrinsics import item, put
from pleached.runtime.jit import step
from pleached.runtime.lanes import N_LANES, store, where
from pleached.trees.kernels.layout import N_BIN_CODES

NO_SPLIT = -1.0
# A cut is the last bin that goes left, plus this if the missing values go left too.
MISSING_LEFT = N_BIN_CODES

_ROWS_AHEAD = 16


@step
def row_ahead(rows: Array, position: int) -> int:
    """The row to prefetch while the one at `position` is worked on."""
    return item(rows, min(position + _ROWS_AHEAD, len(rows) - 1))


@step
def clear(cells: Array, start: int, stop: int) -> None:
    for offset in range(start, stop, N_LANES):
        store(cells, offset, 0)


@step
def add_row(
    cells: Array, tile: int, bin_size: int, codes: Array, row: int, width: int, amount: Any
) -> None:
    """Add `amount` to the bin of each of the `width` codes that start at offset `row`."""
    # The constant bound makes LLVM unroll the loop completely.
    for lane in range(N_LANES):
        if lane == width:
            break
        cell = tile + item(codes, row + lane) * bin_size + lane
        put(cells, cell, item(cells, cell) + amount)


@step
def split_gain(imbalance: Any, left_weight: Any, right_weight: Any) -> Any:
    """The fall in weighted squared error when each child's mean replaces the parent's.

    `imbalance` is the square of the left child's weighted sum of deviations from the parent's mean
    (the right child's is the same). Unlike a difference of squared sums, this form cannot cancel,
    and is never negative.
    """
    return imbalance * (left_weight + right_weight) / (left_weight * right_weight)


@step
def keep_better(gains: Any, cuts: Any, new_gains: Any, new_cut: int) -> Any:
    """Each lane's better gain and cut; the earlier one if they tie."""
    better = new_gains > gains
    return where(better, new_gains, gains), where(better, new_cut, cuts)
