from math import comb, exp

import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.neighbors import KNeighborsClassifier

from pleached import BayesRule, InputError, bias_variance_curve, learning_curve, vc_bound
from pleached.learners.estimators import GaussianDiscriminant
from pleached.resampling.complexity import decompose
from pleached.resampling.splits import Split


def two_gaussians(n_features):
    shift = 2 * np.eye(n_features)[0]
    return BayesRule({0: multivariate_normal(0 * shift), 1: multivariate_normal(shift)})


def test_bias_and_variance_by_hand():
    splits = [Split(np.arange(0), np.arange(2))] * 4
    predictions = np.array([[0, 0], [0, 0], [0, 0], [1, 0]])
    parts = decompose(splits, predictions, labels=np.array([0, 1, 1]))
    assert (parts.error, parts.bias, parts.variance) == (5 / 8, 1 / 2, 1 / 8)


def test_more_neighbours_trade_variance_down_toward_the_bayes_floor():
    rule = two_gaussians(2)
    curve = bias_variance_curve(
        KNeighborsClassifier(), *rule.sample(400), "n_neighbors", [1, 41], bayes_rule=rule
    )
    few, many = curve.itertuples()
    assert many.variance < few.variance / 2
    assert many.error == pytest.approx(many.bayes_error, abs=0.03)
    assert few.error > many.error + 0.03


def test_an_unknown_knob_is_named():
    with pytest.raises(InputError, match="did you mean 'n_neighbors'"):
        bias_variance_curve(KNeighborsClassifier(), [[0], [1]], [0, 1], "neighbors", [1])


def test_the_two_errors_close_in_on_each_other_as_rows_are_added():
    curve = learning_curve(GaussianDiscriminant(), *two_gaussians(20).sample(1000), (0.05, 1))
    few, many = curve.itertuples()
    assert (few.n_train, many.n_train) == pytest.approx((40, 800), abs=1)
    assert few.apparent < many.apparent < many.error < few.error
    assert many.low < 0.1587 < many.high


def test_the_vc_bound_is_just_above_the_one_from_sauers_exact_sum():
    n, dimension, epsilon = 40_000, 3, 0.1
    exact = 4 * sum(comb(2 * n, k) for k in range(dimension + 1)) * exp(-n * epsilon**2 / 8)
    assert exact < vc_bound(n, dimension, epsilon) < 5 * exact < 1


def test_the_vc_bound_is_vacuous_for_a_microarray():
    assert vc_bound(72, 7130, 0.1) == vc_bound(10**6, 10**9, 1) == 1
