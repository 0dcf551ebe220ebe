"""The record of a group's test."""

from dataclasses import dataclass, replace
from math import log
from typing import Self

from pleached.interactions.columns.bases import group_of
from pleached.interactions.columns.features import Basis, Group
from pleached.interactions.regression.score_test import Evidence


@dataclass(frozen=True)
class Trial:
    """A group's best test.

    Attributes:
        share: The basis's share of the group's error rate.
        log_p: The p-value, divided by that share.
        log_fit: The same if normal theory held. It says which of two strong rivals fits better,
            where the careful p-values only say that both are beyond doubt.
        gain: The deviance that the basis removes.
        sign: The sign that its coefficient must have, or 0 if either will do.
    """

    basis: Basis
    channel: int
    share: float
    log_p: float
    log_fit: float
    gain: float
    sign: int = 0

    @property
    def group(self) -> Group:
        return group_of(self.basis)

    def given(self, evidence: Evidence) -> Self:
        """The same basis, as a more careful test has judged it."""
        is_contrary = self.sign * evidence.coefficients[0] < 0
        log_p = 0.0 if is_contrary else evidence.log_p - log(self.share)
        return replace(self, log_p=log_p, gain=evidence.gain)
