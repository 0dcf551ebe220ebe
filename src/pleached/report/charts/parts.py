"""Pieces that several figures share: keys, colour bars and ranked estimates."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from math import ceil, log

from pleached.report.charts.axes import (
    fitted,
    linear_axis,
    log_axis,
    names_downwards,
    room_below,
    room_beside,
    short_percent,
    widest,
    width_of,
)
from pleached.report.charts.model import (
    BLUE,
    MUTED,
    WIDTH,
    Axis,
    Box,
    Chart,
    Dots,
    Label,
    Line,
    Mark,
    Panel,
    Ramp,
    Tick,
    Tiles,
)

LINE_HEIGHT = 17
MARGIN = 12
NAME_ROOM = 190

_SAMPLE_WIDTH = 16


def key(
    entries: Iterable[tuple[object, str]], left: float, top: float, room: float = NAME_ROOM
) -> tuple[list[Mark], float]:
    """Each name beside a stroke of its colour, on as many lines as needed; and where they end."""
    marks: list[Mark] = []
    x, y = left, top + LINE_HEIGHT / 2
    for name, colour in entries:
        text = fitted(name, room)
        width = _SAMPLE_WIDTH + 5 + width_of(text)
        if x > left and x + width > WIDTH - MARGIN:
            x, y = left, y + LINE_HEIGHT
        marks += [
            Line((x, x + _SAMPLE_WIDTH), (y, y), colour, width=3.5),
            Label(x + _SAMPLE_WIDTH + 5, y, text),
        ]
        x += width + 12
    return marks, y + LINE_HEIGHT / 2


def colour_bar(ramp: Ramp, box: Box, title: str, text: Callable[[float], str]) -> Panel:
    """The ramp from left to right, with the values at its ends."""
    last = len(ramp.shades) - 1
    ticks = [Tick(0, text(ramp.low)), Tick(last, text(ramp.high))]
    x = Axis(-0.5, last + 0.5, ticks, title)
    return Panel(box, x, Axis(-0.5, 0.5), [Tiles([ramp.shades])])


@dataclass(frozen=True)
class RankedValue:
    """One row of `ranked_chart`. The stroke from `low` to `high` is left out if they are `None`."""

    name: object
    value: float
    low: float | None = None
    high: float | None = None
    remark: str = ""
    colour: str = BLUE
    hollow: bool = False


def ranked_chart(
    estimates: Sequence[RankedValue],
    title: str,
    text: Callable[[float], str] = short_percent,
    reference: tuple[float, str] | None = None,
    *,
    are_ratios: bool = False,
) -> Chart:
    """A dot for each estimate, one below another, and a named line at the `reference`."""
    y = names_downwards([each.name for each in estimates], NAME_ROOM)
    ends = [end for each in estimates for end in (each.value, each.low, each.high) if end]
    ends += reference[:1] if reference else ()
    x = log_axis(ends, title) if are_ratios else linear_axis([0, *ends], title, text)
    left = room_beside(y) + MARGIN / 2
    right = WIDTH - widest(each.remark for each in estimates) - 2 * MARGIN
    pitch = LINE_HEIGHT if len(estimates) > 8 else 26
    box = Box(left, 24 if reference else 8, right - left, pitch * len(estimates))
    # The axis starts a little early, so that a dot at zero stands clear of its name.
    stride = ceil((widest(tick.text for tick in x.ticks) + 4) * len(x.ticks) / box.width)
    lead = 0 if are_ratios else 0.03 * (x.stop - x.start)
    x = replace(x, start=x.start - lead, ticks=x.ticks[:: max(stride, 1)])
    marks: list[Mark] = []
    notes: list[Mark] = []
    if reference:
        value, name = reference
        marks.append(Line((value, value), (y.start, y.stop), MUTED, width=1.2, dashed=True))
        start, place, stop = map(log if are_ratios else float, (x.start, value, x.stop))
        across = box.left + box.width * (place - start) / (stop - start)
        notes.append(Label(min(across, WIDTH - width_of(name) / 2), 13, name, "middle", MUTED))
    for row, each in enumerate(estimates):
        if each.low is not None and each.high is not None:
            marks.append(Line((each.low, each.high), (row, row), each.colour))
        marks.append(Dots((each.value,), (row,), each.colour, hollow=each.hollow))
        notes.append(
            Label(box.right + MARGIN, box.top + (row + 0.5) * pitch, each.remark, colour=MUTED)
        )
    return Chart(box.bottom + room_below(x), [Panel(box, x, y, marks)], notes)
