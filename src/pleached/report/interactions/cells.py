"""A group's data beside what would be expected without it, cell by cell.

A pair is one row of three heat maps: observed, expected, and their difference. A larger group has
such a row for each combination of its further members.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import floor, log10
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pleached.report.charts.axes import (
    fitted,
    names_across,
    room_below,
    room_beside,
    short_number,
    thinned,
    widest,
)
from pleached.report.charts.model import (
    MUTED,
    NO_DATA,
    TYPE_SIZE,
    WIDTH,
    Axis,
    Box,
    Chart,
    Label,
    Mark,
    Panel,
    Ramp,
    Tick,
    Tiles,
    ink_on,
)
from pleached.report.charts.parts import LINE_HEIGHT, MARGIN, colour_bar
from pleached.runtime.arrays import Floats

MIN_IN_A_CELL = 5

_MAX_SLICES = 9
# For the first drug to the fourth: two lie along a heat map, and the others multiply its rows.
_MAX_DOSES = (24, 24, 4, 2)
LABEL_ROOM = 80

_GAP = 9
_VALUE_SIZE, _COUNT_SIZE = 10, 7.5
_ROOMY_CELL, _LONE_CELL, _TALLEST_MAP = 27, 36, 135
_BAR_HEIGHT = 7
_LARGEST_WRITTEN_COUNT = 10_000
_NARROWEST_NUMBERED_CELL = 19


@dataclass(frozen=True, eq=False)
class CellGrid:
    """Arrays with one dimension for each member of a group.

    Attributes:
        labels: For each member, what each of its parts is called.
        fewest: A cell with a smaller count is too noisy to be coloured.
        headings: What the observed values, the expected ones and their difference are called.
    """

    names: Sequence[object]
    labels: Sequence[Sequence[str]]
    counts: Floats
    observed: Floats
    expected: Floats
    measure: str
    is_share: bool = False
    fewest: int = MIN_IN_A_CELL
    headings: tuple[str, str, str] = ("Observed", "Expected", "Difference")

    @classmethod
    def of_cells(cls, cells: dict[str, Any]) -> Self:
        labels = [axis["labels"] for axis in cells["axes"]]
        counts, observed, expected = (
            np.array(cells[name], float).reshape([len(parts) for parts in labels])
            for name in ("counts", "observed", "expected")
        )
        names = [axis["feature"] for axis in cells["axes"]]
        is_share = cells["odds_ratios"] is not None
        return cls(names, labels, counts, observed, expected, cells["measure"], is_share)

    @classmethod
    def of_wells(cls, wells: dict[str, Any]) -> Self:
        """Where a drug has too many doses to draw, some spread over its range are kept."""
        doses = np.array(wells["doses"], float).T
        is_kept = np.ones(doses.shape[1], bool)
        for line, most in zip(doses, _MAX_DOSES, strict=False):
            is_kept &= np.isin(line, _thinned_levels(np.unique(line[is_kept]), most))
        levels = [np.unique(line) for line in doses[:, is_kept]]
        places = tuple(map(np.searchsorted, levels, doses[:, is_kept]))
        observed, expected = np.full((2, *map(len, levels)), np.nan)
        observed[places] = np.array(wells["observed"], float)[is_kept]
        expected[places] = np.array(wells["expected"], float)[is_kept]
        counts = np.isfinite(observed).astype(float)
        labels = [[f"{dose:.3g}" for dose in line] for line in levels]
        return cls(
            wells["features"],
            labels,
            counts,
            observed,
            expected,
            measure="% inhibition",
            fewest=1,
            headings=("Observed", "Bliss expectation", "Excess"),
        )

    @property
    def is_sound(self) -> NDArray[np.bool_]:
        return self.counts >= min(self.fewest, self.counts.max())

    def finest_first(self) -> Self:
        """The two members with the most parts go on the heat maps' own axes."""
        order = sorted(range(len(self.names)), key=lambda member: -len(self.labels[member]))
        return replace(
            self,
            names=[self.names[member] for member in order],
            labels=[self.labels[member] for member in order],
            counts=self.counts.transpose(order),
            observed=self.observed.transpose(order),
            expected=self.expected.transpose(order),
        )

    def slices(self) -> list[tuple[int, ...]]:
        """The combinations of the further members that hold the most samples, in their order."""
        sizes = self.counts.sum(axis=(0, 1))
        held = [place for place in np.ndindex(sizes.shape) if sizes[place]]
        return sorted(sorted(held, key=lambda place: -sizes[place])[:_MAX_SLICES])


def _thinned_levels(levels: Floats, most: int) -> Floats:
    return levels[np.unique(np.linspace(0, len(levels) - 1, most).round().astype(int))]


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
