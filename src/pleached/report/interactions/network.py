"""The confirmed groups as a network: a pair is a link, and a larger group a star."""

from collections.abc import Hashable, Iterator, Sequence
from math import ceil, sqrt

import numpy as np

from pleached.report.charts.axes import fitted
from pleached.report.charts.colours import BLUE, GREEN, INK, VERMILION
from pleached.report.charts.model import WIDTH, Chart, Dots, Label, Line, Mark
from pleached.report.charts.parts import MARGIN, key
from pleached.report.interactions.summary import ORDER_NAMES, Record

ORDER_COLOURS = {2: BLUE, 3: VERMILION, 4: GREEN}

_MAX_FEATURES = 20
_MAX_ENDS = 32
_RADIUS = 92
_LABEL_GAP = 9
# Links bend towards the centre, clear of the features that they pass.
_PULL = 0.35

Point = np.ndarray


def strength(group: Record) -> float:
    """The share explained, or for the method "paths" the score."""
    return group["effect"] or group["path_score"] or 0.0


def legible(groups: Sequence[Record]) -> list[Record]:
    """As many of the leading groups as one network can show."""
    shown: list[Record] = []
    ends = []
    for group in groups:
        ends += group["features"]
        if len(set(ends)) > _MAX_FEATURES or len(ends) > _MAX_ENDS:
            break
        shown.append(group)
    return shown


def network_chart(groups: Sequence[Record]) -> Chart:
    features = _neighbours_together(groups)
    n_right = ceil(len(features) / 2)
    height = min(70 * n_right, 250)
    centre = np.array([WIDTH / 2, MARGIN + height / 2])
    places = {
        feature: centre + offset * (_RADIUS, height / 2)
        for feature, offset in zip(features, _round_a_circle(len(features)), strict=True)
    }
    strongest = max(map(strength, groups)) or 1.0
    marks: list[Mark] = []
    for group in reversed(groups):
        width = 1 + 5 * sqrt(strength(group) / strongest)
        marks += _links(group, [places[member] for member in group["features"]], centre, width)
    for feature, (x, y) in places.items():
        name = fitted(feature, WIDTH / 2 - _RADIUS - _LABEL_GAP - 2)
        marks += [
            Dots((x,), (y,), INK, radius=4.5, hollow=True),
            Label(x + _LABEL_GAP, y, name)
            if x > centre[0]
            else Label(x - _LABEL_GAP, y, name, "end"),
        ]
    orders = sorted({group["order"] for group in groups})
    entries = [(ORDER_NAMES[order], ORDER_COLOURS[order]) for order in orders]
    legend, bottom = key(entries, MARGIN, height + 1.5 * MARGIN)
    return Chart(bottom + 4, [], [*marks, *legend])


def _neighbours_together(groups: Sequence[Record]) -> list[Hashable]:
    """The features, with each cluster of linked ones in one run, so that few links cross."""
    ordered: dict[Hashable, None] = {}
    waiting = list(groups)
    while waiting:
        linked = (group for group in waiting if not ordered.keys().isdisjoint(group["features"]))
        group = next(linked, waiting[0])
        waiting.remove(group)
        ordered |= dict.fromkeys(group["features"])
    return list(ordered)


def _round_a_circle(count: int) -> Iterator[Point]:
    """Up the left side and down the right, evenly spaced in height so that names never touch."""
    for side, n_places in ((-1, ceil(count / 2)), (1, count // 2)):
        for place in range(n_places):
            y = side * ((2 * place + 1) / n_places - 1)
            yield np.array([side * sqrt(1 - y**2), y])


def _links(group: Record, ends: list[Point], centre: Point, width: float) -> list[Mark]:
    colour, dashed = ORDER_COLOURS[group["order"]], group["explained_by_scale"]
    middle = np.mean(ends, axis=0)
    hub = middle + _PULL * (centre - middle)
    if len(ends) == 2:
        along = np.linspace(0, 1, 17)[:, None]
        curve = (1 - along) ** 2 * ends[0] + 2 * along * (1 - along) * hub + along**2 * ends[1]
        return [Line(curve[:, 0].tolist(), curve[:, 1].tolist(), colour, width, dashed)]
    x, y = hub
    spokes = [Line((x, end[0]), (y, end[1]), colour, width, dashed) for end in ends]
    return [*spokes, Dots((x,), (y,), colour, radius=2 + width / 2)]
