"""The rows of delimited text, once its delimiter and its header are known."""

import csv
import io
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice

from pleached.dataset.labels import MISSING
from pleached.dataset.table import Table
from pleached.readers.builder import RowBlock, TableBuilder
from pleached.readers.layout import is_prose
from pleached.readers.streams import Lines, bad_line, count_of
from pleached.runtime.errors import InputError

COMMENTS = ("#", "```")

_RUNS_AHEAD = 2
_FIRST_RUN = 1 << 16
_RUN = 4 << 20
# A wide table's cells pass through strings, which take many times the memory of the text.
_WIDE_RUN = 1 << 20
# This many cells are read sooner by the csv module than Polars is imported.
_FEW_CELLS = 600_000


def split(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's cells, with the index of the line on which it starts."""
    lines: Iterator[str] = io.StringIO(text)
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    start = 0
    # A quotation mark in a comment must not open a quoted cell; within one, # starts no comment.
    lines = (
        line.replace('"', "") if index == start and line[0] == "#" and line.count('"') % 2 else line
        for index, line in enumerate(lines)
    )
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    # The limit is the whole process's, so it is raised only while a long text is being read.
    usual_limit = csv.field_size_limit()
    csv.field_size_limit(max(usual_limit, len(text)))
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num
    finally:
        csv.field_size_limit(usual_limit)


def _is_remark(cells: list[str]) -> bool:
    """Prose, and no row that was cut short: none of its cells is a number."""
    filled = list(filter(None, cells))
    return is_prose(filled[0]) and all(any(map(str.isalpha, cell)) for cell in filled)


@dataclass
class Body:
    """The rows below a header.

    Attributes:
        comments: What a line that is not a row starts with.
        numbers_first: Whether the first column holds numbers, so that #12 in it is no label.
        last_comment: The last comment that was met.
        n_commented_out: How many comments had all the cells of a row.
        remarks: The lines of prose below the last row.
    """

    lines: Lines
    delimiter: str
    builder: TableBuilder
    comments: tuple[str, ...] = COMMENTS
    numbers_first: bool = False
    last_comment: str = field(default="", init=False)
    n_commented_out: int = field(default=0, init=False)
    remarks: list[str] = field(default_factory=list, init=False)
    _first_remark: InputError | None = field(default=None, init=False)

    def read(self, file_size: int = 0) -> Table:
        """Read to the end. The file's size, if given, lets a table too large be refused at once."""
        n_bytes = 0
        for run, block in self._parsed_runs():
            if block is not None and not self.remarks:
                self.builder.add_block(block)
                self.lines.n_read += count_of(run, "\n")
            else:
                self._add_line_by_line(run)
            n_bytes += len(run)
            if _RUN < n_bytes < file_size:
                self.builder.require_room(file_size / n_bytes)
                file_size = 0
        if not self.builder.n_rows:
            raise InputError(
                f"'{self.lines.name}' has a header but no rows; check that it was saved in full."
            )
        return self.builder.finish()

    def _parsed_runs(self) -> Iterator[tuple[bytes, RowBlock | None]]:
        """Each run, parsed in bulk where that pays and succeeds, a few runs ahead of their use."""
        # The first run shows which columns are text, so it is small and read line by line.
        yield self.lines.run(_FIRST_RUN), None
        size = _WIDE_RUN if self.builder.syntax.is_wide else _RUN
        runs = iter(partial(self.lines.run, size), b"")
        opening = list(islice(runs, _RUNS_AHEAD + 1))
        n_cells = sum(count_of(run, self.delimiter) for run in opening)
        if len(opening) <= _RUNS_AHEAD and n_cells < _FEW_CELLS:
            yield from ((run, None) for run in opening)
            return
        from pleached.readers.bulk import parse_run

        ahead: deque[tuple[bytes, Future[RowBlock | None]]] = deque()
        with ThreadPoolExecutor(_RUNS_AHEAD) as pool:
            for run in chain(opening, runs):
                syntax = self.builder.syntax
                ahead.append((run, pool.submit(parse_run, run, self.delimiter, syntax)))
                if len(ahead) > _RUNS_AHEAD:
                    earliest, future = ahead.popleft()
                    yield earliest, future.result()
            for earliest, future in ahead:
                yield earliest, future.result()

    def _is_row(self, cells: list[str]) -> bool:
        """Whether a line that starts like a comment is a row that starts with #N/A or #12."""
        first = cells[0].lower()
        is_label = first[1:2] not in ("", " ") and not self.numbers_first
        return len(cells) == len(self.builder.names) and (is_label or first in MISSING)

    def _add_line_by_line(self, run: bytes) -> None:
        first_line, width = self.lines.n_read + 1, len(self.builder.names)
        rows = []
        for index, cells in split(self.lines.decoded(run, first_line), self.delimiter):
            if not (cells and (cells[0].strip() or any(map(str.strip, cells)))):
                continue
            if cells[0].startswith(self.comments) and not self._is_row(cells):
                self.last_comment = cells[0]
                self.n_commented_out += len(cells) == width
            elif len(cells) == width or (len(cells) > width and not "".join(cells[width:]).strip()):
                if self._first_remark:  # it was not below the table after all
                    raise self._first_remark
                rows.append(cells if len(cells) == width else cells[:width])
            else:
                fault = f"does not have the header's {width:,} cells but {len(cells):,}"
                error = bad_line(self.lines.name, first_line + index, fault)
                if not _is_remark(cells) and not (self.remarks and len(cells) == 1):
                    raise self._first_remark or error
                self._first_remark = self._first_remark or error
                self.remarks.append(" ".join(cells).strip())
        self.builder.add_rows(rows)
        self.lines.n_read += run.count(b"\n")
