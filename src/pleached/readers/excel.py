"""Workbooks: Excel's and OpenDocument's."""

import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from python_calamine import CalamineError, CalamineWorkbook, MergedCellsNotSupported

from pleached.dataset.labels import spelled
from pleached.dataset.numerals import evident_decimal
from pleached.readers.builder import TableBuilder
from pleached.readers.contents import Contents, TextOptions
from pleached.readers.layout import HEAD_ROWS, find_layout
from pleached.readers.margins import without_margins
from pleached.readers.streams import damaged
from pleached.readers.worksheets import check_sheet
from pleached.runtime.errors import InputError, listed, unknown_name

Cell = tuple[int, int]

_FAULTS = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    ParseError,
    EOFError,
    RuntimeError,
    OSError,
)


def read(path: Path, options: TextOptions) -> Contents:
    try:
        with path.open("rb") as stream:
            workbook = CalamineWorkbook.from_filelike(stream)
        sheet, cells = _rows(workbook, options.sheet, path)
    except _FAULTS as error:
        raise damaged(path.name, "workbook") from error
    # Only numbers that were typed as text have a decimal mark; true ones are given the same.
    typed = [cell for row in cells[:HEAD_ROWS] for cell in row if isinstance(cell, str)]
    decimal = options.decimal or evident_decimal(typed)
    spell = _with_decimal_comma if decimal == "," else spelled
    layout = find_layout([list(map(spell, row)) for row in cells[:HEAD_ROWS]])
    if layout.start == len(cells):
        raise InputError(
            f"The sheet '{sheet}' of '{path.name}' has a header but no rows; choose another."
        )
    builder = TableBuilder(layout.names, path.name, decimal, options.text_among(layout.names))
    # Numbers that need no decimal comma are spared the way through text.
    as_they_are = (str,) if decimal == "," else (str, float)
    builder.add_rows(
        [cell if type(cell) in as_they_are else spell(cell) for cell in row]
        for row in cells[layout.start :]
    )
    table, notes = without_margins(builder.finish(), decimal, options.text)
    if options.sheet is None and (others := [s for s in workbook.sheet_names if s != sheet]):
        notes.append(f"The sheet '{sheet}' was read; --sheet chooses among {listed(others)}.")
    kind = f"workbook, sheet '{sheet}'"
    return Contents(
        kind, table, decimal=decimal, writes_na=builder.writes_na, notes=(*layout.notes, *notes)
    )


def _with_decimal_comma(cell: Any) -> str:
    return spelled(cell).replace(".", ",") if isinstance(cell, float) else str(cell)


def _rows(workbook: Any, wanted: str | int | None, path: Path) -> tuple[str, list[list[Any]]]:
    """The wanted sheet, or else the first that holds a table, with its rows that are not blank."""
    sheets = workbook.sheet_names
    if wanted is not None:
        by_number = {str(number): sheet for number, sheet in enumerate(sheets, 1)}
        chosen = wanted if wanted in sheets else by_number.get(str(wanted))
        if chosen is None:
            raise unknown_name("sheet", wanted, sheets)
        sheets = [chosen]
    for sheet in sheets:
        has_merges = check_sheet(path, sheet)
        loaded = workbook.get_sheet_by_name(sheet, load_merged_cells=has_merges)
        cells = loaded.to_python()
        if has_merges and cells:
            with suppress(MergedCellsNotSupported):  # OpenDocument
                _fill_merged(cells, loaded.start, loaded.merged_cell_ranges)
        rows = [row for row in cells if any(str(cell).strip() for cell in row)]
        if rows and len(rows[0]) > 1:
            return sheet, rows
    raise InputError(
        f"'{path.name}' has no table in {listed(sheets)}; choose a sheet that holds one."
    )


def _fill_merged(cells: list[list[Any]], start: Cell, ranges: list[tuple[Cell, Cell]]) -> None:
    """Give a merged range's value to each of its cells, unless it is a title alone in its row."""
    for first, last in ranges:
        top, left, bottom, right = (
            at - by for at, by in zip((*first, *last), start * 2, strict=True)
        )
        if not (0 <= top < len(cells) and 0 <= left < len(cells[top])):
            continue
        value = cells[top][left]
        if sum(cell != "" for cell in cells[top]) > 1:
            for row in cells[top : bottom + 1]:
                row[left : right + 1] = [value] * len(row[left : right + 1])
