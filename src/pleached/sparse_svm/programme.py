"""The linear programme, and the certificate that a solution of it is optimal.

With xᵢ a sample's row and a last 1 for the bias, and cᵢ = ±1 its class:

    primal   minimise Σⱼ penaltyⱼ·|wⱼ| + C·Σᵢ costᵢ·max(0, 1 − cᵢ·xᵢ·w)
    dual     maximise Σᵢ αᵢ   where 0 ≤ αᵢ ≤ C·costᵢ and |Σᵢ αᵢ·cᵢ·xᵢⱼ| ≤ penaltyⱼ

The sum Σᵢ αᵢ·cᵢ·xᵢⱼ is called column j's price.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pleached.runtime.arrays import Codes, Floats
from pleached.runtime.errors import InputError

# What a sum of products may be off by in double precision, relative to its terms.
_ROUNDING = 1e-13
_PRICES_AT_ONCE = 2**22


@dataclass(frozen=True, eq=False)
class Solution:
    """The optimum at one C: the columns with a weight, their weights in X's units, and α."""

    C: float
    support: Codes
    weights: Floats
    duals: Floats


@dataclass(frozen=True, eq=False)
class Programme:
    """The programme with its columns scaled to length 1, so that one tolerance suits them all.

    Attributes:
        columns: (n_features + 1, n_samples); the bias comes last.
        lengths: What each column was divided by.
        penalties: Each scaled column's penalty; 0 leaves it free.
        classes: Each sample's c.
        costs: Its weight in the loss.
    """

    columns: Floats
    lengths: Floats
    penalties: Floats
    classes: Floats
    costs: Floats

    @classmethod
    def build(
        cls,
        X: NDArray[np.floating],
        is_positive: NDArray[np.bool_],
        costs: Floats,
        n_free: int = 0,
    ) -> Self:
        """The last `n_free` columns, of which the bias is the very last, carry no penalty."""
        columns = np.empty((X.shape[1] + 1, len(X)))
        columns[:-1], columns[-1] = X.T, 1
        lengths = np.sqrt(np.einsum("ji,ji->j", columns, columns))
        if not np.isfinite(lengths).all():
            raise InputError(
                f"Column {np.isfinite(lengths).argmin()} of X holds a missing, infinite or "
                "enormous value; fill it in or leave the column out."
            )
        lengths[lengths == 0] = 1
        penalties = 1 / lengths
        columns *= penalties[:, None]
        penalties[len(penalties) - n_free :] = 0
        return cls(columns, lengths, penalties, np.where(is_positive, 1.0, -1.0), costs)

    def relabelled(self, is_positive: NDArray[np.bool_], costs: Floats) -> Self:
        """The programme of another rule, which shares this one's columns."""
        return replace(self, classes=np.where(is_positive, 1.0, -1.0), costs=costs)

    def solution(
        self,
        C: float,
        active: Codes,
        scaled_weights: Floats,
        duals: Floats,
    ) -> Solution:
        """A solver's answer in X's units, without the weights that are zero but for rounding."""
        sizes = np.abs(scaled_weights)
        kept = sizes > 100 * _ROUNDING * sizes.max(initial=0)
        support = active[kept]
        return Solution(C, support, scaled_weights[kept] / self.lengths[support], duals)

    def margins(self, solution: Solution) -> Floats:
        """Each sample's score times its class."""
        weights = solution.weights * self.lengths[solution.support]
        return self.classes * (weights @ self.columns[solution.support])

    def objective(self, solution: Solution) -> float:
        weights = solution.weights * self.lengths[solution.support]
        losses = 1 - self.margins(solution)
        # A sample on the margin misses it by a rounding error, which a huge C would magnify.
        losses[losses < _ROUNDING * np.abs(weights).sum()] = 0
        penalty = self.penalties[solution.support] @ np.abs(weights)
        return float(penalty + solution.C * (self.costs @ losses))

    def lower_bounds(self, solutions: Sequence[Solution]) -> Floats:
        """For each solution's C, a value that no weights can beat, proved by its duals alone."""
        at_once = max(1, _PRICES_AT_ONCE // len(self.columns))
        starts = range(0, len(solutions), at_once)
        return np.concatenate([self._bound(solutions[start : start + at_once]) for start in starts])

    def _bound(self, solutions: Sequence[Solution]) -> Floats:
        """Shrink the duals until they are feasible; weak duality then makes their sum a bound."""
        duals = np.array([np.clip(each.duals, 0, each.C * self.costs) for each in solutions])
        totals = duals.sum(axis=1)
        prices = np.abs((duals * self.classes) @ self.columns.T)
        prices -= _ROUNDING * totals[:, None]
        is_free = self.penalties == 0
        # No shrinking brings a free column's price to zero: then the duals prove nothing.
        is_balanced = (prices[:, is_free] <= 1e3 * _ROUNDING * totals[:, None]).all(axis=1)
        prices /= np.where(is_free, np.inf, self.penalties)
        return np.where(is_balanced, totals / prices.max(axis=1, initial=1), 0)
