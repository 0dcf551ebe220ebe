"""A vertex of the programme, and the kernels that keep the inverse of its basis up to date.

At a vertex, as many samples lie exactly on the margin as there are active columns. The basis is
the square matrix of those rows and columns, so it is as small as the signature. A pivot changes
its inverse by rank one, in three steps that cover every kind of exchange:

- `add_column` brings a column in, held at zero by a placeholder row;
- `replace_row` puts a sample in the place of a row;
- `remove_column` takes a column out together with a row.
"""

from typing import NamedTuple

import numpy as np

from pleached.runtime.arrays import Codes, Floats
from pleached.runtime.jit import vector_step

VIOLATED, ON_MARGIN, SAFE = -1, 0, 1
PLACEHOLDER = -1


class Basis(NamedTuple):
    """The first `size[0]` slots of these arrays are in use.

    Attributes:
        size: One number, in an array so that kernels can change it.
        active: The column in each column slot.
        weights: Its weight.
        margin_rows: The sample in each row slot.
        inverse: (column slots, row slots).
        spare: (2, slots), room for a kernel's own work.
    """

    size: Codes
    active: Codes
    weights: Floats
    margin_rows: Codes
    inverse: Floats
    spare: Floats


def empty_basis(capacity: int) -> Basis:
    return Basis(
        size=np.zeros(1, np.intp),
        active=np.empty(capacity, np.intp),
        weights=np.empty(capacity),
        margin_rows=np.empty(capacity, np.intp),
        inverse=np.empty((capacity, capacity)),
        spare=np.empty((2, capacity)),
    )


@vector_step
def add_column(basis: Basis, columns: Floats, column: int) -> int:
    """Border the basis with `column` and a placeholder row. Returns their slot."""
    size, inverse, entries = basis.size[0], basis.inverse, basis.spare[0]
    for slot in range(size):
        entries[slot] = columns[column, basis.margin_rows[slot]]
    for slot in range(size):
        total = 0.0
        for row_slot in range(size):
            total += inverse[slot, row_slot] * entries[row_slot]
        inverse[slot, size] = -total
        inverse[size, slot] = 0.0
    inverse[size, size] = 1.0
    basis.active[size] = column
    basis.weights[size] = 0.0
    basis.margin_rows[size] = PLACEHOLDER
    basis.size[0] = size + 1
    return size


@vector_step
def replace_row(basis: Basis, columns: Floats, row_slot: int, row: int) -> None:
    """Put sample `row` in `row_slot`."""
    size, inverse = basis.size[0], basis.inverse
    # The combination of the present rows that equals the new one on the active columns.
    combination = basis.spare[0, :size]
    for other in range(size):
        combination[other] = 0.0
    for slot in range(size):
        entry = columns[basis.active[slot], row]
        for other in range(size):
            combination[other] += entry * inverse[slot, other]
    _eliminate(inverse, row_slot, combination)
    basis.margin_rows[row_slot] = row


@vector_step
def remove_column(basis: Basis, slot: int, row_slot: int) -> None:
    """Take out one column and one row; the last of each move into the gaps."""
    last, inverse = basis.size[0] - 1, basis.inverse
    combination = basis.spare[0, : last + 1]
    for other in range(last + 1):
        combination[other] = inverse[slot, other]
    _eliminate(inverse, row_slot, combination)
    for other in range(last + 1):
        inverse[slot, other] = inverse[last, other]
    for other in range(last):
        inverse[other, row_slot] = inverse[other, last]
    basis.active[slot] = basis.active[last]
    basis.weights[slot] = basis.weights[last]
    basis.margin_rows[row_slot] = basis.margin_rows[last]
    basis.size[0] = last


@vector_step
def _eliminate(inverse: Floats, row_slot: int, combination: Floats) -> None:
    """The Sherman–Morrison update for one changed row."""
    for slot in range(len(combination)):
        multiple = inverse[slot, row_slot] / combination[row_slot]
        for other in range(len(combination)):
            inverse[slot, other] -= multiple * combination[other]
        inverse[slot, row_slot] = multiple


def invert_afresh(basis: Basis, columns: Floats) -> None:
    """Discard the rounding errors that the updates have gathered."""
    size = basis.size[0]
    matrix = columns[np.ix_(basis.active[:size], basis.margin_rows[:size])]
    basis.inverse[:size, :size] = np.linalg.inv(matrix.T)
