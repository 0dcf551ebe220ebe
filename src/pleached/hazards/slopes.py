"""Cox regressions on a few columns, by Newton's method with the exact information."""

import numpy as np

from pleached.dataset.outcome import Survival
from pleached.hazards.curves import relative_risks
from pleached.hazards.kernels import RiskSets, hazards, risk_set_means, slope_sums
from pleached.runtime.arrays import Floats

_MAX_STEPS = 50
# Above zero, so that a useless model still ranks the rows as it did. A forest needs stretching.
_SLOPES = 0.01, 3.0
# It only keeps the coefficients finite where a column puts the events in order.
_RIDGE = 1e-6
# In log hazard, for any row; and in χ².
_LONGEST_STEP, _SETTLED, _NEARLY_SETTLED = 4.0, 1e-10, 0.05


def derivatives(
    outcome: Survival, sets: RiskSets, lines: Floats, scores: Floats
) -> tuple[Floats, Floats]:
    """For (columns, rows) lines: each row's share of their scores, and their information."""
    risks = relative_risks(scores - scores.mean())
    expected = risks * hazards(sets, risks)[0]
    at_events, integrals = np.swapaxes(
        [risk_set_means(sets, risks, risks * line) for line in lines], 0, 1
    )
    pulls = lines * expected - risks * integrals
    return lines * outcome.events - at_events - pulls, pulls @ lines.T


def cox_regression(outcome: Survival, lines: Floats) -> tuple[Floats, Floats, Floats]:
    """The coefficients, the inverse of their information, and each row's share of their scores."""
    sets, coefficients = RiskSets.of(outcome.values, outcome.events), np.zeros(len(lines))
    ridge, lines = _RIDGE * np.eye(len(lines)), np.ascontiguousarray(lines)
    for _ in range(_MAX_STEPS):
        shares, information = derivatives(outcome, sets, lines, coefficients @ lines)
        inverse, gradient = (
            np.linalg.inv(information + ridge),
            shares.sum(axis=1) - ridge @ coefficients,
        )
        step = inverse @ gradient
        coefficients += step / max(1.0, np.ptp(step @ lines) / 2 / _LONGEST_STEP)
        if gradient @ step < _SETTLED:
            break
    return coefficients, np.asarray(inverse, np.float64), shares


def best_slopes(sets: RiskSets, lines: Floats) -> tuple[Floats, Floats]:
    """Each line's own coefficient within bounds, and minus the log partial likelihood a row.

    Ties are taken as Breslow's, which ranks the lines as well.
    """
    lines = (lines - lines.mean(axis=1, keepdims=True))[:, sets.order]
    slopes, losses = np.ones(len(lines)), np.zeros(len(lines))
    reach, moving = _LONGEST_STEP / (np.abs(lines).max(axis=1) + 1e-300), np.arange(len(lines))
    for _ in range(_MAX_STEPS):
        own = lines[moving]
        loss, slope, bend = slope_sums(sets, own, relative_risks(slopes[moving, None] * own)).T
        loss -= slopes[moving] * (own @ sets.events)
        steps = np.clip(slope / (bend + _RIDGE), -reach[moving], reach[moving])
        steps = np.clip(slopes[moving] + steps, *_SLOPES) - slopes[moving]
        falls = steps * (slope - steps * bend / 2)
        slopes[moving], losses[moving] = slopes[moving] + steps, loss - falls
        if not len(moving := moving[2 * falls > _NEARLY_SETTLED]):
            break
    return slopes, losses / len(sets.order)
