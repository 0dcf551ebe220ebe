"""The parametric simplex: one walk gives the exact solution at every C."""

from collections.abc import Iterator

import numpy as np

from pleached.runtime.arrays import Codes, Floats
from pleached.sparse_svm.basis import VIOLATED, empty_basis, invert_afresh
from pleached.sparse_svm.pivots import ARRIVED, DRIFTED, LOST, PathState, advance
from pleached.sparse_svm.programme import Programme, Solution

# Far above rounding error, and far below any difference between samples that matters.
_PERTURBATION = 1e-9
# Ctrl-C is noticed only between calls of a kernel.
_PIVOTS_PER_CALL = 500
# Paths take some tens of pivots a sample.
_MAX_PIVOTS_PER_SAMPLE = 2_000
_COLUMNS_PER_SAMPLE_IF_WIDE = 4
_SAME_C = 1e-12


class PrecisionLostError(ArithmeticError):
    """Rounding errors have taken the simplex off the path."""


def rows_of(programme: Programme) -> Floats:
    """The columns transposed, or none of them if the table is wide; see `duals`."""
    n_columns, n_samples = programme.columns.shape
    is_wide = n_columns > _COLUMNS_PER_SAMPLE_IF_WIDE * n_samples
    return programme.columns[: 0 if is_wide else n_columns].T.copy()


class Simplex:
    """Walks the path from C = 0 upwards.

    Against cycling, each sample is asked for a margin a trace above 1, all different (Charnes's
    perturbation). No two samples then reach the margin together, so every pivot lowers the loss
    and no basis comes twice. The duals do not depend on the margins asked for, and the weights
    are solved for margins of exactly 1, so the perturbation leaves no mark on a solution.
    """

    def __init__(self, programme: Programme, rows: Floats) -> None:
        """`rows` comes from `rows_of`, and serves every programme with the same columns."""
        n_columns, n_samples = programme.columns.shape
        self._programme = programme
        offsets = np.random.default_rng(0).random(programme.costs.size)
        self._asked = 1 + _PERTURBATION * offsets
        self._basis = empty_basis(min(n_samples + 1, n_columns))
        self._walk = PathState(
            position=np.zeros(2),
            classes=programme.classes,
            sides=np.full(n_samples, float(VIOLATED)),
            slacks=-self._asked,
            rates=np.empty(n_samples),
            lengths=np.empty(n_samples),
            duals=np.zeros(n_samples),
            slopes=np.zeros(n_samples),
            signs=np.zeros(n_columns),
            screening_bounds=programme.penalties.copy(),
            rows=rows,
            violator_sums=(programme.costs * programme.classes) @ rows,
            prices=np.zeros(rows.shape[1]),
            price_slopes=np.zeros(rows.shape[1]),
        )
        self.n_pivots = 0

    def solve(self, C: float) -> Solution:
        """The solution at a C no smaller than the last; infinity gives the last breakpoint."""
        while self._advance(C, _PIVOTS_PER_CALL) != ARRIVED:
            pass
        return self._solution(self._walk.position[0] if np.isinf(C) else C)

    def vertices(self) -> Iterator[Solution]:
        """Every solution, each at the C from which it is optimal."""
        latest = self._solution(0.0)
        while self._advance(np.inf, 1) != ARRIVED:
            following = self._solution(self._walk.position[0])
            # Several pivots at one C pass through vertices that are optimal nowhere else.
            if following.C > latest.C * (1 + _SAME_C):
                yield latest
            latest = following
        yield latest

    def _advance(self, C: float, most_pivots: int) -> int:
        programme = self._programme
        arrays = programme.columns, programme.penalties, programme.costs
        status, n_pivots = advance(*arrays, self._basis, self._walk, float(C), most_pivots)
        self.n_pivots += n_pivots
        if status == LOST or self.n_pivots > _MAX_PIVOTS_PER_SAMPLE * len(self._asked):
            raise PrecisionLostError
        if status == DRIFTED:
            self._renew()
        return status

    def _renew(self) -> None:
        try:
            invert_afresh(self._basis, self._programme.columns)
        except np.linalg.LinAlgError as error:
            raise PrecisionLostError from error
        active, weights = self._weights_for(self._asked)
        self._basis.weights[: len(active)] = weights
        scores = weights @ self._programme.columns[active]
        self._walk.slacks[:] = self._programme.classes * scores - self._asked

    def _weights_for(self, margins: Floats) -> tuple[Codes, Floats]:
        """The active columns, and the weights that give the basis's samples these margins."""
        basis, size = self._basis, self._basis.size[0]
        active, weights, rows = basis.active[:size], basis.weights[:size], basis.margin_rows[:size]
        misses = (margins * self._programme.classes - weights @ self._programme.columns[active])[
            rows
        ]
        return active, weights + basis.inverse[:size, :size] @ misses

    def _solution(self, C: float) -> Solution:
        active, weights = self._weights_for(np.ones_like(self._asked))
        duals = self._walk.duals * self._programme.classes
        return self._programme.solution(float(C), active, weights, duals)
