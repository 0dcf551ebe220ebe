"""The measures and the calibration of predictions of a time to event.

A prediction is the log of the cumulative hazard at each of `judged_times`. The last, at the
horizon, ranks the rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from pleached.constants import EQUAL_WEIGHT_ROWS
from pleached.dataset.outcome import Outcome, Survival
from pleached.hazards.concordance import count_pairs
from pleached.hazards.curves import Baseline, relative_risks, still_followed
from pleached.hazards.kernels import RiskSets
from pleached.hazards.slopes import best_slopes, derivatives
from pleached.resampling.calibration import Calibration, Shrinkage, weights_on_simplex
from pleached.resampling.intervals import UNKNOWN, Interval
from pleached.resampling.metrics import HeldOut, Metric, ProperScore, proper_score, ranking_interval
from pleached.resampling.splits import Split
from pleached.runtime.arrays import Floats

_N_TIMES = 20
# The log-loss takes only every fifth. Between closer times, a small study often has no event.
_EVERY = 5


def judged_times(horizon: float) -> Floats:
    return np.linspace(0, horizon, _N_TIMES + 1)[1:]


@dataclass(frozen=True, eq=False)
class Hazards:
    """Cumulative hazards: the baseline's, times the exponential of `slope` times the scores."""

    slope: float
    baseline: Baseline
    horizon: float

    def __call__(self, scores: Floats) -> Floats:
        return self.slope * scores[:, -1:] + np.log(self.baseline.at(judged_times(self.horizon)))

    def log_risks(self, predictions: Floats) -> Floats:
        """Of its own predictions, against the baseline."""
        return predictions[:, -1] - np.log(self.baseline.at(np.array(self.horizon)))

    @staticmethod
    def average(weights: Floats, predictions: Floats) -> Floats:
        return Shrinkage.average(weights, predictions)


@dataclass(frozen=True, eq=False)
class _Calibrations(Sequence[Hazards]):
    """Only the few that are used have their baseline fitted."""

    outcome: Survival
    scores: Floats
    slopes: Floats

    def __len__(self) -> int:
        return len(self.slopes)

    def __getitem__(self, place: int) -> Hazards:  # type: ignore[override]
        outcome, slope = self.outcome, float(self.slopes[place])
        baseline = Baseline.fit(outcome.values, outcome.events, slope * self.scores[place])
        return Hazards(slope, baseline, outcome.horizon)


def expected_events(outcome: Survival, predictions: Floats) -> Floats:
    """Each row's cumulative hazard by its own time or the horizon, evenly between judged times."""
    starts, stops, shares = _last_interval(outcome, predictions)
    return starts + shares * (stops - starts)


def _last_interval(outcome: Survival, predictions: Floats) -> tuple[Floats, Floats, Floats]:
    """The cumulative hazards at the judged times around each row's, and how far it came between.

    The predictions may be those for every so many of the times.
    """
    count, rows = predictions.shape[1], np.arange(len(outcome))
    steps = np.minimum(outcome.values / outcome.horizon, 1) * count
    places = np.linspace(0, outcome.horizon, count + 1)[1:-1].searchsorted(outcome.values)
    starts, stops = (relative_risks(predictions[rows, each]) for each in (places - 1, places))
    return starts * (places > 0), stops, (steps - places).clip(0, 1)


def censoring_weights(outcome: Survival, times: Floats) -> tuple[Floats, Floats]:
    """(rows, times) for those who had the event by each time, and for those who outlived it.

    A row that is censored earlier has neither, and the others stand in for it (Graf et al. 1999).
    """
    own, at = (
        1 / np.where(kept > 0, kept, np.inf)
        for kept in (still_followed(outcome, each) for each in (outcome.values, times))
    )
    has_ended = outcome.values[:, None] <= times
    return has_ended * (outcome.events * own)[:, None], ~has_ended * at


def reaches_horizon(outcome: Survival) -> bool:
    return bool(still_followed(outcome, np.array(outcome.horizon)) > 0)


