"""Distances and similarities between rows, and the votes of the nearest."""

from math import factorial
from typing import Any

import numpy as np

from pleached.runtime.arrays import Codes, Floats, Singles
from pleached.runtime.jit import inlined, kernel, step, vector_kernel

# Squared distances between standardised rows that are this close differ only by rounding.
_TIE = 1e-11
_ONE = np.float32(1)
_LOG_2 = np.float32(np.log(2))
# exp of anything lower is subnormal in single precision, which is slow.
_LOWEST_EXPONENT = np.float32(-80)
_SERIES = tuple(np.float32(1 / factorial(power)) for power in range(6, -1, -1))
_EXPONENT_BIAS, _FRACTION_BITS = 127, 23


@kernel
def to_squared_distances(products: Floats, row_norms: Floats, column_norms: Floats) -> None:
    """In place."""
    for row in range(len(row_norms)):
        for column in range(len(column_norms)):
            distance = row_norms[row] + column_norms[column] - 2 * products[row, column]
            products[row, column] = max(distance, 0.0)


@kernel
def count_votes(distances: Floats, starts: Codes, ks: Codes, largest_k: int) -> Floats:
    """(ks, rows, classes): how many of each class are no further than the k-th nearest row."""
    votes = np.empty((len(ks), len(distances), len(starts) - 1))
    nearest = np.empty(largest_k + 1)
    for row in range(len(distances)):
        _keep_smallest(distances[row], nearest)
        for label in range(len(starts) - 1):
            members = distances[row, starts[label] : starts[label + 1]]
            for place in range(len(ks)):
                reach = nearest[largest_k - ks[place]] * (1 + _TIE) + _TIE
                count = 0
                for member in range(len(members)):
                    count += members[member] <= reach
                votes[place, row, label] = count
    return votes


@vector_kernel
def average_nearest(distances: Floats, values: Floats, ks: Codes, largest_k: int) -> Floats:
    """(ks, rows): the mean of the values that are no further than the k-th nearest."""
    means, nearest = np.empty((len(ks), len(distances))), np.empty(largest_k + 1)
    for row in range(len(distances)):
        _keep_smallest(distances[row], nearest)
        for place in range(len(ks)):
            reach, total, count = nearest[largest_k - ks[place]] * (1 + _TIE) + _TIE, 0.0, 0.0
            for other in range(len(values)):
                is_near = 1.0 * (distances[row, other] <= reach)
                total, count = total + is_near * values[other], count + is_near
            means[place, row] = total / count
    return means


@step
def _keep_smallest(values: Floats, smallest: Floats) -> None:
    """Fill `smallest` with the least of `values`, descending, and then minus infinity."""
    n_kept = len(smallest) - 1
    for place in range(len(smallest)):
        smallest[place] = np.inf if place < n_kept else -np.inf
    for value in values:
        if value < smallest[0]:
            # An insertion without branches, which vectorises.
            for place in range(n_kept):
                smallest[place] = max(smallest[place + 1], min(smallest[place], value))


@inlined
def _exp(x: Any) -> Any:
    """exp(x) for x ≤ 0, to about six digits. Unlike the C library's, it vectorises.

    With x = n·log 2 + r, it is Taylor's series in r times a power of 2 that is made from bits.
    """
    exponent = max(np.float32(x), _LOWEST_EXPONENT)
    n = np.rint(exponent / _LOG_2)
    remainder, series = exponent - n * _LOG_2, np.float32(0)
    for coefficient in _SERIES:
        series = series * remainder + coefficient
    return series * np.int32((np.int32(n) + _EXPONENT_BIAS) << _FRACTION_BITS).view(np.float32)


@vector_kernel
def polynomial(products: Singles, gamma: float, degree: int, out: Singles) -> None:
    """(γ·x·x′ + 1) to the power `degree`."""
    factor = np.float32(gamma)
    for row in range(len(products)):
        for column in range(products.shape[1]):
            out[row, column] = factor * products[row, column] + _ONE
        for _ in range(degree - 1):
            for column in range(products.shape[1]):
                out[row, column] *= factor * products[row, column] + _ONE


@vector_kernel
def gaussian(
    products: Singles, row_norms: Floats, column_norms: Floats, gamma: float, out: Singles
) -> None:
    """exp(−γ·|x − x′|²), from the rows' products and squared lengths."""
    factor = np.float32(-gamma)
    for row in range(len(products)):
        for column in range(products.shape[1]):
            product = products[row, column]
            distance = np.float32(row_norms[row] + column_norms[column]) - (product + product)
            out[row, column] = _exp(factor * max(distance, np.float32(0)))


@vector_kernel
def log_window_sums(distances: Floats, nearest: Floats, starts: Codes, widths: Floats) -> Floats:
    """(widths, rows, classes): log Σ exp(−d / 2h²) over a class's squared distances d.

    `nearest` is (rows, classes), the least of those distances. Each sum is taken relative to its
    largest term, so a far row loses no precision.
    """
    sums = np.empty((len(widths), len(distances), len(starts) - 1))
    beyond = np.empty(distances.shape[1], np.float32)
    for row in range(len(distances)):
        for label in range(len(starts) - 1):
            members, least = distances[row, starts[label] : starts[label + 1]], nearest[row, label]
            for place in range(len(widths)):
                factor, total = -0.5 / widths[place] ** 2, np.float32(0)
                for member in range(len(members)):
                    beyond[member] = factor * (members[member] - least)
                for member in range(len(members)):
                    total += _exp(beyond[member])
                sums[place, row, label] = np.log(total) + factor * least
    return sums
