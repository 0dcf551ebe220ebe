"""The Broad Institute's GCT matrices (1.2 and 1.3), and the CLS files that label their samples."""

from dataclasses import replace
from itertools import islice
from pathlib import Path

from pleached.dataset.labels import from_cells, trimmed
from pleached.dataset.table import Table, Vector, require_room
from pleached.readers.body import Body, split
from pleached.readers.builder import TableBuilder
from pleached.readers.contents import Contents, TextOptions
from pleached.readers.matrix import transposed
from pleached.readers.streams import damaged, lines_of
from pleached.runtime.errors import InputError, first_few

CLS = "CLS"

_NO_ANNOTATION = "-666"


def read(path: Path, options: TextOptions) -> Contents:
    with lines_of(path, options.encoding) as lines:
        rows = (next(split(line, "\t"))[1] for line in lines if line.strip())
        version, n_features, n_samples, n_about_rows, n_about_samples = _sizes(
            [" ".join(row).split() for row in islice(rows, 2)], path.name
        )
        require_room(n_samples, n_features, 8, f"'{path.name}'")
        first, width = 1 + n_about_rows, 1 + n_about_rows + n_samples
        head = [[trimmed(cell) for cell in row] for row in islice(rows, 1 + n_about_samples)]
        if len(head) <= n_about_samples or any(len(r) < width or any(r[width:]) for r in head):
            raise _wrong_size(path.name, n_features, n_samples)
        builder = TableBuilder(head[0][:width], path.name, options.decimal, text=range(first))
        table = Body(lines, "\t", builder).read()
    if table.n_rows != n_features:
        raise _wrong_size(path.name, n_features, n_samples)
    annotations = tuple(
        from_cells(row[0], [None if cell == _NO_ANNOTATION else cell for cell in row[first:width]])
        for row in head[1:]
    )
    return Contents(
        f"GCT {version}",
        transposed(table, range(first, width), path.name, options.decimal),
        head[0][first:width],
        annotations,
        decimal=options.decimal,
        features_in_rows=True,
    )


def _sizes(opening: list[list[str]], file: str) -> tuple[str, int, int, int, int]:
    """The version, and the numbers of features, samples, and annotations of each."""
    match opening:
        case [["#1.2"], [*sizes]] if len(sizes) == 2:
            version, sizes = "1.2", [*sizes, "1", "0"]
        case [["#1.3"], [*sizes]] if len(sizes) in (2, 4):
            version, sizes = "1.3", [*sizes, "0", "0"][:4]
        case _:
            raise damaged(file, "GCT file")
    if not all(size.isdecimal() and len(size) < 12 for size in sizes) or not int(sizes[1]):
        raise damaged(file, "GCT file")
    return version, int(sizes[0]), int(sizes[1]), int(sizes[2]), int(sizes[3])


def _wrong_size(file: str, n_features: int, n_samples: int) -> InputError:
    return InputError(
        f"'{file}' does not hold the {n_features:,} features and {n_samples:,} samples that its "
        "second line announces; correct that line, or check that the file is whole."
    )


def read_classes(path: Path, options: TextOptions) -> Contents:
    """A CLS file's labels, or its one numeric profile, in the order of the matrix's samples."""
    with lines_of(path, options.encoding) as lines:
        rows = [line.split() for line in lines if line.strip()]
    if len(rows) < 3 or not rows[1][0].startswith("#"):
        raise damaged(path.name, "CLS file")
    names = " ".join(rows[1])[1:].split()
    if rows[0] == ["#numeric"]:
        return _as_sheet(from_cells(" ".join(names) or "profile", rows[2]))
    labels = [label for row in rows[2:] for label in row]
    seen = list(dict.fromkeys(labels))
    if rows[0][0] != str(len(labels)) or len(seen) > len(names):
        raise damaged(path.name, "CLS file")
    # GSEA gives out the names in order of appearance. GenePattern counts them from 0.
    by_appearance = dict(zip(seen, names, strict=False))
    by_code = {str(code): name for code, name in enumerate(names)}
    readings = ({name: name for name in names}, by_code, by_appearance)
    meanings = next(each for each in readings if each.keys() >= set(seen))
    sheet = replace(_as_sheet(from_cells("class", map(meanings.get, labels))), categories={"class"})
    is_plain = all(meanings[label] == by_appearance[label] for label in seen)
    if is_plain and (meanings is not by_appearance or seen == sorted(seen)):
        return sheet
    places = {label: [n for n, each in enumerate(labels, 1) if each == label] for label in seen}
    classes = "; ".join(
        f"'{meanings[label]}' to those marked {label} (samples {first_few(places[label], 3)})"
        for label in seen
    )
    rule = (
        "by their order of appearance, as GSEA does"
        if is_plain
        else "by their marks, where GSEA would go by their order of appearance"
    )
    return sheet.with_notes(
        f"'{path.name}' can be read in two ways, and the classes were given {rule}: {classes}."
    )


def _as_sheet(vector: Vector) -> Contents:
    table = Table.from_vectors([vector], len(vector[1]))
    return Contents(CLS, table, default_target=str(vector[0].name))
