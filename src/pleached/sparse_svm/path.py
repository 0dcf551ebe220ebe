"""Exact solutions of the sparse support vector machine, for many values of C at once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pleached.runtime.arrays import Codes, Floats
from pleached.runtime.errors import InputError, unknown_name
from pleached.sparse_svm.highs import solve_by_sifting, solve_with_highs
from pleached.sparse_svm.programme import Programme, Solution
from pleached.sparse_svm.simplex import PrecisionLostError, Simplex, rows_of

ClassWeight = Mapping[Any, float] | str | None
Rules = tuple[Solution, ...]

_SOLVERS = ("auto", "simplex", "highs")
_CERTIFIED_GAP = 1e-8
# The whole path has a few breakpoints for each sample, and each holds every sample's dual.
_MAX_SAMPLES_FOR_WHOLE_PATH = 5_000
# The path's cost grows with the square of the samples; HiGHS's, with the number of Cs.
_SAMPLES_AT_CROSSOVER_FOR_ONE_C = 5_000
_MIN_SAMPLES_PER_COLUMN_FOR_HIGHS = 20


@dataclass(frozen=True, eq=False)
class SparsePath:
    """One solution for each C. A sample x is given `classes[1]` where x·coef + intercept > 0.

    Attributes:
        Cs: (n_Cs,)
        classes: The two labels, sorted.
        n_features: The number of columns of X.
        used: The columns that have a weight at some C.
        weights: (n_Cs, len(used)); `coefs` spreads them over all columns.
        intercepts: (n_Cs,)
        duals: (n_Cs, n_samples), the α that prove each solution optimal.
        objectives: (n_Cs,)
        duality_gaps: (n_Cs,), the most by which each objective could be lowered, as a share of it.
    """

    Cs: Floats
    classes: NDArray[Any]
    n_features: int
    used: Codes
    weights: Floats
    intercepts: Floats
    duals: Floats
    objectives: Floats
    duality_gaps: Floats

    @property
    def coefs(self) -> Floats:
        """(n_Cs, n_features)"""
        coefs = np.zeros((len(self.Cs), self.n_features))
        coefs[:, self.used] = self.weights
        return coefs

    def decision_function(self, X: ArrayLike) -> Floats:
        """(n_samples, n_Cs)"""
        return np.asarray(X)[:, self.used] @ self.weights.T + self.intercepts


def sparse_svc_path(
    X: ArrayLike,
    y: ArrayLike,
    Cs: ArrayLike | None = None,
    *,
    penalize_bias: bool = True,
    class_weight: ClassWeight = None,
    sample_weight: ArrayLike | None = None,
    solver: str = "auto",
) -> SparsePath:
    """Minimise ‖w‖₁ + |b| + C·Σ max(0, 1 − cᵢ(w·xᵢ + b)), for classes cᵢ = ±1, at each C.

    Args:
        X: (n_samples, n_features), used as it is: standardise it first if its units differ.
        y: Two classes.
        Cs: Positive values, in any order. Infinity stands for the last breakpoint, whose solution
            is the hard margin if there is one. The default is the whole path: `Cs` then holds
            the breakpoints, and each solution is optimal from its C up to the next.
        penalize_bias: Whether |b| is part of the objective, as published.
        class_weight: `"balanced"`, or each label's weight in the loss.
        sample_weight: Each sample's weight in the loss.
        solver: `"simplex"`, `"highs"`, or `"auto"` for whichever suits the size.
    """
    matrix, labels = _as_matrix(X, y)
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) != 2:
        raise InputError(
            f"The path needs exactly two classes, but y has {len(classes):,}; SparseSVC takes more."
        )
    costs = sample_costs(classes, codes, class_weight, sample_weight)
    programme = Programme.build(matrix, codes == 1, costs, n_free=int(not penalize_bias))
    solutions = _solve(programme, _checked_grid(Cs), solver)
    objectives, gaps = _certify(programme, solutions)
    for index in np.flatnonzero(~(gaps <= _CERTIFIED_GAP)):
        second = solve_with_highs(programme, solutions[index].C)
        (objective,), (gap,) = _certify(programme, [second])
        if not gaps[index] <= gap:
            solutions[index], objectives[index], gaps[index] = second, objective, gap
    used, weights, intercepts = gather(solutions, matrix.shape[1])
    return SparsePath(
        Cs=np.array([solution.C for solution in solutions]),
        classes=classes,
        n_features=matrix.shape[1],
        used=used,
        weights=weights,
        intercepts=intercepts,
        duals=np.array([solution.duals for solution in solutions]),
        objectives=objectives,
        duality_gaps=gaps,
    )


def walk(programmes: Sequence[Programme], Cs: Floats) -> Iterator[Rules]:
    """For programmes that share their columns, the solutions at each ascending C, on demand."""
    rows = rows_of(programmes[0])
    return zip(*(_walk_one(programme, rows, Cs) for programme in programmes), strict=True)


def _walk_one(programme: Programme, rows: Floats, Cs: Floats) -> Iterator[Solution]:
    """HiGHS steps in if precision fails."""
    simplex = Simplex(programme, rows)
    for index, C in enumerate(Cs):
        try:
            yield simplex.solve(C)
        except PrecisionLostError:
            yield from (solve_with_highs(programme, later) for later in Cs[index:])
            return


def gather(solutions: Sequence[Solution], n_features: int) -> tuple[Codes, Floats, Floats]:
    """The features that any solution uses, each solution's weights on them, and its bias."""
    used = np.unique(np.concatenate([[n_features], *(each.support for each in solutions)]))
    weights = np.zeros((len(solutions), len(used)))
    for row, solution in zip(weights, solutions, strict=True):
        row[used.searchsorted(solution.support)] = solution.weights
    return used[:-1], weights[:, :-1], weights[:, -1]


