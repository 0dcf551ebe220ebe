"""Blocks: each combination's wells on a grid, with its drugs' own wells along the edges."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pleached.runtime.arrays import Floats
from pleached.synergy.screen import Codes


@dataclass(frozen=True)
class Combination:
    """Some drugs, as indices into the screen's, and a row of the screen that holds them."""

    drugs: tuple[int, ...]
    row: int


@dataclass(frozen=True, eq=False)
class Block:
    """One combination in one cell line, on one plate.

    Attributes:
        doses: For each drug, those in its mixtures, rising, and then any that it has only alone.
        n_mixed: How many of each drug's doses are in mixtures.
        survival: An axis for each drug, with 0 for none of it and then its `doses`; NaN where
            there is no well.
        counts: The readings behind each of those.
        other_baselines: For each drug whose own wells were measured against other untreated wells
            than the mixtures, how many readings those are worth; otherwise infinity.
        n_copies: Where the mixtures have replicates but each untreated and single-drug value is
            copied into several rows, how many; otherwise 1.
    """

    combination: Combination
    doses: list[list[float]]
    n_mixed: tuple[int, ...]
    survival: Floats
    counts: Floats
    other_baselines: list[float]
    n_copies: float


@dataclass(frozen=True, eq=False)
class Stack:
    """Blocks of one shape. Each array is a `Block`'s, behind an axis for the blocks."""

    numbers: Codes
    doses: list[Floats]
    n_mixed: tuple[int, ...]
    survival: Floats
    counts: Floats
    other_baselines: Floats
    n_copies: Floats

    @classmethod
    def of(cls, blocks: Sequence[Block], numbers: Sequence[int]) -> Self:
        chosen = [blocks[number] for number in numbers]
        return cls(
            np.array(numbers),
            [np.array(each) for each in zip(*(block.doses for block in chosen), strict=True)],
            chosen[0].n_mixed,
            np.stack([block.survival for block in chosen]),
            np.stack([block.counts for block in chosen]),
            np.array([block.other_baselines for block in chosen]),
            np.array([block.n_copies for block in chosen]),
        )

    @property
    def drugs(self) -> range:
        return range(len(self.n_mixed))

    @property
    def untreated_counts(self) -> Floats:
        return self.counts.reshape(len(self.numbers), -1)[:, 0]

    def part(self, values: Floats, drugs: Sequence[int]) -> Floats:
        """The wells that hold just these drugs, shaped to broadcast against the full mixtures."""
        cuts = (slice(1, n + 1) if d in drugs else slice(1) for d, n in enumerate(self.n_mixed))
        return values[:, *cuts]

    def alone(self, values: Floats, drug: int) -> Floats:
        """(blocks, doses): one drug's own wells, at all of its doses."""
        return values[:, *(slice(1, None) if other == drug else 0 for other in self.drugs)]
