"""Ridge regression, the lasso and the elastic net, under any likelihood.

Each minimises  deviance / 2 + Σⱼ (l1 · |wⱼ| + l2 · wⱼ² / 2)  by proximal Newton steps: coordinate
descent solves the weighted least squares that the likelihood gives at the current fit (Friedman,
Hastie and Tibshirani 2010). Each penalty starts from the fit of the one before.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from pleached.glm.descent import descend
from pleached.glm.likelihoods import Likelihood
from pleached.runtime.arrays import Floats

# A fit stops at a step that lowers its objective by less than this share. The next would gain
# about the square of that.
TOLERANCE = 0.01
_MAX_STEPS, _MAX_HALVINGS = 100, 8
# A component with less than this share of the largest one's variance is rounding.
_NEGLIGIBLE = 1e-10


class PenalisedFit:
    """A linear predictor that is moved from penalty to penalty.

    Args:
        X: (rows, columns), centred.
        n_free: So many of the last columns have no penalty, and nor has the intercept.

    Attributes:
        coefficients: (outputs, columns + 1), with the intercept last.
    """

    def __init__(
        self, likelihood: Likelihood, X: Floats, n_free: int = 0, tolerance: float = TOLERANCE
    ) -> None:
        self._likelihood, self._tolerance = likelihood, tolerance / likelihood.strictness
        self._columns = np.ones((X.shape[1] + 1, len(X)))
        self._columns[:-1] = X.T
        self._n_penalised, start = X.shape[1] - n_free, likelihood.start()
        self.coefficients = np.zeros((len(start), len(self._columns)))
        self.coefficients[:, -1] = start
        self._predictor = start[:, None] + np.zeros(len(X))
        self._state = likelihood.state(self._predictor)
        self.deviance = float(self._state.deviance.sum())
        # Events that are put in order leave nearly no deviance, and gains in it that mean nothing.
        self._least_scale = self.deviance / 2 * likelihood.is_coupled
        if n_free:
            self.move_to(np.inf, 0.0)

    def entry_penalty(self) -> float:
        """The l1 below which a further column enters."""
        return float(np.abs(self._state.residual @ self._columns[: self._n_penalised].T).max())

    def noise(self) -> float:
        """The square root of the dispersion: the outcome's unit, by which l1 and l2 differ."""
        return float(np.sqrt(np.square(self._state.residual).sum() / self._state.weight.sum()))

    def move_to(self, l1: float, l2: float) -> Floats:
        """Fit at these penalties, and give the coefficients."""
        objective = self.deviance / 2 + self._penalty(self.coefficients, l1, l2)
        for _ in range(_MAX_STEPS):
            weight = self._likelihood.own_curvature(self._predictor, self._state.weight)
            # Moving every class at once overshoots, by Friedman's factor.
            n_outputs = len(self._predictor)
            weight = weight * n_outputs / (n_outputs - 1) if n_outputs > 1 else weight
            enough = self._tolerance * max(objective, self._least_scale)
            steps, moves = descend(
                self._columns,
                weight,
                self._state.residual,
                self.coefficients,
                self._n_penalised,
                l1,
                l2,
                enough / 10,
            )
            for _ in range(_MAX_HALVINGS):
                coefficients, predictor = self.coefficients + steps, self._predictor + moves
                state = self._likelihood.state(predictor)
                deviance = float(state.deviance.sum())
                fall = objective - deviance / 2 - self._penalty(coefficients, l1, l2)
                if fall >= 0:
                    break
                steps, moves = steps / 2, moves / 2
            else:
                break
            self.coefficients, self._predictor = coefficients, predictor
            self._state, self.deviance, objective = state, deviance, objective - fall
            if fall <= self._tolerance * max(objective, self._least_scale):
                break
        return self.coefficients

    def _penalty(self, coefficients: Floats, l1: float, l2: float) -> float:
        weights = coefficients[:, : self._n_penalised]
        size = float(np.abs(weights).sum()) if l1 else 0.0
        return (l1 * size if size else 0.0) + l2 * float(np.vdot(weights, weights)) / 2


def ridge_path(
    likelihood: Likelihood, X: Floats, penalties: Iterable[float], tolerance: float = TOLERANCE
) -> Floats:
    """(penalties, outputs, columns + 1), for falling l2.

    The fit is made in the principal components, which are few in a wide table, and so nearly
    independent under any weights that coordinate descent needs a pass or two.
    """
    is_wide = len(X) < X.shape[1]
    variances, axes = np.linalg.eigh(X @ X.T if is_wide else X.T @ X)
    is_kept = variances > _NEGLIGIBLE * variances.max(initial=0)
    lengths, axes = np.sqrt(variances[is_kept]), axes[:, is_kept]
    fit = PenalisedFit(likelihood, axes * lengths if is_wide else X @ axes, tolerance=tolerance)
    path = np.array([fit.move_to(0.0, float(l2)) for l2 in penalties])
    own = path[:, :, :-1].reshape(len(path) * path.shape[1], len(lengths))
    weights = (own / lengths) @ axes.T @ X if is_wide else own @ axes.T
    return np.concatenate([weights.reshape(*path.shape[:2], X.shape[1]), path[:, :, -1:]], axis=2)


def elastic_net_path(
    fit: PenalisedFit, shares: Iterable[float], ridge_ratio: float = 0.0
) -> Iterator[Floats]:
    """The coefficients at falling shares of the entry penalty, with l2 that many times l1."""
    entry, noise = fit.entry_penalty(), fit.noise() or 1.0
    return (fit.move_to(share * entry, ridge_ratio * share * entry / noise) for share in shares)
