"""The path statistic on the paper's function: 2,000 rows, ten features, noise 0.5."""

from functools import partial
from statistics import median
from time import perf_counter

import numpy as np

from benchmarks.harness import print_table
from benchmarks.tree_shapes import PAPER_SETS, paper_function
from pleached.dataset.prepare import as_dataset
from pleached.glm.likelihoods import Gaussian
from pleached.interactions.paths import N_MODELS, average, null_of, rank_by_paths, tune_model
from pleached.interactions.questions import Options
from pleached.runtime.run import Run, run_each
from pleached.trees.binning import Sample

_PARTS = ("procedure", "null", "alpha")
_ORDERS = range(2, 4)
_NO_NOMINAL = np.zeros(10, bool)


def main(
    part: list[str] = _PARTS,
    seeds: int = 20,
    alpha: list[float] = (-1, 0.3, 0.6, 0.9),
    jobs: int = -1,
):
    """`procedure` runs all of it, `null` does so without the interactions, `alpha` fixes α."""
    if "procedure" in part:
        _report_procedure(seeds, jobs, interactions=True)
    if "null" in part:
        _report_procedure(seeds, jobs, interactions=False)
    if "alpha" in part:
        header = [
            "α",
            *(f"{what} {planted}" for planted in PAPER_SETS for what in ("first:", "lead:")),
        ]
        print_table(header, (_fixed_alpha_row(value, seeds, jobs) for value in alpha))


def _table(seed, interactions=True):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (2000, 10))
    return X, paper_function(X, interactions) + rng.normal(0, 0.5, len(X))


def _lead(scores, planted):
    """The planted set's score over that of the best other set of its order."""
    others = (s for found, s in scores.items() if len(found) == len(planted) and found != planted)
    return scores.get(planted, 0) / max(others)


def _report_procedure(n_seeds, n_jobs, interactions):
    rankings, seconds = [], []
    for seed in range(n_seeds):
        X, y = _table(seed, interactions)
        start = perf_counter()
        null = null_of(as_dataset(X, y), Gaussian(y[None]), Options(max_order=3), Run(0, n_jobs))
        rankings.append(
            rank_by_paths(X, _NO_NOMINAL, y, 0, null, max_order=3, run=Run(seed, n_jobs))
        )
        seconds.append(perf_counter() - start)

    def row(planted):
        lists = [set(ranking.selected(len(planted))) for ranking in rankings]
        true = {planted} if interactions else set()
        return [
            planted,
            sum(_lead(ranking.scores, planted) > 1 for ranking in rankings),
            sum(planted in selected for selected in lists),
            sum(bool(selected - true) for selected in lists),
        ]

    print(f"\n{n_seeds} seeds {'with' if interactions else 'without'} the interactions")
    header = [
        "set",
        "first in its order",
        "passes the threshold",
        "a false set of its order passes",
    ]
    print_table(header, map(row, PAPER_SETS))
    print(f"Chosen α: {sorted(ranking.rit_alpha for ranking in rankings)}")
    print(f"Median time: {median(seconds):.1f} s\n")


def _fixed_alpha_row(alpha, n_seeds, n_jobs):
    leads = []
    for seed in range(n_seeds):
        X, y = _table(seed)
        tune = partial(tune_model, Sample.of(X, _NO_NOMINAL, y, 0), alpha, _ORDERS)
        models = list(run_each(tune, np.random.SeedSequence(seed).spawn(N_MODELS), n_jobs))
        leads.append([_lead(average(models, _ORDERS), planted) for planted in PAPER_SETS])
    row = ["CART" if alpha < 0 else alpha]
    for of_set in np.transpose(leads):
        row += [f"{(of_set > 1).sum()} of {n_seeds}", f"{np.median(of_set):.2f}"]
    return row
