"""A group's rows, divided into cells: for its picture, and for the rule that sums it up."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np
from numpy.typing import NDArray

from pleached.dataset.table import Kind
from pleached.dataset.targets import REFERENCES
from pleached.glm.design import totals_by
from pleached.interactions.columns.feature import Factor, Feature, Shape
from pleached.interactions.results import CellAxis, Cells
from pleached.runtime.arrays import Array, Floats
from pleached.runtime.errors import listed

_FEW_VALUES = 3
_MAX_LEVELS = 8
_PRIOR_ROWS = 20
Z_95 = 1.959964


def name_of(feature: Feature) -> str:
    name = feature.column.name
    return name if isinstance(name, str) else f"column {name}"


def number(value: float) -> str:
    """Three significant digits, and no exponent for everyday sizes."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:z.3g}"


def value_label(feature: Feature, place: int) -> str:
    value, levels = feature.distinct[place], feature.column.levels
    return f"{value:z.10g}" if feature.column.kind is Kind.NUMERIC else levels[int(value)]


def cut_label(feature: Feature, cut: int) -> str:
    """The shortest number that separates the first `cut` distinct values from the rest."""
    below, above = feature.distinct[cut - 1 : cut + 1]
    for digits in range(1, 18):
        for near in (below, (below + above) / 2):
            if below <= (rounded := float(f"{near:.{digits}g}")) < above:
                return f"{rounded:z.15g}"
    return str(below)


def describe_values(feature: Feature, places: np.ndarray) -> str:
    """Some of a feature's distinct values as a predicate: "is AA or AG", "> 60"."""
    first, last = int(places[0]), int(places[-1])
    if len(places) == 1 or (feature.column.kind is not Kind.NUMERIC and len(places) <= _FEW_VALUES):
        return "is " + " or ".join(value_label(feature, place) for place in places)
    if last - first >= len(places) or feature.is_nominal:
        others = np.setdiff1d(np.arange(feature.n_distinct), places)
        if len(others) <= _FEW_VALUES:
            return "is not " + " or ".join(value_label(feature, place) for place in others)
        return "is one of " + listed((value_label(feature, place) for place in places), 4)
    if feature.column.kind is not Kind.NUMERIC:
        return f"is {value_label(feature, first)} to {value_label(feature, last)}"
    if first == 0:
        return f"≤ {cut_label(feature, last + 1)}" if last + 1 < feature.n_distinct else "is known"
    if last == feature.n_distinct - 1:
        return f"> {cut_label(feature, first)}"
    return f"is {cut_label(feature, first)} to {cut_label(feature, last + 1)}"


def all_of(conditions: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(conditions[:-1]), conditions[-1]]))


def usual_order(feature: Feature) -> Array:
    """Keys that put a control first. A nominal feature's own order is that of the outcome."""
    if not feature.is_nominal:
        return feature.distinct
    labels = [value_label(feature, place).casefold() for place in range(feature.n_distinct)]
    return np.array([f"{label not in REFERENCES:d}{label}" for label in labels])


@dataclass(frozen=True, eq=False)
class Side:
    """One member, with the part that each of its distinct values falls in."""

    feature: Feature
    parts: NDArray[np.intp]

    @classmethod
    def in_parts(cls, feature: Feature, count: int) -> "Side":
        """About equal parts; or each value alone, if there are few."""
        places = np.arange(feature.n_distinct)
        if feature.n_distinct <= max(count, _MAX_LEVELS if feature.is_nominal else 3):
            return cls(feature, places)
        cuts = np.unique(feature.cuts_at(np.arange(1, count) / count))
        return cls(feature, np.searchsorted(cuts, places, side="right"))

    @classmethod
    def of_factor(cls, feature: Feature, factor: Factor) -> "Side":
        """The division that suits the shape in which the group was found."""
        places = np.arange(feature.n_distinct)
        if factor.shape is Shape.ABOVE:
            return cls(feature, (places >= factor.parameter).astype(np.intp))
        if factor.shape in (Shape.LEVEL, Shape.SET):
            is_inside = feature.contrast_table(factor.shape, factor.parameter)[0] > 0
            return cls(feature, is_inside.astype(np.intp))
        return cls.in_parts(feature, 2 if factor.parameter == 1 else 3)

    @property
    def n_parts(self) -> int:
        return int(self.parts.max()) + 1

    def predicate(self, part: int) -> str:
        return describe_values(self.feature, np.flatnonzero(self.parts == part))

    def condition(self, part: int) -> str:
        return f"{name_of(self.feature)} {self.predicate(part)}"


