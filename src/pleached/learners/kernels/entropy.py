"""Growing, pruning and descending a tree on entropy.

A node's children are adjacent and come after it. `left` is the first of them, or −1 for a leaf.
"""

import numpy as np
from numpy.typing import NDArray

from pleached.runtime.arrays import Codes, Floats
from pleached.runtime.jit import kernel, step

Orders = NDArray[np.uint32]

# Costs closer than this are equal, and the earlier feature keeps the split.
_TIE = 1e-9


@step
def _best_split(
    columns: Floats, orders: Orders, labels: Codes, counts: Codes, on_left: Codes, x_log_x: Floats
) -> tuple[int, int]:
    """The feature and the number of rows to the left, or −1 if all of a node's rows are alike.

    A side's cost, its size times its entropy, is n·log n − Σ c·log c over its class counts c.
    """
    n_rows, least, best_feature, best_size = orders.shape[1], np.inf, -1, 0
    for feature in range(len(columns)):
        values, order, class_terms = columns[feature], orders[feature], 0.0
        for label in range(len(counts)):
            on_left[label] = 0
        for size in range(1, n_rows):
            row = order[size - 1]
            before = on_left[labels[row]]
            after = counts[labels[row]] - before
            on_left[labels[row]] = before + 1
            class_terms += (
                x_log_x[before + 1] - x_log_x[before] + x_log_x[after - 1] - x_log_x[after]
            )
            cost = x_log_x[size] + x_log_x[n_rows - size] - class_terms
            if cost < least - _TIE and values[row] < values[order[size]]:
                least, best_feature, best_size = cost, feature, size
    return best_feature, best_size


@step
def _divide(orders: Orders, feature: int, n_left: int, goes_left: Orders, spare: Orders) -> None:
    """In every feature's order, move the rows that go left to the front, keeping them sorted."""
    for place in range(orders.shape[1]):
        goes_left[orders[feature, place]] = place < n_left
    for order in orders:
        n_kept = 0
        for place in range(len(order)):
            row = order[n_kept] = spare[place - n_kept] = order[place]
            n_kept += goes_left[row]
        for place in range(n_left, len(order)):
            order[place] = spare[place - n_left]


@kernel
def grow(
    columns: Floats, orders: Orders, labels: Codes, n_classes: int, fewest: int, x_log_x: Floats
) -> tuple[Codes, Codes, Floats, Codes]:
    """Split every impure node of at least `fewest` rows, even for no gain, or XOR is never found.

    Args:
        columns: (features, rows).
        orders: The row numbers that sort each feature. They are overwritten.

    Returns:
        Each node's `left`, feature, threshold and class counts.
    """
    n_rows = len(labels)
    left, features = np.zeros(2 * n_rows, np.intp), np.zeros(2 * n_rows, np.intp)
    starts, stops = np.zeros(2 * n_rows, np.intp), np.zeros(2 * n_rows, np.intp)
    thresholds, counts = np.zeros(2 * n_rows), np.zeros((2 * n_rows, n_classes), np.intp)
    goes_left, spare = np.zeros(n_rows, np.uint32), np.zeros(n_rows, np.uint32)
    on_left = np.zeros(n_classes, np.intp)
    node, n_nodes, stops[0] = 0, 1, n_rows
    while node < n_nodes:
        own = orders[:, starts[node] : stops[node]]
        for row in own[0]:
            counts[node, labels[row]] += 1
        left[node] = feature = n_left = -1
        if own.shape[1] >= fewest and counts[node, labels[own[0, 0]]] < own.shape[1]:
            feature, n_left = _best_split(columns, own, labels, counts[node], on_left, x_log_x)
        if feature >= 0:
            below = columns[feature, own[feature, n_left - 1]]
            above = columns[feature, own[feature, n_left]]
            left[node], features[node], thresholds[node] = n_nodes, feature, below / 2 + above / 2
            _divide(own, feature, n_left, goes_left, spare)
            starts[n_nodes], stops[n_nodes + 1] = starts[node], stops[node]
            stops[n_nodes] = starts[n_nodes + 1] = starts[node] + n_left
            n_nodes += 2
        node += 1
    return left[:n_nodes], features[:n_nodes], thresholds[:n_nodes], counts[:n_nodes]


@kernel
def find_leaves(rows: Floats, left: Codes, features: Codes, thresholds: Floats) -> Codes:
    leaves = np.empty(len(rows), np.intp)
    for row in range(len(rows)):
        node = 0
        while left[node] >= 0:
            node = left[node] + (rows[row, features[node]] > thresholds[node])
        leaves[row] = node
    return leaves


@kernel
def prune(left: Codes, costs: Floats, sizes: Codes) -> Codes:
    """(sizes, nodes): the leaf that each node falls in once the tree has at most that many leaves.

    `costs` is each node's entropy times its size, and `sizes` must descend. The branch that
    lowers the cost least per leaf is cut, again and again (Breiman et al. 1984).
    """
    n_nodes = len(left)
    homes = np.zeros((len(sizes), n_nodes), np.intp)
    home, n_leaves = np.empty(n_nodes, np.intp), np.empty(n_nodes, np.intp)
    branch_costs, is_leaf = np.zeros(n_nodes), np.empty(n_nodes, np.intp)
    for node in range(n_nodes):
        home[node], is_leaf[node] = node, left[node] < 0
    place = 0
    while place < len(sizes):
        weakest, least_gain = 0, np.inf
        for node in range(n_nodes - 1, -1, -1):
            if is_leaf[node]:
                n_leaves[node], branch_costs[node] = 1, costs[node]
                continue
            n_leaves[node] = n_leaves[left[node]] + n_leaves[left[node] + 1]
            branch_costs[node] = branch_costs[left[node]] + branch_costs[left[node] + 1]
            gain = (costs[node] - branch_costs[node]) / (n_leaves[node] - 1)
            if gain < least_gain:
                weakest, least_gain = node, gain
        if n_leaves[0] <= sizes[place]:
            for node in range(n_nodes):
                homes[place, node] = home[node]
            place += 1
            continue
        is_leaf[weakest] = True
        for node in range(weakest, n_nodes):
            if is_leaf[node] and left[node] >= 0:
                home[left[node]] = home[left[node] + 1] = home[node]
                is_leaf[left[node]] = is_leaf[left[node] + 1] = True
    return homes
