"""Growing one conservative tree, under any criterion."""

from typing import Any, NamedTuple

import numpy as np

from pleached.runtime.arrays import Array
from pleached.runtime.intrinsics import N_LANES, item, put
from pleached.runtime.jit import inlined, step
from pleached.trees.kernels import criterion as methods
from pleached.trees.kernels.choosing import (
    Offer,
    WorkerSlot,
    all_reduce,
    all_reduce_scalar,
    choose,
    scramble,
)
from pleached.trees.kernels.criterion import MISSING_LEFT, NO_SPLIT
from pleached.trees.kernels.layout import MISSING_BIN, N_BIN_CODES, BinCodes, Nodes, Rules
from pleached.trees.kernels.nominal import rank_levels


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


class Grower(NamedTuple):
    """One thread's working memory."""

    rules: Rules
    slot: WorkerSlot
    rows: Array  # (2, n_rows): a node's rows are a run of the list for its depth's parity
    runs: Array  # (n_nodes, 2): where each node's run starts and stops
    pending: Array
    features: Array  # this member's share; drawing shuffles it
    splits_in_scope: Array  # the features of the splits that count as "in use", as a stack
    in_use: Array  # how often each feature is in that stack
    gains: Array
    cuts: Array
    goes_left: Array
    is_present: Array


def make_grower(codes: BinCodes, rules: Rules, slot: WorkerSlot, features: range) -> Grower:
    n_features, n_rows = codes.by_column.shape
    return Grower(
        rules,
        slot,
        rows=np.zeros((2, n_rows), np.uint32),
        runs=np.zeros((rules.max_nodes(n_rows), 2), np.int64),
        pending=np.zeros(rules.max_nodes(n_rows), np.int64),
        features=np.arange(features.start, features.stop, dtype=np.int64),
        splits_in_scope=np.zeros(rules.max_nodes(n_rows), np.int64),
        in_use=np.zeros(n_features, np.int32),
        gains=np.zeros(len(features) + N_LANES),
        cuts=np.zeros(len(features) + N_LANES, np.int32),
        goes_left=np.zeros(N_BIN_CODES, np.uint8),
        is_present=np.zeros(N_BIN_CODES, np.int64),
    )


@inlined
def rows_of(grower: Grower, records: Array, node: int) -> Array:
    """Those of a node's rows that are this member's."""
    return grower.rows[records[node].depth & 1, grower.runs[node, 0] : grower.runs[node, 1]]


@step
def _may_split(rules: Rules, record: Any) -> bool:
    return record.depth < rules.max_depth and record.n_rows >= 2 * rules.min_samples_leaf


@step
def _start_node(record: Any, depth: int, n_rows: int) -> None:
    record.depth, record.n_rows = depth, n_rows
    record.feature, record.to_left, record.gain = 0, 0, 0.0


@step
def _forget_splits(grower: Grower, n_remembered: int, n_to_keep: int) -> int:
    for split in range(n_to_keep, n_remembered):
        grower.in_use[grower.splits_in_scope[split]] -= 1
    return n_to_keep


@step
def _draw(features: Array, start: int, stop: int, salt: int) -> None:
    """Carry a Fisher–Yates shuffle on from `start` to `stop`."""
    for position in range(start, stop):
        other = position + scramble(salt - position - 1) % (len(features) - position)
        features[position], features[other] = features[other], features[position]


@step
def _find_split(
    grower: Grower, criterion: Any, codes: BinCodes, node: int, rows: Array, salt: int
) -> Offer:
    """Draw features until one can split the node. A gain of zero will do, or XOR is never found."""
    rules, n_features = grower.rules, len(grower.features)
    offer = (NO_SPLIT, 0, 0)
    for start in range(0, n_features, rules.max_features):
        stop = min(start + rules.max_features, n_features)
        if stop < n_features:
            _draw(grower.features, start, stop, salt)
        drawn, gains, cuts = grower.features[start:stop], grower.gains, grower.cuts
        methods.search(criterion, codes, node, rows, drawn, gains, cuts)
        offer = choose(grower.slot, drawn, gains, cuts, grower.in_use, rules.alpha, salt)
        if offer[0] >= 0:
            break
    return offer


@step
def _route(grower: Grower, criterion: Any, codes: BinCodes, rows: Array, offer: Offer) -> None:
    """Mark the bins that go left."""
    _, feature, cut = offer
    n_bins = int(codes.n_bins[feature])
    if codes.is_nominal[feature]:
        # Counted afresh, because another member of the team may have found the split.
        methods.count_column(criterion, codes.by_column[feature], n_bins, rows)
        n_levels = rank_levels(criterion, criterion.scratch, 0, n_bins)
        route_levels(cut, criterion.levels.entries, n_levels, grower.goes_left)
    else:
        route_ordered(cut, n_bins, grower.goes_left)


