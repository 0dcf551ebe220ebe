"""The figures of a model's performance, with their captions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from pleached.report.charts.axes import (
    fitted,
    linear_axis,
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
    MUTED,
    SERIES,
    VERMILION,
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
    ink_on,
)
from pleached.report.charts.parts import MARGIN, colour_bar, key
from pleached.report.charts.survival import survival_chart
from pleached.report.page.chapter import Figure

Section = dict[str, Any]

_SMALLEST_NUMBERED_CELL = 22
_NUMBER_SIZE = 13
_SIDE = 250


def performance_figures(
    figures: Section, section: Section, classes: Sequence[str], samples: str, prefix: str = ""
) -> Iterator[Figure]:
    """Those that were stored. `samples` says on which, and `prefix` starts the files' names."""
    event = classes[1] if len(classes) == 2 else "the likeliest class"
    if "risk_groups" in figures:
        event = f"the event by {figures['risk_groups']['time']} = {figures['horizon']:g}"
        yield Figure(
            f"{prefix}risk-groups",
            "Risk groups",
            f"Kaplan–Meier curves of the {samples}, in thirds by their predicted risk.",
            survival_chart(figures["risk_groups"]),
        )
    if "observed" in figures:
        yield Figure(
            f"{prefix}observed",
            "Observed against predicted",
            f"Up to 400 of the {samples}. A perfect prediction lies on the diagonal.",
            observed_chart(figures["observed"]),
        )
    if "roc" in figures and figures["roc"]["curves"]:
        yield Figure(
            f"{prefix}roc",
            "ROC curve",
            f"Each class shown is set against the rest, on {samples}. The diagonal is chance.",
            roc_chart(figures["roc"]),
        )
    if "calibration" in figures:
        yield Figure(
            f"{prefix}calibration",
            "Calibration",
            f"The {samples} in groups by their predicted chance of {event}, and how often it came "
            "about, with 95% intervals. Honest probabilities lie on the diagonal.",
            calibration_chart(figures["calibration"]),
        )
    if "decision_curve" in figures:
        yield Figure(
            f"{prefix}decision-curve",
            "Decision curve",
            f"The net benefit of acting on a chance of {event} above each threshold: true "
            "positives less weighted false ones, for each sample. The model helps where its line "
            "is the highest.",
            decision_chart(figures["decision_curve"]),
        )
    if section.get("confusion"):
        yield Figure(
            f"{prefix}confusion",
            "What was mistaken for what",
            f"The model's answers for the {samples}, each counted once.",
            confusion_chart(classes, section["confusion"]),
        )


def _square(x: Axis, y: Axis, marks: list[Mark]) -> Chart:
    """With the diagonal."""
    diagonal = Line((x.start, x.stop), (y.start, y.stop), FAINT, width=1.2, dashed=True)
    box = Box((WIDTH - _SIDE + room_beside(y)) / 2, MARGIN, _SIDE, _SIDE)
    return Chart(box.bottom + room_below(x), [Panel(box, x, y, [diagonal, *marks])])


def observed_chart(points: Section) -> Chart:
    x = linear_axis([*points["predicted"], *points["observed"]], "predicted")
    dots = Dots(points["predicted"], points["observed"], BLUE, radius=2)
    return _square(x, replace(x, title="observed"), [dots])


def calibration_chart(groups: Sequence[Section]) -> Chart:
    predicted, observed = ([each[key] for each in groups] for key in ("predicted", "value"))
    x = linear_axis([0, *predicted, *(each["high"] for each in groups)], "predicted", short_percent)
    marks: list[Mark] = [
        Line([each["predicted"]] * 2, (each["low"], each["high"]), BLUE, 1) for each in groups
    ]
    return _square(x, replace(x, title="observed"), [*marks, Dots(predicted, observed, BLUE)])


def decision_chart(curve: Section) -> Chart:
    thresholds, share = curve["thresholds"], curve["prevalence"]
    x = linear_axis((0, 1), "threshold probability", short_percent)
    y = linear_axis((-share / 10, share or 1), "net benefit")
    everyone = [share - (1 - share) * each / (1 - each) for each in thresholds]
    lines = {
        "all": (everyone, VERMILION),
        "none": ([0] * len(thresholds), MUTED),
        "by the model": (curve["net_benefit"], BLUE),
    }
    marks: list[Mark] = []
    for benefits, colour in lines.values():
        # A line ends where it leaves the plot.
        end = next((place + 1 for place, each in enumerate(benefits) if each < y.start), None)
        marks.append(
            Line(thresholds[:end], [max(each, y.start) for each in benefits[:end]], colour)
        )
    left = room_beside(y)
    legend, top = key([(f"treat {name}", colour) for name, (_, colour) in lines.items()], left, 0)
    box = Box(left, top + MARGIN, WIDTH - left - 2 * MARGIN, 220)
    return Chart(box.bottom + room_below(x), [Panel(box, x, y, marks)], legend)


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
