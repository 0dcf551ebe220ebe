"""Simulated cohorts with censored times: with and without features that interact."""

from functools import partial

import numpy as np
from scipy.special import ndtri
from sklearn.datasets import load_breast_cancer


def censored(rng, times, share=0.4, scale=1.0):
    """As a structured array, with about this share censored at uniform times."""
    ends = rng.uniform(size=len(times)) * scale
    ends *= np.quantile(times / ends, 1 - share)
    return np.rec.fromarrays([times <= ends, np.minimum(times, ends)], names="event,time")


def mixed(rng, n_rows, n_columns=12):
    """Correlated normals, of which every fourth is made a yes or no."""
    X = 0.9 * rng.normal(size=(n_rows, n_columns)) + 0.45 * rng.normal(size=(n_rows, 1))
    X[:, 3::4] = X[:, 3::4] > 0.3
    return X


def additive(X):
    return 0.7 * X[:, 0] + 0.5 * X[:, 1] + 0.3 * (X[:, 2] ** 2).clip(0, 4) + 0.8 * X[:, 3]


def weibull(rng, scores):
    return (rng.exponential(size=len(scores)) * np.exp(-scores)) ** (1 / 1.5)


def proportional(rng, n_rows=1000, n_columns=12, share=0.4):
    X = mixed(rng, n_rows, n_columns)
    return X, censored(rng, weibull(rng, additive(X)), share), {}


def censored_by_features(rng):
    X = mixed(rng, 1000)
    scale = np.exp(0.8 * X[:, 0] * X[:, 4] - X[:, 1])
    return X, censored(rng, weibull(rng, additive(X)), 0.5, scale), {}


def tied(rng):
    """Six visits."""
    X, y, _ = proportional(rng)
    y["time"] = 1 + np.quantile(y["time"], np.arange(1, 6) / 6).searchsorted(y["time"])
    return X, y, {}


def frailty(rng):
    X = mixed(rng, 3000)
    scores = 1.5 * additive(X) + np.log(rng.gamma(1, 1, len(X)))
    return X, censored(rng, weibull(rng, scores), 0.75), {}


def accelerated(rng):
    """Log-normal times."""
    X = mixed(rng, 3000)
    return X, censored(rng, np.exp(rng.normal(size=len(X)) - 1.3 * additive(X)), 0.75), {}


def crossing(rng):
    """One feature harms early and protects late, and another's effect fades."""
    X = mixed(rng, 1500)
    early, late = np.exp(additive(X) + X[:, 7]), np.exp(additive(X) - X[:, 7] - 0.5 * X[:, 1])
    lived, turn = rng.exponential(size=len(X)), 0.15
    times = np.where(lived < turn * early, lived / early, turn + (lived - turn * early) / late)
    return X, censored(rng, times, 0.3), {}


def clustered(rng):
    """150 families of six, alike in their features and in their frailty."""
    families = np.arange(900) // 6
    X = 0.7 * (mixed(rng, 150)[families] + mixed(rng, 900))
    scores = additive(X) + 0.7 * rng.normal(size=150)[families]
    return X, censored(rng, weibull(rng, scores)), {"units": families}


def real_features(rng):
    """Thirty skewed and closely related measurements of 569 tumours."""
    X = load_breast_cancer().data
    chosen = X[:, rng.choice(X.shape[1], 4, replace=False)]
    scores = 0.4 * ndtri((chosen.argsort(0).argsort(0) + 0.5) / len(X)).sum(axis=1)
    return X, censored(rng, weibull(rng, scores)), {}


def trial(rng):
    """A treatment whose benefit comes late, and is the same for all."""
    X = mixed(rng, 1200)
    X[:, 11] = rng.integers(2, size=len(X))
    lived = rng.exponential(size=len(X)) * np.exp(-additive(X))
    times = lived + 2 * X[:, 11] * np.maximum(lived - 0.3, 0)
    return X, censored(rng, times), {"exposure": 11}


NULLS = {
    "heavy censoring (90%)": partial(proportional, n_rows=2000, share=0.9),
    "censoring that depends on features": censored_by_features,
    "few events (40)": partial(proportional, n_rows=200, share=0.8),
    "many ties": tied,
    "frailty": frailty,
    "accelerated failure times": accelerated,
    "crossing hazards": crossing,
    "clusters": clustered,
    "wide (200 × 1,000)": partial(proportional, n_rows=200, n_columns=1000),
    "real features": real_features,
    "a late benefit, as the exposure": trial,
}


def planted(rng, n_rows, form, size, n_columns=20):
    """The first two features interact, and the first and third have effects of their own."""
    X = rng.normal(size=(n_rows, n_columns))
    members = X[:, :2] if form == "product" else 1.0 * (X[:, :2] > 0)
    scores = 0.4 * X[:, 0] + 0.5 * X[:, 2] + size * members.prod(axis=1)
    return X, censored(rng, weibull(rng, scores)), members
