"""The classical estimates of the error of any scikit-learn classifier."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone

from pleached.dataset.dataset import Dataset
from pleached.dataset.outcome import Categorical
from pleached.dataset.prepare import as_table
from pleached.dataset.table import Table
from pleached.resampling.intervals import effective_trials, error_interval, wilson_interval
from pleached.resampling.preparation import with_copies_joined
from pleached.resampling.splits import (
    Split,
    bootstrap,
    cross_validation,
    hold_out,
    leave_one_out,
    unit_codes,
    units_per_class,
)
from pleached.runtime.arrays import Codes
from pleached.runtime.errors import InputError, require_count, unknown_name
from pleached.runtime.run import run_each

_DEFAULT_INNER_FOLDS = 5
_SKETCH_COLUMNS = 4
METHODS = ("apparent", "holdout", "cv", "loo", "bootstrap", "oob", ".632", ".632+")

_IN_BAG = 0.632

Predictor = Callable[[Sequence[Split]], list[Codes]]


class Refit(NamedTuple):
    """An unfitted estimator, the rows to train it on, and the rows to predict."""

    estimator: Any
    split: Split


@dataclass(frozen=True, eq=False)
class LabelledRows:
    """The user's X and y as they are, with codes for their classes and units."""

    X: Any
    y: NDArray[Any]
    classes: NDArray[Any]
    labels: Codes
    units: Codes | None

    @classmethod
    def of(cls, X: Any, y: Any, units: Any = None) -> Self:
        """Copied rows join one unit, where chance cannot explain them."""
        X = X.tocsr() if sparse.issparse(X) else X if hasattr(X, "shape") else np.asarray(X)
        y = _column(y, "y", X.shape[0])
        try:
            classes, labels = np.unique(y, return_inverse=True)
        except TypeError as error:
            raise InputError("y mixes text and numbers; give labels of one kind.") from error
        if not 2 <= len(classes) <= len(y) / 2:
            raise InputError(
                f"y has {len(classes):,} distinct values in {len(y):,} rows; give class labels, "
                "with at least two classes and on average two rows in each."
            )
        given = None if units is None else pd.factorize(_column(units, "units", len(y)))[0]
        outcome = Categorical("y", labels, tuple(classes))
        dataset = Dataset(_fingerprintable(X), outcome, Table.without_columns(len(y)), given)
        units = with_copies_joined(dataset).units
        if units_per_class(labels, len(classes), units).max() < 2:
            raise InputError("Each class is a single unit, so none can be held out; check units.")
        return cls(X, y, classes, labels, units)

    def predict(self, refits: Sequence[Refit], seed: int | None, n_jobs: int | None) -> list[Codes]:
        """The codes of the classes that each refit gives its test rows."""
        return list(run_each(partial(_refit, self, seed), refits, n_jobs))

    def mistakes(
        self, splits: Sequence[Split], predictions: Sequence[Codes]
    ) -> list[NDArray[np.bool_]]:
        return [
            predicted != self.labels[split.test]
            for split, predicted in zip(splits, predictions, strict=True)
        ]

    def rows(self, rows: Codes) -> Any:
        return self.X.iloc[rows] if hasattr(self.X, "iloc") else self.X[rows]


class _InnerFolds:
    """Stands in for an estimator's own `cv`, and keeps the copies of a row in one fold.

    Otherwise a search inside a bootstrap would test on copies of its training rows, and always
    pick the setting that memorises them.
    """

    def __init__(self, n_splits: int, units: Codes, labels: Codes, seed: int | None) -> None:
        self.units, self.seed = units, seed
        self.n_splits = len(cross_validation(labels, n_splits, units=units))

    def get_n_splits(self, *_: Any, **__: Any) -> int:
        return self.n_splits

    def split(self, X: Any, y: Any, groups: Any = None) -> Iterator[Split]:
        units = self.units
        if len(y) != len(units):
            # A search inside a search sees part of the rows: copies are known by their values.
            values = pd.DataFrame(X.toarray() if sparse.issparse(X) else X)
            units = pd.factorize(pd.util.hash_pandas_object(values, index=False))[0]
        labels = np.unique(y, return_inverse=True)[1]
        return iter(cross_validation(labels, self.n_splits, units=units, seed=self.seed))


def _refit(sample: LabelledRows, seed: int | None, refit: Refit) -> Codes:
    train, test = refit.split
    if not len(test):
        return test
    if np.ptp(sample.labels[train]) == 0:
        # Most classifiers refuse a single class, and none could answer anything else.
        return np.full(len(test), sample.labels[train[0]])
    model = clone(refit.estimator)
    units = unit_codes(len(sample.y), sample.units)[train]
    has_copies = len(np.unique(units)) < len(units)
    for name, value in model.get_params().items():
        parameter = name.rpartition("__")[2]
        if parameter == "random_state" and value is None:
            model.set_params(**{name: seed})
        elif parameter == "cv" and has_copies and not isinstance(value, str):
            n_folds = value if isinstance(value, int) else getattr(value, "n_splits", None)
            folds = _InnerFolds(n_folds or _DEFAULT_INNER_FOLDS, units, sample.labels[train], seed)
            model.set_params(**{name: folds})
    predicted = model.fit(sample.rows(train), sample.y[train]).predict(sample.rows(test))
    codes = pd.Index(sample.classes).get_indexer(np.ravel(predicted))
    if (codes < 0).any():
        raise InputError("The estimator predicted values that are not in y; give a classifier.")
    return codes


