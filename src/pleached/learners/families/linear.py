"""Penalised regression for any outcome: on the columns as they are, and on splines of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from pleached.dataset.outcome import Survival
from pleached.glm.likelihoods import Likelihood, natural_likelihood
from pleached.glm.penalised import PenalisedFit, elastic_net_path, ridge_path
from pleached.hazards.slopes import cox_regression
from pleached.learners.learner import Fitted, Linear, Setting, TrainingSet, values_of
from pleached.runtime.arrays import Codes, Floats

# l2, in rows' worth of a standardised column.
RIDGE_PENALTIES = tuple(4.0**power for power in range(7, -4, -1))
# l1, as a share of the value at which the first feature enters.
LASSO_PENALTIES = (0.7, 0.45, 0.3, 0.2, 0.12, 0.07, 0.04, 0.02, 0.008, 0.002)
# As in the search: enough to keep the weights finite where the classes are separated.
_WEAK_RIDGE = 0.02
_N_PIECES = 6
# What crossing one piece adds to a spline's column, beside 1 for a standard deviation of the line.
_RAMP_HEIGHT = 1.0


def fit_ridge(training: TrainingSet, settings: Sequence[Setting]) -> Fitted:
    return _ridge(_likelihood(training), training.encoded, settings)


def fit_unpenalised(training: TrainingSet, settings: Sequence[Setting]) -> Fitted:
    return _linear(ridge_path(_likelihood(training), training.encoded, [_WEAK_RIDGE], 1e-4))


def fit_cox(training: TrainingSet, settings: Sequence[Setting]) -> Fitted:
    weights = cox_regression(cast(Survival, training.outcome), training.encoded.T)[0]
    return Linear(weights[None, None], np.zeros((1, 1)))


def fit_elastic_net(
    training: TrainingSet, settings: Sequence[Setting], *, ridge_ratio: float
) -> Fitted:
    shares, places = _way_down(LASSO_PENALTIES, settings)
    fit = PenalisedFit(_likelihood(training), training.encoded)
    return _linear(np.array(list(elastic_net_path(fit, shares, ridge_ratio)))[places])


@dataclass(frozen=True, eq=False)
class Additive:
    """A line in each column, and in some a ramp from each of their quantiles to the next.

    A ridge on the ramps draws each curve toward its straight line.

    Attributes:
        sources, starts, widths: For each ramp, its column and the range over which it rises.
    """

    sources: Codes
    starts: Floats
    widths: Floats
    linear: Linear

    def scores(self, rows: Floats) -> Floats:
        return self.linear.scores(_with_ramps(rows, self.sources, self.starts, self.widths))


def fit_additive(training: TrainingSet, settings: Sequence[Setting]) -> Fitted:
    X = training.encoded
    ordered = np.sort(X.T)
    knots = ordered[:, np.linspace(0, len(X) - 1, _N_PIECES + 1).round().astype(int)]
    is_curved = np.count_nonzero(np.diff(ordered), axis=1) > 1
    sources, pieces = np.nonzero((np.diff(knots) > 0) & is_curved[:, None])
    ramps = sources.copy(), knots[sources, pieces], np.diff(knots)[sources, pieces]
    columns = _with_ramps(X, *ramps)
    centre = columns.mean(axis=0)
    fit = _ridge(_likelihood(training), columns - centre, settings)
    return Additive(*ramps, Linear(fit.weights, fit.intercepts - fit.weights @ centre))


def _with_ramps(rows: Floats, sources: Codes, starts: Floats, widths: Floats) -> Floats:
    return np.hstack([rows, _RAMP_HEIGHT * np.clip((rows[:, sources] - starts) / widths, 0, 1)])


def _ridge(likelihood: Likelihood, X: Floats, settings: Sequence[Setting]) -> Linear:
    penalties, places = _way_down(RIDGE_PENALTIES, settings)
    return _linear(ridge_path(likelihood, X, penalties)[places])


def _way_down(usual: Sequence[float], settings: Sequence[Setting]) -> tuple[list[float], list[int]]:
    """The penalties to pass on the way to the settings' own, and where those are among them."""
    wanted = values_of(settings, "penalty")
    passed = sorted({*wanted, *(each for each in usual if each > min(wanted))}, reverse=True)
    return passed, list(map(passed.index, wanted))


def _likelihood(training: TrainingSet) -> Likelihood:
    return training.once("likelihood", lambda: natural_likelihood(training.outcome))


def _linear(path: Floats) -> Linear:
    return Linear(np.ascontiguousarray(path[:, :, :-1]), path[:, :, -1].copy())
