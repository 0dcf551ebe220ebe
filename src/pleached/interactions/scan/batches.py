"""Cutting a scan into pieces of work, and collecting the best groups from them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from pleached.interactions.scan.leaders import TOPS_PER_BATCH, Leaders
from pleached.runtime.arrays import Array
from pleached.runtime.lanes import N_LANES

Scanner = Callable[[Array, Leaders], None]

# A scan keeps about this many groups, spread evenly so that one strong effect cannot fill the list.
_KEPT_IN_ALL = 8192
_KEPT_PER_BATCH = (8, 128)


class Ranked(NamedTuple):
    """Groups of one order, as (groups, order) members in rising order, and their evidence."""

    groups: Array
    evidence: Array

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def best(self, count: int) -> Array:
        """The best groups, and as many of the best whose top members all differ.

        One strong effect among linked features shows in hundreds of groups, which would otherwise
        leave no room for a second.
        """
        groups = self.groups[np.argsort(-self.evidence, kind="stable")]
        firsts = np.sort(np.unique(groups[:, -1], return_index=True)[1])
        return np.unique(np.concatenate([groups[:count], groups[firsts[:count]]]), axis=0)


def make_batches(n_features: int, order: int, first_top: int = 0) -> Array:
    """Batches that hold each group once, of those whose top member is `first_top` or above."""
    if order == 2:
        middles, starts = np.empty((1, 0), np.intp), np.array([first_top])
    else:
        inner = np.arange(1, n_features - 1)
        middles = (
            inner[:, None] if order == 3 else inner[np.transpose(np.triu_indices(len(inner), 1))]
        )
        starts = np.maximum(middles[:, -1] + 1, first_top)
    starts = starts[:, None] + np.arange(0, n_features, TOPS_PER_BATCH)
    lines, columns = np.nonzero(starts < n_features)
    starts = starts[lines, columns]
    stops = np.minimum(starts + TOPS_PER_BATCH, n_features)
    return np.ascontiguousarray(np.column_stack([starts, stops, middles[lines]]))


def count_groups(batches: Array) -> Array:
    """How many groups each batch holds."""
    starts, stops = batches[:, 0], batches[:, 1]
    return (stops - starts) * (batches[:, 2] if batches.shape[1] > 2 else (starts + stops - 1) / 2)


def cut_into_pieces(batches: Array, n_pieces: int) -> list[Array]:
    """At most `n_pieces` runs of batches, with about as many groups in each."""
    sizes = np.cumsum(count_groups(batches))
    cuts = np.searchsorted(sizes, np.arange(1, n_pieces) * sizes[-1] / n_pieces, side="right")
    return [piece for piece in np.split(batches, np.unique(cuts)) if len(piece)]


def kept_per_batch(batches: Array) -> int:
    return int(np.clip(_KEPT_IN_ALL // len(batches), *_KEPT_PER_BATCH))


@dataclass(frozen=True, eq=False)
class Work:
    """What every piece of one scan needs. Called with a piece, it gives that piece's leaders."""

    scanner: Scanner
    bonus: Array
    n_kept: int

    def __call__(self, batches: Array) -> Ranked:
        leaders = Leaders(
            np.zeros((len(batches), self.n_kept), np.float32),
            np.zeros((len(batches), self.n_kept, 2), np.intp),
            np.concatenate([self.bonus, np.zeros(N_LANES)], dtype=np.float32),
            np.zeros(N_LANES, np.float32),
        )
        self.scanner(batches, leaders)
        filled = np.nonzero(leaders.evidence)
        bottoms, tops = leaders.ends[filled].T
        groups = np.column_stack([bottoms, batches[filled[0], 2:], tops])
        return Ranked(groups, leaders.evidence[filled])
