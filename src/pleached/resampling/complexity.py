"""What a family's complexity costs: bias against variance, and Vapnik and Chervonenkis's bound."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import exp, log

import numpy as np

from pleached.resampling.splits import Split
from pleached.runtime.arrays import Codes
from pleached.runtime.errors import InputError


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


def vc_bound(n: int, vc_dimension: int, epsilon: float) -> float:
    """Vapnik and Chervonenkis's bound on the chance that some member's errors differ by over ε.

    It is 4 · m(2n) · exp(−n·ε² / 8), where m(2n) is the most ways in which the family can label
    2n points: at most (2e·n / d)ᵈ by Sauer's lemma, for a VC dimension d up to 2n. Half-spaces in
    p dimensions have d = p + 1. A result of 1 is vacuous: it promises nothing.
    """
    if not (n >= 1 and vc_dimension >= 1 and 0 < epsilon <= 1):
        raise InputError(
            "The bound needs n and vc_dimension of at least 1, and epsilon above 0 and at most 1."
        )
    shattered = min(vc_dimension, 2 * n)
    log_growth = shattered * (1 + log(2 * n / shattered))
    return exp(min(0.0, log(4) + log_growth - n * epsilon**2 / 8))
