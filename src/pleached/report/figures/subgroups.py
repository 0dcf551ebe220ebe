"""The forest plot: an exposure's effect within the levels of each modifier."""

from collections.abc import Collection, Sequence

from pleached.report.charts.colours import BLUE, MUTED
from pleached.report.charts.lettering import fitted, short_number, width_of
from pleached.report.charts.model import Chart
from pleached.report.charts.parts import NAME_ROOM, Estimate, ranked_chart
from pleached.report.interactions import Record, estimate_text, is_ratio

# Intervals of ratios are cut off here, so that one empty cell does not flatten the others.
_LARGEST_RATIO = 100


def forest_chart(subgroups: Sequence[Record], confirmed: Collection[object]) -> Chart:
    """Subgroups whose estimates have one meaning; those of the `confirmed` modifiers are filled."""
    are_ratios = is_ratio(subgroups[0]["estimate"])
    rows = [_row(each, each["modifier"] in confirmed, are_ratios) for each in subgroups]
    title, neutral = ("ratio", 1) if are_ratios else ("change", 0)
    return ranked_chart(rows, title, short_number, (neutral, "no effect"), are_ratios=are_ratios)


def _row(subgroup: Record, is_confirmed: bool, are_ratios: bool) -> Estimate:
    estimate = subgroup["estimate"]
    value, low, high = (
        min(max(each, 1 / _LARGEST_RATIO), _LARGEST_RATIO) if are_ratios else each
        for each in (estimate["value"], estimate["low"], estimate["high"])
    )
    level = fitted(subgroup["level"], NAME_ROOM * 2 / 3)
    name = f"{fitted(subgroup['modifier'], NAME_ROOM - width_of(f': {level}'))}: {level}"
    remark = f"{estimate_text(estimate)}, n = {subgroup['n_samples']:,}"
    colour = BLUE if is_confirmed else MUTED
    return Estimate(name, value, low, high, remark, colour, hollow=not is_confirmed)
