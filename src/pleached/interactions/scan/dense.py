"""The scan for any features: products of their layers, as 16-bit whole numbers.

A processor multiplies those two to four times as fast as floats, and the rounding moves a score
by about a fiftieth of its standard deviation.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pleached.interactions.columns.features import Features
from pleached.interactions.scan.dense_kernels import (
    BOTTOMS_PER_BLOCK,
    CHUNK_ROWS,
    DenseWorkspace,
    Layers,
    fill_layers,
    scan_layers,
)
from pleached.interactions.scan.leaders import TOPS_PER_BATCH, Leaders
from pleached.interactions.scan.tiles import PANELS_PER_TILE, rounded_up
from pleached.runtime.arrays import Array, aligned_zeros
from pleached.runtime.lanes import N_LANES
from pleached.runtime.memory import require_memory

# Layers are clipped, or one row in a rare cell would outscore a true effect.
LIMITS = {2: 6.0, 3: 3.0, 4: 3.0}
_LARGEST_LAYER, _LARGEST_LINE = 127, 32_700


@dataclass(frozen=True, eq=False)
class DenseScanner:
    """Scans one batch of groups as products of whole numbers.

    Attributes:
        residuals: (chunks, rows) scaled so that their products with layers fill 16 bits.
        unit: The score that a sum of 1 stands for.
    """

    layers: Layers
    residuals: Array
    unit: float

    def __call__(self, batches: Array, leaders: Leaders) -> None:
        n_degrees, n_rows = self.layers.by_line.shape[2:]
        n_middles = n_degrees ** (batches.shape[1] - 2)
        n_lines = TOPS_PER_BATCH * n_degrees * n_middles
        room = DenseWorkspace(
            aligned_zeros((n_middles, n_rows), np.float32),
            aligned_zeros((n_lines, n_rows), np.int16),
            aligned_zeros((n_lines, BOTTOMS_PER_BLOCK // N_LANES * n_degrees, N_LANES), np.float32),
        )
        scan_layers(self.layers, self.residuals, self.unit, batches, room, leaders)


def dense_scanners(
    features: Features, chosen: Array, residuals: Array, order: int, n_degrees: int
) -> Iterator[DenseScanner]:
    """One scanner for each output of the residuals."""
    step = LIMITS[order] / _LARGEST_LAYER
    tables = (features.curves[:n_degrees, chosen] / step).clip(-_LARGEST_LAYER, _LARGEST_LAYER)
    layers = _layers(features, chosen, tables.round().transpose(1, 0, 2).astype(np.int8, order="C"))
    for residual in residuals:
        scale = _LARGEST_LINE / _LARGEST_LAYER ** (order - 1) / max(np.abs(residual).max(), 1e-9)
        padded = np.zeros((len(layers.by_line), layers.by_line.shape[3]), np.float32)
        padded.reshape(-1)[: len(residual)] = residual * scale
        yield DenseScanner(layers, padded, float(step**order / scale))


def _layers(features: Features, chosen: Array, tables: Array) -> Layers:
    n_features, n_degrees, _ = tables.shape
    require_memory(
        3 * n_features * n_degrees * features.n_rows,
        f"Scanning {n_features:,} features of {features.n_rows:,} rows",
        "give fewer features, or use a machine with more memory",
    )
    n_chunks = -(-features.n_rows // CHUNK_ROWS)
    chunk_rows = rounded_up(-(-features.n_rows // n_chunks), 64)
    n_panels = rounded_up(-(-n_features // N_LANES) * n_degrees, PANELS_PER_TILE)
    layers = Layers(
        aligned_zeros((n_chunks, n_features, n_degrees, chunk_rows), np.int8),
        aligned_zeros((n_chunks, n_panels, chunk_rows // 2, N_LANES, 2), np.int16),
    )
    fill_layers(features.bins, chosen, tables, layers)
    return layers
