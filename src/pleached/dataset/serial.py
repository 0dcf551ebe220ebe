"""Rows that depend on their neighbours, as days in a series or places along a transect do.

That matters only if the features and the outcome's noise are both autocorrelated. A table that was
merely sorted looks so too, until what its sort keys account for is taken out.
"""

from math import log, sqrt

import numpy as np

from pleached.constants import AUTOCORRELATION_SCORE, NEGLIGIBLE_AUTOCORRELATION
from pleached.dataset.blockwise import evenly_spaced, standardised
from pleached.dataset.dataset import Dataset
from pleached.dataset.identifiers import descriptive_columns
from pleached.runtime.arrays import Codes, Floats

_MIN_ROWS, _MAX_ROWS, _MAX_FEATURES = 60, 1 << 15, 48
_FADED = 4
_TREND_PIECES, _MAX_RUNS = 12, 200
_ROWS_PER_COLUMN = 10


def dependence_length(dataset: Dataset) -> int:
    """How many rows apart two must be to count as independent; 1 if all are, or have units."""
    if dataset.units is not None or dataset.n_samples < _MIN_ROWS:
        return 1
    y = dataset.outcome.values[:_MAX_ROWS].astype(np.float64)
    if not _is_autocorrelated(standardised(y[:, None])).any():
        return 1
    table = dataset.features
    some = np.union1d(descriptive_columns(table), evenly_spaced(table.n_columns, _MAX_FEATURES))
    parts = (
        table.take_columns(some[evenly_spaced(len(some), 2 * _MAX_FEATURES)]),
        dataset.covariates,
    )
    X = np.hstack([part.values()[:_MAX_ROWS] for part in parts])
    columns = np.c_[y, X]
    is_key = _sort_keys(columns)
    trend = _trend(columns[:, is_key])
    X, y = standardised(X).clip(-3, 3), standardised(y[:, None]).clip(-3, 3)
    lines = _residuals(X[:, ~is_key[1:]], trend)
    lines = lines[:, _is_autocorrelated(lines)]
    if lines.shape[1] < min(2, X.shape[1]):
        return 1
    if not is_key[0]:
        strongest = np.argsort(-np.abs(y.T @ X)[0])[: len(y) // (2 * _ROWS_PER_COLUMN)]
        y = _residuals(y, np.c_[trend, X[:, strongest], X[:, strongest] ** 2])
    if not _is_autocorrelated(y).any():
        return 1
    product = _autocorrelations(lines).mean(axis=1) * _autocorrelations(y)[:, 0]
    if product[1] < NEGLIGIBLE_AUTOCORRELATION / 2:
        return 1
    # A weak dependence that reaches far, as within a plate, adds up to as much as a strong one.
    return int(np.argmax(np.r_[product, 0] < min(NEGLIGIBLE_AUTOCORRELATION, product[1] / _FADED)))


def in_blocks(n_rows: int, length: float) -> Codes:
    """A code for each run of about so many rows."""
    return np.arange(n_rows) * max(round(n_rows / length), 2) // n_rows


def _is_autocorrelated(lines: Floats) -> np.ndarray:
    """Of standardised columns."""
    bar = (AUTOCORRELATION_SCORE + log(max(lines.shape[1], 1)) / 4) / sqrt(len(lines))
    return (lines[1:] * lines[:-1]).mean(axis=0) > max(bar, NEGLIGIBLE_AUTOCORRELATION)


def _autocorrelations(lines: Floats) -> Floats:
    """(lags, columns), of standardised columns."""
    size = 1 << (2 * len(lines)).bit_length()
    power = np.abs(np.fft.rfft(lines, size, axis=0)) ** 2
    return np.fft.irfft(power, axis=0)[: len(lines) // 2] / len(lines)


def _sort_keys(values: Floats) -> np.ndarray:
    """The columns that are in order, or in order within the ties of earlier such columns."""
    steps = np.nan_to_num(np.diff(values, axis=0))
    is_key, is_tied = np.zeros(values.shape[1], bool), np.ones(len(steps), bool)
    # Labels may be in any order, each in one run.
    n_values = np.count_nonzero(np.diff(np.sort(values, axis=0), axis=0) > 0, axis=0)
    is_in_runs = (np.count_nonzero(steps, axis=0) == n_values) & (n_values < _MAX_RUNS)
    is_in_runs &= n_values < len(values) / _ROWS_PER_COLUMN
    while is_tied.any():
        within = steps[is_tied]
        is_new = ~is_key & (is_in_runs | ((within > 0).any(axis=0) != (within < 0).any(axis=0)))
        if not is_new.any():
            break
        is_key |= is_new
        is_tied &= ~steps[:, is_new].any(axis=1)
    return is_key


def _trend(keys: Floats) -> Floats:
    """Columns that can follow whatever depends on the sort keys."""
    n_rows = len(keys)
    lines = [np.ones((n_rows, 1)), standardised(keys)]
    if keys.size:
        knots = (1 - np.cos(np.linspace(0, np.pi, _TREND_PIECES + 1)[:-1])) / 2
        lines.append(np.maximum(np.linspace(0, 1, n_rows)[:, None] - knots, 0))
    for key in np.nan_to_num(keys.T):
        if len(distinct := np.unique(key)) <= min(_MAX_RUNS, n_rows / _ROWS_PER_COLUMN):
            lines.append(key[:, None] == distinct[1:])
    return np.hstack(lines)


def _residuals(lines: Floats, by: Floats) -> Floats:
    left = lines - by @ np.linalg.lstsq(by.T @ by, by.T @ lines, rcond=1e-12)[0]
    return standardised(left * (left.std(axis=0) > 1e-3))
