"""Growing trees that are independent of each other."""

from pleached.runtime.arrays import Array
from pleached.runtime.jit import bare_kernel, step
from pleached.trees.kernels.choosing import scramble
from pleached.trees.kernels.exact import Exact
from pleached.trees.kernels.growing import Grower, grow
from pleached.trees.kernels.layout import BinCodes, Nodes, nodes_from


@step
def _draw_rows(grower: Grower, criterion: Exact, weights: Array, bootstrap: bool, salt: int) -> int:
    """List a tree's rows, each weighted by how often it was drawn. Returns how many there are."""
    rows, counts = grower.rows[0], grower.rows[1]  # the second list is free until the root splits
    for row in range(len(weights)):
        counts[row] = not bootstrap
    for draw in range(len(weights) if bootstrap else 0):
        counts[scramble(salt + draw) % len(weights)] += 1
    n_rows = 0
    for row in range(len(weights)):
        criterion.rows[row].weight = weights[row] * counts[row]
        rows[n_rows] = row
        n_rows += counts[row] > 0
    return n_rows


@bare_kernel
def bag(
    grower: Grower,
    criterion: Exact,
    codes: BinCodes,
    weights: Array,
    bootstrap: bool,
    nodes: Nodes,
    seeds: Array,
) -> int:
    """Add a tree to `nodes` for each seed. Returns the number of nodes."""
    first_feature, n_nodes = grower.features[0], 0
    for seed in seeds:
        # Undo the last tree's shuffle, so that a tree depends on its seed alone.
        for position in range(len(grower.features)):
            grower.features[position] = first_feature + position
        n_rows = _draw_rows(grower, criterion, weights, bootstrap, scramble(-seed))
        n_nodes += grow(grower, criterion, codes, nodes_from(nodes, n_nodes), n_rows, seed)
    return n_nodes
