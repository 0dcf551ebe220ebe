"""What a chart is made of. Marks are placed in their panel's units, and sizes are in pixels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple

INK, MUTED, FAINT, RULE, PAPER = "#1d2430", "#5b6472", "#a9b0ba", "#e4e7eb", "#ffffff"
NO_DATA = "#d5d8dd"

# Okabe and Ito's palette, with its yellow darkened so that a thin line shows on white.
BLUE, VERMILION, GREEN = "#0072b2", "#d55e00", "#009e73"
SERIES = (BLUE, VERMILION, GREEN, "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#9c9400")

# Each runs steadily from light to dark, or does so from its middle outwards.
AMOUNT = ("#f5f9f3", "#c5e5d3", "#6dbcbf", "#2a7fab", "#173a78")
DEPARTURE = ("#1b5c9e", "#8bbbdc", "#f9f9f7", "#f2b277", "#b04600")

_SHADES = 40
_DARK = 140
# One width for all: legible on a phone, and two abreast on a desk or on paper.
WIDTH = 440
TYPE_SIZE = 11
TICK_GAP = 5

Anchor = Literal["start", "middle", "end"]


@dataclass(frozen=True)
class Ramp:
    """Colours for the values from `low` to `high`; those beyond get the colour of the end."""

    low: float
    high: float
    stops: tuple[str, ...] = AMOUNT

    @classmethod
    def around_zero(cls, reach: float) -> "Ramp":
        return cls(-reach, reach, DEPARTURE)

    @property
    def shades(self) -> list[str]:
        return _shades(self.stops)

    def __call__(self, value: float | None) -> str:
        if value is None:
            return NO_DATA
        share = (value - self.low) / (self.high - self.low) if self.high > self.low else 0.5
        return self.shades[round(min(max(share, 0), 1) * _SHADES)]


def ink_on(colour: str) -> str:
    """The colour of text that can be read against `colour`."""
    red, green, blue = _channels(colour)
    return PAPER if 0.3 * red + 0.59 * green + 0.11 * blue < _DARK else INK


@cache
def _shades(stops: tuple[str, ...]) -> list[str]:
    shades = []
    for step in range(_SHADES + 1):
        place = step / _SHADES * (len(stops) - 1)
        before = min(int(place), len(stops) - 2)
        pairs = zip(_channels(stops[before]), _channels(stops[before + 1]), strict=True)
        shades.append("#" + bytes(round(a + (b - a) * (place - before)) for a, b in pairs).hex())
    return shades


def _channels(colour: str) -> bytes:
    return bytes.fromhex(colour[1:])


@dataclass(frozen=True)
class Line:
    xs: Sequence[float]
    ys: Sequence[float]
    colour: str
    width: float = 1.8
    dashed: bool = False


@dataclass(frozen=True)
class Dots:
    xs: Sequence[float]
    ys: Sequence[float]
    colour: str
    radius: float = 3.5
    hollow: bool = False


@dataclass(frozen=True)
class Tiles:
    """Unit squares from the origin: `colours[row][column]` has its centre at (column, row)."""

    colours: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Label:
    """Text whose middle is at the height `y`."""

    x: float
    y: float
    text: str
    anchor: Anchor = "start"
    colour: str = INK
    size: float = TYPE_SIZE
    bold: bool = False


Mark = Line | Dots | Tiles | Label


class Tick(NamedTuple):
    value: float
    text: str


@dataclass(frozen=True)
class Axis:
    """One direction of a panel.

    Attributes:
        start: The value at the left, or at the bottom.
        stop: The value at the right, or at the top.
        ruled: Whether a faint line crosses the panel at each tick.
        upended: Whether the ticks' text reads upwards, for want of room.
    """

    start: float
    stop: float
    ticks: Sequence[Tick] = ()
    title: str = ""
    log: bool = False
    ruled: bool = False
    upended: bool = False


class Box(NamedTuple):
    """Measured from the chart's top left corner."""

    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height


@dataclass(frozen=True)
class Panel:
    box: Box
    x: Axis
    y: Axis
    marks: Sequence[Mark]


@dataclass(frozen=True)
class Chart:
    """Panels, and `notes`: marks such as headings and keys, placed in the chart's own pixels."""

    height: float
    panels: Sequence[Panel]
    notes: Sequence[Mark] = ()

    @property
    def overlay(self) -> Panel:
        box = Box(0, 0, WIDTH, self.height)
        return Panel(box, Axis(0, WIDTH), Axis(self.height, 0), self.notes)
