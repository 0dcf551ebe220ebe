"""PLINK's binary files (bed, bim, fam) and its additive text (raw)."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from pleached.dataset.genotypes import COUNTS, genotype_column, is_call
from pleached.dataset.labels import cells_of, distinct_names, from_cells
from pleached.dataset.numerals import read_number
from pleached.dataset.table import MISSING_CALL, Column, Kind, Table, Vector, require_room
from pleached.readers.contents import Contents, TextOptions
from pleached.readers.streams import bad_line, damaged, lines_of
from pleached.runtime.errors import InputError

MAGIC = b"\x6c\x1b\x01"
RAW_HEADER = ["FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE"]
FAMILY, PERSON, PHENOTYPE = "FID", "IID", "PHENOTYPE"

_RAW_NAME = re.compile(r"(?P<variant>.+)_(?P<counted>[^_(]+)(\(/(?P<other>[^)]+)\))?")
_SEXES = {"1": "male", "2": "female"}


def read(path: Path, options: TextOptions) -> Contents:
    """Read the three files of a set, given any one of them."""
    from bed_reader import open_bed

    bed, bim, fam = (_member(path, suffix) for suffix in (".bed", ".bim", ".fam"))
    people, variants = _six_columns(fam, options), _six_columns(bim, options)
    n_people, n_variants = len(people[0]), len(variants[0])
    with bed.open("rb") as stream:
        if stream.read(3) != MAGIC:
            raise damaged(bed.name, "PLINK 1 .bed file")
    if bed.stat().st_size != 3 + n_variants * -(-n_people // 4):
        raise InputError(
            f"'{bed.name}' is not the size that {n_people:,} people and {n_variants:,} variants "
            "need; check that the .bed, .bim and .fam files are whole and belong together."
        )
    require_room(n_people, n_variants, 1, f"'{bed.name}'")
    with open_bed(bed, iid_count=n_people, sid_count=n_variants) as file:
        calls = file.read(dtype="int8", order="F")
    np.maximum(calls, MISSING_CALL, out=calls)
    chromosomes, names, _, positions, counted, others = variants
    loci = list(map("{}:{}".format, chromosomes, positions))
    names = [locus if name == "." else name for name, locus in zip(names, loci, strict=True)]
    columns = tuple(map(genotype_column, distinct_names(names), others, counted, loci))
    table = Table(columns, np.empty((n_people, 0)), calls)
    return _with_people("PLINK bed/bim/fam", table, people)


def is_raw(table: Table) -> bool:
    return table.names[:6] == RAW_HEADER and table.n_columns > 6


def from_raw(contents: Contents) -> Contents:
    """Give a plain table that has the header of a `.raw` file its meaning."""
    table = contents.table
    people = [cells_of(table.vector(index)).tolist() for index in range(6)]
    table = table.take_columns(range(6, table.n_columns))
    parts = [_RAW_NAME.fullmatch(str(name)) for name in table.names]
    names = [
        part["variant"] if part else name for part, name in zip(parts, table.names, strict=True)
    ]
    columns = list(table.columns)
    changes = {}
    for index, (part, name) in enumerate(zip(parts, distinct_names(names), strict=True)):
        if part is None or part["counted"] == "HET" or table.is_nominal[index]:
            continue
        genotype = genotype_column(name, part["other"], part["counted"])
        if table.is_genotype[index]:
            columns[index] = genotype
        elif np.isin(np.nan_to_num(values := table.column(index)), (0, 1, 2)).all():
            changes[index] = [(genotype, values)]
        else:  # dosages
            columns[index] = genotype._replace(kind=Kind.NUMERIC, levels=())
    table = replace(table, columns=tuple(columns)).replacing(changes)
    return _with_people("PLINK .raw", table, people)


def read_samples(path: Path, options: TextOptions) -> list[Vector]:
    """The people of a `.fam` file, for use as a sample sheet."""
    return _annotations(_six_columns(path, options))


def _member(path: Path, suffix: str) -> Path:
    member = path.with_suffix(suffix.upper() if path.suffix.isupper() else suffix)
    if not member.is_file():
        raise InputError(
            f"There is no '{member.name}' beside '{path.name}'; PLINK data needs its .bed, .bim "
            "and .fam files in one folder."
        )
    return member


def _six_columns(path: Path, options: TextOptions) -> list[list[str]]:
    found: list[str] = []
    with lines_of(path, options.encoding) as lines:
        for cells in filter(None, map(str.split, lines)):
            if len(cells) != 6:
                fault = f"has {len(cells):,} cells where PLINK writes 6"
                raise bad_line(path.name, lines.n_read, fault)
            found += cells
    if not found:
        raise InputError(f"'{path.name}' is empty; check that it was saved in full.")
    return [found[place::6] for place in range(6)]


def _with_people(kind: str, table: Table, people: list[list[str]]) -> Contents:
    families, names = people[:2]
    if len(set(names)) < len(names):  # PLINK needs an IID to be unique only within its family
        names = list(map("{}_{}".format, families, names))
    return Contents(kind, table, names, tuple(_annotations(people)), default_target=PHENOTYPE)


def _annotations(people: list[list[str]]) -> list[Vector]:
    families, names, _, _, sexes, phenotypes = people
    return [
        from_cells(FAMILY, families),
        from_cells(PERSON, names),
        from_cells("SEX", map(_SEXES.get, sexes)),
        _phenotype(np.array([read_number(cell, ".") for cell in phenotypes])),
    ]


def _phenotype(values: np.ndarray) -> Vector:
    return case_control((Column(PHENOTYPE), np.where(values == -9, np.nan, values)))


def case_control(vector: Vector) -> Vector:
    """A phenotype of only 0, 1 and 2 as PLINK reads it: missing, a control and a case.

    The levels keep PLINK's order, so that the case is the second class, as everywhere else.
    """
    column, values = vector
    is_coded = column.levels in ((), COUNTS) and is_call(values).all()
    # With no 2, PLINK would see no case at all: 1 is then meant for the cases, and 0 for controls.
    if not is_coded or ((values == 0).any() and (values == 1).any() and not (values == 2).any()):
        return vector
    codes = np.where(values == 0, np.nan, values - 1)
    return Column(column.name, Kind.ORDINAL, ("control", "case")), codes
