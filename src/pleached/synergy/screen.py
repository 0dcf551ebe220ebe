"""A drug screen, row by row: each reading's drugs, doses and response, and where it was made."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from pleached.dataset.dataset import Dataset
from pleached.runtime.arrays import Floats

Codes = NDArray[np.intp]

NO_DRUG = -1


@dataclass(frozen=True)
class Drug:
    name: Hashable
    unit: str | None = None


@dataclass(frozen=True, eq=False)
class Labels:
    """Each row's code, and what each code stands for."""

    codes: Codes
    levels: Sequence[str]


@dataclass(frozen=True, eq=False)
class Screen:
    """The rows that have their doses and a response.

    Attributes:
        dataset: The doses and the response as a table, with the notes on reading it.
        drugs: Every drug of the screen.
        slots: (rows, drugs named in a row) indices into `drugs`, or `NO_DRUG`.
        doses: The same shape, each in its drug's unit.
        labels: Those of "block", "plate", "cell_line" and "condition" that the table gives.
        untreated: What untreated wells read, where the layout says so and lists none.
        names_drugs: Whether the rows name their drugs. If not, each drug has a column.
    """

    dataset: Dataset
    drugs: Sequence[Drug]
    slots: Codes
    doses: Floats
    labels: dict[str, Labels] = field(default_factory=dict)
    untreated: float | None = None
    names_drugs: bool = False

    @property
    def response(self) -> Floats:
        return np.asarray(self.dataset.outcome.values, np.float64)


def crossed(*keys: NDArray) -> Codes:
    """A code for each distinct combination of the keys, rising with the first, then the next."""
    codes, size = np.zeros(len(keys[0]), np.intp), 1
    for key in keys:
        levels, places = np.unique(key, return_inverse=True)
        if size * len(levels) > 2**62:
            codes, size = np.unique(codes, return_inverse=True)[1], len(codes)
        codes, size = codes * len(levels) + places, size * len(levels)
    return np.unique(codes, return_inverse=True)[1]


def first_rows_of(codes: Codes) -> Codes:
    """The first row that has each of the codes 0, 1, …"""
    return np.unique(codes, return_index=True)[1]
