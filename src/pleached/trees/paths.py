"""How often features share a path: Gromakov and Lange's statistic, and the sets it proposes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from pleached.runtime.arrays import Array
from pleached.runtime.errors import InputError
from pleached.runtime.run import run_each
from pleached.runtime.threads import worthwhile_threads
from pleached.trees.binning import BinnedFeatures
from pleached.trees.booster import Booster, BoostingSettings
from pleached.trees.ensemble import join_records, tree_starts
from pleached.trees.kernels.layout import DEFAULT_ALPHA, DEFAULT_SCOPE

FeatureSet = tuple[int, ...]

PADDING = np.iinfo(np.int32).max
_SUBSAMPLE = 0.7
_LEARNING_RATE = 0.15
_MIN_SAMPLES_LEAF = 5
_KEPT_PER_ORDER = 300
# One worker counts this many values in a few milliseconds, which is worth starting another for.
_VALUES_PER_WORKER = 4_000_000


@dataclass(frozen=True)
class PathStatistic:
    """A model's scores. A set is a sorted tuple of column numbers.

    Each dictionary runs through the orders from 1 up, and within an order from the highest score
    down. What is left out is on no path, and scores 0.

    Attributes:
        raw: S(M, F), by set.
        by_feature: S^K(M, x), by order K and then by feature.
        normalised: S_n(M, F), by set.
    """

    raw: dict[FeatureSet, float]
    by_feature: dict[int, dict[int, float]]
    normalised: dict[FeatureSet, float]


class OrderScores(NamedTuple):
    """The statistic for the sets of one order, as arrays."""

    sets: Array
    raw: Array
    by_feature: Array
    normalised: Array


def path_statistic(model: Any, *, max_order: int = 4) -> PathStatistic:
    """Score the sets of up to `max_order` features on the paths of a fitted conservative model.

    For a leaf v, let N_v/N be its share of its tree's rows, l_v its depth and U_v the distinct
    features on its path. Then

        S(M, F)   = mean over trees of (1 / number of leaves) · Σ_v (N_v/N) · 1[U_v = F] / l_v
        S^K(M, x) = the same with 1[x ∈ U_v and |U_v| = K]
        S_n(M, F) = S(M, F) / (Π over x in F of S^|F|(M, x))^(1/|F|)
    """
    if not hasattr(model, "trees_"):
        raise InputError(
            "path_statistic needs a fitted conservative tree, forest or boosting model;"
            " call its fit method first."
        )
    statistic = PathStatistic({}, {}, {})
    for order, scores in score_paths(model.trees_.records, max_order).items():
        statistic.raw.update(as_dict(scores.sets, scores.raw))
        statistic.normalised.update(as_dict(scores.sets, scores.normalised))
        features = np.unique(scores.sets)
        singles = as_dict(features[:, None], scores.by_feature[features])
        statistic.by_feature[order] = {feature: score for (feature,), score in singles.items()}
    return statistic


def score_paths(records: Array, max_order: int) -> dict[int, OrderScores]:
    """The statistic of the trees in `records`, for each order from 1 to `max_order`."""
    roots, leaves = tree_starts(records), np.flatnonzero(records["to_left"] == 0)
    trees = np.searchsorted(roots, leaves, side="right") - 1
    shares = records["n_rows"][leaves] / records["n_rows"][roots][trees]
    # A leaf at depth 0 has an empty set, so its weight is never used.
    depths = np.maximum(records["depth"][leaves], 1)
    weights = shares / depths / np.bincount(trees)[trees] / len(roots)
    leaf_sets = features_above(records, max_order + 1)[leaves]
    sizes = sizes_of(leaf_sets)
    scores = {}
    for order in range(1, max_order + 1):
        sets, raw = sum_by_set(leaf_sets[sizes == order, :order], weights[sizes == order])
        by_feature = np.bincount(sets.ravel(), np.repeat(raw, order))
        normalised = raw / np.exp(np.log(by_feature[sets]).mean(axis=1))
        scores[order] = OrderScores(sets, raw, by_feature, normalised)
    return scores


def mean_scores(models: Sequence[dict[int, OrderScores]], order: int) -> dict[FeatureSet, float]:
    """S_n averaged over models, the highest first. A model in which a set is absent counts 0."""
    sets = np.concatenate([scores[order].sets for scores in models])
    normalised = np.concatenate([scores[order].normalised for scores in models])
    return as_dict(*sum_by_set(sets, normalised / len(models)))


def features_above(records: Array, width: int) -> Array:
    """(n_nodes, width): the distinct features on the path to each node, in order, then `PADDING`.

    Of a path with more than `width` features, only the first `width` are kept.
    """
    sets = np.full((len(records), width + 1), PADDING, np.int32)
    parents = np.flatnonzero(records["depth"] == 0)
    while len(parents := parents[records["to_left"][parents] > 0]):
        below, features = sets[parents], records["feature"][parents]
        is_new = (below[:, :width] != features[:, None]).all(axis=1)
        below[:, width] = np.where(is_new, features, PADDING)
        below.sort(axis=1)
        lefts = parents + records["to_left"][parents]
        sets[lefts] = sets[lefts + 1] = below
        parents = np.concatenate([lefts, lefts + 1])
    return sets[:, :width]


def sizes_of(sets: Array) -> Array:
    return np.count_nonzero(sets != PADDING, axis=1)


def sum_by_set(sets: Array, amounts: Array) -> tuple[Array, Array]:
    """The distinct rows of `sets`, which have no padding, in order, and each one's total amount."""
    keys, base = np.zeros(len(sets), np.int64), int(sets.max(initial=0)) + 1
    for column in sets.T:
        if (int(keys.max(initial=0)) + 1) * base > np.iinfo(np.int64).max:
            keys = np.unique(keys, return_inverse=True)[1]
        keys = keys * base + column
    distinct, groups = np.unique(keys, return_inverse=True)
    examples = np.empty(len(distinct), np.intp)
    examples[groups] = np.arange(len(sets))
    return sets[examples], np.bincount(groups, amounts, len(distinct))


