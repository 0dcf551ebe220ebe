"""Finding the rows that belong together: by a column that repeats, or as neighbours in a series.

Such a column has many values, each on several rows, and those rows are alike: they all have one
outcome, or they resemble each other both in the outcome and in the other features. A measurement
can do that too, but then its neighbouring values are alike as well.

That matters only if the features and the outcome's noise are both autocorrelated. A table that was
merely sorted looks so too, until what its sort keys account for is taken out.
"""

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from functools import cached_property
from math import log, sqrt

import numpy as np

from pleached.constants import AUTOCORRELATION_SCORE, NEGLIGIBLE_AUTOCORRELATION
from pleached.dataset.blockwise import evenly_spaced, standardised
from pleached.dataset.dataset import Dataset
from pleached.dataset.identifiers import descriptive_columns
from pleached.dataset.outcome import Categorical, Outcome
from pleached.dataset.table import Table, Vector
from pleached.runtime.arrays import Codes, Floats

# With fewer values than these a column may hold subtypes; or stages or doses; or any category.
_MIN_NUMBERED_LABELS, _MIN_NUMBERS, _MIN_OF_ANY_KIND = 6, 10, 20
_MIN_PER_CLASS = 3
_LARGEST_UNIT = 0.4
_CHANCE = 1e-4
_STANDARD_ERRORS = 5
# The median intraclass correlation of the features: where the outcome is one in each unit, and not.
_SOMEWHAT_ALIKE, _VERY_ALIKE = 0.2, 0.5
_MIN_FEATURES, _MAX_FEATURES = 3, 100
_N_RUNS, _ROWS_PER_RUN = 64, 64
_LARGER_THAN_AGES_AND_YEARS = 3_000
_MIN_ROWS, _MAX_ROWS, _MAX_SERIES = 60, 1 << 15, 48
_FADED = 4
_TREND_PIECES, _MAX_RUNS = 12, 200
_ROWS_PER_COLUMN = 10


@dataclass(frozen=True)
class Grouping:
    """A column that groups the rows.

    Attributes:
        is_identifier: False for a measurement that happens to be each unit's own.
        gives_outcome: Whether all the rows of a unit have one outcome.
    """

    vector: Vector
    is_identifier: bool
    gives_outcome: bool


def find_groupings(
    candidates: list[Vector], features: Table, outcome: Outcome, exempt: Collection[Hashable] = ()
) -> list[Grouping]:
    rows = _some_rows(features.n_rows)
    found = []
    for vector in candidates:
        if vector[0].name not in exempt and not (vector[0].origin or vector[0].allele):
            known = rows[~np.isnan(vector[1][rows])]
            levels = _Levels(vector, known, features, outcome)
            if 2 * len(known) > len(rows) and (grouping := levels.grouping(len(candidates))):
                found.append(grouping)
    return found


def _some_rows(n_rows: int) -> Codes:
    """Runs from all over the table: they hold pairs of one unit's rows, however it is sorted."""
    if n_rows <= _N_RUNS * _ROWS_PER_RUN:
        return np.arange(n_rows)
    return (evenly_spaced(n_rows, _N_RUNS)[:, None] + np.arange(_ROWS_PER_RUN)).ravel()


