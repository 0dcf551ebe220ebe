"""Finding the header among a table's first rows: below titles, above units, or absent."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import islice
from math import log

import numpy as np

from pleached.dataset.blockwise import evenly_spaced
from pleached.dataset.labels import MISSING, distinct_names, folded, trimmed
from pleached.dataset.missing import without_levels
from pleached.dataset.numerals import NO_NUMBER, evident_decimal, plain_numbers, read_number
from pleached.dataset.table import Table
from pleached.runtime.arrays import Floats
from pleached.runtime.errors import listed

ROW_NAMES = "row name"
# How many of a table's first rows show its layout.
HEAD_ROWS = 120

Row = Sequence[str]

_COLUMNS_EXAMINED = 40
_LONGEST_QUOTE = 60
_ROWS_FOR_DECIMAL = 50
_BLANK, _NUMBER, _WORD = range(3)
_SUMMARY = re.compile(
    r"(grand )?totals?|sum|mean|average|avg|median|min(imum)?|max(imum)?|s\.?d\.?|s\.?e\.?m?\.?"
    r"|std?\.? ?dev\w*|std|standard (deviation|error)|var(iance)?|cv|count|n"
)
# Two words, a footnote's mark, or a heading.
_PROSE = re.compile(r"(?i)[^\W\d_]{2}\S*\s.*[^\W\d_]{2}|^[*†‡]|[^\W\d_]:$|^notes?$")
_MAX_MARGIN_ROWS, _MIN_DATA_ROWS = 20, 3
_COLUMNS_SUMMED = 12
_CHANCE = 1e-5
_MAX_DECIMALS = 9


@dataclass(frozen=True)
class Layout:
    """Column names, the index of the first row of data, the decimal mark if evident, and notes."""

    names: list[str]
    start: int
    decimal: str | None
    notes: tuple[str, ...]


def usual_width(widths: Sequence[int]) -> int:
    """The commonest number of cells in the later rows, which lie below any titles."""
    tally = Counter(widths[len(widths) // 2 :])
    return max(tally, key=lambda width: (tally[width], width))


def find_layout(rows: Sequence[Row]) -> Layout:
    """Read the layout from a table's first rows, none of them blank."""
    head = _Head(rows)
    header = head.header()
    notes = []
    if head.first_data if header is None else header:
        notes.append(f"The table starts below '{_quoted(rows[0])}', which was skipped.")
    if header is None:
        names, start = [f"V{number}" for number in range(1, head.width + 1)], head.first_data
        notes.append("The table has no header, so its columns are named V1, V2 and so on.")
    else:
        names, start = [trimmed(cell) for cell in rows[header]], header + 1
        if head.continues_header(start):
            names = _from_two_rows(names, [trimmed(cell) for cell in rows[start]])
            notes.append(f"The row '{_quoted(rows[start])}' was read as part of the header.")
            start += 1
        names = _completed(names, rows[start:], head.width)
    cells = [cell for row in head.cells[start:][:_ROWS_FOR_DECIMAL] for cell in row]
    return Layout(names, start, evident_decimal(cells), tuple(notes))


