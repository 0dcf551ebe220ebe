"""A chart as SVG. Its text stays text, to be searched, copied and edited."""

from collections import defaultdict
from collections.abc import Iterator
from html import escape
from itertools import groupby
from math import log

from pleached.report.charts.axes import room_below, room_beside
from pleached.report.charts.model import (
    INK,
    MUTED,
    PAPER,
    RULE,
    TICK_GAP,
    TYPE_SIZE,
    WIDTH,
    Anchor,
    Axis,
    Chart,
    Dots,
    Label,
    Line,
    Mark,
    Panel,
    Tiles,
)
from pleached.report.text import printable

_FONTS = "Helvetica,Arial,'Liberation Sans',sans-serif"


def to_svg(chart: Chart, title: str) -> str:
    """One element that can stand in a page or as a file. It refers to nothing outside itself."""
    height = round(chart.height)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        f'viewBox="0 0 {WIDTH} {height}" role="img" font-family="{_FONTS}" '
        f'font-size="{TYPE_SIZE}">',
        f"<title>{escape(printable(title))}</title>",
        f'<rect width="{WIDTH}" height="{height}" fill="{PAPER}"/>',
    ]
    for panel in (*chart.panels, chart.overlay):
        pen = _Pen(panel)
        parts += [*pen.bottom_axis(), *pen.left_axis(), *map(pen.draw, panel.marks)]
    return "\n".join([*filter(None, parts), "</svg>\n"])


class _Pen:
    """Writes elements for one panel, turning its units into the chart's pixels."""

    def __init__(self, panel: Panel) -> None:
        self._box, self._x_axis, self._y_axis = panel.box, panel.x, panel.y

    def _x(self, value: float) -> float:
        return self._box.left + self._box.width * _share(self._x_axis, value)

    def _y(self, value: float) -> float:
        return self._box.bottom - self._box.height * _share(self._y_axis, value)

    def bottom_axis(self) -> Iterator[str]:
        axis, box = self._x_axis, self._box
        below = box.bottom + TICK_GAP
        for value, text in axis.ticks:
            x = self._x(value)
            if axis.ruled:
                yield _stroke([(x, box.top), (x, box.bottom)], RULE)
            if axis.upended:
                yield _text(x, below, text, "end", upended=True)
            else:
                yield _text(x, below + TYPE_SIZE / 2, text, "middle")
        y = box.bottom + room_below(axis) - TYPE_SIZE
        yield _text(box.left + box.width / 2, y, axis.title, "middle", MUTED)

    def left_axis(self) -> Iterator[str]:
        axis, box = self._y_axis, self._box
        beside = box.left - TICK_GAP
        for value, text in axis.ticks:
            y = self._y(value)
            if axis.ruled:
                yield _stroke([(box.left, y), (box.right, y)], RULE)
            yield _text(beside, y, text, "end")
        x = box.left - room_beside(axis) + TYPE_SIZE
        yield _text(x, box.top + box.height / 2, axis.title, "middle", MUTED, upended=True)

    def draw(self, mark: Mark) -> str:
        match mark:
            case Line():
                return _stroke(self._points(mark), mark.colour, mark.width, mark.dashed)
            case Dots():
                return "".join(
                    f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{mark.radius:.1f}" '
                    f'fill="{PAPER if mark.hollow else mark.colour}" stroke="{mark.colour}" '
                    'stroke-width="1.4"/>'
                    for x, y in self._points(mark)
                )
            case Tiles():
                return self._tiles(mark)
            case Label():
                x, y = self._x(mark.x), self._y(mark.y)
                return _text(x, y, mark.text, mark.anchor, mark.colour, mark.size, mark.bold)

    def _points(self, mark: Line | Dots) -> list[tuple[float, float]]:
        return [(self._x(x), self._y(y)) for x, y in zip(mark.xs, mark.ys, strict=True)]

    def _tiles(self, tiles: Tiles) -> str:
        """One path for each colour, in whole tiles, which keeps a large heat map small."""
        outlines = defaultdict(list)
        for row, colours in enumerate(tiles.colours):
            column = 0
            for colour, run in groupby(colours):
                length = len(list(run))
                outlines[colour].append(f"M{column} {row}h{length}v1h-{length}z")
                column += length
        x, y = self._x(-0.5), self._y(-0.5)
        matrix = f"{self._x(0.5) - x:.4f} 0 0 {self._y(0.5) - y:.4f} {x:.1f} {y:.1f}"
        paths = (f'<path fill="{colour}" d="{"".join(d)}"/>' for colour, d in outlines.items())
        return f'<g transform="matrix({matrix})" shape-rendering="crispEdges">{"".join(paths)}</g>'


def _share(axis: Axis, value: float) -> float:
    if axis.log:
        return log(value / axis.start) / log(axis.stop / axis.start)
    return (value - axis.start) / (axis.stop - axis.start)


def _stroke(
    points: list[tuple[float, float]], colour: str, width: float = 1, dashed: bool = False
) -> str:
    corners = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    dashes = ' stroke-dasharray="4 3"' if dashed else ""
    return (
        f'<polyline points="{corners}" fill="none" stroke="{colour}" stroke-width="{width:.1f}" '
        f'stroke-linejoin="round"{dashes}/>'
    )


def _text(
    x: float,
    y: float,
    text: str,
    anchor: Anchor,
    colour: str = INK,
    size: float = TYPE_SIZE,
    bold: bool = False,
    upended: bool = False,
) -> str:
    if not text:
        return ""
    style = f' font-size="{size:g}"' if size != TYPE_SIZE else ""
    style += ' font-weight="bold"' if bold else ""
    style += f' transform="rotate(-90 {x:.1f} {y:.1f})"' if upended else ""
    # Drawing programs ignore dominant-baseline, so the baseline is placed by hand.
    return (
        f'<text x="{x:.1f}" y="{y + 0.35 * size:.1f}" text-anchor="{anchor}" fill="{colour}"'
        f"{style}>{escape(printable(text))}</text>"
    )
