"""Everything that is shown or written for a document, section by section.

Each analysis has a module of its name in this package, with `summarise` for its `Summary` blocks
and `tables` for its files, and one in `page`, with `chapters`.
"""

from collections import defaultdict
from collections.abc import Iterable
from importlib import import_module
from types import ModuleType

from pleached.report.document import Document, to_json
from pleached.report.page.chapter import Chapter, Figure
from pleached.report.text import Summary, confounding, counted
from pleached.runtime.errors import first_few

RESULTS = "results.json"
PAGE = "report.html"

_MODULES = {
    "interactions": "interactions",
    "blocks": "interactions",
    "comparison": "comparison",
    "signature": "signature",
}
_TABLES = {
    "interactions": ("interactions.tsv", "wells.tsv", "main_effects.tsv", "subgroups.tsv"),
    "comparison": ("comparison.tsv", "confusion.tsv"),
    "predictions": ("predictions.tsv",),
    "signature": ("signature.tsv", "rule.tsv"),
}
_MOST_SET_ASIDE = 5


def _present(document: Document, package: str = "pleached.report") -> list[ModuleType]:
    names = [module for section, module in _MODULES.items() if section in document]
    return [import_module(f"{package}.{name}") for name in names]


def describe_data(document: Document) -> list[str]:
    """What was read, what was set aside and what was assumed, as sentences."""
    data = document["data"]
    kind = f"{len(data['classes'])} classes" if data["classes"] else "number"
    opening = (
        f"{counted(data['n_samples'], 'sample')}, {counted(data['n_features'], 'feature')}; "
        f"outcome '{data['target']}' ({kind})."
    )
    if set_aside := [f"{entry['column']} ({entry['reason']})" for entry in data["set_aside"]]:
        opening += f" Set aside: {first_few(set_aside, _MOST_SET_ASIDE)}."
    return [opening, *data["notes"]]


def summarise(document: Document) -> list[Summary]:
    summaries = [each for module in _present(document) for each in module.summarise(document)]
    if warning := confounding(document["data"].get("confounded", ())):
        summaries.insert(0, Summary("Class and batch are confounded", remarks=tuple(warning)))
    if sentences := _left_out(document):
        summaries.append(Summary("Left out", remarks=tuple(sentences)))
    return summaries


def _left_out(document: Document) -> list[str]:
    by_reason = defaultdict(list)
    for entry in document.get("left_out", ()):
        by_reason[entry["reason"]].append(entry["analysis"])
    return [f"No {' or '.join(names)} was made. {reason}" for reason, names in by_reason.items()]


def chapters(document: Document) -> list[Chapter]:
    modules = _present(document, "pleached.report.page")
    return [chapter for module in modules for chapter in module.chapters(document)]


def figures(chapters: list[Chapter]) -> list[Figure]:
    galleries = (gallery for chapter in chapters for gallery in chapter.galleries)
    return [figure for gallery in galleries for figure in gallery.figures]


def file_names(sections: Iterable[str]) -> list[str]:
    """What a run with these sections may write beside its figures, known before it starts."""
    return [RESULTS, PAGE, *(name for section in sections for name in _TABLES[section])]


def files(document: Document) -> dict[str, str]:
    """The text of every file of an output folder, by name."""
    from pleached.report.page.render import render_page

    shown = chapters(document)
    contents = {RESULTS: to_json(document), PAGE: render_page(document, shown, _left_out(document))}
    for module in _present(document):
        contents |= module.tables(document)
    return contents | {figure.file: figure.svg for figure in figures(shown)}