@step
def _record_split(
    grower: Grower, codes: BinCodes, nodes: Nodes, node: int, offer: Offer, left_is_larger: bool
) -> None:
    """Values unlike any that the node has seen will follow the larger child."""
    record, (gain, feature, cut) = nodes.records[node], offer
    record.gain, record.feature, record.missing_left = gain, feature, left_is_larger
    record.bin_below, record.bin_above = cut % MISSING_LEFT, cut % MISSING_LEFT + 1
    if grower.rules.centre_thresholds or codes.has_missing[feature] or codes.is_nominal[feature]:
        goes_left, is_present = grower.goes_left, grower.is_present
        rows, n_bins = rows_of(grower, nodes.records, node), int(codes.n_bins[feature])
        mark_present(codes.by_column[feature], n_bins, rows, is_present)
        all_reduce(grower.slot, is_present, 0, n_bins)
        if is_present[MISSING_BIN]:
            record.missing_left = goes_left[MISSING_BIN]
        if codes.is_nominal[feature]:
            record_levels(nodes.left_levels[node], n_bins, goes_left, is_present, left_is_larger)
        else:
            record_gap(record, n_bins, is_present)


@step
def _divide(
    grower: Grower,
    criterion: Any,
    codes: BinCodes,
    nodes: Nodes,
    node: int,
    offer: Offer,
    left: int,
) -> tuple[int, int]:
    """Share a node's rows between `left` and the next. Returns the smaller child and the larger."""
    records, runs = nodes.records, grower.runs
    rows, depth, start = rows_of(grower, records, node), records[node].depth + 1, runs[node, 0]
    _route(grower, criterion, codes, rows, offer)
    divided = grower.rows[depth & 1, start:]
    middle = start + partition(codes.by_column[offer[1]], grower.goes_left, rows, divided)
    n_left = all_reduce_scalar(grower.slot, middle - start)
    n_right = records[node].n_rows - n_left
    if not (n_left and n_right):
        return 0, 0
    _record_split(grower, codes, nodes, node, offer, n_left > n_right)
    records[node].to_left = left - node
    _start_node(records[left], depth, n_left)
    _start_node(records[left + 1], depth, n_right)
    runs[left, 0], runs[left, 1] = start, middle
    runs[left + 1, 0], runs[left + 1, 1] = middle, runs[node, 1]
    return (left + 1, left) if n_left > n_right else (left, left + 1)


@step
def grow(
    grower: Grower, criterion: Any, codes: BinCodes, nodes: Nodes, n_rows: int, seed: int
) -> int:
    """Grow a tree on `grower.rows[0, :n_rows]` into `nodes`. Returns its number of nodes."""
    rules, records, pending = grower.rules, nodes.records, grower.pending
    # Depth first keeps a node's rows in the cache; only the whole-tree scope needs level order.
    by_level = rules.alpha >= 0 and rules.whole_tree
    _start_node(records[0], 0, all_reduce_scalar(grower.slot, n_rows))
    grower.runs[0, 1] = n_rows
    pending[0], head, tail, n_nodes, n_in_scope = 0, 0, 1, 1, 0
    while head < tail:
        node = pending[head if by_level else tail - 1]
        head, tail = (head + 1, tail) if by_level else (head, tail - 1)
        record, rows = records[node], rows_of(grower, records, node)
        small = large = 0
        may_gain = methods.enter(criterion, node, rows, nodes.values[node])
        if may_gain and _may_split(rules, record):
            if not by_level:
                n_in_scope = _forget_splits(grower, n_in_scope, record.depth)
            offer = _find_split(grower, criterion, codes, node, rows, scramble(seed + node))
            if offer[0] >= 0:
                small, large = _divide(grower, criterion, codes, nodes, node, offer, n_nodes)
        if small:
            grower.splits_in_scope[n_in_scope] = record.feature
            grower.in_use[record.feature] += 1
            pending[tail], pending[tail + 1] = n_nodes, n_nodes + 1
            n_in_scope, tail, n_nodes = n_in_scope + 1, tail + 2, n_nodes + 2
        small_rows, go_on = rows_of(grower, records, small), _may_split(rules, records[large])
        methods.leave(criterion, codes, node, (small, large), small_rows, go_on)
    _forget_splits(grower, n_in_scope, 0)
    return n_nodes
