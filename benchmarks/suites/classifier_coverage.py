"""How often `selected`'s 95% interval covers the true error of the model that is refitted.

Each run draws a sample, compares every family with default settings, and measures the winner on
fresh rows. Run r always draws the same sample, so a long simulation can be done in pieces.
"""

from functools import partial

import numpy as np

from benchmarks.harness import Log, print_table, resumed
from pleached import compare_classifiers
from pleached.resampling.intervals import wilson_interval

N_FRESH = 5_000


def shifted(rng, n_rows, n_features, n_shifted, distance, shares=(0.5, 0.5), correlation=0.0):
    """Gaussian classes; each but the first is `distance` away along features of its own."""
    labels = rng.choice(len(shares), n_rows, p=shares)
    X = np.sqrt(1 - correlation) * rng.normal(size=(n_rows, n_features))
    X += np.sqrt(correlation) * rng.normal(size=(n_rows, 1))
    for label in range(1, len(shares)):
        own = slice((label - 1) * n_shifted, label * n_shifted)
        X[labels == label, own] += distance / np.sqrt(n_shifted)
    return X, labels


def product(rng, n_rows):
    X = rng.normal(size=(n_rows, 6))
    return X, (4 * X[:, 0] * X[:, 1] + X[:, 2] > rng.logistic(size=n_rows)).astype(int)


def gaussians(**settings):
    return partial(shifted, **settings)


KINDS = {
    "40 × 10, weak": (40, gaussians(n_features=10, n_shifted=3, distance=1.2)),
    "50 × 100, noise": (50, gaussians(n_features=100, n_shifted=1, distance=0)),
    "60 × 1,000, 20 shifted": (60, gaussians(n_features=1000, n_shifted=20, distance=3.5)),
    "60 × 12, three classes": (
        60,
        gaussians(n_features=12, n_shifted=3, distance=2.5, shares=(0.4, 0.3, 0.3)),
    ),
    "80 × 12, strong": (80, gaussians(n_features=12, n_shifted=4, distance=3.5)),
    "100 × 12, correlated, 25% cases": (
        100,
        gaussians(n_features=12, n_shifted=3, distance=1.5, shares=(0.75, 0.25), correlation=0.5),
    ),
    "150 × 6, a product": (150, product),
    "300 × 10, moderate": (300, gaussians(n_features=10, n_shifted=5, distance=2)),
}


def run(number):
    kind = list(KINDS)[number % len(KINDS)]
    n_rows, draw = KINDS[kind]
    rng = np.random.default_rng(number)
    result = compare_classifiers(*draw(rng, n_rows), n_jobs=1)
    fresh, truth = draw(rng, N_FRESH)
    true_error, selected = float(np.mean(result.predict(fresh) != truth)), result.selected
    binomial = wilson_interval(selected.error, n_rows)
    return {
        "run": number,
        "kind": kind,
        "covered": selected.error_low <= true_error <= selected.error_high,
        "width": (selected.error_high - selected.error_low) / (binomial.high - binomial.low),
        "estimate": selected.error,
        "true_error": true_error,
    }


def summary(name, records):
    means = [
        np.mean([each[key] for each in records]) for key in ("covered", "estimate", "true_error")
    ]
    width = np.median([each["width"] for each in records])
    return [
        name,
        len(records),
        f"{means[0]:.1%}",
        f"{width:.2f}",
        f"{means[1]:.3f}",
        f"{means[2]:.3f}",
    ]


def main(runs: int = 200, jobs: int = 2, log: Log = None):
    records = resumed(run, runs, jobs, log)
    by_kind = {kind: [each for each in records if each["kind"] == kind] for kind in KINDS}
    print_table(
        ["data", "runs", "covered", "median width ÷ binomial", "mean estimate", "mean true error"],
        [summary(name, own) for name, own in (by_kind | {"all": records}).items() if own],
    )
