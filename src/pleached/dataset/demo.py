"""A simulated cohort with planted effects, so that the product can be tried without a file."""

import numpy as np

from pleached.dataset.dataset import Dataset
from pleached.dataset.outcome import Categorical
from pleached.dataset.table import Column, Kind, Table

PLANTED = {
    ("dose", "weight"): "a product",
    ("age", "snp3"): "a corner: over 60 and GG",
    ("snp6", "snp7", "snp8"): "parity, with no effect of any part",
}

_N_PEOPLE, _N_SNPS, _N_MARKERS = 2000, 20, 7


def simulate_cohort(seed: int = 0) -> Dataset:
    """Who responds to a treatment, from age, dose, weight, genotypes and blood markers."""
    rng = np.random.default_rng(seed)
    age = rng.integers(25, 86, _N_PEOPLE)
    dose = rng.uniform(10, 90, _N_PEOPLE).round(1)
    weight = rng.normal(75, 12, _N_PEOPLE).round(1)
    frequencies = np.r_[np.full(8, 0.5), rng.uniform(0.1, 0.5, _N_SNPS - 8)]
    snps = rng.binomial(2, frequencies, (_N_PEOPLE, _N_SNPS))
    # The markers are correlated and two have curved effects, which other tools take for a pair.
    markers = rng.normal(size=(_N_PEOPLE, _N_MARKERS)) + rng.normal(size=(_N_PEOPLE, 1))
    logit = (
        0.02 * (dose - 50)
        + 0.004 * (dose - 50) * (weight - 75)
        + 3.5 * ((age > 60) & (snps[:, 2] == 2))
        + 1.6 * (snps[:, 5:8].sum(axis=1) % 2)
        + 0.9 * markers[:, 0]
        + 0.2 * markers[:, 1] ** 2
        - 1.6
    )
    responds = rng.logistic(size=_N_PEOPLE) < logit
    columns = [
        *map(Column, ("age", "dose", "weight")),
        *(Column(f"snp{n + 1}", Kind.GENOTYPE, ("AA", "AG", "GG")) for n in range(_N_SNPS)),
        *(Column(f"marker{n + 1}") for n in range(_N_MARKERS)),
    ]
    return Dataset(
        Table.from_values(np.c_[age, dose, weight, snps, markers], columns),
        Categorical("response", responds.astype(np.intp), ("no", "yes")),
        Table.without_columns(_N_PEOPLE),
    )
