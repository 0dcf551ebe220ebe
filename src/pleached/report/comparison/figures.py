"""The families' errors, and bias against variance."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pleached.report.charts.axes import (
    fitted,
    linear_axis,
    log_axis,
    room_below,
    room_beside,
    short_number,
    short_percent,
)
from pleached.report.charts.model import (
    BLUE,
    INK,
    VERMILION,
    WIDTH,
    Box,
    Chart,
    Label,
    Line,
    Panel,
    Tick,
)
from pleached.report.charts.parts import MARGIN, RankedValue, key, ranked_chart
from pleached.report.comparison.summary import metrics_of
from pleached.report.performance.summary import METRIC_NAMES, metric_text

Section = dict[str, Any]

_PARTS = {"error": INK, "bias": BLUE, "variance": VERMILION}


def errors_chart(section: Section) -> Chart:
    """For a number, it shows the root mean squared error, and for times the Brier score."""
    name = (
        "error" if section["classes"] else "integrated_brier" if section.get("horizon") else "rmse"
    )

    def row(model: Section, colour: str) -> RankedValue:
        own, is_worse = metrics_of(model)[name], model["tied_with_best"] is False
        text = metric_text(name, own["value"])
        return RankedValue(
            model["name"], own["value"], own["low"], own["high"], text, colour, is_worse
        )

    families = [row(model, BLUE) for model in section["models"] if not model["failure"]]
    return ranked_chart(
        [row(section["selected"], VERMILION), *families],
        f"{METRIC_NAMES[name]} on held-out samples",
        short_percent if section["classes"] else short_number,
        reference=(metrics_of(section["baseline"])[name]["value"], "baseline"),
    )


def bias_variance_chart(curves: Sequence[Section]) -> Chart:
    """One panel for each family, against its hyperparameter."""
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
