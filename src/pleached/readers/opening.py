"""From a path to a table with a row for each sample."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from pleached.dataset.labels import folded
from pleached.readers.contents import Contents, TextOptions
from pleached.readers.formats import open_file, open_sheet, uncompressed
from pleached.readers.matrix import is_featurecounts, lists_features, turned
from pleached.readers.samples import with_sheet
from pleached.runtime.errors import InputError


def open_samples(
    path: Path,
    options: TextOptions,
    sheet: Path | None = None,
    transpose: bool | None = None,
    wanted: str | None = None,
    identifiers: Collection[str] = (),
) -> Contents:
    """Open a file, turn it if its samples are its columns, and join its sample sheet.

    Args:
        path: The data.
        options: What the user says about its text.
        sheet: A second file that describes the samples.
        transpose: Whether a plain table's samples are its columns; `None` to find out.
        wanted: The name of a column that is needed, such as the outcome, which is a clue to that.
        identifiers: Columns that the user says name the samples.
    """
    contents = open_file(path, options)
    is_plain = contents.sample_names is None
    if not is_plain and transpose not in (None, contents.features_in_rows):
        raise InputError(
            f"The format of '{path.name}' ({contents.format}) says where its samples are; "
            "leave out --transpose and --no-transpose."
        )
    labels = uncompressed(path).with_suffix(".cls")
    if sheet is None and contents.format.startswith("GCT") and labels.is_file():
        sheet = labels
    if sheet is not None:
        # --sheet speaks of the data's workbook, unless only the samples are in one.
        own_sheet = None if "workbook" in contents.format else options.sheet
        about = open_sheet(sheet, replace(options, sheet=own_sheet, decimal=None), contents)
        return with_sheet(contents, about, (path.name, sheet.name), transpose, identifiers)
    if is_plain and (_has_features_in_rows(contents, wanted) if transpose is None else transpose):
        return turned(contents, path.name)
    return contents


def _has_features_in_rows(contents: Contents, wanted: str | None) -> bool:
    table = contents.table
    if wanted is not None:
        if folded(wanted) in (folded(str(name)) for name in table.names):
            return False
        first = table.columns[0].levels
        if wanted in first and 2 * len(first) > table.n_rows:
            return True
    return is_featurecounts(table) or lists_features(table)
