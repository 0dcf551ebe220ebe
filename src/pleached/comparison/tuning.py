"""Everything that happens inside one training fold: choosing settings, and a family."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pleached.dataset.outcome import Outcome
from pleached.learners.pipeline import Candidate, Failure, score_each
from pleached.resampling.calibration import Calibration
from pleached.resampling.metrics import Metric, proper_score
from pleached.resampling.nested import Training
from pleached.resampling.splits import Split
from pleached.resampling.study import Study
from pleached.runtime.arrays import Codes, Floats
from pleached.runtime.errors import InputError

SELECTED = "selected"


@dataclass(frozen=True)
class Choice:
    """A family's best setting by the inner folds: by the metric, and then by the proper score."""

    candidate: Candidate
    losses: tuple[float, float]
    calibration: Calibration

    @property
    def name(self) -> str:
        return self.candidate.learner.name


@dataclass(frozen=True, eq=False)
class Selection:
    """A choice for each family, the best first, and the reasons of those that failed."""

    choices: list[Choice]
    failures: dict[str, Failure]


@dataclass(frozen=True, eq=False)
class Tuning:
    """The procedure whose error a comparison estimates."""

    study: Study
    candidates: Sequence[Candidate]
    metric: Metric

    def score(self, split: Split, seed: int) -> list[Floats | Failure]:
        return score_each(self.study, self.candidates, split, seed)

    def select(self, training: Training, scored: Sequence[list[Floats | Failure]]) -> Selection:
        outcome = self.study.outcome.take_rows(np.concatenate([s.test for s in training.inner]))
        failures: dict[str, Failure] = {}
        tried: dict[str, list[tuple[Candidate, Floats]]] = {}
        for candidate, parts in zip(self.candidates, zip(*scored, strict=True), strict=True):
            name = candidate.learner.name
            if reasons := [part for part in parts if isinstance(part, Failure)]:
                failures[name] = reasons[0]
            else:
                tried.setdefault(name, []).append((candidate, np.concatenate(parts, axis=1)))
        choices = [self._best(own, outcome) for name, own in tried.items() if name not in failures]
        if not choices:
            raise _no_model(failures)
        return Selection(sorted(choices, key=lambda choice: choice.losses), failures)

    def predict(
        self, selection: Selection, training: Training, test: Codes
    ) -> dict[str, Floats | Failure]:
        candidates = [choice.candidate for choice in selection.choices]
        scored = score_each(self.study, candidates, Split(training.rows, test), training.seed)
        predictions = {
            choice.name: scores if isinstance(scores, Failure) else choice.calibration(scores[0])
            for choice, scores in zip(selection.choices, scored, strict=True)
        }
        fitted = [each for each in predictions.values() if not isinstance(each, Failure)]
        if not fitted:
            raise _no_model(predictions)
        return {**predictions, **selection.failures, SELECTED: fitted[0]}

    def _best(self, tried: Sequence[tuple[Candidate, Floats]], outcome: Outcome) -> Choice:
        losses = [self.metric.losses(outcome, scores).mean(axis=1) for _, scores in tried]
        least, tied = min(each.min() for each in losses), []
        for (candidate, scores), own in zip(tried, losses, strict=True):
            for place in np.flatnonzero(own == least).tolist():
                calibration, loss = proper_score(outcome).calibrate(outcome, scores[place])
                alone = candidate._replace(settings=[candidate.settings[place]])
                tied.append(Choice(alone, (least, loss), calibration))
        return min(tied, key=lambda choice: choice.losses)


def _no_model(failures: dict[str, Failure] | dict[str, Floats | Failure]) -> InputError:
    name, reason = next(iter(failures.items()))
    return InputError(f"No model could be fitted to these data; {name} said: {reason}")
