"""A group's data beside what would be expected without it, cell by cell.

A pair is one row of three heat maps: observed, expected, and their difference. A larger group has
such a row for each combination of its further members.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import floor, log10

import numpy as np

from pleached.report.charts.axes import (
    fitted,
    names_across,
    room_below,
    room_beside,
    short_number,
    thinned,
    widest,
)
from pleached.report.charts.colours import MUTED, NO_DATA, Ramp, ink_on
from pleached.report.charts.model import (
    TYPE_SIZE,
    WIDTH,
    Axis,
    Box,
    Chart,
    Label,
    Mark,
    Panel,
    Tick,
    Tiles,
)
from pleached.report.charts.parts import LINE_HEIGHT, MARGIN, colour_bar
from pleached.report.interactions.grid import CellGrid
from pleached.runtime.arrays import Floats

LABEL_ROOM = 80

_GAP = 9
_VALUE_SIZE, _COUNT_SIZE = 10, 7.5
_ROOMY_CELL, _LONE_CELL, _TALLEST_MAP = 27, 36, 135
_BAR_HEIGHT = 7
_LARGEST_WRITTEN_COUNT = 10_000
_NARROWEST_NUMBERED_CELL = 19


@dataclass(frozen=True, eq=False)
class _View:
    """One of the three columns of heat maps."""

    values: Floats
    ramp: Ramp
    text: Callable[[float], str]
    shows_counts: bool = False


def cells_chart(grid: CellGrid) -> Chart:
    grid = grid.finest_first()
    slices, views = grid.slices(), _views(grid)
    n_columns, n_rows = grid.counts.shape[:2]
    height = min(n_rows * (_ROOMY_CELL if len(slices) > 1 else _LONE_CELL), _TALLEST_MAP)
    y_ticks = [Tick(value, fitted(text, LABEL_ROOM)) for value, text in _ticks(grid.labels[1])]
    y_title = fitted(grid.names[1], height + 30)
    y = Axis(-0.5, n_rows - 0.5, thinned(y_ticks, height / n_rows), y_title)
    left = room_beside(y)
    width = (WIDTH - MARGIN - left - 2 * _GAP) / 3
    x = names_across(_ticks(grid.labels[0]), n_columns, width, fitted(grid.names[0], width))
    size = _type_size(views, width / n_columns)
    lefts = [left + place * (width + _GAP) for place in range(3)]

    notes: list[Mark] = [
        Label(start + width / 2, 12, heading, "middle", bold=True)
        for start, heading in zip(lefts, grid.headings, strict=True)
    ]
    panels, top = [], 24.0
    for place in slices:
        if place:
            notes.append(Label(left, top + 8, _slice_name(grid, place, WIDTH - left), colour=MUTED))
            top += LINE_HEIGHT
        for start, view in zip(lefts, views, strict=True):
            box = Box(start, top, width, height)
            panels.append(
                Panel(
                    box,
                    x if place == slices[-1] else Axis(x.start, x.stop),
                    y if start == left else Axis(y.start, y.stop),
                    list(_heat_map(grid, view, place, box, size)),
                )
            )
        top += height + 5
    top += room_below(x)
    bars = _colour_bars(grid, views, Box(left, top, width, _BAR_HEIGHT))
    return Chart(top + _BAR_HEIGHT + room_below(bars[0].x), [*panels, *bars], notes)


def _views(grid: CellGrid) -> list[_View]:
    """The colours' range comes from the cells that are coloured."""
    scale, unit = (100, "%") if grid.is_share else (1, "")
    observed, expected = scale * grid.observed, scale * grid.expected
    difference = observed - expected
    is_sound = grid.is_sound & np.isfinite(difference)
    amounts = np.r_[observed[is_sound], expected[is_sound]]
    ramp = Ramp(float(amounts.min()), float(amounts.max()))
    departures = Ramp.around_zero(float(np.abs(difference[is_sound]).max()))
    # Every cell of a heat map is rounded alike, to two digits of its range or to whole percentages.
    decimals, finer = (
        0 if grid.is_share and ramp.high >= 10 else 1 - floor(log10(reach or 1))
        for reach in ((ramp.high - ramp.low) / 2, departures.high)
    )

    def text(value: float) -> str:
        return short_number(round(value, decimals), digits=6) + unit

    def signed_text(value: float) -> str:
        return ("+" if round(value, finer) > 0 else "") + short_number(round(value, finer))

    return [
        _View(observed, ramp, text, shows_counts=grid.fewest > 1),
        _View(expected, ramp, text),
        _View(difference, departures, signed_text),
    ]


