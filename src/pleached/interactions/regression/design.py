"""Products with a design matrix that is given as a list of terms."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from pleached.interactions.regression.band_kernels import (
    add_bands_cross,
    add_bands_crosses,
    add_bands_gram,
    add_bands_times,
    pick_bands,
)
from pleached.interactions.regression.product_kernels import (
    add_products_cross,
    add_products_times,
    fill_products,
    pick_products,
)
from pleached.interactions.regression.terms import MOST_FACTORS, Band, Product, Term
from pleached.runtime.arrays import Floats

Precision = TypeVar("Precision", np.float32, np.float64)

_BYTES_IN_CACHE = 1 << 19
_FEWEST_ROWS = 256
# Up to this many columns are quicker one by one than as a matrix.
_FEW_COLUMNS = 4


class Dense:
    """The columns of `products`, side by side."""

    def __init__(self, products: Sequence[Product], n_rows: int) -> None:
        self._products, self.n_rows = products, n_rows
        recipes = [product.recipes for product in products]
        self.recipes = np.concatenate(recipes) if recipes else np.empty((0, MOST_FACTORS), np.intp)
        self.n_columns = len(self.recipes)

    def __reduce__(self) -> tuple[Any, ...]:
        return Dense, (self._products, self.n_rows)

    def times(self, coefficients: Floats) -> Floats:
        """X · coefficients"""
        out = np.zeros(self.n_rows)
        add_products_times(self.recipes, coefficients, out)
        return out

    def cross(self, vector: Floats) -> Floats:
        """Xᵀ · vector"""
        out = np.zeros(self.n_columns)
        add_products_cross(self.recipes, vector, out)
        return out

    def chunks(self, itemsize: int) -> Iterator[slice]:
        """Runs of rows whose columns fit in the cache."""
        size = max(_BYTES_IN_CACHE // (itemsize * self.n_columns), _FEWEST_ROWS)
        return (slice(start, start + size) for start in range(0, self.n_rows, size))

    def scaled(self, rows: slice, scale: NDArray[Precision]) -> NDArray[Precision]:
        """(n_columns, rows) times `scale`, which has a value for every row, in its precision."""
        part = scale[rows]
        out = np.empty((self.n_columns, len(part)), scale.dtype)
        fill_products(self.recipes, rows.start, part, out)
        return out


class Design:
    """The columns of `terms`, side by side. Vectors must be C-contiguous."""

    def __init__(self, terms: Sequence[Term], n_rows: int) -> None:
        self._sizes = [term.n_columns for term in terms]
        edges = list(accumulate(self._sizes, initial=0))
        self.terms, self.n_rows, self.n_columns = terms, n_rows, edges[-1]
        self.spans = [slice(*edge) for edge in pairwise(edges)]
        placed = zip(terms, edges, strict=False)
        bands = [(*term.addresses, start) for term, start in placed if isinstance(term, Band)]
        self._bands = np.array(bands, np.intp).reshape(-1, 4)
        self._dense = Dense([term for term in terms if isinstance(term, Product)], n_rows)
        self._is_dense = self.spread([isinstance(term, Product) for term in terms])

    def __reduce__(self) -> tuple[Any, ...]:
        return Design, (self.terms, self.n_rows)

    @property
    def n_bands(self) -> int:
        return len(self._bands)

    @property
    def n_dense(self) -> int:
        return self._dense.n_columns

    def spread(self, flags: Sequence[bool]) -> NDArray[np.bool_]:
        """Each term's flag, for each of its columns."""
        return np.array(flags, bool).repeat(self._sizes)

    def columns(self, rows: NDArray[np.intp]) -> Floats:
        """(n_columns, rows): for a few rows only."""
        out, dense = np.zeros((self.n_columns, len(rows))), np.empty((self.n_dense, len(rows)))
        pick_bands(self._bands, rows, out)
        pick_products(self._dense.recipes, rows, dense)
        out[self._is_dense] = dense
        return out

    def times(self, coefficients: Floats) -> Floats:
        """X · coefficients"""
        out = self._dense.times(coefficients[self._is_dense])
        add_bands_times(self._bands, coefficients, out)
        return out

    def cross(self, vector: Floats) -> Floats:
        """Xᵀ · vector"""
        out = np.zeros(self.n_columns)
        out[self._is_dense] = self._dense.cross(vector)
        add_bands_cross(self._bands, vector, out)
        return out

    def gram(self, other: "Design", weights: Floats) -> Floats:
        """Xᵀ · diag(weights) · the other design's X."""
        out = np.zeros((self.n_columns, other.n_columns))
        add_bands_gram(self._bands, other._bands, weights, other is self, out)
        if other is self:
            out += np.triu(out, 1).T - np.tril(out, -1)
        if self.n_dense and other.n_bands and other is not self:
            bands = Design([term for term in other.terms if isinstance(term, Band)], self.n_rows)
            out[np.ix_(self._is_dense, ~other._is_dense)] = bands._against(self._dense, weights).T
        if other.n_dense:
            out[:, other._is_dense] = block = self._against(other._dense, weights)
            if other is self:
                out[self._is_dense] = block.T
        return out

    def _against(self, other: Dense, weights: Floats) -> Floats:
        """Xᵀ · diag(weights) · the dense columns."""
        if other.n_columns <= _FEW_COLUMNS:
            lines = other.scaled(slice(0, None), weights)
            return np.transpose([self.cross(line) for line in lines])
        own, roots = self._dense, np.sqrt(weights)
        out, dense = (np.zeros((size, other.n_columns)) for size in (self.n_columns, own.n_columns))
        for rows in max(own, other, key=lambda each: each.n_columns).chunks(roots.itemsize):
            lines = other.scaled(rows, roots)
            add_bands_crosses(self._bands, rows.start, lines, roots[rows], out)
            dense += (lines if own is other else own.scaled(rows, roots)) @ lines.T
        out[self._is_dense] = dense
        return out
