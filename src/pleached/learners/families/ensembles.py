"""The conservative forest and boosting. They take missing values and levels as they are."""

from collections.abc import Sequence

import numpy as np

from pleached.resampling.fold import Fold, Setting, by_knob, empty_scores, knob
from pleached.runtime.arrays import Floats
from pleached.trees.bagger import Bagger, means_to_probabilities
from pleached.trees.binning import DEFAULT_BINS, BinnedFeatures, bin_features
from pleached.trees.booster import Booster, BoostingSettings
from pleached.trees.ensemble import Ensemble
from pleached.trees.kernels.layout import DEFAULT_ALPHA, DEFAULT_SCOPE, make_rules
from pleached.trees.parameters import count_features
from pleached.trees.sample import TreeSample

_N_TREES = 100
_LEARNING_RATE = 0.1
_NODE_BYTES = 100


def forest_scores(fold: Fold, settings: Sequence[Setting]) -> Floats:
    """The log of each class's votes plus a half. One forest, cut short, serves every depth."""
    (train, test), binned, depths = fold.raw, _binned(fold), knob(settings, "depth")
    rules = make_rules(
        DEFAULT_ALPHA,
        DEFAULT_SCOPE,
        max(depths),
        min_samples_leaf=1,
        max_features=count_features("sqrt", binned.n_features, for_classes=True),
        centre_thresholds=True,
    )
    sample = TreeSample.of(train, fold.n_levels > 2, fold.labels, fold.n_classes)
    rng = np.random.default_rng(fold.seed)
    bagger = Bagger(binned.codes, sample, rules, bootstrap=True, rng=rng, n_jobs=1)
    trees = Ensemble.from_nodes(bagger.add_rounds(_N_TREES), binned)
    means = [trees.cut_at(depth).mean_leaves(test, n_jobs=1) for depth in depths]
    return np.log(_N_TREES * np.array([means_to_probabilities(each) for each in means]) + 0.5)


def forest_bytes(n_rows: int, n_classes: int) -> int:
    """On noise, a tree has about one node for every two rows, and each holds the class shares."""
    return _N_TREES * n_rows // 2 * (_NODE_BYTES + 8 * n_classes)


def boosting_scores(fold: Fold, settings: Sequence[Setting]) -> Floats:
    """One model for each depth, scored as it passes each number of rounds."""
    binned, scores = _binned(fold), empty_scores(fold, settings)
    scores[:, :, 0] = 0  # two classes have one score, the second's log-odds
    for depth, places in by_knob(settings, "depth").items():
        places.sort(key=lambda place: settings[place]["rounds"])
        rounds = [settings[place]["rounds"] for place in places]
        own = BoostingSettings(
            DEFAULT_ALPHA, DEFAULT_SCOPE, depth, _LEARNING_RATE, leaf_size(len(fold.labels))
        )
        rng = np.random.default_rng(fold.seed)
        booster = Booster(binned.codes, fold.labels, fold.n_classes, own, rng=rng)
        trees = Ensemble.from_nodes(booster.add_rounds(rounds[-1]), binned)
        width = len(booster.baseline)
        stages = [count * width for count in rounds]
        scores[places, :, -width:] = list(
            trees.staged_sums(fold.raw[1], booster.baseline, stages, 1)
        )
    return scores


def leaf_size(n_rows: int) -> int:
    """Boosting's usual ten rows a leaf would leave a small sample no split at all."""
    return min(max(n_rows // 20, 1), 10)


def _binned(fold: Fold) -> BinnedFeatures:
    return fold.once("binned", lambda: bin_features(fold.raw[0], fold.n_levels > 2, DEFAULT_BINS))
