"""Typed columns as a standardised matrix, with everything learned from training rows alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pleached.dataset.table import Table
from pleached.resampling.kernels import encode, moments, wild_limits
from pleached.runtime.arrays import Codes, Floats

AS_NUMBER = -1
MAX_INDICATORS = 100


def count_levels(table: Table) -> Codes:
    """Each column's number of levels if it is nominal, and otherwise 0."""
    counts = np.zeros(table.n_columns, np.intp)
    nominal = np.flatnonzero(table.is_nominal)
    counts[nominal] = [len(table.columns[index].levels) for index in nominal]
    return counts


def encoded_widths(n_levels: Codes) -> Codes:
    """The most encoded columns that each feature can have."""
    return np.where(n_levels > 2, np.minimum(n_levels, MAX_INDICATORS), 1)


@dataclass(frozen=True, eq=False)
class Encoder:
    """Imputes, expands and standardises. Encoded column j is (raw − centre[j]) / scale[j].

    Raw is the value or code of feature `source[j]` where `level[j]` is `AS_NUMBER`, and otherwise
    1 if the feature has that level and 0 if not. A missing value takes the training mean, so it
    is encoded as 0, and so is every value of a column that was constant in training. Where a few
    wild values would make a number's spread, raw is held within limits.

    A nominal feature with more than two levels gets an indicator for each level seen in training,
    up to the `MAX_INDICATORS` commonest. Indicators are centred but keep a scale of 1: two rows
    that differ in level are then as far apart as two random rows are in a standardised number,
    however rare the levels. The columns of a feature are adjacent and features keep their order.

    Attributes:
        source: For each encoded column, the feature that it comes from.
        level: The level that it indicates, or `AS_NUMBER`.
        limits: (2, encoded columns) its least and greatest raw value; mostly infinite.
        centre: Its raw mean.
        scale: Its raw standard deviation; 1 for an indicator; infinite if it was constant.
    """

    source: Codes
    level: Codes
    limits: Floats
    centre: Floats
    scale: Floats

    @classmethod
    def fit(cls, values: Floats, n_levels: Codes) -> Self:
        """Learn from the training rows, in C order; see `Table.values` and `count_levels`."""
        expanded = {
            feature: _common_levels(values[:, feature]) for feature in np.flatnonzero(n_levels > 2)
        }
        widths = np.ones(len(n_levels), np.intp)
        widths[list(expanded)] = [len(levels) for levels in expanded.values()]
        source = np.repeat(np.arange(len(n_levels)), widths)
        is_indicator = n_levels[source] > 2
        level = np.full(len(source), AS_NUMBER)
        if expanded:
            level[is_indicator] = np.concatenate(list(expanded.values()))
        centre, scale = moments(values, source, level)
        firsts = widths.cumsum() - widths
        limits = wild_limits(values, centre[firsts], np.where(n_levels, np.inf, scale[firsts]), 1.0)
        if np.isfinite(limits).any():
            centre, scale = moments(np.clip(values, *limits), source, level)
        scale[is_indicator & (scale > 0)] = 1.0
        scale[scale == 0] = np.inf
        return cls(source, level, limits.take(source, axis=1), centre, scale)

    def transform(self, values: Floats) -> Floats:
        """A (rows, encoded columns) matrix."""
        return encode(values, self.source, self.level, self.limits, self.centre, 1 / self.scale)


def find_limits(values: Floats, wariness: float = 1.0) -> Floats:
    """The limits that `Encoder` would give these columns of numbers; see `wild_limits`."""
    width = values.shape[1]
    return wild_limits(
        values, *moments(values, np.arange(width), np.full(width, AS_NUMBER)), wariness
    )


def _common_levels(codes: Floats) -> Codes:
    """At least one level, so that even a feature with no value in training has a column."""
    counts = np.bincount(codes[~np.isnan(codes)].astype(np.intp), minlength=1)
    n_kept = min(MAX_INDICATORS, max(1, int(np.count_nonzero(counts))))
    return np.sort(np.argsort(-counts, kind="stable")[:n_kept])
