"""The loops that score a few groups exactly."""

import numpy as np

from pleached.interactions.scan.leaders import evidence_of
from pleached.runtime.arrays import Array
from pleached.runtime.jit import vector_kernel, vector_step
from pleached.runtime.lanes import N_LANES, load, store

CHUNK_ROWS = 512


@vector_kernel
def combine_tests(tests: Array, df: int) -> None:
    """The evidence takes the place of the first of the three tests."""
    size = tests[0].size
    for at in range(0, size, N_LANES):
        straight, bent, total = load(tests, at), load(tests, size + at), load(tests, 2 * size + at)
        store(tests, at, evidence_of(straight, bent, total, df))


@vector_kernel
def add_sums(
    bins: Array, groups: Array, tables: Array, residuals: Array, columns: Array, sums: Array
) -> None:
    """sums[:, output, column, group] += Σ xr, Σ (xr)² and Σ x², for each product x of layers."""
    for group in range(len(groups)):
        for start in range(0, bins.shape[1], CHUNK_ROWS):
            _make_columns(bins, groups[group], tables[group], start, columns)
            for class_index in range(len(residuals)):
                residual = residuals[class_index, start : start + CHUNK_ROWS]
                for column in range(len(columns) - 1):
                    values = columns[column]
                    score = observed = assumed = np.float32(0)
                    for row in range(len(residual)):
                        term = values[row] * residual[row]
                        score += term
                        observed += term * term
                        assumed += values[row] * values[row]
                    sums[0, class_index, column, group] += score
                    sums[1, class_index, column, group] += observed
                    sums[2, class_index, column, group] += assumed


@vector_step
def _make_columns(bins: Array, group: Array, tables: Array, start: int, columns: Array) -> None:
    """Every product of one layer of each member. The last line of `columns` is working memory."""
    n_made, factor = 1, columns[-1]
    for row in range(CHUNK_ROWS):
        columns[0, row] = 1
    for place in range(len(group)):
        source = bins[group[place], start : start + CHUNK_ROWS]
        for layer in range(tables.shape[1] - 1, 0, -1):
            _look_up(tables[place, layer], source, factor)
            for earlier in range(n_made):
                values, target = columns[earlier], columns[layer * n_made + earlier]
                for row in range(len(source)):
                    target[row] = values[row] * factor[row]
        _look_up(tables[place, 0], source, factor)
        for earlier in range(n_made):
            target = columns[earlier]
            for row in range(len(source)):
                target[row] *= factor[row]
        n_made *= tables.shape[1]


@vector_step
def _look_up(table: Array, bins: Array, values: Array) -> None:
    for row in range(len(bins)):
        values[row] = table[bins[row]]
