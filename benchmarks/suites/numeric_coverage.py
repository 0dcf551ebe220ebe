"""How often the 95% intervals for a number cover the true R² and RMSE of the refitted model.

Each run draws a sample, compares every family with default settings, and measures the selected
model on fresh rows.
"""

from functools import partial

import numpy as np

from benchmarks.harness import Log, print_table, resumed
from pleached import compare_models

N_FRESH = 5_000


def linear(rng, n_rows, n_features, n_active, r2, correlation=0.0, noise=None):
    X = np.sqrt(1 - correlation) * rng.normal(size=(n_rows, n_features))
    X += np.sqrt(correlation) * rng.normal(size=(n_rows, 1))
    signal = X[:, :n_active].sum(axis=1) / np.sqrt(n_active * (1 + (n_active - 1) * correlation))
    errors = noise(rng, X) if noise else rng.normal(size=n_rows)
    return X, np.sqrt(r2) * signal + np.sqrt(1 - r2) * errors


def curved(rng, n_rows):
    X = rng.normal(size=(n_rows, 6))
    return X, X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) + rng.normal(0, 0.7, n_rows)


def heavy(rng, X):
    return rng.standard_t(5, len(X)) / np.sqrt(5 / 3)


def skewed(rng, X):
    return (rng.exponential(size=len(X)) - 1) * np.exp(0.3 * X[:, 0])


def kind(*shape, **settings):
    return lambda rng, n_rows: partial(linear, rng, n_rows)(*shape, **settings)


KINDS = {
    "40 × 10, weak": (40, kind(10, 3, 0.25)),
    "50 × 100, noise": (50, kind(100, 1, 0.0)),
    "60 × 1,000, 3 active": (60, kind(1000, 3, 0.7)),
    "80 × 12, strong": (80, kind(12, 4, 0.95)),
    "100 × 30, correlated, heavy tails": (100, kind(30, 5, 0.5, 0.5, heavy)),
    "120 × 8, skewed and uneven noise": (120, kind(8, 3, 0.4, noise=skewed)),
    "150 × 6, a product and a wave": (150, curved),
    "300 × 10, noise": (300, kind(10, 1, 0.0)),
}


def checked(model, metrics, X, y):
    """Whether each interval covers; the estimated R²; and the true one."""
    squared = np.mean(np.square(model.predict(X) - y))
    truth = {"r2": 1 - squared / y.var(), "rmse": np.sqrt(squared)}
    covered = [metrics[name].low <= value <= metrics[name].high for name, value in truth.items()]
    return *covered, metrics["r2"].value, truth["r2"]


def run(number):
    (n_rows, draw), rng = list(KINDS.values())[number % len(KINDS)], np.random.default_rng(number)
    sample, fresh = draw(rng, n_rows), draw(rng, N_FRESH)
    result = compare_models(*sample, n_jobs=1)
    return [*map(float, checked(result.model, result.selected.metrics, *fresh))]


def row(name, records):
    r2, rmse, estimate, truth = records.mean(axis=0)
    return name, len(records), f"{r2:.1%}", f"{rmse:.1%}", f"{estimate:.3f}", f"{truth:.3f}"


def main(runs: int = 200, jobs: int = 2, log: Log = None):
    records = np.array(resumed(run, runs, jobs, log))
    rows = [row(name, records[place :: len(KINDS)]) for place, name in enumerate(KINDS)]
    header = "Data", "Runs", "R² covered", "RMSE covered", "Mean R²", "Mean true R²"
    print_table(header, [*rows, row("all", records)])
