"""Raw sequencing counts, in which a sample's depth would otherwise pass for biology."""

import re
from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pleached.dataset.genotypes import COUNTS
from pleached.dataset.identifiers import numeric_identifiers
from pleached.dataset.missing import without_blanks
from pleached.dataset.non_genes import find_non_genes
from pleached.dataset.numerals import as_numbers
from pleached.dataset.sweeps import Rows, columns_where, spread
from pleached.dataset.table import Column, Kind, Table
from pleached.runtime.errors import InputError, listed

_NOTE = (
    "The values are raw counts, so each sample was put on the scale log2(1 + counts per million); "
    "--no-log-cpm leaves them as they are."
)

_FEWEST_FEATURES = 100
_NEARLY_ALL = 0.95
# In counts, the highest tenth of the features has at least this share; in scores and pixels, less.
_TOP_SHARE = 0.35
_OUTLYING = 0.02
_BRIGHTEST_PIXEL = 255
_LARGEST_LOGARITHM = 32
# With a smaller share of columns that go past 2, the table is one of genotypes.
_FEWEST_BEYOND_CALLS = 0.05
_ROWS_EXAMINED, _COLUMNS_EXAMINED = 200, 5_000


def with_text_as_numbers(table: Table, decimal: str | None) -> Table:
    """A wide table with counts such as "1 234" read, so that they can be seen to be counts.

    Columns with anything to remark on are left for the general reading of types.
    """
    if table.n_columns < _FEWEST_FEATURES:
        return table
    changes = {}
    grouped = re.compile(rf"\d{{1,3}}([^\w{decimal or '.'}-]\d{{3}})+")
    for index in np.flatnonzero(table.is_nominal).tolist():
        if any(map(grouped.fullmatch, table.columns[index].levels)):
            numbers, notes = as_numbers(without_blanks(table.vector(index)), decimal) or (None, [])
            if numbers and not notes:
                changes[index] = [numbers]
    return table.replacing(changes)


class Counts(NamedTuple):
    """The columns of a table of counts: its genes, a program's tallies, and other whole numbers."""

    genes: Sequence[Hashable] = ()
    tallies: Sequence[Hashable] = ()
    others: Sequence[Hashable] = ()

    @property
    def notes(self) -> list[str]:
        rest = f"Not taken for counts, and left as they are: {listed(self.others, 4)}."
        return [_NOTE, *([rest] if self.others else [])] if self.genes else []


def find_counts(
    table: Table, leave_out: Collection[int], kept: Collection[Hashable], *, force: bool
) -> Counts:
    """What each column of raw counts is; none, if the table is not one of counts.

    With `force` it is, and the counts may be fractions, as those of Salmon or RSEM are.
    """
    is_measured = np.array([c.kind is Kind.NUMERIC or c.levels == COUNTS for c in table.columns])
    is_measured[list(leave_out)] = False
    is_count = is_measured & table.is_genotype
    holds = _is_not_negative if force else _holds_counts
    is_count[np.flatnonzero(~table.is_genotype)[columns_where(table.numbers, holds)]] = True
    indices = np.flatnonzero(is_count & is_measured)
    is_nearly_all = len(indices) >= max(1, _NEARLY_ALL * is_measured.sum())
    if force and not is_nearly_all:
        raise InputError("--log-cpm needs counts, but these values are negative or not numbers.")
    if not (force or (is_nearly_all and _are_spread_like_counts(table, indices))):
        return Counts()
    indices = np.setdiff1d(indices, numeric_identifiers(table))
    names = [table.names[index] for index in indices.tolist()]
    tallies, others = find_non_genes(table, indices, kept)
    not_genes = {*tallies, *others}
    return Counts([name for name in names if name not in not_genes], tallies, others)


def require_counts(table: Table, names: Collection[Hashable], where: str) -> None:
    """Refuse new samples that are on a log scale already, where training's were raw counts."""
    places = [table.positions[name] for name in names if name in table.positions]
    values = table.take_columns([i for i in places if not table.is_nominal[i]]).numbers
    if not values.size:
        return
    least, greatest = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    if least < 0 or (greatest < _LARGEST_LOGARITHM and (values > np.floor(values)).any()):
        raise InputError(
            f"{where} is on another scale than the training data: {listed(names, 3)} were raw "
            f"counts, from 0 up, but now run from {least:.4g} to {greatest:.4g}; give raw counts."
        )


def _is_not_negative(block: NDArray[Any], _: Rows) -> NDArray[np.bool_]:
    return ~((block < 0) | np.isinf(block)).any(axis=0)


def _holds_counts(block: NDArray[Any], rows: Rows) -> NDArray[np.bool_]:
    return _is_not_negative(block, rows) & ~(block > np.floor(block)).any(axis=0)


def _are_spread_like_counts(table: Table, indices: NDArray[np.intp]) -> bool:
    if np.count_nonzero(~table.is_genotype[indices]) < _FEWEST_FEATURES:
        return False
    some = table.some_rows(_ROWS_EXAMINED)
    values = np.nan_to_num(some.values(indices[spread(len(indices), _COLUMNS_EXAMINED)]))
    greatest = values.max(axis=0)
    are_pixels = np.sort(greatest)[-2:].tolist() == [_BRIGHTEST_PIXEL] * 2
    if are_pixels or np.mean(greatest > 2) < _FEWEST_BEYOND_CALLS:
        return False
    # A few columns on another scale, such as an income, must not make the tail look heavy.
    totals = np.sort(values.sum(axis=0))
    totals = np.minimum(totals, totals[-ceil(_OUTLYING * len(totals))])
    highest_tenth = totals[-len(totals) // 10 :]
    return bool(highest_tenth.sum() >= _TOP_SHARE * totals.sum())


def log_cpm(table: Table, names: Collection[Hashable]) -> Table:
    """The table with these columns as log2(1 + counts per million of the row's total in them).

    It consumes `table`.
    """
    is_counted = np.zeros(table.n_columns, dtype=bool)
    is_counted[[table.positions[name] for name in names if name in table.positions]] = True
    is_counted &= ~table.is_nominal
    widened = np.flatnonzero(is_counted & table.is_genotype).tolist()
    table = table.replacing({i: [(Column(table.names[i]), table.column(i))] for i in widened})
    values = np.require(table.numbers, np.result_type(table.numbers, np.float32), "W")
    is_other = ~is_counted[~table.is_genotype]
    others = values[:, is_other]
    values[:, is_other] = 0
    depths = values.sum(axis=1, dtype=np.float64, keepdims=True)
    if np.isnan(depths).any():
        depths = np.nansum(values, axis=1, dtype=np.float64, keepdims=True)
    values *= 1e6 / np.where(depths > 0, depths, np.inf)
    values += 1
    np.log2(values, out=values)
    values[:, is_other] = others
    return replace(table, numbers=values)
