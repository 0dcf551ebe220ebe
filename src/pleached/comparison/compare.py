"""The comparison: each family's error, and that of picking among them, by nested resampling."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from pleached.comparison.curves import bias_variance_curves
from pleached.comparison.plan import ComparisonOptions, Plan, make_plan
from pleached.comparison.results import Capacity, Comparison, ModelScore, Permutation, Resampling
from pleached.comparison.tuning import SELECTED, Choice, Selection, Tuning
from pleached.dataset.dataset import Dataset
from pleached.dataset.outcome import Categorical
from pleached.learners.pipeline import Failure
from pleached.learners.predictor import Predictor
from pleached.learners.registry import COVARIATES
from pleached.resampling.complexity import vc_bound
from pleached.resampling.encoding import encoded_widths
from pleached.resampling.metrics import AUC, BALANCED_ERROR, ERROR, HeldOut, proper_score
from pleached.resampling.nested import (
    NestedResult,
    OuterFold,
    nested,
    plan_folds,
)
from pleached.resampling.performance import Metrics, held_out_table, metrics_of, performance_of
from pleached.resampling.splits import shuffled_rows
from pleached.resampling.study import Study
from pleached.runtime.arrays import reuse_freed_memory
from pleached.runtime.memory import free_memory, require_memory
from pleached.runtime.run import Run, one_blas_thread
from pleached.runtime.threads import count_workers

_LEVEL = 0.05
_VC_EPSILON = 0.1


def compare(
    dataset: Dataset, options: ComparisonOptions, run: Run
) -> tuple[Comparison, Callable[[], Predictor]]:
    """The comparison on a dataset that is prepared for resampling, and a call to refit its best."""
    reuse_freed_memory()
    study = Study.of(dataset)
    plan = make_plan(study, options)
    run, tuning = _within_memory(study, plan, run), Tuning(study, plan.candidates, plan.metric)
    folds = outer_folds(study, plan, np.random.default_rng(run.seed))
    with one_blas_thread():
        result = nested(study, tuning, folds, run, "Comparing models")
        comparison = _described(dataset, plan, options.threshold, result)
        if isinstance(study.outcome, Categorical):
            choices = list(result.final.choices.values())
            comparison.figures["bias_variance"] = bias_variance_curves(study, plan, choices, run)
        if options.permutations:
            test = _permutation_test(plan, result, options.permutations, run)
            comparison = replace(comparison, permutation=test)
    return comparison, partial(tuning.refit, result.final, folds[-1].training)


def outer_folds(study: Study, plan: Plan, rng: np.random.Generator) -> list[OuterFold]:
    return plan_folds(study, plan.folds, plan.repeats, plan.inner_folds, 1, rng)


def _within_memory(study: Study, plan: Plan, run: Run) -> Run:
    """The run with fewer workers, if each one's fold would not fit in memory."""
    n_bytes = plan.bytes_per_fold(study)
    require_memory(n_bytes, "Comparing models", "give fewer rows, classes or models")
    n_fitting = max(free_memory() // n_bytes, 1)
    return run if count_workers(run.n_jobs) <= n_fitting else replace(run, n_jobs=n_fitting)


def _permutation_test(
    plan: Plan, result: NestedResult[Selection], n_permutations: int, run: Run
) -> Permutation:
    """One repeat of the whole procedure on shuffled outcomes, against the first real repeat."""
    selected, first = result.held_out(SELECTED), slice(len(result.splits) // plan.repeats)
    selected = replace(
        selected, splits=selected.splits[first], predictions=selected.predictions[first]
    )
    seeds = np.random.SeedSequence([run.seed, n_permutations]).spawn(n_permutations)
    shuffled = partial(_shuffled_losses, result.study, replace(plan, repeats=1))
    losses, errors = np.transpose(run.map("Shuffling the outcome", shuffled, seeds))
    n_as_good = np.count_nonzero(losses <= plan.metric.mean_loss(selected))
    return Permutation(
        n_permutations, (1 + int(n_as_good)) / (1 + n_permutations), float(errors.mean())
    )


def _shuffled_losses(study: Study, plan: Plan, seed: np.random.SeedSequence) -> tuple[float, float]:
    """By the plan's metric, and by the first that is reported."""
    rng, labels = (
        np.random.default_rng(seed),
        np.unique(study.outcome.values, return_inverse=True)[1],
    )
    donors = shuffled_rows(labels, units=study.dependence.units, seed=rng)
    study = replace(study, outcome=study.outcome.take_rows(donors))
    tuning, folds = Tuning(study, plan.candidates, plan.metric), outer_folds(study, plan, rng)[:-1]
    held_out = nested(study, tuning, folds, Run(), "").held_out(SELECTED)
    return plan.metric.mean_loss(held_out), proper_score(study.outcome).reported[0].mean_loss(
        held_out
    )


def _described(
    dataset: Dataset, plan: Plan, threshold: float, result: NestedResult[Selection]
) -> Comparison:
    study, final, metric = result.study, result.final, plan.metric
    selected, baseline = result.held_out(SELECTED), result.constant()
    performance, models = performance_of(selected, threshold), _family_scores(plan, result)
    has_covariates = any(each.name == COVARIATES.name and not each.failure for each in models)
    candidates = [choice.candidate for choice in final.choices.values()]
    groups = [own for each in candidates if each.groups for own in each.groups.members()]
    held = (final.choices[name].candidate.learner.rows_held for name in final.weights)
    return Comparison(
        models=models,
        selected=_with_choice(_score(SELECTED, selected, performance.metrics), final.winner),
        winner=final.winner.name,
        baseline=_score("baseline", baseline, metrics_of(baseline)),
        p_value_baseline=metric.p_value_worse(baseline, selected),
        classes=[str(label) for label in study.outcome.classes],
        confusion=performance.confusion,
        resampling=Resampling(
            study.n_rows,
            len(result.splits) // plan.repeats,
            plan.repeats,
            plan.inner_folds,
            sorted({candidate.n_features for candidate in plan.candidates} - {0}),
        ),
        capacity=_capacity(study),
        permutation=None,
        notes=plan.notes,
        metric=metric.name,
        p_value_covariates=metric.p_value_worse(result.held_out(COVARIATES.name), selected)
        if has_covariates
        else None,
        at_threshold=performance.at_threshold,
        groups=[tuple(study.table.names[member] for member in group) for group in groups],
        n_rows_held=min(max(held), study.n_rows),
        held_out=held_out_table(selected, dataset.sample_names),
        horizon=performance.horizon,
        figures=performance.figures,
    )


def _score(name: str, held_out: HeldOut, metrics: Metrics) -> ModelScore:
    if not isinstance(held_out.outcome, Categorical):
        return ModelScore(name, metrics=metrics)
    error, balanced = metrics[ERROR.name], BALANCED_ERROR.mean_loss(held_out)
    return ModelScore(
        name, error.value, error.low, error.high, balanced, metrics[AUC.name].value, metrics=metrics
    )


def _family_scores(plan: Plan, result: NestedResult[Selection]) -> list[ModelScore]:
    """The best first; last, those that failed in any fold."""
    final, metric = result.final, plan.metric
    failures = final.failures | {
        name: why
        for each in result.predictions
        for name, why in each.items()
        if isinstance(why, Failure)
    }
    held_out = {name: result.held_out(name) for name in plan.names if name not in failures}
    ranked = sorted(held_out, key=lambda name: metric.mean_loss(held_out[name]))
    wins, rows = Counter(selection.winner.name for selection in result.choices), []
    for name in ranked:
        # Two-sided, because which of the two is the best was read from the same losses.
        p_value = min(1.0, 2 * metric.p_value_worse(held_out[name], held_out[ranked[0]]))
        score = replace(
            _score(name, held_out[name], metrics_of(held_out[name])),
            p_value=p_value,
            tied_with_best=p_value > _LEVEL,
            times_selected=wins[name],
            weight=final.weights.get(name, 0.0),
        )
        rows.append(_with_choice(score, final.choices[name]))
    return rows + [
        ModelScore(name, failure=failures[name]) for name in plan.names if name in failures
    ]


def _with_choice(score: ModelScore, choice: Choice) -> ModelScore:
    candidate = choice.candidate
    return replace(score, n_features=candidate.n_features, setting=candidate.settings[0])


def _capacity(study: Study) -> Capacity | None:
    """The bound is a statement about two classes."""
    if study.outcome.n_outputs != 2:
        return None
    dimension = int(encoded_widths(study.n_levels).sum()) + 1
    bound = vc_bound(study.dependence.n_units, dimension, _VC_EPSILON)
    return Capacity(dimension, _VC_EPSILON, bound, vacuous=bound >= 1)
