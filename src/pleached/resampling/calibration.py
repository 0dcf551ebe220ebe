"""Scores as probabilities, through one temperature fitted to rows that the model did not see.

Margins and votes are not probabilities, and a discriminant on many features is far too sure of
its own. A temperature repairs both, and never changes which class is predicted.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from pleached.runtime.arrays import Codes, Floats

_INVERSES = np.geomspace(0.01, 100, 81)
_STRIDE = 8
# Gaps between scores beyond this grow only as their logarithm, so that one wild row cannot
# flatten every other row's probabilities.
_TRUSTED_GAP = 8.0
_MAX_CELLS = 10_000
# exp of anything lower is subnormal, which is slow.
_LOWEST_EXPONENT = -700


class Calibration(Protocol):
    def __call__(self, scores: Floats) -> Floats: ...


@dataclass(frozen=True)
class Temperature:
    inverse: float

    def __call__(self, scores: Floats) -> Floats:
        sharpened = self.inverse * _gaps(scores)
        return sharpened - np.log(np.exp(sharpened).sum(axis=1, keepdims=True))


def fit_temperature(scores: Floats, labels: Codes) -> tuple[Temperature, float]:
    """The inverse temperature with the least log-loss on (rows, classes) scores, and that loss.

    As in Platt's scaling, the targets stop short of 0 and 1, so a few rows that are all
    classified rightly do not make the model certain.
    """
    every = -(-scores.size // _MAX_CELLS)
    gaps, labels = _gaps(scores[::every]), labels[::every]
    doubt = min(gaps.shape[1] / (len(labels) + gaps.shape[1]), 0.5)
    target_gap = (1 - doubt) * gaps[np.arange(len(labels)), labels].mean() + doubt * gaps.mean()

    def losses_at(inverses: Floats) -> Floats:
        odds = np.exp(np.maximum(gaps.T[:, None] * inverses[:, None], _LOWEST_EXPONENT))
        return np.log(odds.sum(axis=0)).mean(axis=1) - inverses * target_gap

    # The loss is convex, so the best lies within a stride of the best of every stride.
    near = _STRIDE * int(losses_at(_INVERSES[::_STRIDE]).argmin())
    nearby = _INVERSES[max(near - _STRIDE + 1, 0) : near + _STRIDE]
    losses = losses_at(nearby)
    return Temperature(float(nearby[losses.argmin()])), float(losses.min())


def _gaps(scores: Floats) -> Floats:
    behind = (scores.max(axis=1, keepdims=True) - scores) / _TRUSTED_GAP
    return -_TRUSTED_GAP * (np.minimum(behind, 1) + np.log(np.maximum(behind, 1)))
