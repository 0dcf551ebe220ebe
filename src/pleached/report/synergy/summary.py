"""A screen in a few lines: how many blocks were confirmed, and the leading ones."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from pleached.report.document import Document
from pleached.report.interactions import summary as searches
from pleached.report.synergy.tables import (
    BEYOND_PARTS,
    REFERENCE_NAMES,
    Record,
    misfits,
    name_of,
    region_text,
    tables,
)
from pleached.report.text import Summary, counted
from pleached.runtime.errors import first_few

__all__ = ["summarise", "tables"]

_MAX_ROWS, _MAX_REGIONS, _MAX_NAMED, _MAX_REASONS = 12, 3, 3, 4
# With the Bliss scale, more levels than this are shown as one table.
_MAX_LEVELS = 6
_KINDS = {"synergy": "synergy", "antagonism": "antagonism", "mixed": "both, at different doses,"}


def describe_screen(document: Document) -> str:
    blocks, data = document["synergy"]["blocks"], document["data"]
    drugs = {str(drug) for block in blocks for drug in block["drugs"]}
    lines = {block["cell_line"] for block in blocks} - {None}
    where = f" in {counted(len(lines), 'cell line')}" if lines else ""
    return (
        f"{counted(data['n_samples'], 'reading')}: {counted(len(blocks), 'block')} of "
        f"{counted(len(drugs), 'drug')}{where}."
    )


def summarise(document: Document) -> list[Summary]:
    section = document["synergy"]
    blocks = leaders(section, _MAX_ROWS)
    regions = (
        f"{title_of(block)}: {where_of(block)}."
        for block in blocks[:_MAX_REGIONS]
        if block["confirmed"]
    )
    table = ranked_table(section, blocks)
    title = (
        f"Drug combinations against {REFERENCE_NAMES[section['reference']]} "
        f"({100 * section['fdr']:g}% false discovery rate)"
    )
    remarks = headline(section), *regions, *table.remarks
    return [Summary(title, table.rows, remarks, table.header)]


def leaders(section: Record, most: int) -> list[Record]:
    """The first blocks, with a quarter of the places kept for confirmed antagonism."""
    blocks = section["blocks"]
    opposed = [n for n, block in enumerate(blocks) if block["direction"] == "antagonism"]
    places = dict.fromkeys([*opposed[: most // 4], *range(min(most, len(blocks)))])
    return [blocks[place] for place in sorted(list(places)[:most])]


def headline(section: Record) -> str:
    tally = Counter(block["direction"] for block in section["blocks"])
    n_tested = sum(block["q_value"] is not None for block in section["blocks"])
    if not n_tested:
        return "No block could be tested."
    found = [f"{words} in {tally[kind]:,}" for kind, words in _KINDS.items() if tally[kind]]
    if not found:
        return f"None confirmed, of {counted(n_tested, 'block')} tested."
    return f"Confirmed, of {counted(n_tested, 'block')} tested: {'; '.join(found)}."


def title_of(block: Record) -> str:
    where = f" in {block['cell_line']}" if block["cell_line"] else ""
    return f"{name_of(block)}{where} (block {block['block']})"


def where_of(block: Record) -> str:
    beyond = " beyond its parts" * (BEYOND_PARTS in block["excess"])
    return "; ".join(
        f"the clearest {region['direction']}{beyond} is {region_text(block, region)}"
        for region in block["regions"]
    )


def excess_text(block: Record, reference: str, *, with_interval: bool = True) -> str:
    value, interval = block["excess"].get(reference), block["intervals"].get(reference)
    if value is None:
        return ""
    margin = " ({:+z.0f} to {:+z.0f})".format(*interval) if interval and with_interval else ""
    return f"{value:+z.0f}{margin}"


def verdict_of(block: Record) -> str:
    if block["q_value"] is None:
        return "not tested"
    beyond = " beyond its parts" * (BEYOND_PARTS in block["excess"])
    return (block["direction"] or "not confirmed") + beyond


def ranked_table(section: Record, blocks: Sequence[Record]) -> Summary:
    """The reference that was tested comes first, with its interval. Empty columns are left out."""
    tested = section["reference"]
    rows = [
        {
            "block": block["block"],
            "drugs": name_of(block),
            "cell line": block["cell_line"] or "",
            "plate": block["plate"] or "",
            "condition": block["condition"] or "",
            f"{REFERENCE_NAMES[tested]} excess": excess_text(block, tested),
            **{
                name: excess_text(block, reference, with_interval=False)
                for reference, name in REFERENCE_NAMES.items()
                if reference != tested
            },
            "beyond parts": excess_text(block, BEYOND_PARTS),
            "q": "" if block["q_value"] is None else _q(block["q_value"]),
            "finding": verdict_of(block),
        }
        for block in blocks
    ]
    header = tuple(name for name in rows[0] if any(row[name] for row in rows))
    cells = tuple(tuple(row[name] for name in header) for row in rows)
    return Summary("", cells, tuple(_remarks(section, len(rows))), header)


def _q(value: float) -> str:
    return searches.q_text(value).removeprefix("q ").removeprefix("= ")


def _remarks(section: Record, n_shown: int) -> Iterator[str]:
    blocks = section["blocks"]
    yield "An excess is the mean inhibition beyond the model's, in points, with its 95% interval."
    if len(blocks) > n_shown:
        yield f"These are {n_shown} of {len(blocks):,} blocks; synergy.tsv ranks them all."
    yield from _by_reason("Left out", [(b, b["reason"]) for b in section["left_out"]])
    yield from _by_reason("Not tested", [(b, b["not_tested"]) for b in blocks if b["not_tested"]])
    curves = (f"{drug} in block {block['block']}" for block in blocks for drug in misfits(block))
    if flagged := list(dict.fromkeys(curves)):
        yield (
            f"A single-drug curve does not fit, so Loewe and ZIP are in doubt, for "
            f"{first_few(flagged, _MAX_NAMED)}."
        )
    yield from section["notes"]


def _by_reason(fate: str, entries: Sequence[tuple[Record, str]]) -> Iterator[str]:
    named = defaultdict(list)
    for block, reason in entries:
        named[reason].append(title_of(block))
    commonest = sorted(named.items(), key=lambda entry: -len(entry[1]))
    for reason, titles in commonest[:_MAX_REASONS]:
        yield f"{fate}, as {reason}: {first_few(titles, _MAX_NAMED)}."
    if n_more := sum(len(titles) for _, titles in commonest[_MAX_REASONS:]):
        yield f"{fate} for other reasons, which the tables give: {counted(n_more, 'block')}."


def levels_together(document: Document) -> list[Summary]:
    """Many levels on the Bliss scale as one table; nothing for any other document."""
    levels = list(searches.sections_of(document))
    if len(levels) <= _MAX_LEVELS or levels[0][1]["scale"] != "bliss":
        return []
    groups = [(level, group) for level, section in levels for group in section["groups"]]
    groups.sort(key=lambda entry: (not entry[1]["confirmed"], entry[1]["log10_p"] or 0))
    n_confirmed = sum(group["confirmed"] for _, group in groups)
    untested = [str(level) for level, section in levels if section["not_tested"]]
    remarks = [
        f"Confirmed: {n_confirmed:,} of {counted(len(groups), 'combination')}; interactions.tsv "
        "lists them all.",
        *([f"Levels that were not tested: {first_few(untested, _MAX_ROWS)}."] if untested else []),
        *list(dict.fromkeys(note for _, section in levels for note in section["notes"]))[
            :_MAX_ROWS
        ],
    ]
    title = (
        f"Features that act together, by {document['settings']['by']} "
        f"({100 * levels[0][1]['fdr']:g}% false discovery rate)"
    )
    rows = tuple((str(level), *searches.bliss_row(group)) for level, group in groups[:_MAX_ROWS])
    return [Summary(title, rows, tuple(remarks))]


def describe_inspected(found: Document) -> list[str]:
    """What `inspect` says of a screen."""
    lines = f" in {counted(len(found['cell_lines']), 'cell line')}" if found["cell_lines"] else ""
    unusable = f" Blocks that cannot be scored: {found['n_left_out']:,}." * bool(
        found["n_left_out"]
    )
    drugs = f"{counted(len(found['drugs']), 'drug')} ({first_few(found['drugs'], 6)})"
    opening = f"A drug screen: {counted(found['n_blocks'], 'block')} of {drugs}{lines}.{unusable}"
    return [opening, *found["notes"]]
