"""Tables with no interaction to report, laid out as real studies are."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from benchmarks.tables.parts import Simulated, additive, as_resampled, chain, genotypes, with_noise


def _two_ancestries(rng, n=4000, p=200):
    ancestry = rng.integers(2, size=n)
    frequencies = rng.uniform(0.05, 0.7, (2, p))
    snps = rng.binomial(2, frequencies[ancestry]).astype(float)
    return pd.DataFrame(snps).add_prefix("snp"), pd.DataFrame({"ancestry": ancestry})


def exposure_by_ancestry(rng):
    X, covariates = _two_ancestries(rng)
    X["E"], ancestry = rng.normal(size=len(X)), covariates.ancestry
    y = with_noise(rng, (0.5 * ancestry + X.E * (0.2 + 0.8 * ancestry)).to_numpy(), 1)
    return Simulated(X, y, options={"exposure": "E", "covariates": covariates})


def variant_by_ancestry(rng):
    X, covariates = _two_ancestries(rng)
    y = with_noise(rng, (covariates.ancestry * (0.5 + 1.5 * X.snp0)).to_numpy(), 1)
    return Simulated(X, y, options={"covariates": covariates, "max_order": 2})


def series(rng, n, p, rho):
    """Independent columns, in each of which a row goes with the one before."""
    return lfilter([np.sqrt(1 - rho**2)], [1, -rho], rng.normal(size=(n + 200, p)), axis=0)[200:]


def daily_series(rng, rho):
    columns = series(rng, 730, 9, rho)
    return Simulated(columns[:, :8], columns[:, 8])


def selective_genotyping(rng):
    """Half of the markers were typed only in the fifths with the most extreme outcomes."""
    X = (chain(rng, 500, 30, 0.7) > 0).astype(float)
    y = with_noise(rng, X[:, [2, 9, 21]] @ [1.0, 0.8, 0.6], 1)
    low, high = np.quantile(y, [0.2, 0.8])
    X[(y > low) & (y < high), 1::2] = np.nan
    return Simulated(X, y)


def graded(rng, score, n_classes):
    return pd.qcut(score + rng.logistic(size=len(score)), n_classes, labels=False) + 1


def ordered_score(rng):
    X = chain(rng, 600, 10, 0.5)
    return Simulated(X, graded(rng, additive(X) / 2, 10))


def saturating_classes(rng):
    X = 1.5 * rng.normal(size=(3000, 6))
    return Simulated(
        X, pd.qcut(with_noise(rng, np.tanh(X[:, :3].sum(axis=1)), 0.3), 3, labels=False)
    )


def trial(rng, modification=0.0):
    """A randomised treatment, T, and ten markers, of which the first may modify its effect."""
    X = pd.DataFrame(rng.normal(size=(800, 10))).add_prefix("m").assign(T=rng.integers(2, size=800))
    logit = (-0.4 * X["T"] + (0.3 + modification * X["T"]) * X.m0 + 0.5 * X.m1).to_numpy()
    return Simulated(X, as_resampled(rng, logit, logit.mean() - 0.3), options={"exposure": "T"})


def candidates(rng):
    X = chain(rng, 1000, 12, 0.7)
    asked = [(0, 1), (1, 2), (0, 3), (4, 5), (6, 7), (0, 1, 2)]
    return Simulated(X, with_noise(rng, additive(X)), options={"candidates": asked})


def feature_sets(rng):
    X = pd.DataFrame(genotypes(rng, 1500, 60)).add_prefix("snp")
    genes = {f"gene{g}": list(X.columns[5 * g : 5 * g + 5]) for g in range(12)}
    y = with_noise(rng, 0.4 * X.iloc[:, ::7].sum(axis=1).to_numpy(), 1)
    return Simulated(X, y, options={"feature_sets": genes})


def unlabelled_plates(rng):
    """Each plate of 24 wells shifts the features and the outcome, and no column names it."""
    plate = np.repeat(np.arange(50), 24)
    X = chain(rng, 1200, 12, 0.4) + 0.8 * rng.normal(size=(50, 12))[plate]
    return Simulated(X, with_noise(rng, additive(X) + rng.normal(size=50)[plate]))


def siblings(rng):
    """Sibships of four share their parents' alleles and a home."""
    family = np.repeat(np.arange(400), 4)
    parents = rng.random((2, 2, 400, 60)) < rng.uniform(0.1, 0.5, 60)
    passed_on = (np.where(rng.random((1600, 60)) < 0.5, *parent[:, family]) for parent in parents)
    X = sum(passed_on).astype(float)
    y = with_noise(rng, 0.3 * X[:, :8].sum(axis=1) + rng.normal(size=400)[family], 0.7)
    return Simulated(X, y, options={"units": family})


def cases_then_controls(rng):
    """The cases of a rare disease, followed by as many controls."""
    X = chain(rng, 20_000, 15, 0.6)
    y = as_resampled(rng, additive(X) / 2, -5)
    rows = np.r_[np.flatnonzero(y), np.flatnonzero(y == 0)[: y.sum()]]
    return Simulated(X[rows], y[rows])


def detection_limits(rng):
    """Up to half of each assay's values are recorded as half of its limit."""
    X = np.exp(chain(rng, 800, 20, 0.6))
    limits = np.exp(rng.uniform(-1.5, 0, 20))
    X = np.where(limits > X, limits / 2, X)
    return Simulated(X, with_noise(rng, np.log(X[:, :5]).sum(axis=1), 1))


def three_arms_at_many_sites(rng):
    """The arms differ in size and in noise, and the sites in their patients and their response."""
    site, arm = rng.integers(8, size=900), rng.choice(3, 900, p=[0.5, 0.35, 0.15])
    X = chain(rng, 900, 12, 0.4) + 0.6 * rng.normal(size=(8, 12))[site]
    y = X[:, 0] + X[:, 1] + rng.normal(size=(8, 3))[site, arm] + (1 + arm) * rng.normal(size=900)
    table = pd.DataFrame(X).assign(arm=np.array(["placebo", "low", "high"])[arm])
    sites = pd.DataFrame({"site": [f"site {number}" for number in site]})
    return Simulated(table, y, options={"exposure": "arm", "covariates": sites})


def unlabelled_litters(rng):
    """Litters of 3 to 14 pups are listed one after another, and resemble each other."""
    litter = np.repeat(np.arange(150), rng.integers(3, 15, 150))
    X = chain(rng, len(litter), 10, 0.3) + rng.normal(size=(150, 10))[litter]
    return Simulated(
        X, as_resampled(rng, X[:, 0] - X[:, 1] / 2 + 1.5 * rng.normal(size=150)[litter])
    )


DESIGNS = {
    "exposure's effect differs by ancestry": exposure_by_ancestry,
    "variant's effect differs by ancestry": variant_by_ancestry,
    "daily series, autocorrelation 0.8": lambda rng: daily_series(rng, 0.8),
    "daily series, autocorrelation 0.95": lambda rng: daily_series(rng, 0.95),
    "selective genotyping": selective_genotyping,
    "score from 1 to 10": ordered_score,
    "three classes, saturating link": saturating_classes,
    "trial, with --exposure": trial,
    "with --candidates": candidates,
    "with --feature-sets": feature_sets,
    "unlabelled plates": unlabelled_plates,
    "siblings": siblings,
    "cases, then controls": cases_then_controls,
    "detection limits": detection_limits,
    "three arms at many sites": three_arms_at_many_sites,
    "unlabelled litters": unlabelled_litters,
}
