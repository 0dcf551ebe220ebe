"""The page's chapter on the signature."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pleached.report.document import Document
from pleached.report.page.chapter import Chapter, Detail, Figure, Gallery
from pleached.report.signature.figures import heat_map_chart, path_chart, stability_chart
from pleached.report.signature.summary import summarise
from pleached.report.text import counted, error_with_interval, percent
from pleached.runtime.errors import first_few

_MAX_NAMED = 6
_STABLE = 0.8


def chapters(document: Document) -> list[Chapter]:
    section = document["signature"]
    features = section["features"]
    headline = "No short linear rule could be shown to separate the classes."
    if features:
        error = error_with_interval(section["error"], *section["error_interval"])
        headline = f"A linear rule on {counted(len(features), 'feature')} has an error of {error}."
    return [
        Chapter(
            "A short signature",
            headline,
            list(map(Detail, _details(section))) if features else [],
            [replace(summary, title="") for summary in summarise(document)],
            [Gallery(list(_figures(section, document["figures"]["signature"])))],
            is_finding=bool(features),
        )
    ]


def _details(section: dict[str, Any]) -> Iterator[str]:
    features = section["features"]
    yield f"It uses {first_few([feature['name'] for feature in features], _MAX_NAMED)}."
    yield (
        f"With every class counted alike, its error is {percent(section['balanced_error'])}, "
        f"against {percent(section['baseline'])} without these features."
    )
    n_stable = sum(feature["stability"] >= _STABLE for feature in features)
    if n_stable < len(features):
        yield (
            f"{n_stable or 'None'} of them {'are' if n_stable > 1 else 'is'} chosen in "
            f"{percent(_STABLE)} of resamples; other features might replace "
            f"{'the rest' if n_stable else 'them'}."
        )


def _figures(section: dict[str, Any], figures: dict[str, Any]) -> Iterator[Figure]:
    if figures["path"]["C"]:
        yield Figure(
            "signature-path",
            "The path",
            "Features enter the rule as mistakes are made to cost more. The inner error, with "
            "every class counted alike, serves to choose the cost, so its lowest is optimistic.",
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
            "class and then by score. The features were chosen on these samples, so the contrast "
            "flatters them.",
            heat_map_chart(heat_map, section["classes"]),
        )
