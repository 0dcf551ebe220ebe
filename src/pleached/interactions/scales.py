"""The scale on which effects are taken to add, and the outcome likelihood that goes with it."""

import numpy as np
from scipy.special import logit, ndtri

from pleached.dataset.outcome import Numeric, Outcome
from pleached.glm.likelihoods import (
    Gaussian,
    Likelihood,
    QuasiPoisson,
    natural_likelihood,
)
from pleached.interactions.columns.feature import mid_ranks
from pleached.runtime.arrays import Floats, power_of_two_near
from pleached.runtime.errors import InputError

# An outcome between this size and its inverse is used as it is.
_EVERYDAY = 1e9


def numbers_of(outcome: Outcome, scale: str) -> Floats:
    """The outcome as numbers: two classes are 0 and 1, and more must be numbers themselves."""
    if len(outcome.classes) <= 2:
        return outcome.values.astype(np.float64)
    if any(isinstance(label, str) for label in outcome.classes):
        raise InputError(
            f"The scale '{scale}' needs numbers or two classes, but '{outcome.name}' has "
            f"{len(outcome.classes)} classes; leave the scale at 'logit'."
        )
    return np.array(outcome.classes, np.float64)[outcome.values]


def unit_for(outcome: Outcome, scale: str) -> float:
    """What `likelihood_for` divides the outcome by, so that its sums can be in single precision."""
    if (
        not isinstance(outcome, Numeric)
        or scale in ("rank", "logit")
        or _takes_logarithm(outcome.values, scale)
    ):
        return 1.0
    largest = float(np.abs(outcome.values).max())
    return 1.0 if 1 / _EVERYDAY < largest < _EVERYDAY else power_of_two_near(largest)


def _takes_logarithm(y: Floats, scale: str) -> bool:
    """The logarithm of a small count is biased, and that of zero does not exist."""
    return scale == "log" and bool(y.min() > 0 and ((y != y.round()).any() or y.min() > _EVERYDAY))


def likelihood_for(outcome: Outcome, scale: str) -> Likelihood:
    if scale == outcome.default_scale and unit_for(outcome, scale) == 1:
        return natural_likelihood(outcome)
    y = numbers_of(outcome, scale)[None]
    if scale == "rank":
        _, codes, counts = np.unique(y[0], return_inverse=True, return_counts=True)
        return Gaussian(ndtri(mid_ranks(counts / y.size))[codes][None])
    if scale == "logit":
        if y.min() <= 0 or y.max() >= 1:
            raise InputError(
                f"The scale 'logit' needs classes or fractions strictly between 0 and 1, but "
                f"'{outcome.name}' runs from {y.min():g} to {y.max():g}; choose another scale."
            )
        return Gaussian(logit(y))
    if scale == "log":
        if y.min() < 0:
            raise InputError(
                f"The scale 'log' needs an outcome that is never negative, but '{outcome.name}' "
                f"goes down to {y.min():g}; choose another scale, such as 'rank'."
            )
        if _takes_logarithm(y, scale):
            return Gaussian(np.log(y))
    return (QuasiPoisson if scale == "log" else Gaussian)(y / unit_for(outcome, scale))
