"""Gathering a table a block of rows at a time."""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pleached.dataset.blockwise import row_blocks
from pleached.dataset.genotypes import COUNTS, as_calls, is_call, is_panel
from pleached.dataset.labels import MISSING, labelled, numbered, spelled
from pleached.dataset.numerals import NAME_IN_DIGITS
from pleached.dataset.table import TOO_LARGE, Column, Kind, Table, require_limits
from pleached.runtime.memory import require_memory

_NAME_IN_DIGITS = re.compile(rf"\0{NAME_IN_DIGITS}")
_FROM_DECIMAL_COMMA = str.maketrans(",.", ".,")
_WIDE = 500
_MIN_TO_PACK = 32
# Where this share of the packed columns goes past 2 at once, or some do so again and again, the
# values are counts of reads. The rest would follow, and each loss means storing every row again.
_MAX_LOST, _MAX_LOSSES = 0.05, 6
_BLOCK_CELLS = 1 << 18
_GROWTH_BETWEEN_CHECKS = 1.2


@dataclass(frozen=True, eq=False)
class Syntax:
    """What is known of a table so far. A column is text once a cell in it is a word.

    Attributes:
        is_text: For each column, whether it holds labels.
        blanks: The spellings of "missing" that were met among numbers.
    """

    is_text: NDArray[np.bool_]
    decimal: str | None
    blanks: frozenset[str] = frozenset({""})

    @property
    def is_wide(self) -> bool:
        """Whether the cost of each column, in a run of few rows, outweighs that of its cells."""
        return len(self.is_text) > _WIDE

    def joined(self, is_text: NDArray[np.bool_], blanks: Iterable[str]) -> Self:
        return replace(self, is_text=self.is_text | is_text, blanks=self.blanks.union(blanks))


@dataclass(frozen=True, eq=False)
class RowBlock:
    """Some rows of a table.

    Attributes:
        syntax: The one that they were parsed under, with what they add to it.
        values: (n_rows, n_columns) numbers, with anything in the text columns.
        codes: (n_rows, text columns) indices into `labels`.
    """

    syntax: Syntax
    values: NDArray[np.float64]
    codes: NDArray[np.integer]
    labels: list[str]


def parse_cells(
    rows: Sequence[Sequence[str | float]], syntax: Syntax, *, are_first: bool
) -> RowBlock:
    """Rows with a cell for every column. The first of a table show any names made of digits."""
    width = len(syntax.is_text)
    cells = np.fromiter(chain.from_iterable(rows), object, len(rows) * width).reshape(-1, width)
    numeric = np.flatnonzero(~syntax.is_text)
    flat = cells.take(numeric, axis=1).ravel().tolist()
    numbers, is_word, blanks = read_cells(flat, syntax.decimal, syntax.blanks)
    text = [cell for cell in flat if isinstance(cell, str)] if are_first else []
    if _NAME_IN_DIGITS.search("\0".join(["", *text, ""])):
        is_word |= [bool(_NAME_IN_DIGITS.match(f"\0{cell}\0")) for cell in flat]
    values, has_words = np.empty(cells.shape), np.zeros(width, dtype=bool)
    values[:, numeric] = numbers.reshape(len(rows), -1)
    has_words[numeric] = is_word.reshape(len(rows), -1).any(axis=0)
    if has_words.any():  # NA among labels says nothing of how the file writes "missing"
        blanks &= set(cells.compress(~(syntax.is_text | has_words), axis=1).ravel().tolist())
    syntax = syntax.joined(has_words, blanks)
    codes, labels = numbered(cells.compress(syntax.is_text, axis=1).ravel().tolist())
    return RowBlock(syntax, values, codes.reshape(len(rows), -1), list(map(spelled, labels)))


def read_cells(
    cells: Sequence[str], decimal: str | None, blanks: Iterable[str] = ()
) -> tuple[NDArray[np.float64], NDArray[np.bool_], set[str]]:
    """The cells as numbers; which of them are words; and any further spellings of "missing"."""
    if decimal == ",":
        cells = [cell.translate(_FROM_DECIMAL_COMMA) for cell in cells]
    try:
        return _floats(cells, blanks), np.zeros(len(cells), dtype=bool), set()
    except ValueError:
        blanks, words = blanks_and_words(set(cells))
    is_word = np.fromiter(map(words.__contains__, cells), bool, len(cells))
    return _floats(cells, blanks | words), is_word, blanks


