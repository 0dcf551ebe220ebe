"""The same programme, one C at a time, by HiGHS."""

import numpy as np

from pleached.classifiers.sparse_svm.programme import Programme, Solution
from pleached.runtime.errors import NotApplicableError

_OPTIONS = {
    "presolve": False,
    "primal_feasibility_tolerance": 1e-9,
    "dual_feasibility_tolerance": 1e-9,
}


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
