"""What the XML of an Excel workbook says about a sheet, before that sheet is loaded."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

from pleached.dataset.limits import require_room

_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')
# A cell that is only formatted has no value within its element.
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d{1,9})"[^<>]*+><(?:\w+:)?(?:v|is|f)[ >]')
_BYTES_PER_CELL = 64
_ORDINARY_CELLS = 5_000_000
_CHUNK, _OVERLAP = 1 << 20, 512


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
