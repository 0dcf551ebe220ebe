"""Distances between rows, and from them neighbours for every k and windows for every width."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pleached.learners.kernels.similarities import (
    average_nearest,
    count_votes,
    log_window_sums,
    to_squared_distances,
)
from pleached.learners.learner import (
    Fitted,
    Setting,
    TrainingSet,
    values_of,
)
from pleached.runtime.arrays import Codes, Floats, Singles

# A block should stay in the cache, yet have rows enough for BLAS to be quick.
_BLOCK_CELLS = 2**18
_MIN_ROWS_PER_BLOCK = 128


@dataclass(frozen=True, eq=False)
class Pairwise:
    """Training rows, sorted by class, to be set against each other or against new rows.

    Products are in the single precision that libsvm keeps too. Distances are in double, so that
    rows which are equally far can be known as such.

    Attributes:
        starts: Class c has the rows `starts[c]` up to `starts[c + 1]`.
        norms: The rows' squared lengths.
    """

    rows: Floats
    starts: Codes
    norms: Floats

    @classmethod
    def of(cls, rows: Floats, labels: Codes | None = None) -> Self:
        """Without labels the rows are one class, and keep their order."""
        labels = np.zeros(len(rows), np.intp) if labels is None else labels
        rows = rows[np.argsort(labels, kind="stable")]
        return cls(rows, np.concatenate([[0], np.bincount(labels).cumsum()]), squared_norms(rows))

    def gram(self) -> Singles:
        rows = self.rows.astype(np.float32)
        # A copy, since NumPy's path for a matrix times its own transpose mirrors it slowly.
        return rows @ rows.copy().T

    def products(self, new: Floats) -> Iterator[tuple[Singles, Floats]]:
        """Each block of new rows' products with the training rows, and their squared lengths."""
        rows = self.rows.astype(np.float32)
        for block in self._blocks(new):
            yield block.astype(np.float32) @ rows.T, squared_norms(block)

    def distances(self, new: Floats) -> Iterator[Floats]:
        """Each block's squared distances to the training rows."""
        for block in self._blocks(new):
            distances = block @ self.rows.T
            to_squared_distances(distances, squared_norms(block), self.norms)
            yield distances

    def _blocks(self, new: Floats) -> Iterator[Floats]:
        step = max(_MIN_ROWS_PER_BLOCK, _BLOCK_CELLS // len(self.rows))
        return (new[start : start + step] for start in range(0, len(new), step))


def squared_norms(rows: Floats) -> Floats:
    return np.einsum("ij,ij->i", rows, rows)


def pairwise_of(training: TrainingSet) -> Pairwise:
    return training.once("pairwise", lambda: Pairwise.of(training.encoded, training.outcome.values))


@dataclass(frozen=True, eq=False)
class Neighbours:
    """The log of each class's votes plus a half. Every row tied with the k-th nearest votes."""

    pairwise: Pairwise
    ks: Codes

    def scores(self, rows: Floats) -> Floats:
        starts, blocks = self.pairwise.starts, self.pairwise.distances(rows)
        votes = [count_votes(block, starts, self.ks, self.ks.max()) for block in blocks]
        return np.log(np.concatenate(votes, axis=1) + 0.5)


def fit_neighbours(training: TrainingSet, settings: Sequence[Setting]) -> Fitted:
    ks = np.minimum(values_of(settings, "k"), len(training.values))
    return Neighbours(pairwise_of(training), ks)


@dataclass(frozen=True, eq=False)
class NeighbourMeans:
    """The mean outcome of the rows that are no further than the k-th nearest."""

    pairwise: Pairwise
    values: Floats
    ks: Codes

    def scores(self, rows: Floats) -> Floats:
        blocks = self.pairwise.distances(rows)
        means = [average_nearest(block, self.values, self.ks, self.ks.max()) for block in blocks]
        return np.concatenate(means, axis=1)[:, :, None]


def fit_neighbour_means(training: TrainingSet, settings: Sequence[Setting]) -> Fitted:
    ks = np.minimum(values_of(settings, "k"), len(training.values))
    return NeighbourMeans(Pairwise.of(training.encoded), training.outcome.values, ks)


@dataclass(frozen=True, eq=False)
class Windows:
    """Each class's sum of Gaussians, in logs. The prior cancels its size, and hᵖ is common."""

    pairwise: Pairwise
    widths: Floats

    def scores(self, rows: Floats) -> Floats:
        sums, starts = [], self.pairwise.starts
        for block in self.pairwise.distances(rows):
            nearest = np.minimum.reduceat(block, starts[:-1], axis=1)
            sums.append(log_window_sums(block, nearest, starts, self.widths))
        return np.concatenate(sums, axis=1)


def fit_windows(training: TrainingSet, settings: Sequence[Setting]) -> Fitted:
    """`width` is h as a share of the training rows' root-mean-square distance from their centre."""
    pairwise = pairwise_of(training)
    radius = np.sqrt(pairwise.norms.mean()) or 1.0
    return Windows(pairwise, radius * np.array(values_of(settings, "width")))
