"""What a spreadsheet holds beside its data: spacer columns, summaries, notes, its header again."""

import re
from collections.abc import Collection
from functools import cache
from itertools import islice
from math import log

import numpy as np

from pleached.dataset.labels import MISSING, folded
from pleached.dataset.missing import without_levels
from pleached.dataset.numerals import plain_numbers, read_number
from pleached.dataset.sweeps import spread
from pleached.dataset.table import Table
from pleached.readers.layout import unnamed
from pleached.runtime.arrays import Floats
from pleached.runtime.errors import listed

_SUMMARY = re.compile(
    r"(grand )?totals?|sum|mean|average|avg|median|min(imum)?|max(imum)?|s\.?d\.?|s\.?e\.?m?\.?"
    r"|std?\.? ?dev\w*|std|standard (deviation|error)|var(iance)?|cv|count|n"
)
# Two words, a footnote's mark, or a heading.
_PROSE = re.compile(r"(?i)[^\W\d_]{2}\S*\s.*[^\W\d_]{2}|^[*†‡]|[^\W\d_]:$|^notes?$")
_MOST_MARGIN_ROWS, _FEWEST_DATA_ROWS = 20, 3
_COLUMNS_EXAMINED = 12
_CHANCE = 1e-5
_MOST_DECIMALS = 9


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
        self._start = max(table.n_rows - _MOST_MARGIN_ROWS, _FEWEST_DATA_ROWS)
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
        for index in filled[spread(len(filled), _COLUMNS_EXAMINED)].tolist():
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
    places = next((n for n in range(_MOST_DECIMALS) if round(number, n) == number), _MOST_DECIMALS)
    return 0.5 * 10.0**-places + 1e-9 * abs(number)
