"""The entropy tree, the perceptron and the Dask transport, beside the libraries' own.

Each model fits and scores the comparison's whole grid of settings on one split.
"""

import warnings
from unittest.mock import patch

import numpy as np
from joblib import Parallel, delayed, parallel_config
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier

from benchmarks.harness import print_table, race
from benchmarks.suites.classifiers import simulate
from pleached import compare_classifiers
from pleached.dataset.outcome import Categorical
from pleached.learners.learner import TrainingSet
from pleached.learners.registry import find_learners
from pleached.runtime.run import one_blas_thread

SHAPES = ("60x250", "600x50", "3000x50")
N_TEST = 2_000


def trees(X, y, new, grid):
    models = (
        DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=each["leaves"], random_state=0)
        for each in grid
    )
    return [model.fit(X, y).predict(new) for model in models]


def perceptrons(X, y, new, grid):
    """One network for each width, which is trained further for each number of epochs."""
    models, predictions = {}, []
    for each in grid:
        width = each["hidden_units"]
        fresh = MLPClassifier(
            (width,), "tanh", learning_rate_init=0.01, warm_start=True, tol=0, random_state=0
        )
        model, done = models.get(width, (fresh, 0))
        models[width] = model.set_params(max_iter=each["epochs"] - done).fit(X, y), each["epochs"]
        predictions.append(model.predict(new))
    return predictions


def model_row(name, peer, shape):
    n_rows, width = map(int, shape.split("x"))
    X, y = simulate(f"{n_rows + N_TEST}x{width}")
    (train, new), (labels, truth) = np.split(X, [n_rows]), np.split(y, [n_rows])
    (learner,) = find_learners(name)
    grid = learner.grid(n_rows)

    def ours():
        training = TrainingSet(train, np.zeros(width, int), Categorical("y", labels, (0, 1)))
        return learner.fit(training, grid).scores(training.encoder.transform(new)).argmax(axis=2)

    own, other = race({"ours": ours, "peer": lambda: peer(train, labels, new, grid)}).values()
    errors = (f"{np.not_equal(each.answer, truth).mean(axis=1).min():.3f}" for each in (own, other))
    return name, shape, f"{other.seconds / own.seconds:.1f}", ", ".join(errors)


def transport_row(shape):
    """A whole comparison on a cluster of two workers."""
    X, y = simulate(shape)

    def ours():
        with parallel_config("dask"):
            return compare_classifiers(X, y).selected.error

    def joblibs():
        with patch("pleached.runtime.run.run_each", through_joblib):
            return ours()

    own, other = race({"ours": ours, "joblib": joblibs}, repeats=1).values()
    errors = f"{own.answer:.3f}, {other.answer:.3f}"
    return "Dask transport", shape, f"{other.seconds / own.seconds:.1f}", errors


def through_joblib(function, pieces, n_jobs):
    return Parallel(-1)(map(delayed(function), pieces))


def main():
    from distributed import Client

    warnings.simplefilter("ignore")
    peers = {"tree": trees, "perceptron": perceptrons}
    with one_blas_thread():
        rows = [model_row(name, peer, shape) for name, peer in peers.items() for shape in SHAPES]
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None):
        rows += map(transport_row, ("72x7129", "200x20000"))
    print_table(("Code", "Size", "Times faster", "Lowest error: ours, the library's"), rows)
