"""The passes over the data that gather, rank, encode and discretise its columns.

The cells of all features are numbered in one run: feature j has `starts[j]` up to `starts[j + 1]`.
A numeric feature's bins are parted by its row of `edges`, which is padded with infinity.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pleached.runtime.arrays import Codes, Floats
from pleached.runtime.jit import kernel, step

# Columns at a time, so that their sums stay in the first-level cache.
_BLOCK = 1_024
# A spread this small beside the mean is the rounding error of a constant column.
_ROUNDING = 1e-13
# Any normal number, multiplied or divided by the second if need be, lies between 2**±430.
_HUGE, _RESCALING = 2.0**400, 2.0**600
# Values this many standard deviations out are left out, again and again, while that halves the
# variance. If the farthest is then wild, all are held within a limit that keeps them extreme.
_SUSPECT, _WILD, _LIMIT = 3.0, 8.0, 3.5
_MAX_ROUNDS = 5


@kernel
def copy_cells(
    values: NDArray[Any], missing: float, rows: Codes, columns: Codes, places: Codes, out: Floats
) -> None:
    """Put some rows and columns of `values` in those `places` of `out`, with NaN for `missing`."""
    for place in range(len(rows)):
        source, target = values[rows[place]], out[place]
        for column in range(len(columns)):
            value = np.float64(source[np.uintp(columns[column])])
            target[np.uintp(places[column])] = np.nan if value == missing else value


@step
def _first_present(values: NDArray[Any], missing: float, rows: Codes, origins: Floats) -> None:
    for column in range(len(origins)):
        for row in rows:
            origins[column] = values[row, column]
            if not np.isnan(origins[column]) and origins[column] != missing:
                break


@kernel
def trend_statistics(
    values: NDArray[Any], missing: float, factors: Floats, rows: Codes, target: Floats
) -> Floats:
    """n·r² of each column with a standardised target. See `class_sums` for the arguments."""
    width = values.shape[1]
    origins, counts, sums = np.zeros(width), np.zeros(width), np.zeros(width)
    squares, totals, products = np.zeros(width), np.zeros(width), np.zeros(width)
    _first_present(values, missing, rows, origins)
    for row in rows:
        cells, y = values[row], target[row]
        for column in range(width):
            value = np.float64(cells[column])
            is_present = (value == value) & (value != missing)
            deviation = (value - origins[column]) * factors[column] if is_present else 0.0
            counts[column] += is_present
            sums[column] += deviation
            squares[column] += deviation * deviation
            totals[column] += y * is_present
            products[column] += deviation * y
    for column in range(width):
        mean = sums[column] / max(counts[column], 1.0)
        variation = squares[column] - mean * sums[column]
        covariation = products[column] - mean * totals[column]
        origins[column] = covariation**2 / variation if variation > 0 else 0.0
    return origins


@kernel
def class_sums(
    values: NDArray[Any],
    missing: float,
    factors: Floats,
    rows: Codes,
    labels: Codes,
    n_classes: int,
) -> tuple[Floats, Floats, Floats]:
    """Counts and sums by (class, column), and sums of squares by column, over some rows.

    A value is absent if it is NaN or equals `missing`. Values are taken from the column's first,
    so that a large mean does not swamp a small spread, and then multiplied by `factors`.
    """
    n_columns = values.shape[1]
    counts, sums = np.zeros((n_classes, n_columns)), np.zeros((n_classes, n_columns))
    squares, origins = np.zeros(n_columns), np.zeros(n_columns)
    _first_present(values, missing, rows, origins)
    for start in range(0, n_columns, _BLOCK):
        block = slice(start, start + _BLOCK)
        origin, factor, square = origins[block], factors[block], squares[block]
        for row in rows:
            cells = values[row, block]
            count, total = counts[labels[row], block], sums[labels[row], block]
            for column in range(len(cells)):
                value = np.float64(cells[column])
                is_present = (value == value) & (value != missing)
                deviation = (value - origin[column]) * factor[column] if is_present else 0.0
                count[column] += is_present
                total[column] += deviation
                square[column] += deviation * deviation
    return counts, sums, squares


@step
def _expand(row: Floats, source: Codes, level: Codes, raw: Floats) -> None:
    """Fill `raw` with a row's numbers and indicators, NaN where the feature is missing."""
    for column in range(len(source)):
        value = row[np.uintp(source[column])]
        is_number = (level[column] < 0) | np.isnan(value)
        raw[column] = value if is_number else 1.0 * (value == level[column])


@kernel
def safe_factors(values: NDArray[np.floating]) -> Floats:
    """For each column, a power of two that keeps sums of its squares within range. Mostly 1."""
    factors = np.zeros(values.shape[1])
    for row in range(len(values)):
        for column in range(len(factors)):
            size = abs(values[row, column])
            factors[column] = size if size > factors[column] else factors[column]
    for column in range(len(factors)):
        size = factors[column]
        factors[column] = 1 / _RESCALING if size > _HUGE else _RESCALING if size < 1 / _HUGE else 1
    return factors


