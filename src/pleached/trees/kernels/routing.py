"""Turning a chosen cut into a rule for every bin, and dividing a node's rows by it."""

from typing import Any

from pleached.runtime.arrays import Array
from pleached.runtime.intrinsics import item, put
from pleached.runtime.jit import step
from pleached.trees.kernels.histograms import MISSING_LEFT
from pleached.trees.kernels.layout import MISSING_BIN


@step
def route_ordered(cut: int, n_bins: int, goes_left: Array) -> None:
    for bin_ in range(n_bins):
        goes_left[bin_] = bin_ <= cut % MISSING_LEFT
    goes_left[MISSING_BIN] = cut >= MISSING_LEFT


@step
def route_levels(cut: int, entries: Array, n_levels: int, goes_left: Array) -> None:
    for level in range(n_levels):
        goes_left[entries[level].bin] = entries[level].rank <= cut


@step
def partition(column: Array, goes_left: Array, rows: Array, divided: Array) -> int:
    """Copy the rows that go left to the front of `divided`, and the others to its back.

    Each row is written to both ends and only one end advances, so no branch can be mispredicted.
    Returns how many went left.
    """
    n_left, last = 0, len(rows) - 1
    for position in range(len(rows)):
        row = rows[position]
        put(divided, n_left, row)
        put(divided, last - position + n_left, row)
        n_left += item(goes_left, item(column, row))
    return n_left


@step
def mark_present(column: Array, n_bins: int, rows: Array, is_present: Array) -> None:
    for bin_ in range(n_bins):
        is_present[bin_] = 0
    for position in range(len(rows)):
        put(is_present, item(column, rows[position]), 1)


@step
def record_gap(record: Any, n_bins: int, is_present: Array) -> None:
    """Widen the gap round a threshold to the nearest bins that the node's rows are in."""
    below, above = record.bin_below + 0, record.bin_below + 1
    while below > MISSING_BIN and not is_present[below]:
        below -= 1
    while above < n_bins and not is_present[above]:
        above += 1
    record.bin_below, record.bin_above = below, above if above < n_bins else 0


@step
def record_levels(
    left_levels: Array, n_bins: int, goes_left: Array, is_present: Array, absent_left: bool
) -> None:
    for byte in range(len(left_levels)):
        left_levels[byte] = 0
    for level in range(n_bins):
        if goes_left[level] if is_present[level] else absent_left:
            left_levels[level // 8] |= 1 << level % 8
