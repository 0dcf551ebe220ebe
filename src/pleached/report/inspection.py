"""What `pleached inspect` prints."""

from collections import defaultdict
from typing import Any

from pleached.report.document import Document
from pleached.report.synergy.summary import describe_inspected
from pleached.report.text import Summary, counted, percent
from pleached.runtime.errors import listed

_MAX_REASONS = 10
_LEVELS_SHOWN = 4
_LONGEST_LABEL = 32
_HEADER = ("name", "type", "missing", "values", "read as")


def describe_file(found: Document) -> list[str]:
    if "screen" in found:
        return [f"{found['file']}: {found['format']}.", *describe_inspected(found["screen"])]
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in found["kinds"].items())
    cells, columns = found["missing"]["cells"], found["missing"]["columns"]
    missing = "No values are missing."
    if cells:
        share = percent(cells / (found["n_samples"] * found["n_features"]))
        missing = f"Missing: {counted(cells, 'value')} ({share}), in {counted(columns, 'column')}."
    return [
        f"{found['file']}: {found['format']}, with {found['orientation']}.",
        f"{counted(found['n_samples'], 'sample')} and {counted(found['n_columns'], 'column')}, "
        f"giving {counted(found['n_features'], 'feature')}{f' ({kinds})' if kinds else ''}.",
        missing,
        *found["notes"],
    ]


def summarise(found: Document) -> list[Summary]:
    if "screen" in found:
        return []
    n_more = found["n_features"] - len(found["columns"])
    outcome = [found["outcome"]] if found["outcome"] else []
    summaries = [
        _columns("Features", found["columns"], (f"  and {n_more:,} more",) if n_more else ()),
        _columns("Covariates", found["covariates"]),
        _columns("About the samples (not features, unless named by --keep)", found["annotations"]),
        _set_aside(found["set_aside"]),
        _columns("Outcome", outcome),
    ]
    if not outcome:
        summaries.append(Summary("Likely outcomes", tuple((n,) for n in found["likely_outcomes"])))
    return [summary for summary in summaries if summary.rows]


def _columns(title: str, columns: list[dict[str, Any]], remarks: tuple[str, ...] = ()) -> Summary:
    rows = [(c["name"], c["kind"], f"{c['missing']:,}", _values(c), _reading(c)) for c in columns]
    width = len(_HEADER) - (not any(row[-1] for row in rows))
    return Summary(title, tuple(row[:width] for row in rows), remarks, _HEADER[:width])


def _reading(column: dict[str, Any]) -> str:
    """What was done to the cells, beyond their type."""
    codes = ", ".join(f"{code:g}" for code in column.get("missing_codes", ()))
    parts = (
        column.get("transform"),
        column.get("unit") and f"in {column['unit']}",
        column.get("allele") and f"copies of {column['allele']}",
        codes and f"missing: {codes}",
    )
    return "; ".join(filter(None, parts))


def _values(column: dict[str, Any]) -> str:
    if "range" in column:
        least, greatest = column["range"]
        return "none" if least is None else f"{least:g} to {greatest:g}"
    # One more label takes no more room than saying that there is one.
    is_one_over = column["n_levels"] == _LEVELS_SHOWN + 1
    shown = list(column["levels"].items())[: _LEVELS_SHOWN + is_one_over]
    n_more = column["n_levels"] - len(shown)
    counts = ", ".join(f"{_shortened(label)} ({count:,})" for label, count in shown)
    return counts + (f" and {n_more:,} more" if n_more else "")


def _shortened(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…"


def _set_aside(entries: list[dict[str, Any]]) -> Summary:
    by_reason = defaultdict(list)
    is_crowded = len({entry["reason"] for entry in entries}) > _MAX_REASONS
    for entry in entries:
        is_folded = is_crowded and entry["copy_of"]
        reason = "a duplicate of an earlier column" if is_folded else entry["reason"]
        by_reason[reason].append(entry["column"])
    return Summary("Set aside", tuple((listed(names, 4), why) for why, names in by_reason.items()))
