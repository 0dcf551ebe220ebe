"""The ranked table of blocks, and the table of their wells."""

from collections.abc import Iterator
from typing import Any

from pleached.report.document import Document
from pleached.report.text import to_tsv

Record = dict[str, Any]

REFERENCE_NAMES = {"bliss": "Bliss", "hsa": "HSA", "loewe": "Loewe", "zip": "ZIP"}
BEYOND_PARTS = "beyond_parts"

_MEASURES = (*REFERENCE_NAMES, BEYOND_PARTS)
_LABELS = ("block", "drugs", "cell_line", "plate", "condition")
# With the type that a DataFrame gives each, where an empty column would hide it.
BLOCK_COLUMNS: dict[str, type | None] = {
    **dict.fromkeys(_LABELS),
    "confirmed": bool,
    "direction": None,
    "q_value": float,
    "p_value": float,
    **{f"{name}{end}": float for name in _MEASURES for end in ("", "_low", "_high")},
    "where": None,
    "n_wells": int,
    "remark": None,
}
_WELL_COLUMNS = (*_LABELS, "doses", "units", "replicates", "observed", "expected", *_MEASURES)


def name_of(block: Record) -> str:
    return " + ".join(map(str, block["drugs"]))


def region_text(block: Record, region: Record) -> str:
    """Such as "+24 points at alpha 1 to 3 uM and beta 2 to 8 uM"."""
    ranges = (
        f"{drug} {low:g}{f' to {high:g}' if high > low else ''}{f' {unit}' if unit else ''}"
        for drug, unit, (low, high) in zip(
            block["drugs"], block["units"], region["doses"], strict=True
        )
    )
    return f"{region['excess']:+z.0f} points at {' and '.join(ranges)}"


def misfits(block: Record) -> list[str]:
    """The drugs whose own curve does not fit."""
    pairs = zip(block["drugs"], block["curves"], strict=False)
    return [str(drug) for drug, curve in pairs if not curve["fits"]]


def _labels(block: Record) -> Record:
    return {name: block[name] for name in _LABELS} | {"drugs": name_of(block)}


def block_rows(document: Document) -> Iterator[Record]:
    for block in document["synergy"]["blocks"]:
        row = _labels(block)
        row |= {name: block[name] for name in ("confirmed", "direction", "q_value", "p_value")}
        for name in _MEASURES:
            row[name] = block["excess"].get(name)
            row[f"{name}_low"], row[f"{name}_high"] = block["intervals"].get(name) or (None, None)
        where = (f"{each['direction']}, {region_text(block, each)}" for each in block["regions"])
        remarks = [f"not tested: {block['not_tested']}"] if block["not_tested"] else []
        remarks += [f"the curve of {drug} does not fit" for drug in misfits(block)]
        yield row | {
            "where": "; ".join(where) or None,
            "n_wells": block["n_wells"],
            "remark": "; ".join(remarks) or None,
        }


def well_rows(document: Document) -> Iterator[Record]:
    section = document["synergy"]
    for block, surface in zip(section["blocks"], section["surfaces"], strict=False):
        labels, excess = _labels(block), surface["excess"]
        units = " + ".join(unit or "?" for unit in block["units"]) if any(block["units"]) else None
        for well, doses in enumerate(surface["doses"]):
            yield (
                labels
                | {"doses": " + ".join(f"{dose:g}" for dose in doses), "units": units}
                | {name: surface[name][well] for name in ("replicates", "observed", "expected")}
                | {name: excess[name][well] if name in excess else None for name in _MEASURES}
            )


def tables(document: Document) -> dict[str, str]:
    files = {
        "synergy.tsv": to_tsv(list(BLOCK_COLUMNS), block_rows(document)),
        "wells.tsv": to_tsv(_WELL_COLUMNS, well_rows(document)),
    }
    if left_out := document["synergy"]["left_out"]:
        rows = (_labels(block) | {"reason": block["reason"]} for block in left_out)
        files["left_out.tsv"] = to_tsv((*_LABELS, "reason"), rows)
    return files