class _Head:
    """Some columns of the first rows, with each cell known as a blank, a number or a word.

    Attributes:
        first_data: The first row that has numbers where the later rows have them.
    """

    def __init__(self, rows: Sequence[Row]) -> None:
        self._rows = rows
        self.width = usual_width([len(row) for row in rows])
        examined = evenly_spaced(self.width, _COLUMNS_EXAMINED).tolist()
        self.cells = [[row[i] if i < len(row) else "" for i in examined] for row in rows]
        self._kinds = np.array([list(map(_kind, row)) for row in self.cells])
        later = self._kinds[len(rows) // 2 :]
        self._is_numeric = (later == _NUMBER).sum(axis=0) > (later == _WORD).sum(axis=0)
        self._n_words = (self._kinds[:, self._is_numeric] == _WORD).sum(axis=1)
        n_numbers = (self._kinds[:, self._is_numeric] == _NUMBER).sum(axis=1)
        # A header's first cell is often empty, so that one always counts as filled.
        self._fills = np.array([1 + sum(bool(c.strip()) for c in row[1:]) for row in self.cells])
        self._is_past_titles = 2 * np.maximum.accumulate(self._fills) > self._fills.max()
        is_data = (n_numbers > self._n_words) & self._is_past_titles
        self.first_data = int(is_data.argmax()) if is_data.any() else len(rows)

    def header(self) -> int | None:
        """The first of the fullest rows above the data."""
        n_above = self.first_data
        if n_above and self._is_past_titles[n_above - 1]:
            is_wide_enough = [len(row) >= self.width - 1 for row in self._rows[:n_above]]
            return int((self._fills[:n_above] + is_wide_enough).argmax())
        return n_above if self._names_in_numbers(n_above) else None

    def continues_header(self, index: int) -> bool:
        """Whether a row holds units or more names: words above numbers, and no data's label."""
        if index >= min(self.first_data, len(self._rows) - 1) or self._has_label(index):
            return False
        is_worded = 2 * self._n_words[index] >= max(1, self._is_numeric.sum() - 1)
        return bool(is_worded) and not self._gives_classes(index)

    def _gives_classes(self, index: int) -> bool:
        """Whether a row such as "Label, ill, ill, well, well" stands below a matrix's samples."""
        (title, *classes), samples = self._rows[index], self._rows[index - 1][1:]
        is_matrix = self._is_numeric[1:].all() and len(set(samples)) == len(samples)
        is_named = _kind(title) == _WORD and not folded(title).startswith("unit")
        return bool(is_matrix) and is_named and 2 <= len(set(classes)) <= len(classes) / 2

    def _has_label(self, index: int) -> bool:
        """Whether a word of this row returns further down its column."""
        words = np.flatnonzero((self._kinds[index] == _WORD) & ~self._is_numeric).tolist()
        row = self.cells[index]
        return any(below[i] == row[i] for below in self.cells[index + 1 :] for i in words)

    def _names_in_numbers(self, index: int) -> bool:
        """Whether a first row of mostly numbers is one of names: years, wavelengths, 0, 1, 2."""
        row = self._rows[index]
        if self._n_words[index] or len(row) == self.width - 1 or not row[0].strip():
            return True
        if self._has_label(index):
            return False
        if not (self._kinds[index] == _WORD).any():
            counting = [str(number) for number in range(len(row) + 1)]
            return list(row) in (counting[:-1], counting[1:])
        # A word and then numbers: "gene, 7, 3" and "t0, 1, 2" are headers, "s1, 7, 3, 5" is not.
        numbers = [read_number(cell, ".") for cell in self.cells[index] if _kind(cell) == _NUMBER]
        is_series = len(set(np.sign(np.diff(numbers)).tolist())) <= 1
        return is_series or not any(map(str.isdigit, row[0]))


def _quoted(row: Row) -> str:
    return trimmed(" ".join(row[:_LONGEST_QUOTE]))[:_LONGEST_QUOTE]


@lru_cache(maxsize=1024)
def _kind(cell: str) -> int:
    text = folded(cell)
    if text in MISSING or text in NO_NUMBER:
        return _BLANK
    return (
        _WORD if np.isnan(read_number(text, ".")) and np.isnan(read_number(text, ",")) else _NUMBER
    )


def _from_two_rows(upper: list[str], lower: list[str]) -> list[str]:
    """Names above units, names below the names of groups, or names that need both."""
    for names in (upper, lower):
        given = [name for name in names if name]
        if len(set(given)) == len(given):
            return names
    return [" ".join(pair).strip() for pair in zip(upper, lower, strict=False)]


def _completed(names: list[str], data: Sequence[Row], width: int) -> list[str]:
    """A distinct name for every column."""
    # R writes no name above its row names; other programs end each row with a delimiter.
    if len(names) == width - 1 and all(len(row) >= width for row in data[:2]):
        is_last_used = any(row[-1].strip() for row in data)
        names = ["", *names] if is_last_used else [*names, ""]
    names = [name or unnamed(index) for index, name in enumerate(names)]
    return list(map(str, distinct_names(names)))


def unnamed(index: int) -> str:
    """The name of a column that the header gives none."""
    return f"column {index + 1}" if index else ROW_NAMES


def without_margins(
    table: Table, decimal: str | None, text: Collection[str]
) -> tuple[Table, list[str]]:
    """The table's data alone, and a note on any row that is left out.

    The columns named in `text` stay text, though only a margin had a word in them.
    """
    spacers = [
        index
        for index, name in enumerate(table.names)
        if name == unnamed(index) and np.isnan(table.column(index)).all()
    ]
    is_data, notes = ~_repeats_header(table), []
    table = table.without(spacers, consume=True)
    if n_repeats := np.count_nonzero(~is_data):
        notes.append(f"Rows that repeat the header were left out: {n_repeats:,}.")
    if titles := _Foot(table, decimal).margin():
        is_data[-len(titles) :] = False
        notes.append(f"Summaries or notes below the table were left out: {listed(titles, 4)}.")
    if is_data.all() or not is_data.any():
        return table, []
    table, changes = table.take_rows(np.flatnonzero(is_data)), {}
    for index in np.flatnonzero(table.is_nominal).tolist():
        vector = without_levels(table.vector(index))
        is_text = folded(str(table.names[index])) in map(folded, text)
        changes[index] = [(None if is_text else plain_numbers(vector, decimal)) or vector]
    return table.replacing(changes), notes


def _repeats_header(table: Table) -> np.ndarray:
    """Which rows are the header again, as where several files were joined."""
    named = [index for index, name in enumerate(table.names) if name != unnamed(index)]
    repeats = np.full(table.n_rows, len(named) > 1)
    for index in named:
        column = table.columns[index]
        if column.name not in column.levels:
            return np.zeros_like(repeats)
        repeats &= table.column(index) == column.levels.index(str(column.name))
    return repeats


class _Foot:
    """A table's last rows. A summary is known by its title, or by its numbers."""

    def __init__(self, table: Table, decimal: str | None) -> None:
        self._table, self._decimal = table, decimal or "."
        self._start = max(table.n_rows - _MAX_MARGIN_ROWS, _MIN_DATA_ROWS)
        self._last = table.take_rows(np.arange(self._start, table.n_rows))
        self._cells = self._last.values()
        self._numeric = np.flatnonzero(~table.is_nominal)
        self._column, self._sums_above = cache(table.column), cache(self._sums)

    def margin(self) -> list[str]:
        """The titles of the rows from the first on which all are summaries or notes."""
        rows = range(len(self._cells))
        if not rows or self._table.n_columns < 2:
            return []
        is_titled = cache(self._is_titled)
        # Each row is tried as the first of the margin, since its figures are of the rows above.
        for first in rows:
            below = reversed(rows[first:])
            if all(is_titled(row) or self._summarises(row, first) for row in below):
                titles = (next(iter(self._words(row).values()), "") for row in rows[first:])
                return [title or "(untitled)" for title in titles]
        return []

    def _words(self, row: int) -> dict[int, str]:
        """A row's first few cells of text, by column."""
        cells, columns = self._cells[row], self._table.columns
        text = np.flatnonzero(self._table.is_nominal & ~np.isnan(cells)).tolist()
        labels = ((index, columns[index].levels[int(cells[index])].strip()) for index in text)
        return dict(islice((each for each in labels if each[1].lower() not in MISSING), 3))

    def _is_titled(self, row: int) -> bool:
        """Whether it is called Mean or the like, or is a note: one or two cells of prose."""
        words = self._words(row)
        if not words:
            return False
        index, title = next(iter(words.items()))
        n_filled = len(words) + np.count_nonzero(~np.isnan(self._cells[row, self._numeric]))
        is_sparse = n_filled == len(words) <= (2 if self._table.n_columns > 3 else 1)
        is_note = is_sparse and (is_prose(title) or self._is_among_numbers(index, title))
        is_summary = bool(_SUMMARY.fullmatch(folded(title).rstrip(":= ")))
        # SD, N and MAX are also a response, an answer and a gene, so they need a summary above.
        if is_summary and not is_note and len(title) <= 3 and title.lower() != "sum":
            is_summary = row > 0 and self._is_titled(row - 1)
        if not (is_note or is_summary):
            return False
        return np.count_nonzero(self._column(index) == self._cells[row, index]) == 1

    def _is_among_numbers(self, index: int, label: str) -> bool:
        column = self._table.columns[index]
        first = column.levels[int(self._column(index)[0])]
        return not np.isnan(read_number(first, self._decimal)) and label.isalpha()

    def _sums(self, index: int) -> tuple[int, float, float]:
        """A column's count, mean and sum of squares about it, above the last rows."""
        data = self._column(index)[: self._start]
        data = data[~np.isnan(data)]
        mean = data.sum() / max(len(data), 1)
        return len(data), mean, np.square(data - mean).sum()

    def _statistics(self, index: int, first: int) -> Floats:
        """The mean, standard deviations, variance, standard error and sum above the `first`."""
        count, origin, squares = self._sums_above(index)
        more = self._cells[:first, index] - origin
        more = more[~np.isnan(more)]
        count += len(more)
        shift = more.sum() / count
        variances = (squares + more @ more - count * shift**2) / np.array([count - 1, count])
        spreads, mean = np.sqrt(variances), origin + shift
        return np.array([mean, *spreads, variances[0], spreads[0] / np.sqrt(count), mean * count])

    @np.errstate(all="ignore")
    def _summarises(self, row: int, first: int) -> bool:
        """Whether each number is one statistic of the rows above `first`, beyond coincidence."""
        filled = self._numeric[~np.isnan(self._cells[row, self._numeric])]
        is_possible, log_chance = np.array(True), 0.0
        for index in filled[evenly_spaced(len(filled), _COLUMNS_SUMMED)].tolist():
            cell, statistics = float(self._cells[row, index]), self._statistics(index, first)
            rounding = _rounding(cell)
            is_possible = is_possible & (np.abs(statistics - cell) <= rounding)
            if not is_possible.any():
                return False
            # As a row of data, it would be this near about as often as the others are.
            data = self._column(index)[: self._start + first]
            share_near = np.mean(np.abs(data - cell) <= rounding)
            width = max(statistics[1], abs(cell - statistics[0]), rounding)
            log_chance += float(np.log(np.fmax(share_near, rounding / width)))
        return log_chance < log(_CHANCE)


def is_prose(text: str) -> bool:
    """Whether a cell is a remark, such as "Source: lab" or "*fasting", and no name or number."""
    return bool(_PROSE.search(text.strip()))


def _rounding(number: float) -> float:
    """Half a unit in its last decimal place, and a little more for the sums' own rounding."""
    places = next((n for n in range(_MAX_DECIMALS) if round(number, n) == number), _MAX_DECIMALS)
    return 0.5 * 10.0**-places + 1e-9 * abs(number)
