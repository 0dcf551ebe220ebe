"""Whether new values are on training's scale, or only from another cohort.

Another cohort shifts a column by a few standard deviations. Another unit multiplies it, and a
logarithm taken or left out changes it beyond recognition.
"""

from collections.abc import Hashable, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pleached.runtime.arrays import Floats
from pleached.runtime.errors import InputError, first_few, listed

_SHARES = np.array([0, 0.025, 0.25, 0.5, 0.75, 0.975, 1])
# From this many values on, their spread can be judged and their extremes ignored.
_ENOUGH = 10
# A gap of so many of training's ranges, or so many times its nearest value, is no mere cohort's.
_FAR = 5
# Two ratios within this factor are alike.
_ALIKE = 1.5
_MIN_CONVERSION = 2
# Among many features a few always lie far out, as some genes do in another laboratory.
_MANY_COLUMNS, _SHARE_OF_MANY = 100, 0.1
_MIN_TO_POOL = 5
_MAX_NAMED = 3


class Ranges(NamedTuple):
    """Each column's quantiles, NaN if it has no values, and its number of values."""

    least: Floats
    low: Floats
    lower_quartile: Floats
    median: Floats
    upper_quartile: Floats
    high: Floats
    greatest: Floats
    size: Floats

    @classmethod
    def of(cls, values: Floats) -> Self:
        counts = np.count_nonzero(~np.isnan(values), axis=0)
        places = np.rint(_SHARES[:, None] * np.maximum(counts - 1, 0)).astype(np.intp)
        return cls(
            *np.vstack([np.take_along_axis(np.sort(values, axis=0), places, axis=0), counts])
        )


def check_scale(old: Ranges, new: Ranges, names: Sequence[Hashable], where: str) -> list[str]:
    """Refuse values that are plainly on another scale, and remark on others that lie outside."""
    with np.errstate(all="ignore"):
        gaps = np.fmax(old.least - new.median, new.median - old.greatest)
        gaps /= old.greatest - old.least
        is_judged = (old.greatest > old.least) & (new.size > 0)
        is_rescaled = is_judged & _is_rescaled(old, new, gaps)
    n_judged = np.count_nonzero(is_judged)
    if is_rescaled.sum() < _SHARE_OF_MANY * n_judged and n_judged >= _MANY_COLUMNS:
        is_rescaled[:] = False
    if n_judged >= _MIN_TO_POOL and np.median(gaps[is_judged]) >= 1:
        is_rescaled |= is_judged & (gaps >= 1)
    if is_rescaled.any():
        worst = sorted(np.flatnonzero(is_rescaled).tolist(), key=lambda index: -gaps[index])
        raise other_scale(
            where,
            [
                both_ranges(names[i], *((r.least[i], r.greatest[i]) for r in (new, old)))
                for i in worst
            ],
        )
    if outside := [names[index] for index in np.flatnonzero(is_judged & (gaps > 0)).tolist()]:
        return [
            f"Most new values of {listed(outside, _MAX_NAMED)} lie outside training's range; "
            "check their units."
        ]
    return []


def both_ranges(name: Hashable, new: tuple[float, float], old: tuple[float, float]) -> str:
    span = "from {:.4g} to {:.4g}".format
    return f"'{name}' runs {span(*new)} but in training {span(*old)}"


def other_scale(where: str, columns: list[str]) -> InputError:
    return InputError(
        f"{where} is on another scale than the training data: {first_few(columns, _MAX_NAMED)}; "
        "convert the values to training's units, or leave those columns out with --drop."
    )


def _is_rescaled(old: Ranges, new: Ranges, gaps: Floats) -> NDArray[np.bool_]:
    has_spread = (new.size >= _ENOUGH) & (old.size >= _ENOUGH)
    is_trimmed = has_spread & (old.high > old.low)
    low, high = np.where(is_trimmed, [old.low, old.high], [old.least, old.greatest])
    is_above = new.median > high
    # How many times the nearer end of training's range the new median is, or the reverse.
    factor = np.where(is_above, new.median / high, low / new.median)
    is_outside = is_above | (new.median < low)
    is_far = (gaps >= _FAR) & ~((factor > 1 / _ALIKE) & (factor < _ALIKE))
    is_positive = low > 0
    is_many_times = is_positive & (factor >= np.fmax(_FAR, np.sqrt(high / low)))
    is_centred = is_positive & (new.least < 0) & (gaps >= 1 / 2) & (new.median < low / _FAR)
    # A change of unit multiplies the spread as it does the values. Another cohort does not.
    ratio = new.median / old.median
    widening = (new.upper_quartile - new.lower_quartile) / (old.upper_quartile - old.lower_quartile)
    is_converted = (
        has_spread
        & is_positive
        & ((new.low > high) | (new.high < low))
        & (np.abs(np.log(ratio)) >= np.log(_MIN_CONVERSION))
        & (np.abs(np.log(widening / ratio)) <= np.log(_ALIKE))
    )
    is_many_times &= new.median != 0
    return is_outside & (is_far | is_many_times | is_centred | is_converted)
