"""The files of SPSS, Stata and SAS, with their value labels and missing codes."""

import re
from pathlib import Path
from typing import Any

import pandas as pd
import pyreadstat

from pleached.dataset.frames import from_frame
from pleached.dataset.labels import spelled
from pleached.dataset.table import require_room
from pleached.readers.contents import Contents, TextOptions
from pleached.readers.formats import READSTAT
from pleached.readers.streams import damaged
from pleached.runtime.errors import InputError

# A Python object for each, as the rows are decoded.
_BYTES_PER_CELL = 40
_START = 128
_CATALOGUES = ("{}.sas7bcat", "formats.sas7bcat")


def read(path: Path, options: TextOptions) -> Contents:
    with path.open("rb") as stream:
        start = stream.read(_START)
    suffix = next(each for each, (_, opening) in READSTAT.items() if re.match(opening, start))
    kind, reader = (
        READSTAT[suffix][0],
        getattr(pyreadstat, f"read_{suffix.replace('xpt', 'xport')}"),
    )
    settings: dict[str, Any] = {"encoding": options.encoding}
    try:
        about = reader(path, metadataonly=True, **settings)[1]
        require_room(
            about.number_rows or 0, about.number_columns, _BYTES_PER_CELL, f"'{path.name}'"
        )
        frame, about = reader(path, **settings)
        labels = about.variable_value_labels or _from_catalogue(path, about, settings)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise damaged(path.name, kind) from error
    if frame.empty:
        raise InputError(f"'{path.name}' holds no values; check that it was saved in full.")
    for name, own in labels.items():
        frame[name] = _labelled(frame[name], own)
    return Contents(kind.removesuffix(" file"), from_frame(frame), decimal=options.decimal)


def _from_catalogue(path: Path, about: Any, settings: dict[str, Any]) -> dict[str, dict[Any, str]]:
    """SAS keeps its labels in a second file, which goes by the data's name or by "formats"."""
    beside = (path.with_name(name.format(path.stem)) for name in _CATALOGUES)
    if not about.variable_to_label or not (catalogue := next(filter(Path.is_file, beside), None)):
        return {}
    formats = pyreadstat.read_sas7bcat(catalogue, **settings)[1].value_labels
    return {name: formats[own] for name, own in about.variable_to_label.items() if own in formats}


def _labelled(values: pd.Series, labels: dict[Any, str]) -> pd.Series:
    """Codes become labels if most have one. A scale with only its ends named stays a number."""
    codes = sorted(values.dropna().unique().tolist())
    if 2 * sum(code in labels for code in codes) <= len(codes):
        return values
    return values.map({code: labels.get(code, spelled(code)) for code in codes})
