import subprocess
import sys

import numpy as np
import pytest

from pleached.trees.binning import bin_features
from pleached.trees.paths import propose_sets


def best_of_order(proposals, order):
    return next(item for item in proposals if len(item.features) == order)


def test_planted_sets_lead_their_orders():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (2000, 20))
    X[:, 11] = rng.integers(30, size=2000)
    binned, noise = bin_features(X, np.arange(20) == 11, 32), rng.normal(0, 0.3, 2000)

    pair = best_of_order(propose_sets(binned, X[:, 2] * (X[:, 11] % 2) + noise, max_order=3), 2)
    assert pair.features == (2, 11)
    assert 0.5 < pair.path_score <= 1

    proposals = propose_sets(binned, (X[:, [4, 7, 19]] > 0).all(axis=1) + noise, max_order=4)
    assert best_of_order(proposals, 3).features == (4, 7, 19)
    assert {len(item.features) for item in proposals} == {2, 3, 4}
    assert proposals == sorted(proposals, key=lambda item: -item.gain)


def test_the_gain_is_the_fall_in_squared_error():
    X = np.random.default_rng(0).integers(2, size=(4000, 2)).astype(float)
    residuals = 4 * (X[:, 0] - 0.5) * (X[:, 1] - 0.5)
    (pair,) = propose_sets(bin_features(X), residuals, max_order=2, n_rounds=1, max_depth=2)
    n_subsampled = 0.7 * 4000  # each with a squared error of 1, all removed by the second splits
    assert pair.gain == pytest.approx(n_subsampled, rel=0.01)


def test_the_seed_decides_and_the_workers_do_not():
    rng = np.random.default_rng(1)
    binned, residuals = bin_features(rng.normal(size=(1000, 150))), rng.normal(size=1000)
    first = propose_sets(binned, residuals, max_order=3, seed=1, n_jobs=1)
    assert first == propose_sets(binned, residuals, max_order=3, seed=1, n_jobs=2)
    assert first != propose_sets(binned, residuals, max_order=3, seed=2)


@pytest.mark.parametrize("shape", [(1, 3), (8, 3), (200, 1)])
def test_too_few_rows_or_features_give_no_proposal(shape):
    rng = np.random.default_rng(0)
    binned = bin_features(rng.normal(size=shape))
    assert propose_sets(binned, rng.normal(size=shape[0]), max_order=4) == []


def test_proposals_import_neither_scikit_learn_nor_pandas():
    program = (
        "import sys, pleached.trees.paths\n"
        "print(sorted({'sklearn', 'pandas', 'scipy.stats'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
