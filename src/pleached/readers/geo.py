"""Series matrices from NCBI's Gene Expression Omnibus."""

from pathlib import Path

from pleached.dataset.labels import distinct_names, from_cells, trimmed
from pleached.dataset.table import Vector
from pleached.readers.body import Body
from pleached.readers.builder import TableBuilder
from pleached.readers.contents import Contents, TextOptions
from pleached.readers.matrix import transposed
from pleached.readers.streams import Lines, damaged, lines_of
from pleached.runtime.errors import InputError

_BEGIN, _END = "!series_matrix_table_begin", "!series_matrix_table_end"
_FIELDS = {"!Sample_title": "title", "!Sample_source_name_ch1": "source"}
_FORMAT = "GEO series matrix"


def read(path: Path, options: TextOptions) -> Contents:
    with lines_of(path, options.encoding) as lines:
        descriptions = _descriptions(lines)
        header, first_row = _next_line(lines), _next_line(lines)
        if _END in (header.strip(), first_row.strip()):
            raise InputError(
                f"'{path.name}' describes its samples but holds no values, as is usual for "
                "sequencing; they are in the series' supplementary files, so give that table, with "
                "this file as --samples."
            )
        lines.put_back([first_row])
        names = _cells(header)
        body = Body(lines, "\t", TableBuilder(names, path.name, ".", text=[0]), comments=("!",))
        table = body.read()
    if body.last_comment.strip() != _END:
        raise damaged(path.name, _FORMAT)
    annotations = _annotations(descriptions, names[1:], path.name)
    table = transposed(table, range(1, len(names)), path.name, ".")
    return Contents(_FORMAT, table, names[1:], annotations, decimal=".", features_in_rows=True)


def read_samples(path: Path, options: TextOptions) -> list[Vector]:
    """Only what the file says about its samples, with their accessions first."""
    with lines_of(path, options.encoding) as lines:
        descriptions = _descriptions(lines)
    accessions = _accessions(descriptions)
    return [from_cells("accession", accessions), *_annotations(descriptions, accessions, path.name)]


def _cells(line: str) -> list[str]:
    """GEO puts each cell in quotation marks, and does not escape those within it."""
    cells = map(trimmed, line.split("\t"))
    return [cell[1:-1].strip() if cell[:1] == cell[-1:] == '"' else cell for cell in cells]


def _next_line(lines: Lines) -> str:
    for line in lines:
        if line.strip():
            return line
    raise damaged(lines.name, _FORMAT)


def _descriptions(lines: Lines) -> list[list[str]]:
    """The lines about samples, reading up to the table."""
    descriptions = []
    while not (line := _next_line(lines)).startswith(_BEGIN):
        if line.startswith("!Sample_"):
            descriptions.append(_cells(line))
    return descriptions


def _accessions(descriptions: list[list[str]]) -> list[str]:
    return next((cells for field, *cells in descriptions if field == "!Sample_geo_accession"), [])


def _annotations(
    descriptions: list[list[str]], samples: list[str], file: str
) -> tuple[Vector, ...]:
    """Titles, sources and characteristics, in the order of `samples`.

    A characteristic is found by its key: one line can hold different keys for different samples.
    """
    accessions = _accessions(descriptions) or samples
    if not samples or not set(samples) <= set(accessions):
        raise damaged(file, _FORMAT)
    facts: dict[tuple[str, str], dict[str, str]] = {}
    for field, *cells in descriptions:
        for sample, cell in zip(accessions, cells, strict=False):
            if field in _FIELDS:
                facts.setdefault((field, _FIELDS[field]), {})[sample] = cell
            elif field.startswith("!Sample_characteristics") and cell:
                key, colon, value = cell.partition(":")
                name, value = (key.strip(), value.strip()) if colon else ("characteristics", cell)
                known = facts.setdefault((field, name), {})
                known[sample] = f"{known[sample]}; {value}" if sample in known else value
    names = distinct_names([name for _, name in facts])
    return tuple(
        from_cells(name, map(known.get, samples))
        for name, known in zip(names, facts.values(), strict=True)
    )
