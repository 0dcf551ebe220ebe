"""SynergyFinder's matrix layout: grids one below another, each under lines that name its drugs.

Drug1:     alpha
Drug2:     beta
ConcUnit:  uM
           0    1    2     ← doses of Drug2
0          100  91   80
0.5        85   70   52
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, takewhile
from pathlib import Path

import numpy as np

from pleached.dataset.labels import MISSING, folded, from_cells, spelled, trimmed
from pleached.dataset.numerals import NO_NUMBER, decimal_mark, read_number
from pleached.dataset.table import Column, Table
from pleached.readers.body import split
from pleached.readers.contents import Contents
from pleached.readers.delimited import DELIMITERS
from pleached.readers.formats import bare_suffix
from pleached.readers.request import Request
from pleached.readers.streams import lines_of
from pleached.runtime.errors import InputError
from pleached.synergy.columns import MOST_COLUMNS, key_of, roles_of

Rows = list[list[str]]

# The lines above a grid, and the columns that they become.
_HEADINGS = {
    "drug1": "drug1",
    "drug2": "drug2",
    "concunit": "conc_unit",
    "concunit1": "conc_unit1",
    "concunit2": "conc_unit2",
    "cellline": "cell_line",
    "plate": "plate",
}
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_HEAD_ROWS = 30
_LONGEST_LINE = 25 * MOST_COLUMNS


def first_rows(path: Path, request: Request) -> Rows:
    """Enough of a file to tell a drug screen by. What cannot be read is left to the readers."""
    try:
        return _rows(path, request, _HEAD_ROWS)
    except InputError:
        return []


def holds_matrices(head: Rows) -> bool:
    return {"drug1", "drug2"} <= {_heading(row) for row in head}


def read_matrices(path: Path, request: Request) -> Contents:
    """The grids as a table with a row for each well. Each grid is a block."""
    grids = list(_grids(_rows(path, request, None), path.name))
    cells = [cell for grid in grids for _, row in grid.rows for cell in row]
    given = {"point": ".", "comma": ","}.get(request.decimal or "", request.decimal)
    mark = given or decimal_mark("response", cells, None)
    blanks = MISSING | NO_NUMBER | set(map(folded, request.missing))
    wells = [grid.wells(mark, blanks, path.name) for grid in grids]
    grid_of = np.repeat(np.arange(len(grids)), [len(each) for each in wells])
    vectors = [(Column("block"), grid_of + 1.0)]
    for name in dict.fromkeys(name for grid in grids for name in grid.headings):
        column, codes = from_cells(name, (grid.headings.get(name) for grid in grids))
        vectors.append((column, codes[grid_of]))
    numbers = zip(("conc1", "conc2", "response"), np.concatenate(wells).T, strict=True)
    vectors += [(Column(name), values) for name, values in numbers]
    return Contents("dose matrices", Table.from_vectors(vectors, len(grid_of)), decimal=mark)


@dataclass
class _Grid:
    """One grid's headings, and its rows of cells with their numbers in the file."""

    headings: dict[str, str] = field(default_factory=dict)
    rows: list[tuple[int, list[str]]] = field(default_factory=list)

    def wells(self, mark: str, blanks: frozenset[str], file: str) -> np.ndarray:
        """(wells, 3): the two doses and the response."""

        def numbers(line: int, cells: Sequence[str]) -> list[float]:
            values = [np.nan if folded(c) in blanks else read_number(c, mark) for c in cells]
            for cell, value in zip(cells, values, strict=True):
                if np.isnan(value) and folded(cell) not in blanks:
                    raise InputError(
                        f"Row {line:,} of '{file}' has '{cell}' in a dose matrix; give a number, "
                        "or leave the cell empty."
                    )
            return values

        (line, top), *body = self.rows
        indent = min(next(i for i, cell in enumerate(row) if cell) for _, row in body)
        width = max(len(row) for _, row in body) - indent - 1
        # The corner may be empty, hold a remark, or be left out as R does.
        has_corner = len(top) > indent + width or np.isnan(read_number(top[indent], mark))
        across = numbers(line, top[indent + has_corner :])
        found = []
        for line, row in body:
            if len(row) - indent - 1 > len(across):
                raise InputError(
                    f"Row {line:,} of '{file}' has more responses than its matrix has doses along "
                    "the top; give a dose above each column."
                )
            dose, *responses = numbers(line, row[indent:])
            found += [(dose, *well) for well in zip(across, responses, strict=False)]
        return np.array(found).reshape(-1, 3)


