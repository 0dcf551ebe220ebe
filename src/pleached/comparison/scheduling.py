"""Sharing the training folds out among the workers."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from pleached.comparison.design import Design
from pleached.comparison.plan import Plan
from pleached.comparison.tuning import Job, Verdict, judge
from pleached.runtime.memory import free_memory, require_memory
from pleached.runtime.parallel import count_at_once, run_each
from pleached.runtime.progress import Progress
from pleached.runtime.threads import count_workers, even_ranges

# Families differ in cost, so one piece for each worker would leave most of them waiting.
_LAST_PIECES_PER_WORKER = 2


class _Piece(NamedTuple):
    """The job at `place`, for some of the families."""

    place: int
    job: Job
    plan: Plan


def workers_that_fit(design: Design, plan: Plan, n_jobs: int | None) -> int | None:
    """`n_jobs`, or fewer if each one's fold would not fit in memory."""
    n_bytes = plan.bytes_per_job(design)
    require_memory(n_bytes, "Comparing classifiers", "give fewer rows, classes or models")
    n_fitting = max(free_memory() // n_bytes, 1)
    return n_jobs if count_workers(n_jobs) <= n_fitting else n_fitting


def judge_all(
    design: Design, plan: Plan, jobs: Sequence[Job], n_jobs: int | None, progress: Progress
) -> list[Verdict]:
    """Each job's verdict. A family's scores do not depend on which others share its piece."""
    pieces = _divide(plan, jobs, max(count_at_once(n_jobs), 1))
    parts: list[list[Verdict]] = [[] for _ in jobs]
    progress("Comparing classifiers", 0, len(pieces))
    for done, verdict in enumerate(run_each(partial(_judge_piece, design), pieces, n_jobs)):
        parts[pieces[done].place].append(verdict)
        progress("Comparing classifiers", done + 1, len(pieces))
    return [Verdict.of_all(own[::-1]) for own in parts]


def _divide(plan: Plan, jobs: Sequence[Job], n_workers: int) -> list[_Piece]:
    """Whole jobs, in which the families share most work, but for the workers' last round."""
    if n_workers == 1:
        return [_Piece(place, job, plan) for place, job in enumerate(jobs)]
    n_whole = (len(jobs) - 1) // n_workers * n_workers
    pieces = [_Piece(place, jobs[place], plan) for place in range(n_whole)]
    names, n_last = plan.names, len(jobs) - n_whole
    n_parts = min(-(-_LAST_PIECES_PER_WORKER * n_workers // n_last), len(names))
    # The registry ends with the slowest families, which should start first.
    for part in reversed(even_ranges(len(names), n_parts)):
        own = names[part.start : part.stop]
        trials = tuple(trial for trial in plan.trials if trial.family.name in own)
        pieces += [
            _Piece(place, jobs[place], replace(plan, trials=trials))
            for place in range(n_whole, len(jobs))
        ]
    return pieces


def _judge_piece(design: Design, piece: _Piece) -> Verdict:
    return judge(design, piece.plan, piece.job)
