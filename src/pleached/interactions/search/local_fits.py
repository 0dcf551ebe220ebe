"""Regressions of the residuals on one group's columns alone."""

from math import log, prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pleached.interactions.columns.bases import factor_of
from pleached.interactions.columns.feature import Shape
from pleached.interactions.columns.features import Basis, Features, Group
from pleached.interactions.regression.design import Dense
from pleached.interactions.regression.model import Model
from pleached.interactions.regression.score_test import (
    Direction,
    Evidence,
    Units,
    best_direction,
    weigh,
)
from pleached.interactions.regression.tails import least_squares_statistic, log_chi2_tail
from pleached.interactions.regression.terms import Product, tensor, totals_by
from pleached.interactions.search.trials import Trial
from pleached.runtime.arrays import Floats

# Where noise is slight, any gain is significant: a richer basis must also fit visibly better.
_PARSIMONY = 0.98
_QUICK_COLUMNS = 100


class LocalFit(NamedTuple):
    """A trial under normal theory, and its direction over the basis's own and lower columns."""

    trial: Trial
    direction: Direction
    columns: Dense


class LocalFits:
    """Fits a group's bases, each given its own lower terms. The sums are in single precision.

    Args:
        residual, weight: (channels, n_rows), zero in rows that are left out.
    """

    def __init__(
        self, features: Features, model: Model, group: Group, residual: Floats, weight: Floats
    ) -> None:
        self._features, self._model = features, model
        self._residual, self._weight = residual, weight
        self._roots = np.sqrt(weight + 1e-20, dtype=np.float32)
        self._scaled = np.divide(residual, self._roots, dtype=np.float32)
        # Most of a product of related features is a sum of curves in each, which proves nothing.
        self._curves = [
            features.product((factor_of(features, member, shape, degree),))
            for member in group
            if any(features.are_related(member, other) for other in group if other != member)
            for shape, degree in ((Shape.RANK, 4), (Shape.VALUE, 2))
        ]

    def fit(self, basis: Basis, share: float, channel: int | None = None) -> LocalFit | None:
        """`None` if the lower terms leave nothing of the basis to test."""
        contrasts = [self._features.contrast(factor) for factor in basis]
        columns = Dense([Product(contrasts, with_parts=True), *self._curves], self._model.n_rows)
        if channel is None:
            channel, share = self._likeliest_channel(basis), share / len(self._residual)
        gram, score = np.zeros((columns.n_columns,) * 2), np.zeros(columns.n_columns)
        for rows in columns.chunks(self._roots.itemsize):
            lines = columns.scaled(rows, self._roots[channel])
            gram += lines @ lines.T
            score += lines @ self._scaled[channel, rows]
        best = best_direction(gram, score, gram.diagonal(), prod(map(len, contrasts)))
        if not best.df:
            return None
        log_p = log_fit = self._log_tail(best.gain, best.df) - log(share)
        if best.df > 1:
            log_fit = self._log_tail(_PARSIMONY * best.gain, best.df) - log(share)
        return LocalFit(Trial(basis, channel, share, log_p, log_fit, best.gain), best, columns)

    def could_reach(self, basis: Basis, log_p: float) -> bool:
        """Whether a basis that goes level by level is worth the time that its many columns take.

        With its lower terms it fits each cell of the levels apart, which takes one pass. It is
        given credit for all that this fit gains, but for what chance gives the lower interactions.
        """
        n_own = prod(factor.n_columns for factor in basis)
        by_level = [factor for factor in basis if factor.n_columns > 1]
        if n_own <= _QUICK_COLUMNS or not any(self._features[f.feature].is_nominal for f in basis):
            return True
        cells = np.zeros(self._model.n_rows, np.intp)
        for factor in by_level:
            parts = self._features[factor.feature].parts(factor.shape, factor.parameter)
            cells = cells * (parts.max() + 1) + parts
        ones = np.ones((1, len(cells)), np.float32)
        slopes = [np.r_[ones, self._features.contrast(f)] for f in basis if f not in by_level]
        lines = tensor([ones, *slopes])
        fits = [
            _fit_by_cell(cells, lines, residual, weight * self._model.dispersion)
            for residual, weight in zip(self._residual, self._weight, strict=True)
        ]
        gain, rank = max(fits)
        # Sparse cells leave fewer degrees of freedom than columns.
        df = max(n_own * rank // prod(factor.n_columns + 1 for factor in basis), 1)
        by_chance = max(rank - df - sum(factor.n_columns for factor in basis) - 1, 0)
        return self._log_tail(max(gain - by_chance, 0) * self._model.dispersion, df) < log_p

    def weigh(self, fit: LocalFit, units: Units) -> Evidence:
        """The careful test. Unfitted, a corner's lower terms would pass for noise in its cell."""
        channel, best = fit.trial.channel, fit.direction
        weight = self._weight[channel]
        vector = fit.columns.times(best.coefficients) * (weight > 0)
        residual = self._residual[channel] - weight * fit.columns.times(best.others)
        return weigh(self._model, channel, vector, residual, best, units)

    def _log_tail(self, gain: float, df: int) -> float:
        statistic = gain / self._model.dispersion
        if not self._model.family.is_categorical:
            free = max(self._model.n_present - self._model.rank, 1)
            statistic = least_squares_statistic(statistic, df, free)
        return log_chi2_tail(statistic, df)

    def _likeliest_channel(self, basis: Basis) -> int:
        if len(self._residual) == 1:
            return 0
        own = Dense([self._features.product(basis)], self._model.n_rows)
        squares = np.sum([own.cross(line) ** 2 for line in self._residual], axis=1)
        return int(np.argmax(squares / (self._weight.sum(axis=1) + 1e-300)))


def _fit_by_cell(
    cells: NDArray[np.intp], lines: NDArray[np.floating], residual: Floats, variance: Floats
) -> tuple[float, int]:
    """The χ² and the rank of regressing the residuals on `lines` within each cell."""
    scores = np.transpose([totals_by(cells, line * residual) for line in lines])
    grams = np.transpose([[totals_by(cells, a * b * variance) for b in lines] for a in lines])
    sizes, axes = np.linalg.eigh(grams)
    is_usable = sizes > 1e-5 * sizes[:, -1:]
    gains = np.einsum("ci,cij->cj", scores, axes)[is_usable] ** 2 / sizes[is_usable]
    return float(gains.sum()), len(gains)
