"""Bias and variance against the knobs that show them best: k, the Parzen width and tree size."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

from pleached.comparison.design import Design, Trial
from pleached.comparison.plan import Plan
from pleached.comparison.tuning import Choice
from pleached.resampling.decomposition import decompose
from pleached.resampling.splits import Split, bootstrap, hold_out
from pleached.runtime.arrays import Codes
from pleached.runtime.parallel import run_each

_KNOBS = {"knn": "k", "parzen": "width", "tree": "leaves"}
_N_RESAMPLES = 24
_MAX_ROWS = 1_000


def knob_curves(
    design: Design, plan: Plan, choices: Sequence[Choice], seed: int, n_jobs: int | None
) -> list[dict[str, Any]]:
    """Out-of-bag curves, each with as many features as its family chose on all the rows."""
    chosen = {(choice.name, choice.trial.n_features) for choice in choices if choice.name in _KNOBS}
    trials = [trial for trial in plan.trials if (trial.family.name, trial.n_features) in chosen]
    rows = np.arange(len(design.labels))
    if len(rows) > _MAX_ROWS:
        rows = hold_out(design.labels, _MAX_ROWS / len(rows), units=design.units, seed=seed).test
    resamples = bootstrap(design.labels[rows], _N_RESAMPLES, units=design.units_of(rows), seed=seed)
    splits = [Split(rows[train], rows[test]) for train, test in resamples if len(test)]
    if not (trials and splits):
        return []
    by_split = run_each(partial(_predict, design, trials, seed), splits, n_jobs)
    return [
        _curve(trial, splits, predictions, design.labels) | {"n_samples": len(rows)}
        for trial, predictions in zip(trials, zip(*by_split, strict=True), strict=True)
        if all(predicted is not None for predicted in predictions)
    ]


def _predict(
    design: Design, trials: Sequence[Trial], seed: int, split: Split
) -> list[Codes | None]:
    scored = design.score(trials, *split, seed)
    return [None if isinstance(scores, str) else scores.argmax(axis=2) for scores in scored]


def _curve(
    trial: Trial, splits: Sequence[Split], predictions: Sequence[Codes], labels: Codes
) -> dict[str, Any]:
    knob = _KNOBS[trial.family.name]
    points = [
        {"value": setting[knob]}
        | asdict(decompose(splits, [predicted[place] for predicted in predictions], labels))
        for place, setting in enumerate(trial.settings)
    ]
    points.sort(key=lambda point: point["value"])
    return {
        "model": trial.family.name,
        "knob": knob,
        "n_features": trial.n_features,
        "points": points,
    }
