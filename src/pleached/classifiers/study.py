"""A dataset laid out for many fits, each on some of its rows and its strongest features."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from pleached.classifiers.kernels.cells import copy_cells
from pleached.classifiers.ranking import Ranker, matrices_of, strongest_first
from pleached.dataset.dataset import Dataset
from pleached.dataset.table import Table
from pleached.runtime.arrays import Codes, Floats
from pleached.runtime.memory import require_memory
from pleached.validation.encoding import count_levels, encoded_widths


@dataclass(frozen=True, eq=False)
class Study:
    """What the comparison and the search for a signature both start from.

    Attributes:
        table: The features, then the covariates, stored row by row.
        n_features: How many of its columns are features.
        n_levels: For each column, its number of levels if it is nominal, and otherwise 0.
        labels: Class codes.
        units: Codes shared by rows that stay in one fold, or `None`.
    """

    table: Table
    n_features: int
    n_levels: Codes
    ranker: Ranker
    labels: Codes
    n_classes: int
    units: Codes | None

    @classmethod
    def of(cls, dataset: Dataset, **others: Any) -> Self:
        """`others` are a subclass's own fields."""
        table = dataset.features.beside(dataset.covariates)
        matrices = table.numbers, table.genotypes
        n_copied = sum(matrix.nbytes for matrix in matrices if not matrix.flags.c_contiguous)
        require_memory(n_copied, "Resampling these data", "give fewer features")
        table = Table(
            table.columns,
            np.ascontiguousarray(table.numbers),
            np.ascontiguousarray(table.genotypes),
        )
        return cls(
            table=table,
            n_features=dataset.features.n_columns,
            n_levels=count_levels(table),
            ranker=Ranker(table),
            labels=dataset.outcome.values.astype(np.intp),
            n_classes=len(dataset.outcome.classes),
            units=dataset.units,
            **others,
        )

    @property
    def covariates(self) -> Codes:
        return np.arange(self.n_features, self.table.n_columns)

    @property
    def widths(self) -> Codes:
        """The most columns that each feature is encoded as."""
        return encoded_widths(self.n_levels[: self.n_features])

    def units_of(self, rows: Codes) -> Codes | None:
        return None if self.units is None else self.units[rows]

    def strongest(self, rows: Codes, most_features: int, most_columns: int) -> Codes:
        """The features that tell these rows' classes apart best, in that order."""
        evidence = self.ranker.evidence(rows, self.labels)[: self.n_features]
        ranking = strongest_first(evidence, most_features)
        return ranking[encoded_widths(self.n_levels[ranking]).cumsum() <= most_columns]

    def cells(self, rows: Codes, columns: Codes) -> Floats:
        """Part of the table in C order, NaN where missing."""
        cells = np.empty((len(rows), len(columns)))
        for is_held, matrix, missing in matrices_of(self.table):
            places = np.flatnonzero(is_held[columns])
            copy_cells(matrix, missing, rows, self.table.slots[columns[places]], places, cells)
        return cells
