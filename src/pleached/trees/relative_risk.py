"""A time to event as trees take it: each row's events over those that it was expected to have.

With the expected events as weights, a leaf's mean is its relative risk, and the gain of a split is
nearly the log-rank statistic (LeBlanc and Crowley 1992).
"""

from dataclasses import replace

import numpy as np

from pleached.hazards.curves import relative_risks
from pleached.hazards.kernels import RiskSets, hazards, log_totals
from pleached.hazards.slopes import best_slopes
from pleached.runtime.arrays import Array
from pleached.trees.binning import TreeSample

# Each row is given this share of an average row's events, both observed and expected. It keeps a
# leaf of early events from an enormous risk, and one of none from a risk of zero.
_PRIOR = 0.25


def as_ratios(sample: TreeSample) -> TreeSample:
    """The sample itself, unless it has times."""
    if sample.times is None:
        return sample
    sets, prior = _risk_sets(sample), _PRIOR * sample.mean(sample.targets)
    expected = hazards(sets, np.ones(len(sample)))[0] + prior
    ratios = (sample.targets + prior) / expected
    return replace(sample, targets=ratios, weights=sample.weights * expected, times=None)


def log_risks(mean_ratios: Array) -> Array:
    """From the mean of the trees' leaves."""
    return np.log(mean_ratios)


def best_slope(scores: Array, sample: TreeSample) -> float:
    sets = _risk_sets(sample)
    return float(best_slopes(sets, scores[None])[0][0])


def partial_log_loss(scores: Array, sample: TreeSample) -> float:
    sets = _risk_sets(sample)
    return sample.mean(log_totals(sets, relative_risks(scores)) - sample.targets * scores)


def _risk_sets(sample: TreeSample) -> RiskSets:
    assert sample.times is not None
    return RiskSets.of(sample.times, sample.targets, sample.weights)
