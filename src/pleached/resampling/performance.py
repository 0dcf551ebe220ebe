"""What a study must report of a model's held-out predictions (TRIPOD+AI, Collins et al. 2024).

The same figures come from cross-validation and from a second cohort.
"""

from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np
from scipy.special import expit

from pleached.dataset.outcome import Categorical, Survival, positive_classes
from pleached.resampling import survival_performance
from pleached.resampling.intervals import (
    UNKNOWN,
    Interval,
    around,
    error_interval,
    wilson_interval,
)
from pleached.resampling.metrics import ERROR, HeldOut, area, fold_scores, proper_score
from pleached.resampling.splits import Split
from pleached.resampling.survival_metrics import reaches_horizon
from pleached.runtime.arrays import Array, Floats
from pleached.runtime.errors import InputError

DEFAULT_THRESHOLD = 0.5
FALSE_POSITIVE_RATES = np.linspace(0, 1, 101)

_MAX_ROC_CURVES, _MAX_POINTS = 12, 400
_ROWS_PER_BIN, _MAX_BINS = 20, 10
_THRESHOLDS = np.arange(1, 100) / 100
# Keeps the slope finite where the classes are separated.
_RIDGE, _MAX_STEPS = 1e-3, 50

Metrics = dict[str, Interval]


@dataclass(frozen=True)
class AtThreshold:
    """How a sample fares if it is called positive from this probability up."""

    threshold: float
    sensitivity: Interval
    specificity: Interval
    positive_predictive_value: Interval
    negative_predictive_value: Interval


@dataclass(frozen=True, eq=False)
class Performance:
    """`confusion` is [true class][predicted class], and is empty unless there are classes."""

    metrics: Metrics
    confusion: list[list[float]] = field(default_factory=list)
    at_threshold: AtThreshold | None = None
    figures: dict[str, Any] = field(default_factory=dict)
    horizon: float | None = None


def check_threshold(threshold: float | None) -> None:
    if threshold is not None and not (isinstance(threshold, Real) and 0 < threshold < 1):
        raise InputError(
            f"The threshold is a probability between 0 and 1, not {threshold!r}; 0.2 is 20%."
        )


def metrics_of(held_out: HeldOut) -> Metrics:
    reported = proper_score(held_out.outcome).reported
    return {metric.name: metric.estimate(held_out) for metric in reported} | _calibration(held_out)


def performance_of(
    held_out: HeldOut, threshold: float = DEFAULT_THRESHOLD, decided: HeldOut | None = None
) -> Performance:
    """`decided` holds the scores that pick each row's class, if the likeliest is not picked."""
    outcome, metrics = held_out.outcome, metrics_of(held_out)
    if isinstance(outcome, Survival):
        figures = survival_performance.figures(held_out)
        if reaches_horizon(outcome):
            risks = survival_performance.risks_by_horizon(held_out.pooled[1])
            figures["decision_curve"] = _decision_curve(
                risks, *survival_performance.events_and_weights(held_out)
            )
        return Performance(
            metrics, figures=figures | {"horizon": outcome.horizon}, horizon=outcome.horizon
        )
    if not isinstance(outcome, Categorical):
        return Performance(metrics, figures={"observed": _observed(held_out)})
    metrics |= {ERROR.name: ERROR.estimate(decided)} if decided else {}
    figures = {"roc": _roc_curves(held_out), "calibration": _calibration_curve(held_out)}
    performance = Performance(metrics, _confusion(decided or held_out), None, figures)
    if outcome.n_outputs > 2:
        return performance
    log_odds, events = _claims(held_out)
    figures["decision_curve"] = _decision_curve(expit(log_odds), events, 1 - events)
    return replace(performance, at_threshold=_at_threshold(held_out, threshold))


def _confusion(held_out: HeldOut) -> list[list[float]]:
    """Scaled so that every row is counted once."""
    (truth, predictions), size = held_out.pooled, held_out.outcome.n_outputs
    counts = np.bincount(truth.values * size + predictions.argmax(axis=1), minlength=size**2)
    return (counts.reshape(size, size) * len(held_out.outcome) / len(truth)).tolist()


