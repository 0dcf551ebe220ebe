"""Score tests under Cox's model that do not take the hazards to be proportional.

If one feature's effect fades with time, and another decides when the events come, the two seem to
interact. They also do wherever the hazard depends on how much of it a row has lived through, as
with frailty or accelerated failure times. Both are told from an interaction by their course in
time. So follow-up is cut into periods, and the test is made again in a Poisson regression with a
cell for each row in each period, and with columns for that course.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self, cast

import numpy as np

from pleached.constants import EVENTS_PER_PERIOD, MAX_PERIODS
from pleached.dataset.dependence import Dependence
from pleached.glm.likelihoods import Cox
from pleached.glm.model import CrossProducts, Glm
from pleached.glm.score_test import ScoreTestResult
from pleached.glm.tails import poisson_statistic, sandwich_statistic
from pleached.hazards.curves import relative_risks
from pleached.runtime.arrays import Array, Codes, Floats

_MAX_STEPS, _ROUNDS = 12, 2
# In events. It keeps a coefficient finite in a period where its rows have none.
_RIDGE = 0.02
# In χ².
_SETTLED = 0.5
# In log hazard, for any cell.
_LONGEST_STEP = 2.0


def given_course_in_time(
    null: Glm, evidence: ScoreTestResult, lines: Floats, dependence: Dependence
) -> ScoreTestResult:
    """The weakest of a test and its two repeats. `lines` are those whose effects may vary."""
    cells = _Cells.of(null)
    index = null.predictor[0] - null.predictor[0].mean()
    values = np.vstack([np.ones(null.n_rows), index, lines])[:, cells.rows]
    statistics = (
        cells.statistic(*rival(cells, values), evidence.vector, dependence)
        for rival in (_varying_effects, _lived_hazard)
    )
    return replace(evidence, statistic=min(evidence.statistic, *statistics))


@dataclass(frozen=True, eq=False)
class _Columns:
    """(columns, cells) values, and (periods, columns) the coefficient that each has in each."""

    values: Floats
    places: Codes
    spans: list[slice]

    @property
    def size(self) -> int:
        return int(self.places.max()) + 1

    def periods(self) -> Iterator[tuple[slice, Codes, Floats]]:
        for span, places in zip(self.spans, self.places, strict=True):
            yield span, places, self.values[:, span]

    def times(self, coefficients: Array) -> Floats:
        return np.concatenate([coefficients[places] @ own for _, places, own in self.periods()])

    def cross(self, vector: Floats) -> Floats:
        parts = [own @ vector[span] for span, _, own in self.periods()]
        return np.asarray(np.bincount(self.places.ravel(), np.ravel(parts)), float)

    def gram(self, weights: Floats) -> Floats:
        """With the ridge."""
        gram = _RIDGE * np.eye(self.size)
        for span, places, own in self.periods():
            gram[np.ix_(places, places)] += (own * weights[span]) @ own.T
        return gram


@dataclass(frozen=True, eq=False)
class _Cells:
    """Each row in each period that it entered, period by period. Periods have about equal events.

    Attributes:
        events, expected: Those of a row's cells sum to its own under the model.
        whole, half: What the row would expect over all of the period, and up to its middle.
    """

    model: Glm
    rows: Codes
    spans: list[slice]
    events: Floats
    expected: Floats
    whole: Floats
    half: Floats

    @classmethod
    def of(cls, model: Glm) -> Self:
        risks, events = relative_risks(model.predictor[0]), cast(Cox, model.likelihood).y[0]
        lived = model.weight[0] / risks
        at_events = np.sort(lived[(events > 0) & (lived > 0)])
        count = int(np.clip(len(at_events) // EVENTS_PER_PERIOD, 2, MAX_PERIODS))
        # Rounding must not put tied events on both sides of an edge.
        cuts = at_events[np.arange(1, count) * len(at_events) // count] * (1 + 1e-9)
        edges = np.unique(np.r_[0, cuts[cuts < at_events[-1]], lived.max() * (1 + 1e-9)])
        periods, rows = np.nonzero(lived > edges[:-1, None])
        starts, stops = edges[periods], edges[periods + 1]
        firsts = at_events.searchsorted(edges, "right")
        middles = at_events[np.minimum((firsts[:-1] + firsts[1:]) // 2, len(at_events) - 1)]
        bounds = periods.searchsorted(np.arange(len(edges))).tolist()
        return cls(
            model,
            rows,
            list(map(slice, bounds, bounds[1:])),
            events[rows] * (lived[rows] <= stops),
            *(
                risks[rows] * (end - starts)
                for end in (np.minimum(lived[rows], stops), stops, middles[periods])
            ),
        )

    def columns(self, values: Floats, n_varying: int) -> _Columns:
        """The first so many have a coefficient in each period, and the others share one."""
        places = np.tile(np.arange(len(values)), (len(self.spans), 1))
        later = np.arange((len(self.spans) - 1) * n_varying).reshape(-1, n_varying)
        places[1:, :n_varying] = len(values) + later
        return _Columns(values, places, self.spans)

    def fit(self, columns: _Columns) -> Floats:
        """What each cell's expected events are multiplied by, by Newton's method."""
        coefficients, factors = np.zeros(columns.size), np.ones(len(self.rows))
        for _ in range(_MAX_STEPS):
            mean = self.expected * factors
            gradient = columns.cross(self.events - mean) - _RIDGE * coefficients
            step = np.linalg.solve(columns.gram(mean), gradient)
            move = columns.times(step)
            length = 1 / max(1.0, move.max() / _LONGEST_STEP)
            coefficients, factors = coefficients + length * step, factors * np.exp(length * move)
            if gradient @ step < _SETTLED:
                break
        return factors

    def by_row(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.rows, values, self.model.n_rows), float)

    def statistic(
        self, columns: _Columns, mean: Floats, vector: Floats, dependence: Dependence
    ) -> float:
        """Of a direction, once the model's columns and these are both projected out of it."""
        design, own = self.model.design, mean * vector[self.rows]
        side = np.zeros((design.n_columns, columns.size))
        for span, places, values in columns.periods():
            line = np.zeros(design.n_rows)
            for place, column in zip(places, values * mean[span], strict=True):
                line[self.rows[span]] = column
                side[:, place] += design.cross(line)
        crosses = CrossProducts.of(design.gram(design, self.by_row(mean)), _RIDGE)
        fit = crosses.bordered(side, columns.gram(mean)).solve(
            np.r_[design.cross(self.by_row(own)), columns.cross(own)]
        )
        left = (vector - design.times(fit[: design.n_columns]))[self.rows]
        left -= columns.times(fit[design.n_columns :])
        shares = left * (self.events - mean)
        if (score := float(shares.sum())) <= 0:
            return 0.0
        statistic, tilted = poisson_statistic(left, mean, score)
        fitted = self.by_row(left * (self.events - tilted))
        statistic /= max(1.0, float(fitted @ fitted / (left**2 @ tilted)))
        if dependence.is_independent:
            return statistic
        totals = dependence.totals(self.by_row(shares)), dependence.totals(fitted)
        return min(statistic, sandwich_statistic(*totals, np.ones(dependence.n_units)))


def _varying_effects(cells: _Cells, values: Floats) -> tuple[_Columns, Floats]:
    columns = cells.columns(values, len(values))
    return columns, cells.expected * cells.fit(columns)


def _lived_hazard(cells: _Cells, values: Floats) -> tuple[_Columns, Floats]:
    """With a curve in the chance of having had the event by now, which each fit gives the next.

    That covers the linear transformation models, of which Cox's is the one with no curve.
    """
    factors = np.ones(len(cells.rows))
    for _ in range(_ROUNDS):
        so_far, lived = np.zeros(cells.model.n_rows), cells.half * factors
        for span in cells.spans:
            lived[span] += so_far[cells.rows[span]]
            so_far[cells.rows[span]] += (cells.whole * factors)[span]
        chance = -np.expm1(-lived)
        columns = cells.columns(np.vstack([values, np.sqrt(chance), chance]), 1)
        factors = cells.fit(columns)
    return columns, cells.expected * factors
