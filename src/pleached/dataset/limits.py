"""The stated limits on a table's size."""

from pleached.runtime.errors import InputError
from pleached.runtime.memory import require_memory

MAX_SAMPLES = 100_000_000
MAX_COLUMNS = 20_000_000
MAX_CLASSES = 1_000
TOO_LARGE = "give fewer rows or columns, or use a machine with more memory"


def require_limits(n_rows: int, n_columns: int, name: str) -> None:
    for count, most, noun in ((n_rows, MAX_SAMPLES, "rows"), (n_columns, MAX_COLUMNS, "columns")):
        if count > most:
            raise InputError(
                f"{name} has {count:,} {noun} and the limit is {most:,}; give a part of it."
            )


def require_room(n_rows: int, n_columns: int, bytes_per_cell: float, name: str) -> None:
    """Refuse a table that is past a limit, or that would not fit beside one working copy."""
    require_limits(n_rows, n_columns, name)
    require_memory(
        2 * bytes_per_cell * n_rows * n_columns,
        f"{name}, with {n_rows:,} rows and {n_columns:,} columns,",
        TOO_LARGE,
    )
