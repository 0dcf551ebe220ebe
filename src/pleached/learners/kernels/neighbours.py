"""Distances, and the votes of the nearest rows."""

import numpy as np

from pleached.runtime.arrays import Codes, Floats
from pleached.runtime.jit import kernel, step

# Squared distances between standardised rows that are this close differ only by rounding.
_TIE = 1e-11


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
