"""The outer loop: test each training fold's choices on rows that had no part in them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from pleached.comparison.design import Design
from pleached.comparison.knob_curves import knob_curves
from pleached.comparison.metrics import FALSE_POSITIVE_RATES, Examiner
from pleached.comparison.permutation import permutation_test
from pleached.comparison.plan import Plan, Request, make_plan
from pleached.comparison.results import Capacity, Comparison, ModelScore, Resampling
from pleached.comparison.scheduling import judge_all, workers_that_fit
from pleached.comparison.tuning import Choice, Job, Verdict, refit
from pleached.dataset.dataset import Dataset
from pleached.dataset.table import Table
from pleached.resampling.encoding import encoded_widths
from pleached.resampling.intervals import p_value_worse
from pleached.resampling.splits import Split, cross_validation
from pleached.resampling.vc import vc_bound
from pleached.runtime.arrays import Floats, reuse_freed_memory
from pleached.runtime.errors import InputError
from pleached.runtime.progress import Progress

_LEVEL = 0.05
_VC_EPSILON = 0.1
_MAX_ROC_CURVES = 12


@dataclass(frozen=True, eq=False)
class Winner:
    """The model that the inner folds pick on all the rows. `selected` estimates its error."""

    design: Design
    choice: Choice
    seed: int

    def probabilities(self, table: Table) -> Floats:
        """(rows, classes), for new rows of the features and then the covariates."""
        with threadpool_limits(1):
            everyone = np.arange(len(self.design.labels))
            (answer,) = refit(self.design, [self.choice], everyone, table, self.seed)
        if isinstance(answer, str):
            raise InputError(
                f"The model {self.choice.name} failed on the new rows ({answer}); choose another."
            )
        return np.exp(answer)


def compare(
    dataset: Dataset, request: Request, seed: int, n_jobs: int | None, progress: Progress
) -> tuple[Comparison, Winner]:
    """Compare families on a dataset that is prepared for resampling."""
    reuse_freed_memory()
    design = Design.of(dataset)
    plan = make_plan(design, request)
    n_jobs = workers_that_fit(design, plan, n_jobs)
    final_job, *jobs = plan_jobs(design, plan, seed)
    examiner = Examiner([job.split for job in jobs], design.labels, design.n_classes, design.units)
    # One BLAS thread a worker: more would fight over the cores, and change the sums' rounding.
    with threadpool_limits(1):
        final, *verdicts = judge_all(design, plan, [final_job, *jobs], n_jobs, progress)
        comparison = _mark(dataset, design, plan, examiner, final, verdicts)
        progress("Measuring bias and variance")
        curves = knob_curves(design, plan, final.choices, seed, n_jobs)
        comparison.figures["bias_variance"] = curves
        if request.permutations:
            mistakes = examiner.mistakes([verdict.winners_answer() for verdict in verdicts])
            observed = np.concatenate(mistakes[: comparison.resampling.folds]).mean()
            permutation = permutation_test(
                design, plan, observed, request.permutations, seed, n_jobs, progress
            )
            comparison = replace(comparison, permutation=permutation)
    return comparison, Winner(design, final.winner, final_job.seed)


def plan_jobs(design: Design, plan: Plan, seed: int) -> list[Job]:
    """Tuning on all the rows, which takes longest, and then each outer fold."""
    rng = np.random.default_rng(seed)
    splits = cross_validation(design.labels, plan.folds, plan.repeats, units=design.units, seed=rng)
    everyone = Split(np.arange(len(design.labels)), np.arange(0))
    return [Job(split, int(rng.integers(2**32))) for split in (everyone, *splits)]


def _mark(
    dataset: Dataset,
    design: Design,
    plan: Plan,
    examiner: Examiner,
    final: Verdict,
    verdicts: Sequence[Verdict],
) -> Comparison:
    winners = [verdict.winners_answer() for verdict in verdicts]
    log_shares = np.log(np.bincount(design.labels) / len(design.labels))
    majority = [np.broadcast_to(log_shares, answer.shape) for answer in winners]
    classes = [str(label) for label in dataset.outcome.classes]
    return Comparison(
        models=_mark_families(plan, examiner, final, verdicts),
        selected=_with_choice(examiner.mark("selected", winners), final.winner),
        winner=final.winner.name,
        baseline=examiner.mark("baseline", majority),
        p_value_baseline=p_value_worse(
            examiner.splits, examiner.mistakes(majority), examiner.mistakes(winners), design.units
        ),
        classes=classes,
        confusion=examiner.confusion(winners).tolist(),
        resampling=Resampling(
            len(design.labels),
            len(verdicts) // plan.repeats,
            plan.repeats,
            plan.inner_folds,
            sorted({trial.n_features for trial in plan.trials}),
        ),
        capacity=_capacity(design),
        permutation=None,
        notes=plan.notes,
        figures={"roc": _roc_curves(examiner, winners, classes)},
    )


def _mark_families(
    plan: Plan, examiner: Examiner, final: Verdict, verdicts: Sequence[Verdict]
) -> list[ModelScore]:
    """Lowest error first; last, those that failed in any fold."""
    failures = {name: why for each in (*verdicts, final) for name, why in each.failures.items()}
    answers = {
        name: [verdict.answers[name] for verdict in verdicts]
        for name in plan.names
        if name not in failures
    }
    scores = [examiner.mark(name, own) for name, own in answers.items()]
    scores.sort(key=lambda score: score.error or 0.0)
    choices = {choice.name: choice for choice in final.choices}
    wins = Counter(verdict.winner.name for verdict in verdicts)
    mistakes = [examiner.mistakes(answers[score.name]) for score in scores]
    rows = []
    for score, own in zip(scores, mistakes, strict=True):
        # Two-sided, because which of the two is the best was read from the same errors.
        p_value = min(1.0, 2 * p_value_worse(examiner.splits, own, mistakes[0], examiner.units))
        tested = replace(
            score, p_value=p_value, tied_with_best=p_value > _LEVEL, times_selected=wins[score.name]
        )
        rows.append(_with_choice(tested, choices[score.name]))
    failed = [ModelScore(name, failure=failures[name]) for name in plan.names if name in failures]
    return rows + failed


def _with_choice(score: ModelScore, choice: Choice) -> ModelScore:
    return replace(score, n_features=choice.trial.n_features, setting=choice.trial.settings[0])


def _roc_curves(
    examiner: Examiner, answers: Sequence[Floats], classes: Sequence[str]
) -> dict[str, Any]:
    sizes = np.bincount(examiner.labels)
    largest = sorted(examiner.positive_classes, key=lambda label: -sizes[label])[:_MAX_ROC_CURVES]
    return {
        "false_positive_rate": FALSE_POSITIVE_RATES.round(2),
        "curves": [
            {
                "class": classes[label],
                "auc": examiner.area(answers, label),
                "true_positive_rate": examiner.roc(answers, label).round(4),
            }
            for label in sorted(largest)
        ],
    }


def _capacity(design: Design) -> Capacity | None:
    """The bound is a statement about two classes."""
    if design.n_classes > 2:
        return None
    dimension = int(encoded_widths(design.n_levels).sum()) + 1
    n_independent = len(design.labels if design.units is None else np.unique(design.units))
    bound = vc_bound(n_independent, dimension, _VC_EPSILON)
    return Capacity(dimension, _VC_EPSILON, bound, vacuous=bound >= 1)
