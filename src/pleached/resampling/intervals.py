"""How sure an error estimate is, given that its training sets overlap.

Throughout, `mistakes[i]` says which of `splits[i].test` were misclassified.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr

from pleached.constants import RESAMPLING_INFLATION
from pleached.resampling.splits import Split, unit_codes
from pleached.runtime.arrays import Codes, Floats

Mistakes = Sequence[NDArray]


@dataclass(frozen=True)
class Interval:
    estimate: float
    low: float
    high: float


def wilson_interval(error: float, n_trials: float, level: float = 0.95) -> Interval:
    """The score interval for a binomial share."""
    pull = NormalDist().inv_cdf((1 + level) / 2) ** 2 / n_trials
    centre = (error + pull / 2) / (1 + pull)
    reach = sqrt(pull * error * (1 - error) + pull**2 / 4) / (1 + pull)
    low, high = max(0.0, centre - reach), min(1.0, centre + reach)
    return Interval(error, min(low, error), max(high, error))


def error_interval(
    splits: Sequence[Split],
    mistakes: Mistakes,
    units: Codes | None = None,
    level: float = 0.95,
    weights: Floats | None = None,
) -> Interval:
    """The mean over rows of each row's error, with an interval for the refitted model's error.

    `weights` has one number for each row; one over the size of its class gives the balanced error.
    """
    rows, losses = _by_row(splits, mistakes)
    error = float(np.average(losses, weights=None if weights is None else weights[rows]))
    return wilson_interval(error, effective_trials(splits, mistakes, units, weights), level)


def effective_trials(
    splits: Sequence[Split],
    mistakes: Mistakes,
    units: Codes | None = None,
    weights: Floats | None = None,
) -> float:
    """How many independent test rows would measure the error as precisely as these splits do.

    Rows of one unit count for less the more they err together. With several splits, the count is
    then halved, or cut further if Nadeau and Bengio's corrected variance calls for it.
    """
    rows, losses = _by_row(splits, mistakes)
    tested_units = unit_codes(len(rows), None if units is None else units[rows])
    shares = np.full(len(rows), 1.0) if weights is None else weights[rows]
    shares = shares / shares.sum()
    if np.ptp(losses) == 0:
        # Nothing shows how alike a unit's rows are, so they are taken to be the same.
        trials = 1 / _sum_of_squares(shares, tested_units)
        return trials if len(splits) == 1 else trials / RESAMPLING_INFLATION
    error = float(shares @ losses)
    deviations = shares * (losses - error)
    design_effect = max(1.0, _sum_of_squares(deviations, tested_units) / (deviations @ deviations))
    trials = float(1 / (shares @ shares) / design_effect)
    if len(splits) == 1:
        return trials
    corrected = _corrected_variance(splits, mistakes, weights)
    return min(
        trials / RESAMPLING_INFLATION, error * (1 - error) / corrected if corrected else trials
    )


def p_value_worse(
    splits: Sequence[Split], mistakes: Mistakes, rival: Mistakes, units: Codes | None = None
) -> float:
    """One-sided p-value that `mistakes` come from a worse method than `rival`, on the same splits.

    This is Nadeau and Bengio's corrected resampled t-test. A few folds can agree by luck, so the
    variance is never taken to be below what the units themselves show. Weighted mistakes, as
    floats, are compared in the same way.
    """
    excess = [own.astype(float) - other for own, other in zip(mistakes, rival, strict=True)]
    rows, losses = _by_row(splits, excess)
    tested_units = unit_codes(len(rows), None if units is None else units[rows])
    if not losses.any():
        return 1.0
    n_units = tested_units.max() + 1
    # Centred on zero, as the null hypothesis has it: one repeated difference is then no proof.
    variance = _sum_of_squares(losses / len(rows), tested_units)
    if len(splits) > 1:
        variance = max(variance, _corrected_variance(splits, excess))
    if variance == 0:
        return 1.0
    freedom = min(len(splits), n_units) - 1 if len(splits) > 1 else n_units - 1
    return float(stdtr(max(freedom, 1), -losses.mean() / sqrt(variance)))


def _by_row(splits: Sequence[Split], losses: Sequence[NDArray]) -> tuple[Codes, Floats]:
    """The rows that were ever tested, and each one's mean loss."""
    tested = np.concatenate([split.test for split in splits])
    times = np.bincount(tested)
    rows = np.flatnonzero(times)
    return rows, np.bincount(tested, np.concatenate(losses))[rows] / times[rows]


def _sum_of_squares(values: Floats, units: Codes) -> float:
    """Of each unit's total: units are independent, and their rows are not."""
    return float(np.square(np.bincount(units, values)).sum())


def _corrected_variance(
    splits: Sequence[Split], losses: Sequence[NDArray], weights: Floats | None = None
) -> float:
    """(1 / splits + test rows / training rows) times the variance between the splits' means."""
    means = [
        np.average(loss, weights=None if weights is None else weights[split.test])
        for split, loss in zip(splits, losses, strict=True)
        if len(loss)
    ]
    if len(means) < 2:
        return 0.0
    overlap = sum(len(split.test) for split in splits) / sum(len(split.train) for split in splits)
    return float((1 / len(means) + overlap) * np.var(means, ddof=1))
