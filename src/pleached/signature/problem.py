"""The data as the search sees them, and the rows that each fit trains on."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pleached.resampling.encoding import Encoder
from pleached.resampling.study import Study
from pleached.runtime.arrays import Codes, Floats
from pleached.sparse_svm.path import positive_classes

# A path's cost grows with the square of its rows, and there is one path for each rule.
_MAX_ROWS_FOR_ONE_RULE = 4_000
_MAX_CELLS = 2_500_000
# Each rule's path takes time in proportion to the cells.
_MAX_CELLS_OF_ALL_RULES = 10_000_000
_MIN_COLUMNS = 500
_CELLS_PER_BLOCK = 2**20
_MIN_COLUMNS_PER_BLOCK = 16


class Sample(NamedTuple):
    """Distinct rows, and how often each was drawn."""

    rows: Codes
    counts: Codes


@dataclass(frozen=True, eq=False)
class Problem(Study):
    """A study, and the limits of the search. `max_features` is the longest signature allowed."""

    max_features: int | None = None

    @property
    def rules(self) -> range:
        """The class that each rule speaks for."""
        return positive_classes(self.n_classes)

    @property
    def max_rows(self) -> int:
        """The most rows that one fit trains on."""
        return int(_MAX_ROWS_FOR_ONE_RULE / np.sqrt(len(self.rules)))

    @property
    def shortlist_width(self) -> int | None:
        """How many encoded columns a fit gets to see, or `None` if it sees them all."""
        most_cells = min(_MAX_CELLS, _MAX_CELLS_OF_ALL_RULES // len(self.rules))
        width = max(_MIN_COLUMNS, most_cells // min(len(self.labels), self.max_rows))
        return width if self.widths.sum() > width else None

    def shortlist(self, sample: Sample) -> Codes:
        """The features that a fit on this sample gets to see, and then the covariates."""
        if (width := self.shortlist_width) is None:
            return np.arange(self.table.n_columns)
        strongest = self.strongest(np.repeat(*sample), width, width)
        return np.concatenate([np.sort(strongest), self.covariates])

    def class_weights(self, rows: Codes) -> Floats:
        """For each class, what one of `rows` must weigh for all classes to count alike."""
        counts = np.bincount(self.labels[rows], minlength=self.n_classes)
        return len(rows) / (np.count_nonzero(counts) * np.maximum(counts, 1))

    def thin(self, rows: Codes, most: int, rng: np.random.Generator) -> Codes:
        """At most `most` of `rows`, ascending. Only the commonest classes lose any."""
        if len(rows) <= most:
            return rows
        shuffled = rng.permutation(rows)
        by_class = shuffled[np.argsort(self.labels[shuffled], kind="stable")]
        labels = self.labels[by_class]
        rank_in_class = np.arange(len(rows)) - labels.searchsorted(labels)
        return np.sort(by_class[np.argsort(rank_in_class, kind="stable")[:most]])

    def draw(self, rows: Codes, rng: np.random.Generator) -> Sample:
        """What one fit trains on, out of `rows`, which may repeat."""
        return Sample(*np.unique(self.thin(rows, self.max_rows, rng), return_counts=True))

    def encode(self, rows: Codes, columns: Codes) -> tuple[Encoder, Floats]:
        """Learn the encoding of some columns on `rows`, and apply it to them."""
        cells = self.cells(rows, columns)
        encoder = Encoder.fit(cells, self.n_levels[columns])
        return replace(encoder, source=columns[encoder.source]), encoder.transform(cells)

    def apply(self, encoder: Encoder, rows: Codes) -> Floats:
        """Encode `rows`, reading only the columns that `encoder` uses."""
        columns, source = np.unique(encoder.source, return_inverse=True)
        local = replace(encoder, source=source)
        return local.transform(self.cells(rows, columns))

    def blocks(self) -> list[Codes]:
        """The features, in runs small enough to be encoded at once."""
        width = max(_MIN_COLUMNS_PER_BLOCK, _CELLS_PER_BLOCK // len(self.labels))
        block_numbers = self.widths.cumsum() // width
        return np.split(np.arange(self.n_features), np.flatnonzero(np.diff(block_numbers)) + 1)


def take_terms(encoder: Encoder, terms: Codes) -> Encoder:
    """The encoder of some of the encoded columns."""
    return Encoder(*(np.take(part, terms, axis=-1) for part in vars(encoder).values()))
