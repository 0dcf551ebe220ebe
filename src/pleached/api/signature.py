"""The few features that are enough to predict the outcome."""

from collections.abc import Hashable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from pleached.api.model import Model
from pleached.api.result import Result
from pleached.dataset.dataset import Dataset
from pleached.dataset.events import with_horizon
from pleached.dataset.outcome import Numeric
from pleached.dataset.prepare import as_dataset
from pleached.learners.predictor import Predictor
from pleached.report.signature.summary import FEATURE_COLUMNS, RULE_COLUMNS, rule_rows
from pleached.resampling.performance import Metrics, check_threshold
from pleached.resampling.preparation import MIN_PER_CLASS, as_resampled
from pleached.runtime.arrays import Array
from pleached.runtime.errors import require_count
from pleached.runtime.progress import Progress, silent
from pleached.runtime.run import Run
from pleached.signature.findings import Signature
from pleached.signature.search import search_signature

if TYPE_CHECKING:
    import pandas as pd

_MAX_CODES = 20


@dataclass(frozen=True, eq=False, repr=False)
class SignatureResult(Result):
    """A signature, its rule and its error. `signature` holds every detail."""

    _predictor: Predictor | None = field(kw_only=True)

    @cached_property
    def model(self) -> Model | None:
        """The rule, ready for new samples; `None` if no signature was found."""
        metrics, threshold = self.metrics, self.signature.at_threshold
        if self._predictor is None:
            return None
        return Model.of(self.dataset, self._predictor, metrics, threshold)

    @property
    def metrics(self) -> Metrics:
        """Of the whole procedure on held-out rows: `value`, `low` and `high`, by name."""
        return self.signature.metrics

    @property
    def signature(self) -> Signature:
        return self.sections["signature"]

    @property
    def features(self) -> list[Hashable]:
        """The names, largest weight first; empty if no signature was found."""
        return [feature.name for feature in self.signature.features]

    @property
    def error(self) -> float | None:
        """The share of held-out rows that the procedure misclassified; `None` without classes."""
        return self.signature.error

    @property
    def table(self) -> "pd.DataFrame":
        """One row for each feature, with the columns of `signature.tsv`."""
        import pandas as pd

        rows = [
            asdict(feature) | {"stand_ins": tuple(other.name for other in feature.stand_ins)}
            for feature in self.signature.features
        ]
        return pd.DataFrame(rows, columns=list(FEATURE_COLUMNS))

    @property
    def rule(self) -> "pd.DataFrame":
        """One row for each addend of each class's score, with the columns of `rule.tsv`."""
        import pandas as pd

        rows = rule_rows(map(asdict, self.signature.rules))
        return pd.DataFrame(rows, columns=list(RULE_COLUMNS))


def find_signature(
    X: Any,
    y: Any = None,
    *,
    time: Any = None,
    max_features: int | None = None,
    threshold: float | None = None,
    horizon: float | None = None,
    task: str | None = None,
    covariates: Any = None,
    units: Any = None,
    types: Mapping[Hashable, str] | None = None,
    missing: Any = None,
    positive: Any = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    progress: Progress = silent,
) -> SignatureResult:
    """Find the shortest linear rule that predicts the outcome as well as the best one does.

    Imputing, scaling and the choice of C are repeated inside every training fold, so the error
    is that of the whole procedure. Every class counts alike, however rare it is.

    Args:
        X: A DataFrame or an array, with any kinds of column and missing values; or a Dataset.
        y: The outcome, or the name of its column in `X`; not needed with a Dataset.
        time: The times of follow-up, or their name in `X`; `y` then says whether the event
            happened. A structured `y` of events and times, as in scikit-survival, holds both.
        max_features: The longest signature allowed. By default a rule has at most 50 weights.
        threshold: The probability from which a sample counts as positive, for two classes. By
            default it is the positive class's share, which is about where the rule decides.
        horizon: For a time to event, when the predicted risks are judged. By default it is a
            round time by which three quarters of the events have happened.
        task: "regression" or "classification". By default the outcome's values decide, and up to
            20 different whole numbers in `y` are classes if each occurs three times.
        covariates: Columns that are always in the rule, without a penalty. The signature is then
            what adds to them, and it is reported only if it beats them alone.
        units: Rows that share a value, such as a patient's, stay in one fold.
        types, missing, positive, random_state, n_jobs, progress: As in `compare_models`.
    """
    if max_features is not None:
        require_count("max_features", max_features, 1)
    check_threshold(threshold)
    run = Run.of(random_state, n_jobs, progress)
    dataset = as_dataset(
        X,
        y,
        time=time,
        task=task,
        covariates=covariates,
        units=units,
        types=types,
        missing=missing,
        positive=positive,
    )
    is_guessed = task is None and not isinstance(X, Dataset)
    if (
        is_guessed
        and isinstance(dataset.outcome, Numeric)
        and _may_be_codes(dataset.outcome.values)
    ):
        dataset = as_dataset(dataset, task="classification")
    dataset = as_resampled(replace(dataset, outcome=with_horizon(dataset.outcome, horizon)), None)
    signature, predictor = search_signature(dataset, max_features, threshold, run)
    options = {"max_features": max_features, "threshold": threshold, "seed": run.seed}
    return SignatureResult(dataset, options, {"signature": signature}, _predictor=predictor)


def _may_be_codes(values: Array) -> bool:
    distinct, counts = np.unique(values, return_counts=True)
    is_whole = bool((distinct % 1 == 0).all())
    return is_whole and len(distinct) <= _MAX_CODES and bool(counts.min() >= MIN_PER_CLASS)
