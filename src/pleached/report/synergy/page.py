"""The chapter on a drug screen."""

from collections.abc import Iterator

from pleached.report.document import Document
from pleached.report.page.chapter import Chapter, Detail, Figure, Gallery
from pleached.report.synergy.figures import (
    curves_chart,
    leaders_chart,
    overview_chart,
    surface_chart,
)
from pleached.report.synergy.summary import (
    excess_text,
    headline,
    leaders,
    ranked_table,
    title_of,
    verdict_of,
    where_of,
)
from pleached.report.synergy.tables import REFERENCE_NAMES, Record

# With these, the page stays small however large the screen is.
_MAX_LISTED, _MAX_RANKED, _MAX_PICTURED, _MAX_IN_THE_OPENING = 60, 20, 12, 3
_GUIDE = (
    "For each block, the drugs alone, and then the mixtures: the inhibition that was observed, "
    "what the reference model expects, and the excess. Orange is more inhibition than expected, "
    "and blue is less."
)


def chapters(document: Document) -> list[Chapter]:
    section = document["synergy"]
    reference = section["reference"]
    name = REFERENCE_NAMES[reference]
    details = [
        Detail(
            f"has a mean {name} excess of {excess_text(block, reference)} points; "
            f"{where_of(block)}.",
            title_of(block),
        )
        for block in leaders(section, _MAX_IN_THE_OPENING)
        if block["confirmed"]
    ]
    rate = f"The reference is {name}, and the false discovery rate is {100 * section['fdr']:g}%."
    chapter = Chapter(
        "Drug combinations",
        f"{headline(section)} {rate}",
        details or [Detail("That does not show that the drugs never interact.")],
        [ranked_table(section, leaders(section, _MAX_LISTED))],
        [
            Gallery(list(_overview(section))),
            Gallery(list(_pictures(section)), "The leading blocks", _GUIDE),
        ],
        is_finding=bool(details),
    )
    return [chapter]


def _overview(section: Record) -> Iterator[Figure]:
    reference = section["reference"]
    if tested := [block for block in section["blocks"] if block["p_value"] is not None]:
        caption = (
            "Each dot is a block. One with a small mean can be confirmed by a region of its doses. "
            "Evidence beyond 12 is drawn at 12."
        )
        yield Figure("screen", "The whole screen", caption, overview_chart(tested, reference))
    scored = [b for b in leaders(section, _MAX_RANKED) if b["excess"][reference] is not None]
    if scored:
        caption = "The mean excess and its 95% interval. A hollow dot is not confirmed."
        yield Figure("leaders", "The leaders", caption, leaders_chart(scored, reference))


def _pictures(section: Record) -> Iterator[Figure]:
    pairs = zip(section["blocks"], section["surfaces"], strict=False)
    surfaces = {id(block): surface for block, surface in pairs}
    shown = (block for block in leaders(section, _MAX_PICTURED) if id(block) in surfaces)
    for number, block in enumerate(shown, start=1):
        surface, title = surfaces[id(block)], title_of(block)
        yield Figure(
            f"block-{number}-curves", title, _curves_caption(block), curves_chart(block, surface)
        )
        finding = f"Confirmed: {where_of(block)}" if block["confirmed"] else verdict_of(block)
        yield Figure(
            f"block-{number}-surface",
            title,
            f"{finding[0].upper()}{finding[1:]}.",
            surface_chart(block, surface, section["reference"]),
        )


def _curves_caption(block: Record) -> str:
    if not block["curves"]:
        return "Each drug alone. A curve needs three doses."
    return "Each drug alone, with its Hill curve."
