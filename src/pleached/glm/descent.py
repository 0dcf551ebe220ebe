"""Coordinate descent for penalised weighted least squares."""

import numpy as np

from pleached.runtime.arrays import Floats
from pleached.runtime.jit import vector_kernel, vector_step

_MAX_PASSES = 60
_MIN_CURVATURE = 1e-12


@vector_step
def _update(
    column: Floats, weight: Floats, residual: Floats, own: float, l1: float, l2: float
) -> tuple[float, float]:
    """Minimise over one coefficient, now `own`. Gives its change and the fall in the objective."""
    slope = curvature = 0.0
    for row in range(len(column)):
        slope += column[row] * residual[row]
    if own == 0 and abs(slope) <= l1:
        return 0.0, 0.0
    for row in range(len(column)):
        curvature += column[row] * column[row] * weight[row]
    pull = slope + curvature * own
    best = np.sign(pull) * max(abs(pull) - l1, 0.0) / (curvature + l2 + _MIN_CURVATURE)
    change = best - own
    for row in range(len(column)):
        residual[row] -= change * column[row] * weight[row]
    return change, (curvature + l2) * change * change / 2


@vector_kernel
def descend(
    columns: Floats,
    weights: Floats,
    residuals: Floats,
    coefficients: Floats,
    n_penalised: int,
    l1: float,
    l2: float,
    tolerance: float,
) -> tuple[Floats, Floats]:
    """Each output's steps in its coefficients and in its predictor.

    Passes over the columns in use alternate with passes over all, until one of the latter gains
    less than `tolerance`.
    """
    n_columns, n_rows = columns.shape
    steps, moves = np.zeros((len(weights), n_columns)), np.zeros((len(weights), n_rows))
    residual = np.zeros(n_rows)
    for output in range(len(weights)):
        for row in range(n_rows):
            residual[row] = residuals[output, row]
        is_full = True
        for _ in range(_MAX_PASSES):
            gain = 0.0
            for place in range(n_columns):
                own = coefficients[output, place] + steps[output, place]
                if is_full or own != 0:
                    is_free = place >= n_penalised
                    own_l1, own_l2 = 0.0 if is_free else l1, 0.0 if is_free else l2
                    change, fall = _update(
                        columns[place], weights[output], residual, own, own_l1, own_l2
                    )
                    is_dropped = change != 0 and own + change == 0
                    steps[output, place] += change
                    if is_dropped:
                        steps[output, place] = -coefficients[output, place]
                    gain += fall
            is_settled = gain * len(weights) <= tolerance
            if is_settled and (is_full or l1 == 0):
                break
            is_full = is_settled
        for place in range(n_columns):
            if steps[output, place] != 0:
                for row in range(n_rows):
                    moves[output, row] += steps[output, place] * columns[place, row]
    return steps, moves
