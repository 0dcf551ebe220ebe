"""Curves over time: Kaplan and Meier's, that of censoring, and a model's baseline hazard."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import floor, log10
from typing import Any, Self

import numpy as np

from pleached.dataset.outcome import Survival, count_at_risk
from pleached.hazards.kernels import RiskSets, hazards
from pleached.runtime.arrays import Array, Floats
from pleached.runtime.errors import InputError

_LARGEST_EXPONENT = 200.0
_MAX_STEPS = 500
_STEPS_PER_TICK, _MAX_TICKS = 20, 6


def relative_risks(scores: Floats) -> Floats:
    return np.exp(scores.clip(-_LARGEST_EXPONENT, _LARGEST_EXPONENT))


def kaplan_meier(times: Floats, events: Array, at: Floats) -> Floats:
    """The chance of being free of the event after each of the times `at`."""
    distinct, n_events, n_at_risk = count_at_risk(times, events)
    return np.r_[1, np.cumprod(1 - n_events / n_at_risk)][distinct.searchsorted(at, "right")]


def still_followed(outcome: Survival, at: Floats) -> Floats:
    """The chance of not having been censored by these times. At equal times, events come first."""
    distinct, n_events, n_at_risk = count_at_risk(outcome.values, outcome.events)
    n_censored = n_at_risk - np.r_[n_at_risk[1:], 0] - n_events
    kept = np.cumprod(1 - n_censored / np.maximum(n_at_risk - n_events, 1))
    return np.r_[1, kept][distinct.searchsorted(at, "right")]


@dataclass(frozen=True, eq=False)
class Baseline:
    """The cumulative hazard of a row whose score is 0, as steps.

    Attributes:
        end: The last time of follow-up.
        drift: Half an event, spread evenly up to `end`, so that no stretch of time is impossible.
    """

    times: Floats
    heights: Floats
    end: float
    drift: float

    @classmethod
    def fit(
        cls, times: Floats, events: Array, scores: Floats, weights: Array | None = None
    ) -> Self:
        sets, risks = RiskSets.of(times, events, weights), relative_risks(scores)
        steps = hazards(sets, risks)[1][::-1]
        places = np.flatnonzero(steps)
        if len(places) > _MAX_STEPS:
            places = places[np.linspace(0, len(places) - 1, _MAX_STEPS).round().astype(int)]
        drift = 0.5 / float(risks[sets.order] @ sets.weights)
        return cls(np.unique(times)[places], steps.cumsum()[places], float(times.max()), drift)

    def at(self, times: Floats) -> Floats:
        heights = np.r_[0, self.heights][self.times.searchsorted(times, "right")]
        return heights + self.drift * times / self.end

    def survival(self, scores: Floats, times: Any) -> Floats:
        """(rows, times), and NaN after the end of follow-up, of which nothing is known."""
        try:
            at = np.ravel(np.asarray(times, np.float64))
        except (TypeError, ValueError):
            at = np.array([np.nan])
        if not (at >= 0).all():
            raise InputError(f"The times must be numbers from 0 up, not {times!r}.")
        heights = np.where(at <= self.end, self.at(at), np.nan)
        return np.exp(-np.outer(relative_risks(scores), heights))


def survival_figure(outcome: Survival, groups: Mapping[str, Array]) -> dict[str, Any]:
    """Each group's Kaplan–Meier curve at evenly spaced times, and its numbers at risk at a few.

    Args:
        groups: Which rows are in each, by its label.
    """
    end = float(outcome.values.max())
    power = 10.0 ** floor(log10(end / _MAX_TICKS))
    tick = next(each * power for each in (1, 2, 2.5, 5, 10) if end / (each * power) <= _MAX_TICKS)
    times = np.arange(floor(end / tick * _STEPS_PER_TICK) + 1) * tick / _STEPS_PER_TICK
    ticks, curves = times[::_STEPS_PER_TICK], []
    for label, rows in groups.items():
        if len(own := outcome.values[rows]):
            survival = kaplan_meier(own, outcome.events[rows], times[times <= own.max()])
            at_risk = len(own) - np.sort(own).searchsorted(ticks)
            curves.append({"label": label, "survival": survival.round(4), "at_risk": at_risk})
    return {"time": outcome.time_name, "times": times, "ticks": ticks, "curves": curves}
