"""A design's cross-products, factorised, and how they change with its columns and rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from pleached.runtime.arrays import Floats

# Every band holds a constant, so the columns are dependent; this much ridge picks one solution.
_RELATIVE_RIDGE = 1e-10
# A column counts towards the rank if the earlier ones leave this share of it, and many ridges.
_INDEPENDENT, _RIDGES = 1e-6, 30


@dataclass(frozen=True, eq=False)
class CrossProducts:
    """G = XᵀWX and the Cholesky factor L of G plus a ridge.

    Attributes:
        blocks: G in blocks, which most models never need to join.
        lower: L, in Fortran order. What lies above its diagonal means nothing.
        sizes: The diagonal of G.
        penalty: The part of the ridge that the likelihood asks for.
    """

    blocks: list[list[Floats]]
    lower: Floats
    sizes: Floats
    penalty: float

    @classmethod
    def of(cls, gram: Floats, penalty: float) -> Self:
        sizes = gram.diagonal().copy()
        return cls([[gram]], _cholesky(gram.copy(), _ridges(sizes, penalty)), sizes, penalty)

    def bordered(self, side: Floats, corner: Floats) -> Self:
        """With more columns. Only their part of the factor has to be worked out."""
        size, sizes = len(self.sizes), np.concatenate([self.sizes, corner.diagonal()])
        white = self.whiten(side)
        lower = np.empty((len(sizes), len(sizes)), order="F")
        lower[:size, :size], lower[size:, :size] = self.lower, white.T
        ridges = _ridges(sizes, self.penalty)[size:]
        lower[size:, size:] = _cholesky(corner - white.T @ white, ridges)
        return type(self)([[self._gram, side], [side.T, corner]], lower, sizes, self.penalty)

    def of_columns(self, columns: NDArray[np.intp]) -> Self:
        return self.of(self._gram.take(columns, axis=0).take(columns, axis=1), self.penalty)

    def less(self, rows: Floats) -> Self:
        """Without these rows of √W · X, given as (columns, rows)."""
        return self.of(self._gram - rows @ rows.T, self.penalty)

    @cached_property
    def rank(self) -> int:
        floors = _INDEPENDENT * self.sizes + _RIDGES * _ridges(self.sizes, self.penalty)
        return int(np.sum(self.lower.diagonal() ** 2 > floors))

    def solve(self, vectors: Floats) -> Floats:
        """G⁻¹ · vectors"""
        return lapack.dtrtrs(self.lower, self.whiten(vectors), lower=True, trans=1)[0]

    def whiten(self, vectors: Floats) -> Floats:
        """L⁻¹ · vectors, whose squared lengths are vᵀ G⁻¹ v."""
        return lapack.dtrtrs(self.lower, vectors, lower=True)[0]

    @cached_property
    def _gram(self) -> Floats:
        return self.blocks[0][0] if len(self.blocks) == 1 else np.block(self.blocks)


def _ridges(sizes: Floats, penalty: float) -> Floats:
    return _RELATIVE_RIDGE * sizes + (penalty + 1e-13 * sizes.max() + 1e-300)


def _cholesky(matrix: Floats, ridges: Floats) -> Floats:
    """In place."""
    matrix.flat[:: len(matrix) + 1] += ridges
    return lapack.dpotrf(matrix.T, lower=True, overwrite_a=True, clean=False)[0]
