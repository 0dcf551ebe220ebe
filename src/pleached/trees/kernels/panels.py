"""Counting rows into the histograms of boosting.

A *panel* is the tiles that are filled in one pass over the rows: as many as stay in the L1 cache.
"""

import math
from typing import NamedTuple

import numpy as np

from pleached.runtime.arrays import Array
from pleached.runtime.intrinsics import N_LANES, broadcast, item, load, prefetch, store, where
from pleached.runtime.jit import step
from pleached.trees.kernels.criterion import add_row, clear, row_ahead
from pleached.trees.kernels.layout import BinCodes

_PANEL_BYTES = 36_000
_MAX_TILES = 4  # a cache line of each row
_FEW_BINS = 4


class Panels(NamedTuple):
    """The layout of the histogram of a run of adjacent features."""

    first_feature: int
    n_features: int
    tile_starts: Array  # the last entry is the histogram's size
    tile_has_missing: Array
    tiles_per_panel: int
    n_panels: int


def make_panels(codes: BinCodes, features: range) -> Panels:
    own, firsts = slice(features.start, features.stop), np.arange(0, len(features), N_LANES)
    n_bins = np.maximum.reduceat(codes.n_bins[own], firsts)
    tiles_per_panel = min(_PANEL_BYTES // (8 * N_LANES * int(n_bins.max())), _MAX_TILES)
    return Panels(
        features.start,
        len(features),
        tile_starts=np.append(0, np.cumsum(n_bins * N_LANES)),
        tile_has_missing=np.logical_or.reduceat(codes.has_missing[own], firsts),
        tiles_per_panel=tiles_per_panel,
        n_panels=math.ceil(len(firsts) / tiles_per_panel),
    )


@step
def tiles_of(panels: Panels, panel: int) -> tuple[int, int]:
    """Its first tile, and the one after its last."""
    first = panel * panels.tiles_per_panel
    return first, min(first + panels.tiles_per_panel, len(panels.tile_starts) - 1)


@step
def bins_of(panels: Panels, tile: int) -> int:
    return (item(panels.tile_starts, tile + 1) - item(panels.tile_starts, tile)) // N_LANES


@step
def _count_few_bins(
    amounts: Array, by_row: Array, rows: Array, first: int, cells: Array, tile: int, n_bins: int
) -> None:
    """Count a tile of genotypes or yes/no features, with its sums held in registers."""
    total = 0
    from_first = from_second = from_third = broadcast(0)
    for position in range(len(rows)):
        row = rows[position]
        amount, bins = item(amounts, row), load(by_row, row * by_row.shape[1] + first)
        total += amount
        from_first = where(bins >= 1, from_first + amount, from_first)
        from_second = where(bins >= 2, from_second + amount, from_second)
        from_third = where(bins >= 3, from_third + amount, from_third)
    sums = (broadcast(total), from_first, from_second, from_third, broadcast(0))
    for bin_ in range(n_bins):
        store(cells, tile + bin_ * N_LANES, sums[bin_] - sums[bin_ + 1])


@step
def count_panel(
    panels: Panels,
    panel: int,
    by_row: Array,
    amounts: Array,
    rows: Array,
    cells: Array,
    origin: int,
) -> None:
    """Count a panel into a histogram that starts at `cells[origin]`."""
    (first_tile, stop_tile), starts = tiles_of(panels, panel), panels.tile_starts
    most_bins = 0
    for tile in range(first_tile, stop_tile):
        most_bins = max(most_bins, bins_of(panels, tile))
    if most_bins <= _FEW_BINS:
        for tile in range(first_tile, stop_tile):
            feature, start = panels.first_feature + tile * N_LANES, origin + item(starts, tile)
            _count_few_bins(amounts, by_row, rows, feature, cells, start, bins_of(panels, tile))
        return
    clear(cells, origin + item(starts, first_tile), origin + item(starts, stop_tile))
    first, row_size = panels.first_feature + first_tile * N_LANES, by_row.shape[1]
    width = min(panels.n_features, stop_tile * N_LANES) - first_tile * N_LANES
    n_full, last_width = width // N_LANES, width % N_LANES
    last_tile = origin + item(starts, first_tile + n_full)
    for position in range(len(rows)):
        ahead = row_ahead(rows, position)
        prefetch(by_row, ahead * row_size + first)
        prefetch(by_row, ahead * row_size + first + width - 1)
        prefetch(amounts, ahead)
        row = rows[position]
        amount, offset = item(amounts, row), row * row_size + first
        for tile in range(first_tile, first_tile + n_full):
            add_row(cells, origin + item(starts, tile), N_LANES, by_row, offset, N_LANES, amount)
            offset += N_LANES
        add_row(cells, last_tile, N_LANES, by_row, offset, last_width, amount)
