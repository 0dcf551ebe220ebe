"""The page's chapter on the signature, and its figures."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from pleached.report.charts.axes import (
    linear_axis,
    log_axis,
    names_downwards,
    room_below,
    room_beside,
    short_number,
    short_percent,
)
from pleached.report.charts.model import (
    BLUE,
    FAINT,
    INK,
    MUTED,
    PAPER,
    SERIES,
    WIDTH,
    Axis,
    Box,
    Chart,
    Label,
    Line,
    Mark,
    Panel,
    Ramp,
    Tiles,
)
from pleached.report.charts.parts import MARGIN, RankedValue, colour_bar, key, ranked_chart
from pleached.report.document import Document
from pleached.report.page.chapter import Chapter, Detail, Figure, Gallery
from pleached.report.performance.figures import performance_figures
from pleached.report.performance.summary import about_horizon, details, metrics_summary, with_span
from pleached.report.signature.summary import summarise
from pleached.report.text import counted, error_with_interval, percent
from pleached.runtime.errors import first_few

Record = dict[str, Any]

_MAX_STABILITIES = 20
_MAX_CLASSES_NAMED = 24
# The first two of the series are the heat map's own hues, so they come last.
_CLASS_COLOURS = SERIES[2:] + SERIES[:2]
_REACH = 2.5  # standard deviations
_MAX_NAMED = 6
_STABLE = 0.8


def path_chart(path: Record) -> Chart:
    """The weights above, and the inner error below, against the cost C."""
    path = _without_flat_end(path)
    costs, lines = path["C"], path["lines"]
    named = list(zip((line for line in lines if line["in_signature"]), SERIES, strict=False))
    weights: list[Mark] = [Line(costs, line["weights"], FAINT, width=1) for line in lines]
    weights += [Line(costs, line["weights"], colour) for line, colour in reversed(named)]
    errors: list[Mark] = [Line(costs, path["inner_error"], INK)]
    x = log_axis(costs, "cost C (larger admits more features)")
    upper = linear_axis([0, *(weight for line in lines for weight in line["weights"])], "weight")
    lower = linear_axis([0, *path["inner_error"]], "inner error", short_percent)
    left = max(room_beside(upper), room_beside(lower))
    above = Box(left, 24, WIDTH - left - MARGIN, 170)
    below = above._replace(top=above.bottom + 26, height=84)
    entries = [(line["name"], colour) for line, colour in named]
    entries += [("others", FAINT)] if 0 < len(named) < len(lines) else []
    notes, bottom = key(entries, left, below.bottom + room_below(x))
    if (chosen := path["chosen"]) is not None:
        for marks, y in ((weights, upper), (errors, lower)):
            marks.append(Line([costs[chosen]] * 2, (y.start, y.stop), MUTED, 1.2, dashed=True))
        size = f"chosen: {counted(path['n_features'][chosen], 'feature')}"
        weights.append(
            Label(
                costs[chosen],
                upper.stop + 0.07 * (upper.stop - upper.start),
                size,
                "start" if chosen < len(costs) / 2 else "end",
                MUTED,
            )
        )
    panels = [
        Panel(above, Axis(x.start, x.stop, log=True), upper, weights),
        Panel(below, x, lower, errors),
    ]
    return Chart(bottom + 4, panels, notes)


def _without_flat_end(path: Record) -> Record:
    """Once the classes are separated, a higher cost changes nothing and would fill the plot."""
    steps = list(zip(*(line["weights"] for line in path["lines"]), strict=True))
    settled = steps.index(steps[-1]) if steps else len(path["C"])
    kept = slice(max(settled, path["chosen"] or 0) + 3)
    lines = [line | {"weights": line["weights"][kept]} for line in path["lines"]]
    return path | {"C": path["C"][kept], "inner_error": path["inner_error"][kept], "lines": lines}


def stability_chart(features: Sequence[Record]) -> Chart:
    estimates = [
        RankedValue(
            feature["name"],
            feature["stability"],
            0,
            feature["stability"],
            percent(feature["stability"]),
            BLUE if feature["in_signature"] else FAINT,
            hollow=not feature["in_signature"],
        )
        for feature in features[:_MAX_STABILITIES]
    ]
    return ranked_chart(estimates, "share of resamples that choose it")


def heat_map_chart(heat_map: Record, classes: Sequence[str]) -> Chart:
    """A row for each feature and a column for each sample, under a band that shows its class."""
    codes, features = heat_map["class_codes"], heat_map["features"]
    x, y = Axis(-0.5, len(codes) - 0.5), names_downwards(features, 110)
    left = room_beside(y)
    runs = [(code, len(list(run))) for code, run in groupby(codes)]
    colours = {code: _CLASS_COLOURS[place % len(SERIES)] for place, (code, _) in enumerate(runs)}
    named = list(colours)[:_MAX_CLASSES_NAMED] if classes else []
    notes, top = key([(classes[code], colours[code]) for code in named], left, 0)
    band = Box(left, top + 4, WIDTH - left - MARGIN, 7)
    box = band._replace(
        top=band.bottom + 3, height=len(features) * (20 if len(features) < 12 else 13)
    )
    ramp = Ramp.around_zero(_REACH)
    marks: list[Mark] = [Tiles([list(map(ramp, row)) for row in heat_map["values"]])]
    edge = -0.5
    for _, length in runs[:-1]:
        edge += length
        marks.append(Line((edge, edge), (y.start, y.stop), PAPER, width=2))
    strip = Box(box.left + box.width / 2 - 70, box.bottom + 12, 140, 7)
    bar = colour_bar(ramp, strip, "standard deviations from the mean", short_number)
    classes_band = Panel(band, x, Axis(-0.5, 0.5), [Tiles([[colours[c] for c in codes]])])
    return Chart(
        strip.bottom + room_below(bar.x),
        [*[classes_band] * bool(classes), Panel(box, x, y, marks), bar],
        notes,
    )


def chapters(document: Document) -> list[Chapter]:
    section = document["signature"]
    features = section["features"]
    classes, figures = section["classes"], document["figures"]["signature"]
    aim = "separate the classes" if classes else "predict the outcome"
    headline = f"No short linear rule could be shown to {aim}."
    summaries = [replace(summary, title="") for summary in summarise(document)]
    shown = list(_figures(section, figures))
    if features:
        name, measure = (
            ("concordance", "a concordance") if section.get("horizon") else ("r2", "an R²")
        )
        how_well = (
            f"{measure} of {with_span(name, section['metrics'][name])}"
            if not classes
            else f"an error of {error_with_interval(section['error'], *section['error_interval'])}"
        )
        headline = f"A linear rule on {counted(len(features), 'feature')} has {how_well}."
    if features and "metrics" in section:
        title = "The signature on held-out samples"
        summaries.append(
            metrics_summary(
                title, section["metrics"], section["at_threshold"], classes, about_horizon(section)
            )
        )
        shown += performance_figures(figures, {}, classes, "held-out samples", "signature-")
    return [
        Chapter(
            "A short signature",
            headline,
            list(map(Detail, _details(section))) if features else [],
            summaries,
            [Gallery(shown)],
            is_finding=bool(features),
        )
    ]


def _details(section: dict[str, Any]) -> Iterator[str]:
    features = section["features"]
    yield f"It uses {first_few([feature['name'] for feature in features], _MAX_NAMED)}."
    if section["classes"]:
        yield (
            f"With every class counted alike, its error is {percent(section['balanced_error'])}, "
            f"against {percent(section['baseline'])} without these features."
        )
    if "metrics" in section:
        yield from details(section["metrics"], section["at_threshold"], section["classes"])
    n_stable = sum(feature["stability"] >= _STABLE for feature in features)
    if n_stable < len(features):
        yield (
            f"{n_stable or 'None'} of them {'are' if n_stable > 1 else 'is'} chosen in "
            f"{percent(_STABLE)} of resamples; other features might replace "
            f"{'the rest' if n_stable else 'them'}."
        )


def _figures(section: dict[str, Any], figures: dict[str, Any]) -> Iterator[Figure]:
    if figures["path"]["C"]:
        loss = "1 − the concordance" if section.get("horizon") else "1 − R²"
        yield Figure(
            "signature-path",
            "The path",
            "Features enter the rule as mistakes are made to cost more. The inner error, "
            f"{'with every class counted alike' if section['classes'] else loss}, "
            "serves to choose the cost, so its lowest is optimistic.",
            path_chart(figures["path"]),
        )
    if figures["stability"]:
        yield Figure(
            "signature-stability",
            "Stability",
            "How often each feature is chosen when the samples are redrawn. Hollow ones are not "
            "in the signature.",
            stability_chart(figures["stability"]),
        )
    if heat_map := figures["heat_map"]:
        yield Figure(
            "signature-samples",
            "The signature in the samples",
            f"Each of {counted(len(heat_map['class_codes']), 'column')} is a sample, sorted by "
            "outcome and then by score. The features were chosen on these samples, so the contrast "
            "flatters them.",
            heat_map_chart(heat_map, section["classes"]),
        )
