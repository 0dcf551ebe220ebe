"""What the analysis of a screen returns. The fields' names are the keys of `results.json`.

Excesses and responses are in percentage points of inhibition.
"""

from collections.abc import Hashable
from dataclasses import dataclass

from pleached.runtime.arrays import Floats


@dataclass(frozen=True)
class Region:
    """The doses at which a block departs most clearly from the reference in one direction.

    Attributes:
        doses: For each drug, the lowest and the highest.
        excess: The mean there. As the region was picked for it, it tends to be too large.
    """

    direction: str
    doses: list[tuple[float, float]]
    excess: float


@dataclass(frozen=True)
class Curve:
    """A Hill curve of one drug alone, from no inhibition up to `max_inhibition`."""

    ec50: float
    slope: float
    max_inhibition: float
    fits: bool


@dataclass(frozen=True)
class BlockResult:
    """One combination of drugs in one cell line.

    Attributes:
        block: The table's label for it, or else its number.
        units: Of each drug's doses, where the table gives them.
        direction: "synergy", "antagonism" or "mixed", and `None` unless it is confirmed.
        excess: By reference, the mean over the mixtures; `None` where a model lacks its curves.
            Three or four drugs also have "beyond_parts", which is what they are tested on.
        intervals: Of each of those, at 95%.
        regions: One for each direction that is confirmed.
        n_wells: How many different mixtures it has.
        not_tested: Why it has no q-value.
    """

    block: str
    drugs: tuple[Hashable, ...]
    units: tuple[str | None, ...]
    cell_line: str | None
    plate: str | None
    condition: str | None
    confirmed: bool
    q_value: float | None
    p_value: float | None
    direction: str | None
    excess: dict[str, float | None]
    intervals: dict[str, tuple[float, float] | None]
    regions: tuple[Region, ...]
    curves: tuple[Curve, ...]
    n_wells: int
    not_tested: str | None


@dataclass(frozen=True)
class LeftOutBlock:
    block: str
    drugs: tuple[Hashable, ...]
    cell_line: str | None
    plate: str | None
    condition: str | None
    reason: str


@dataclass(frozen=True, eq=False)
class SingleDrug:
    """One drug's own wells."""

    doses: Floats
    observed: Floats


@dataclass(frozen=True, eq=False)
class Surface:
    """One block's mixtures, well by well.

    Attributes:
        doses: (wells, drugs)
        expected: Under the reference that was tested, or Bliss's if that lacks its curves.
        excess: By reference.
    """

    doses: Floats
    replicates: list[int]
    observed: Floats
    expected: Floats
    excess: dict[str, Floats]
    alone: list[SingleDrug]


@dataclass(frozen=True, eq=False)
class Synergy:
    """A whole screen.

    Attributes:
        blocks: Confirmed synergy by its size, then antagonism, then the rest by their evidence.
        surfaces: Those of the leading blocks, in the same order.
        noise: The standard deviation of a reading without drug, in the middle block.
    """

    reference: str
    fdr: float
    readout: str
    blocks: tuple[BlockResult, ...]
    left_out: tuple[LeftOutBlock, ...]
    surfaces: tuple[Surface, ...]
    noise: float | None
    notes: tuple[str, ...]