def sample_costs(
    classes: NDArray[Any],
    codes: Codes,
    class_weight: ClassWeight,
    sample_weight: ArrayLike | None = None,
) -> Floats:
    """Each sample's weight in the loss. `"balanced"` gives every class the same total."""
    costs = np.ones(len(codes)) if sample_weight is None else np.array(sample_weight, np.float64)
    if costs.shape != codes.shape:
        raise InputError(f"sample_weight must hold one number for each of {len(codes):,} samples.")
    if isinstance(class_weight, Mapping):
        for label in class_weight.keys() - set(classes.tolist()):
            raise unknown_name("class", label, classes)
        costs = costs * np.array([class_weight.get(label, 1) for label in classes.tolist()])[codes]
    elif class_weight == "balanced":
        totals = np.bincount(codes, costs)[codes]
        costs = costs * costs.sum() / len(classes) / np.where(totals > 0, totals, 1)
    elif class_weight is not None:
        raise InputError("class_weight must be None, 'balanced' or a weight for each label.")
    if not (np.isfinite(costs).all() and costs.min() >= 0 and costs.max() > 0):
        raise InputError("Sample and class weights must be finite, not negative and not all zero.")
    return costs


def _as_matrix(X: ArrayLike, y: ArrayLike) -> tuple[NDArray[np.floating], NDArray[Any]]:
    labels = np.asarray(y)
    try:
        matrix = np.asarray(X.toarray() if hasattr(X, "toarray") else X)
        if matrix.dtype.kind not in "biuf":
            matrix = matrix.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(
            "X must hold only numbers; find_signature also takes text and missing values."
        ) from error
    if matrix.ndim != 2 or labels.shape != matrix.shape[:1]:
        raise InputError(
            f"X must have one row for each label of y, but their shapes are {matrix.shape} and "
            f"{labels.shape}."
        )
    if any(label is None or label != label for label in set(labels.tolist())):
        raise InputError("y has missing labels; leave those samples out.")
    return matrix, labels


def _checked_grid(Cs: ArrayLike | None) -> Floats | None:
    if Cs is None:
        return None
    grid = np.ravel(np.asarray(Cs, dtype=np.float64))
    if not (len(grid) and (grid > 0).all()):
        raise InputError("C must be a positive number, and there must be at least one.")
    return grid


def _solve(programme: Programme, Cs: Floats | None, solver: str) -> list[Solution]:
    if solver not in _SOLVERS:
        raise unknown_name("solver", solver, _SOLVERS)
    n_columns, n_samples = programme.columns.shape
    needs_whole_path = Cs is None or np.isinf(Cs).any()
    if needs_whole_path and (solver == "highs" or n_samples > _MAX_SAMPLES_FOR_WHOLE_PATH):
        raise InputError(
            f"Only the simplex walks the whole path, on at most {_MAX_SAMPLES_FOR_WHOLE_PATH:,} "
            "samples; give finite values of C."
        )
    if Cs is None:
        try:
            return list(Simplex(programme, rows_of(programme)).vertices())
        except PrecisionLostError as error:
            raise InputError(
                "The whole path cannot be followed in double precision; standardise the columns "
                "or give finite values of C."
            ) from error
    ascending, places = np.unique(Cs, return_inverse=True)
    is_tall = n_samples > max(
        _SAMPLES_AT_CROSSOVER_FOR_ONE_C * np.sqrt(len(ascending)),
        _MIN_SAMPLES_PER_COLUMN_FOR_HIGHS * n_columns,
    )
    if solver == "highs" or (solver == "auto" and is_tall and not needs_whole_path):
        solutions = [solve_by_sifting(programme, C) for C in ascending]
    else:
        solutions = [solution for (solution,) in walk([programme], ascending)]
    return [solutions[place] for place in places]


def _certify(programme: Programme, solutions: Sequence[Solution]) -> tuple[Floats, Floats]:
    """Each solution's objective, and its relative distance from the bound that its duals prove."""
    objectives = np.array([programme.objective(solution) for solution in solutions])
    excess = np.maximum(objectives - programme.lower_bounds(solutions), 0)
    return objectives, excess / np.where(objectives > 0, objectives, 1)


def decide(scores: Floats) -> Codes:
    """Class codes from the rules' scores, which lie along the last axis."""
    return (scores[..., 0] > 0).astype(np.intp) if scores.shape[-1] == 1 else scores.argmax(axis=-1)
