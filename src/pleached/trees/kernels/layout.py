"""The arrays and settings that the kernels share."""

from typing import NamedTuple

import numpy as np

from pleached.runtime.arrays import Array
from pleached.runtime.jit import inlined

MISSING_BIN = 0
N_BIN_CODES = 256

# A node refers to its children by distance, so trees can be cut out and joined without renumbering.
NODE = np.dtype(
    [
        ("gain", np.float64),  # the fall in weighted squared error that the split brings
        ("feature", np.int32),
        ("to_left", np.int32),  # 0 in a leaf; the right child follows the left
        ("depth", np.int32),
        ("n_rows", np.int32),
        ("bin_below", np.uint8),  # the bins on either side of the threshold; 0 if there is none
        ("bin_above", np.uint8),
        ("missing_left", np.bool_),
    ],
    align=True,
)

# What prediction needs of a node, in a quarter of a cache line.
SPLIT = np.dtype([("threshold", np.float64), ("feature", np.int32), ("to_left", np.int32)])
DEFAULT_ALPHA = 0.3
DEFAULT_SCOPE = "tree"

_NO_LIMIT = 1 << 31


class BinCodes(NamedTuple):
    """The bin of every value. Bin 0 holds the missing values and the others are in order.

    Attributes:
        by_column: (n_features, n_rows) uint8.
        by_row: (n_rows, n_features) uint8, with room to read lanes past its end.
        n_bins: (n_features,) int64, counting the missing bin.
        has_missing, is_nominal: (n_features,) bool.
    """

    by_column: Array
    by_row: Array
    n_bins: Array
    has_missing: Array
    is_nominal: Array


class Nodes(NamedTuple):
    """The nodes of one or more trees, each tree's root first.

    Attributes:
        records: (n_nodes,) `NODE`.
        values: (n_nodes, n_outputs) what a node predicts.
        left_levels: (n_nodes, 32) uint8, a bit for each bin of a nominal feature that goes left;
            (n_nodes, 0) if no feature is nominal.
    """

    records: Array
    values: Array
    left_levels: Array


@inlined
def nodes_from(nodes: Nodes, start: int) -> Nodes:
    return Nodes(nodes.records[start:], nodes.values[start:], nodes.left_levels[start:])


def empty_nodes(capacity: int, n_outputs: int, codes: BinCodes) -> Nodes:
    n_bytes = N_BIN_CODES // 8 if codes.is_nominal.any() else 0
    return Nodes(
        np.zeros(capacity, NODE),
        np.zeros((capacity, n_outputs)),
        np.zeros((capacity, n_bytes), np.uint8),
    )


class Rules(NamedTuple):
    """How a tree grows.

    Attributes:
        alpha: A feature in use wins with 1 − `alpha` of the best gain; negative for CART.
        whole_tree: In use means anywhere in the tree, grown level by level, not on the path.
        max_features: How many features are drawn at each node.
        centre_thresholds: Put a threshold midway between the node's own values, as CART does,
            rather than at the edge of a bin. It costs a pass over the node's rows.
    """

    alpha: float
    whole_tree: bool
    max_depth: int
    min_samples_leaf: int
    max_features: int
    centre_thresholds: bool

    def max_nodes(self, n_rows: int) -> int:
        return 2 * min(n_rows, 2 ** min(self.max_depth, 31)) - 1


def make_rules(
    rit_alpha: float,
    rit_scope: str,
    max_depth: int | None,
    min_samples_leaf: int,
    *,
    max_features: int,
    centre_thresholds: bool,
) -> Rules:
    """Rules with the same types whatever the caller's, so that the kernels are compiled once."""
    return Rules(
        float(rit_alpha),
        rit_scope == "tree",
        _NO_LIMIT if max_depth is None else min(int(max_depth), _NO_LIMIT),
        min(int(min_samples_leaf), _NO_LIMIT),
        max_features,
        centre_thresholds,
    )