def roc(held_out: HeldOut, label: int) -> Floats:
    """The true positive rate at each of `FALSE_POSITIVE_RATES`, averaged over the folds."""
    total, n_pairs = np.zeros(len(FALSE_POSITIVE_RATES)), 0
    for own, others in fold_scores(held_out, label):
        thresholds = np.append(np.union1d(own, others), np.inf)[::-1]
        true_rates = 1 - own.searchsorted(thresholds) / len(own)
        false_rates = 1 - others.searchsorted(thresholds) / len(others)
        weight = len(own) * len(others)
        total += weight * np.interp(FALSE_POSITIVE_RATES, false_rates, true_rates)
        n_pairs += weight
    return total / n_pairs if n_pairs else FALSE_POSITIVE_RATES


def _roc_curves(held_out: HeldOut) -> dict[str, Any]:
    classes = held_out.outcome.classes
    sizes = np.bincount(held_out.outcome.values, minlength=len(classes))
    largest = sorted(positive_classes(len(classes)), key=lambda label: -sizes[label])
    curves = [
        {
            "class": str(classes[label]),
            "auc": area(held_out, label),
            "true_positive_rate": roc(held_out, label).round(4),
        }
        for label in sorted(largest[:_MAX_ROC_CURVES])
        if 0 < sizes[label] < sizes.sum()
    ]
    return {"false_positive_rate": FALSE_POSITIVE_RATES.round(2), "curves": curves}


def _claims(held_out: HeldOut) -> tuple[Floats, Floats]:
    """The log odds that each row was given for an event, and whether the event came about.

    For two classes it is the second class. For more, it is that the likeliest class is right.
    """
    outcome, predictions = held_out.pooled
    if outcome.n_outputs == 2:
        return predictions[:, 1] - predictions[:, 0], 1.0 * outcome.values
    highest = np.minimum(predictions.max(axis=1), -1e-12)
    return highest - np.log(-np.expm1(highest)), 1 - ERROR.losses(outcome, predictions)


def _calibration(held_out: HeldOut) -> Metrics:
    """The slope of the outcome on the prediction, and the intercept with that slope held at 1."""
    outcome, predictions = held_out.pooled
    if isinstance(outcome, Survival):
        return survival_performance.calibration(held_out)
    is_logistic = isinstance(outcome, Categorical)
    x, y = _claims(held_out) if is_logistic else (predictions[:, 0], outcome.values)
    unit, ones = 1.0 if is_logistic else float(y.std()) or 1.0, np.ones(len(x))
    if np.ptp(y) == 0:
        return {"calibration_slope": UNKNOWN, "calibration_intercept": UNKNOWN}
    x, y = x / unit, y / unit
    shift, slope = _coefficient(held_out, ones[None], x, y, is_logistic), UNKNOWN
    if np.ptp(x) > 0:
        slope = _coefficient(held_out, np.array([ones, x - x.mean()]), 0.0, y, is_logistic)
    intercept = Interval(unit * shift.value, unit * shift.low, unit * shift.high)
    return {"calibration_slope": slope, "calibration_intercept": intercept}


def _coefficient(
    held_out: HeldOut, columns: Floats, offset: Floats | float, y: Floats, is_logistic: bool
) -> Interval:
    """The last column's, in a logistic or linear regression, with the sandwich's interval."""
    coefficients, ridge = np.zeros(len(columns)), _RIDGE if is_logistic else 1e-300
    for _ in range(_MAX_STEPS):
        mean = (expit if is_logistic else np.positive)(offset + coefficients @ columns)
        weight = mean * (1 - mean) if is_logistic else 1.0
        inverse = np.linalg.pinv((columns * weight) @ columns.T + ridge * np.eye(len(columns)))
        step = inverse @ (columns @ (y - mean) - ridge * coefficients)
        coefficients += step / max(1.0, is_logistic * np.abs(step).max())
        if np.abs(step).max() < 1e-6:
            break
    splits, units = held_out.splits, held_out.dependence.units
    influences = held_out.by_split(len(y) * (inverse[-1] @ columns) * (y - mean))
    # Where the classes are separated no row has a residual, and only the model's error is left.
    return around(splits, units, coefficients[-1], influences, is_logistic * inverse[-1, -1] ** 0.5)


