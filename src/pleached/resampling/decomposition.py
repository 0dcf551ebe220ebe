"""The error of 0-1 loss as bias and variance, in Domingos's sense."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pleached.resampling.splits import Split
from pleached.runtime.arrays import Codes


@dataclass(frozen=True)
class Decomposition:
    """Means over the tested rows. A row's main prediction is the one that it gets most often.

    Attributes:
        error: How often a prediction is wrong.
        bias: How often the main prediction is wrong. The noise in the labels is part of it.
        variance: How often a prediction is not the main one.
        net_variance: Error less bias. Straying from a wrong main prediction can be right, so it
            is at most the variance.
    """

    error: float
    bias: float
    variance: float
    net_variance: float


def decompose(
    splits: Sequence[Split], predictions: Sequence[Codes], labels: Codes
) -> Decomposition:
    """From the class predicted for each test row of each split."""
    votes = np.zeros((len(labels), labels.max() + 1))
    for split, predicted in zip(splits, predictions, strict=True):
        votes[split.test, predicted] += 1
    is_tested = votes.any(axis=1)
    shares = votes[is_tested] / votes[is_tested].sum(axis=1, keepdims=True)
    truth = np.arange(len(shares)), labels[is_tested]
    is_main = shares == shares.max(axis=1, keepdims=True)
    error = float(1 - shares[truth].mean())
    bias = float(1 - (is_main[truth] / is_main.sum(axis=1)).mean())
    return Decomposition(error, bias, float(1 - shares.max(axis=1).mean()), error - bias)
