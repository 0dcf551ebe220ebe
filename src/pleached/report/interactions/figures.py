"""How strong the groups are, how α was chosen, and the forest plot of an exposure."""

from collections.abc import Collection, Sequence
from statistics import median

from pleached.report.charts.axes import (
    fitted,
    linear_axis,
    room_below,
    room_beside,
    short_number,
    width_of,
)
from pleached.report.charts.colours import BLUE, FAINT, MUTED, VERMILION
from pleached.report.charts.model import WIDTH, Axis, Box, Chart, Dots, Line, Mark, Panel, Tick
from pleached.report.charts.parts import MARGIN, NAME_ROOM, RankedValue, key, ranked_chart
from pleached.report.interactions.network import ORDER_COLOURS, strength
from pleached.report.interactions.summary import (
    ORDER_NAMES,
    Record,
    estimate_text,
    gives_ratios,
    q_text,
)
from pleached.report.text import percent

# Intervals of ratios are cut off here, so that one empty cell does not flatten the others.
_LARGEST_RATIO = 100


def effects_chart(groups: Sequence[Record], measure: str) -> Chart:
    """Each group's share of the `measure`, with its interval and q-value."""
    estimates = [_estimate(group, q_text(group["q_value"])) for group in groups]
    return ranked_chart(estimates, f"share of the {measure} explained")


def scores_chart(groups: Sequence[Record]) -> Chart:
    return ranked_chart([_estimate(group, "") for group in groups], "path score", "{:g}".format)


def reach_chart(searched: Sequence[Record], measure: str) -> Chart:
    """For each size of group, the share that it must explain to be likely to be confirmed."""
    shares = {each["order"]: each["detectable"] for each in searched}
    estimates = [
        RankedValue(ORDER_NAMES[order], share, 0, share, percent(share), ORDER_COLOURS[order])
        for order, share in shares.items()
    ]
    return ranked_chart(estimates, f"share of the {measure} explained")


def _estimate(group: Record, remark: str) -> RankedValue:
    low, high = group["effect_interval"] or (None, None)
    colour = ORDER_COLOURS[group["order"]] if group["confirmed"] else MUTED
    return RankedValue(
        _name(group), strength(group), low, high, remark, colour, hollow=not group["confirmed"]
    )


def _name(group: Record) -> str:
    """Each member keeps a part of its name; what a short one leaves goes to the longer ones."""
    names, sign = [str(member) for member in group["features"]], " × "
    room = NAME_ROOM - width_of(sign) * (len(names) - 1)
    for n_done, place in enumerate(sorted(range(len(names)), key=lambda each: len(names[each]))):
        names[place] = fitted(names[place], room / (len(names) - n_done))
        room -= width_of(names[place])
    return sign.join(names)


def alpha_chart(curve: Sequence[Record], chosen: float) -> Chart:
    """Each model's held-out loss at each α; the first entry, with α below 0, is CART."""
    losses = [[-score for score in entry["scores"]] for entry in curve]
    alphas = [entry["rit_alpha"] for entry in curve]
    ticks = [Tick(place, f"{a:g}" if a >= 0 else "CART") for place, a in enumerate(alphas)]
    x = Axis(-0.5, len(curve) - 0.5, ticks, "α")
    y = linear_axis((loss for column in losses for loss in column), "held-out loss")
    medians = list(map(median, losses))
    marks: list[Mark] = [
        Dots([place] * len(column), column, FAINT, radius=1.5)
        for place, column in enumerate(losses)
    ]
    marks.append(Line(range(len(curve)), medians, BLUE))
    marks += [
        Dots((place,), (medians[place],), VERMILION, radius=4.5)
        for place, alpha in enumerate(alphas)
        if alpha == chosen
    ]
    left = room_beside(y)
    legend, top = key([("each model", FAINT), ("median", BLUE), ("chosen", VERMILION)], left, 0)
    box = Box(left, top + MARGIN, WIDTH - left - MARGIN, 180)
    return Chart(box.bottom + room_below(x), [Panel(box, x, y, marks)], legend)


def forest_chart(
    subgroups: Sequence[Record], confirmed: Collection[object], section: Record
) -> Chart:
    """Subgroups whose estimates have one meaning; those of the `confirmed` modifiers are filled."""
    are_ratios = gives_ratios(section)
    rows = [_row(each, each["modifier"] in confirmed, section) for each in subgroups]
    title, neutral = ("ratio", 1) if are_ratios else ("change", 0)
    return ranked_chart(rows, title, short_number, (neutral, "no effect"), are_ratios=are_ratios)


def _row(subgroup: Record, is_confirmed: bool, section: Record) -> RankedValue:
    estimate, are_ratios = subgroup["estimate"], gives_ratios(section)
    value, low, high = (
        min(max(each, 1 / _LARGEST_RATIO), _LARGEST_RATIO) if are_ratios else each
        for each in (estimate["value"], estimate["low"], estimate["high"])
    )
    level = fitted(subgroup["level"], NAME_ROOM * 2 / 3)
    name = f"{fitted(subgroup['modifier'], NAME_ROOM - width_of(f': {level}'))}: {level}"
    remark = f"{estimate_text(estimate, section)}, n = {subgroup['n_samples']:,}"
    colour = BLUE if is_confirmed else MUTED
    return RankedValue(name, value, low, high, remark, colour, hollow=not is_confirmed)
