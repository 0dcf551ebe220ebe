"""Choosing C by cross-validation, and the error of that whole procedure by nested resampling."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pleached.constants import LENGTH_P_VALUE, SIGNATURE_P_VALUE
from pleached.dataset.outcome import Categorical
from pleached.learners.learner import Linear
from pleached.learners.pipeline import Pipeline
from pleached.learners.predictor import Component, Predictor
from pleached.resampling.calibration import Calibration, Shrinkage, Temperature
from pleached.resampling.intervals import Interval, p_value_worse
from pleached.resampling.metrics import ERROR, proper_score
from pleached.resampling.nested import NestedResult, Training
from pleached.resampling.splits import Split
from pleached.resampling.survival_metrics import Hazards
from pleached.runtime.arrays import Codes, Floats
from pleached.signature.fitting import (
    BASELINE,
    GRID,
    RulePath,
    SignatureStudy,
    fit_path,
    take_terms,
)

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
    """A path that was fitted to some `rows`, and the `step` on it that was chosen.

    Attributes:
        errors: The inner folds' error at each step, which is least at `best`.
        calibration: What turns the chosen rule's scores into predictions.
    """

    path: RulePath
    errors: Floats
    best: int
    step: int
    rows: Codes
    calibration: Calibration

    def predictor(self, n_outputs: int) -> Predictor:
        """It picks a class as the rule does, as if all were equally common."""
        weights = self.path.weights[self.step]
        used = np.flatnonzero(weights.any(axis=0))
        terms = take_terms(self.path.terms, used)
        columns, source = np.unique(terms.source, return_inverse=True)
        linear = Linear(weights[None].take(used, axis=2), self.path.intercepts[[self.step]])
        encoder, outputs = replace(terms, source=source), np.arange(n_outputs)
        pipeline = Pipeline(columns, None, encoder, linear, outputs, n_outputs)
        offsets = self.calibration.offsets if isinstance(self.calibration, Temperature) else None
        return Predictor((Component("signature", 1.0, pipeline, self.calibration),), None, offsets)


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
        scores = [
            study.as_outputs(np.vstack([each.last_scores(X, step) for each, X in folds]))
            for step in range(len(path.Cs))
        ]
        losses = [study.metric.losses(outcome, each) for each in scores]
        errors, sizes = np.mean(losses, axis=1), path.sizes()
        steps = [int(step) for step in np.lexsort((errors, sizes)) if sizes[step]] or [BASELINE]
        best = min(steps, key=errors.__getitem__)
        # The folds are pooled: a poor rule should not be excused by being erratic between them.
        pooled, units = [Split(tested, tested)], study.dependence.units

        def is_as_good(step: int) -> bool:
            return p_value_worse(pooled, [losses[step]], [losses[best]], units) >= LENGTH_P_VALUE

        step = next(filter(is_as_good, steps))
        (calibration,), _ = proper_score(outcome).calibrate(outcome, scores[step][None])
        if isinstance(calibration, Shrinkage):
            # It goes into the weights, so that the rule as it is printed is the prediction.
            path, calibration = _shrunk(path, calibration), Shrinkage(1.0, 0.0)
        elif isinstance(calibration, Hazards):
            path = _shrunk(path, Shrinkage(calibration.slope, 0.0))
            calibration = replace(calibration, slope=1.0)
        return ChosenRule(path, errors, best, step, draw.rows, calibration)

    def predict(self, choice: ChosenRule, training: Training, test: Codes) -> dict[str, Floats]:
        path, encoded = choice.path, self.study.apply(choice.path.terms, test)
        rule, covariates = (
            self.study.as_outputs(path.scores(encoded, step)) for step in (choice.step, BASELINE)
        )
        return {"rule": rule, "covariates": covariates, "calibrated": choice.calibration(rule)}


def _shrunk(path: RulePath, shrinkage: Shrinkage) -> RulePath:
    weights, intercepts = shrinkage.slope * path.weights, shrinkage(path.intercepts)
    weights[BASELINE], intercepts[BASELINE] = path.weights[BASELINE], path.intercepts[BASELINE]
    return replace(path, weights=weights, intercepts=intercepts)


@dataclass(frozen=True)
class Assessment:
    """How the whole procedure did on rows that it had not seen, by the study's metric.

    Attributes:
        baseline: The error without any feature: by chance, or from the covariates.
        p_value: The chance of beating the baseline by this much with useless features.
        beats_baseline: Whether the features are shown to help.
    """

    interval: Interval
    baseline: float
    p_value: float
    beats_baseline: bool


def assess(study: SignatureStudy, result: NestedResult[ChosenRule]) -> Assessment:
    metric, held_out = study.metric, result.held_out("rule")
    baseline = result.held_out("covariates") if len(study.covariates) else result.constant()
    own, p_value = metric.estimate(held_out), metric.p_value_worse(baseline, held_out)
    if len(study.covariates) or not isinstance(study.outcome, Categorical):
        beats_baseline = p_value < SIGNATURE_P_VALUE
    else:
        # The error of guessing is known. A tiny class leaves the balanced error unsure, however
        # clearly the large ones part.
        is_fewer = ERROR.estimate(held_out).high < ERROR.mean_loss(baseline)
        beats_baseline = own.high < metric.mean_loss(baseline) or is_fewer
    return Assessment(own, metric.mean_loss(baseline), p_value, bool(beats_baseline))
