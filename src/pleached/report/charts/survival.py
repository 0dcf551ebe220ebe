"""Kaplan–Meier curves, with the numbers at risk below them."""

from collections.abc import Mapping
from typing import Any

from pleached.report.charts.axes import (
    fitted,
    linear_axis,
    room_below,
    room_beside,
    short_number,
    short_percent,
)
from pleached.report.charts.model import (
    MUTED,
    SERIES,
    WIDTH,
    Axis,
    Box,
    Chart,
    Label,
    Line,
    Mark,
    Panel,
    Tick,
)
from pleached.report.charts.parts import LINE_HEIGHT, MARGIN, key

_HEIGHT, _ROOM_FOR_COUNTS = 190, 22


def survival_chart(figure: Mapping[str, Any]) -> Chart:
    times, ticks = figure["times"], figure["ticks"]
    curves = list(zip(figure["curves"], SERIES, strict=False))
    marks = [Tick(time, short_number(time, 4)) for time in ticks]
    x = Axis(0, times[-1], marks, fitted(figure["time"], WIDTH / 2))
    lowest = min(min(curve["survival"]) for curve, _ in curves)
    y = linear_axis((min(lowest, 0.99), 1), "free of the event", short_percent)
    left = max(room_beside(y), 2 * _ROOM_FOR_COUNTS)
    notes, top = key(
        [(curve["label"], colour) for curve, colour in curves],
        MARGIN,
        0,
        WIDTH - 2 * _ROOM_FOR_COUNTS,
    )
    box = Box(left, top + MARGIN, WIDTH - left - _ROOM_FOR_COUNTS, _HEIGHT)
    height = box.bottom + room_below(x) + LINE_HEIGHT / 2
    notes.append(Label(MARGIN, height, "Number at risk", colour=MUTED))
    for curve, colour in curves:
        height += LINE_HEIGHT
        notes.append(Line((MARGIN, MARGIN + 12), (height, height), colour, 3))
        notes += [
            Label(left + box.width * time / x.stop, height, f"{count:,}", "middle")
            for time, count in zip(ticks, curve["at_risk"], strict=True)
        ]
    steps = [_steps(times, curve["survival"], colour) for curve, colour in curves]
    return Chart(height + LINE_HEIGHT, [Panel(box, x, y, steps)], notes)


def _steps(times: list[float], heights: list[float], colour: str) -> Mark:
    xs = [time for time in times[: len(heights)] for _ in range(2)]
    return Line(xs, [1, *(height for height in heights for _ in range(2))][:-1], colour)
