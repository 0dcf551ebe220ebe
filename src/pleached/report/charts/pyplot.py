"""A chart as a Matplotlib figure, with real axes in the data's units."""

from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from pleached.report.charts.model import (
    INK,
    MUTED,
    PAPER,
    RULE,
    TICK_GAP,
    TYPE_SIZE,
    WIDTH,
    Chart,
    Dots,
    Label,
    Line,
    Mark,
    Panel,
    Tiles,
)
from pleached.report.text import printable

_PIXELS_PER_INCH = 72
# Matplotlib's own typeface is broader than the one that the room for text is reckoned in.
_TYPE_SCALE = 0.86
_ALIGNMENT = {"start": "left", "middle": "center", "end": "right"}


def to_figure(chart: Chart, label: str) -> Figure:
    """The figure belongs to pyplot, so that a notebook or `plt.show()` displays it."""
    size = WIDTH / _PIXELS_PER_INCH, chart.height / _PIXELS_PER_INCH
    with plt.rc_context({"figure.max_open_warning": 0}):
        figure = plt.figure(figsize=size, layout="none", facecolor=PAPER)
    figure.set_label(label)
    for panel in (*chart.panels, chart.overlay):
        left, _, width, height = panel.box
        bottom = chart.height - panel.box.bottom
        place = left / WIDTH, bottom / chart.height, width / WIDTH, height / chart.height
        axes = figure.add_axes(place, frameon=False)
        for layer, mark in enumerate(panel.marks, start=2):
            _draw(axes, mark, layer)
        _set_axes(axes, panel)
    return figure


def _lettering(colour: str = INK, size: float = TYPE_SIZE) -> dict[str, Any]:
    """Dollar signs in a user's names are not mathematics."""
    return {"color": colour, "fontsize": _TYPE_SCALE * size, "parse_math": False, "usetex": False}


def _set_axes(axes: Axes, panel: Panel) -> None:
    axes.set(xscale="log" if panel.x.log else "linear", yscale="log" if panel.y.log else "linear")
    axes.minorticks_off()
    axes.tick_params(length=0, pad=TICK_GAP)
    for side, axis in ((axes.xaxis, panel.x), (axes.yaxis, panel.y)):
        side.set_ticks(
            [tick.value for tick in axis.ticks],
            [printable(tick.text) for tick in axis.ticks],
            rotation=90 if axis.upended else 0,
            **_lettering(),
        )
        side.set_label_text(printable(axis.title), **_lettering(MUTED))
        side.set_tick_params(gridOn=axis.ruled, grid_color=RULE)
    axes.set(xlim=(panel.x.start, panel.x.stop), ylim=(panel.y.start, panel.y.stop), axisbelow=True)


def _draw(axes: Axes, mark: Mark, layer: int) -> None:
    placing: dict[str, Any] = {"zorder": layer, "clip_on": False}
    match mark:
        case Line():
            axes.plot(
                mark.xs,
                mark.ys,
                "--" if mark.dashed else "-",
                color=mark.colour,
                linewidth=mark.width,
                solid_capstyle="butt",
                **placing,
            )
        case Dots():
            axes.plot(
                mark.xs,
                mark.ys,
                "o",
                color=mark.colour,
                markersize=2 * mark.radius,
                markerfacecolor=PAPER if mark.hollow else mark.colour,
                **placing,
            )
        case Tiles():
            pixels = [[to_rgb(colour) for colour in row] for row in mark.colours]
            axes.imshow(pixels, aspect="auto", interpolation="nearest", zorder=layer)
        case Label():
            axes.text(
                mark.x,
                mark.y,
                printable(mark.text),
                horizontalalignment=_ALIGNMENT[mark.anchor],
                verticalalignment="center",
                fontweight="bold" if mark.bold else "normal",
                **_lettering(mark.colour, mark.size),
                **placing,
            )
