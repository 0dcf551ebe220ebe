"""Everything that happens inside one training fold: choosing settings, and a family."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from pleached.comparison.calibration import fit_sharpness, log_probabilities
from pleached.comparison.design import Design, Trial
from pleached.comparison.plan import Plan
from pleached.dataset.table import Table
from pleached.resampling.splits import Split
from pleached.runtime.arrays import Codes, Floats
from pleached.runtime.errors import InputError


@dataclass(frozen=True)
class Choice:
    """A family's best setting by the inner folds: fewest mistakes, then least log-loss.

    Attributes:
        trial: With that one setting.
        sharpness: What turns its scores into probabilities.
    """

    trial: Trial
    n_mistakes: int
    loss: float
    sharpness: float

    @property
    def name(self) -> str:
        return self.trial.family.name


class Job(NamedTuple):
    split: Split
    seed: int


@dataclass(frozen=True, eq=False)
class Verdict:
    """What one training fold chose, and how its choices saw the test rows.

    Attributes:
        choices: One for each family that did not fail, the winner first.
        answers: By family, the test rows' log-probabilities.
        failures: By family, why it failed.
    """

    choices: list[Choice]
    answers: dict[str, Floats]
    failures: dict[str, str]

    @classmethod
    def of_all(cls, parts: Sequence[Self]) -> Self:
        """From verdicts on the same fold by different families. A tie goes to the earlier part."""
        return cls(
            sorted((choice for part in parts for choice in part.choices), key=_badness),
            {name: answer for part in parts for name, answer in part.answers.items()},
            {name: reason for part in parts for name, reason in part.failures.items()},
        )

    @property
    def winner(self) -> Choice:
        if not self.choices:
            name, reason = next(iter(self.failures.items()))
            raise InputError(f"No model could be fitted to these data; {name} said: {reason}")
        return self.choices[0]

    def winners_answer(self) -> Floats:
        return self.answers[self.winner.name]


def judge(design: Design, plan: Plan, job: Job) -> Verdict:
    """Tune every family on the training rows, then refit it on them all and score the test rows."""
    choices, failures = tune(design, plan, job.split.train, job.seed)
    if not (len(job.split.test) and choices):
        return Verdict(choices, {}, failures)
    answers = {}
    for choice, answer in zip(choices, refit(design, choices, *job.split, job.seed), strict=True):
        if isinstance(answer, str):
            failures[choice.name] = answer
        else:
            answers[choice.name] = answer
    return Verdict([choice for choice in choices if choice.name in answers], answers, failures)


def refit(
    design: Design, choices: Sequence[Choice], train: Codes, test: Codes | Table, seed: int
) -> list[Floats | str]:
    """Each choice's (test rows, classes) log-probabilities, or why it failed."""
    scored = design.score([choice.trial for choice in choices], train, test, seed)
    return [
        scores if isinstance(scores, str) else log_probabilities(scores[0], choice.sharpness)
        for choice, scores in zip(choices, scored, strict=True)
    ]


def tune(design: Design, plan: Plan, rows: Codes, seed: int) -> tuple[list[Choice], dict[str, str]]:
    """Each family's choice, best first, and the reasons of those that failed."""
    splits = plan.inner_splits(design, rows, seed)
    labels = design.labels[np.concatenate([split.test for split in splits])]
    by_split = [design.score(plan.trials, *split, seed) for split in splits]
    failures: dict[str, str] = {}
    tried: dict[str, list[tuple[Trial, Floats]]] = {}
    for trial, parts in zip(plan.trials, zip(*by_split, strict=True), strict=True):
        if reasons := [part for part in parts if isinstance(part, str)]:
            failures[trial.family.name] = reasons[0]
        else:
            tried.setdefault(trial.family.name, []).append((trial, np.concatenate(parts, axis=1)))
    choices = [_choose(own, labels) for name, own in tried.items() if name not in failures]
    return sorted(choices, key=_badness), failures


def _choose(tried: Sequence[tuple[Trial, Floats]], labels: Codes) -> Choice:
    mistakes = [(scores.argmax(axis=2) != labels).sum(axis=1) for _, scores in tried]
    fewest = int(min(counts.min() for counts in mistakes))
    tied = []
    for (trial, scores), counts in zip(tried, mistakes, strict=True):
        for place in np.flatnonzero(counts == fewest).tolist():
            sharpness, loss = fit_sharpness(scores[place], labels)
            alone = trial._replace(settings=[trial.settings[place]])
            tied.append(Choice(alone, fewest, loss, sharpness))
    return min(tied, key=_badness)


def _badness(choice: Choice) -> tuple[int, float]:
    return choice.n_mistakes, choice.loss
