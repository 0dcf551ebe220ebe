"""A block of a table's rows as numbers and coded labels, and making one from cells of text."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pleached.dataset.labels import MISSING, numbered, spelled
from pleached.dataset.numerals import NAME_IN_DIGITS

_NAME_IN_DIGITS = re.compile(rf"\0{NAME_IN_DIGITS}")
_FROM_DECIMAL_COMMA = str.maketrans(",.", ".,")
_WIDE = 500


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
