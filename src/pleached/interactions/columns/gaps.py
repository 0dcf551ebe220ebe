"""The features that are missing because of the outcome, as under selective genotyping."""

from typing import NamedTuple, Self

import numpy as np

from pleached.constants import GAP_AT_EXTREMES, GAP_SCORE, GAP_SHIFT
from pleached.interactions.columns.feature import mid_ranks
from pleached.interactions.columns.features import Features
from pleached.runtime.arrays import Floats

_MAX_CHANNELS = 8


class Gaps(NamedTuple):
    """Features by number.

    Attributes:
        related: Those whose gaps go with the outcome in any way. That may be by the feature's own
            value, as at a limit of detection, so it still has to be allowed for in a test.
        at_extremes: Those of them that were measured mostly where the outcome is extreme.
    """

    related: frozenset[int]
    at_extremes: frozenset[int]

    @classmethod
    def of(cls, features: Features, y: Floats) -> Self:
        """`y` is (n_outputs, n_rows)."""
        n_missing = features.counts[:, 0]
        if not n_missing.any():
            return cls(frozenset(), frozenset())
        share = np.clip(n_missing / features.n_rows, 1e-9, 1 - 1e-9)
        error = 1 / np.sqrt(features.n_rows * share * (1 - share))

        def lead_of_observed(line: Floats) -> Floats:
            centred = (line - line.mean()) / (line.std() + 1e-12)
            return -features.sums(centred)[:, 0] * error**2 * (n_missing > 0)

        is_shifted, is_extreme = np.zeros((2, features.n_searched), bool)
        for line in y[:_MAX_CHANNELS]:
            _, codes, counts = np.unique(line, return_inverse=True, return_counts=True)
            ranks = mid_ranks(counts / len(line))[codes]
            shift = np.abs(lead_of_observed(ranks))
            is_shifted |= shift > np.maximum(GAP_SCORE * error, GAP_SHIFT)
            if len(counts) > 2:
                lead = lead_of_observed(np.abs(ranks - 0.5))
                is_shifted |= np.abs(lead) > np.maximum(GAP_SCORE * error, GAP_SHIFT)
                is_extreme |= lead > np.maximum(
                    np.maximum(GAP_SCORE * error, GAP_AT_EXTREMES), shift
                )
        return cls(*(frozenset(np.flatnonzero(each).tolist()) for each in (is_shifted, is_extreme)))
