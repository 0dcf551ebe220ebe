"""How sure an error estimate is, given that its training sets overlap.

Throughout, `mistakes[i]` says which of `splits[i].test` were misclassified, and `losses[i]` gives
their losses.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import exp, hypot, sqrt
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from pleached.constants import RESAMPLING_INFLATION, UNSEEN_LOSSES
from pleached.resampling.splits import Split, unit_codes
from pleached.runtime.arrays import Codes, Floats

Mistakes = Sequence[NDArray]

# In logs. With two or three units, the t quantile would overflow an interval.
_WIDEST = 10.0


@dataclass(frozen=True)
class Interval:
    value: float
    low: float
    high: float


UNKNOWN = Interval(np.nan, np.nan, np.nan)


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
    tested_units = unit_codes(len(rows), _of(units, rows))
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


def standard_error(splits: Sequence[Split], deviations: Mistakes, units: Codes | None) -> float:
    """Of the mean of numbers that are centred already, with a unit's rows taken together."""
    rows, means = _by_row(splits, deviations)
    variance = _sum_of_squares(means / len(rows), unit_codes(len(rows), _of(units, rows)))
    return sqrt(variance * (RESAMPLING_INFLATION if len(splits) > 1 else 1))


def student_quantile(splits: Sequence[Split], units: Codes | None) -> float:
    """How many standard errors a 95% interval reaches."""
    return float(stdtrit(_degrees_of_freedom(splits, units), 0.975))


def around(
    splits: Sequence[Split],
    units: Codes | None,
    value: float,
    influences: Mistakes,
    least_error: float = 0.0,
) -> Interval:
    """An estimate's symmetric interval, from each row's effect on it times the number of rows."""
    error = max(standard_error(splits, influences, units), float(least_error))
    value, reach = float(value), student_quantile(splits, units) * error
    return Interval(value, value - reach, value + reach)


def loss_interval(
    splits: Sequence[Split], influences: Mistakes, units: Codes | None, mean: float, typical: float
) -> Interval:
    """For a mean of positive losses, on the log scale, where it is nearly symmetric.

    A few large losses make much of such a mean, and a small sample may have met none of them. So
    the interval also has room for `UNSEEN_LOSSES` more of a `typical` size.

    Args:
        influences: Each row's effect on the mean's logarithm, times the number of rows.
    """
    reach = student_quantile(splits, units) * standard_error(splits, influences, units)
    unseen = UNSEEN_LOSSES * typical / (_degrees_of_freedom(splits, units) + 1)
    below, above = mean * (1 - exp(-reach)), mean * (exp(min(reach, _WIDEST)) - 1)
    return Interval(mean, max(mean - hypot(below, unseen), 0.0), mean + hypot(above, unseen))


def p_value_worse(
    splits: Sequence[Split], losses: Mistakes, rival: Mistakes, units: Codes | None = None
) -> float:
    """One-sided p-value that `losses` come from a worse method than `rival`, on the same splits.

    This is a paired t-test over the units, whose variance is doubled if training sets overlap.
    """
    excess = [own.astype(float) - other for own, other in zip(losses, rival, strict=True)]
    mean, freedom = _by_row(splits, excess)[1].mean(), _degrees_of_freedom(splits, units)
    # Two more units that differ by the mean, one each way: a few equal differences are no proof.
    seen = standard_error(splits, [each - mean for each in excess], units)
    error = hypot(seen, sqrt(2) * mean / (freedom + 1))
    return float(stdtr(freedom, -mean / error)) if error else 1.0


def _of(units: Codes | None, rows: Codes) -> Codes | None:
    return None if units is None else units[rows]


def _degrees_of_freedom(splits: Sequence[Split], units: Codes | None) -> int:
    tested = np.concatenate([split.test for split in splits])
    return max(
        int(np.count_nonzero(np.bincount(tested if units is None else units[tested]))) - 1, 1
    )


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
