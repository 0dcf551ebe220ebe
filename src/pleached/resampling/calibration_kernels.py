"""Platt's scaling of many models' scores at once."""

import numpy as np

from pleached.runtime.arrays import Codes, Floats
from pleached.runtime.jit import kernel, step

# Gaps between scores beyond this grow only as their logarithm, so that one wild row cannot
# flatten every other row's probabilities.
_TRUSTED_GAP = 8.0
# On the offsets' factor, which nothing determines if the classes are equally common.
_RIDGE = 0.1
_MAX_STEPS, _TOLERANCE = 40, 0.01
# exp of anything lower is subnormal, which is slow.
_LOWEST_EXPONENT = -700.0


@kernel
def temper(scores: Floats) -> None:
    """Turn (rows, classes) scores into their gaps to each row's highest, in place."""
    for row in range(len(scores)):
        highest = -np.inf
        for score in scores[row]:
            highest = max(highest, score)
        for label in range(scores.shape[1]):
            behind = (highest - scores[row, label]) / _TRUSTED_GAP
            scores[row, label] = -_TRUSTED_GAP * (behind if behind <= 1 else 1 + np.log(behind))


@step
def _newton(
    gaps: Floats, labels: Codes, shares: Floats, doubt: float, a: float, b: float, lowest: float
) -> tuple[float, float, float]:
    """The loss of the logits a·gaps + b·shares, and Newton's steps in a and b."""
    loss, slope_a, slope_b, aa, ab, bb = _RIDGE * b * b / 2, 0.0, _RIDGE * b, 1e-9, 0.0, _RIDGE
    for row in range(len(gaps)):
        total = gap = share = gap_gap = gap_share = share_share = all_gaps = 0.0
        for label in range(len(shares)):
            own, prior = gaps[row, label], shares[label]
            odds = np.exp(max(a * own + b * prior, _LOWEST_EXPONENT))
            total, all_gaps = total + odds, all_gaps + own
            gap, share = gap + odds * own, share + odds * prior
            gap_gap, gap_share = gap_gap + odds * own * own, gap_share + odds * own * prior
            share_share += odds * prior * prior
        gap, share = gap / total, share / total
        true_gap = (1 - doubt) * gaps[row, labels[row]] + doubt * all_gaps / len(shares)
        true_share = (1 - doubt) * shares[labels[row]]
        loss += np.log(total) - a * true_gap - b * true_share
        slope_a, slope_b = slope_a + gap - true_gap, slope_b + share - true_share
        aa, ab = aa + gap_gap / total - gap * gap, ab + gap_share / total - gap * share
        bb += share_share / total - share * share
    step_a = max((ab * slope_b - bb * slope_a) / (aa * bb - ab * ab), lowest - a)
    step_b = -(slope_b + ab * step_a) / bb
    longest = max(1.0, abs(step_a) / (3 * a + 1), abs(step_b) / 2)
    return loss, step_a / longest, step_b / longest


@kernel
def fit_lines(gaps: Floats, labels: Codes, shares: Floats, doubt: float, lowest: float) -> Floats:
    """(models, 3): the factors of the gaps and of the centred log shares, and the mean loss.

    The targets fall short of 1 by `doubt`, and the first factor is at least `lowest`.
    """
    lines = np.empty((len(gaps), 3))
    for model in range(len(gaps)):
        a, b, step_a, step_b, least = 0.7, 0.0, 0.0, 0.0, np.inf
        for _ in range(_MAX_STEPS):
            loss, next_a, next_b = _newton(
                gaps[model], labels, shares, doubt, a + step_a, b + step_b, lowest
            )
            if not loss <= least:
                step_a, step_b = step_a / 2, step_b / 2
                continue
            a, b, gain, least = a + step_a, b + step_b, least - loss, loss
            step_a, step_b = next_a, next_b
            if gain < _TOLERANCE:
                break
        lines[model, 0], lines[model, 1], lines[model, 2] = a, b, least / len(labels)
    return lines
