"""The pivots of the parametric simplex.

At each breakpoint a column or a sample is released, and the weights move along an edge to the
next vertex.
"""

import numpy as np

from pleached.runtime.arrays import Floats
from pleached.runtime.jit import bare_kernel, step, vector_step
from pleached.sparse_svm.basis import (
    ON_MARGIN,
    Basis,
    add_column,
    remove_column,
    replace_row,
)
from pleached.sparse_svm.duals import (
    NEGLIGIBLE,
    NONE,
    PathState,
    first_column_event,
    first_row_event,
    move_duals,
    move_sample,
    update_duals,
)

ARRIVED, PAUSED, DRIFTED, LOST = range(4)

# The inverse is renewed well before its error could pass for a true rate.
_MAX_DRIFT = 1e-12


@bare_kernel
def advance(
    columns: Floats,
    penalties: Floats,
    costs: Floats,
    basis: Basis,
    walk: PathState,
    target: float,
    most_pivots: int,
) -> tuple[int, int]:
    """Pivot until the vertex is optimal at C = `target`. Returns why it stopped, and the pivots.

    With an infinite target it arrives at the last breakpoint.
    """
    for n_pivots in range(most_pivots):
        speed = update_duals(columns, penalties, costs, basis, walk)
        remaining = max(target - walk.position[0], 0.0)
        stride, row_slot, side = first_row_event(costs, basis, walk, speed, remaining)
        stride, column, sign = first_column_event(columns, penalties, basis, walk, speed, stride)
        if stride < np.inf:
            move_duals(walk, speed, stride)
        if column != NONE:
            row_slot, push = add_column(basis, columns, column), sign
            walk.signs[column], walk.screening_bounds[column] = sign, np.inf
        elif row_slot != NONE:
            move_sample(costs, walk, basis.margin_rows[row_slot], side)
            push = side * walk.classes[basis.margin_rows[row_slot]]
        else:
            return ARRIVED, n_pivots
        drift = _follow_edge(columns, costs, basis, walk, row_slot, push)
        if not drift <= _MAX_DRIFT:
            return (DRIFTED if drift < np.inf else LOST), n_pivots + 1
    return PAUSED, most_pivots


@vector_step
def _follow_edge(
    columns: Floats,
    costs: Floats,
    basis: Basis,
    walk: PathState,
    row_slot: int,
    push: float,
) -> float:
    """Push one row's score up or down, until a weight reaches zero or a sample the margin.

    Returns how far the rows that should have stayed on the margin drifted: the inverse's error.
    It is infinite if nothing ends the edge, which only rounding errors can bring about.
    """
    size, slacks = basis.size[0], walk.slacks
    direction, rates = basis.spare[1, :size], walk.rates
    for row in range(len(rates)):
        rates[row] = 0.0
    scale = 0.0
    for slot in range(size):
        column, change = basis.active[slot], push * basis.inverse[slot, row_slot]
        direction[slot] = change
        scale = max(scale, abs(change))
        for row in range(len(rates)):
            rates[row] += change * columns[column, row]
    for row in range(len(rates)):
        rates[row] *= walk.classes[row]

    length, slot, joining = _edge_end(basis, walk, direction, NEGLIGIBLE * scale)
    if length == np.inf:
        return np.inf
    drift = 0.0
    for other in range(size):
        basis.weights[other] += length * direction[other]
        if other != row_slot:
            drift = max(drift, abs(rates[basis.margin_rows[other]]))
    for row in range(len(rates)):
        slacks[row] += length * rates[row]

    if joining != NONE:
        replace_row(basis, columns, row_slot, joining)
        move_sample(costs, walk, joining, float(ON_MARGIN))
    else:
        walk.signs[basis.active[slot]], walk.screening_bounds[basis.active[slot]] = 0.0, -np.inf
        remove_column(basis, slot, row_slot)
    return drift / scale


@step
def _edge_end(
    basis: Basis, walk: PathState, direction: Floats, negligible: float
) -> tuple[float, int, int]:
    """The ratio test: the edge's length, and the column slot or else the sample that ends it."""
    length, leaving, joining = np.inf, NONE, NONE
    for slot in range(len(direction)):
        sign = walk.signs[basis.active[slot]]
        room, rate = max(sign * basis.weights[slot], 0.0), -sign * direction[slot]
        if room < length * rate and rate > negligible:
            length, leaving = room / rate, slot
    # Two loops, since the first vectorises and the second seldom branches.
    sides, slacks, rates, lengths = walk.sides, walk.slacks, walk.rates, walk.lengths
    for row in range(len(rates)):
        room, rate = max(sides[row] * slacks[row], 0.0), -sides[row] * rates[row]
        lengths[row] = room / rate if rate > negligible else np.inf
    for row in range(len(rates)):
        if lengths[row] < length:
            length, joining = lengths[row], row
    return length, leaving, joining
