"""`compare_models` beside scikit-learn's nested GridSearchCV over a Pipeline.

Both get the same families, grids, numbers of features, limits on rows, folds and cores.
"""

import os
from time import perf_counter
from typing import Annotated

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectKBest, f_classif, f_regression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from typer import Argument, Option

from benchmarks.harness import print_table, race
from benchmarks.plain_estimators import plain_estimator, plain_regressor
from pleached import compare_models
from pleached.comparison.compare import outer_folds
from pleached.comparison.plan import ComparisonOptions, make_plan
from pleached.dataset.prepare import as_dataset
from pleached.resampling.study import Study


class Plain(BaseEstimator):
    """One family at one setting, trained on no more rows than the comparison gives it."""

    def __init__(self, name=None, setting=None, max_rows=None):
        self.name, self.setting, self.max_rows = name, setting, max_rows

    def fit(self, X, y):
        X, y = X[: self.max_rows], y[: self.max_rows]
        make = plain_regressor if is_number(y) else plain_estimator
        self.model_ = make(self.name, self.setting, *X.shape).fit(X, y)
        return self

    def score(self, X, y):
        """For classes, the share misclassified is its squared error too."""
        return -np.mean(np.square(self.model_.predict(X) - y))


def is_number(y):
    return y.dtype.kind == "f"


def simulate(shape, seed=0, numeric=False):
    """Gaussian features; the log-odds, or the number, have five linear terms and one product."""
    n_rows, n_features = map(int, shape.split("x"))
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_features))
    score = 2 * X[:, :5].sum(axis=1) + 3 * X[:, 5] * X[:, 6] - rng.logistic(size=n_rows)
    return X, score if numeric else (score > 0).astype(int)


def grid_search(X, y, plan, fold, n_jobs):
    """The loss on one outer fold of the family whose search scores best.

    The filter comes first and there is no imputer, which is the quickest pipeline for these data.
    """
    train, test = fold.training.rows, fold.test
    inner = [(train.searchsorted(a), train.searchsorted(b)) for a, b in fold.training.inner]
    ranking = SelectKBest(f_regression if is_number(y) else f_classif)
    pipeline = Pipeline([("filter", ranking), ("scale", StandardScaler()), ("model", Plain())])
    outcomes = []
    for name in plan.names:
        grid = [
            {
                "filter__k": [candidate.n_features],
                "model__name": [name],
                "model__setting": candidate.settings,
                "model__max_rows": [candidate.learner.max_rows],
            }
            for candidate in plan.candidates
            if candidate.learner.name == name
        ]
        search = GridSearchCV(pipeline, grid, cv=inner, n_jobs=n_jobs, error_score="raise")
        search.fit(X[train], y[train])
        outcomes.append((search.best_score_, -search.score(X[test], y[test])))
    return max(outcomes, key=lambda outcome: outcome[0])[1]


def peer(X, y, folds, chosen, n_jobs):
    """Seconds and loss for each chosen outer fold."""
    study = Study.of(as_dataset(X, y))
    plan = make_plan(study, ComparisonOptions(folds=folds, repeats=1))
    planned = outer_folds(study, plan, np.random.default_rng(0))
    for fold in chosen:
        start = perf_counter()
        loss = grid_search(X, y, plan, planned[fold], n_jobs)
        yield perf_counter() - start, loss


def main(
    shape: Annotated[str, Argument(help="Rows x features, such as 72x7129.")] = "72x7129",
    numeric: bool = False,
    folds: int = 5,
    jobs: int = 2,
    fold: Annotated[
        list[int] | None, Option(help="Time the peer on this outer fold only. Repeatable.")
    ] = None,
):
    """With --fold, the peer's time is that of those folds, scaled up to all."""
    os.environ["PYTHONWARNINGS"] = "ignore"  # of the peer's workers, on solvers' tolerances
    (X, y), small = simulate(shape, numeric=numeric), simulate("30x8", numeric=numeric)
    list(peer(*small, 2, [0], jobs))  # starts its workers and loads the kernels

    def ours():
        metrics = compare_models(X, y, folds=folds, repeats=1, n_jobs=jobs).selected.metrics
        return metrics["rmse" if numeric else "error"].value

    own, chosen = race({"pleached": ours}, repeats=1)["pleached"], fold or range(folds)
    seconds, loss = np.mean(list(peer(X, y, folds, chosen, jobs)), axis=0)
    print_table(
        ["shape", "contender", "outer folds", "seconds", "RMSE" if numeric else "error"],
        [
            [shape, "pleached", folds, f"{own.seconds:.2f}", f"{own.answer:.3f}"],
            [
                shape,
                "scikit-learn",
                len(chosen),
                f"{folds * seconds:.1f}",
                f"{loss ** (0.5 if numeric else 1):.3f}",
            ],
        ],
    )
    print(f"\n{folds * seconds / own.seconds:.1f} times faster")