def as_dict(sets: Array, amounts: Array) -> dict[FeatureSet, float]:
    """Each set's amount, the largest first."""
    order = np.argsort(-amounts, kind="stable")
    return dict(zip(map(tuple, sets[order].tolist()), amounts[order].tolist(), strict=True))


@dataclass(frozen=True, slots=True)
class Proposal:
    """A set of features that share paths.

    Attributes:
        features: Sorted column numbers.
        gain: The fall in squared error, per model, from splits whose path holds them all.
        path_score: S_n, averaged over the models; 0 if no leaf's path holds exactly these.
    """

    features: FeatureSet
    gain: float
    path_score: float


def propose_sets(
    binned: BinnedFeatures,
    residuals: Array,
    *,
    max_order: int,
    rit_alpha: float = DEFAULT_ALPHA,
    rit_scope: str = DEFAULT_SCOPE,
    n_models: int = 6,
    n_rounds: int = 60,
    max_depth: int = 4,
    seed: int = 0,
    n_jobs: int | None = 1,
) -> list[Proposal]:
    """The best few hundred sets of each order from 2 to `max_order`, by falling gain.

    Each model boosts the residuals on its own subsample. A split's gain is credited to every subset
    of the features on its path, its own included.
    """
    settings = BoostingSettings(rit_alpha, rit_scope, max_depth, _LEARNING_RATE, _MIN_SAMPLES_LEAF)
    work = binned.n_rows * binned.n_features * n_rounds * n_models
    n_workers = worthwhile_threads(n_jobs, min(n_models, work // _VALUES_PER_WORKER))
    fit = partial(_boost_subsample, binned, residuals, settings, n_rounds)
    models = list(run_each(fit, np.random.SeedSequence(seed).spawn(n_models), n_workers))

    records = join_records(models)
    splits = np.flatnonzero(records["to_left"])
    paths = features_above(records, max_depth)[splits + records["to_left"][splits]]
    gains = records["gain"][splits] / n_models
    statistics = [score_paths(model, max_order) for model in models]
    proposals = []
    for order in range(2, min(max_order, max_depth) + 1):
        path_scores = mean_scores(statistics, order)
        for features, gain in _best_subsets(paths, gains, order).items():
            proposals.append(Proposal(features, gain, path_scores.get(features, 0.0)))
    return sorted(proposals, key=lambda proposal: -proposal.gain)


def _boost_subsample(
    binned: BinnedFeatures,
    residuals: Array,
    settings: BoostingSettings,
    n_rounds: int,
    seed: np.random.SeedSequence,
) -> Array:
    rng = np.random.default_rng(seed)
    rows = np.sort(rng.permutation(binned.n_rows)[: int(np.ceil(_SUBSAMPLE * binned.n_rows))])
    booster = Booster(binned.take_rows(rows).codes, residuals[rows], 0, settings, rng=rng)
    return booster.add_rounds(n_rounds).records


def _best_subsets(paths: Array, gains: Array, order: int) -> dict[FeatureSet, float]:
    sizes = sizes_of(paths)
    subsets, credits = [], []
    for members in combinations(range(paths.shape[1]), order):
        is_long_enough = sizes > members[-1]
        subsets.append(paths[is_long_enough][:, members])
        credits.append(gains[is_long_enough])
    sets, totals = sum_by_set(np.concatenate(subsets), np.concatenate(credits))
    best = np.argsort(-totals, kind="stable")[:_KEPT_PER_ORDER]
    return as_dict(sets[best], totals[best])
