"""Tables with planted groups."""

import numpy as np
from scipy.special import ndtr

from benchmarks.tables.parts import Simulated, as_resampled, chain, genotypes, uniform, with_noise

PAPER_TRUTH = ((3, 4), (5, 6, 7))


def paper_function(X):
    """Gromakov and Lange's test function."""
    x = X.T
    return 2 * x[0] + 3 * x[1] ** 2 + np.sin(x[2]) + 5 * x[3] * x[4] + 4 * x[5:8].prod(0) + x[8] / 2


def paper(rng, X, sd=0.5):
    return Simulated(X, with_noise(rng, paper_function(X), sd), PAPER_TRUTH)


def paper_classes(rng):
    X = uniform(rng, 3000, 50)
    return Simulated(X, as_resampled(rng, paper_function(X)), PAPER_TRUTH)


def rules(rng):
    X = uniform(rng, 2000, 50)
    mean = 2.0 * (X[:, :2] > 0).all(axis=1) + 2.0 * (X[:, 2:5] > 0).all(axis=1)
    return Simulated(X, with_noise(rng, mean), ((0, 1), (2, 3, 4)))


def drugs(rng):
    doses = rng.choice([0, 0, 0.25, 1, 4], (600, 20))
    effect = (doses / (doses + 1)).T
    mean = effect[:8].sum(axis=0) + 2 * effect[0] * effect[1] - 2 * effect[2] * effect[9]
    return Simulated(doses, with_noise(rng, mean, 0.3), ((0, 1), (2, 9)))


def kinked(rng):
    """No basis fits these exactly, and what is left shows through the members' neighbours."""
    X = chain(rng, 3000, 10, 0.8)
    mean = 2.0 * ((X[:, 1] > 0.4) & (X[:, 5] < -0.2)) + abs(X[:, 3] * X[:, 8]) + X[:, 0]
    return Simulated(X, with_noise(rng, mean, 0.1), ((1, 5), (3, 8)))


def parity(rng, p, order, strength):
    X = genotypes(rng, 1600, p)
    X[:, :order] = rng.binomial(2, 0.5, (1600, order))
    logit = strength * (X[:, :order].sum(axis=1) % 2)
    return Simulated(X, as_resampled(rng, logit), (tuple(range(order)),))


SIGNALS = {
    "reference": lambda rng: paper(rng, uniform(rng, 2000, 10)),
    "reference, positive": lambda rng: paper(rng, uniform(rng, 2000, 10, 0), 0.2),
    "reference, correlated": lambda rng: paper(rng, 2 * ndtr(chain(rng, 2000, 30, 0.7)) - 1),
    "reference, 200 features": lambda rng: paper(rng, uniform(rng, 2000, 200)),
    "reference, 500 × 3,000": lambda rng: paper(rng, uniform(rng, 500, 3000)),
    "reference, two classes": paper_classes,
    "rules": rules,
    "drugs": drugs,
    "kinks, correlated, little noise": kinked,
    "pair in 1,000 SNPs": lambda rng: parity(rng, 1000, 2, 1.2),
    "triple in 100 SNPs": lambda rng: parity(rng, 100, 3, 1.4),
}
