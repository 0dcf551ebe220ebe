"""A slow and obvious conservative tree, which tries every split of the raw values."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np


@dataclass
class Leaf:
    rows: np.ndarray
    path: frozenset
    depth: int


def divisions(column, is_nominal):
    """Every way to send some of a column's values left."""
    missing = np.isnan(column)
    values = np.unique(column[~missing])
    if is_nominal:
        sizes = range(1, len(values) + 1)
        sides = [np.isin(column, left) for size in sizes for left in combinations(values, size)]
    else:
        sides = [column <= value for value in values]
    return sides + [side | missing for side in sides if missing.any()]


def gain(targets, weights, left, ridge):
    """The fall in weighted squared error plus `ridge` times the leaves' squared values.

    Where the targets differ in sign, the parent is charged for two leaves as well.
    """

    def score(rows, n_leaves=1):
        total = weights[rows] @ targets[rows]
        return (total**2).sum() / (weights[rows].sum() + n_leaves * ridge)

    signs_differ = 0 < (targets > 0).mean() < 1
    return score(left) + score(~left) - score(slice(None), 1 + signs_differ)


def grow(X, targets, weights, *, alpha, scope, max_depth, min_leaf=1, ridge=0.0, nominal=()):
    """The rows of each leaf. `targets` has a column for each output."""
    queue, leaves, in_tree = [Leaf(np.arange(len(X)), frozenset(), 0)], [], set()
    while queue:
        node = queue.pop(0)
        rows = node.rows
        offers = [
            (gain(targets[rows], weights[rows], left, ridge), feature, left)
            for feature in range(X.shape[1] if node.depth < max_depth else 0)
            for left in divisions(X[rows, feature], feature in nominal)
            if min(left.sum(), (~left).sum()) >= min_leaf
        ]
        offers = [offer for offer in offers if offer[0] >= 0 or not ridge]
        if not offers or (targets[rows] == targets[rows[0]]).all():
            leaves.append(rows)
            continue
        best = max(offers, key=lambda offer: offer[0])
        in_use = node.path if scope == "path" else in_tree
        near = [
            offer for offer in offers if offer[1] in in_use and offer[0] >= best[0] * (1 - alpha)
        ]
        _, feature, left = max(near, key=lambda offer: offer[0], default=best)
        in_tree.add(feature)
        queue += [Leaf(rows[side], node.path | {feature}, node.depth + 1) for side in (left, ~left)]
    return leaves


def tree_predictions(X, targets, weights, **rules):
    predictions = np.empty(targets.shape)
    for rows in grow(X, targets, weights, **rules):
        predictions[rows] = np.average(targets[rows], axis=0, weights=weights[rows])
    return predictions


def boosted_scores(X, y, weights, n_classes, *, n_rounds, rate, ridge, **rules):
    """Newton boosting; `n_classes` is 0 for a numeric outcome."""
    expected = np.eye(n_classes)[y] if n_classes else y[:, None]
    mean = np.average(expected, axis=0, weights=weights)
    scores = np.tile(np.log(mean) if n_classes else mean, (len(y), 1))
    for _ in range(n_rounds):
        fitted, curvature = scores.copy(), np.ones_like(scores)
        if n_classes:
            fitted = np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)
            curvature = (
                fitted * (1 - fitted) * (n_classes / (n_classes - 1) if n_classes > 2 else 1)
            )
        for output in [1] if n_classes == 2 else range(scores.shape[1]):
            gradient = weights * (expected - fitted)[:, output]
            hessian = weights * curvature[:, output]
            for rows in grow(X, (gradient / hessian)[:, None], hessian, ridge=ridge, **rules):
                scores[rows, output] += rate * gradient[rows].sum() / (hessian[rows].sum() + ridge)
    return scores


def random_table(seed, n_rows, n_features, n_values, missing=0.0):
    """Whole-number features, a noisy outcome that depends on them, and uneven weights."""
    rng = np.random.default_rng(seed)
    X = rng.integers(n_values, size=(n_rows, n_features)).astype(float)
    y = np.sin(X @ rng.normal(size=n_features) / n_values) + rng.normal(0, 0.3, n_rows)
    X[rng.random(X.shape) < missing] = np.nan
    return X, y, rng.uniform(0.5, 2, n_rows)


def as_resampled(y, n_classes):
    return np.argsort(np.argsort(y)) * n_classes // len(y)
