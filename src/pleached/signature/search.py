"""The search for a signature, from a prepared Dataset to its findings."""

from functools import partial
from typing import Any

import numpy as np

from pleached.dataset.dataset import Dataset
from pleached.resampling.nested import nested, plan_folds
from pleached.resampling.splits import bootstrap
from pleached.runtime.run import Run, one_blas_thread
from pleached.signature.description import (
    describe_features,
    describe_rules,
    heat_map_figure,
    path_figure,
    stability_figure,
)
from pleached.signature.findings import Rule, Signature, SignatureFeature
from pleached.signature.fitting import BASELINE, SignatureStudy, fit_path
from pleached.signature.selection import (
    ChosenRule,
    ShortestAsGood,
    assess,
    plan_for,
)
from pleached.signature.stand_ins import find_stand_ins

# A stand-in may add one standard error to the balanced error, or this much if that is more.
_MIN_TOLERANCE = 0.01


def search_signature(dataset: Dataset, max_features: int | None, run: Run) -> Signature:
    """A signature is reported only if the procedure beats the baseline on held-out rows."""
    with one_blas_thread():
        return _search(dataset, SignatureStudy.of(dataset, max_features=max_features), run)


def _resampled(
    study: SignatureStudy, choice: ChosenRule, count: int, rng: np.random.Generator, run: Run
) -> list[set[int]]:
    """The signature of each bootstrap resample, at the chosen C."""
    splits = bootstrap(study.strata, count, units=study.dependence.units, seed=rng)
    fit = partial(fit_path, study, choice.path.Cs[: choice.step + 1])
    paths = run.map("Measuring stability", fit, [study.draw(split.train, rng) for split in splits])
    return [set(path.features(path.last_step).tolist()) for path in paths]


def _search(dataset: Dataset, study: SignatureStudy, run: Run) -> Signature:
    plan, rng = plan_for(study), np.random.default_rng(run.seed)
    folds = plan_folds(study, plan.outer_folds, plan.repeats, plan.inner_folds, plan.repeats, rng)
    result = nested(study, ShortestAsGood(study), folds, run, "Fitting signatures")
    choice, assessment = result.final, assess(result)
    path, step = choice.path, choice.step
    error, balanced = assessment.error, assessment.balanced_error
    is_found = assessment.beats_baseline and len(path.features(step)) > 0

    features: tuple[SignatureFeature, ...] = ()
    rules: tuple[Rule, ...] = ()
    figures: dict[str, Any] = {"stability": [], "heat_map": None}
    figures["path"] = path_figure(study, choice, is_found)
    if is_found:
        resampled = _resampled(study, choice, plan.bootstraps, rng, run)
        run.progress("Looking for stand-ins")
        standard_error = (balanced.high - balanced.low) / 4  # the interval reaches two each way
        tolerance = max(standard_error, _MIN_TOLERANCE)
        swaps = find_stand_ins(study, path, step, choice.rows, tolerance, run.n_jobs)
        features = describe_features(dataset, study, path, step, swaps, resampled)
        rules = describe_rules(dataset, study, path, step)
        figures["stability"] = stability_figure(study, resampled, list(swaps))
        figures["heat_map"] = heat_map_figure(dataset, study, path, step, rng)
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
        resampling=plan,
        notes=_notes(study, choice, is_found),
        figures=figures,
    )


def _notes(study: SignatureStudy, choice: ChosenRule, is_found: bool) -> tuple[str, ...]:
    notes = []
    if study.n_rows > study.max_rows:
        notes.append(
            f"Each rule was fitted on at most {study.max_rows:,} rows, drawn at random with "
            f"rare classes kept whole; the error is measured on all {study.n_rows:,}."
        )
    if (width := study.shortlist_width) is not None:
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