def _calibration_curve(held_out: HeldOut) -> list[dict[str, float]]:
    """How often the event came about, in groups of about equal size by its predicted chance."""
    (log_odds, events), n_rows = _claims(held_out), len(held_out.outcome)
    n_bins = min(max(n_rows // _ROWS_PER_BIN, 2), _MAX_BINS)
    bins = np.quantile(log_odds, np.arange(1, n_bins) / n_bins).searchsorted(log_odds)
    points = []
    for inside in (bins == each for each in np.unique(bins)):
        size = inside.mean() * n_rows
        seen = wilson_interval(float(events[inside].mean()), size)
        predicted = float(expit(log_odds[inside]).mean())
        points.append({"predicted": predicted, "n_samples": round(size)} | vars(seen))
    return points


def _decision_curve(chances: Floats, events: Floats, others: Floats) -> dict[str, Any]:
    """Net benefit: true positives, less false ones at the threshold's odds (Vickers and Elkin).

    Args:
        events, others: What each row counts for as either.
    """
    n_passed = _THRESHOLDS.searchsorted(chances, "right")
    true, false = (
        np.bincount(n_passed, own, len(_THRESHOLDS) + 1)[::-1].cumsum()[-2::-1] / len(events)
        for own in (events, others)
    )
    benefit = true - false * _THRESHOLDS / (1 - _THRESHOLDS)
    return {"thresholds": _THRESHOLDS, "net_benefit": benefit.round(4), "prevalence": events.mean()}


def _at_threshold(held_out: HeldOut, threshold: float) -> AtThreshold:
    log_odds, events = _claims(held_out)
    is_called, is_case = expit(log_odds) >= threshold, events == 1
    shares = (
        _share(held_out, is_called == is_case, among)
        for among in (is_case, ~is_case, is_called, ~is_called)
    )
    return AtThreshold(threshold, *shares)


def _share(held_out: HeldOut, is_right: Array, among: Array) -> Interval:
    if not among.any():
        return UNKNOWN
    masks = held_out.by_split(among)
    splits = [
        Split(train, test[own]) for (train, test), own in zip(held_out.splits, masks, strict=True)
    ]
    rights = [each[own] for each, own in zip(held_out.by_split(is_right), masks, strict=True)]
    # A row counts as often as it was among them, which over repeats need not be always.
    times = np.bincount(np.concatenate([split.test for split in splits])).astype(float)
    return error_interval(splits, rights, held_out.dependence.units, weights=times)


def _observed(held_out: HeldOut) -> dict[str, Any]:
    """Some of the rows, each once, evenly spaced by their prediction."""
    (outcome, predictions), n_rows = held_out.pooled, len(held_out.outcome)
    ranks = np.linspace(0, n_rows - 1, min(n_rows, _MAX_POINTS)).round().astype(int)
    shown = np.argsort(predictions[:n_rows, 0], kind="stable")[ranks]
    return {"predicted": predictions[shown, 0], "observed": outcome.values[shown]}


def held_out_table(
    held_out: HeldOut, names: Array | None, decided: HeldOut | None = None
) -> dict[str, Any]:
    """A column for each of: the sample, its repeat and fold, its outcome, and its prediction."""
    (outcome, predictions), splits = held_out.pooled, held_out.splits
    rows = np.concatenate([split.test for split in splits])
    places = np.repeat(np.arange(len(splits)), [len(split.test) for split in splits])
    repeats, folds = np.divmod(places, len(splits) * len(held_out.outcome) // len(rows))
    order = np.lexsort((rows, repeats))
    columns = {
        "samples": (rows + 1 if names is None else names[rows]).astype(str),
        "repeat": repeats + 1,
        "fold": folds + 1,
        "observed": outcome.values,
        "predicted": predictions[:, 0],
    }
    if isinstance(outcome, Survival):
        columns["predicted"] = survival_performance.risks_by_horizon(predictions)
        columns["event"] = 1 * outcome.events
    if isinstance(outcome, Categorical):
        columns["predicted"] = (decided or held_out).pooled[1].argmax(axis=1)
        columns["probabilities"] = np.exp(predictions).round(6)
    return {name: column[order] for name, column in columns.items()}
