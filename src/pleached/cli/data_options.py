"""The options that say how a file is read."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from pleached.runtime.errors import InputError

if TYPE_CHECKING:
    from pleached.api.reading import NewSamples
    from pleached.dataset.dataset import Dataset
    from pleached.readers.request import Request

DataFile = Annotated[Path, Argument(metavar="DATA", help="The table of measurements.")]


def _column(description: str, metavar: str = "COL") -> Any:
    return Option(metavar=metavar, help=description, rich_help_panel="The columns' roles")


def _reading(description: str, *names: str, metavar: str | None = None) -> Any:
    return Option(
        *names, metavar=metavar, help=description, show_default=False, rich_help_panel="The file"
    )


def _column_and_type(setting: str) -> tuple[str, str]:
    column, _, kind = setting.rpartition("=")
    if not column:
        raise InputError(f"--as takes COL=TYPE, such as --as stage=label, and not '{setting}'.")
    return column, kind.strip()


@dataclass(frozen=True)
class DataOptions:
    target: Annotated[str | None, _column("The outcome column.")] = None
    drop: Annotated[list[str] | None, _column("Leave this column out. Repeatable.")] = None
    keep: Annotated[list[str] | None, _column("Never set this column aside. Repeatable.")] = None
    covariate: Annotated[list[str] | None, _column("Always adjust for this. Repeatable.")] = None
    group: Annotated[str | None, _column("Rows that share its value are one unit.")] = None
    by: Annotated[list[str] | None, _column("Analyse each level apart. Several cross.")] = None
    positive: Annotated[
        str | None, _column("The class that risks and ratios speak of.", "LABEL")
    ] = None
    types: Annotated[
        list[str] | None,
        _reading(
            "Read a column as number, label, genotype or id. Repeatable.",
            "--as",
            metavar="COL=TYPE",
        ),
    ] = None
    missing: Annotated[
        list[str] | None, _reading("This value means missing. Repeatable.", metavar="VALUE")
    ] = None
    samples: Annotated[
        Path | None,
        _reading("A second file with the outcome, matched by sample name.", metavar="SHEET"),
    ] = None
    task: Annotated[
        str | None,
        _reading("Read the outcome for 'regression' or 'classification'.", metavar="TASK"),
    ] = None
    sheet: Annotated[
        str | None, _reading("The sheet of a workbook, by name or number.", metavar="NAME")
    ] = None
    transpose: Annotated[
        bool | None,
        _reading("Whether the samples are the file's columns.", "--transpose/--no-transpose"),
    ] = None
    log_cpm: Annotated[
        bool | None,
        _reading("Whether to take log counts per million.", "--log-cpm/--no-log-cpm"),
    ] = None
    decimal: Annotated[
        str | None, _reading("The decimal mark: 'point' or 'comma'.", metavar="MARK")
    ] = None
    encoding: Annotated[
        str | None, _reading("The encoding of text that is not UTF-8.", metavar="NAME")
    ] = None

    def request(self) -> "Request":
        from pleached.dataset.declarations import as_missing, as_types
        from pleached.readers.request import Request

        given = {name: value for name, value in asdict(self).items() if value is not None}
        given["types"] = as_types(dict(map(_column_and_type, self.types or ())))
        given["missing"] = as_missing(self.missing)
        return Request(covariates=given.pop("covariate", ()), **given)

    def read(self, path: Path) -> "Dataset":
        from pleached.api.reading import read_request

        return read_request(path, self.request())

    def read_like(self, path: Path, dataset: "Dataset") -> "NewSamples":
        from pleached.api.reading import read_like

        return read_like(path, dataset, self.request())
