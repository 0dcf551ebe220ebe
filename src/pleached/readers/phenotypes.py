"""PLINK's phenotype and covariate files: text that starts with FID and IID, or with IID alone."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from pleached.dataset.labels import cells_of
from pleached.dataset.missing import without_values
from pleached.dataset.numerals import read_number
from pleached.dataset.table import Table
from pleached.readers import delimited
from pleached.readers.contents import Contents, TextOptions
from pleached.readers.plink import FAMILY, PERSON
from pleached.readers.streams import lines_of

_NOT_TRAITS = frozenset({FAMILY, PERSON, "SID", "PAT", "MAT", "SEX"})


def read(path: Path, options: TextOptions, data: Contents) -> Contents | None:
    """The sheet under PLINK's conventions, or `None` if it is no such file."""
    with lines_of(path, options.encoding) as lines:
        first = next((line.split() for line in lines if line.strip() and line[:2] != "##"), [""])
    titles = [first[0].removeprefix("#"), *first[1:2]]
    if titles[0] == PERSON or titles == [FAMILY, PERSON]:
        sheet = delimited.read(path, replace(options, text={*options.text, FAMILY, PERSON}))
    elif _starts_with_a_person(first, data):
        names = [FAMILY, PERSON, *(f"V{number}" for number in range(3, len(first) + 1))]
        text = {*options.text, FAMILY, PERSON}
        sheet = delimited.read(path, replace(options, text=text, names=names))
        sheet = replace(sheet, spare_target="V3").with_notes(
            f"'{path.name}' has no header, so its columns are FID, IID, V3 and so on."
        )
    else:
        return None
    traits = [name for name in sheet.table.names if str(name).upper() not in _NOT_TRAITS]
    table = _without_missing_code(sheet.table, traits)
    only = str(traits[0]) if len(traits) == 1 else None
    return replace(sheet, table=table, phenotypes=traits, spare_target=sheet.spare_target or only)


def _starts_with_a_person(cells: Sequence[str], data: Contents) -> bool:
    """A header would hold words; this line holds a family, a person and numbers."""
    if len(cells) < 3 or not any(column.allele for column in data.table.columns):
        return False
    people = next((cells_of(v) for v in data.annotations if v[0].name == PERSON), data.sample_names)
    return people is not None and (cells[1] in people or all(map(_is_value, cells[2:])))


def _is_value(cell: str) -> bool:
    return cell.upper() in ("NA", "NAN") or not np.isnan(read_number(cell, "."))


def _without_missing_code(table: Table, traits: Sequence[Hashable]) -> Table:
    places = [table.positions[name] for name in traits]
    blanked = without_values(table.take_columns(places), ["-9"], ".")
    return table.replacing({place: [v] for place, v in zip(places, blanked.vectors(), strict=True)})