@dataclass(frozen=True, eq=False)
class Grid:
    """A group's cells.

    Attributes:
        y: The outcome, or whether each row is of the class concerned.
        subject: What `y` is called in a sentence.
        exposure: For events, what each row would expect if all had one hazard. A cell's mean is
            then its events over those.
    """

    sides: Sequence[Side]
    y: Floats
    subject: str
    is_share: bool
    exposure: Floats | None = None

    @cached_property
    def _shape(self) -> tuple[int, ...]:
        return tuple(side.n_parts for side in self.sides)

    @cached_property
    def _cells(self) -> NDArray[np.intp]:
        """Each row's cell; one past the last where a member is missing."""
        parts = [np.r_[side.parts, -1][side.feature.codes] for side in self.sides]
        cells = np.ravel_multi_index(parts, self._shape, mode="clip")
        return np.where(np.min(parts, axis=0) < 0, np.prod(self._shape), cells)

    def _totals(self, values: Floats) -> Floats:
        return totals_by(self._cells, values, prod(self._shape) + 1)[:-1]

    @cached_property
    def _counts(self) -> Floats:
        return self._totals(np.ones(len(self.y)))

    @cached_property
    def _sizes(self) -> Floats:
        return self._counts if self.exposure is None else self._totals(self.exposure)

    def picture(self, names: tuple[Hashable, ...], expected: Floats) -> Cells:
        counts, totals = self._counts, self._totals(self.y)
        sizes = np.where(self._sizes > 0, self._sizes, np.nan)
        odds = (totals + 0.5) / (sizes - totals + 0.5) if self.is_share else None
        axes = (
            CellAxis(
                side.feature.column.name,
                tuple(side.predicate(part).removeprefix("is ") for part in range(side.n_parts)),
            )
            for side in self.sides
        )
        return Cells(
            names,
            tuple(axes),
            self.subject,
            tuple(counts.astype(int).tolist()),
            tuple((totals / sizes).tolist()),
            tuple((self._totals(expected) / sizes).tolist()),
            None if odds is None else tuple((odds / odds[counts.argmax()]).tolist()),
        )

    def rule(self) -> str:
        """The cell that stands out most from all other rows, as a sentence."""
        (cell, is_high), sizes, totals = self._outstanding(), self._sizes, self._totals(self.y)
        own = totals[cell] / (sizes[cell] or 1)
        rest = (totals.sum() - totals[cell]) / ((sizes.sum() - sizes[cell]) or 1)
        written = "{:.0%}".format if self.is_share else number
        sizes_text = f"{written(own)} against {written(rest)} elsewhere"
        if self.exposure is not None:
            sizes_text = f"{number(own)} times the average, against {number(rest)} elsewhere"
        extreme = "highest" if is_high else "lowest"
        return f"{self.subject} is {extreme} when {self._condition(cell)}: {sizes_text}"

    def members(self, most: int) -> dict[str, NDArray[np.bool_]]:
        """Each cell's rows, by its condition. Of too many, the rule's cell and the rest."""
        if (n_cells := prod(self._shape)) <= most:
            return {self._condition(cell): self._cells == cell for cell in range(n_cells)}
        cell = self._outstanding()[0]
        is_inside = self._cells == cell
        return {self._condition(cell): is_inside, "the rest": ~is_inside & (self._cells < n_cells)}

    def _outstanding(self) -> tuple[int, bool]:
        """That cell, and whether it lies above the rest."""
        counts, sizes, totals = self._counts, self._sizes, self._totals(self.y)
        # Shrunk towards the mean, so that a cell of a few rows does not win by chance.
        departures = (totals - sizes * totals.sum() / (sizes.sum() or 1)) / (sizes + _PRIOR_ROWS)
        departures[counts < min(_PRIOR_ROWS / 2, counts.max())] = 0
        is_high = bool(departures.max() >= -0.8 * departures.min())
        return int(departures.argmax() if is_high else departures.argmin()), is_high

    def _condition(self, cell: int) -> str:
        parts = np.unravel_index(cell, self._shape)
        return all_of([side.condition(int(p)) for side, p in zip(self.sides, parts, strict=True)])
