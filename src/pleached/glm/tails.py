"""How surprising a score is, as a χ² statistic whose far tail can be trusted.

The score is Σ uᵢ rᵢ, for a direction u that the model cannot fit and its residuals r. Every
function here gives the statistic on the scale of χ², so the smallest is the most cautious.
"""

from math import lgamma, log, log1p

import numpy as np
from scipy.special import chdtrc, expit

from pleached.runtime.arrays import Floats

_SMALLEST_P = 1e-280


def log_chi2_tail(statistic: float, df: int) -> float:
    """log P(χ²(df) > statistic), also where that chance is too small for a float."""
    if (tail := chdtrc(df, max(statistic, 0.0))) > _SMALLEST_P:
        return log(tail)
    half, shape = statistic / 2, df / 2
    return (shape - 1) * log(half) - half - lgamma(shape) - log1p(-(shape - 1) / half)


def least_squares_statistic(explained: float, df: int, free: float) -> float:
    """Bartlett's χ² for an F test; `explained` is in units of the residual variance."""
    return max(free - 1 - df / 2, 0.0) * -log1p(-min(explained / free, 1 - 1e-12))


def sandwich_statistic(null: Floats, fitted: Floats, inflation: Floats) -> float:
    """The statistic that assumes nothing about the noise but independence between units.

    Args:
        null: Each unit's share of the score.
        fitted: The same once the direction has been fitted.
        inflation: What each unit's squared residual must be multiplied by to undo its leverage.

    Normalising by the null shares has safe tails but cannot exceed the number of units that count,
    however large the effect. Normalising by the fitted ones can, and its heavier tail is taken to
    be Student's, with two thirds of Satterthwaite's degrees of freedom.
    """
    square = null.sum() ** 2
    cautious = square / (null**2 @ inflation + 1e-300)
    leftover = (fitted * inflation) ** 2
    variance = leftover.sum() + 1e-12 * square + 1e-300
    df = min(2 * _effective_count(leftover), _effective_count((null - fitted) ** 2) - 1)
    return max(cautious, (df - 0.5) * log1p(square / variance / max(df, 1.0)))


def _effective_count(squares: Floats) -> float:
    shares = squares / (squares.sum() + 1e-300)
    return float(1 / (shares @ shares)) if shares.any() else float(len(shares))


def saddlepoint_statistic(direction: Floats, chance: Floats, score: float) -> tuple[float, Floats]:
    """The saddlepoint statistic 2(t·score − K(t)) for Bernoulli outcomes, and the tilted chances.

    K is the score's cumulant generating function and K′(t) = score. Unlike the normal
    approximation, it knows that three cases in a rare cell are no great surprise.
    """
    logit, expected = np.log(chance / (1 - chance)), direction @ chance
    squares, tilted = direction**2, chance
    tilt, low, high = 0.0, 0.0, 60 / float(np.mean(squares)) ** 0.5
    for _ in range(40):
        shortfall = score + expected - direction @ tilted
        curvature = squares @ (tilted * (1 - tilted)) + 1e-300
        if shortfall**2 < 1e-3 * curvature:
            break
        low, high = (tilt, high) if shortfall > 0 else (low, tilt)
        newton = tilt + float(shortfall / curvature)
        tilt = newton if low < newton < high else (low + high) / 2
        tilted = expit(logit + tilt * direction)
    cumulant = np.sum(np.logaddexp(0, logit + tilt * direction) + np.log1p(-chance))
    return max(2 * float(tilt * (score + expected) - cumulant), 0.0), tilted
