"""Opening a file as a Dataset, or as new samples for a model that was trained on one."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from hashlib import file_digest
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from pleached.dataset import counts
from pleached.dataset.dataset import Dataset, Source
from pleached.dataset.declarations import as_missing, as_types
from pleached.dataset.identifiers import (
    Naming,
    numeric_identifiers,
    sounds_like_identifier,
    what_it_names,
)
from pleached.dataset.labels import as_nominal, cells_of
from pleached.dataset.prepare import as_names
from pleached.dataset.schema import Schema
from pleached.dataset.screening import screened
from pleached.dataset.table import Table
from pleached.readers.contents import Contents
from pleached.readers.request import Request
from pleached.readers.roles import build_dataset
from pleached.runtime.errors import InputError


def read(
    path: str | Path,
    target: str | None = None,
    *,
    samples: str | Path | None = None,
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
    covariates: Sequence[str] = (),
    group: str | None = None,
    by: str | Sequence[str] | None = None,
    task: str | None = None,
    sheet: str | int | None = None,
    transpose: bool | None = None,
    log_cpm: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    types: Mapping[str, str] | None = None,
    missing: Any = None,
    positive: Any = None,
) -> Dataset:
    """Read a file in any supported format and give its columns their roles.

    Args:
        path: The measurements.
        target: The outcome. PLINK, CLS and ARFF files have a default.
        samples: A second file with the outcome and covariates, matched by sample name.
        drop: Columns to leave out.
        keep: Columns that are never set aside, and columns of `samples` to use as features.
        covariates: Columns that are always adjusted for.
        group: The column whose equal values mark rows of one unit.
        by: The column whose levels are analysed apart; several are crossed.
        task: "regression" or "classification"; by default the outcome's values decide.
        sheet: A workbook's sheet, by name or by number from 1.
        transpose: Whether the samples are the file's columns; by default the names decide.
        log_cpm: Whether the values are counts, to be put on a log counts-per-million scale; by
            default the values decide.
        decimal: "point" or "comma"; by default the numbers decide.
        encoding: The encoding of a text file that is not UTF-8.
        types: {column: "number", "label", "genotype" or "id"}, in place of a guess.
        missing: Values that stand for "missing", in any column.
        positive: The class that risks and ratios speak of.
    """
    if isinstance(target, list | tuple | set):
        raise InputError("One outcome is analysed at a time; give one name as the target.")
    request = Request(
        target=None if target is None else str(target),
        samples=None if samples is None else _as_path(samples, "samples"),
        drop=as_names(drop),
        keep=as_names(keep),
        covariates=as_names(covariates),
        group=group,
        by=as_names(by),
        task=task,
        sheet=sheet,
        transpose=transpose,
        log_cpm=log_cpm,
        decimal=decimal,
        encoding=encoding,
        types=as_types(types),
        missing=as_missing(missing),
        positive=positive,
    )
    return read_request(_as_path(path, "path"), request)


def _as_path(path: object, what: str) -> Path:
    if not isinstance(path, str | PathLike):
        raise InputError(
            f"{what} must be the path of a file, not a {type(path).__name__}; a table that is in "
            "memory already goes straight to an analysis."
        )
    return Path(path).expanduser()


def read_request(path: Path, request: Request) -> Dataset:
    contents = request.open(path)
    with ThreadPoolExecutor(1) as pool:  # what follows leaves a core idle
        digest = pool.submit(_sha256, path)
        dataset, kept = build_dataset(contents, request, path.name)
        del contents  # its memory is freed before screening needs any
        dataset = screened(dataset, kept, consume=True)
        paths = tuple(each.resolve() for each in (path, request.samples) if each)
        return replace(dataset, source=Source(path.name, digest.result(), paths))


def _sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return file_digest(stream, "sha256").hexdigest()


@dataclass(frozen=True, eq=False)
class NewSamples:
    """Rows to predict, with the features and then the covariates, and a name for each."""

    table: Table
    names: list[str]
    notes: tuple[str, ...]


def read_like(path: str | Path, dataset: Dataset, request: Request | None = None) -> NewSamples:
    """Read a new file's samples, with columns matched to `dataset`'s by name.

    `request` is the one that the training file was read with. Its sample sheet is joined only if
    the model needs a column from it.
    """
    path, schema = _as_path(path, "path"), Schema.of(dataset)
    request = replace(request or Request(), transpose=None, missing=schema.missing)
    sources = {column.source for column in schema.columns}
    contents = replace(request, samples=None).open(path, schema)
    # A variant may be there under another name.
    lacking = [
        column
        for column in schema.columns
        if not (column.allele or column.origin or column.name in contents.table.positions)
    ]
    if request.samples is not None and 0 < len(lacking) < len(sources) / 2:
        contents = request.open(path, schema)
    names, table, where = _row_names(contents), contents.table, f"'{path.name}'"
    if schema.counted:
        counts.require_counts(table, schema.counted, where)
        table = counts.log_cpm(table, schema.counted)
    about = [vector for vector in contents.annotations if vector[0].name in sources]
    table = table.beside(Table.from_vectors(about, table.n_rows))
    table, notes = schema.read(table, where, contents.decimal)
    return NewSamples(table, names, (*contents.notes, *notes))


def _row_names(contents: Contents) -> list[str]:
    """The samples' names, or the first identifier's entries, or row numbers."""
    if contents.sample_names is not None:
        return list(contents.sample_names)
    table = contents.table
    for index in sorted([*numeric_identifiers(table), *np.flatnonzero(table.is_nominal).tolist()]):
        labels = as_nominal(table.vector(index))
        if sounds_like_identifier(table.names[index]) or what_it_names(labels) is Naming.ROWS:
            return cells_of(labels).tolist()
    return [str(row) for row in range(1, table.n_rows + 1)]
