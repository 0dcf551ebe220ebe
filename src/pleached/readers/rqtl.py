"""R/qtl's CSV: phenotypes and then markers, with chromosomes and positions under the header."""

import re
from dataclasses import replace

import numpy as np

from pleached.dataset.genotypes import genotype_column
from pleached.dataset.labels import cells_of, translate
from pleached.dataset.missing import without_levels
from pleached.dataset.table import Table, Vector
from pleached.readers.contents import Contents

_COPIES = {"A": 0, "H": 1, "B": 2, "AA": 0, "AB": 1, "BB": 2}
# A dominant marker says only "not A" or "not B".
_PARTLY_KNOWN = ("C", "D")
_UNTYPED = ("", "-", "NA")
_CHROMOSOME = re.compile(r"(?i)(chr)?(\d{1,2}[A-D]?|[XY]|[IVX]+|un)")


def is_cross(table: Table) -> bool:
    is_possible = table.n_rows > 2 and not _COPIES.keys().isdisjoint(table.columns[-1].levels)
    return (
        is_possible
        and _is_marker(table.vector(table.n_columns - 1))
        and not _head(table.vector(0))[0]
    )


def from_cross(contents: Contents) -> Contents:
    """Give a plain table that is laid out as a cross its meaning."""
    table, first = contents.table, _head(contents.table.vector(0))
    n_heading = 1 if _is_genotype(_head(table.vector(table.n_columns - 1))[1]) or first[1] else 2
    vectors, n_partly = [], 0
    for column, values in table.vectors():
        if not _is_marker((column, values)):
            own = column, values[n_heading:]
            vectors.append(without_levels(own) if column.levels else own)
            continue
        place = ":".join(_head((column, values))[:n_heading]) + " cM" if n_heading == 2 else None
        labels = [label.strip().upper() for label in column.levels]
        copies = translate(values[n_heading:], [_COPIES.get(label, np.nan) for label in labels])
        n_partly += int(np.nansum(translate(values[n_heading:], np.isin(labels, _PARTLY_KNOWN))))
        vectors.append((genotype_column(column.name, "A", "B", place), copies))
    table = Table.from_vectors(vectors, table.n_rows - n_heading)
    note = f"Genotypes that are only partly known (C and D) count as missing: {n_partly:,}."
    return replace(contents, format="R/qtl cross", table=table).with_notes(*[note] * bool(n_partly))


def _head(vector: Vector) -> list[str]:
    return [cell.strip() for cell in cells_of((vector[0], vector[1][:2]))]


def _is_genotype(label: str) -> bool:
    return label.strip().upper() in (*_COPIES, *_PARTLY_KNOWN, *_UNTYPED)


def _is_marker(vector: Vector) -> bool:
    head = _head(vector)
    others = set(map(str.strip, vector[0].levels)) - set(head)
    return bool(vector[0].levels and _CHROMOSOME.fullmatch(head[0])) and all(
        map(_is_genotype, others)
    )
