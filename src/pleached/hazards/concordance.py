"""Harrell's concordance: how often the row with the higher risk has the event first."""

import numpy as np

from pleached.hazards.kernels import count_later
from pleached.runtime.arrays import Array, Floats


def count_pairs(times: Floats, events: Array, risks: Floats) -> tuple[Floats, Floats]:
    """For each row, the comparable pairs that it is in, and how many of those are concordant.

    A row that is censored at the time of an event outlived it. Equal risks count as a half.
    """
    stages = 2 * np.unique(times, return_inverse=True)[1] + ~events
    order, ranks = np.argsort(-stages), np.unique(risks, return_inverse=True)[1]
    n_pairs, n_concordant = np.zeros((2, len(times)))
    later, lower = count_later(stages[order], ranks[order], np.ones(len(times), bool))
    n_pairs[order], n_concordant[order] = later * events[order], lower * events[order]
    order = order[::-1]
    earlier, lower = count_later(stages[order], ranks[order], events[order])
    n_pairs[order] += earlier
    n_concordant[order] += earlier - lower
    return n_pairs, n_concordant


def concordance(times: Floats, events: Array, risks: Floats) -> float:
    """NaN if no pair can be compared."""
    n_pairs, n_concordant = count_pairs(times, events, risks)
    return float(n_concordant.sum() / n_pairs.sum()) if n_pairs.any() else np.nan
