"""What the simulated tables are made from."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import expit

import pleached


@dataclass(frozen=True)
class Simulated:
    """A table, the sets that truly interact in it, and any options that its analysis needs."""

    X: Any
    y: np.ndarray
    truth: tuple[tuple[int, ...], ...] = ()
    options: dict[str, Any] = field(default_factory=dict)

    def search(self, **options):
        return pleached.find_interactions(self.X, self.y, **self.options, **options)

    def is_true(self, group):
        return any(set(group) <= set(whole) for whole in self.truth)


def chain(rng, n, p, rho):
    """Normal features, each correlated with the one before."""
    X = rng.normal(size=(p, n))
    for j in range(1, p):
        X[j] = rho * X[j - 1] + np.sqrt(1 - rho**2) * X[j]
    return X.T


def uniform(rng, n, p, low=-1):
    return rng.uniform(low, 1, (n, p))


def genotypes(rng, n, p, low=0.05, high=0.5):
    return rng.binomial(2, rng.uniform(low, high, p), (n, p)).astype(float)


def linked_genotypes(rng, n, p, rho):
    """Two haplotypes a person, along which neighbouring variants are correlated."""
    cuts = rng.uniform(0, 1.5, p)
    return sum(chain(rng, n, p, rho) > cuts for _ in range(2)).astype(float)


def additive(X):
    x = X.T
    return 2 * x[0] + x[1] ** 2 + np.sin(3 * x[2]) + 2 * (x[3] > 0.3) + abs(x[4]) + np.exp(x[5] / 2)


def with_noise(rng, mean, sd=0.5):
    return mean + sd * rng.normal(size=len(mean))


def as_resampled(rng, logit, shift=0.0):
    return (rng.random(len(logit)) < expit(logit - logit.mean() + shift)).astype(int)


def true_pairs(table):
    """For each pair, in the order of `triu_indices`, whether a true set contains it."""
    width = table.X.shape[1]
    return pair_scores(dict.fromkeys(table.truth, 1.0), width) > 0


def pair_scores(scores, width):
    """For each pair, the best score of any group that contains it; 0 if there is none."""
    best = np.zeros((width, width))
    for group, score in scores.items():
        best[np.ix_(group, group)] = np.maximum(best[np.ix_(group, group)], score)
    return best[np.triu_indices(width, 1)]


def evidence(result):
    """Each tested group's −log q; among those with q = 1, their order in the table."""
    tested = [group for group in result.searches[0].groups if group.q_value is not None]
    return {
        group.features: -np.log10(group.q_value + 1e-320) + 1e-6 / (1 + place)
        for place, group in enumerate(tested)
    }
