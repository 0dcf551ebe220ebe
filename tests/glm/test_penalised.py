"""The penalised fits against scikit-learn's."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import ElasticNet, LogisticRegression, PoissonRegressor, Ridge

from pleached.glm.likelihoods import Gaussian, Logistic, QuasiPoisson
from pleached.glm.penalised import PenalisedFit, elastic_net_path, ridge_path

SHAPES = [(200, 8), (40, 120)]
TIGHT = 1e-12


def table(n_rows, width, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, width)) + rng.normal(size=(n_rows, 1))
    return X - X.mean(axis=0), X[:, 0] - X[:, 1] + rng.normal(size=n_rows) + 0.5


@pytest.mark.parametrize("shape", SHAPES)
def test_ridge_for_a_number_counts_and_classes(shape):
    X, y = table(*shape)
    counts, close = np.exp(y / 3).round(), {"tol": 1e-10, "max_iter": 5000}
    peers = [
        (Gaussian(y[None]), Ridge(5).fit(X, y)),
        (QuasiPoisson(counts[None]), PoissonRegressor(alpha=5 / len(y), **close).fit(X, counts)),
        *(
            (Logistic.of_codes(codes), LogisticRegression(C=1 / 5, **close).fit(X, codes))
            for codes in (1 * (y > 0), np.digitize(y, [0, 1]))
        ),
    ]
    for likelihood, peer in peers:
        found = ridge_path(likelihood, X, [500, 50, 5], TIGHT)[-1]
        assert found[:, :-1] == pytest.approx(np.atleast_2d(peer.coef_), abs=2e-3)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("l2", [0, 4])
def test_the_elastic_net_for_a_number(shape, l2):
    X, y = table(*shape)
    peer = ElasticNet((8 + l2) / len(y), l1_ratio=8 / (8 + l2), tol=1e-12, max_iter=10**5).fit(X, y)
    (found,) = PenalisedFit(Gaussian(y[None]), X, tolerance=TIGHT).move_to(8, l2)
    assert found == pytest.approx([*peer.coef_, peer.intercept_], abs=1e-4)
    assert 0 < np.count_nonzero(found[:-1]) == np.count_nonzero(peer.coef_) < shape[1]


@given(st.integers(0, 999), st.sampled_from([2, 3]), st.integers(0, 2))
def test_the_lasso_for_classes_meets_its_optimality_conditions(seed, n_classes, n_free):
    X, y = table(60, 30, seed)
    likelihood = Logistic.of_codes(y.argsort().argsort() * n_classes // 60)
    found = PenalisedFit(likelihood, X, n_free, TIGHT).move_to(3, 0)
    slopes = likelihood.state(found[:, :-1] @ X.T + found[:, -1:]).residual @ X
    weights, own = found[:, : 30 - n_free], slopes[:, : 30 - n_free]
    assert weights.any()
    assert np.abs(own).max() < 3.05
    assert own[weights != 0] == pytest.approx(3 * np.sign(weights[weights != 0]), abs=0.05)
    assert slopes[:, 30 - n_free :] == pytest.approx(0, abs=0.05)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_usual_tolerance_predicts_as_the_exact_fit_does(shape):
    X, y = table(*shape)
    likelihood, shares = Logistic.of_codes(1 * (y > 0)), [1, 0.7, 0.4, 0.2, 0.1]
    quick, exact = (
        np.array(list(elastic_net_path(fit, shares, 1.0)))[:, 0, :-1]
        for fit in (PenalisedFit(likelihood, X), PenalisedFit(likelihood, X, tolerance=TIGHT))
    )
    assert exact[0] == pytest.approx(0, abs=1e-9)
    assert np.std((quick - exact)[-1] @ X.T) < 0.1 * np.std(exact[-1] @ X.T)
