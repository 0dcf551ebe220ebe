"""Passes over rows in the order of their times."""

from typing import NamedTuple

import numpy as np

from pleached.runtime.arrays import Array, Codes, Floats
from pleached.runtime.intrinsics import item, put
from pleached.runtime.jit import inlined, kernel, step

_TINY = 1e-290


class RiskSets(NamedTuple):
    """Rows from the latest time to the earliest, so that those at risk at any time come first.

    Attributes:
        ends: Where each run of equal times ends in `order`.
        events: In that order, each row's weight if it had the event, and otherwise 0.
        weights: In that order, each row's weight.
    """

    order: Codes
    ends: Codes
    events: Floats
    weights: Floats

    @classmethod
    def of(cls, times: Floats, events: Array, weights: Array | None = None) -> "RiskSets":
        order = np.argsort(-times, kind="stable")
        ends = np.flatnonzero(np.diff(times[order], append=-np.inf)) + 1
        ordered = np.ones(len(times)) if weights is None else weights[order].astype(np.float64)
        return cls(order, ends, events[order] * ordered, ordered)


@inlined
def _tied_sums(sets: RiskSets, run: int, values: Floats) -> tuple[float, float, int, float]:
    """The weighted sums of some values over a run and its events; their count and mean weight."""
    everyone = tied = weight = 0.0
    count = 0
    for place in range(item(sets.ends, run - 1) if run else 0, item(sets.ends, run)):
        value, event = item(values, item(sets.order, place)), item(sets.events, place)
        everyone += item(sets.weights, place) * value
        tied, count, weight = tied + event * value, count + (event > 0), weight + event
    return everyone, tied, count, weight / count if count > 1 else weight


@step
def _accumulate(sets: RiskSets, steps: Floats, out: Floats) -> None:
    """Give each row the sum of the steps up to its time: `steps[1]` last if it had the event."""
    total = 0.0
    for run in range(len(sets.ends) - 1, -1, -1):
        for place in range(item(sets.ends, run - 1) if run else 0, item(sets.ends, run)):
            last = item(steps, run + len(sets.ends) * (item(sets.events, place) > 0))
            put(out, item(sets.order, place), total + last)
        total += item(steps, run)


@step
def write_hazards(sets: RiskSets, risks: Floats, steps: Floats, out: Floats) -> None:
    """The baseline hazard that each row has lived through, given every row's relative risk.

    Tied events are taken to leave the risk set by equal fractions (Efron 1977).

    Args:
        steps: (2, runs) gets each run's step for those who outlive it, and for its events.
    """
    at_risk = _TINY
    for run in range(len(sets.ends)):
        everyone, tied, count, weight = _tied_sums(sets, run, risks)
        at_risk += everyone
        whole = part = weight / at_risk
        for gone in range(1, count):
            share = weight / (at_risk - tied * gone / count)
            whole, part = whole + share, part + share * (1 - gone / count)
        put(steps, run, whole)
        put(steps, len(sets.ends) + run, part)
    _accumulate(sets, steps, out)


@kernel
def hazards(sets: RiskSets, risks: Floats) -> tuple[Floats, Floats]:
    """What `write_hazards` gives each row, and each run's step of the baseline."""
    steps, out = np.empty((2, len(sets.ends))), np.empty(len(risks))
    write_hazards(sets, risks, steps, out)
    return out, steps[0]


@kernel
def log_totals(sets: RiskSets, risks: Floats) -> Floats:
    """For each event, the log of the total risk at its time; 0 for the other rows."""
    out, at_risk = np.zeros(len(risks)), _TINY
    for run in range(len(sets.ends)):
        everyone, tied, count, _ = _tied_sums(sets, run, risks)
        at_risk, total = at_risk + everyone, 0.0
        for gone in range(count):
            total += np.log(at_risk - tied * gone / count)
        for place in range(sets.ends[run - 1] if run else 0, sets.ends[run]):
            if sets.events[place] > 0:
                out[sets.order[place]] = total / count
    return out


