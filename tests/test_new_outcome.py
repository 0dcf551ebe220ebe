"""A kind of outcome takes one class each of Outcome, Likelihood and Metric, as the manual says."""

from dataclasses import dataclass

import numpy as np
import pytest

from pleached.comparison.compare import compare
from pleached.comparison.plan import ComparisonOptions
from pleached.dataset.dataset import Dataset
from pleached.dataset.outcome import Outcome, Task
from pleached.dataset.table import Column, Table
from pleached.glm.likelihoods import Likelihood, State, natural_likelihood
from pleached.interactions.analysis import find
from pleached.interactions.questions import Options
from pleached.resampling.calibration import Shrinkage
from pleached.resampling.metrics import ProperScore, proper_score
from pleached.runtime.run import Run
from pleached.signature.search import search_signature


@dataclass(frozen=True, eq=False)
class Waiting(Outcome):
    """Exponential times, none of them censored. A prediction is the log of the mean."""

    task, default_scale = Task.REGRESSION, "log"

    def strata(self):
        return 1 * (self.values > np.median(self.values))

    def filter_target(self):
        return np.log(self.values)


@dataclass(frozen=True, eq=False)
class Exponential(Likelihood):
    y: np.ndarray

    def start(self):
        return np.log(self.y.mean(axis=1))

    def state(self, predictor):
        ratio = self.y * np.exp(-predictor)
        return State(
            self.y / ratio, ratio - 1, np.ones_like(ratio), 2 * (ratio - np.log(ratio) - 1)[0]
        )


class Deviance(ProperScore):
    name = "deviance"

    def losses(self, outcome, predictions):
        return natural_likelihood(outcome).state(predictions.T).deviance

    def constant(self, outcome):
        return natural_likelihood(outcome).start()

    def calibrate(self, outcome, scores):
        losses = np.array([self.losses(outcome, each).mean() for each in scores])
        return [Shrinkage(1.0, 0.0)] * len(scores), losses

    def weights(self, outcome, predictions):
        return np.eye(len(predictions))[self.calibrate(outcome, predictions)[1].argmin()]


natural_likelihood.register(Waiting, lambda outcome: Exponential(outcome.values[None]))
proper_score.register(Waiting, lambda outcome: Deviance())


@pytest.fixture(scope="module")
def dataset():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (800, 8))
    times = rng.exponential(np.exp(X[:, 2] + 2 * X[:, 0] * X[:, 1]))
    features = Table.from_values(X, list(map(Column, range(8))))
    return Dataset(features, Waiting("wait", times), Table.without_columns(800))


def test_the_search_confirms_its_pair(dataset):
    (group,) = (group for group in find(dataset, Options(), Run()).groups if group.confirmed)
    assert group.features == (0, 1)
    assert group.estimate.low < np.exp(2) < group.estimate.high


def test_it_is_compared_and_has_a_signature(dataset):
    comparison, _ = compare(dataset, ComparisonOptions(folds=3), Run())
    # Twice Euler's constant is the deviance under the true mean.
    assert comparison.selected.metrics["deviance"].value == pytest.approx(
        2 * np.euler_gamma, abs=0.1
    )
    assert (comparison.winner, comparison.groups) == ("interactions", [(0, 1)])
    signature, _ = search_signature(dataset, None, None, Run())
    assert signature.features[0].name == 2
