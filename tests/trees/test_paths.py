from collections import defaultdict
from math import prod, sqrt

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pleached import (
    ConservativeBoostingRegressor,
    ConservativeForestRegressor,
    ConservativeTreeRegressor,
    InputError,
    path_statistic,
)
from pleached.trees.paths import sum_by_set
from tests.trees import naive


def test_a_tree_worked_by_hand():
    """
    x0 ≤ 0.5 ─┬─ x1 ─┬─ 2 rows                {0, 1}, depth 2
              │      └─ 2 rows                {0, 1}, depth 2
              └─ x2 ─┬─ 4 rows                {0, 2}, depth 2
                     └─ x0 ≤ 1.5 ─┬─ 1 row    {0, 2}, depth 3
                                  └─ 1 row    {0, 2}, depth 3
    """
    leaves = [([0, 0, 0], 0), ([0, 1, 0], 1), ([1, 0, 0], 100), ([2, 0, 0], 100)]
    rows = [*leaves, *leaves, ([1, 0, 1], 110), ([2, 0, 1], 111)]
    model = ConservativeTreeRegressor(rit_alpha=-1).fit(*zip(*rows, strict=True))
    statistic = path_statistic(model)

    first = (1 / 5) * (0.2 / 2 + 0.2 / 2)
    second = (1 / 5) * (0.4 / 2 + 0.1 / 3 + 0.1 / 3)
    assert statistic.raw == pytest.approx({(0, 1): first, (0, 2): second})
    assert statistic.by_feature[2] == pytest.approx({0: first + second, 1: first, 2: second})
    assert statistic.by_feature[1] == statistic.by_feature[3] == {}
    assert statistic.normalised == pytest.approx({(0, 2): sqrt(4 / 7), (0, 1): sqrt(3 / 7)})
    assert list(statistic.normalised) == [(0, 2), (0, 1)]


def leaves_below(records, node, path):
    record = records[node]
    if not record["to_left"]:
        return [(tuple(sorted(set(path))), record["n_rows"], len(path))]
    children = (node + record["to_left"] + side for side in (0, 1))
    path = [*path, int(record["feature"])]
    return [leaf for child in children for leaf in leaves_below(records, child, path)]


@given(seed=st.integers(0, 1000), max_order=st.integers(1, 5), is_forest=st.booleans())
def test_an_ensemble_follows_the_definition(seed, max_order, is_forest):
    X, y, _ = naive.random_table(seed, 120, 6, 10)
    kind = ConservativeForestRegressor if is_forest else ConservativeBoostingRegressor
    model = kind(4, max_depth=6, min_samples_leaf=5).fit(X, y)
    raw, by_feature = defaultdict(float), defaultdict(float)
    for root in model.trees_.routes.roots:
        leaves = leaves_below(model.trees_.records, root, [])
        for features, n_rows, depth in leaves:
            share = n_rows / model.trees_.records["n_rows"][root] / depth / len(leaves) / 4
            if len(features) <= max_order:
                raw[features] += share
            for feature in features:
                by_feature[len(features), feature] += share
    normalised = {
        features: score
        / prod(by_feature[len(features), x] for x in features) ** (1 / len(features))
        for features, score in raw.items()
    }
    statistic = path_statistic(model, max_order=max_order)
    assert statistic.raw == pytest.approx(raw)
    assert statistic.normalised == pytest.approx(normalised)


def test_a_tree_that_is_one_leaf_scores_nothing():
    statistic = path_statistic(ConservativeTreeRegressor().fit([[0], [1]], [5, 5]))
    assert statistic.raw == statistic.normalised == {}


def test_an_unfitted_model_is_refused():
    with pytest.raises(InputError, match="fitted"):
        path_statistic(ConservativeTreeRegressor())


def test_sets_of_large_column_numbers_do_not_collide():
    top = 2**22 - 1  # four such numbers overflow one 64-bit key
    sets = np.array([[0, 5, 6, top], [4, 5, 6, top], [0, 5, 6, top]], np.int32)
    distinct, totals = sum_by_set(sets, np.array([1.0, 2.0, 4.0]))
    assert (distinct.tolist(), totals.tolist()) == (sets[:2].tolist(), [5, 2])
