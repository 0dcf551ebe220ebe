"""Setting aside features that can add nothing: constants, duplicates and the outcome again."""

from collections.abc import Collection, Hashable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pleached.dataset.blockwise import Rows, blocks_of, columns_where, fingerprints, growing_samples
from pleached.dataset.dataset import Dataset, SetAside
from pleached.dataset.labels import translate
from pleached.dataset.leakage import find_restatements, find_telling_gaps, named_like
from pleached.dataset.outcome import Categorical
from pleached.dataset.table import Table
from pleached.runtime.errors import InputError, listed

# With fewer rows, two columns of labels could divide them alike by chance.
_MIN_TO_RELABEL = 20
_GAPS = "its gaps restate the outcome"


def screened(
    dataset: Dataset, keep: Collection[Hashable] = (), *, consume: bool = False
) -> Dataset:
    """The dataset without its useless features, each recorded with its reason.

    With `consume`, the features' memory may be reused.
    """
    table = dataset.features
    if not table.n_columns:
        raise InputError(_nothing_left(dataset.set_aside))
    useless = redundant_columns(table, dataset.covariates, dataset.strata)
    for facet in dataset.outcome.facets():
        restating, separating = find_restatements(table, facet)
        useless |= _entries(table, restating, "restates the outcome")
        useless |= _entries(table, find_telling_gaps(table, facet), _GAPS)
    gone = [index for index in sorted(useless) if table.names[index] not in keep]
    set_aside = (*dataset.set_aside, *(useless[index] for index in gone))
    if len(gone) == table.n_columns:
        raise InputError(_nothing_left(set_aside))
    if names := [table.names[index] for index in separating if index not in useless]:
        dataset = dataset.with_notes(
            f"The classes are separated perfectly by {listed(names, 3)} alone; leave out with "
            "--drop any column that the outcome was derived from."
        )
    unexplained = (
        table.names[i] for i in restating if i in gone and isinstance(dataset.outcome, Categorical)
    )
    if names := [name for name in unexplained if not named_like(name, dataset.outcome.name)]:
        dataset = dataset.with_notes(
            f"The class follows from {listed(names, 3)}. If that is a batch and not the outcome by "
            "another name, class and batch cannot be told apart."
        )
    features = table.without(gone, consume=consume)
    return replace(dataset, features=features, set_aside=set_aside)


def _nothing_left(set_aside: tuple[SetAside, ...]) -> str:
    if not set_aside:
        return "There are no features beside the outcome; give a table with more columns."
    reasons = ", ".join(f"'{entry.column}' ({entry.reason})" for entry in set_aside[:3])
    return f"No feature is left after setting aside {reasons}; --keep keeps a column."


def redundant_columns(
    table: Table, covariates: Table | None = None, strata: Table | None = None
) -> dict[int, SetAside]:
    """The constant and the duplicate columns, by index."""
    found = {}
    pool = covariates.beside(table) if covariates and covariates.n_columns else table
    offset = pool.n_columns - table.n_columns
    for index, first in _twins(pool):
        if index >= offset:
            name, twin = str(pool.names[index]), str(pool.names[first])
            found[index - offset] = SetAside(name, f"a duplicate of {twin}", twin)
    if strata is not None:
        reason = f"constant within each level of {strata.names[0]}"
        found |= _entries(table, _constant_columns(table, strata.column(0)), reason)
    constant = _constant_columns(table)
    empty = [index for index in constant if np.isnan(table.column(index)).all()]
    return found | _entries(table, constant, "constant") | _entries(table, empty, "empty")


def _entries(table: Table, indices: list[int], reason: str) -> dict[int, SetAside]:
    return {index: SetAside(str(table.names[index]), reason) for index in indices}


def _constant_columns(table: Table, levels: NDArray[Any] | None = None) -> list[int]:
    """Columns with at most one value, or at most one within each level."""

    def holds(block: NDArray[Any], rows: Rows) -> NDArray[np.bool_]:
        parts = [block]
        if levels is not None:
            order = np.argsort(levels[rows])
            parts = np.split(block[order], np.unique(levels[rows][order], return_index=True)[1][1:])
        return np.all([_is_constant(part) for part in parts], axis=0)

    return [
        index
        for matrix, places in table.matrices()
        for index in places[columns_where(matrix, holds)].tolist()
    ]


def _is_constant(block: NDArray[Any]) -> NDArray[np.bool_]:
    # A missing call is the largest unsigned byte and the smallest signed one, so both ignore it.
    for_least = block.view(np.uint8) if block.dtype == np.int8 else block
    return ~(np.fmin.reduce(for_least) < np.fmax.reduce(block))


def _twins(table: Table) -> Iterator[tuple[int, int]]:
    """Each column that equals an earlier one, with the first such; labels may be renamed."""
    for matrix, places in table.matrices():
        slots = np.flatnonzero(~table.is_nominal[places])
        for slot, twin in _equal_columns(matrix, slots):
            yield places[slot], places[twin]
    nominal = np.flatnonzero(table.is_nominal).tolist()
    may_relabel = table.n_rows >= _MIN_TO_RELABEL
    # A yes or no may stand once in words and once as 0 and 1.
    has_pairs = may_relabel and any(len(table.columns[index].levels) == 2 for index in nominal)
    firsts: dict[tuple[int, ...], int] = {}
    for index in sorted({*nominal, *(_binary_columns(table) if has_pairs else ())}):
        column, codes = table.vector(index)
        if may_relabel:
            key = (int(fingerprints(_first_rows(codes, len(column.levels) or 2)[:, None], 0)[0]), 0)
        else:
            key = (int(fingerprints(codes[:, None], 0)[0]), hash(column.levels))
        first = firsts.setdefault(key, index)
        if first != index and table.is_nominal[[first, index]].any():
            yield index, first


def _binary_columns(table: Table) -> list[int]:
    def holds(block: NDArray[Any], _: Rows) -> Any:
        return ((block == 0) | (block == 1) | np.isnan(block)).all(axis=0)

    return np.flatnonzero(~table.is_genotype)[columns_where(table.numbers, holds)].tolist()


def _first_rows(codes: NDArray[np.floating], n_levels: int) -> NDArray[np.float64]:
    """For each row, the first that has its label: the same whatever the labels are called."""
    rows = np.flatnonzero(~np.isnan(codes))
    firsts = np.full(n_levels, len(codes))
    np.minimum.at(firsts, codes[rows].astype(np.intp), rows)
    return translate(codes, firsts)


def _equal_columns(matrix: NDArray[Any], slots: NDArray[np.intp]) -> list[tuple[int, int]]:
    firsts = slots
    for rows in growing_samples(len(matrix)):
        if len(slots):
            hashes = np.concatenate([fingerprints(b, 0) for b in blocks_of(matrix, rows, slots)])
            _, starts, groups, sizes = np.unique(
                hashes, return_index=True, return_inverse=True, return_counts=True
            )
            is_shared = sizes[groups] > 1
            slots, firsts = slots[is_shared], slots[starts[groups]][is_shared]
    return [
        pair for pair in zip(slots.tolist(), firsts.tolist(), strict=True) if pair[0] != pair[1]
    ]
