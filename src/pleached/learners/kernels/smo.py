"""The support vector machine's dual, by sequential minimal optimisation on a stored kernel.

With weights β = y·α the dual is: maximise y·β − ½ βᵀKβ, with Σβ = 0 and each β between 0 and y·C.
Pairs are chosen by the second-order rule of Fan, Chen and Lin (2005), as in libsvm.
Rows are sorted by class; class c has rows `starts[c]` up to `starts[c + 1]`.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pleached.runtime.arrays import Codes, Floats, Singles
from pleached.runtime.jit import inlined, kernel, step, vector_kernel, vector_step

_TOLERANCE = 1e-3
_MIN_CURVATURE = np.float32(1e-9)
# Only a badly conditioned kernel needs more. Its weights so far still make a classifier, whose
# error is measured like any other's.
_MAX_ROUNDS = 400
# Keeps the rounds of a small problem from being mostly overhead.
_MIN_STEPS = 100
# Steps among few rows are cheap, but are wasted if a row that was set aside should have moved.
_STEPS_PER_MOVING_ROW = 20
_NO_KEY = np.int32(-(2**31))
_MAGNITUDE_BITS = 0x7FFFFFFF

# The rows of a problem's `state`.
_WEIGHT, _SLOPE, _LOW, _HIGH = range(4)

Flags = NDArray[np.bool_]
Keys = NDArray[np.int32]


@inlined
def _key(value: Any) -> Any:
    """An integer that orders as `value` does.

    The largest of some integers is found with vector instructions; that of floats is not.
    """
    bits = np.float32(value).view(np.int32)
    return np.int32(bits ^ ((bits >> 31) & _MAGNITUDE_BITS))


@vector_step
def _place_of(key: np.int32, keys: Keys) -> np.intp:
    last = np.int32(0)
    for row in range(len(keys)):
        last = max(last, np.int32(row) if keys[row] == key else np.int32(0))
    return np.intp(last)


@vector_step
def _step_and_find_riser(
    shift: float, up_row: Singles, down_row: Singles, slopes: Floats, can_rise: Flags, keys: Keys
) -> np.intp:
    """One pass applies the last step to the slopes and finds the weight that most wants to rise."""
    best = _NO_KEY
    for row in range(len(slopes)):
        slope = slopes[row] = slopes[row] - shift * (np.float64(up_row[row]) - down_row[row])
        key = keys[row] = _key(slope) if can_rise[row] else _NO_KEY
        best = max(best, key)
    return _place_of(best, keys)


@vector_step
def _select_j(
    up: np.intp, up_row: Singles, diagonal: Singles, slopes: Floats, can_fall: Flags, keys: Keys
) -> tuple[np.intp, bool]:
    """The weight whose fall gains most as `up` rises, and whether any pair is still far apart."""
    best = widest = _NO_KEY
    up_slope, up_diagonal = slopes[up], diagonal[up]
    for row in range(len(slopes)):
        gap = np.float32(up_slope - slopes[row])
        curvature = up_diagonal + diagonal[row] - (up_row[row] + up_row[row])
        gain = gap * abs(gap) / max(curvature, _MIN_CURVATURE)
        key = keys[row] = _key(gain) if can_fall[row] else _NO_KEY
        best, widest = max(best, key), max(widest, _key(gap) if can_fall[row] else _NO_KEY)
    return _place_of(best, keys), widest > _key(_TOLERANCE)


@vector_kernel
def _smo_steps(matrix: Singles, state: Floats, most_steps: int) -> tuple[float, float]:
    """Improve pairs of weights, keeping the slopes equal to y − Kβ.

    Returns the highest slope of a weight that can rise, and the lowest of one that can fall. They
    meet at the optimum, and are then the intercept.
    """
    weights, slopes, low, high = state[_WEIGHT], state[_SLOPE], state[_LOW], state[_HIGH]
    n_rows = len(weights)
    diagonal, keys = np.empty(n_rows, np.float32), np.empty(n_rows, np.int32)
    can_rise, can_fall = np.empty(n_rows, np.bool_), np.empty(n_rows, np.bool_)
    for row in range(n_rows):
        diagonal[row] = matrix[row, row]
        can_rise[row], can_fall[row] = weights[row] < high[row], weights[row] > low[row]
    up = down = np.intp(0)
    shift = 0.0
    for n_steps in range(most_steps + 1):
        up = _step_and_find_riser(shift, matrix[up], matrix[down], slopes, can_rise, keys)
        down, is_far = _select_j(up, matrix[up], diagonal, slopes, can_fall, keys)
        if not is_far or n_steps == most_steps:
            break
        curvature = max(diagonal[up] + diagonal[down] - 2.0 * matrix[up, down], _MIN_CURVATURE)
        room_up, room_down = high[up] - weights[up], weights[down] - low[down]
        shift = min((slopes[up] - slopes[down]) / curvature, min(room_up, room_down))
        weights[up] = high[up] if shift == room_up else weights[up] + shift
        weights[down] = low[down] if shift == room_down else weights[down] - shift
        can_rise[up], can_fall[up] = weights[up] < high[up], weights[up] > low[up]
        can_rise[down], can_fall[down] = weights[down] < high[down], weights[down] > low[down]
    least_slope = np.inf
    for row in range(n_rows):
        least_slope = min(least_slope, slopes[row] if can_fall[row] else np.inf)
    return slopes[up], least_slope


@kernel
def _take(matrix: Singles, rows: Codes) -> Singles:
    part = np.empty((len(rows), len(rows)), np.float32)
    for row in range(len(rows)):
        source = matrix[rows[row]]
        for column in range(len(rows)):
            part[row, column] = source[np.uintp(rows[column])]
    return part


@vector_kernel
def _climb_among(matrix: Singles, state: Floats, rows: Codes) -> None:
    """Improve the weights of some rows alone, and then bring every slope up to date."""
    part = np.empty((len(state), len(rows)))
    for field in range(len(state)):
        for place in range(len(rows)):
            part[field, place] = state[field, rows[place]]
    _smo_steps(_take(matrix, rows), part, _STEPS_PER_MOVING_ROW * len(rows))
    for place in range(len(rows)):
        row = rows[place]
        change = part[_WEIGHT, place] - state[_WEIGHT, row]
        state[_WEIGHT, row] = part[_WEIGHT, place]
        for other in range(len(matrix) if change else 0):
            state[_SLOPE, other] -= change * matrix[row, other]


@kernel
def _optimise(matrix: Singles, state: Floats) -> float:
    """Move the weights to the optimum, and return the intercept.

    Most weights soon settle at a bound. Rounds on all rows therefore alternate with rounds on
    those that can still be one of an improving pair (libsvm's shrinking).
    """
    n_rows, moving = len(matrix), np.empty(len(matrix), np.intp)
    for _ in range(_MAX_ROUNDS):
        highest, lowest = _smo_steps(matrix, state, n_rows // 2 + _MIN_STEPS)
        if not highest - lowest > _TOLERANCE:
            break
        n_moving = 0
        for row in range(n_rows):
            weight, slope = state[_WEIGHT, row], state[_SLOPE, row]
            may_rise = weight < state[_HIGH, row] and slope > lowest
            may_fall = weight > state[_LOW, row] and slope < highest
            moving[n_moving] = row
            n_moving += may_rise or may_fall
        if n_moving < n_rows / 2:
            _climb_among(matrix, state, moving[:n_moving])
    return (highest + lowest) / 2


@step
def _start(state: Floats, n_positive: int, cost: float, last_cost: float) -> None:
    """Scale the solution for the last cost, or zeros if that is infinite, to suit this one."""
    for row in range(state.shape[1]):
        sign = 1.0 if row < n_positive else -1.0
        state[_LOW, row], state[_HIGH, row] = min(0.0, sign * cost), max(0.0, sign * cost)
        state[_WEIGHT, row] = state[_WEIGHT, row] / last_cost * cost
        state[_SLOPE, row] = sign + (state[_SLOPE, row] - sign) / last_cost * cost


@kernel
def fit_pairs(matrix: Singles, starts: Codes, costs: Floats) -> tuple[Singles, Floats]:
    """A machine for each pair of classes and each cost, in libsvm's compact layout.

    Returns:
        weights: [cost, rival, row] is the row's weight in its class's machine against `rival`.
        intercepts: [cost, first, second], for first < second. The first class is the positive.
    """
    n_classes = len(starts) - 1
    weights = np.zeros((len(costs), n_classes, len(matrix)), np.float32)
    intercepts = np.zeros((len(costs), n_classes, n_classes))
    rows = np.empty(len(matrix), np.intp)
    for first in range(n_classes):
        for second in range(first + 1, n_classes):
            n_first = starts[first + 1] - starts[first]
            n_both = n_first + starts[second + 1] - starts[second]
            for row in range(n_both):
                rows[row] = row + (starts[first] if row < n_first else starts[second] - n_first)
            part = matrix if n_classes == 2 else _take(matrix, rows[:n_both])
            state = np.zeros((4, n_both))
            for place in range(len(costs)):
                _start(state, n_first, costs[place], costs[place - 1] if place else np.inf)
                intercepts[place, first, second] = _optimise(part, state)
                for row in range(n_both):
                    rival = second if row < n_first else first
                    weights[place, rival, rows[row]] = state[_WEIGHT, row]
    return weights, intercepts


@vector_kernel
def tally_pairs(matrix: Singles, starts: Codes, weights: Singles, intercepts: Floats) -> Floats:
    """(costs, test rows, classes) scores, from the kernel between test and training rows.

    A class scores its worst margin against a rival, or 0 if it beats them all. Such a class also
    wins libsvm's vote, and unlike votes the margins are graded enough to give probabilities.
    """
    n_classes = len(starts) - 1
    scores = np.empty((len(weights), len(matrix), n_classes))
    pulls = np.empty((n_classes, n_classes))
    for row in range(len(matrix)):
        for place in range(len(weights)):
            for label in range(n_classes):
                similarities = matrix[row, starts[label] : starts[label + 1]]
                for rival in range(n_classes):
                    members = weights[place, rival, starts[label] : starts[label + 1]]
                    pull = 0.0
                    for member in range(len(members)):
                        pull += np.float64(members[member]) * similarities[member]
                    pulls[label, rival] = pull + intercepts[place, label, rival]
            for label in range(n_classes):
                worst = 0.0
                for rival in range(n_classes):
                    margin = pulls[label, rival] + pulls[rival, label]
                    worst = min(worst, margin if label < rival else -margin)
                scores[place, row, label] = worst
    return scores