def _type_size(views: Sequence[_View], cell_width: float) -> float:
    """The size at which every cell's number fits, or 0 if that would be too small to read."""
    if cell_width < _NARROWEST_NUMBERED_CELL:
        return 0
    texts = {view.text(value) for view in views for value in view.values[np.isfinite(view.values)]}
    size = round(min(_VALUE_SIZE, TYPE_SIZE * (cell_width - 2) / widest(texts)), 1)
    return size if size >= _COUNT_SIZE else 0


def _heat_map(
    grid: CellGrid, view: _View, place: tuple[int, ...], box: Box, size: float
) -> Iterator[Mark]:
    """The tiles, and on them each value and count that there is room for."""
    plane: tuple[slice | int, ...] = (slice(None), slice(None), *place)
    values, counts = view.values[plane].T, grid.counts[plane].T
    is_known = np.isfinite(values)
    colours = np.full(values.shape, NO_DATA)
    is_sound = is_known & grid.is_sound[plane].T
    colours[is_sound] = list(map(view.ramp, values[is_sound].tolist()))
    yield Tiles(colours.tolist())

    cell_height = box.height / len(values)
    if not size or cell_height < _VALUE_SIZE + 2:
        return
    lift = 5 / cell_height if view.shows_counts and cell_height >= _ROOMY_CELL else 0
    for row, column in np.argwhere(is_known):
        ink = ink_on(colours[row, column])
        yield Label(column, row + lift, view.text(values[row, column]), "middle", ink, size)
        if lift:
            count = _count_text(counts[row, column])
            yield Label(column, row - 1.3 * lift, count, "middle", ink, _COUNT_SIZE)


def _count_text(count: float) -> str:
    return f"{count:,.0f}" if count < _LARGEST_WRITTEN_COUNT else short_number(count)


def is_ranges(labels: Sequence[str]) -> bool:
    """Whether these are ranges of numbers: "≤ 2", "2 to 5", "> 5"."""
    has_an_end = any(label.startswith(("≤ ", "> ")) for label in labels)
    return has_an_end and all(_upper_end(label).lstrip("−")[:1].isdigit() for label in labels)


def _upper_end(label: str) -> str:
    return label.rpartition(" ")[2].replace("-", "−")


def _ticks(labels: Sequence[str]) -> list[Tick]:
    """Ranges are marked at the cuts between them, and other parts by name."""
    if is_ranges(labels):
        return [Tick(part + 0.5, _upper_end(label)) for part, label in enumerate(labels[:-1])]
    return [Tick(part, label) for part, label in enumerate(labels)]


def _slice_name(grid: CellGrid, place: tuple[int, ...], room: float) -> str:
    room = (room - 2 * MARGIN) / (2 * len(place))
    return ";  ".join(
        f"{fitted(name, room)}: {fitted(labels[part], room)}"
        for name, labels, part in zip(grid.names[2:], grid.labels[2:], place, strict=True)
    )


def _colour_bars(grid: CellGrid, views: Sequence[_View], first: Box) -> list[Panel]:
    """One under the first two heat maps, which share their colours, and one under the third."""
    inset, step = 16, first.width + _GAP
    amounts = first._replace(left=first.left + inset, width=first.width + step - 2 * inset)
    departures = first._replace(left=first.left + 2 * step + inset, width=first.width - 2 * inset)
    unit = "percentage points" if grid.is_share else grid.headings[2].lower()
    return [
        colour_bar(views[0].ramp, amounts, fitted(grid.measure, first.width + step), views[0].text),
        colour_bar(views[2].ramp, departures, unit, views[2].text),
    ]
