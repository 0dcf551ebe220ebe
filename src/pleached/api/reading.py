"""Opening a file as a Dataset."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from hashlib import file_digest
from os import PathLike
from pathlib import Path
from typing import Any

from pleached.dataset.dataset import Dataset, Source
from pleached.dataset.declarations import as_missing, as_types
from pleached.dataset.prepare import as_names
from pleached.dataset.screening import screened
from pleached.readers.request import Request
from pleached.readers.roles import build_dataset
from pleached.runtime.errors import InputError


def read(
    path: str | Path,
    target: str | None = None,
    *,
    time: str | None = None,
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
        time: The times of follow-up. The target then says whether the event happened.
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
        positive: The class, or the kind of event, that risks and ratios speak of.
    """
    if isinstance(target, list | tuple | set):
        raise InputError("One outcome is analysed at a time; give one name as the target.")
    request = Request(
        target=None if target is None else str(target),
        samples=None if samples is None else as_path(samples, "samples"),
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
        time=None if time is None else str(time),
    )
    return read_request(as_path(path, "path"), request)


def as_path(path: object, what: str) -> Path:
    if not isinstance(path, str | PathLike):
        raise InputError(
            f"{what} must be the path of a file, not a {type(path).__name__}; a table that is in "
            "memory already goes straight to an analysis."
        )
    return Path(path).expanduser()


def read_request(path: Path, request: Request) -> Dataset:
    contents = request.open(path)
    with ThreadPoolExecutor(1) as pool:  # what follows leaves a core idle
        digest = pool.submit(sha256_of, path)
        dataset, kept = build_dataset(contents, request, path.name)
        del contents  # its memory is freed before screening needs any
        dataset = screened(dataset, kept, consume=True)
        paths = tuple(each.resolve() for each in (path, request.samples) if each)
        return replace(dataset, source=Source(path.name, digest.result(), paths))


def sha256_of(path: Path) -> str:
    with path.open("rb") as stream:
        return file_digest(stream, "sha256").hexdigest()
