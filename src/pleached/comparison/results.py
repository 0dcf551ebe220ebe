"""What a comparison found. Errors are fractions of 1."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

from pleached.learners.learner import Setting
from pleached.resampling.performance import AtThreshold, Metrics


@dataclass(frozen=True)
class ModelScore:
    """One row of the comparison. A model that failed has a `failure` and no figures.

    Attributes:
        metrics: Each one's value and 95% interval, by name. The errors and `auc` repeat some of
            them, and are `None` unless the outcome has classes.
        error_low: With `error_high`, the 95% interval for the refitted model's error.
        balanced_error: The mean of the classes' own errors.
        auc: The area under the ROC curve; with more classes, the mean of each against the rest.
        p_value: Against the best family by the comparison's metric, two-sided.
        tied_with_best: Whether that is above 0.05.
        n_features: With `setting`, what tuning on all the rows chooses.
        times_selected: In how many training folds this family had the largest weight.
        weight: Its share in the model that is selected on all the rows.
    """

    name: str
    error: float | None = None
    error_low: float | None = None
    error_high: float | None = None
    balanced_error: float | None = None
    auc: float | None = None
    p_value: float | None = None
    tied_with_best: bool | None = None
    n_features: int | None = None
    setting: Setting | None = None
    times_selected: int | None = None
    failure: str | None = None
    weight: float | None = None
    metrics: Metrics = field(default_factory=dict)


@dataclass(frozen=True)
class Permutation:
    """How often a shuffled outcome did as well as the real one. A number's error is 1 − R²."""

    n_permutations: int
    p_value: float
    mean_error: float


@dataclass(frozen=True)
class Capacity:
    """The VC bound for half-spaces in all the features."""

    vc_dimension: int
    epsilon: float
    bound: float
    vacuous: bool


@dataclass(frozen=True)
class Resampling:
    n_samples: int
    folds: int
    repeats: int
    inner_folds: int
    feature_counts: list[int]


@dataclass(frozen=True, eq=False)
class Comparison:
    """The `comparison` section.

    Attributes:
        models: The families, the best by `metric` first, and among them any covariates alone.
        selected: Tuning and averaging the families inside each training fold. Report this one.
        winner: The family with the largest weight, when the same is done on all the rows.
        baseline: Ignoring the features: the classes' shares, or the mean.
        p_value_baseline: One-sided, that `selected` is no better by `metric`.
        p_value_covariates: The same against the covariates alone, if there are any.
        horizon: For a time to event, the time at which the risks are judged.
        groups: Those that the family `interactions` uses on all the rows.
        n_rows_held: How many training rows' values the selected model keeps.
        held_out: The columns of `held_out.tsv`, with classes as their codes.
        confusion: `selected`'s counts by [true class][predicted class], averaged over repeats.
        figures: What the plots of `selected`, and of bias and variance, are drawn from.
    """

    models: list[ModelScore]
    selected: ModelScore
    winner: str
    baseline: ModelScore
    p_value_baseline: float
    classes: list[str]
    confusion: list[list[float]]
    resampling: Resampling
    capacity: Capacity | None
    permutation: Permutation | None
    notes: tuple[str, ...]
    metric: str
    p_value_covariates: float | None
    at_threshold: AtThreshold | None
    groups: list[tuple[Hashable, ...]]
    n_rows_held: int
    held_out: dict[str, Any]
    horizon: float | None
    figures: dict[str, Any] = field(default_factory=dict)
