"""The classifiers' errors, the selected model's ROC and confusions, and bias against variance."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pleached.report.charts.axes import (
    fitted,
    linear_axis,
    log_axis,
    names_across,
    names_downwards,
    room_below,
    room_beside,
    short_number,
    short_percent,
    thinned,
    width_of,
)
from pleached.report.charts.model import (
    BLUE,
    FAINT,
    INK,
    SERIES,
    VERMILION,
    WIDTH,
    Box,
    Chart,
    Label,
    Line,
    Mark,
    Panel,
    Ramp,
    Tick,
    Tiles,
    ink_on,
)
from pleached.report.charts.parts import MARGIN, RankedValue, colour_bar, key, ranked_chart
from pleached.report.text import percent

Section = dict[str, Any]

_PARTS = {"error": INK, "bias": BLUE, "variance": VERMILION}
_SMALLEST_NUMBERED_CELL = 22
_NUMBER_SIZE = 13


def errors_chart(section: Section) -> Chart:
    def row(model: Section, colour: str) -> RankedValue:
        error, low, high = model["error"], model["error_low"], model["error_high"]
        is_worse = model["tied_with_best"] is False
        return RankedValue(model["name"], error, low, high, percent(error), colour, hollow=is_worse)

    families = [row(model, BLUE) for model in section["models"] if not model["failure"]]
    return ranked_chart(
        [row(section["selected"], VERMILION), *families],
        "error on held-out samples",
        reference=(section["baseline"]["error"], "baseline"),
    )


def roc_chart(roc: Section) -> Chart:
    x = linear_axis((0, 1), "false positive rate", short_percent)
    y = replace(x, title="true positive rate")
    marks: list[Mark] = [Line((0, 1), (0, 1), FAINT, width=1.2, dashed=True)]
    entries = []
    for curve, colour in zip(roc["curves"], SERIES, strict=False):
        marks.append(
            Line([0, *roc["false_positive_rate"]], [0, *curve["true_positive_rate"]], colour)
        )
        area = "" if curve["auc"] is None else f" (AUC {curve['auc']:.2f})"
        entries.append((fitted(curve["class"], 100) + area, colour))
    box = Box((WIDTH - 250 + room_beside(y)) / 2, MARGIN, 250, 250)
    legend, bottom = key(
        entries, box.left if len(entries) < 3 else MARGIN, box.bottom + room_below(x)
    )
    return Chart(bottom + 4, [Panel(box, x, y, marks)], legend)


def confusion_chart(classes: Sequence[str], confusion: Sequence[Sequence[float]]) -> Chart:
    """Coloured by the share of each true class, so that a small class is as plain as a large."""
    side = min(64 * len(classes), 290)
    pitch = side / len(classes)
    y = names_downwards(classes, 100, "true class")
    y = replace(y, ticks=thinned(y.ticks, pitch))
    ticks = [Tick(place, label) for place, label in enumerate(classes)]
    x = names_across(ticks, len(classes), side, "predicted class")
    ramp = Ramp(0, 1)
    colours = [[ramp(count / (sum(row) or 1)) for count in row] for row in confusion]
    marks: list[Mark] = [Tiles(colours)]
    if pitch >= _SMALLEST_NUMBERED_CELL:
        size = min(_NUMBER_SIZE, round(pitch / 2.8))
        marks += [
            Label(column, row, _count(count, pitch), "middle", ink_on(colours[row][column]), size)
            for row, counts in enumerate(confusion)
            for column, count in enumerate(counts)
        ]
    box = Box((WIDTH - side + room_beside(y)) / 2, MARGIN, side, side)
    strip = Box(box.left + side / 2 - 55, box.bottom + room_below(x) + 4, 110, 7)
    bar = colour_bar(ramp, strip, "share of the true class", short_percent)
    return Chart(strip.bottom + room_below(bar.x), [Panel(box, x, y, marks), bar])


def _count(count: float, room: float) -> str:
    """Counts are averaged over the repeats, so they may have halves."""
    text = f"{round(count, 1):g}" if count < 100 else f"{count:,.0f}"
    return text if len(text) <= 4 or width_of(text, _NUMBER_SIZE) < room else short_number(count)


def bias_variance_chart(curves: Sequence[Section]) -> Chart:
    """One panel for each family, against its knob."""
    shares = [point[part] for curve in curves for point in curve["points"] for part in _PARTS]
    y = linear_axis([0, *shares], text=short_percent)
    left = room_beside(y)
    width = (WIDTH - left) / len(curves) - MARGIN
    notes, top = key(_PARTS.items(), left, 0)
    panels = []
    for place, curve in enumerate(curves):
        values = [point["value"] for point in curve["points"]]
        box = Box(left + place * (width + MARGIN), top + 26, width, 170)
        lines = [
            Line(values, [point[part] for point in curve["points"]], colour)
            for part, colour in _PARTS.items()
        ]
        rules = replace(y, ticks=[Tick(tick.value, "") for tick in y.ticks])
        x = log_axis(values, fitted(curve["knob"], width), max_ticks=4)
        panels.append(Panel(box, x, rules if place else y, lines))
        name = fitted(curve["model"], width)
        notes.append(Label(box.left + width / 2, top + 13, name, "middle", bold=True))
    return Chart(panels[0].box.bottom + room_below(panels[0].x), panels, notes)
