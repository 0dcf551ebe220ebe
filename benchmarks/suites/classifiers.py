"""`compare_classifiers` beside scikit-learn's nested GridSearchCV over a Pipeline.

Both get the same families, grids, numbers of features, limits on rows, folds and cores.
"""

from time import perf_counter
from typing import Annotated

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from typer import Argument, Option

from benchmarks.harness import print_table, race
from benchmarks.plain_estimators import plain_estimator
from pleached import compare_classifiers
from pleached.comparison.compare import _folds
from pleached.comparison.plan import ComparisonOptions, make_plan
from pleached.dataset.prepare import as_dataset
from pleached.learners.registry import LEARNERS
from pleached.resampling.splits import interleave
from pleached.resampling.study import Study


class Candidate(ClassifierMixin, BaseEstimator):
    """One family at one setting, trained on no more rows than the comparison gives it."""

    def __init__(self, name=None, setting=None, max_rows=None):
        self.name, self.setting, self.max_rows = name, setting, max_rows

    def fit(self, X, y):
        rows = interleave(y, seed=0)[: self.max_rows]
        model = plain_estimator(self.name, self.setting, len(rows), X.shape[1])
        self.model_ = model.fit(X[rows], y[rows])
        self.classes_ = model.classes_
        return self

    def predict(self, X):
        return self.model_.predict(X)


def simulate(shape, seed=0):
    """Gaussian features; the log-odds have five linear terms and one product."""
    n_rows, n_features = map(int, shape.split("x"))
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_features))
    log_odds = 2 * X[:, :5].sum(axis=1) + 3 * X[:, 5] * X[:, 6]
    return X, (log_odds > rng.logistic(size=n_rows)).astype(int)


def grid_search(X, y, design, plan, job, n_jobs):
    """The mistakes on one outer fold of the family whose search scores best.

    The filter comes first and there is no imputer, which is the quickest pipeline for these data.
    """
    train, trial = job.split
    inner = [
        (train.searchsorted(split.train), train.searchsorted(split.trial))
        for split in job.training.inner
    ]
    pipeline = Pipeline(
        [("filter", SelectKBest()), ("scale", StandardScaler()), ("model", Candidate())]
    )
    outcomes = []
    for name in plan.names:
        grid = [
            {
                "filter__k": [trial.n_features],
                "model__name": [name],
                "model__setting": trial.settings,
                "model__most_rows": [trial.learner.max_rows],
            }
            for trial in plan.candidates
            if trial.learner.name == name
        ]
        search = GridSearchCV(pipeline, grid, cv=inner, n_jobs=n_jobs, error_score="raise")
        search.fit(X[train], y[train])
        outcomes.append((search.best_score_, np.sum(search.predict(X[trial]) != y[trial])))
    return max(outcomes, key=lambda outcome: outcome[0])[1]


def peer(X, y, folds, chosen, n_jobs):
    """Seconds and mistakes for each chosen outer fold."""
    design = Study.of(as_dataset(X, y))
    plan = make_plan(design, ComparisonOptions(LEARNERS, folds, repeats=1))
    jobs = _folds(design, plan, np.random.default_rng(0))
    for fold in chosen:
        start = perf_counter()
        n_mistakes = grid_search(X, y, design, plan, jobs[fold], n_jobs)
        yield perf_counter() - start, n_mistakes, len(jobs[fold].split.trial)


def main(
    shape: Annotated[str, Argument(help="Rows x features, such as 72x7129.")] = "72x7129",
    folds: int = 5,
    jobs: int = 2,
    fold: Annotated[
        list[int] | None, Option(help="Time the peer on this outer fold only. Repeatable.")
    ] = None,
):
    """With --fold, add up the peer's seconds over runs that together cover every fold."""
    X, y = simulate(shape)
    list(peer(*simulate("30x8"), 2, [0], jobs))  # starts its workers and loads the kernels

    def ours():
        return compare_classifiers(X, y, folds=folds, repeats=1, n_jobs=jobs).selected.error

    compare_classifiers(*simulate("30x8"), folds=2, repeats=1)
    own = race({"pleached": ours}, repeats=1, warm_up=False)["pleached"]
    chosen = fold or range(folds)
    seconds, n_mistakes, n_tested = np.sum(list(peer(X, y, folds, chosen, jobs)), axis=0)
    print_table(
        ["shape", "contender", "outer folds", "seconds", "selected error"],
        [
            [shape, "pleached", folds, f"{own.seconds:.2f}", f"{own.answer:.3f}"],
            [shape, "scikit-learn", len(chosen), f"{seconds:.1f}", f"{n_mistakes / n_tested:.3f}"],
        ],
    )
    if len(chosen) == folds:
        print(f"\n{seconds / own.seconds:.1f} times faster")
