"""The page's chapter on new samples."""

from dataclasses import replace

from pleached.report.document import Document
from pleached.report.page.chapter import Chapter, Detail, Gallery
from pleached.report.performance.figures import performance_figures
from pleached.report.performance.summary import details, stated
from pleached.report.predictions.summary import (
    about_the_model,
    classes_of,
    new_samples,
    predictions_summary,
    validation_summary,
)


def chapters(document: Document) -> list[Chapter]:
    table, about = predictions_summary(document), about_the_model(document)
    if "validation" not in document:
        samples = new_samples(document, len(document["predictions"]["samples"]))
        headline = f"The model was applied to {samples}."
        return [
            Chapter(
                "Predictions", headline, [*map(Detail, about)], [replace(table, title="")], (), True
            )
        ]
    section, classes = document["validation"], classes_of(document)
    metrics, stored = section["metrics"], document["figures"]["validation"]
    figures = performance_figures(stored, section, classes, "new samples", "validation-")
    return [
        Chapter(
            "Validation on new samples",
            f"On the {new_samples(document, section['n_samples'])}, the {stated(metrics)}.",
            [*map(Detail, (*details(metrics, section["at_threshold"], classes), *about))],
            [replace(validation_summary(document), title="", remarks=()), table],
            [Gallery(list(figures))],
            is_finding=True,
        )
    ]