def _grids(rows: Rows, file: str) -> Iterator[_Grid]:
    """Titles and notes, which hold no number of their own, are passed over."""
    grids: list[_Grid] = []
    for line, row in enumerate(rows, start=1):
        if heading := _heading(row):
            if not grids or grids[-1].rows:
                grids.append(_Grid())
            grids[-1].headings[_HEADINGS[heading]] = [*filter(None, row), ""][1]
        elif grids and sum(map(_is_number, row)) > (not grids[-1].rows):
            grids[-1].rows.append((line, row))
    for number, grid in enumerate(grids, start=1):
        if len(grid.rows) < 2 or not all(grid.headings.get(name) for name in ("drug1", "drug2")):
            raise InputError(
                f"Matrix {number:,} of '{file}' is not complete; give the lines 'Drug1:' and "
                "'Drug2:' with the drugs' names, and below them the doses and responses."
            )
        yield grid


def _is_number(cell: str) -> bool:
    return not (np.isnan(read_number(cell, ".")) and np.isnan(read_number(cell, ",")))


def _heading(row: Sequence[str]) -> str | None:
    """Which line above a grid this is. The header of a long table has more cells."""
    filled = [cell for cell in row if cell]
    return key_of(filled[0]) if 0 < len(filled) < 4 and key_of(filled[0]) in _HEADINGS else None


def _rows(path: Path, request: Request, most: int | None) -> Rows:
    """Trimmed cells, without the empty ones that end a row."""
    suffix = bare_suffix(path)
    if suffix in _WORKBOOKS:
        rows = _sheet_rows(path, request.sheet, most)
    elif suffix in (".parquet", ".pq"):
        rows = _parquet_header(path)
    else:
        rows = _text_rows(path, request.encoding, most)
    rows = [list(map(trimmed, row)) for row in rows if len(row) <= MOST_COLUMNS or not most]
    return [row[: max((i + 1 for i, cell in enumerate(row) if cell), default=0)] for row in rows]


def _text_rows(path: Path, encoding: str | None, most: int | None) -> Rows:
    """Split at the delimiter that shows the most names of a screen's lines or columns."""
    with lines_of(path, encoding) as lines:
        head = list(islice(takewhile(lambda line: len(line) < _LONGEST_LINE, lines), _HEAD_ROWS))
        text = "".join(head if most else [*head, *lines])

    def n_recognised(delimiter: str) -> int:
        rows = [row for _, row in split("".join(head), delimiter) if 1 < len(row) <= MOST_COLUMNS]
        worded = (row for row in rows if not any(map(_is_number, row)))
        roles = map(roles_of, islice(worded, 5))
        n_columns = sum(len(each.slots) + len(each.responses) for each in roles)
        return n_columns + sum(bool(_heading(row)) for row in rows)

    return [row for _, row in split(text, max(DELIMITERS, key=n_recognised))]


def _sheet_rows(path: Path, wanted: str | int | None, most: int | None) -> Rows:
    """The wanted sheet, or else the first that has more than one column."""
    from python_calamine import CalamineWorkbook

    from pleached.readers.excel import check_sheet

    try:
        workbook = CalamineWorkbook.from_path(path)
        for number, sheet in enumerate(workbook.sheet_names, start=1):
            if wanted is None or str(wanted) in (sheet, str(number)):
                check_sheet(path, sheet)
                cells = workbook.get_sheet_by_name(sheet, load_merged_cells=False).to_python(
                    nrows=most
                )
                if cells and len(cells[0]) > 1:
                    return [list(map(spelled, row)) for row in cells]
    except Exception:  # whatever is wrong with it, the workbook's own reader says so
        return []
    return []


def _parquet_header(path: Path) -> Rows:
    from pyarrow import ArrowException, parquet

    try:
        return [parquet.read_schema(path).names]
    except (ArrowException, OSError):
        return []
