"""Paying for the search: every group that could have been picked counts, tested or not."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from math import comb, log
from typing import Protocol

import numpy as np

from pleached.constants import ORDER_SHARES
from pleached.interactions.columns.features import Group
from pleached.runtime.arrays import Floats


class MultiplicityPenalty(Protocol):
    def __call__(self, group: Group) -> float:
        """The log of what the group's p-value is multiplied by. 1 / those sum to 1 at most."""


@dataclass(frozen=True)
class SearchPenalty:
    """The error rate is shared among orders, then by how many members have a main effect.

    Groups of features that matter alone are few, so they are cheap; that is sound because a
    group's test is adjusted for its members' main effects.
    """

    n_features: int
    active: Collection[int]
    max_order: int

    def __call__(self, group: Group) -> float:
        return self.of_stratum(len(group), sum(member in self.active for member in group))

    def of_stratum(self, order: int, n_active: int) -> float:
        sizes = [
            comb(len(self.active), count) * comb(self.n_features - len(self.active), order - count)
            for count in range(order + 1)
        ]
        orders = range(2, min(self.max_order, self.n_features) + 1)
        share = ORDER_SHARES[order] / sum(ORDER_SHARES[each] for each in orders)
        return log(max(sizes[n_active], 1)) + log(sum(map(bool, sizes)) / share)


@dataclass(frozen=True)
class ListPenalty:
    """The user named the groups beforehand, so only those count."""

    n_groups: int

    def __call__(self, group: Group) -> float:
        return log(self.n_groups)


def q_values(log_weighted_ps: Sequence[float], n_ahead: int = 0) -> Floats:
    """Benjamini and Hochberg's step-up, on p-values that are already multiplied by their price.

    Args:
        n_ahead: How many groups rank before all of these.
    """
    order = np.argsort(log_weighted_ps, kind="stable")
    ranked = np.exp(np.minimum(np.array(log_weighted_ps)[order], 50))
    ranked /= n_ahead + np.arange(1, len(order) + 1)
    values = np.empty(len(order))
    values[order] = np.minimum.accumulate(ranked[::-1])[::-1]
    return np.minimum(values, 1.0)