def blanks_and_words(cells: Iterable[str]) -> tuple[set[str], set[str]]:
    """Of the cells that are not numbers, those that mean "missing", and the others."""
    blanks: set[str] = set()
    words: set[str] = set()
    for cell in cells:
        try:
            float(cell)
        except ValueError:
            (blanks if cell.strip().lower() in MISSING else words).add(cell)
    return blanks, words


def _floats(cells: Sequence[str], as_nan: Iterable[str]) -> NDArray[np.float64]:
    respelled: Iterable[Any] = map(dict.fromkeys(as_nan, "nan").get, cells, cells)
    return np.fromiter(map(float, respelled), np.float64, len(cells))


class RowStore:
    """Columns of 0, 1 and 2 may be genotypes, so they are packed as bytes while they last."""

    def __init__(self, names: Sequence[Hashable]) -> None:
        self.n_rows = 0
        self._names = names
        self._n_losses = 0
        self._is_packed = np.zeros(len(names), dtype=bool)
        self._calls, self._floats = _Matrix(np.int8), _Matrix(np.float64)

    @property
    def bytes_per_row(self) -> int:
        return int(np.where(self._is_packed, 1, 8).sum())

    def add(self, values: NDArray[np.float64], is_text: NDArray[np.bool_]) -> None:
        """Add rows. The columns that are text hold codes, and are never packed."""
        if not self.n_rows or self._is_packed.any():
            could_be = self._is_packed if self.n_rows else True
            fits = could_be & ~is_text & is_call(values).all(axis=0)
            n_lost = self._is_packed.sum() - fits.sum()
            self._n_losses += n_lost > 0
            is_lasting = n_lost <= _MAX_LOST * fits.sum() and self._n_losses <= _MAX_LOSSES
            is_worthwhile = is_lasting and fits.sum() >= _MIN_TO_PACK
            self._pack_only(fits & is_worthwhile)
        self._store(values)
        self.n_rows += len(values)

    def finish(self) -> Table:
        if not is_panel(self._calls.array(self.n_rows)):
            self._pack_only(np.zeros_like(self._is_packed))
        return self._table()

    def _table(self) -> Table:
        columns = tuple(
            Column(name, Kind.GENOTYPE, COUNTS) if is_packed else Column(name)
            for name, is_packed in zip(self._names, self._is_packed.tolist(), strict=True)
        )
        return Table(columns, self._floats.array(self.n_rows), self._calls.array(self.n_rows))

    def _store(self, values: NDArray[np.float64]) -> None:
        if self._is_packed.any():
            self._calls.add(as_calls(values).compress(self._is_packed, axis=1))
            values = values.compress(~self._is_packed, axis=1)
        self._floats.add(values)

    def _pack_only(self, is_packed: NDArray[np.bool_]) -> None:
        """Change which columns are bytes, and store the rows so far again."""
        if np.array_equal(is_packed, self._is_packed):
            return
        so_far = self._table() if self.n_rows else None
        self._is_packed = is_packed
        self._calls, self._floats = _Matrix(np.int8), _Matrix(np.float64)
        if so_far is not None:
            for rows in row_blocks(self.n_rows, so_far.n_columns):
                self._store(so_far.take_rows(np.arange(self.n_rows)[rows]).values())


class _Matrix:
    """A matrix that grows in place, without the copy that joining its parts would take."""

    def __init__(self, dtype: DTypeLike) -> None:
        self._dtype = dtype
        self._buffer = bytearray()

    def add(self, rows: NDArray[Any]) -> None:
        self._buffer.extend(np.ascontiguousarray(rows, self._dtype).reshape(-1).view(np.uint8).data)

    def array(self, n_rows: int) -> NDArray[Any]:
        return np.frombuffer(self._buffer, self._dtype).reshape(n_rows, -1)


