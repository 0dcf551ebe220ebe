"""Bias and variance against what shows them best: k, the Parzen width and tree size."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

from pleached.comparison.plan import Plan
from pleached.comparison.tuning import Choice
from pleached.learners.pipeline import Candidate, score_each
from pleached.resampling.complexity import decompose
from pleached.resampling.splits import Split, bootstrap, hold_out
from pleached.resampling.study import Study
from pleached.runtime.arrays import Codes
from pleached.runtime.run import Run

_SHOWN = {"knn": "k", "parzen": "width", "tree": "leaves"}
_N_RESAMPLES = 24
_MAX_ROWS = 1_000


def bias_variance_curves(
    study: Study, plan: Plan, choices: Sequence[Choice], run: Run
) -> list[dict[str, Any]]:
    """Out-of-bag curves, each with as many features as its family chose on all the rows."""
    chosen = {(each.name, each.candidate.n_features) for each in choices if each.name in _SHOWN}
    candidates = [c for c in plan.candidates if (c.learner.name, c.n_features) in chosen]
    rows, labels, units = np.arange(study.n_rows), study.strata, study.dependence.units
    if len(rows) > _MAX_ROWS:
        rows = hold_out(labels, _MAX_ROWS / len(rows), units=units, seed=run.seed).test
    units = study.dependence.take_rows(rows).units
    resamples = bootstrap(labels[rows], _N_RESAMPLES, units=units, seed=run.seed)
    splits = [Split(rows[train], rows[test]) for train, test in resamples if len(test)]
    if not (candidates and splits):
        return []
    predict = partial(_predict, study, candidates, run.seed)
    by_split = run.map("Measuring bias and variance", predict, splits)
    return [
        _curve(candidate, splits, predictions, labels) | {"n_samples": len(rows)}
        for candidate, predictions in zip(candidates, zip(*by_split, strict=True), strict=True)
        if all(predicted is not None for predicted in predictions)
    ]


def _predict(
    study: Study, candidates: Sequence[Candidate], seed: int, split: Split
) -> list[Codes | None]:
    scored = score_each(study, candidates, split, seed)
    return [None if isinstance(scores, str) else scores.argmax(axis=2) for scores in scored]


def _curve(
    candidate: Candidate, splits: Sequence[Split], predictions: Sequence[Codes], labels: Codes
) -> dict[str, Any]:
    hyperparameter = _SHOWN[candidate.learner.name]
    points = [
        {"value": setting[hyperparameter]}
        | asdict(decompose(splits, [predicted[place] for predicted in predictions], labels))
        for place, setting in enumerate(candidate.settings)
    ]
    points.sort(key=lambda point: point["value"])
    return {
        "model": candidate.learner.name,
        "knob": hyperparameter,
        "n_features": candidate.n_features,
        "points": points,
    }
