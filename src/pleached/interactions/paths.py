"""The procedure of Gromakov and Lange: choose α, then rank sets by their mean path statistic."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np

from pleached.dataset.dataset import Dataset
from pleached.glm.likelihoods import Likelihood, Logistic
from pleached.interactions.confirm import fitted_search, why_not
from pleached.interactions.questions import Options
from pleached.interactions.results import GroupResult, Interactions
from pleached.interactions.scales import likelihood_for
from pleached.interactions.search.candidates import Sources
from pleached.runtime.arrays import Array
from pleached.runtime.progress import silent
from pleached.runtime.run import Run
from pleached.trees.alpha import AlphaScores, scan_alphas
from pleached.trees.binning import TreeSample
from pleached.trees.booster import scores_to_probabilities
from pleached.trees.paths import FeatureSet, OrderScores, mean_scores, score_paths
from pleached.trees.stopping import MIN_ROWS, fit_subsample

SCOPE = "tree"
DEPTHS = (4, 5, 6)
N_MODELS = 10
# The largest of 19 refits is the 95th percentile: a twentieth passes it one time in 20.
N_REFITS = 19
_LISTED_PER_ORDER = 100
_CAUTION = (
    "This is a ranking with thresholds, and no q-values. The method 'confirm' tests each group."
)


@dataclass(frozen=True)
class PathRanking:
    """Sets of two or more features, by their S_n averaged over models.

    Attributes:
        scores: Every set that is on a path: order by order, the highest score first.
        thresholds: For each order, the 95th percentile of the largest score of a set that
            is not real.
        rit_alpha: The α that was chosen; negative for CART.
        alpha_curve: The held-out scores that it was chosen from.
    """

    scores: dict[FeatureSet, float]
    thresholds: dict[int, float]
    rit_alpha: float
    alpha_curve: tuple[AlphaScores, ...]

    def selected(self, order: int) -> list[FeatureSet]:
        """The sets of one order that reach its threshold, the highest score first."""
        return [
            features
            for features, score in self.scores.items()
            if len(features) == order and score >= self.thresholds[order]
        ]


class Null(NamedTuple):
    """What the outcomes that set the thresholds are drawn from.

    Attributes:
        fitted: (n_rows, 1) means or log odds, or a column of log odds for each class.
        groups: The interactions in that fit. Their sets are real, so they set no threshold.
    """

    fitted: Array
    groups: Sequence[FeatureSet]


class TunedModel(NamedTuple):
    depth: int
    n_rounds: int
    scores: dict[int, OrderScores]


def rank_by_paths(
    values: Array,
    is_nominal: Array,
    y: Array,
    n_classes: int,
    null: Null,
    *,
    max_order: int,
    run: Run,
) -> PathRanking:
    """Rank the sets of each order from 2 to `max_order`, or to the trees' greatest depth, 6.

    Args:
        values: (n_rows, n_features), as `trees.binning.bin_features` takes them.
        y: Numbers if `n_classes` is 0, and otherwise the classes' codes.
    """
    sample = TreeSample.of(values, is_nominal, y, n_classes)
    alpha_seed, models_seed, null_seed = np.random.SeedSequence(run.seed).spawn(3)
    selection = scan_alphas(
        sample, alpha_seed, rit_scope=SCOPE, n_jobs=run.n_jobs, progress=run.progress
    )
    orders = range(2, min(max_order, max(DEPTHS)) + 1)
    tune = partial(tune_model, sample, selection.rit_alpha, orders)
    models = run.map("Scoring paths", tune, models_seed.spawn(N_MODELS))
    sizes = [(model.depth, model.n_rounds) for model in models]
    refit = partial(_largest_null_scores, sample, null, selection.rit_alpha, sizes, orders)
    largest = run.map("Setting thresholds", refit, null_seed.spawn(N_REFITS))
    thresholds = dict(zip(orders, np.max(largest, axis=0).tolist(), strict=True))
    return PathRanking(average(models, orders), thresholds, selection.rit_alpha, selection.curve)


def tune_model(
    sample: TreeSample, rit_alpha: float, orders: range, seed: np.random.SeedSequence
) -> TunedModel:
    """The path statistic of the depth that predicts best, on the subsample that `seed` draws."""
    fits = {
        depth: fit_subsample(sample, seed, rit_alpha=rit_alpha, rit_scope=SCOPE, max_depth=depth)
        for depth in DEPTHS
    }
    best = max(fits, key=lambda depth: fits[depth].score)
    return TunedModel(
        best, fits[best].n_rounds, score_paths(fits[best].trees.records, orders.stop - 1)
    )


def average(models: Sequence[TunedModel], orders: range) -> dict[FeatureSet, float]:
    """The mean S_n of every set: order by order, the highest first."""
    statistics = [model.scores for model in models]
    return {
        features: score
        for order in orders
        for features, score in mean_scores(statistics, order).items()
    }


def _simulate(sample: TreeSample, fitted: Array, rng: np.random.Generator) -> TreeSample:
    """The same features, with an outcome drawn from a fit."""
    if sample.n_classes:
        targets = rng.multinomial(1, scores_to_probabilities(fitted)).argmax(axis=1)
    else:
        targets = fitted[:, 0] + rng.permutation(sample.targets - fitted[:, 0])
    return replace(sample, targets=targets)


def _largest_null_scores(
    sample: TreeSample,
    null: Null,
    rit_alpha: float,
    sizes: Sequence[tuple[int, int]],
    orders: range,
    seed: np.random.SeedSequence,
) -> list[float]:
    """Each order's top false score in one refit of all the models to a null outcome.

    A refit keeps its model's depth and number of rounds. Left to stop early it would have few
    trees, all on the strongest main effects, and scores on another scale.
    """
    simulated = _simulate(sample, null.fitted, np.random.default_rng(seed))
    refit = partial(fit_subsample, simulated, rit_alpha=rit_alpha, rit_scope=SCOPE)
    statistics = []
    for (depth, n_rounds), model_seed in zip(sizes, seed.spawn(len(sizes)), strict=True):
        fit = refit(model_seed, max_depth=depth, n_rounds=n_rounds)
        statistics.append(score_paths(fit.trees.records, orders.stop - 1))
    real = {part for group in null.groups for n in orders for part in combinations(group, n)}
    by_order = (mean_scores(statistics, order).items() for order in orders)
    return [max((s for found, s in each if found not in real), default=0.0) for each in by_order]


def null_of(dataset: Dataset, likelihood: Likelihood, options: Options, run: Run) -> Null:
    """Real groups lend their scores to false ones, so the null must hold the confirmed groups."""
    plain = Options(max_order=options.max_order)
    state = fitted_search(dataset, likelihood, plain, replace(run, progress=silent), Sources())
    fitted = state.model.predictor if isinstance(likelihood, Logistic) else state.model.state.mean
    return Null(fitted.T, list(state.accepted))


def rank(dataset: Dataset, options: Options, empty: Interactions, run: Run) -> Interactions:
    if dataset.n_samples < MIN_ROWS:
        return replace(empty, not_tested="too few samples")
    likelihood = likelihood_for(dataset.outcome, empty.scale)
    if reason := why_not(dataset, likelihood, options, None):
        return replace(empty, not_tested=reason)
    table = dataset.features.beside(dataset.covariates)
    ranking = rank_by_paths(
        table.values(),
        table.is_nominal,
        dataset.outcome.values if isinstance(likelihood, Logistic) else likelihood.y[0],
        len(dataset.outcome.classes) if isinstance(likelihood, Logistic) else 0,
        null_of(dataset, likelihood, options, run),
        max_order=options.max_order,
        run=run,
    )
    groups = []
    for order, threshold in ranking.thresholds.items():
        scored = [
            (score, tuple(table.names[member] for member in group))
            for group, score in ranking.scores.items()
            if len(group) == order and max(group) < dataset.features.n_columns
        ]
        scored.sort(key=lambda entry: -entry[0])
        groups += [
            GroupResult(names, order, score >= threshold, None, None, score, columns=names)
            for score, names in scored[:_LISTED_PER_ORDER]
        ]
    groups.sort(key=lambda group: (not group.confirmed, -(group.path_score or 0)))
    figures = {
        "rit_alpha": ranking.rit_alpha,
        "alpha_curve": ranking.alpha_curve,
        "thresholds": ranking.thresholds,
    }
    return replace(empty, groups=tuple(groups), notes=(*empty.notes, _CAUTION), figures=figures)
