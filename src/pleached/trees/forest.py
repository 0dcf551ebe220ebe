"""Random forests of conservative trees."""

from typing import Any

import numpy as np

from pleached.trees.bagger import Bagger
from pleached.trees.binning import MAX_BINS, BinnedFeatures
from pleached.trees.estimator import ConservativeClassifier, ConservativeRegressor, ManyTrees
from pleached.trees.kernels.layout import DEFAULT_ALPHA, DEFAULT_SCOPE
from pleached.trees.sample import TreeSample
from pleached.trees.tree import AveragedTrees


class _Forest(AveragedTrees, ManyTrees):
    def __init__(
        self,
        n_estimators: int = 100,
        *,
        rit_alpha: float = DEFAULT_ALPHA,
        rit_scope: str = DEFAULT_SCOPE,
        max_depth: int | None = None,
        min_samples_leaf: int = 1,
        max_features: float | str | None = "auto",
        bootstrap: bool = True,
        max_bins: int = MAX_BINS,
        categorical_features: Any = "from_dtype",
        early_stopping: bool = False,
        validation_fraction: float = 0.2,
        n_iter_no_change: int = 30,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_estimators = n_estimators
        self.rit_alpha = rit_alpha
        self.rit_scope = rit_scope
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.bootstrap = bootstrap
        self.max_bins = max_bins
        self.categorical_features = categorical_features
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _make_learner(
        self, sample: TreeSample, binned: BinnedFeatures, rng: np.random.Generator
    ) -> Bagger:
        return self._bagger(sample, binned, rng, max_depth=self.max_depth, bootstrap=self.bootstrap)


class ConservativeForestRegressor(_Forest, ConservativeRegressor):
    """The mean of conservative trees, each grown on a bootstrap sample.

    The parameters that are not listed are those of `ConservativeTreeRegressor`.

    Args:
        n_estimators: The number of trees; with early stopping, the most.
        max_features: `"auto"` is all features for a numeric outcome and `"sqrt"` for classes.
        bootstrap: False grows every tree on all rows.
        early_stopping: Hold out rows, check their loss every ten trees, and keep the best forest.
        n_iter_no_change: Stop after this many trees without a better loss.

    Attributes:
        n_estimators_: The number of trees kept.
        validation_loss_: With early stopping, the held-out squared error at each check.
    """


class ConservativeForestClassifier(_Forest, ConservativeClassifier):
    """A forest for two or more classes. See `ConservativeForestRegressor`."""
