"""How often a group is reported where there is none, and how many are false beside true ones."""

from time import perf_counter
from typing import Annotated
from zlib import crc32

import numpy as np
import typer
from joblib import Parallel, delayed

from benchmarks.harness import print_table
from benchmarks.tables.designs import DESIGNS
from benchmarks.tables.nulls import LARGE_NULLS, NULLS
from benchmarks.tables.signals import SIGNALS

KINDS = NULLS | DESIGNS | LARGE_NULLS | SIGNALS


def one_run(kind, seed):
    """How many groups were false, how many were reported, and how many planted ones were found."""
    table = KINDS[kind](np.random.default_rng([crc32(kind.encode()), seed]))
    findings = table.search(n_jobs=1).findings
    if kind.endswith(" link"):
        findings = [group for group in findings if not group.explained_by_scale]
    groups = [group.features for group in findings]
    return sum(not table.is_true(g) for g in groups), len(groups), len(set(groups) & {*table.truth})


def main(
    kinds: Annotated[list[str] | None, typer.Argument(help="Parts of kinds' names.")] = None,
    runs: Annotated[int, typer.Option(help="A fifth of this for large tables and signals.")] = 200,
    first_seed: int = 0,
    jobs: int = -1,
):
    chosen = [kind for kind in KINDS if not kinds or any(part in kind for part in kinds)]
    pooled = np.zeros(2, int)

    def row(kind):
        count, start = runs if kind in NULLS | DESIGNS else runs // 5, perf_counter()
        seeds = range(first_seed, first_seed + count)
        false, reported, found = np.transpose(workers(delayed(one_run)(kind, s) for s in seeds))
        seconds = f"{(perf_counter() - start) / count:.2f}"
        if kind in SIGNALS:
            planted = len(SIGNALS[kind](np.random.default_rng(0)).truth) * count
            share = f"{np.mean(false / np.maximum(reported, 1)):.1%}"
            return (
                f"planted: {kind}",
                f"{np.sum(false > 0)} of {count}",
                share,
                f"{found.sum()} of {planted}",
                seconds,
            )
        pooled[:] += np.sum(false > 0), count
        return kind, f"{np.sum(false > 0)} of {count}", "", "", seconds

    with Parallel(jobs) as workers:
        header = "Table", "Runs with a false group", "Mean false share", "Found", "Seconds a run"
        print_table(header, map(row, chosen))
    if pooled[1]:
        print(
            f"\nPooled, with none planted: {pooled[0]} of {pooled[1]}, {pooled[0] / pooled[1]:.1%}"
        )
