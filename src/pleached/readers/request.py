"""What a user can say about how a file is read."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pleached.dataset import counts
from pleached.dataset.declarations import Type, Types
from pleached.dataset.missing import without_values
from pleached.dataset.schema import Schema
from pleached.dataset.table import Table
from pleached.readers.contents import Contents, TextOptions
from pleached.readers.opening import open_samples
from pleached.runtime.errors import InputError, unknown_name

_DECIMALS = {"point": ".", "comma": ",", ".": ".", ",": ","}


@dataclass(frozen=True)
class Request:
    """Everything that a user can say about how a file is read; `read` explains each field."""

    target: str | None = None
    samples: Path | None = None
    drop: Sequence[Hashable] = ()
    keep: Sequence[Hashable] = ()
    covariates: Sequence[Hashable] = ()
    group: str | None = None
    by: Sequence[Hashable] = ()
    task: str | None = None
    sheet: str | int | None = None
    transpose: bool | None = None
    log_cpm: bool | None = None
    decimal: str | None = None
    encoding: str | None = None
    types: Types = field(default_factory=dict)
    missing: tuple[str, ...] = ()
    positive: Any = None

    def __post_init__(self) -> None:
        if self.decimal is not None and self.decimal not in _DECIMALS:
            raise unknown_name("decimal mark", self.decimal, ("point", "comma"))
        if isinstance(self.sheet, str) and "." in self.sheet and Path(self.sheet).is_file():
            raise InputError(
                f"--sheet chooses a sheet within a workbook; give '{self.sheet}' with --samples."
            )

    def open(self, path: Path, schema: Schema | None = None) -> Contents:
        """The file, with a row for each sample. With a `schema`, it holds new samples for that."""
        text = {str(name) for name, kind in self.types.items() if kind in (Type.LABEL, Type.ID)}
        options = TextOptions(
            self.sheet,
            _DECIMALS.get(self.decimal or ""),
            self.encoding,
            text | (schema.text_columns if schema else set()),
            usual_decimal=schema.decimal if schema else None,
        )
        wanted = str(schema.columns[0].name) if schema else self.target
        identifiers = [str(name) for name, kind in self.types.items() if kind is Type.ID]
        contents = open_samples(path, options, self.samples, self.transpose, wanted, identifiers)
        decimal, n_rows = contents.decimal, contents.table.n_rows
        table = without_values(contents.table, self.missing, decimal)
        about = without_values(
            Table.from_vectors(contents.annotations, n_rows), self.missing, decimal
        )
        return replace(
            contents,
            table=counts.with_text_as_numbers(table, decimal),
            annotations=tuple(about.vectors()),
        )
