"""The same programme, one C at a time, by HiGHS.

The rest are pooled into two mean samples, one for each side. The hinge loss of a mean is at most
the mean of the losses, so the pooled programme is a relaxation, and its solution is exact as soon
as every pooled sample lies on its pool's side. Portnoy and Koenker solve quantile regression so.
"""

from dataclasses import replace

import numpy as np

from pleached.runtime.arrays import Codes
from pleached.runtime.errors import NotApplicableError
from pleached.sparse_svm.basis import ON_MARGIN, SAFE, VIOLATED
from pleached.sparse_svm.programme import Programme, Solution

_OPTIONS = {
    "presolve": False,
    "primal_feasibility_tolerance": 1e-9,
    "dual_feasibility_tolerance": 1e-9,
}
_PILOT_SHARE = 0.25
# A pilot's margins are off by about √(columns / samples); this many such errors are kept apart.
_BAND_WIDTH = 4
_SIDE_TOLERANCE = 1e-10


def solve_with_highs(programme: Programme, C: float) -> Solution:
    """Solve the dual, in which a sample is only a bounded variable, so many samples are cheap.

    Its variables are α and the prices; the weights are the multipliers of its equations.
    """
    if np.isinf(C):
        raise _beyond_precision(C)
    from scipy import sparse
    from scipy.optimize import linprog

    n_columns, n_samples = programme.columns.shape
    # HiGHS's tolerances are absolute, so entries are brought to about 1, and α to at most that.
    entry_scale = 1 / np.abs(programme.columns[-1]).max()
    dual_scale = min(C * programme.costs.mean(), 1.0)
    limits = programme.penalties * entry_scale / dual_scale
    entries = programme.columns * (entry_scale * programme.classes)
    equations = [sparse.csc_array(entries), -sparse.eye_array(n_columns)]
    answer = linprog(
        np.r_[-np.ones(n_samples), np.zeros(n_columns)],
        A_eq=sparse.hstack(equations, format="csc"),
        b_eq=np.zeros(n_columns),
        bounds=np.c_[
            np.r_[np.zeros(n_samples), -limits], np.r_[C * programme.costs / dual_scale, limits]
        ],
        method="highs-ds",
        options=_OPTIONS,
    )
    if not answer.success:
        raise _beyond_precision(C)
    weights = -answer.eqlin.marginals * entry_scale
    return programme.solution(C, np.arange(n_columns), weights, answer.x[:n_samples] * dual_scale)


def _beyond_precision(C: float) -> NotApplicableError:
    return NotApplicableError(
        f"The programme cannot be solved in double precision at C = {C:g}; standardise the "
        "columns or choose a smaller C."
    )


def solve_by_sifting(programme: Programme, C: float) -> Solution:
    """Guess each sample's side from a random quarter of them, then correct the guesses."""
    n_columns, n_samples = programme.columns.shape
    n_apart = int(_BAND_WIDTH * np.sqrt(n_columns * n_samples))
    if 2 * n_apart > n_samples:
        return solve_with_highs(programme, C)
    slacks = programme.margins(solve_by_sifting(_pilot(programme), C)) - 1
    sides = np.where(slacks < 0, VIOLATED, SAFE)
    sides[np.argpartition(np.abs(slacks), n_apart)[:n_apart]] = ON_MARGIN
    while True:
        solution = _solve_pooled(programme, sides, C)
        misplaced = np.flatnonzero(sides * (programme.margins(solution) - 1) < -_SIDE_TOLERANCE)
        if not len(misplaced):
            return solution
        # One wild solution misplaces most samples; a few of them are enough to rule it out.
        stride = 1 + len(misplaced) // np.count_nonzero(sides == ON_MARGIN)
        sides[misplaced[::stride]] = ON_MARGIN


def _pilot(programme: Programme) -> Programme:
    """Samples drawn in proportion to their costs, so that a rare, heavy class is not missed."""
    costs = programme.costs
    n_drawn = int(_PILOT_SHARE * len(costs))
    counts = np.random.default_rng(0).multinomial(n_drawn, costs / costs.sum())
    rows = np.flatnonzero(counts)
    return replace(
        programme,
        columns=programme.columns[:, rows],
        classes=programme.classes[rows],
        costs=counts[rows] * costs.sum() / n_drawn,
    )


def _solve_pooled(programme: Programme, sides: Codes, C: float) -> Solution:
    """Each pool's dual is shared out among its samples in proportion to their costs."""
    apart = np.flatnonzero(sides == ON_MARGIN)
    members = np.array([programme.costs * (sides == side) for side in (VIOLATED, SAFE)])
    totals = members.sum(axis=1)
    shares = members / np.where(totals > 0, totals, 1)[:, None]
    means = programme.columns @ (shares * programme.classes).T
    pooled = replace(
        programme,
        columns=np.hstack([programme.columns[:, apart], means]),
        classes=np.r_[programme.classes[apart], 1, 1],
        costs=np.r_[programme.costs[apart], totals],
    )
    solution = solve_with_highs(pooled, C)
    duals = solution.duals[len(apart) :] @ shares
    duals[apart] = solution.duals[: len(apart)]
    return replace(solution, duals=duals)
