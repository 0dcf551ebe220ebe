"""The screen at a glance, and one block's curves and surfaces."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from math import log10

import numpy as np

from pleached.report.charts.axes import (
    fitted,
    linear_axis,
    log_axis,
    room_below,
    room_beside,
    short_number,
)
from pleached.report.charts.model import (
    BLUE,
    FAINT,
    GREEN,
    MUTED,
    VERMILION,
    WIDTH,
    Box,
    Chart,
    Dots,
    Label,
    Line,
    Mark,
    Panel,
)
from pleached.report.charts.parts import MARGIN, RankedValue, key, ranked_chart
from pleached.report.interactions.cells import CellGrid, cells_chart
from pleached.report.synergy.tables import REFERENCE_NAMES, Record, name_of

_COLOURS = {None: FAINT, "antagonism": BLUE, "mixed": GREEN, "synergy": VERMILION}
# Dots that would fall on one spot of so fine a grid are drawn once, which bounds the file's size.
_GRID = 120
_MOST_EVIDENCE = 12
_CURVE_HEIGHT, _CURVE_POINTS = 130, 40


def overview_chart(blocks: Sequence[Record], reference: str) -> Chart:
    """Every tested block, by its excess and its evidence."""
    points = [
        (block["excess"][reference], -log10(max(block["p_value"], 10.0**-_MOST_EVIDENCE)))
        for block in blocks
    ]
    title = f"mean {REFERENCE_NAMES[reference]} excess, points of inhibition"
    x = linear_axis([0, *(excess for excess, _ in points)], title)
    y = linear_axis([0, 2, *(evidence for _, evidence in points)], "evidence, −log10 p")
    spots: dict[str | None, dict[tuple[int, int], tuple[float, float]]] = defaultdict(dict)
    for block, (excess, evidence) in zip(blocks, points, strict=True):
        spot = round(_GRID * excess / (x.stop - x.start)), round(_GRID * evidence / y.stop)
        spots[block["direction"]].setdefault(spot, (excess, evidence))
    kinds = [kind for kind in _COLOURS if kind in spots]
    marks: list[Mark] = [Line((0, 0), (y.start, y.stop), MUTED, width=1.2, dashed=True)]
    for kind in kinds:
        across, up = zip(*spots[kind].values(), strict=True)
        marks.append(Dots(across, up, _COLOURS[kind], radius=3.5 if len(blocks) < 100 else 2))
    left = room_beside(y) + MARGIN / 2
    notes, top = key(((kind or "not confirmed", _COLOURS[kind]) for kind in kinds), left, 2)
    box = Box(left, top + MARGIN, WIDTH - left - 2 * MARGIN, 220)
    return Chart(box.bottom + room_below(x), [Panel(box, x, y, marks)], notes)


def leaders_chart(blocks: Sequence[Record], reference: str) -> Chart:
    intervals = [block["intervals"][reference] or (None, None) for block in blocks]
    values = [
        RankedValue(
            ", ".join(filter(None, (name_of(block), block["cell_line"]))),
            block["excess"][reference],
            low,
            high,
            colour=_COLOURS[block["direction"]] if block["confirmed"] else MUTED,
            hollow=not block["confirmed"],
        )
        for block, (low, high) in zip(blocks, intervals, strict=True)
    ]
    name = REFERENCE_NAMES[reference]
    return ranked_chart(values, f"mean {name} excess, points", short_number, (0, name))


def _with_units(block: Record) -> list[str]:
    pairs = zip(block["drugs"], block["units"], strict=True)
    return [f"{drug} ({unit})" if unit else str(drug) for drug, unit in pairs]


def curves_chart(block: Record, surface: Record) -> Chart:
    """Each drug alone, two abreast, with its Hill curve if it has one."""
    from pleached.synergy.curves import hill  # Numba loads only if a screen is drawn

    y = linear_axis(
        [0, 100, *(value for drug in surface["alone"] for value in drug["observed"])],
        "% inhibition",
    )
    left = room_beside(y) + MARGIN / 2
    width = (WIDTH - left - 3 * MARGIN) / 2
    panels: list[Panel] = []
    notes: list[Mark] = []
    top = bottom = 0.0
    for place, (drug, name) in enumerate(zip(surface["alone"], _with_units(block), strict=True)):
        is_first = place % 2 == 0
        top = bottom + 2 * MARGIN if is_first else top
        box = Box(left if is_first else left + width + 2 * MARGIN, top, width, _CURVE_HEIGHT)
        x = log_axis(drug["doses"], fitted(name, width), max_ticks=5)
        x = replace(x, ticks=x.ticks[:: 1 + len(x.ticks) // 6])
        marks: list[Mark] = [Dots(drug["doses"], drug["observed"], BLUE)]
        if block["curves"]:
            curve, doses = block["curves"][place], np.geomspace(x.start, x.stop, _CURVE_POINTS)
            shape = np.r_[
                1 - curve["max_inhibition"] / 100, np.log([curve["ec50"], curve["slope"]])
            ]
            heights = np.clip(100 * (1 - hill(shape, doses)), y.start, y.stop)
            marks.insert(0, Line(doses.tolist(), heights.tolist(), MUTED, dashed=not curve["fits"]))
            if not curve["fits"]:
                notes.append(Label(box.left, top - 9, "the curve does not fit", colour=VERMILION))
        unnamed = replace(y, ticks=[tick._replace(text="") for tick in y.ticks], title="")
        panels.append(Panel(box, x, y if is_first else unnamed, marks))
        bottom = box.bottom + room_below(x)
    return Chart(bottom, panels, notes)


def surface_chart(block: Record, surface: Record, reference: str) -> Chart:
    name = REFERENCE_NAMES[reference if reference in surface["excess"] else "bliss"]
    grid = CellGrid.of_wells(surface | {"features": _with_units(block)})
    return cells_chart(replace(grid, headings=("Observed", f"{name} expectation", "Excess")))
