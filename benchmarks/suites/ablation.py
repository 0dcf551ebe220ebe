"""What trees, α, boxes and scans each add: the share of planted groups that are confirmed."""

from functools import partial

import numpy as np
from joblib import Parallel, delayed

from benchmarks.harness import print_table
from benchmarks.tables.parts import Simulated, uniform, with_noise
from benchmarks.tables.signals import parity
from pleached.dataset.prepare import as_dataset
from pleached.interactions.analysis import find
from pleached.interactions.questions import Options
from pleached.interactions.search.candidates import Sources
from pleached.runtime.run import Run

_TREES = partial(Sources, scans=False, boxes=False)
VARIANTS = {
    "scans": Sources(trees=False, boxes=False),
    "CART": _TREES(rit_alpha=-1.0),
    "trees, α 0.3": _TREES(rit_alpha=0.3),
    "trees, α 0.7": _TREES(rit_alpha=0.7),
    "trees, α 0.7, tree scope": _TREES(rit_alpha=0.7, rit_scope="tree"),
    "boxes": Sources(trees=False, scans=False),
    "scans + CART": Sources(boxes=False, rit_alpha=-1.0),
    "scans + α 0.7": Sources(boxes=False),
    "scans + boxes": Sources(trees=False),
    "all three": Sources(),
}


def _planted(width, order, function, size):
    def simulate(rng):
        X = uniform(rng, 2000, width)
        mean = size * function(X[:, :order]) + X[:, -3:].sum(axis=1)
        return Simulated(X, with_noise(rng, mean, 1), (tuple(range(order)),))

    return simulate


CASES = {
    "pair parity, 1,000 SNPs": lambda rng: parity(rng, 1000, 2, 0.9),
    "product triple, 100 features": _planted(100, 3, lambda X: X.prod(axis=1), 1.0),
    "product triple, 600 features": _planted(600, 3, lambda X: X.prod(axis=1), 4.0),
    "rare corner pair, 600 features": _planted(600, 2, lambda X: (X > 0.75).all(axis=1), 2.2),
    "corner triple, 600 features": _planted(600, 3, lambda X: (X > 0.4).all(axis=1), 2.2),
    "corner of four, 600 features": _planted(600, 4, lambda X: (X > 0.2).all(axis=1), 3.0),
}


def one_run(case, seed):
    table = CASES[case](np.random.default_rng(seed))
    dataset = as_dataset(table.X, table.y)
    searches = (find(dataset, Options(), Run(), sources=sources) for sources in VARIANTS.values())
    return [any(g.confirmed and g.features in table.truth for g in s.groups) for s in searches]


def main(runs: int = 20, jobs: int = -1):
    def row(case):
        found = np.mean(workers(delayed(one_run)(case, seed) for seed in range(runs)), axis=0)
        return case, *(f"{share:.0%}" for share in found)

    with Parallel(jobs) as workers:
        print_table(("Planted group", *VARIANTS), map(row, CASES))