class _Levels:
    """One column's distinct values, on some of the rows."""

    def __init__(self, vector: Vector, rows: Codes, features: Table, outcome: Outcome) -> None:
        self._vector, self._rows, self._features, self._outcome = vector, rows, features, outcome
        self._is_text = bool(vector[0].levels)
        self._values, self._firsts, self._codes, self._counts = np.unique(
            vector[1][rows], return_index=True, return_inverse=True, return_counts=True
        )
        self._y = outcome.values[rows]

    def grouping(self, n_tried: int) -> Grouping | None:
        n_levels, n_rows = len(self._values), len(self._rows)
        if n_levels < _MIN_NUMBERED_LABELS or not 1 < self._counts.max() < _LARGEST_UNIT * n_rows:
            return None
        # A class with hardly any units is one treatment, say, and its rows are the replicates.
        if isinstance(self._outcome, Categorical) and self._fewest_per_class < _MIN_PER_CLASS:
            return None
        if self._gives_outcome(n_tried):
            if self._is_text:
                is_numbered = all(any(map(str.isdigit, x)) for x in self._vector[0].levels)
                is_unit = is_numbered or n_levels >= _MIN_OF_ANY_KIND
            else:
                is_unit = n_levels >= _MIN_NUMBERS and (
                    self._is_rough(self._outcome_line)
                    or (self._is_numbering and self._is_in_runs)
                    or self._are_features_alike(_SOMEWHAT_ALIKE)
                )
            is_identifier = self._is_text or self._is_numbering
            return Grouping(self._vector, is_identifier, True) if is_unit else None
        is_unit = (
            n_levels >= _MIN_OF_ANY_KIND
            and (self._is_text or self._is_numbering)
            and self._correlations(self._outcome_line)[0] > _STANDARD_ERRORS * self._standard_error
            and self._are_features_alike(_VERY_ALIKE)
        )
        return Grouping(self._vector, True, False) if is_unit else None

    def _gives_outcome(self, n_tried: int) -> bool:
        """Whether most rows share their value with others that are no mere copies, and agree."""
        own = self._y[self._firsts]
        if not np.array_equal(own[self._codes], self._y):
            return False
        sizes = np.unique(self._y, return_counts=True)[1]
        to_agree = float(np.sum((sizes / len(self._y)) ** 2))
        n_agreements = len(self._y) - len(self._values)
        if n_agreements * log(to_agree) > log(_CHANCE / n_tried):
            return False
        values, y = self._vector[1], self._outcome.values
        _, firsts, codes = np.unique(values, return_index=True, return_inverse=True)
        is_kept = (y[firsts][codes] == y) | np.isnan(values)
        is_repeated = len(firsts) <= 0.75 * np.count_nonzero(~np.isnan(values))
        are_copies = np.array_equal(self._others[self._firsts][self._codes], self._others)
        return bool(is_kept.all() and is_repeated and not (are_copies and self._others.size))

    @property
    def _fewest_per_class(self) -> int:
        n_levels = len(self._values)
        pairs = np.unique(self._y * n_levels + self._codes)
        return int(np.unique(pairs // n_levels, return_counts=True)[1].min())

    @property
    def _is_numbering(self) -> bool:
        """Whether the values look handed out: one after another, in order, or as long serials."""
        values = self._values
        if (values != values.round()).any():
            return False
        return bool(
            np.median(np.diff(values)) == 1
            or (np.diff(self._firsts) > 0).all()
            or values[0] > _LARGER_THAN_AGES_AND_YEARS
        )

    @property
    def _is_in_runs(self) -> bool:
        return np.count_nonzero(np.diff(self._codes)) == len(self._values) - 1

    @cached_property
    def _outcome_line(self) -> Floats:
        y = (
            self._y == np.bincount(self._y).argmax()
            if isinstance(self._outcome, Categorical)
            else self._y
        )
        return standardised(y[:, None].astype(np.float64))

    @cached_property
    def _others(self) -> Floats:
        """Some of the other features that are numbers."""
        table, own = self._features, self._features.positions.get(self._vector[0].name)
        columns = np.flatnonzero(~table.is_nominal & (np.arange(table.n_columns) != own))
        some = table.take_columns(columns[evenly_spaced(len(columns), _MAX_FEATURES)])
        values = standardised(some.take_rows(self._rows).values())
        return values[:, values.any(axis=0)]

    @property
    def _standard_error(self) -> float:
        """Of an intraclass correlation that is truly 0."""
        n_levels, n_rows = len(self._values), len(self._rows)
        return sqrt(2 * n_levels / (n_rows * (n_rows - n_levels)))

    def _are_features_alike(self, least: float) -> bool:
        if self._others.shape[1] < _MIN_FEATURES:
            return False
        least = max(least, 2 * self._standard_error)
        is_alike = np.median(self._correlations(self._others)) >= least
        return bool(is_alike) and (self._is_text or self._is_rough(self._others))

    def _means(self, lines: Floats) -> Floats:
        sums = np.zeros((len(self._values), lines.shape[1]))
        np.add.at(sums, self._codes, lines)
        return sums / self._counts[:, None]

    def _correlations(self, lines: Floats) -> Floats:
        """The intraclass correlation of each standardised column."""
        within = np.square(lines - self._means(lines)[self._codes]).sum(axis=0)
        return 1 - within / (len(lines) - len(self._values))

    def _is_rough(self, lines: Floats) -> bool:
        """Von Neumann's ratio is near 2 if neighbouring values are unrelated, and 0 on a trend."""
        means = self._means(lines)
        steps = np.square(np.diff(means, axis=0)).mean(axis=0)
        return bool(np.median(steps - means.var(axis=0)) > 0)


def dependence_length(dataset: Dataset) -> int:
    """How many rows apart two must be to count as independent; 1 if all are, or have units."""
    if dataset.units is not None or dataset.n_samples < _MIN_ROWS:
        return 1
    y = dataset.outcome.values[:_MAX_ROWS].astype(np.float64)
    if not _is_autocorrelated(standardised(y[:, None])).any():
        return 1
    table = dataset.features
    some = np.union1d(descriptive_columns(table), evenly_spaced(table.n_columns, _MAX_SERIES))
    parts = (
        table.take_columns(some[evenly_spaced(len(some), 2 * _MAX_SERIES)]),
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
