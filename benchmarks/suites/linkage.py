"""How often one untyped, additive variant gives a confirmed group among its neighbours."""

import msprime
import numpy as np
from joblib import Parallel, delayed

from benchmarks.harness import print_table
from pleached import find_interactions
from pleached.dataset.genotypes import genotype_column
from pleached.dataset.table import Table

N_PEOPLE, N_TYPED, LENGTH, SHARE = 5_000, 40, 400_000, 0.15


def run(seed):
    """Whether a group is confirmed, and whether one passed its test."""
    settings = {"population_size": 10_000, "recombination_rate": 1e-8, "random_seed": seed + 1}
    trees = msprime.sim_ancestry(N_PEOPLE, sequence_length=LENGTH, **settings)
    trees = msprime.sim_mutations(trees, 5e-9, model="binary", random_seed=seed + 1)
    calls, rng = (
        trees.genotype_matrix().reshape(-1, N_PEOPLE, 2).sum(axis=2),
        np.random.default_rng(seed),
    )
    common = np.flatnonzero(np.abs(calls.mean(axis=1) - 1) < 0.9)
    untyped, *typed = rng.choice(common, N_TYPED + 1, replace=False)
    y = calls[untyped] / calls[untyped].std() * np.sqrt(SHARE / (1 - SHARE)) + rng.normal(
        size=N_PEOPLE
    )
    loci = (f"1:{trees.sites_position[site] + 1:.0f}" for site in typed)
    columns = [genotype_column(locus, "A", "G", locus) for locus in loci]
    result = find_interactions(Table.from_values(1.0 * calls[typed].T, columns), y, n_jobs=1)
    return bool(result.groups), bool(result.groups) or result.table.linked.notna().any()


def main(runs: int = 200, jobs: int = 2):
    counts = np.sum(Parallel(jobs)(map(delayed(run), range(runs))), axis=0)
    print_table(
        ("Runs", "With a confirmed group", "With one that passed its test"), [(runs, *counts)]
    )
