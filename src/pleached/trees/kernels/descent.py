"""Sending rows down fitted trees.

A block of rows goes down a tree together, a level at a time and without branches, so that the
processor overlaps their memory reads and has nothing to mispredict.
"""

from typing import NamedTuple

import numpy as np

from pleached.runtime.arrays import Array
from pleached.runtime.intrinsics import item, put
from pleached.runtime.jit import bare_kernel, step

# Down to this depth it is quicker to move every row than to keep a list of those not yet at a leaf.
_LEVELS_FOR_ALL = 8


class Routes(NamedTuple):
    """The arrays that prediction reads; after the first two, an entry for each node."""

    roots: Array
    depths: Array
    splits: Array  # `SPLIT`; a leaf's threshold is +inf and a nominal split's is NaN
    missing_right: Array
    left_levels: Array
    values: Array


@step
def _goes_right(routes: Routes, node: int, value: float) -> bool:
    """The rule in full. A nominal feature's value is its bin."""
    threshold = routes.splits[node].threshold
    if np.isnan(threshold):
        level = int(value)
        return not routes.left_levels[node, level // 8] >> level % 8 & 1
    return (value > threshold) | (np.isnan(value) & routes.missing_right[node])


@step
def _child(routes: Routes, node: int, block: Array, row: int, is_plain: bool) -> int:
    """The next node on a row's way down; from a leaf, the leaf again."""
    split = routes.splits[node]
    value = item(block, row * block.shape[1] + split.feature)
    goes_right = value > split.threshold if is_plain else _goes_right(routes, node, value)
    return node + split.to_left + goes_right


@step
def _descend(
    routes: Routes, tree: int, block: Array, is_plain: bool, nodes: Array, moving: Array
) -> None:
    """Write each row's leaf to `nodes`."""
    root, depth = routes.roots[tree], routes.depths[tree]
    for row in range(len(block)):
        nodes[row] = _child(routes, root, block, row, is_plain)
    for _ in range(1, min(depth, _LEVELS_FOR_ALL)):
        for row in range(len(block)):
            nodes[row] = _child(routes, nodes[row], block, row, is_plain)
    n_moving = len(block) if depth > _LEVELS_FOR_ALL else 0
    for row in range(n_moving):
        moving[row] = row
    while n_moving:
        n_still_moving = 0
        for position in range(n_moving):
            row = moving[position]
            node = nodes[row]
            nodes[row] = _child(routes, node, block, row, is_plain)
            put(moving, n_still_moving, row)
            n_still_moving += routes.splits[node].to_left != 0
        n_moving = n_still_moving


@step
def _count_odd_values(block: Array) -> tuple[int, int]:
    n_missing = n_infinite = 0
    for position in range(block.size):
        value = item(block, position)
        n_missing += value != value
        n_infinite += abs(value) == np.inf
    return n_missing, n_infinite


@bare_kernel
def add_leaves(routes: Routes, rows: Array, nodes: Array, moving: Array, sums: Array) -> bool:
    """Add the value of each row's leaf in each tree to `sums`. False if a value is infinite.

    Trees with fewer outputs than `sums` has take turns to fill its columns. The length of `nodes`
    and `moving` is the size of a block.
    """
    values, n_sums = routes.values, sums.shape[1]
    n_outputs = values.shape[1]
    for start in range(0, len(rows), len(nodes)):
        block = rows[start : start + len(nodes)]
        # Checked here, not beforehand, because the check also brings the block into the cache.
        n_missing, n_infinite = _count_odd_values(block)
        if n_infinite:
            return False
        is_plain = n_missing == 0 and routes.left_levels.size == 0
        for tree in range(len(routes.roots)):
            _descend(routes, tree, block, is_plain, nodes, moving)
            for output in range(n_outputs):
                first = start * n_sums + (tree * n_outputs + output) % n_sums
                for row in range(len(block)):
                    cell, leaf = first + row * n_sums, nodes[row] * n_outputs + output
                    put(sums, cell, item(sums, cell) + item(values, leaf))
    return True


@bare_kernel
def write_splits(
    records: Array,
    lows: Array,
    highs: Array,
    is_nominal: Array,
    splits: Array,
    missing_right: Array,
) -> None:
    """Fill `Routes`' arrays. A threshold lies midway between the values on either side."""
    for node in range(len(records)):
        record, split = records[node], splits[node]
        split.feature, split.to_left = record.feature, record.to_left
        missing_right[node] = record.to_left > 0 and not record.missing_left
        if not record.to_left:
            split.threshold = np.inf
        elif is_nominal[record.feature]:
            split.threshold = np.nan
        else:
            below = highs[record.feature, record.bin_below]
            above = lows[record.feature, record.bin_above]
            middle = below / 2 + above / 2
            # Between neighbouring floats the middle can round up, and would send `above` left.
            split.threshold = below if middle == above and above < np.inf else middle
