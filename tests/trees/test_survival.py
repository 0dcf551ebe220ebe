import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

from benchmarks.tables.cohorts import additive, censored, mixed, weibull
from pleached import ConservativeBoostingSurvival, ConservativeForestSurvival, InputError
from pleached.hazards.concordance import concordance
from pleached.hazards.kernels import RiskSets, hazards

each_model = pytest.mark.parametrize(
    "kind", [ConservativeBoostingSurvival, ConservativeForestSurvival]
)


def cohort(n_rows, seed=0, n_columns=8):
    rng = np.random.default_rng(seed)
    X = mixed(rng, n_rows, n_columns)
    return X, censored(rng, weibull(rng, additive(X)))


@each_model
@pytest.mark.parametrize("early_stopping", [False, True])
def test_it_ranks_nearly_as_the_truth_does_and_its_curves_are_near_it(kind, early_stopping):
    model, (X, y) = kind(early_stopping=early_stopping).fit(*cohort(2000)), cohort(2000, 1)
    assert model.score(X, y) > concordance(y["time"], y["event"], additive(X)) - 0.02
    truth = np.exp(-np.outer(np.exp(additive(X)), np.array([0.2, 0.5]) ** 1.5))
    assert np.abs(model.predict_survival(X, [0.2, 0.5]) - truth).mean() < 0.06


def test_a_round_of_boosting_is_a_newton_step_in_each_leaf():
    X, y = cohort(500)
    X, y["time"] = X[:, [3]], np.ceil(10 * y["time"])
    settings = {"learning_rate": 1, "l2_regularization": 0, "max_depth": 1}
    scores = np.zeros(500)
    for n_rounds in 1, 2:
        expected = np.exp(scores) * hazards(RiskSets.of(y["time"], y["event"]), np.exp(scores))[0]
        leaves = X[:, 0].astype(int)
        scores += (np.bincount(leaves, y["event"]) / np.bincount(leaves, expected) - 1)[leaves]
        model = ConservativeBoostingSurvival(n_rounds, **settings).fit(X, y)
        assert model.predict(X) == pytest.approx(scores, abs=1e-3)


@each_model
def test_the_fit_does_not_depend_on_the_threads(kind):
    X, y = cohort(12_000, n_columns=20)
    one, two = (kind(5, n_jobs=n_jobs).fit(X, y).predict(X) for n_jobs in (1, 2))
    assert np.array_equal(one, two)


@each_model
def test_it_keeps_scikit_learns_conventions(kind):
    (X, y), model = cohort(200), clone(kind(10, min_samples_leaf=4))
    assert model.get_params()["min_samples_leaf"] == 4
    assert cross_val_score(model, X, y, cv=2).min() > 0.6
    weights = 1.0 * (np.arange(200) < 150)
    restored = pickle.loads(pickle.dumps(model.fit(X, y, weights)))
    assert np.array_equal(restored.predict(X), model.fit(X[:150], y[:150]).predict(X))


@each_model
def test_an_outcome_that_is_no_time_to_event_is_refused(kind):
    X, y = cohort(50)
    with pytest.raises(InputError, match="structured array"):
        kind().fit(X, y["time"])
    y["event"] = False
    with pytest.raises(InputError, match="no event"):
        kind().fit(X, y)
