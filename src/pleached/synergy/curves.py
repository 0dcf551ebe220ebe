"""Dose–response curves, many at a time."""

import numpy as np
from scipy.special import expit

from pleached.runtime.arrays import Floats
from pleached.synergy.kernels import fit_curves

N_PARAMETERS = 3


def fit_hill(doses: Floats, survival: Floats, weights: Floats, top: Floats | float = 1.0) -> Floats:
    """(…, 3) curves through (…, doses) points, of which any may be NaN. The arrays broadcast."""
    shape = survival.shape
    is_known = ~np.isnan(survival)
    x, y, w = (
        np.array(np.broadcast_to(each, shape), np.float64, order="C").reshape(-1, shape[-1])
        for each in (np.log(doses), np.where(is_known, survival, 0), weights * is_known)
    )
    curves = np.empty((len(y), N_PARAMETERS))
    fit_curves(x, y, w, np.broadcast_to(top, shape[:-1]).astype(np.float64).flatten(), curves)
    return curves.reshape(*shape[:-1], N_PARAMETERS)


def hill(curves: Floats, doses: Floats, top: Floats | float = 1.0) -> Floats:
    """The survival that (…, 3) curves give at (…, doses)."""
    bottom, centre, log_slope = np.moveaxis(curves, -1, 0)[..., None]
    start = np.asarray(top)[..., None]
    return start + (bottom - start) * expit(np.exp(log_slope) * (np.log(doses) - centre))
