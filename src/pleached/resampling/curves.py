"""A classifier's error against one of its knobs, and against the number of training rows."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from pleached.resampling.complexity import decompose
from pleached.resampling.estimates import LabelledRows, Refit
from pleached.resampling.intervals import error_interval
from pleached.resampling.splits import Split, bootstrap, cross_validation, hold_out
from pleached.runtime.arrays import Codes
from pleached.runtime.errors import InputError, require_count, unknown_name


def bias_variance_curve(
    estimator: Any,
    X: Any,
    y: Any,
    knob: str,
    values: Iterable[Any],
    *,
    n_resamples: int = 50,
    bayes_rule: Any = None,
    units: Any = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """The out-of-bag error at each value of a parameter, split into bias and variance.

    Args:
        knob: The parameter's name, as `set_params` takes it.
        bayes_rule: On simulated data, the `BayesRule` of its densities. Its error on these rows
            is the floor: the part of the bias that is noise.
        units: Rows that share a value are resampled together.

    Returns:
        A row for each value, with `value`, `error`, `bias` (how often a row's commonest prediction
        is wrong), `variance` (how often a prediction is not that one), `net_variance` (error less
        bias) and, given a rule, `bayes_error`.
    """
    if knob not in estimator.get_params():
        raise unknown_name("parameter", knob, estimator.get_params())
    require_count("n_resamples", n_resamples, 2)
    sample = LabelledRows.of(X, y, units)
    splits = bootstrap(sample.labels, n_resamples, units=sample.units, seed=random_state)
    rows = []
    for value in values:
        tuned = clone(estimator).set_params(**{knob: value})
        predictions = sample.predict(
            [Refit(tuned, split) for split in splits], random_state, n_jobs
        )
        rows.append({"value": value} | asdict(decompose(splits, predictions, sample.labels)))
    curve = pd.DataFrame(rows)
    if bayes_rule is not None:
        curve["bayes_error"] = np.mean(bayes_rule.predict(X) != sample.y)
    return curve


def learning_curve(
    estimator: Any,
    X: Any,
    y: Any,
    shares: Iterable[float] = (0.1, 0.2, 0.4, 0.7, 1.0),
    *,
    folds: int = 5,
    repeats: int = 2,
    units: Any = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """The cross-validated error when only a share of each training fold is used.

    Returns:
        A row for each share, with `n_train` (the mean number of rows), `apparent` (the error on
        them), and `error` with its 95% interval from `low` to `high`.
    """
    require_count("folds", folds, 2)
    require_count("repeats", repeats, 1)
    sample = LabelledRows.of(X, y, units)
    whole = cross_validation(sample.labels, folds, repeats, units=sample.units, seed=random_state)
    rows = []
    for share in shares:
        trains = [_part(sample, split.train, share, random_state) for split in whole]
        pairs = list(zip(trains, whole, strict=True))
        both = [Split(train, np.concatenate([train, split.test])) for train, split in pairs]
        predictions = sample.predict(
            [Refit(estimator, each) for each in both], random_state, n_jobs
        )
        mistakes = sample.mistakes(both, predictions)
        seen, unseen = zip(
            *(np.split(own, [len(train)]) for own, train in zip(mistakes, trains, strict=True)),
            strict=True,
        )
        interval = error_interval(whole, unseen, sample.units)
        n_train, apparent = np.mean([len(train) for train in trains]), np.concatenate(seen).mean()
        rows.append((n_train, apparent, interval.value, interval.low, interval.high))
    return pd.DataFrame(rows, columns=["n_train", "apparent", "error", "low", "high"])


def _part(sample: LabelledRows, rows: Codes, share: float, seed: int | None) -> Codes:
    """About `share` of each class. With one seed, a smaller part lies within a larger."""
    if not 0 < share <= 1:
        raise InputError(
            f"A share of the training rows must be above 0 and at most 1, not {share}."
        )
    if share == 1:
        return rows
    units = None if sample.units is None else sample.units[rows]
    return rows[hold_out(sample.labels[rows], 1 - share, units=units, seed=seed).train]
