"""What a search for a signature finds: the `signature` section of `results.json`."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from pleached.resampling.performance import AtThreshold, Metrics
from pleached.signature.selection import SignaturePlan


@dataclass(frozen=True)
class Term:
    """One addend of a rule's score: `weight_in_units` times the column's value.

    Attributes:
        name: The column.
        coding: How its labels become numbers; `None` if it holds numbers.
        weight: The weight of the standardised column.
        weight_in_units: The weight of the value as it stands in the data.
        if_missing: The value that a missing one takes.
        is_covariate: Whether the column is in the rule by request.
        low, high: A value beyond one of these counts as it; `None` unless training had wild values.
    """

    name: Hashable
    coding: str | None
    weight: float
    weight_in_units: float
    if_missing: float
    is_covariate: bool
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Rule:
    """A score that speaks for one class: `intercept` plus the terms.

    The score estimates the log odds of that class, were it as common as the rest. Two classes
    have one rule, whose class is predicted above 0. With more, the highest score wins. A number
    has one rule, whose score is the prediction and whose label is the outcome's name.
    """

    label: Any
    intercept: float
    terms: tuple[Term, ...]


@dataclass(frozen=True)
class StandIn:
    """A feature that can take a chosen one's place, at the price of `added_error`."""

    name: Hashable
    correlation: float
    added_error: float


@dataclass(frozen=True)
class SignatureFeature:
    """A member of the signature. If it has several terms, the weights are its largest term's.

    Attributes:
        name: The column.
        weight: In log odds or the outcome's units, per standard deviation of the feature.
        weight_in_units: In the data's own units.
        direction: Which way it points, in words.
        stability: The share of bootstrap resamples that choose it.
        stability_with_stand_ins: The share that choose it or one of its stand-ins.
        stand_ins: The most closely correlated first.
    """

    name: Hashable
    weight: float
    weight_in_units: float
    direction: str
    stability: float
    stability_with_stand_ins: float
    stand_ins: tuple[StandIn, ...]


@dataclass(frozen=True)
class Signature:
    """Every error is that of the whole procedure, on rows that took no part in it.

    Attributes:
        classes: The classes that took part; any that was too small to resample did not.
        n_samples: Their rows.
        features: Largest weight first; empty if no signature was found.
        rules: The classifier that they make.
        C: The cost of the loss, for a loss that is a mean in which both sides count alike.
        error: The share of rows misclassified. For a number, it and the next three are `None`.
        error_interval: Its 95% interval.
        balanced_error: The mean of the classes' errors.
        balanced_error_interval: Its 95% interval.
        baseline: The balanced error without any feature: by chance, or from the covariates. For a
            number it is 1 − R², and for a time to event 1 − the concordance.
        p_value: One-sided, for beating the baseline.
        resampling: The numbers of folds, repeats and bootstrap resamples.
        notes: The limits that shaped the search, as sentences.
        metrics: Each one's value and 95% interval, by name.
        held_out: The columns of `signature_held_out.tsv`, with classes as their codes.
        horizon: For a time to event, the time at which the risks are judged.
        figures: What the plots are drawn from.
    """

    classes: tuple[str, ...]
    n_samples: int
    features: tuple[SignatureFeature, ...]
    rules: tuple[Rule, ...]
    C: float | None
    error: float | None
    error_interval: tuple[float, float] | None
    balanced_error: float | None
    balanced_error_interval: tuple[float, float] | None
    baseline: float
    p_value: float
    resampling: SignaturePlan
    notes: tuple[str, ...]
    metrics: Metrics
    at_threshold: AtThreshold | None
    held_out: dict[str, Any]
    horizon: float | None
    figures: dict[str, Any]
