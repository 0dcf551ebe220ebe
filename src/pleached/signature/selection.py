"""Choosing C by cross-validation, and the error of that whole procedure by nested resampling."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pleached.constants import LENGTH_P_VALUE, SIGNATURE_P_VALUE
from pleached.resampling.intervals import Interval, error_interval, p_value_worse
from pleached.resampling.splits import Split, cross_validation
from pleached.runtime.arrays import Codes, Floats
from pleached.signature.fitting import BASELINE, RulePath
from pleached.signature.problem import Problem

_MAX_INNER_TEST_ROWS = 10_000
# Rows, for one rule. A path's time grows first as the rows do, and then as their square.
_SMALL, _MEDIUM = 400, 2_500
_MANY_RULES = 15


@dataclass(frozen=True)
class Plan:
    """How much resampling is done. The fewer the rows, the more the luck of a split matters."""

    outer_folds: int
    inner_folds: int
    repeats: int
    bootstraps: int


def plan_for(problem: Problem) -> Plan:
    n_rows, n_rules = len(problem.labels), len(problem.rules)
    if n_rows * n_rules <= _SMALL:
        return Plan(outer_folds=10, inner_folds=5, repeats=2, bootstraps=50)
    if n_rows**2 * n_rules <= _MEDIUM**2 and n_rules <= _MANY_RULES:
        return Plan(outer_folds=10, inner_folds=5, repeats=1, bootstraps=40)
    return Plan(outer_folds=5, inner_folds=3, repeats=1, bootstraps=20)


def inner_splits(
    problem: Problem, rows: Codes, plan: Plan, rng: np.random.Generator
) -> list[Split]:
    """Folds within `rows`, in the table's own row numbers."""
    splits = cross_validation(
        problem.labels[rows], plan.inner_folds, plan.repeats, units=problem.units_of(rows), seed=rng
    )
    return [
        Split(rows[train], problem.thin(rows[test], _MAX_INNER_TEST_ROWS, rng))
        for train, test in splits
    ]


@dataclass(frozen=True, eq=False)
class Choice:
    """A path, its cross-validated balanced error at each step, and the steps that stand out."""

    path: RulePath
    errors: Floats
    best: int
    step: int


def choose(problem: Problem, job: tuple[Sequence[Split], Sequence[RulePath]]) -> Choice:
    """The shortest signature that cannot be told from the best, of the last of the paths.

    The other paths were fitted on the splits. The empty signature is no candidate: whether there
    is a signature at all is for the outer folds to say.
    """
    splits, (*fold_paths, path) = job
    steps = range(len(path.Cs))
    tested = np.concatenate([split.test for split in splits])
    mistakes = [
        fold_path.mistakes(problem, split.test, steps)
        for split, fold_path in zip(splits, fold_paths, strict=True)
    ]
    losses = np.hstack(mistakes) * problem.class_weights(tested)[problem.labels[tested]]
    errors, sizes = losses.mean(axis=1), path.sizes()
    candidates = [int(step) for step in np.lexsort((errors, sizes)) if sizes[step]] or [BASELINE]
    best = min(candidates, key=errors.__getitem__)
    # The folds are pooled: a poor rule should not be excused by being erratic from fold to fold.
    pooled = [Split(tested, tested)]

    def is_as_good(step: int) -> bool:
        return (
            p_value_worse(pooled, [losses[step]], [losses[best]], problem.units) >= LENGTH_P_VALUE
        )

    return Choice(path, errors, best, next(filter(is_as_good, candidates)))


@dataclass(frozen=True)
class Assessment:
    """How the whole procedure did on rows that it had not seen.

    Attributes:
        error: The share of rows misclassified.
        balanced_error: The mean of the classes' errors.
        baseline: The balanced error without any feature: by chance, or from the covariates.
        p_value: The chance of beating the baseline by this much with useless features.
        beats_baseline: Whether the features are shown to help.
    """

    error: Interval
    balanced_error: Interval
    baseline: float
    p_value: float
    beats_baseline: bool


def assess(problem: Problem, splits: Sequence[Split], choices: Sequence[Choice]) -> Assessment:
    """Test each outer fold's own choice on that fold's held-out rows."""
    labels, units = problem.labels, problem.units
    folds = list(zip(splits, choices, strict=True))
    mistakes = [each.path.mistakes(problem, split.test, [each.step])[0] for split, each in folds]
    has_covariates = len(problem.covariates) > 0
    if has_covariates:
        baseline = [each.path.mistakes(problem, split.test, [BASELINE])[0] for split, each in folds]
    else:
        commonest = np.bincount(labels).argmax()
        baseline = [labels[split.test] != commonest for split in splits]
    weights = problem.class_weights(np.arange(len(labels)))[labels]
    losses, baseline_losses = (
        [each * weights[split.test] for split, each in zip(splits, wrong, strict=True)]
        for wrong in (mistakes, baseline)
    )
    balanced = error_interval(splits, mistakes, units, weights=weights)
    to_beat = error_interval(splits, baseline, units, weights=weights).estimate
    p_value = p_value_worse(splits, baseline_losses, losses, units)
    error = error_interval(splits, mistakes, units)
    if has_covariates:
        # Their error is estimated on the same rows, whereas that of guessing is known.
        beats_baseline = p_value < SIGNATURE_P_VALUE
    else:
        # A tiny class leaves the balanced error unsure, however clearly the large ones part.
        beats_baseline = balanced.high < to_beat or error.high < np.mean(labels != commonest)
    return Assessment(
        error=error,
        balanced_error=balanced,
        baseline=to_beat,
        p_value=p_value,
        beats_baseline=bool(beats_baseline),
    )
