"""Parquet files."""

from pathlib import Path

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from pleached.dataset.dataset import SetAside
from pleached.dataset.frames import declared_categories, from_frame
from pleached.dataset.table import require_room
from pleached.readers.contents import Contents, TextOptions
from pleached.readers.layout import ROW_NAMES
from pleached.readers.streams import damaged
from pleached.runtime.errors import InputError

# A float for each, and some room for the columns as they are decoded.
_BYTES_PER_CELL = 12


def read(path: Path, options: TextOptions) -> Contents:
    try:
        with ParquetFile(path) as file:
            require_room(
                file.metadata.num_rows, file.metadata.num_columns, _BYTES_PER_CELL, f"'{path.name}'"
            )
            nested = [field.name for field in file.schema_arrow if pa.types.is_nested(field.type)]
            frame = (
                file.read().drop_columns(nested).to_pandas(date_as_object=False, self_destruct=True)
            )
    except (InputError, MemoryError):
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise damaged(path.name, "Parquet file") from error
    if frame.empty:
        raise InputError(f"'{path.name}' holds no values; check that it was saved in full.")
    if any(frame.index.names) or frame.index.dtype.kind == "O":
        names = [name or ROW_NAMES for name in frame.index.names]
        frame = frame.reset_index(names=names, allow_duplicates=True)
    frame.columns = [str(name) for name in frame.columns]
    categories = declared_categories(frame)
    return Contents(
        "Parquet",
        from_frame(frame),
        categories=categories,
        set_aside=tuple(SetAside(name, "several values in a cell") for name in nested),
        decimal=options.decimal,
    )
