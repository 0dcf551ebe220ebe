"""Workbooks: Excel's and OpenDocument's."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import ParseError

from python_calamine import CalamineError, CalamineWorkbook, MergedCellsNotSupported

from pleached.dataset.labels import spelled
from pleached.dataset.numerals import evident_decimal
from pleached.dataset.table import require_room
from pleached.readers.builder import TableBuilder
from pleached.readers.contents import Contents, TextOptions
from pleached.readers.layout import HEAD_ROWS, find_layout, without_margins
from pleached.readers.streams import damaged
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
_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')
# A cell that is only formatted has no value within its element.
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d{1,9})"[^<>]*+><(?:\w+:)?(?:v|is|f)[ >]')
_BYTES_PER_CELL = 64
_ORDINARY_CELLS = 5_000_000
_CHUNK, _OVERLAP = 1 << 20, 512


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


def check_sheet(path: Path, sheet: str) -> bool:
    """Refuse a sheet that is too large, and tell whether it may have merged cells.

    A sheet is loaded as a full rectangle, which one stray value far out can make enormous.
    """
    if not zipfile.is_zipfile(path):
        return True
    with zipfile.ZipFile(path) as archive:
        if (part := _part_of(archive, sheet)) is None:
            return True
        n_rows = n_columns = 0
        is_ordinary, has_merges = None, False
        for chunk in _chunks(archive, part):
            if is_ordinary is None:
                stated = _DIMENSION.search(chunk)
                is_ordinary = bool(
                    stated and int(stated[2]) * _number(stated[1]) <= _ORDINARY_CELLS
                )
            if not is_ordinary and (cells := _FILLED_CELL.findall(chunk)):
                n_rows = max(n_rows, int(cells[-1][1]))
                n_columns = max(n_columns, *map(_number, {letters for letters, _ in cells}))
            has_merges |= b"mergeCell " in chunk
    require_room(n_rows, n_columns, _BYTES_PER_CELL, f"The sheet '{sheet}' of '{path.name}'")
    return has_merges


def _part_of(archive: zipfile.ZipFile, sheet: str) -> str | None:
    """The name of a sheet's XML within the archive; `None` in other kinds of workbook."""
    index, links = "xl/workbook.xml", "xl/_rels/workbook.xml.rels"
    if not {index, links} <= set(archive.namelist()):
        return None
    targets = {
        link.get("Id"): link.get("Target", "")
        for link in ElementTree.fromstring(archive.read(links))
    }
    for entry in ElementTree.fromstring(archive.read(index)).iterfind(".//{*}sheet"):
        if entry.get("name") == sheet:
            link = next((value for key, value in entry.items() if key.endswith("}id")), None)
            part = str(PurePosixPath("/xl", targets.get(link, ""))).lstrip("/")
            return part if part in archive.namelist() else None
    return None


def _chunks(archive: zipfile.ZipFile, part: str) -> Iterator[bytes]:
    with archive.open(part) as stream:
        tail = b""
        while chunk := stream.read(_CHUNK):
            yield tail + chunk
            tail = chunk[-_OVERLAP:]


def _number(letters: bytes) -> int:
    """A column's number: A is 1, and AA is 27."""
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))
