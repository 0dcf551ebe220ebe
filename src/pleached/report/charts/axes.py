"""Axes with round ticks, and making text fit without a font at hand."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import accumulate
from math import ceil, floor, log10
from unicodedata import east_asian_width

from pleached.report.charts.model import TICK_GAP, TYPE_SIZE, Axis, Tick
from pleached.report.text import printable

_NARROW = frozenset(" !'(),-./:;I[\\]`fijlrt|")
_BROAD = frozenset("%@MWmw…—")
_MAX_STEPS = 5
_ROUNDING = 1e-9
_UPENDED_ROOM = 80


def _ems(character: str) -> float:
    """A little more than the character takes in Helvetica."""
    if character in _NARROW:
        return 0.32
    if character in _BROAD or east_asian_width(character) in "WF":
        return 1.0
    return 0.74 if character.isupper() or not character.isascii() else 0.58


def width_of(text: str, size: float = TYPE_SIZE) -> float:
    return size * sum(map(_ems, text))


def widest(texts: Iterable[str]) -> float:
    return max(map(width_of, texts), default=0)


def fitted(name: object, room: float, size: float = TYPE_SIZE) -> str:
    """A user's name as one printable line. A long one loses its middle: names differ at an end."""
    text = printable(str(name))
    if width_of(text, size) <= room:
        return text
    half = (room / size - 1) / 2
    head = bisect_right(list(accumulate(map(_ems, text))), half)
    tail = bisect_right(list(accumulate(map(_ems, reversed(text)))), half)
    return f"{text[:head]}…{text[len(text) - tail :]}"


def short_number(value: float, digits: int = 3) -> str:
    """Significant digits in as few characters as can be read: 0.25, 12.5, 250k."""
    rounded = float(f"{value:.{digits}g}")
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if size <= abs(rounded) < 1e3 * size:
            return f"{rounded / size:g}{suffix}".replace("-", "−")
    return f"{rounded + 0.0:g}".replace("-", "−")


_tick_number = partial(short_number, digits=6)


def short_percent(share: float) -> str:
    return short_number(100 * share) + "%"


def linear_axis(
    values: Iterable[float], title: str = "", text: Callable[[float], str] = _tick_number
) -> Axis:
    """From the round number below the values to the one above them."""
    values = list(values)
    low, high = min(values), max(values)
    least_step = (high - low or abs(high) or 0.1) / (_MAX_STEPS + _ROUNDING)
    magnitude = 10.0 ** floor(log10(least_step))
    step = next(n * magnitude for n in (1, 2, 5, 10) if n * magnitude >= least_step)
    first = floor(low / step + _ROUNDING)
    last = max(ceil(high / step - _ROUNDING), first + 1)
    ticks = [Tick(n * step, text(n * step)) for n in range(first, last + 1)]
    return Axis(first * step, last * step, ticks, title, ruled=True)


def log_axis(values: Sequence[float], title: str = "", max_ticks: int = 8) -> Axis:
    """Just past the values, with ticks at powers of ten, and between them if there is room."""
    low, high = min(values) / 1.15, max(values) * 1.15
    powers = range(floor(log10(low)), ceil(log10(high)) + 1)
    for multiples in ((1, 2, 5), (1, 3), (1,)):
        places = [multiple * 10.0**power for power in powers for multiple in multiples]
        ticks = [Tick(place, short_number(place)) for place in places if low <= place <= high]
        if len(ticks) <= max_ticks:
            break
    return Axis(low, high, ticks, title, log=True)


def names_downwards(names: Sequence[object], room: float, title: str = "") -> Axis:
    """One row for each name, the first at the top. `room` is the width of a name."""
    ticks = [Tick(row, fitted(name, room)) for row, name in enumerate(names)]
    return Axis(len(names) - 0.5, -0.5, ticks, title)


def names_across(ticks: Sequence[Tick], count: int, width: float, title: str = "") -> Axis:
    """`count` columns in `width` pixels. The ticks read upwards if they would not fit level."""
    ticks = [Tick(value, fitted(text, _UPENDED_ROOM)) for value, text in ticks]
    pitch = width / count
    upended = widest(tick.text for tick in ticks) > pitch - 2
    return Axis(-0.5, count - 0.5, thinned(ticks, pitch), title, upended=upended)


def thinned(ticks: Sequence[Tick], pitch: float) -> Sequence[Tick]:
    """Every tick, or every second one and so on, so that lines of text do not touch."""
    return ticks[:: ceil((TYPE_SIZE + 1) / pitch)]


def room_below(axis: Axis) -> float:
    """The height that a horizontal axis's ticks and title take."""
    depth = widest(tick.text for tick in axis.ticks) if axis.upended else TYPE_SIZE
    return TICK_GAP + depth + (2 * TYPE_SIZE if axis.title else 0)


def room_beside(axis: Axis) -> float:
    """The width that a vertical axis's ticks and title take."""
    width = widest(tick.text for tick in axis.ticks)
    return TICK_GAP + width + (2 * TYPE_SIZE if axis.title else TICK_GAP)
