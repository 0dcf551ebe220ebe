"""The simplex's pivots, and the pricing of the duals that chooses them.

While C grows, the weights stand still and the duals α move along a line. A breakpoint comes when
a column's price reaches its penalty, or the α of a sample on the margin reaches a bound.

Screening. Columns have length 1, so no price changes by more than the distance that α travels. A
column whose price is δ short of its penalty therefore sleeps until α has gone δ further. The rule
is safe: nothing has to be checked afterwards.

Unless a table is wide, it is quicker to price every column from the rows of the few samples on the
margin, and the running sum of the violated ones.

At each breakpoint a column or a sample is released, and the weights move along an edge to the
next vertex.
"""

from typing import NamedTuple

import numpy as np

from pleached.runtime.arrays import Floats
from pleached.runtime.jit import bare_kernel, step, vector_step
from pleached.sparse_svm.basis import (
    ON_MARGIN,
    VIOLATED,
    Basis,
    add_column,
    remove_column,
    replace_row,
)

NONE = -1
# A rate of change below this share of the whole movement's is rounding error.
NEGLIGIBLE = 1e-10
ARRIVED, PAUSED, DRIFTED, LOST = range(4)

# The inverse is renewed well before its error could pass for a true rate.
_MAX_DRIFT = 1e-12


class PathState(NamedTuple):
    """Where the simplex stands on the path.

    Attributes:
        position: C, and the distance that α has travelled.
        classes: For each sample, its c.
        sides: `VIOLATED`, `ON_MARGIN` or `SAFE`.
        slacks: Its margin less the margin asked of it.
        rates: How fast its slack changes along the latest edge.
        lengths: How far along that edge it reaches the margin.
        duals: Its α times its c.
        slopes: The derivative of that in C.
        signs: For each column, the sign of its weight; 0 unless it is active.
        screening_bounds: The distance at which it must be priced again; infinite while active.
        rows: The columns transposed. For a wide table, this and the next three are empty.
        violator_sums: Each column's sum over the violated samples, weighted by cost times c.
        prices: Its price.
        price_slopes: The derivative of its price in C.
    """

    position: Floats
    classes: Floats
    sides: Floats
    slacks: Floats
    rates: Floats
    lengths: Floats
    duals: Floats
    slopes: Floats
    signs: Floats
    screening_bounds: Floats
    rows: Floats
    violator_sums: Floats
    prices: Floats
    price_slopes: Floats


@vector_step
def move_sample(costs: Floats, walk: PathState, row: int, side: float) -> None:
    joins = int(side == VIOLATED) - int(walk.sides[row] == VIOLATED)
    change = joins * costs[row] * walk.classes[row]
    walk.sides[row] = side
    if change:
        for column in range(len(walk.violator_sums)):
            walk.violator_sums[column] += change * walk.rows[row, column]


@vector_step
def _price(
    columns: Floats,
    column: int,
    duals: Floats,
    slopes: Floats,
) -> tuple[float, float]:
    """A column's price, and its derivative in C."""
    price = slope = 0.0
    for row in range(len(duals)):
        price += columns[column, row] * duals[row]
        slope += columns[column, row] * slopes[row]
    return price, slope


@vector_step
def _price_all(basis: Basis, walk: PathState) -> None:
    C, prices, price_slopes = walk.position[0], walk.prices, walk.price_slopes
    for column in range(len(prices)):
        prices[column], price_slopes[column] = (
            C * walk.violator_sums[column],
            walk.violator_sums[column],
        )
    for row_slot in range(basis.size[0]):
        row = basis.margin_rows[row_slot]
        dual, slope = walk.duals[row], walk.slopes[row]
        for column in range(len(prices)):
            entry = walk.rows[row, column]
            prices[column] += dual * entry
            price_slopes[column] += slope * entry


