"""What a comparison found. Errors are fractions of 1."""

from dataclasses import dataclass, field
from typing import Any

from pleached.learners.learner import Setting
from pleached.runtime.arrays import Floats


@dataclass(frozen=True)
class ModelScore:
    """One row of the comparison. A model that failed has a `failure` and no figures.

    Attributes:
        error_low: With `error_high`, the 95% interval for the refitted model's error.
        balanced_error: The mean of the classes' own errors.
        auc: The area under the ROC curve; with more classes, the mean of each against the rest.
        p_value: Against the family with the lowest error, two-sided.
        tied_with_best: Whether that is above 0.05.
        n_features: With `setting`, what tuning on all the rows chooses.
        times_selected: In how many training folds this family won.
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


@dataclass(frozen=True)
class Permutation:
    """How often shuffled labels gave a `selected` error as low as the real ones."""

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
        models: The families, lowest error first.
        selected: Picking the winner inside each training fold. This is the error to report.
        winner: The family that the same procedure picks on all the rows.
        baseline: Always answering with the commonest class.
        p_value_baseline: One-sided, that `selected` errs no less than the baseline.
        confusion: `selected`'s counts by [true class][predicted class], averaged over repeats.
        figures: ROC curves, and bias and variance against hyperparameters.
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
    figures: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Predictions:
    """The `predictions` section: what the refitted winner says of new rows.

    Attributes:
        probabilities: (samples, classes), in the order of the comparison's classes.
    """

    samples: list[str]
    predicted: list[str]
    probabilities: Floats
    notes: tuple[str, ...]