@kernel
def moments(values: Floats, source: Codes, level: Codes) -> tuple[Floats, Floats]:
    """Each encoded column's mean and standard deviation over the rows where it is present."""
    width, by_feature = len(source), safe_factors(values)
    raw, factor = np.zeros(width), np.zeros(width)
    count, mean, squares = np.zeros(width), np.zeros(width), np.zeros(width)
    for column in range(width):
        factor[column] = by_feature[source[column]] if level[column] < 0 else 1.0
    for row in range(len(values)):
        _expand(values[row], source, level, raw)
        for column in range(width):
            # Welford's update; a missing value is a change of zero.
            is_present = not np.isnan(raw[column])
            value = raw[column] if is_present else mean[column]
            change = value - mean[column]
            count[column] += is_present
            mean[column] += change / max(count[column], 1.0)
            squares[column] += (change * factor[column]) * ((value - mean[column]) * factor[column])
    for column in range(width):
        spread = np.sqrt(squares[column] / max(count[column], 1.0)) / factor[column]
        raw[column] = spread if spread > _ROUNDING * abs(mean[column]) else 0.0
    return mean, raw


@kernel
def wild_limits(values: Floats, mean: Floats, spread: Floats, wariness: float) -> Floats:
    """(2, columns): the limits of each column whose spread is made by a few wild values.

    The others' are infinite. With a `wariness` above 1, columns that come near that count too.
    """
    width = values.shape[1]
    limits, count, outlying = np.empty((2, width)), np.zeros(width), np.zeros(width)
    limits[0], limits[1], factor = -np.inf, np.inf, 1 / spread
    for row in range(len(values)):
        for column in range(width):
            square = ((values[row, column] - mean[column]) * factor[column]) ** 2
            count[column] += square == square
            outlying[column] += square if square > _SUSPECT**2 else 0.0
    for column in range(width):
        if outlying[column] * wariness > 0.4 * count[column]:
            centre, scale, farthest = _trimmed(
                values[:, column], mean[column], spread[column], wariness
            )
            if scale < spread[column] and farthest * wariness > _WILD * scale:
                limits[0, column] = centre - _LIMIT * scale
                limits[1, column] = centre + _LIMIT * scale
    return limits


@step
def _trimmed(
    values: Floats, mean: float, spread: float, wariness: float
) -> tuple[float, float, float]:
    """The mean and spread without the outlying values, and the farthest value's distance."""
    for _ in range(_MAX_ROUNDS):
        count = centre = squares = 0.0
        for value in values:
            if abs(value - mean) <= _SUSPECT * spread:
                count += 1
                change = value - centre
                centre += change / count
                squares += (change / spread) * ((value - centre) / spread)
        if not 0 < squares / count < 1 - 0.5 / wariness:
            break
        mean, spread = centre, spread * np.sqrt(squares / count)
    farthest = 0.0
    for value in values:
        farthest = abs(value - mean) if abs(value - mean) > farthest else farthest
    return mean, spread, farthest


@kernel
def encode(
    values: Floats, source: Codes, level: Codes, limits: Floats, centre: Floats, factor: Floats
) -> Floats:
    """(raw − centre) · factor for each row, with raw within its limits; 0 if it is missing."""
    encoded = np.empty((len(values), len(source)))
    for place in range(len(values)):
        raw = encoded[place]
        _expand(values[place], source, level, raw)
        for column in range(len(source)):
            value = limits[0, column] if raw[column] < limits[0, column] else raw[column]
            value = limits[1, column] if value > limits[1, column] else value
            value = (value - centre[column]) * factor[column]
            raw[column] = 0.0 if np.isnan(value) else value
    return encoded


@kernel
def find_edges(ordered: Floats, n_bins: int) -> Floats:
    """Edges of bins with equal counts, from (features, rows) sorted values with NaN last.

    Equal values share the bin of their middle rank. If there are no more distinct values than
    bins, each has its own.
    """
    edges = np.empty((len(ordered), n_bins - 1))
    for feature in range(len(ordered)):
        values = ordered[feature]
        n_present = n_distinct = 0
        while n_present < len(values) and not np.isnan(values[n_present]):
            n_distinct += n_present == 0 or values[n_present] > values[n_present - 1]
            n_present += 1
        n_edges = start = last_bin = 0
        for end in range(1, n_present + 1):
            if end == n_present or values[end] > values[start]:
                this_bin = int((start + end) * n_bins / (2 * n_present))
                if start > 0 and (this_bin > last_bin or n_distinct <= n_bins):
                    edges[feature, n_edges] = values[start - 1] / 2 + values[start] / 2
                    n_edges += 1
                start, last_bin = end, this_bin
        for unused in range(n_edges, n_bins - 1):
            edges[feature, unused] = np.inf
    return edges


@step
def _cell(value: float, feature: int, edges: Floats, n_levels: Codes, starts: Codes) -> int:
    if n_levels[feature]:
        return starts[feature] + int(value)
    cell = starts[feature]
    for edge in range(edges.shape[1]):
        cell += value > edges[feature, edge]
    return cell


@kernel
def count_cells(
    values: Floats, labels: Codes, n_classes: int, edges: Floats, n_levels: Codes, starts: Codes
) -> Floats:
    """(classes, cells). A missing value counts nowhere."""
    counts = np.zeros((n_classes, starts[-1]))
    for row in range(len(values)):
        for feature in range(len(n_levels)):
            if not np.isnan(values[row, feature]):
                cell = _cell(values[row, feature], feature, edges, n_levels, starts)
                counts[labels[row], cell] += 1
    return counts


@kernel
def sum_cells(
    values: Floats, table: Floats, edges: Floats, n_levels: Codes, starts: Codes
) -> Floats:
    """(rows, classes): the sum of (classes, cells) `table` over the cells that a row falls in."""
    sums = np.zeros((len(values), len(table)))
    for row in range(len(values)):
        for feature in range(len(n_levels)):
            if not np.isnan(values[row, feature]):
                cell = _cell(values[row, feature], feature, edges, n_levels, starts)
                for label in range(len(table)):
                    sums[row, label] += table[label, cell]
    return sums
