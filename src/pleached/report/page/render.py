"""Filling the templates. Every value is escaped, so users' text stays text."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from pleached.report.document import Document
from pleached.report.page.chapter import Chapter
from pleached.report.page.methods import methods
from pleached.report.text import Summary, confounding, counted, printable, time_to_event
from pleached.runtime.errors import first_few

Facts = list[tuple[str, str]]

_MAX_ITEMS = 20
_MAX_REASONS = 12


def render_page(document: Document, chapters: Sequence[Chapter], left_out: Sequence[str]) -> str:
    paragraphs = methods(document)
    return (
        _environment()
        .get_template("report.html")
        .render(
            data=document["data"],
            source=document["settings"]["input"],
            applied_to=document.get("model", {}).get("applied_to"),
            versions=document["settings"]["versions"],
            chapters=chapters,
            left_out=left_out,
            is_screen="synergy" in document,
            warnings=confounding(document["data"].get("confounded", ())),
            reading=_reading(document),
            settings=_settings(document),
            methods=[paragraph.text for paragraph in paragraphs],
            references=dict.fromkeys(work for each in paragraphs for work in each.references),
        )
    )


def render_notebook(opening: Sequence[str], summaries: Sequence[Summary]) -> str:
    return _environment().get_template("notebook.html").render(opening=opening, summaries=summaries)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("pleached.report.page"),
        autoescape=True,
        finalize=_printable,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["counted"] = counted
    return environment


def _printable(value: Any) -> Any:
    return value if isinstance(value, Markup) else printable(str(value))


def _reading(document: Document) -> Facts:
    data, source = document["data"], document["settings"]["input"]
    kind = time_to_event(data) or "a number"
    if classes := data["classes"]:
        kind = f"in {len(classes):,} classes: {first_few(classes, _MAX_ITEMS)}"
    facts = [("File", source["name"]), ("SHA-256", source["sha256"])] if source else []
    facts += [
        ("Samples", f"{data['n_samples']:,}"),
        ("Features", f"{data['n_features']:,}"),
        ("Outcome", f"{data['target']}, {kind}"),
    ]
    if data["covariates"]:
        facts.append(("Covariates", first_few(data["covariates"], _MAX_ITEMS)))
    if new := document.get("model", {}).get("applied_to"):
        facts += [("New samples", new["name"]), ("Their SHA-256", new["sha256"])]
    is_applied_only = "model" in document and "comparison" not in document
    return facts + ([] if is_applied_only else _set_aside(data["set_aside"]))


def _set_aside(entries: list[dict[str, Any]]) -> Facts:
    by_reason = defaultdict(list)
    for entry in entries:
        by_reason[entry["reason"]].append(entry["column"])
    reasons = list(by_reason.items())
    lines = [f"{first_few(names, _MAX_ITEMS)} ({why})" for why, names in reasons[:_MAX_REASONS]]
    if n_more := sum(len(names) for _, names in reasons[_MAX_REASONS:]):
        lines.append(f"{counted(n_more, 'more column')}, listed in results.json")
    return [("" if place else "Set aside", line) for place, line in enumerate(lines or ["nothing"])]


def _settings(document: Document) -> Facts:
    """The options that have a value."""
    return [
        (name.replace("_", " "), _setting(value))
        for name, value in document["settings"].items()
        if name not in ("input", "versions") and value not in (None, [], {})
    ]


def _setting(value: Any) -> str:
    if isinstance(value, dict):
        value = [f"{name} in {its_set}" for name, its_set in value.items()]
    if not isinstance(value, list):
        return str(value)
    items = [" × ".join(map(str, item)) if isinstance(item, list) else item for item in value]
    return first_few(items, _MAX_ITEMS)
