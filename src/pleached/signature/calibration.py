"""Putting a rule's score on the scale of log odds (Platt scaling).

A short rule comes from a small C, which shrinks its weights until nearly every sample is inside
the margin. Its direction is sound, but its threshold then rests on the few most extreme samples,
and its scale cannot be compared with another class's rule. Refitting these two numbers mends both.
"""

import numpy as np
from numpy.typing import NDArray

from pleached.runtime.arrays import Floats
from pleached.runtime.jit import kernel

_MAX_STEPS = 50
_TOLERANCE = 1e-10


@kernel
def calibrate(scores: Floats, is_positive: NDArray[np.bool_], costs: Floats) -> Floats:
    """For each row of `scores`, the slope and offset of a logistic regression of the class on it.

    The `costs` sum to 1. Targets fall just short of 0 and 1, which keeps a perfect rule finite.
    """
    lines = np.empty((len(scores), 2))
    for rule in range(len(scores)):
        slope = offset = 0.0
        loss, slope_step, offset_step = _newton(scores[rule], is_positive, costs, slope, offset)
        for _ in range(_MAX_STEPS):
            trial = _newton(
                scores[rule], is_positive, costs, slope + slope_step, offset + offset_step
            )
            gain = loss - trial[0]
            if gain > -_TOLERANCE:
                slope, offset = slope + slope_step, offset + offset_step
                loss, slope_step, offset_step = trial
                if gain < _TOLERANCE:
                    break
            else:
                slope_step, offset_step = slope_step / 2, offset_step / 2
        lines[rule, 0], lines[rule, 1] = slope, offset
    return lines


@kernel
def _newton(
    scores: Floats, is_positive: NDArray[np.bool_], costs: Floats, slope: float, offset: float
) -> tuple[float, float, float]:
    """The loss at this line, and Newton's step in its slope and offset."""
    doubt = 1 / (len(scores) + 2)
    loss = pull = pull_on_slope = mass = first = second = 0.0
    for row in range(len(scores)):
        score, target = scores[row], 1 - doubt if is_positive[row] else doubt
        log_odds = slope * score + offset
        small = np.exp(-abs(log_odds))
        chance = (1.0 if log_odds > 0 else small) / (1 + small)
        loss += costs[row] * (max(log_odds, 0.0) + np.log(1 + small) - target * log_odds)
        residual, curvature = costs[row] * (target - chance), costs[row] * chance * (1 - chance)
        pull += residual
        pull_on_slope += residual * score
        mass += curvature
        first += curvature * score
        second += curvature * score * score
    spread = second - first * first / mass
    is_constant = not spread > _TOLERANCE * second
    slope_step = 0.0 if is_constant else (pull_on_slope - pull * first / mass) / spread
    return loss, slope_step, (pull - slope_step * first) / mass
