"""Trees that are fitted to the outcome itself, alone or on bootstrap samples."""

import math
from collections.abc import Callable

import numpy as np

from pleached.runtime.arrays import Array, power_of_two_near
from pleached.runtime.threads import share_out, worthwhile_threads
from pleached.trees.binning import TreeSample
from pleached.trees.ensemble import first_nodes, join_nodes
from pleached.trees.kernels.choosing import WorkerSlot, make_slots
from pleached.trees.kernels.exact import make_exact
from pleached.trees.kernels.growing import make_grower
from pleached.trees.kernels.layout import BinCodes, Nodes, Rules, empty_nodes
from pleached.trees.kernels.rounds import bag
from pleached.trees.relative_risk import as_ratios, log_risks, partial_log_loss
from pleached.trees.team import feature_team, run_together, trees_per_call

_VALUES_PER_THREAD = 50_000  # tried at the roots of its trees: fewer do not repay starting it


class Bagger:
    """Grows trees whose leaves hold a mean, the share of the second of two classes, or of each.

    For a time to event, they hold a relative risk.
    """

    trees_per_round = 1

    def __init__(
        self,
        codes: BinCodes,
        sample: TreeSample,
        rules: Rules,
        *,
        bootstrap: bool,
        rng: np.random.Generator,
        n_jobs: int | None,
    ) -> None:
        has_indicators, sample = sample.n_classes > 2, as_ratios(sample)
        self.baseline = np.zeros(sample.n_classes if has_indicators else 1)
        self._targets = np.ones(len(sample)) if has_indicators else sample.targets
        self._outputs = sample.targets if has_indicators else np.zeros(len(sample))
        # Gains hold a weight's cube, which must not overflow or vanish.
        self._weights = sample.weights / power_of_two_near(sample.weights.max())
        self._codes, self._rules, self._bootstrap = codes, rules, bool(bootstrap)
        self._rng, self._n_jobs = rng, n_jobs

    def add_rounds(self, n_trees: int) -> Nodes:
        """New trees. Threads take whole trees, or share the features of a lone one."""
        seeds = self._rng.integers(1 << 62, size=n_trees)
        n_features, n_rows = self._codes.by_column.shape
        if n_trees == 1 and self._rules.max_features == n_features:
            team = feature_team(self._codes, self._n_jobs)
            return run_together([self._prepare(slot, features, seeds) for slot, features in team])
        n_values = n_trees * n_rows * self._rules.max_features
        max_threads = min(n_trees, n_values // _VALUES_PER_THREAD)
        n_threads = worthwhile_threads(self._n_jobs, max_threads)
        per_call = trees_per_call(self._codes, self._rules.max_nodes(n_rows))
        n_pieces = min(n_threads * math.ceil(n_trees / n_threads / per_call), n_trees)
        pieces = np.array_split(seeds, n_pieces)
        (alone,), features = make_slots(1), range(n_features)
        return join_nodes(
            share_out(lambda piece: self._prepare(alone, features, piece)(), pieces, n_threads)
        )

    def loss(self, sums: Array, n_rounds: int, sample: TreeSample) -> float:
        return bagging_loss(sums / n_rounds, sample)

    def _prepare(self, slot: WorkerSlot, features: range, seeds: Array) -> Callable[[], Nodes]:
        """Allocate what a tree for each seed needs, and return the call that grows them."""
        codes, rules, n_rows = self._codes, self._rules, len(self._targets)
        n_outputs = len(self.baseline)
        grower = make_grower(codes, rules, slot, features)
        criterion = make_exact(codes, rules, self._targets, self._outputs, n_outputs)
        nodes = empty_nodes(len(seeds) * rules.max_nodes(n_rows), n_outputs, codes)
        return lambda: first_nodes(
            nodes, bag(grower, criterion, codes, self._weights, self._bootstrap, nodes, seeds)
        )


def means_to_probabilities(means: Array) -> Array:
    """(n_rows, n_classes) from the trees' mean outputs."""
    shares = np.clip(means, 0, 1)
    return np.hstack([1 - shares, shares]) if shares.shape[1] == 1 else shares


def bagging_loss(means: Array, sample: TreeSample) -> float:
    """The mean squared error, which for classes is the Brier score; or Cox's log-loss."""
    if sample.times is not None:
        return partial_log_loss(log_risks(means[:, 0]), sample)
    expected = sample.targets[:, None]
    if sample.n_classes > 2:
        expected = expected == np.arange(sample.n_classes)
    return sample.mean(((means - expected) ** 2).sum(axis=1))
