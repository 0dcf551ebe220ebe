"""Each family's shared path against a plain estimator, fitted afresh for every setting."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.preprocessing import StandardScaler

from benchmarks.plain_estimators import plain_estimator
from pleached import InputError
from pleached.dataset.outcome import Categorical
from pleached.learners.learner import TrainingSet
from pleached.learners.pipeline import Pipeline
from pleached.learners.registry import CLASSICAL, find_learners

N_TRAIN, N_FEATURES = 120, 8


@dataclass
class Fold:
    """Training rows, which have labels, and then test rows."""

    values: np.ndarray
    n_levels: np.ndarray
    labels: np.ndarray
    seed: int = 0

    @property
    def raw(self):
        return np.split(self.values, [len(self.labels)])

    def scores(self, learner, settings):
        (train, test), classes = self.raw, np.unique(self.labels)
        outcome = Categorical("y", self.labels, tuple(classes))
        training = TrainingSet(train, self.n_levels, outcome, self.seed)
        encoder = None if learner.takes_codes else training.encoder
        pipeline = Pipeline(
            None, None, encoder, learner.fit(training, settings), classes, len(classes)
        )
        return pipeline.scores(pipeline.inputs(test))


def standardised(n_classes, n_test=60):
    rng = np.random.default_rng(n_classes)
    labels = np.arange(N_TRAIN + n_test) % n_classes
    X = rng.normal(size=(len(labels), N_FEATURES)) + 1.5 * np.eye(N_FEATURES)[labels]
    X = StandardScaler().fit(X[:N_TRAIN]).transform(X)
    return Fold(X, np.zeros(N_FEATURES, int), labels[:N_TRAIN])


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("family", CLASSICAL, ids=lambda family: family.name)
def test_the_shared_path_predicts_as_the_plain_estimator_does(family, n_classes):
    fold, grid = standardised(n_classes), family.grid(N_TRAIN)
    if family.name in ("forest", "boosting"):
        # The seed that their estimators derive from a random_state of 0.
        fold = replace(fold, seed=np.random.RandomState(0).randint(1 << 31))
    train, test = fold.raw
    for setting, scores in zip(grid, fold.scores(family, grid), strict=True):
        plain = plain_estimator(family.name, setting, *train.shape)
        expected = plain.fit(train, fold.labels).predict(test)
        is_clear = np.ones(len(test), bool)
        if family.name.startswith("svm"):
            # Both solvers stop at a tolerance, and they settle a circle of wins differently.
            best, second = np.sort(scores, axis=1).T[::-1][:2]
            is_clear = (best == 0) & (second < -0.01)
        elif family.name == "forest" and setting != grid[-1]:
            # A forest that is cut short has drawn other random features than one grown short.
            best, second = np.sort(scores, axis=1).T[::-1][:2]
            is_clear = best - second > 0.4
        assert is_clear.mean() > 2 / 3
        assert scores.argmax(axis=1)[is_clear].tolist() == expected[is_clear].tolist()


@pytest.mark.parametrize("name", ["svm_linear", "svm_polynomial", "svm_gaussian"])
def test_the_margins_are_libsvms_over_many_blocks_of_test_rows(name):
    (family,), fold = find_learners(name), standardised(2, n_test=5000)
    grid = family.grid(N_TRAIN)
    for setting, scores in zip(grid, fold.scores(family, grid), strict=True):
        exact = plain_estimator(name, setting, N_TRAIN, N_FEATURES).set_params(tol=1e-6)
        margins = exact.fit(fold.raw[0], fold.labels).decision_function(fold.raw[1])
        assert scores[:, 1] - scores[:, 0] == pytest.approx(margins, abs=0.02, rel=0.01)


@pytest.mark.parametrize("cost", [1.0, 100.0])
def test_setting_settled_rows_aside_changes_no_margin(cost):
    rng = np.random.default_rng(0)
    X = StandardScaler().fit_transform(rng.normal(size=(900, 4)))
    labels = (X[:, 0] + X[:, 1] > rng.logistic(size=900)).astype(int)
    (family,), fold = find_learners("svm_linear"), Fold(np.vstack([X, X]), np.zeros(4, int), labels)
    (scores,) = fold.scores(family, [{"C": cost}])
    exact = plain_estimator("svm_linear", {"C": cost}, *X.shape).set_params(tol=1e-6).fit(X, labels)
    assert scores[:, 1] - scores[:, 0] == pytest.approx(exact.decision_function(X), abs=0.02)


def test_neighbours_at_the_same_distance_all_vote():
    values = np.array([[0.0]] * 5 + [[1.0]] * 2 + [[0.0]])
    fold = Fold(values, np.zeros(1, int), np.array([0, 0, 1, 1, 1, 0, 0]))
    knn, _ = find_learners("knn")
    assert np.exp(fold.scores(knn, [{"k": 1}])[0, 0]) - 0.5 == pytest.approx([2, 3])


@given(st.integers(0, 10_000), st.integers(2, 20), st.integers(2, 4))
def test_every_family_gives_finite_scores_on_awkward_columns(seed, n_train, n_classes):
    rng = np.random.default_rng(seed)
    n_rows, labels = n_train + 3, np.arange(n_train) % n_classes
    columns = [
        rng.standard_cauchy(n_rows) ** 3,
        np.ones(n_rows),
        np.full(n_rows, np.nan),
        np.r_[labels, 0, 1e30, -1],
        rng.integers(0, 5, n_rows),
    ]
    chosen = np.flatnonzero(rng.random(5) < 0.6) if seed % 4 else np.array([seed % 5])
    chosen = chosen if len(chosen) else np.arange(5)
    values = np.column_stack(columns)[:, chosen].copy()
    values[rng.random(values.shape) < 0.1] = np.nan
    fold = Fold(values, np.array([0, 0, 0, 0, 5])[chosen], labels)
    for family in find_learners(None, Categorical("y", labels, (0, 1))):
        settings = family.grid(n_train)[:2]
        scores = fold.scores(family, settings)
        assert scores.shape == (len(settings), 3, labels.max() + 1)
        assert np.isfinite(scores).all(), family.name


def test_an_unknown_family_is_named():
    with pytest.raises(InputError, match="did you mean 'svm_linear'"):
        find_learners(["linear"])