class TableBuilder:
    """A column holds numbers until a cell in it does not; from then on it holds labels."""

    def __init__(
        self, names: Sequence[Hashable], file: str, decimal: str | None, text: Iterable[int] = ()
    ) -> None:
        self.names = names
        self.syntax = Syntax(np.isin(np.arange(len(names)), list(text)), decimal)
        self._file, self._n_checked = file, 0
        self._store = RowStore(names)
        # Text is stored as places in this list, to which each block adds its distinct labels.
        self._labels: list[str] = []
        self._text_since = np.zeros(len(names), np.intp)

    @property
    def n_rows(self) -> int:
        return self._store.n_rows

    @property
    def writes_na(self) -> bool:
        """Whether NA was met among numbers."""
        return "NA" in self.syntax.blanks

    def add_rows(self, rows: Iterable[Sequence[str | float]]) -> None:
        """Add rows of text or numbers, each with a cell for every column."""
        remaining = iter(rows)
        while some := list(islice(remaining, 1 + _BLOCK_CELLS // len(self.names))):
            self.add_block(parse_cells(some, self.syntax, are_first=not self.n_rows))

    def add_block(self, block: RowBlock) -> None:
        """Add rows that were parsed under the present syntax, or under an earlier one."""
        values, is_text = block.values, block.syntax.is_text
        values[:, is_text] = self._stored(block.codes, block.labels)
        for index in np.flatnonzero(self.syntax.is_text & ~is_text).tolist():
            values[:, index] = self._stored_as_text(values[:, index])
        self._text_since[is_text & ~self.syntax.is_text] = self.n_rows
        self.syntax = self.syntax.joined(is_text, block.syntax.blanks)
        self._store.add(values, self.syntax.is_text)
        if self.n_rows > _GROWTH_BETWEEN_CHECKS * self._n_checked:
            self._n_checked = self.n_rows
            self.require_room(1)

    def require_room(self, growth: float) -> None:
        """Refuse now if the table will not fit once it is `growth` times its present length."""
        require_limits(round(growth * self.n_rows), len(self.names), f"'{self._file}'")
        so_far = self.n_rows * self._store.bytes_per_row
        with_working_copy = 2 * growth * so_far
        require_memory(with_working_copy - so_far, f"Reading '{self._file}'", TOO_LARGE)

    def finish(self) -> Table:
        """The table, with each text column rewritten in place as codes of its own labels."""
        table = self._store.finish()
        text = np.flatnonzero(self.syntax.is_text).tolist()
        stored = [table.numbers[:, slot] for slot in table.slots[text].tolist()]
        for values, n_early in zip(stored, self._text_since[text].tolist(), strict=True):
            if n_early:
                values[:n_early] = self._stored_as_text(values[:n_early])
        labels = np.array(self._labels, dtype=object)
        own_codes = np.empty(len(labels), np.intp)
        columns = list(table.columns)
        for index, values in zip(text, stored, strict=True):
            places = values.astype(np.intp)
            used = _distinct(places)
            own_codes[used] = np.arange(len(used))
            columns[index], values[:] = labelled(
                self.names[index], own_codes[places], labels[used].tolist()
            )
        return replace(table, columns=tuple(columns))

    def _stored(self, codes: NDArray[np.integer], labels: list[str]) -> NDArray[np.float64]:
        """Take in a block's labels, and give the places by which its cells are stored."""
        places = codes + np.float64(len(self._labels))
        self._labels += labels
        return places

    def _stored_as_text(self, numbers: NDArray[np.floating]) -> NDArray[np.float64]:
        """For cells that were parsed before their column was known to be text."""
        distinct, codes = np.unique(numbers, return_inverse=True)
        mark = self.syntax.decimal or "."
        return self._stored(codes, [spelled(x).replace(".", mark) for x in distinct.tolist()])


def _distinct(places: NDArray[np.intp]) -> NDArray[np.intp]:
    """`np.unique`, which takes several times as long as sorting does."""
    ordered = np.sort(places)
    return ordered[np.append(True, ordered[1:] != ordered[:-1])]
