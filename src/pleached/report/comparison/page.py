"""The page's chapter on the comparison of models."""

from collections.abc import Iterator
from typing import Any

from pleached.report.comparison.figures import bias_variance_chart, errors_chart
from pleached.report.comparison.summary import (
    LEVEL,
    baseline_of,
    beside_covariates,
    capacity,
    metrics_of,
    models_summary,
    selected_summary,
    selection,
)
from pleached.report.document import Document
from pleached.report.page.chapter import Chapter, Detail, Figure, Gallery
from pleached.report.performance.figures import performance_figures
from pleached.report.performance.summary import details, leading_metric, metric_text, stated

Section = dict[str, Any]


def chapters(document: Document) -> list[Chapter]:
    section, figures = document["comparison"], document["figures"]["comparison"]
    is_finding, metrics = section["p_value_baseline"] <= LEVEL, metrics_of(section["selected"])
    kind = "classifier" if section["classes"] else "model"
    headline = f"No {kind} could be shown to beat {baseline_of(section)}."
    if is_finding:
        headline = f"On unseen samples, the selected {kind}'s {stated(metrics)}."
    shown = [
        *performance_figures(figures, section, section["classes"], "held-out samples"),
        _errors(section),
    ]
    return [
        Chapter(
            "How well the outcome can be predicted",
            headline,
            list(map(Detail, _details(section, is_finding))),
            [*selected_summary(section), models_summary(section)],
            [Gallery(shown), _complexity(section, figures)],
            is_finding,
        )
    ]


def _details(section: Section, is_finding: bool) -> Iterator[str]:
    metrics = metrics_of(section["selected"])
    name = leading_metric(metrics)
    baseline = metric_text(name, metrics_of(section["baseline"])[name]["value"])
    if not is_finding:
        yield f"The selected one's {stated(metrics)}, against {baseline}."
        return
    yield from details(metrics, section.get("at_threshold"), section["classes"])
    if section["classes"]:
        yield f"Always answering with the commonest class gives an error of {baseline}."
    yield from beside_covariates(section)
    yield f"The model selected is {selection(section)}."


def _errors(section: Section) -> Figure:
    return Figure(
        "errors",
        "Errors against the baseline",
        "With 95% intervals. “selected” chooses among the families inside each training fold, and "
        "is the one to report. Hollow families are worse than the best. The baseline ignores the "
        "features.",
        errors_chart(section),
    )


def _complexity(section: Section, figures: Section) -> Gallery:
    caption = (
        "Bias is how often a sample's usual prediction is wrong, noise included. Variance is how "
        "often a prediction differs from the usual one across bootstrap resamples."
    )
    curves = figures.get("bias_variance")
    shown = (
        [Figure("bias-variance", "Bias and variance", caption, bias_variance_chart(curves))]
        if curves
        else []
    )
    return Gallery(
        shown, "The cost of a model's complexity", " ".join(capacity(section)), is_folded=True
    )
