"""Choosing C by cross-validation, and the error of that whole procedure by nested resampling."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pleached.constants import LENGTH_P_VALUE, SIGNATURE_P_VALUE
from pleached.resampling.intervals import Interval, p_value_worse
from pleached.resampling.metrics import BALANCED_ERROR, ERROR
from pleached.resampling.nested import NestedResult, Training
from pleached.resampling.splits import Split
from pleached.runtime.arrays import Codes, Floats
from pleached.signature.fitting import BASELINE, GRID, RulePath, SignatureStudy, fit_path

_MAX_INNER_TEST_ROWS = 10_000
# Rows, for one rule. A path's time grows first as the rows do, and then as their square.
_SMALL, _MEDIUM = 400, 2_500
_MANY_RULES = 15


@dataclass(frozen=True)
class SignaturePlan:
    """How much resampling is done. The fewer the rows, the more the luck of a split matters."""

    outer_folds: int
    inner_folds: int
    repeats: int
    bootstraps: int


def plan_for(study: SignatureStudy) -> SignaturePlan:
    n_rows, n_rules = study.n_rows, len(study.rules)
    if n_rows * n_rules <= _SMALL:
        return SignaturePlan(outer_folds=10, inner_folds=5, repeats=2, bootstraps=50)
    if n_rows**2 * n_rules <= _MEDIUM**2 and n_rules <= _MANY_RULES:
        return SignaturePlan(outer_folds=10, inner_folds=5, repeats=1, bootstraps=40)
    return SignaturePlan(outer_folds=5, inner_folds=3, repeats=1, bootstraps=20)


@dataclass(frozen=True, eq=False)
class ChosenRule:
    """A path, its cross-validated balanced error at each step, the steps that stand out,
    and the rows that it was fitted to."""

    path: RulePath
    errors: Floats
    best: int
    step: int
    rows: Codes


@dataclass(frozen=True, eq=False)
class ShortestAsGood:
    """The procedure: the shortest rule that the inner folds cannot tell from the best.

    The empty signature is no candidate: whether there is one at all is for the outer folds to say.
    """

    study: SignatureStudy

    def score(self, split: Split, seed: int) -> tuple[Codes, RulePath]:
        rng = np.random.default_rng(seed)
        path = fit_path(self.study, GRID, self.study.draw(split.train, rng))
        return self.study.thin(split.test, _MAX_INNER_TEST_ROWS, rng), path

    def select(self, training: Training, scored: Sequence[tuple[Codes, RulePath]]) -> ChosenRule:
        study = self.study
        draw = study.draw(training.rows, np.random.default_rng(training.seed))
        path, tested = fit_path(study, GRID, draw), np.concatenate([rows for rows, _ in scored])
        folds = [(each, study.apply(each.terms, rows)) for rows, each in scored]
        outcome = study.outcome.take_rows(tested)
        losses = [
            BALANCED_ERROR.losses(outcome, np.vstack([p.predictions(X, step) for p, X in folds]))
            for step in range(len(path.Cs))
        ]
        errors, sizes = np.mean(losses, axis=1), path.sizes()
        steps = [int(step) for step in np.lexsort((errors, sizes)) if sizes[step]] or [BASELINE]
        best = min(steps, key=errors.__getitem__)
        # The folds are pooled: a poor rule should not be excused by being erratic between them.
        pooled, units = [Split(tested, tested)], study.dependence.units

        def is_as_good(step: int) -> bool:
            return p_value_worse(pooled, [losses[step]], [losses[best]], units) >= LENGTH_P_VALUE

        return ChosenRule(path, errors, best, next(filter(is_as_good, steps)), draw.rows)

    def predict(self, choice: ChosenRule, training: Training, test: Codes) -> dict[str, Floats]:
        path, encoded = choice.path, self.study.apply(choice.path.terms, test)
        steps = {"signature": choice.step, "covariates": BASELINE}
        return {name: path.predictions(encoded, step) for name, step in steps.items()}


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


def assess(result: NestedResult[ChosenRule]) -> Assessment:
    study, held_out = result.study, result.held_out("signature")
    baseline = result.held_out("covariates") if len(study.covariates) else result.constant()
    error, balanced = ERROR.estimate(held_out), BALANCED_ERROR.estimate(held_out)
    to_beat = BALANCED_ERROR.estimate(baseline).estimate
    p_value = BALANCED_ERROR.p_value_worse(baseline, held_out)
    if len(study.covariates):
        # Their error is estimated on the same rows, whereas that of guessing is known.
        beats_baseline = p_value < SIGNATURE_P_VALUE
    else:
        # A tiny class leaves the balanced error unsure, however clearly the large ones part.
        beats_baseline = balanced.high < to_beat or error.high < ERROR.estimate(baseline).estimate
    return Assessment(error, balanced, to_beat, p_value, bool(beats_baseline))