class Concordance(Metric):
    """Harrell's. Rows are ranked only against those of their own fold, as for the AUC."""

    name = "concordance"

    def losses(self, outcome: Outcome, predictions: Floats) -> Floats:
        return self._influences(self._pairs(outcome, predictions))

    def fold_losses(self, held_out: HeldOut) -> list[Floats]:
        return held_out.by_split(self._influences(self._pooled_pairs(held_out)))

    def estimate(self, held_out: HeldOut) -> Interval:
        """Wilson's interval, as if from no more trials than four for each event."""
        if not (pairs := self._pooled_pairs(held_out)).any():
            return UNKNOWN
        value, losses = float(pairs[1].sum() / pairs[0].sum()), self._influences(pairs)
        n_events = int(cast(Survival, held_out.outcome).events.sum())
        return ranking_interval(held_out, value, held_out.by_split(losses), 4.0 * n_events)

    def _pairs(self, outcome: Outcome, predictions: Floats) -> Floats:
        return np.array(
            count_pairs(outcome.values, cast(Survival, outcome).events, predictions[:, -1])
        )

    def _pooled_pairs(self, held_out: HeldOut) -> Floats:
        return np.hstack([self._pairs(*fold) for fold in held_out.folds()])

    def _influences(self, pairs: Floats) -> Floats:
        """Numbers whose mean and variance are those of 1 − the concordance."""
        n_pairs, n_concordant = pairs
        if not n_pairs.any():
            return np.full(len(n_pairs), 0.5)
        value = n_concordant.sum() / n_pairs.sum()
        return 1 - value - 2 * (n_concordant - value * n_pairs) / n_pairs.mean()


class IntegratedBrier(Metric):
    """The squared error of the chance of being free of the event, averaged up to the horizon."""

    name = "integrated_brier"

    def losses(self, outcome: Outcome, predictions: Floats) -> Floats:
        survival, own = np.exp(-relative_risks(predictions)), cast(Survival, outcome)
        ended, outlived = censoring_weights(own, judged_times(own.horizon))
        errors = ended * survival**2 + outlived * (1 - survival) ** 2
        return np.asarray(np.trapezoid(errors, dx=1 / (_N_TIMES - 1)))

    def estimate(self, held_out: HeldOut) -> Interval:
        is_known = reaches_horizon(cast(Survival, held_out.outcome))
        return super().estimate(held_out) if is_known else UNKNOWN


class CensoredLogLoss(ProperScore):
    """Minus the log of the chance of what was seen, up to the horizon: of an event in one
    quarter of that time, or of lasting so long. Settings and weights go by the partial
    likelihood, which is the same with the baseline left free.
    """

    name = "log_loss"

    @property
    def reported(self) -> tuple[Metric, ...]:
        return Concordance(), IntegratedBrier(), self

    def losses(self, outcome: Outcome, predictions: Floats) -> Floats:
        own = cast(Survival, outcome)
        starts, stops, shares = _last_interval(own, predictions[:, _EVERY - 1 :: _EVERY])
        of_event = starts - np.log(-np.expm1(starts - stops) + 1e-300)
        is_seen = own.events & (own.values <= own.horizon)
        return np.where(is_seen, of_event, starts + shares * (stops - starts))

    def constant(self, outcome: Outcome) -> Floats:
        own = cast(Survival, outcome)
        baseline = Baseline.fit(own.values, own.events, np.zeros(len(own)))
        return np.log(baseline.at(judged_times(own.horizon)))

    def constant_for(self, outcome: Outcome, split: Split) -> Floats:
        """A whole curve would gain by seeing the test rows."""
        return self.constant(outcome.take_rows(split.train))

    def calibrate(self, outcome: Outcome, scores: Floats) -> tuple[Sequence[Calibration], Floats]:
        own, lines = cast(Survival, outcome), np.ascontiguousarray(scores[:, :, -1], np.float64)
        slopes, losses = best_slopes(RiskSets.of(own.values, own.events), lines)
        return _Calibrations(own, lines, slopes), losses

    def weights(self, outcome: Outcome, predictions: Floats) -> Floats:
        """One Newton step from equal weights."""
        own, lines = cast(Survival, outcome), np.ascontiguousarray(predictions[:, :, -1])
        sets = RiskSets.of(own.values, own.events)
        shares, information = derivatives(own, sets, lines, lines.mean(axis=0))
        information += EQUAL_WEIGHT_ROWS * np.eye(len(lines))
        return weights_on_simplex(information, shares.sum(axis=1) + information.mean(axis=1))


@proper_score.register
def _(outcome: Survival) -> ProperScore:
    return CensoredLogLoss()
