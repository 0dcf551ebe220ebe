"""Everything that happens inside one training fold: choosing settings, and weighing families."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pleached.dataset.outcome import Outcome
from pleached.learners.groups import confirmed_groups
from pleached.learners.pipeline import Candidate, Failure, fit_each, score_each
from pleached.learners.predictor import Component, Predictor, averaged
from pleached.learners.registry import COVARIATES
from pleached.resampling.calibration import Calibration
from pleached.resampling.metrics import Metric, proper_score
from pleached.resampling.nested import Training
from pleached.resampling.splits import Split
from pleached.resampling.study import Study
from pleached.runtime.arrays import Codes, Floats
from pleached.runtime.errors import InputError
from pleached.runtime.run import one_blas_thread

SELECTED = "selected"

Scored = list[Floats | Failure]


@dataclass(frozen=True)
class Choice:
    """A family's best setting by the inner folds, and the calibration of its scores."""

    candidate: Candidate
    calibration: Calibration

    @property
    def name(self) -> str:
        return self.candidate.learner.name


@dataclass(frozen=True, eq=False)
class Selection:
    """What one training fold chose.

    Attributes:
        choices: By family, for those that did not fail.
        weights: Of the families that are averaged, the largest first.
        calibration: Of that average; `None` if it is of one family.
    """

    choices: dict[str, Choice]
    weights: dict[str, float]
    calibration: Calibration | None
    failures: dict[str, Failure]

    @property
    def winner(self) -> Choice:
        return self.choices[next(iter(self.weights))]


@dataclass(frozen=True, eq=False)
class Tuning:
    """The procedure whose error a comparison estimates.

    The search for groups is run once in each training fold, and not again in its inner folds.
    """

    study: Study
    candidates: Sequence[Candidate]
    metric: Metric

    def score(self, split: Split, seed: int) -> Scored:
        return score_each(self.study, self._candidates(uses_groups=False), split, seed)

    def select(self, training: Training, scored: Sequence[Scored]) -> Selection:
        study, candidates = self.study, self._candidates(uses_groups=False)
        if later := self._candidates(uses_groups=True):
            groups = confirmed_groups(study, training.rows, training.seed)
            later = [candidate._replace(groups=groups) for candidate in later]
            scored = [
                own + score_each(study, later, split, training.seed)
                for own, split in zip(scored, training.inner, strict=True)
            ]
        failures: dict[str, Failure] = {}
        tried: dict[str, list[tuple[Candidate, Floats]]] = {}
        for candidate, parts in zip(candidates + later, zip(*scored, strict=True), strict=True):
            name = candidate.learner.name
            if reasons := [part for part in parts if isinstance(part, Failure)]:
                failures[name] = reasons[0]
            else:
                tried.setdefault(name, []).append((candidate, np.concatenate(parts, axis=1)))
        outcome = study.outcome.take_rows(np.concatenate([split.test for split in training.inner]))
        best = {
            name: self._best(own, outcome) for name, own in tried.items() if name not in failures
        }
        rivals = {name: own for name, (_, own) in best.items() if name != COVARIATES.name}
        if not rivals:
            raise _no_model(failures)
        choices = {name: choice for name, (choice, _) in best.items()}
        return Selection(choices, *self._average(rivals, outcome), failures)

    def predict(
        self, selection: Selection, training: Training, test: Codes
    ) -> dict[str, Floats | Failure]:
        candidates = [choice.candidate for choice in selection.choices.values()]
        scored = score_each(self.study, candidates, Split(training.rows, test), training.seed)
        predictions = {
            name: scores if isinstance(scores, Failure) else choice.calibration(scores[0])
            for (name, choice), scores in zip(selection.choices.items(), scored, strict=True)
        }
        fitted = [name for name in selection.weights if not isinstance(predictions[name], Failure)]
        if not fitted:
            raise _no_model({name: predictions[name] for name in selection.weights})
        weights = np.array([selection.weights[name] for name in fitted])
        parts = np.array([predictions[name] for name in fitted])
        selected = averaged(parts, weights / weights.sum(), selection.calibration)
        return {**predictions, **selection.failures, SELECTED: selected}

    def refit(self, selection: Selection, training: Training) -> Predictor:
        """The selected model, fitted to all of the training rows."""
        choices = [selection.choices[name] for name in selection.weights]
        candidates, components = [choice.candidate for choice in choices], []
        with one_blas_thread():
            pipelines = dict(fit_each(self.study, candidates, training.rows, training.seed))
        for place, choice in enumerate(choices):
            if isinstance(pipeline := pipelines[place], Failure):
                raise _no_model({choice.name: pipeline})
            weight = selection.weights[choice.name]
            n_held = min(choice.candidate.learner.rows_held, len(training.rows))
            components.append(Component(choice.name, weight, pipeline, choice.calibration, n_held))
        return Predictor(tuple(components), selection.calibration)

    def _candidates(self, *, uses_groups: bool) -> list[Candidate]:
        return [each for each in self.candidates if each.learner.uses_groups == uses_groups]

    def _best(
        self, tried: Sequence[tuple[Candidate, Floats]], outcome: Outcome
    ) -> tuple[Choice, Floats]:
        """A family's choice and its held-out predictions. A tie goes to the proper score."""
        proper, scores = proper_score(outcome), np.concatenate([own for _, own in tried])
        singles = [each._replace(settings=[own]) for each, _ in tried for own in each.settings]
        calibrations, losses = proper.calibrate(outcome, scores)
        keys = [losses]
        if self.metric.name != proper.name:
            pairs = zip(calibrations, scores, strict=True)
            keys.append(np.array([self._loss(outcome, calibrate(own)) for calibrate, own in pairs]))
        place = int(np.lexsort(keys)[0])
        calibration = calibrations[place]
        return Choice(singles[place], calibration), calibration(scores[place])

    def _average(
        self, held_out: Mapping[str, Floats], outcome: Outcome
    ) -> tuple[dict[str, float], Calibration | None]:
        """The best average by the proper score, unless one family does better by the metric."""
        proper, names = proper_score(outcome), list(held_out)
        predictions = np.array(list(held_out.values()))
        weights, losses = (
            proper.weights(outcome, predictions),
            [self._loss(outcome, each) for each in predictions],
        )
        kept = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
        if len(kept) > 1:
            mean = proper.average(weights, predictions)
            (calibration,), _ = proper.calibrate(outcome, mean[None])
            if self.metric.name == proper.name or self._loss(outcome, calibration(mean)) <= min(
                losses
            ):
                return {names[place]: float(weights[place]) for place in kept}, calibration
        return {names[int(np.argmin(losses))]: 1.0}, None

    def _loss(self, outcome: Outcome, predictions: Floats) -> float:
        return float(self.metric.losses(outcome, predictions).mean())


def _no_model(failures: Mapping[str, Floats | Failure]) -> InputError:
    name, reason = next(iter(failures.items()))
    return InputError(f"No model could be fitted to these data; {name} said: {reason}")
