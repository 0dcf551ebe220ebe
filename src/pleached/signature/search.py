"""The search for a signature, from a prepared Dataset to its findings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from pleached.dataset.dataset import Dataset
from pleached.resampling.splits import bootstrap, cross_validation
from pleached.runtime.arrays import Floats
from pleached.runtime.parallel import run_each
from pleached.runtime.progress import Progress
from pleached.signature.description import describe_features, describe_rules
from pleached.signature.figures import heat_map_figure, path_figure, stability_figure
from pleached.signature.findings import Rule, Signature, SignatureFeature
from pleached.signature.fitting import BASELINE, GRID, RulePath, fit_path
from pleached.signature.problem import Problem, Sample
from pleached.signature.selection import (
    Assessment,
    Choice,
    Plan,
    assess,
    choose,
    inner_splits,
    plan_for,
)
from pleached.signature.stand_ins import find_stand_ins

# A stand-in may add one standard error to the balanced error, or this much if that is more.
_MIN_TOLERANCE = 0.01


@dataclass(frozen=True, eq=False)
class _Search:
    """Every random draw is made here, before work is handed out, so workers cannot change it."""

    problem: Problem
    plan: Plan
    rng: np.random.Generator
    n_jobs: int | None
    progress: Progress

    def choose_and_assess(self) -> tuple[Choice, Sample, Assessment]:
        """Run the procedure in each outer fold, and once more on all rows."""
        problem, plan, rng = self.problem, self.plan, self.rng
        outer = cross_validation(
            problem.labels, plan.outer_folds, plan.repeats, units=problem.units, seed=rng
        )
        trainings = [*(split.train for split in outer), np.arange(len(problem.labels))]
        inner, samples = [], []
        for rows in trainings:
            inner.append(inner_splits(problem, rows, plan, rng))
            samples += [problem.draw(split.train, rng) for split in inner[-1]]
            samples.append(problem.draw(rows, rng))
        paths = iter(self._fit("Fitting signatures", samples, GRID))
        jobs = [(splits, list(islice(paths, len(splits) + 1))) for splits in inner]
        *choices, final = self._run("Choosing the length", partial(choose, problem), jobs)
        return final, samples[-1], assess(problem, outer, choices)

    def resample(self, choice: Choice) -> list[set[int]]:
        """The signature of each bootstrap resample, at the chosen C."""
        problem = self.problem
        splits = bootstrap(problem.labels, self.plan.bootstraps, units=problem.units, seed=self.rng)
        samples = [problem.draw(split.train, self.rng) for split in splits]
        paths = self._fit("Measuring stability", samples, choice.path.Cs[: choice.step + 1])
        return [set(path.features(path.last_step).tolist()) for path in paths]

    def _fit(self, stage: str, samples: Sequence[Sample], Cs: Floats) -> list[RulePath]:
        return self._run(stage, partial(fit_path, self.problem, Cs), samples)

    def _run(self, stage: str, function: Callable[[Any], Any], jobs: Sequence[Any]) -> list[Any]:
        answers = []
        self.progress(stage, 0, len(jobs))
        for answer in run_each(function, jobs, self.n_jobs):
            answers.append(answer)
            self.progress(stage, len(answers), len(jobs))
        return answers


def search_signature(
    dataset: Dataset,
    max_features: int | None,
    rng: np.random.Generator,
    n_jobs: int | None,
    progress: Progress,
) -> Signature:
    """A signature is reported only if the procedure beats the baseline on held-out rows."""
    problem = Problem.of(dataset, max_features=max_features)
    search = _Search(problem, plan_for(problem), rng, n_jobs, progress)
    choice, sample, assessment = search.choose_and_assess()
    path, step = choice.path, choice.step
    error, balanced = assessment.error, assessment.balanced_error
    is_found = assessment.beats_baseline and len(path.features(step)) > 0

    features: tuple[SignatureFeature, ...] = ()
    rules: tuple[Rule, ...] = ()
    figures: dict[str, Any] = {"stability": [], "heat_map": None}
    figures["path"] = path_figure(problem, choice, is_found)
    if is_found:
        resampled = search.resample(choice)
        progress("Looking for stand-ins")
        standard_error = (balanced.high - balanced.low) / 4  # the interval reaches two each way
        tolerance = max(standard_error, _MIN_TOLERANCE)
        swaps = find_stand_ins(problem, path, step, sample.rows, tolerance, n_jobs)
        features = describe_features(dataset, problem, path, step, swaps, resampled)
        rules = describe_rules(dataset, problem, path, step)
        figures["stability"] = stability_figure(problem, resampled, list(swaps))
        figures["heat_map"] = heat_map_figure(dataset, problem, path, step, rng)
    return Signature(
        classes=tuple(map(str, dataset.outcome.classes)),
        n_samples=dataset.n_samples,
        features=features,
        rules=rules,
        C=float(path.Cs[step]) if is_found else None,
        error=error.estimate,
        error_interval=(error.low, error.high),
        balanced_error=balanced.estimate,
        balanced_error_interval=(balanced.low, balanced.high),
        baseline=assessment.baseline,
        p_value=assessment.p_value,
        resampling=search.plan,
        notes=_notes(problem, choice, is_found),
        figures=figures,
    )


def _notes(problem: Problem, choice: Choice, is_found: bool) -> tuple[str, ...]:
    notes = []
    if len(problem.labels) > problem.max_rows:
        notes.append(
            f"Each rule was fitted on at most {problem.max_rows:,} rows, drawn at random with "
            f"rare classes kept whole; the error is measured on all {len(problem.labels):,}."
        )
    if (width := problem.shortlist_width) is not None:
        notes.append(
            f"Each fit chose among the {width:,} columns whose means differ most between the "
            "classes of its own training rows."
        )
    is_at_limit = is_found and choice.best == choice.path.last_step
    if choice.path.is_cut and (is_at_limit or choice.step == BASELINE):
        notes.append(
            "The search ended at the limit on length, and a longer signature may do better; raise "
            "--max-features (max_features in Python) to see."
        )
    return tuple(notes)