@vector_step
def update_duals(
    columns: Floats,
    penalties: Floats,
    costs: Floats,
    basis: Basis,
    walk: PathState,
) -> float:
    """Solve for the α and slopes that hold each active price at its penalty. Returns α's speed.

    α is corrected, not recomputed, so every pivot is a step of iterative refinement.
    """
    size, inverse, duals, slopes = basis.size[0], basis.inverse, walk.duals, walk.slopes
    C, sides = walk.position[0], walk.sides
    violated_cost = 0.0
    for row in range(len(costs)):
        side, cost, dual = sides[row], costs[row], duals[row]
        slope = cost * walk.classes[row] if side == VIOLATED else 0.0
        slopes[row], duals[row] = slope, dual if side == ON_MARGIN else C * slope
        violated_cost += abs(slope)
    if not violated_cost:
        # At the hard margin, what rounding has left of the pulls would pass for movement.
        for column in range(len(walk.violator_sums)):
            walk.violator_sums[column] = 0.0
    changes = basis.spare
    for row_slot in range(size):
        changes[0, row_slot] = changes[1, row_slot] = 0.0
    for slot in range(size):
        column = basis.active[slot]
        if len(walk.violator_sums):
            price, slope = walk.prices[column], walk.violator_sums[column]
        else:
            price, slope = _price(columns, column, duals, slopes)
        shortfall = walk.signs[column] * penalties[column] - price
        for row_slot in range(size):
            changes[0, row_slot] += shortfall * inverse[slot, row_slot]
            changes[1, row_slot] -= slope * inverse[slot, row_slot]
    for row_slot in range(size):
        duals[basis.margin_rows[row_slot]] += changes[0, row_slot]
        slopes[basis.margin_rows[row_slot]] = changes[1, row_slot]
    squares = 0.0
    for row in range(len(costs)):
        squares += slopes[row] * slopes[row]
    return np.sqrt(squares)


@step
def first_row_event(
    costs: Floats, basis: Basis, walk: PathState, speed: float, stride: float
) -> tuple[float, int, float]:
    """The first α to reach a bound within `stride`: when, its slot, and its sample's next side."""
    first, side = NONE, 0.0
    for row_slot in range(basis.size[0]):
        row = basis.margin_rows[row_slot]
        dual, slope = walk.classes[row] * walk.duals[row], walk.classes[row] * walk.slopes[row]
        if slope < 0:
            room, rate, towards = dual, -slope, 1.0
        else:
            room, rate, towards = walk.position[0] * costs[row] - dual, slope - costs[row], -1.0
        if rate > NEGLIGIBLE * speed and max(room, 0.0) < stride * rate:
            stride, first, side = max(room, 0.0) / rate, row_slot, towards
    return stride, first, side


@vector_step
def first_column_event(
    columns: Floats,
    penalties: Floats,
    basis: Basis,
    walk: PathState,
    speed: float,
    stride: float,
) -> tuple[float, int, float]:
    """The first price to reach its penalty within `stride`: when, its column, and its sign."""
    screening_bounds, duals, slopes, travelled = (
        walk.screening_bounds,
        walk.duals,
        walk.slopes,
        walk.position[1],
    )
    first, sign = NONE, 0.0
    reach = travelled + stride * speed
    _price_all(basis, walk)
    for column in range(len(screening_bounds)):
        if screening_bounds[column] < reach:
            if len(walk.violator_sums):
                price, slope = walk.prices[column], walk.price_slopes[column]
            else:
                price, slope = _price(columns, column, duals, slopes)
            screening_bounds[column] = travelled + penalties[column] - abs(price)
            towards = 1.0 if slope > 0 else -1.0
            room = max(penalties[column] - towards * price, 0.0)
            if room < stride * abs(slope) and abs(slope) > NEGLIGIBLE * speed:
                stride, first, sign = room / abs(slope), column, towards
                reach = travelled + stride * speed
    return stride, first, sign


@step
def move_duals(walk: PathState, speed: float, stride: float) -> None:
    walk.position[0] += stride
    walk.position[1] += stride * speed
    duals, slopes = walk.duals, walk.slopes
    for row in range(len(duals)):
        duals[row] += stride * slopes[row]
    for column in range(len(walk.prices)):
        walk.prices[column] += stride * walk.price_slopes[column]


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
