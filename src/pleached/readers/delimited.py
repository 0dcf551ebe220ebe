"""Delimited text: finding its delimiter and its header."""

import re
from collections.abc import Sequence
from pathlib import Path

from pleached.dataset.labels import MISSING, trimmed
from pleached.dataset.numerals import ambiguous_mark
from pleached.readers.body import COMMENTS, Body, split
from pleached.readers.builder import TableBuilder
from pleached.readers.contents import Contents, TextOptions
from pleached.readers.layout import HEAD_ROWS, Layout, find_layout, usual_width, without_margins
from pleached.readers.streams import Lines, lines_of
from pleached.runtime.errors import InputError, listed

# In order of preference: a comma may be a decimal mark, and a space may be part of any label.
DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
# In lines that agree: a header one cell short, as R writes it, counts, and spaces must win clearly.
_FOR_SHORT_HEADER, _AGAINST_SPACES = 0.5, 0.75
_ERROR_VALUES = tuple(blank for blank in MISSING if blank.startswith("#"))
_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")
# Of a very wide table, this many rows are enough once they come to this many bytes.
_MIN_HEAD_ROWS, _HEAD_BYTES = 6, 1 << 19


def read(path: Path, options: TextOptions) -> Contents:
    with lines_of(path, options.encoding) as lines:
        head = _head(lines)
        delimiter = _delimiter([line for line in head if has_cells(line)], path.name)
        starts, rows = _head_rows(head, delimiter, path.name)
        layout = Layout(list(options.names), 0, None, ()) if options.names else find_layout(rows)
        lines.put_back(head[starts[layout.start] :] if layout.start < len(rows) else [])
        decimal = options.decimal or layout.decimal
        if delimiter != ",":
            decimal = decimal or options.usual_decimal
        if decimal is None and delimiter != ",":
            _require_no_thousands_points(rows[layout.start :], layout.names)
        # Quoted decimal commas between commas are left for each column to read as text.
        parsed_decimal = None if decimal == delimiter else decimal
        builder = TableBuilder(
            layout.names, path.name, parsed_decimal, options.text_among(layout.names)
        )
        body = Body(lines, delimiter, builder, numbers_first=_numbers_first(rows[layout.start :]))
        table = body.read(path.stat().st_size)
    table, notes = without_margins(table, decimal, options.text)
    if body.n_commented_out:
        notes.append(f"Rows that start with # were left out: {body.n_commented_out:,}.")
    if body.remarks:
        notes.append(f"Notes below the table were left out: {listed(body.remarks, 2)}.")
    kind = f"text separated by {DELIMITERS[delimiter]}"
    return Contents(
        kind, table, decimal=decimal, writes_na=builder.writes_na, notes=(*layout.notes, *notes)
    )


def _require_no_thousands_points(rows: list[list[str]], names: list[str]) -> None:
    """Refuse a column such as 12, 870, 1.105, 2.300, which reads well either way."""
    for name, cells in zip(names, zip(*rows, strict=False), strict=False):
        grouped = list(filter(_THOUSANDS.fullmatch, cells))
        whole = [cell for cell in cells if cell.isdecimal() and cell != "0"]
        if min(len(grouped), len(whole)) >= 3 and max(map(len, whole)) == 3:
            raise ambiguous_mark(name, grouped[0])


def _is_comment(text: str) -> bool:
    return text.startswith(COMMENTS) and not text.lower().startswith(_ERROR_VALUES)


def has_cells(line: str) -> bool:
    return bool(line.strip(' \t\n,;|"')) and not _is_comment(line)


def _head(lines: Lines) -> list[str]:
    """The first lines: enough to see the layout, and no more of a very wide table than that."""
    head: list[str] = []
    n_rows = n_bytes = n_quotes = 0
    for line in lines:
        head.append(line)
        if has_cells(line):
            n_rows, n_bytes, n_quotes = n_rows + 1, n_bytes + len(line), n_quotes + line.count('"')
        is_enough = n_rows >= HEAD_ROWS or (n_rows >= _MIN_HEAD_ROWS and n_bytes > _HEAD_BYTES)
        if is_enough and (n_quotes % 2 == 0 or n_rows >= 2 * HEAD_ROWS):
            break
    if not n_rows:
        raise InputError(f"'{lines.name}' holds no table; check that it was saved in full.")
    return head


def _delimiter(lines: Sequence[str], name: str) -> str:
    """The delimiter that gives the most lines one and the same number of cells."""
    if lines[0].strip('\n"').lower() in [f"sep={delimiter}" for delimiter in DELIMITERS]:
        return lines[0].strip('\n"')[-1]
    text, agreement = "".join(lines), {}
    for delimiter in filter(text.__contains__, DELIMITERS):
        if delimiter == " " or '"' in text:
            widths = [len(cells) for _, cells in split(text, delimiter)]
        else:
            widths = [line.count(delimiter) + 1 for line in lines]
        if (width := usual_width(widths)) > 1:
            has_short_header = widths[0] == width - 1 > 1
            credit = _FOR_SHORT_HEADER * has_short_header - _AGAINST_SPACES * (delimiter == " ")
            agreement[delimiter] = widths.count(width) + credit
    if not agreement:
        if len(lines) <= 2 and (in_header := [d for d in DELIMITERS if d in lines[0]]):
            return in_header[0]
        raise InputError(
            f"'{name}' has only one column; separate its columns by commas, semicolons, tabs or "
            "spaces."
        )
    return max(agreement, key=agreement.__getitem__)


def _head_rows(head: list[str], delimiter: str, name: str) -> tuple[list[int], list[list[str]]]:
    """The rows of the head that have cells, and their lines. A header may hide in a comment."""
    found = [
        (start, cells)
        for start, cells in split("".join(head), delimiter)
        if any(map(str.strip, cells))
    ]
    plain = [(start, cells) for start, cells in found if has_cells(head[start])]
    if not plain:
        raise InputError(f"'{name}' holds no table; check that it was saved in full.")
    width, first = usual_width([len(cells) for _, cells in plain]), plain[0][0]
    # Below the header, a line that starts with # and has every cell is a row like any other.
    rows = [row for row in found if row[0] >= first and (len(row[1]) == width or row in plain)]
    for start, _ in [row for row in found if row[0] < first][-1:]:
        line = head[start] if head[start][1] == delimiter else head[start].lstrip("# ")
        names = next(split(line.replace("#", "no.", line.startswith("#")), delimiter), (0, []))[1]
        is_attached = head[start][1] not in " #"
        if len(names) == width and (is_attached or _looks_like_data(plain[0][1])):
            rows.insert(0, (start, names))
    return [start for start, _ in rows], [cells for _, cells in rows]


def _numbers_first(rows: list[list[str]]) -> bool:
    """Whether most rows that do not start with # start with a number."""
    firsts = [row[:1] for row in rows if not row[0].startswith("#")]
    return 2 * sum(map(_looks_like_data, firsts)) > len(firsts)


def _looks_like_data(cells: list[str]) -> bool:
    return any(cell.strip()[-1:].isdigit() and cell.strip()[0] in "-.0123456789" for cell in cells)


def read_lists(path: str | Path) -> list[list[str]]:
    """The names on each line, without blank lines, comments and empty cells."""
    with lines_of(Path(path)) as lines:
        text = "".join(filter(has_cells, lines))
    unquoted = "".join(text.split('"')[::2])
    delimiter = next((mark for mark in DELIMITERS if mark in unquoted), " ")
    return [[*filter(None, map(trimmed, cells))] for _, cells in split(text, delimiter)]
