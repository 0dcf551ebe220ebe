"""The permutation test: the whole nested procedure, run again on shuffled labels."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from pleached.comparison.design import Design
from pleached.comparison.plan import Plan
from pleached.comparison.results import Permutation
from pleached.comparison.tuning import Job, judge
from pleached.resampling.splits import cross_validation, shuffled_labels
from pleached.runtime.arrays import Codes
from pleached.runtime.parallel import run_each
from pleached.runtime.progress import Progress


class _Piece(NamedTuple):
    permutation: int
    labels: Codes
    job: Job


def permutation_test(
    design: Design,
    plan: Plan,
    observed: float,
    n_permutations: int,
    seed: int,
    n_jobs: int | None,
    progress: Progress,
) -> Permutation:
    """`observed` is the `selected` error of one repeat, which is what each permutation gets."""
    n_mistakes = np.zeros(n_permutations)
    pieces = _pieces(design, plan, n_permutations, seed)
    for permutation, count in run_each(partial(_count_mistakes, design, plan), pieces, n_jobs):
        n_mistakes[permutation] += count
        progress("Shuffling the labels", permutation, n_permutations)
    errors = n_mistakes / len(design.labels)
    p_value = (1 + np.count_nonzero(errors <= observed)) / (1 + n_permutations)
    return Permutation(n_permutations, float(p_value), float(errors.mean()))


def _pieces(design: Design, plan: Plan, n_permutations: int, seed: int) -> Iterator[_Piece]:
    rng = np.random.default_rng([seed, n_permutations])
    for permutation in range(n_permutations):
        labels = shuffled_labels(design.labels, units=design.units, seed=rng)
        for split in cross_validation(labels, plan.folds, units=design.units, seed=rng):
            yield _Piece(permutation, labels, Job(split, int(rng.integers(2**32))))


def _count_mistakes(design: Design, plan: Plan, piece: _Piece) -> tuple[int, int]:
    verdict = judge(design.relabelled(piece.labels), plan, piece.job)
    predicted = verdict.winners_answer().argmax(axis=1)
    return piece.permutation, int((predicted != piece.labels[piece.job.split.test]).sum())
