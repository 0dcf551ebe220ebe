"""A group's stored cells, or a dose grid's wells, as arrays with a dimension for each member."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pleached.runtime.arrays import Floats

MIN_IN_A_CELL = 5

_MAX_SLICES = 9
# For the first drug to the fourth: two lie along a heat map, and the others multiply its rows.
_MAX_DOSES = (24, 24, 4, 2)


@dataclass(frozen=True, eq=False)
class CellGrid:
    """Arrays with one dimension for each member of a group.

    Attributes:
        labels: For each member, what each of its parts is called.
        fewest: A cell with a smaller count is too noisy to be coloured.
        headings: What the observed values, the expected ones and their difference are called.
    """

    names: Sequence[object]
    labels: Sequence[Sequence[str]]
    counts: Floats
    observed: Floats
    expected: Floats
    measure: str
    is_share: bool = False
    fewest: int = MIN_IN_A_CELL
    headings: tuple[str, str, str] = ("Observed", "Expected", "Difference")

    @classmethod
    def of_cells(cls, cells: dict[str, Any]) -> Self:
        labels = [axis["labels"] for axis in cells["axes"]]
        counts, observed, expected = (
            np.array(cells[name], float).reshape([len(parts) for parts in labels])
            for name in ("counts", "observed", "expected")
        )
        names = [axis["feature"] for axis in cells["axes"]]
        is_share = cells["odds_ratios"] is not None
        return cls(names, labels, counts, observed, expected, cells["measure"], is_share)

    @classmethod
    def of_wells(cls, wells: dict[str, Any]) -> Self:
        """Where a drug has too many doses to draw, some spread over its range are kept."""
        doses = np.array(wells["doses"], float).T
        is_kept = np.ones(doses.shape[1], bool)
        for line, most in zip(doses, _MAX_DOSES, strict=False):
            is_kept &= np.isin(line, _thinned_levels(np.unique(line[is_kept]), most))
        levels = [np.unique(line) for line in doses[:, is_kept]]
        places = tuple(map(np.searchsorted, levels, doses[:, is_kept]))
        observed, expected = np.full((2, *map(len, levels)), np.nan)
        observed[places] = np.array(wells["observed"], float)[is_kept]
        expected[places] = np.array(wells["expected"], float)[is_kept]
        counts = np.isfinite(observed).astype(float)
        labels = [[f"{dose:.3g}" for dose in line] for line in levels]
        return cls(
            wells["features"],
            labels,
            counts,
            observed,
            expected,
            measure="% inhibition",
            fewest=1,
            headings=("Observed", "Bliss expectation", "Excess"),
        )

    @property
    def is_sound(self) -> NDArray[np.bool_]:
        return self.counts >= min(self.fewest, self.counts.max())

    def finest_first(self) -> Self:
        """The two members with the most parts go on the heat maps' own axes."""
        order = sorted(range(len(self.names)), key=lambda member: -len(self.labels[member]))
        return replace(
            self,
            names=[self.names[member] for member in order],
            labels=[self.labels[member] for member in order],
            counts=self.counts.transpose(order),
            observed=self.observed.transpose(order),
            expected=self.expected.transpose(order),
        )

    def slices(self) -> list[tuple[int, ...]]:
        """The combinations of the further members that hold the most samples, in their order."""
        sizes = self.counts.sum(axis=(0, 1))
        held = [place for place in np.ndindex(sizes.shape) if sizes[place]]
        return sorted(sorted(held, key=lambda place: -sizes[place])[:_MAX_SLICES])


def _thinned_levels(levels: Floats, most: int) -> Floats:
    return levels[np.unique(np.linspace(0, len(levels) - 1, most).round().astype(int))]
