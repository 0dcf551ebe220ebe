"""The two kinds of columns in a model. Neither is ever held as a whole design matrix."""

from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import accumulate, product
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray

from pleached.interactions.regression.addresses import line_addresses
from pleached.runtime.arrays import Floats, Singles

MOST_FACTORS = 4


def totals_by(codes: NDArray[np.integer], values: NDArray[np.floating], length: int = 0) -> Floats:
    """The sum of `values` for each code."""
    return cast(Floats, np.bincount(codes, values, length))


def knot_shares(pieces: int) -> Floats:
    """The quantiles of a spline's knots. They crowd at the ends, where values are sparse."""
    return (1 - np.cos(np.linspace(0, np.pi, pieces + 1))) / 2


def tensor(factors: Sequence[NDArray[np.floating]]) -> NDArray[np.floating]:
    """Every product of one line from each factor; the last factor varies fastest."""
    lines = factors[0]
    for factor in factors[1:]:
        lines = (lines[:, None] * factor[None]).reshape(-1, lines.shape[1])
    return lines


class Band:
    """A main effect: one or three neighbouring columns are not zero in each row, and sum to 1.

    Attributes:
        first: (n_rows,) the first of those columns.
        addresses: Those of `first` and of what the columns hold, and how many they are.
    """

    def __init__(self, first: NDArray[np.integer], values: Singles, n_columns: int) -> None:
        self.first = np.ascontiguousarray(first, np.uint16)
        self._values = np.ascontiguousarray(values, np.float32)
        self.addresses = self.first.ctypes.data, self._values.ctypes.data, values.shape[1]
        self.n_columns = int(n_columns)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy must find its own addresses, as must that of anything else that holds some."""
        return Band, (self.first, self._values, self.n_columns)

    @classmethod
    def of_levels(cls, codes: NDArray[np.integer]) -> Self:
        """One indicator for each code."""
        return cls(codes, _ones(len(codes)).T, codes.max() + 1)


class Product:
    """The tensor product of up to four factors, each of shape (contrasts, n_rows).

    `with_parts`, its columns are followed by those of every fewer factors, down to a constant.

    Attributes:
        recipes: (n_columns, 4) the addresses of the lines whose product each column is.
    """

    def __init__(self, factors: Sequence[Singles], *, with_parts: bool = False) -> None:
        self._lines = [_ones(factors[0].shape[1])]
        self._lines += [np.ascontiguousarray(factor, np.float32) for factor in factors]
        addresses = np.array([start for lines in self._lines for start in line_addresses(lines)])
        self.recipes = addresses[_line_numbers(tuple(map(len, factors)), with_parts)]
        self.n_columns, self._with_parts = len(self.recipes), with_parts

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Product, with_parts=self._with_parts), (self._lines[1:],)


Term = Band | Product


@lru_cache(4)
def members_of_parts(order: int) -> NDArray[np.bool_]:
    """(2^order, order): which one-line factors are in each column of their product with parts."""
    return _line_numbers((1,) * order, True)[:, :order] > 0


@lru_cache(2)
def _ones(n_rows: int) -> Singles:
    return np.ones((1, n_rows), np.float32)


@lru_cache(256)
def _line_numbers(widths: tuple[int, ...], with_parts: bool) -> NDArray[np.intp]:
    """The lines in each column, counting through the factors from 1. Line 0 is all ones."""
    starts = accumulate(widths, initial=1)
    lines = [range(start, start + width) for start, width in zip(starts, widths, strict=False)]
    columns = list(product(*lines))
    if with_parts:
        columns += [column for column in product(*([*each, 0] for each in lines)) if 0 in column]
    return np.pad(columns, ((0, 0), (0, MOST_FACTORS - len(widths))))