def _column(values: Any, name: str, n_rows: int) -> NDArray[Any]:
    column = np.ravel(np.asarray(values))
    if len(column) != n_rows:
        raise InputError(f"X has {n_rows:,} rows but {name} has {len(column):,} values.")
    if pd.isna(column).any():
        raise InputError(f"{name} has missing values; leave those rows out.")
    return column


def _fingerprintable(X: Any) -> Table:
    """A table whose rows are equal where X's are, whatever an estimator may take as X."""
    if sparse.issparse(X):
        return as_table(X @ np.random.default_rng(0).random((X.shape[1], _SKETCH_COLUMNS)))
    return as_table(X if X.ndim == 2 else np.asarray(X).reshape(len(X), -1))


@dataclass(frozen=True)
class ErrorEstimate:
    """An error, as a fraction of 1, with its interval.

    Attributes:
        parts: For the four bootstrap methods: each one's estimate, and what .632+ is made from.
    """

    method: str
    error: float
    low: float
    high: float
    parts: dict[str, float] = field(default_factory=dict)


def estimate_error(
    estimator: Any,
    X: Any,
    y: Any,
    method: str = "cv",
    *,
    folds: int = 10,
    repeats: int = 5,
    n_resamples: int = 200,
    test_share: float = 1 / 3,
    units: Any = None,
    level: float = 0.95,
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> ErrorEstimate:
    """Estimate how often a scikit-learn classifier, fitted to these rows, errs on new ones.

    Put scaling, feature selection and tuning inside `estimator`, as a pipeline or a search, so
    that they are repeated on each training set. Copied rows stay on one side of every split,
    those of the estimator's own `cv` included.

    Args:
        method: "cv" (repeated and stratified), "holdout", "loo" (leave one out), "oob" (out of
            bag), ".632" or ".632+". "apparent" (test on the training rows) and "bootstrap" (train
            on a resample, test on all rows) are optimistic, and so are their intervals.
        folds: With `repeats`, for "cv".
        n_resamples: For the bootstrap methods.
        test_share: For "holdout".
        units: Rows that share a value, such as a patient's, are resampled together.
        level: Of the interval.
        random_state: Seeds the splits, and any part of the estimator that has no seed of its own.
        n_jobs: How many cores to use; `None` is all.
    """
    if method not in METHODS:
        raise unknown_name("method", method, METHODS)
    require_count("folds", folds, 2)
    require_count("repeats", repeats, 1)
    require_count("n_resamples", n_resamples, 1)
    if not (0 < test_share < 1 and 0 < level < 1):
        raise InputError("test_share and level must be between 0 and 1.")
    sample = LabelledRows.of(X, y, units)
    labels, units, everyone = sample.labels, sample.units, np.arange(len(sample.labels))

    def predict(splits: Sequence[Split]) -> list[Codes]:
        return sample.predict([Refit(estimator, split) for split in splits], random_state, n_jobs)

    if method == "apparent":
        splits = [Split(everyone, everyone)]
    elif method == "holdout":
        splits = [hold_out(labels, test_share, units=units, seed=random_state)]
    elif method == "cv":
        splits = cross_validation(labels, folds, repeats, units=units, seed=random_state)
    elif method == "loo":
        splits = leave_one_out(len(labels), units=units)
    else:
        splits = bootstrap(labels, n_resamples, units=units, seed=random_state)
    if not any(len(split.test) for split in splits):
        raise InputError("No row could be held out; each class needs at least two units.")
    if method in ("apparent", "holdout", "cv", "loo"):
        interval = error_interval(splits, sample.mistakes(splits, predict(splits)), units, level)
        return ErrorEstimate(method, interval.value, interval.low, interval.high)
    parts, n_trials = _bootstrap_parts(sample, splits, predict)
    interval = wilson_interval(parts[method], n_trials, level)
    return ErrorEstimate(method, interval.value, interval.low, interval.high, parts)


def _bootstrap_parts(
    sample: LabelledRows, splits: Sequence[Split], predict: Predictor
) -> tuple[dict[str, float], float]:
    """Every bootstrap estimate from one set of fits, and the trials that they are worth."""
    labels, everyone = sample.labels, np.arange(len(sample.labels))
    on_itself, *resampled = predict(
        [Split(train, everyone) for train in (everyone, *(split.train for split in splits))]
    )
    wrong = [predicted != labels for predicted in resampled]
    out_of_bag = [own[split.test] for own, split in zip(wrong, splits, strict=True)]
    predicted_shares = np.bincount(on_itself, minlength=len(sample.classes)) / len(labels)
    parts = combine_632(
        apparent=float(np.mean(on_itself != labels)),
        out_of_bag=error_interval(splits, out_of_bag, sample.units).value,
        no_information=float(1 - predicted_shares[labels].mean()),
    )
    n_trials = effective_trials(splits, out_of_bag, sample.units)
    return parts | {"bootstrap": float(np.mean(wrong))}, n_trials


def combine_632(apparent: float, out_of_bag: float, no_information: float) -> dict[str, float]:
    """Efron and Tibshirani's .632 and .632+, with their parts.

    .632+ is (1 − w)·apparent + w·min(out of bag, no information), where w = .632 / (1 − .368·R)
    and the relative overfitting R is how far the error rises toward that of no information.
    """
    capped = min(out_of_bag, no_information)
    overfitting = (capped - apparent) / (no_information - apparent) if capped > apparent else 0.0
    weight = _IN_BAG / (1 - (1 - _IN_BAG) * overfitting)
    return {
        "apparent": apparent,
        "oob": out_of_bag,
        "no_information": no_information,
        "relative_overfitting": overfitting,
        "weight": weight,
        ".632": (1 - _IN_BAG) * apparent + _IN_BAG * out_of_bag,
        ".632+": (1 - weight) * apparent + weight * capped,
    }
