"""Sets of features that boosted trees suggest may act together."""

from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np

from pleached.runtime.arrays import Array
from pleached.runtime.parallel import run_each
from pleached.runtime.threads import worthwhile_threads
from pleached.trees.binning import BinnedFeatures
from pleached.trees.booster import Booster, BoostingSettings
from pleached.trees.ensemble import join_records
from pleached.trees.kernels.layout import DEFAULT_ALPHA, DEFAULT_SCOPE
from pleached.trees.paths import (
    FeatureSet,
    as_dict,
    features_above,
    mean_scores,
    score_paths,
    sizes_of,
    sum_by_set,
)

_SUBSAMPLE = 0.7
_LEARNING_RATE = 0.15
_MIN_SAMPLES_LEAF = 5
_KEPT_PER_ORDER = 300
# One worker counts this many values in a few milliseconds, which is worth starting another for.
_VALUES_PER_WORKER = 4_000_000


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
