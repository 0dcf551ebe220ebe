"""Parsing large runs of regular lines with Polars.

A run that is anything but regular (a short line, a comment) gives `None`. It is then read line by
line, which can say what is wrong and where.
"""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pleached.readers.builder import RowBlock, Syntax, blanks_and_words
from pleached.readers.streams import count_of


def parse_run(run: bytes, delimiter: str, syntax: Syntax) -> RowBlock | None:
    """A run's rows; there is one for each line, but for line breaks within quotes."""
    if b"#" in run and b"\n# " in b"\n" + run:
        return None
    # After a space, Polars takes a quotation mark for part of the cell.
    if b'"' in run and delimiter != " " and f'{delimiter} "'.encode() in run:
        return None
    try:
        return (_as_one_column if syntax.is_wide else _by_column)(run, delimiter, syntax)
    except pl.exceptions.PolarsError:
        return None


def _by_column(run: bytes, delimiter: str, syntax: Syntax) -> RowBlock | None:
    try:
        frame = _frame(
            run,
            delimiter,
            [pl.String if is_text else pl.Float64 for is_text in syntax.is_text.tolist()],
            null_values=[blank for blank in syntax.blanks if blank] or None,
            decimal_comma=syntax.decimal == ",",
        )
    except pl.exceptions.ComputeError:  # such as a word among numbers
        frame = _frame(run, delimiter, [pl.String] * len(syntax.is_text))
        cells = frame.select(pl.concat_list(pl.all()).explode()).to_series().fill_null("")
        return _from_cells(cells, syntax) if _is_full(run, delimiter, frame, cells) else None
    text = [frame.to_series(index) for index in np.flatnonzero(syntax.is_text).tolist()]
    cells = pl.concat([pl.Series(dtype=pl.String), *text]).fill_null("")
    if not _is_full(run, delimiter, frame, cells):
        return None
    numbers = frame.with_columns(pl.lit(0.0).alias(column.name) for column in text)
    codes, labels = _numbered(cells)
    values = numbers.to_numpy(order="c", writable=True)
    return RowBlock(syntax, values, codes.reshape(len(text), frame.height).T, labels)


def _frame(run: bytes, delimiter: str, types: list[Any], **options: Any) -> pl.DataFrame:
    schema = {str(index): kind for index, kind in enumerate(types)}
    return pl.read_csv(run, has_header=False, separator=delimiter, schema=schema, **options)


def _is_full(run: bytes, delimiter: str, frame: pl.DataFrame, text: pl.Series) -> bool:
    """Polars refuses a long line but fills out a short one, which the delimiters' count betrays."""
    n_quoted = int(text.str.count_matches(delimiter, literal=True).sum()) if b'"' in run else 0
    return count_of(run, delimiter) - n_quoted == frame.height * (frame.width - 1)


def _as_one_column(run: bytes, delimiter: str, syntax: Syntax) -> RowBlock | None:
    """Put each cell on a line of its own, so that the width of the table costs nothing."""
    width, lines = len(syntax.is_text), run.split(b"\n")[:-1]
    if any(count_of(line, delimiter) != width - 1 for line in lines):
        return None
    # The header line keeps Polars from skipping an empty first cell.
    stacked = b"cell\n" + run.translate(bytes.maketrans(delimiter.encode(), b"\n"))
    cells = pl.read_csv(stacked, separator=delimiter, infer_schema=False).to_series().fill_null("")
    return _from_cells(cells, syntax) if len(cells) == len(lines) * width else None


def _from_cells(cells: pl.Series, syntax: Syntax) -> RowBlock | None:
    """Every cell of a run as text, row after row."""
    n_rows = len(cells) // len(syntax.is_text)
    digits = cells.str.replace_many({",": ".", ".": ","}) if syntax.decimal == "," else cells
    numbers = digits.cast(pl.Float64, strict=False)
    is_unread = numbers.is_null() & pl.Series(np.tile(~syntax.is_text, n_rows))
    unread = set(digits.filter(is_unread).unique())
    blanks, words = blanks_and_words(unread)
    # Python reads more as numbers than Polars does, and knows a comment from a row.
    if unread != blanks | words or any(word.startswith("#") for word in words):
        return None
    has_words: Any = np.zeros_like(syntax.is_text)
    if words:
        has_words = digits.is_in(list(words)).to_numpy().reshape(n_rows, -1).any(axis=0)
    syntax = syntax.joined(has_words, blanks)
    codes, labels = _numbered(cells.filter(pl.Series(np.tile(syntax.is_text, n_rows))))
    values = numbers.to_numpy(writable=True).reshape(n_rows, -1)
    return RowBlock(syntax, values, codes.reshape(n_rows, -1), labels)


def _numbered(cells: pl.Series) -> tuple[NDArray[np.integer], list[str]]:
    """Each cell's index among the distinct cells, and those."""
    labels = cells.unique(maintain_order=True)
    return cells.cast(pl.Enum(labels)).to_physical().to_numpy(), labels.to_list()
