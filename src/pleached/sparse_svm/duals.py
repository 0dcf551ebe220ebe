"""The kernels that follow the duals from one breakpoint to the next.

While C grows, the weights stand still and the duals α move along a line. A breakpoint comes when
a column's price reaches its penalty, or the α of a sample on the margin reaches a bound.

Screening. Columns have length 1, so no price changes by more than the distance that α travels. A
column whose price is δ short of its penalty therefore sleeps until α has gone δ further. The rule
is safe: nothing has to be checked afterwards.

Unless a table is wide, it is quicker to price every column from the rows of the few samples on the
margin, and the running sum of the violated ones.
"""

from typing import NamedTuple

import numpy as np

from pleached.runtime.arrays import Floats
from pleached.runtime.jit import step, vector_step
from pleached.sparse_svm.basis import ON_MARGIN, VIOLATED, Basis

NONE = -1
# A rate of change below this share of the whole movement's is rounding error.
NEGLIGIBLE = 1e-10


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
