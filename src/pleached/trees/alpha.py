"""Choosing α: as conservative as trees can be without predicting measurably worse than CART."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.stats import mannwhitneyu

from pleached.dataset.outcome import Survival
from pleached.dataset.prepare import as_dataset
from pleached.runtime.errors import InputError
from pleached.runtime.progress import Progress, silent
from pleached.runtime.run import run_each
from pleached.trees.binning import TreeSample
from pleached.trees.parameters import check_parameters
from pleached.trees.stopping import fit_subsample

CART = -1.0
ALPHAS = tuple(tenths / 10 for tenths in range(10))

_N_MODELS = 20
_LEVEL = 0.05
_MAX_DEPTH = 5


@dataclass(frozen=True)
class AlphaScores:
    """How one α did.

    Attributes:
        scores: Minus each model's held-out squared error or log-loss.
        p_value: Of the one-sided Mann–Whitney test that they are lower than CART's; `None` for
            CART itself.
    """

    rit_alpha: float
    scores: tuple[float, ...]
    p_value: float | None


@dataclass(frozen=True)
class AlphaSelection:
    """The chosen α (−1, which is CART, if even 0 fails), and CART and each α that was tried."""

    rit_alpha: float
    curve: tuple[AlphaScores, ...]


def select_rit_alpha(
    X: Any,
    y: Any = None,
    *,
    task: str | None = None,
    n_models: int = _N_MODELS,
    level: float = _LEVEL,
    rit_scope: str = "tree",
    max_depth: int = _MAX_DEPTH,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> AlphaSelection:
    """The largest of α = 0, 0.1, … 0.9 before the first that predicts worse than CART.

    For each α, `n_models` boosting models are fitted on equal-sized subsamples and scored on the
    other rows. An α fails if a one-sided Mann–Whitney test finds its scores lower than those of
    CART on the same subsamples, with p ≤ `level`.

    Args:
        X: An array, a DataFrame or a Dataset.
        y: The outcome, or the name of its column in `X`.
        task: "regression" or "classification"; by default the outcome's values decide.
    """
    settings: dict[str, Any] = {
        "n_models": n_models,
        "level": level,
        "rit_scope": rit_scope,
        "max_depth": max_depth,
        "n_jobs": n_jobs,
    }
    check_parameters(settings)
    dataset = as_dataset(X, y, task=task)
    features, outcome = dataset.features, dataset.outcome
    if isinstance(outcome, Survival):
        raise InputError("α is chosen for classes or a number, and not for a time to event.")
    sample = TreeSample.of(
        features.values(), features.is_nominal, outcome.values, len(outcome.classes)
    )
    return scan_alphas(sample, np.random.SeedSequence(random_state), **settings)


def scan_alphas(
    sample: TreeSample,
    seed: np.random.SeedSequence,
    *,
    n_models: int = _N_MODELS,
    level: float = _LEVEL,
    rit_scope: str = "tree",
    max_depth: int = _MAX_DEPTH,
    n_jobs: int | None = None,
    progress: Progress = silent,
) -> AlphaSelection:
    """`select_rit_alpha` for rows that are already encoded."""
    seeds = seed.spawn(n_models)

    def scores_of(alpha: float) -> tuple[float, ...]:
        score = partial(_score, sample, rit_alpha=alpha, rit_scope=rit_scope, max_depth=max_depth)
        return tuple(run_each(score, seeds, n_jobs))

    progress("Choosing α", 0, len(ALPHAS))
    chosen, curve = CART, [AlphaScores(CART, scores_of(CART), None)]
    for alpha in ALPHAS:
        scores = scores_of(alpha)
        p_value = float(mannwhitneyu(scores, curve[0].scores, alternative="less").pvalue)
        curve.append(AlphaScores(alpha, scores, p_value))
        if p_value <= level:
            break
        chosen = alpha
        progress("Choosing α", len(curve) - 1, len(ALPHAS))
    return AlphaSelection(chosen, tuple(curve))


def _score(sample: TreeSample, seed: np.random.SeedSequence, **settings: Any) -> float:
    return fit_subsample(sample, seed, **settings).score
