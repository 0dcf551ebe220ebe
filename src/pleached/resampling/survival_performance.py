"""How well predicted risks of an event match what happened by the horizon, as numbers and plots."""

from typing import Any, cast

import numpy as np

from pleached.dataset.outcome import Survival, count_at_risk
from pleached.hazards.curves import kaplan_meier, relative_risks, survival_figure
from pleached.hazards.slopes import cox_regression
from pleached.resampling.intervals import (
    UNKNOWN,
    Interval,
    around,
    wilson_interval,
)
from pleached.resampling.metrics import HeldOut
from pleached.resampling.survival_metrics import (
    censoring_weights,
    expected_events,
    reaches_horizon,
)
from pleached.runtime.arrays import Codes, Floats

_EVENTS_PER_BIN, _MAX_BINS = 15, 10
_RISK_GROUPS = ("lowest third", "middle third", "highest third")


def risks_by_horizon(predictions: Floats) -> Floats:
    return -np.expm1(-relative_risks(predictions[:, -1]))


def calibration(held_out: HeldOut) -> dict[str, Interval]:
    """Cox's slope on the log hazard, and the log of the events by the horizon over the expected."""
    outcome, predictions = cast(tuple[Survival, Floats], held_out.pooled)
    slope = shift = UNKNOWN
    splits, units, scores = held_out.splits, held_out.dependence.units, predictions[:, -1]
    if np.ptp(scores) > 0 and outcome.events.any():
        (value,), ((variance,),), (shares,) = cox_regression(outcome, scores[None] - scores.mean())
        influences = held_out.by_split(len(outcome) * variance * shares)
        slope = around(splits, units, value, influences, variance**0.5)
    seen, expected = (
        outcome.events & (outcome.values <= outcome.horizon),
        expected_events(outcome, predictions),
    )
    if seen.any() and expected.any():
        influences = held_out.by_split(seen / seen.mean() - expected / expected.mean())
        shift = around(splits, units, np.log(seen.sum() / expected.sum()), influences)
    return {"calibration_slope": slope, "calibration_intercept": shift}


def events_and_weights(held_out: HeldOut) -> tuple[Floats, Floats]:
    """For each pooled row, what it counts for as an event by the horizon, and as free of one."""
    outcome = cast(Survival, held_out.pooled[0])
    ended, outlived = censoring_weights(outcome, np.array([outcome.horizon]))
    return ended[:, 0], outlived[:, 0]


def figures(held_out: HeldOut) -> dict[str, Any]:
    """Of the first repeat, so that each sample is at risk once."""
    (outcome, predictions), first = held_out.pooled, slice(len(held_out.outcome))
    outcome, risks = cast(Survival, outcome.take_rows(first)), risks_by_horizon(predictions[first])
    thirds = _bins(risks, len(_RISK_GROUPS))
    groups = {label: thirds == place for place, label in enumerate(_RISK_GROUPS)}
    found: dict[str, Any] = {"risk_groups": survival_figure(outcome, groups)}
    bins = _bins(risks, min(max(int(outcome.events.sum()) // _EVENTS_PER_BIN, 2), _MAX_BINS))
    parts = [(outcome.take_rows(bins == each), risks[bins == each]) for each in np.unique(bins)]
    if points := [_point(*part) for part in parts if reaches_horizon(part[0])]:
        found["calibration"] = points
    return found


def _bins(risks: Floats, count: int) -> Codes:
    return np.quantile(risks, np.arange(1, count) / count).searchsorted(risks)


def _point(outcome: Survival, risks: Floats) -> dict[str, float]:
    """Kaplan and Meier's risk, with Wilson's interval for as many rows as Greenwood's implies."""
    free = float(kaplan_meier(outcome.values, outcome.events, np.array(outcome.horizon)))
    times, n_events, n_at_risk = count_at_risk(outcome.values, outcome.events)
    terms = n_events / (n_at_risk * np.maximum(n_at_risk - n_events, 1))
    size = max(float(np.sum(outcome.events | (outcome.values > outcome.horizon))), 1.0)
    if 0 < free < 1:
        size = (1 - free) / (free * terms[times <= outcome.horizon].sum())
    seen = wilson_interval(1 - free, size)
    return {"predicted": float(risks.mean()), "n_samples": len(outcome)} | vars(seen)
