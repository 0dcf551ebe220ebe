"""The page's chapters on the classifiers and on their predictions."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pleached.report.comparison.figures import (
    bias_variance_chart,
    confusion_chart,
    errors_chart,
    roc_chart,
)
from pleached.report.comparison.summary import summarise
from pleached.report.document import Document
from pleached.report.page.chapter import Chapter, Detail, Figure, Gallery
from pleached.report.text import counted, error_with_interval, percent

_LEVEL = 0.05


def chapters(document: Document) -> list[Chapter]:
    section = document["comparison"]
    # The other summary is the confusion matrix, which is a figure here.
    models, *_ = summarise({key: part for key, part in document.items() if key != "predictions"})
    is_finding = section["p_value_baseline"] <= _LEVEL
    classifiers = Chapter(
        "How well the outcome can be predicted",
        _headline(section, is_finding),
        list(map(Detail, _details(section, is_finding))),
        [models],
        [Gallery(list(_figures(section, document["figures"]["comparison"])))],
        is_finding,
    )
    if "predictions" not in document:
        return [classifiers]
    (summary,) = summarise(document)
    remarks = tuple(remark for remark in summary.remarks if remark not in models.remarks)
    samples = counted(len(document["predictions"]["samples"]), "new sample")
    headline = f"The model {section['winner']} classified {samples}."
    table = replace(summary, title="", remarks=remarks)
    return [Chapter("Predictions", headline, (), [table], (), is_finding), classifiers]


def _headline(section: dict[str, Any], is_finding: bool) -> str:
    if not is_finding:
        return "No classifier could be shown to beat always answering with the commonest class."
    return f"The selected classifier's error on unseen samples is {_error(section['selected'])}."


def _error(model: dict[str, Any]) -> str:
    return error_with_interval(model["error"], model["error_low"], model["error_high"])


def _details(section: dict[str, Any], is_finding: bool) -> Iterator[str]:
    selected, baseline = section["selected"], percent(section["baseline"]["error"])
    area = "" if selected["auc"] is None else f" Its AUC is {selected['auc']:.2f}; chance is 0.5."
    if not is_finding:
        yield f"The selected one's error is {_error(selected)}, against {baseline}.{area}"
        return
    yield f"Always answering with the commonest class gives {baseline}."
    n_tied = sum(bool(model["tied_with_best"]) for model in section["models"])
    ties = f" {n_tied} of the {len(section['models'])} families cannot be told from the best."
    yield (
        f"The model selected is {section['winner']}, on "
        f"{counted(selected['n_features'], 'feature')}.{ties if n_tied > 1 else ''}"
    )


def _figures(section: dict[str, Any], figures: dict[str, Any]) -> Iterator[Figure]:
    yield Figure(
        "errors",
        "Errors against the baseline",
        "With 95% intervals. “selected” picks the family inside each training fold, and is the "
        "error to report. Hollow families are worse than the best. The baseline always answers "
        "with the commonest class.",
        errors_chart(section),
    )
    yield Figure(
        "roc",
        "ROC curve of the selected model",
        "Each class shown is set against the rest, on held-out samples. The diagonal is chance.",
        roc_chart(figures["roc"]),
    )
    yield Figure(
        "confusion",
        "What was mistaken for what",
        "The selected model's answers for held-out samples, averaged over the repeats.",
        confusion_chart(section["classes"], section["confusion"]),
    )
    if curves := figures["bias_variance"]:
        yield Figure(
            "bias-variance",
            "Bias and variance",
            "Bias is how often a sample's usual prediction is wrong, noise included. Variance is "
            "how often a prediction differs from the usual one across bootstrap resamples.",
            bias_variance_chart(curves),
        )
