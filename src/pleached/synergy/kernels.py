"""Hill curves, and the survival that Loewe additivity expects of them.

A curve is (bottom, log EC50, log slope). From `top` without drug it gives, at the dose d,

    top + (bottom − top) / (1 + (EC50 / d)^slope).
"""

from math import exp, log

import numpy as np

from pleached.runtime.arrays import Floats
from pleached.runtime.jit import bare_kernel, step

MIN_SLOPE, MAX_SLOPE = 0.2, 10.0
# A drug may raise the signal by half; the EC50 may lie a hundredfold beyond the doses.
MAX_BOTTOM, EC50_REACH = 1.5, log(100.0)

_N_STARTS, _STARTING_SLOPES = 9, (0.6, 1.5, 4.0)
_MAX_STEPS = 60
_FIT_TOLERANCE, _ROOT_TOLERANCE = 1e-6, 1e-7


@step
def _profile(
    x: Floats, y: Floats, w: Floats, top: float, floor: float, centre: float, log_slope: float
) -> tuple[float, float]:
    """The best bottom for this EC50 and slope, and the sum of squares that it leaves."""
    slope, ff, fy, yy = exp(log_slope), 1e-300, 0.0, 0.0
    for i in range(len(x)):
        share, drop = 1 / (1 + exp(slope * (centre - x[i]))), y[i] - top
        ff += w[i] * share * share
        fy += w[i] * share * drop
        yy += w[i] * drop * drop
    span = min(max(fy / ff, floor - top), MAX_BOTTOM - top)
    return top + span, yy - 2 * span * fy + span * span * ff


@step
def _normal_equations(
    x: Floats,
    y: Floats,
    w: Floats,
    top: float,
    span: float,
    is_free: bool,
    centre: float,
    log_slope: float,
) -> tuple[float, float, float, float, float]:
    """Gauss–Newton's, for the centre and the log slope, with a free bottom projected out."""
    slope = exp(log_slope)
    cc = cs = ss = cr = sr = fc = fs = 0.0
    ff = 1e-300
    for i in range(len(x)):
        share = 1 / (1 + exp(slope * (centre - x[i])))
        by_centre = -span * slope * share * (1 - share)
        by_slope = by_centre * (centre - x[i])
        residual = y[i] - top - span * share
        cc += w[i] * by_centre * by_centre
        cs += w[i] * by_centre * by_slope
        ss += w[i] * by_slope * by_slope
        cr += w[i] * by_centre * residual
        sr += w[i] * by_slope * residual
        fc += w[i] * share * by_centre
        fs += w[i] * share * by_slope
        ff += w[i] * share * share
    if is_free:
        return cc - fc * fc / ff, cs - fc * fs / ff, ss - fs * fs / ff, cr, sr
    return cc, cs, ss, cr, sr


@bare_kernel
def fit_curves(
    log_doses: Floats, survival: Floats, weights: Floats, tops: Floats, curves: Floats
) -> None:
    """Weighted least squares within bounds: a coarse grid, then Levenberg–Marquardt steps.

    Args:
        log_doses, survival, weights: (curves, doses), all finite.
        tops: (curves,)
        curves: (curves, 3), filled in.
    """
    for n in range(len(tops)):
        x, y, w, top = log_doses[n], survival[n], weights[n], tops[n]
        first, last, floor = np.inf, -np.inf, 0.0
        for i in range(len(x)):
            first, last, floor = min(first, x[i]), max(last, x[i]), min(floor, y[i])
        least, bottom, centre, log_slope = np.inf, top, first, 0.0
        for start in range(_N_STARTS):
            place = first - 1 + (last - first + 2) * start / (_N_STARTS - 1)
            for slope in _STARTING_SLOPES:
                level, squares = _profile(x, y, w, top, floor, place, log(slope))
                if squares < least:
                    least, bottom, centre, log_slope = squares, level, place, log(slope)
        damping = 0.01
        for _ in range(_MAX_STEPS):
            is_free = floor + 1e-12 < bottom < MAX_BOTTOM - 1e-12
            cc, cs, ss, cr, sr = _normal_equations(
                x, y, w, top, bottom - top, is_free, centre, log_slope
            )
            # A parameter that presses against its bound stays there, and the other moves alone.
            if log_slope >= log(MAX_SLOPE) if sr > 0 else log_slope <= log(MIN_SLOPE):
                cs = sr = 0.0
            if centre >= last + EC50_REACH if cr > 0 else centre <= first - EC50_REACH:
                cs = cr = 0.0
            ridge = damping * (cc + ss) + 1e-30
            determinant = (cc + ridge) * (ss + ridge) - cs * cs
            place = centre + ((ss + ridge) * cr - cs * sr) / determinant
            place = min(max(place, first - EC50_REACH), last + EC50_REACH)
            steepness = log_slope + ((cc + ridge) * sr - cs * cr) / determinant
            steepness = min(max(steepness, log(MIN_SLOPE)), log(MAX_SLOPE))
            level, squares = _profile(x, y, w, top, floor, place, steepness)
            gain = least - squares
            if gain > 0:
                least, bottom, centre, log_slope = squares, level, place, steepness
            if 0 <= gain <= _FIT_TOLERANCE * least + 1e-15 or damping > 1e4:
                break
            damping = damping / 5 if gain > 0 else damping * 8
        curves[n, 0], curves[n, 1], curves[n, 2] = bottom, centre, log_slope


@bare_kernel
def loewe_survival(curves: Floats, log_doses: Floats, survival: Floats) -> None:
    """Solve Σ dose / (the dose of that drug alone that leaves s) = 1 for the survival s.

    A drug that never gets down to s adds nothing to the sum, so beyond the weaker drug's reach the
    stronger one acts alone. Newton's steps on the sum's logarithm are kept within a bracket.

    Args:
        curves: (blocks, variants, drugs, 3), each with a top of 1.
        log_doses: (blocks, wells, drugs)
        survival: (blocks, variants, wells), filled in.
    """
    for block in range(curves.shape[0]):
        for variant in range(curves.shape[1]):
            curve = curves[block, variant]
            for well in range(log_doses.shape[1]):
                x, low, high = log_doses[block, well], np.inf, np.inf
                for d in range(len(x)):
                    share = 1 / (1 + exp(exp(curve[d, 2]) * (curve[d, 1] - x[d])))
                    low, high = min(low, curve[d, 0]), min(high, 1 + (curve[d, 0] - 1) * share)
                s = high
                for _ in range(_MAX_STEPS):
                    if high - low < _ROOT_TOLERANCE or not s < 1:
                        break
                    total = rate = 1e-300
                    for d in range(len(x)):
                        left = s - curve[d, 0]
                        if left > 0:
                            power = exp(-curve[d, 2])
                            part = exp(x[d] - curve[d, 1] + power * log(left / (1 - s)))
                            total += part
                            rate += part * power * (1 / left + 1 / (1 - s))
                    if abs(total - 1) < _ROOT_TOLERANCE:
                        break
                    low, high = (low, s) if total > 1 else (s, high)
                    s -= log(total) * total / rate
                    if not low < s < high:
                        s = (low + high) / 2
                survival[block, variant, well] = s
