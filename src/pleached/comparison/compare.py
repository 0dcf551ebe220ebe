"""The comparison: each family's error, and that of picking among them, by nested resampling."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from pleached.comparison.curves import bias_variance_curves
from pleached.comparison.plan import ComparisonOptions, Plan, make_plan
from pleached.comparison.results import Capacity, Comparison, ModelScore, Permutation, Resampling
from pleached.comparison.tuning import SELECTED, Choice, Selection, Tuning
from pleached.dataset.dataset import Dataset
from pleached.learners.pipeline import Failure, Predictor, fit_each
from pleached.resampling.complexity import vc_bound
from pleached.resampling.encoding import encoded_widths
from pleached.resampling.metrics import (
    BALANCED_ERROR,
    ERROR,
    FALSE_POSITIVE_RATES,
    HeldOut,
    area,
    confusion,
    roc,
)
from pleached.resampling.nested import NestedResult, OuterFold, Training, inner_splits, nested
from pleached.resampling.splits import Split, cross_validation, shuffled_rows
from pleached.resampling.study import Study
from pleached.runtime.arrays import reuse_freed_memory
from pleached.runtime.errors import InputError
from pleached.runtime.memory import free_memory, require_memory
from pleached.runtime.run import Run, one_blas_thread
from pleached.runtime.threads import count_workers
from pleached.sparse_svm.path import positive_classes

_LEVEL = 0.05
_VC_EPSILON = 0.1
_MAX_ROC_CURVES = 12


def compare(
    dataset: Dataset, options: ComparisonOptions, run: Run
) -> tuple[Comparison, Callable[[], Predictor]]:
    """The comparison on a dataset that is prepared for resampling, and a call to refit its best."""
    reuse_freed_memory()
    study = Study.of(dataset)
    plan = make_plan(study, options)
    run, folds = (
        _within_memory(study, plan, run),
        _folds(study, plan, np.random.default_rng(run.seed)),
    )
    with one_blas_thread():
        result = nested(
            study, Tuning(study, plan.candidates, ERROR), folds, run, "Comparing models"
        )
        comparison = _described(plan, result)
        curves = bias_variance_curves(study, plan, result.final.choices, run)
        comparison.figures["bias_variance"] = curves
        if options.permutations:
            test = _permutation_test(plan, result, options.permutations, run)
            comparison = replace(comparison, permutation=test)
    return comparison, partial(_refit, study, result.final, folds[-1].training)


def _folds(study: Study, plan: Plan, rng: np.random.Generator) -> list[OuterFold]:
    units = study.dependence.units
    splits = cross_validation(study.strata, plan.folds, plan.repeats, units=units, seed=rng)
    first, *folds = (
        OuterFold(Training(rows, inner_splits(study, rows, plan.inner_folds, 1, seed), seed), test)
        for rows, test in (Split(np.arange(study.n_rows), np.arange(0)), *splits)
        for seed in [int(rng.integers(2**32))]
    )
    return [*folds, first]


def _within_memory(study: Study, plan: Plan, run: Run) -> Run:
    """The run with fewer workers, if each one's fold would not fit in memory."""
    n_bytes = plan.bytes_per_fold(study)
    require_memory(n_bytes, "Comparing models", "give fewer rows, classes or models")
    n_fitting = max(free_memory() // n_bytes, 1)
    return run if count_workers(run.n_jobs) <= n_fitting else replace(run, n_jobs=n_fitting)


def _refit(study: Study, selection: Selection, training: Training) -> Predictor:
    choice = selection.choices[0]
    with one_blas_thread():
        ((_, pipeline),) = fit_each(study, [choice.candidate], training.rows, training.seed)
    if isinstance(pipeline, Failure):
        raise InputError(f"The model {choice.name} failed ({pipeline}); choose another.")
    return Predictor(pipeline, choice.calibration)


def _permutation_test(
    plan: Plan, result: NestedResult[Selection], n_permutations: int, run: Run
) -> Permutation:
    """One repeat of the whole procedure on shuffled outcomes, against the first real repeat."""
    n_rows, selected = result.study.n_rows, result.held_out(SELECTED)
    observed = ERROR.losses(*selected.pooled)[:n_rows].mean()
    seeds = np.random.SeedSequence([run.seed, n_permutations]).spawn(n_permutations)
    shuffled = partial(_shuffled_loss, result.study, replace(plan, repeats=1))
    losses = np.array(run.map("Shuffling the outcome", shuffled, seeds))
    p_value = (1 + np.count_nonzero(losses <= observed)) / (1 + n_permutations)
    return Permutation(n_permutations, float(p_value), float(losses.mean()))


def _shuffled_loss(study: Study, plan: Plan, seed: np.random.SeedSequence) -> float:
    rng, labels = (
        np.random.default_rng(seed),
        np.unique(study.outcome.values, return_inverse=True)[1],
    )
    donors = shuffled_rows(labels, units=study.dependence.units, seed=rng)
    study = replace(study, outcome=study.outcome.take_rows(donors))
    tuning, folds = Tuning(study, plan.candidates, ERROR), _folds(study, plan, rng)[:-1]
    return float(
        ERROR.losses(*nested(study, tuning, folds, Run(), "").held_out(SELECTED).pooled).mean()
    )


def _described(plan: Plan, result: NestedResult[Selection]) -> Comparison:
    study, selected, winner = result.study, result.held_out(SELECTED), result.final.choices[0]
    baseline = result.constant()
    classes = [str(label) for label in study.outcome.classes]
    return Comparison(
        models=_family_scores(plan, result),
        selected=_with_choice(_score(SELECTED, selected), winner),
        winner=winner.name,
        baseline=_score("baseline", baseline),
        p_value_baseline=ERROR.p_value_worse(baseline, selected),
        classes=classes,
        confusion=confusion(selected).tolist(),
        resampling=Resampling(
            study.n_rows,
            len(result.splits) // plan.repeats,
            plan.repeats,
            plan.inner_folds,
            sorted({candidate.n_features for candidate in plan.candidates}),
        ),
        capacity=_capacity(study),
        permutation=None,
        notes=plan.notes,
        figures={"roc": _roc_curves(selected, classes)},
    )


def _score(name: str, held_out: HeldOut) -> ModelScore:
    error, labels = ERROR.estimate(held_out), positive_classes(held_out.outcome.n_outputs)
    return ModelScore(
        name,
        error.estimate,
        error.low,
        error.high,
        balanced_error=BALANCED_ERROR.estimate(held_out).estimate,
        auc=float(np.mean([area(held_out, label) for label in labels])),
    )


def _family_scores(plan: Plan, result: NestedResult[Selection]) -> list[ModelScore]:
    """Lowest error first; last, those that failed in any fold."""
    failures = result.final.failures | {
        name: why
        for each in result.predictions
        for name, why in each.items()
        if isinstance(why, Failure)
    }
    held_out = {name: result.held_out(name) for name in plan.names if name not in failures}
    scores = sorted((_score(*each) for each in held_out.items()), key=lambda s: s.error or 0.0)
    choices = {choice.name: choice for choice in result.final.choices}
    wins, rows = Counter(selection.choices[0].name for selection in result.choices), []
    for score in scores:
        # Two-sided, because which of the two is the best was read from the same errors.
        p_value = min(1.0, 2 * ERROR.p_value_worse(held_out[score.name], held_out[scores[0].name]))
        tested = replace(
            score, p_value=p_value, tied_with_best=p_value > _LEVEL, times_selected=wins[score.name]
        )
        rows.append(_with_choice(tested, choices[score.name]))
    failed = [ModelScore(name, failure=failures[name]) for name in plan.names if name in failures]
    return rows + failed


def _with_choice(score: ModelScore, choice: Choice) -> ModelScore:
    candidate = choice.candidate
    return replace(score, n_features=candidate.n_features, setting=candidate.settings[0])


def _roc_curves(held_out: HeldOut, classes: Sequence[str]) -> dict[str, Any]:
    sizes = np.bincount(held_out.outcome.values)
    largest = sorted(positive_classes(len(classes)), key=lambda label: -sizes[label])
    return {
        "false_positive_rate": FALSE_POSITIVE_RATES.round(2),
        "curves": [
            {
                "class": classes[label],
                "auc": area(held_out, label),
                "true_positive_rate": roc(held_out, label).round(4),
            }
            for label in sorted(largest[:_MAX_ROC_CURVES])
        ],
    }


def _capacity(study: Study) -> Capacity | None:
    """The bound is a statement about two classes."""
    if study.outcome.n_outputs != 2:
        return None
    dimension = int(encoded_widths(study.n_levels).sum()) + 1
    bound = vc_bound(study.dependence.n_units, dimension, _VC_EPSILON)
    return Capacity(dimension, _VC_EPSILON, bound, vacuous=bound >= 1)
