"""Filling the templates. Every value is escaped, so users' text stays text."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from pleached.report.document import Document
from pleached.report.page import provenance
from pleached.report.page.chapter import Chapter
from pleached.report.page.methods import methods
from pleached.report.text import Summary, confounding, counted, printable


def render_page(document: Document, chapters: Sequence[Chapter], left_out: Sequence[str]) -> str:
    paragraphs = methods(document)
    return (
        _environment()
        .get_template("report.html")
        .render(
            data=document["data"],
            source=document["settings"]["input"],
            versions=document["settings"]["versions"],
            chapters=chapters,
            left_out=left_out,
            warnings=confounding(document["data"].get("confounded", ())),
            reading=provenance.reading(document),
            settings=provenance.settings(document),
            methods=[paragraph.text for paragraph in paragraphs],
            references=[work for paragraph in paragraphs for work in paragraph.references],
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