@kernel
def squared_shares(sets: RiskSets, risks: Floats) -> Floats:
    """For each row, the sum of its squared shares of the risk, at the events up to its time."""
    steps, out, at_risk = np.empty((2, len(sets.ends))), np.empty(len(risks)), _TINY
    for run in range(len(sets.ends)):
        everyone, _, count, weight = _tied_sums(sets, run, risks)
        at_risk += everyone
        steps[0, run] = steps[1, run] = count * weight / at_risk / at_risk
    _accumulate(sets, steps, out)
    for row in range(len(risks)):
        out[row] *= risks[row] ** 2
    return out


@kernel
def risk_set_means(sets: RiskSets, risks: Floats, products: Floats) -> tuple[Floats, Floats]:
    """A column's mean among those at risk, given its `products` with the risks.

    Returns that mean at each event's time, with 0 for the other rows; and for every row, its
    integral over the baseline hazard that the row has lived through.
    """
    steps, means = np.zeros((2, len(sets.ends))), np.zeros(len(risks))
    at_risk, total = _TINY, 0.0
    for run in range(len(sets.ends)):
        everyone, tied, count, weight = _tied_sums(sets, run, risks)
        of_everyone, of_tied, _, _ = _tied_sums(sets, run, products)
        at_risk, total, mean = at_risk + everyone, total + of_everyone, 0.0
        for gone in range(count):
            left = at_risk - tied * gone / count
            own = (total - of_tied * gone / count) / left
            mean += own / count
            steps[0, run] += weight * own / left
            steps[1, run] += weight * own / left * (1 - gone / count)
        for place in range(sets.ends[run - 1] if run else 0, sets.ends[run]):
            if sets.events[place] > 0:
                means[sets.order[place]] = mean
    integrals = np.empty(len(risks))
    _accumulate(sets, steps, integrals)
    return means, integrals


@kernel
def slope_sums(sets: RiskSets, lines: Floats, risks: Floats) -> Floats:
    """For each of (lines, rows in order): the sum of `log_totals`, the score, the information."""
    sums = np.zeros((len(lines), 3))
    for line in range(len(lines)):
        total, first, second, start = _TINY, 0.0, 0.0, 0
        for end in sets.ends:
            n_events = 0.0
            for place in range(start, end):
                value, risk = lines[line, place], sets.weights[place] * risks[line, place]
                total, first, second = total + risk, first + risk * value, second + risk * value**2
                n_events += sets.events[place]
                sums[line, 1] += sets.events[place] * value
            if n_events:
                sums[line, 0] += n_events * np.log(total)
                sums[line, 1] -= n_events * first / total
                sums[line, 2] += n_events * (second / total - (first / total) ** 2)
            start = end
    return sums


@kernel
def count_later(stages: Codes, ranks: Codes, counts: Array) -> tuple[Floats, Floats]:
    """For each row, how many of the rows that `counts` marks are at a later stage, and how many
    of those rank lower, with a tie as a half. The rows come from the latest stage to the first.
    """
    tree, at_rank = np.zeros(len(ranks) + 1, np.intp), np.zeros(len(ranks), np.intp)
    later, lower = np.empty(len(ranks)), np.empty(len(ranks))
    n_added = n_counted = 0
    for row in range(len(ranks)):
        while stages[n_added] != stages[row]:
            if counts[n_added]:
                n_counted, node = n_counted + 1, ranks[n_added] + 1
                at_rank[ranks[n_added]] += 1
                while node < len(tree):  # Fenwick's tree of running totals
                    tree[node] += 1
                    node += node & -node
            n_added += 1
        later[row], lower[row], node = n_counted, at_rank[ranks[row]] / 2, ranks[row]
        while node:
            lower[row] += tree[node]
            node -= node & -node
    return later, lower
