"""The comparison of classifiers, and its predictions, as sentences and tables."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from pleached.report.document import Document
from pleached.report.text import Summary, counted, percent, to_tsv

MODEL_COLUMNS = (
    "name",
    "error",
    "error_low",
    "error_high",
    "balanced_error",
    "auc",
    "p_value",
    "tied_with_best",
    "n_features",
    "setting",
    "times_selected",
    "failure",
)

_MAX_CLASSES_SHOWN = 8
_MAX_PREDICTIONS_SHOWN = 10
_LEVEL = 0.05
_TELLING_AUC = 0.7

Section = Mapping[str, Any]


def summarise(document: Document) -> list[Summary]:
    section = document["comparison"]
    if "predictions" in document:
        return [_predictions(document["predictions"], section)]
    summaries = [_models(section)]
    if len(section["classes"]) <= _MAX_CLASSES_SHOWN:
        summaries.append(_confusion(section))
    return summaries


def tables(document: Document) -> dict[str, str]:
    section = document["comparison"]
    models = [row | {"setting": _setting(row)} for row in model_rows(section)]
    columns = ["true class", *(f"predicted {label}" for label in section["classes"])]
    confusion = [
        dict(zip(columns, (label, *counts), strict=True))
        for label, counts in zip(section["classes"], section["confusion"], strict=True)
    ]
    files = {
        "comparison.tsv": to_tsv(MODEL_COLUMNS, models),
        "confusion.tsv": to_tsv(columns, confusion),
    }
    if "predictions" in document:
        files["predictions.tsv"] = _predictions_table(document["predictions"], section)
    return files


def model_rows(section: Section) -> list[dict[str, Any]]:
    return [*section["models"], section["selected"], section["baseline"]]


def _models(section: Section) -> Summary:
    resampling = section["resampling"]
    repeated = f", {resampling['repeats']} times over" if resampling["repeats"] > 1 else ""
    failures = [
        f"{model['name']} failed and has no score. {model['failure']}"
        for model in section["models"]
        if model["failure"]
    ]
    return Summary(
        f"Classifiers (nested {resampling['folds']}-fold cross-validation{repeated})",
        header=("model", "error", "95% interval", "balanced", "AUC", "features", "setting"),
        rows=tuple(_row(model) for model in model_rows(section) if not model["failure"]),
        remarks=(
            "* cannot be told from the lowest error.",
            *_verdict(section),
            *_capacity(section["capacity"]),
            *failures,
            *section["notes"],
        ),
    )


def _row(model: Section) -> tuple[str, ...]:
    is_family = model["times_selected"] is not None
    return (
        model["name"] + (" *" if model["tied_with_best"] else ""),
        percent(model["error"]),
        _span(model),
        percent(model["balanced_error"]),
        "" if model["auc"] is None else f"{model['auc']:.3f}",
        f"{model['n_features']:,}" if is_family else "",
        _setting(model) if is_family else "",
    )


def _span(model: Section) -> str:
    return f"{percent(model['error_low'])} to {percent(model['error_high'])}"


def _setting(model: Section) -> str:
    knobs = model["setting"] or {}
    return ", ".join(f"{knob.replace('_', ' ')} {value:g}" for knob, value in knobs.items())


def _verdict(section: Section) -> list[str]:
    selected, baseline = section["selected"], percent(section["baseline"]["error"])
    sentences = [
        f"The error to report is {percent(selected['error'])} (95% interval {_span(selected)}): "
        "that of selecting the model inside each training fold.",
        f"On all the samples, the model selected is {section['winner']} ({_setting(selected)}) "
        f"on {counted(selected['n_features'], 'feature')}.",
    ]
    if section["p_value_baseline"] > _LEVEL:
        sentences.append(
            f"It could not be shown to beat always answering with the commonest class "
            f"({baseline}; p = {section['p_value_baseline']:.2g})."
        )
        if (selected["auc"] or 0) >= _TELLING_AUC:
            sentences[-1] += (
                f" It may still rank samples usefully: its AUC is {selected['auc']:.2f}."
            )
    if permutation := section["permutation"]:
        sentences.append(
            f"With the labels shuffled {counted(permutation['n_permutations'], 'time')}, the mean "
            f"error was {percent(permutation['mean_error'])}; p = {permutation['p_value']:.2g}."
        )
    return sentences


def _capacity(capacity: Section | None) -> list[str]:
    if capacity is None:
        return []
    subject = f"The VC bound for linear rules (dimension {capacity['vc_dimension']:,})"
    if capacity["vacuous"]:
        return [f"{subject} is vacuous with this many samples."]
    return [
        f"{subject} leaves a chance of at most {capacity['bound']:.2g} that one's apparent and "
        f"true errors differ by more than {percent(capacity['epsilon'])}."
    ]


def _confusion(section: Section) -> Summary:
    return Summary(
        "Held-out samples by true class (rows) and the class that was predicted",
        header=("", *section["classes"]),
        rows=tuple(
            (label, *(f"{count:,.1f}".removesuffix(".0") for count in counts))
            for label, counts in zip(section["classes"], section["confusion"], strict=True)
        ),
    )


def _predictions(predictions: Section, section: Section) -> Summary:
    shown = slice(_MAX_PREDICTIONS_SHOWN)
    rows = zip(
        predictions["samples"][shown],
        predictions["predicted"][shown],
        (f"{max(shares):.2f}" for shares in predictions["probabilities"][shown]),
        strict=True,
    )
    counts = Counter[str](predictions["predicted"]).most_common(_MAX_CLASSES_SHOWN)
    tally = ", ".join(f"{label} {count:,}" for label, count in counts)
    return Summary(
        f"Predictions for {counted(len(predictions['samples']), 'sample')}",
        header=("sample", "predicted", "probability"),
        rows=tuple(rows),
        remarks=(
            f"All are in predictions.tsv, with each class's probability ({tally}).",
            *_verdict(section),
            *section["notes"],
            *predictions["notes"],
        ),
    )


def _predictions_table(predictions: Section, section: Section) -> str:
    columns = ["sample", "predicted", *(f"probability {label}" for label in section["classes"])]
    rows = zip(
        predictions["samples"], predictions["predicted"], predictions["probabilities"], strict=True
    )
    return to_tsv(
        columns,
        (dict(zip(columns, (name, label, *shares), strict=True)) for name, label, shares in rows),
    )
