"""The output folder: chosen before the work starts, and filled whole or not at all."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from pleached.report.stored import written_before
from pleached.report.text import as_bytes
from pleached.runtime.errors import InputError, ResourceError

_COMPRESSED = re.compile(r"\.(b?gz|bz2|xz)$", re.IGNORECASE)
_SCRATCH = ".pleached-"


def next_free_folder(data_name: str) -> Path:
    """`cohort.pleached` for `cohort.csv.gz`, or `cohort-2.pleached` and so on if that is taken."""
    stem = Path(_COMPRESSED.sub("", data_name)).stem
    folders = (Path(f"{stem}{f'-{n}' if n > 1 else ''}.pleached") for n in count(1))
    return next(folder for folder in folders if not os.path.lexists(folder))


def check_folder(
    folder: Path, names: Iterable[str] = (), *, force: bool, inputs: Collection[Path] = ()
) -> set[str]:
    """Refuse a folder in which these files cannot be written, and give an earlier run's files.

    Args:
        folder: It must be new or empty, unless `force` is set.
        names: The files to be written. They may replace only those of an earlier run.
        force: Whether the folder may hold files.
        inputs: Files that this run reads, which stay even if an earlier run wrote them.
    """
    nearest = _nearest_existing(folder)
    if not nearest.is_dir():
        raise InputError(
            f"'{nearest}' is a file, not a folder; choose another place for the output."
        )
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"'{nearest}' cannot be written to; choose another place for the output.")
    # A run that was killed may have left its scratch folder.
    if not folder.exists() or all(path.name.startswith(_SCRATCH) for path in folder.iterdir()):
        return set()
    if not force:
        raise InputError(
            f"The folder '{folder}' already holds files; choose another, or overwrite the results "
            "in it with --force (force=True in Python)."
        )
    read = {path.resolve() for path in inputs}
    earlier = {name for name in written_before(folder) if (folder / name).resolve() not in read}
    for name in names:
        if name not in earlier and os.path.lexists(folder / name):
            raise InputError(
                f"'{folder / name}' would be overwritten, and it is an input or not from an "
                "earlier run; move it, or choose another folder."
            )
    return earlier


def write_folder(
    folder: Path, contents: Mapping[str, str], *, force: bool, inputs: Collection[Path] = ()
) -> None:
    """Write every file aside first and then move them in, so an interruption leaves no part.

    With `force`, what an earlier run wrote there is replaced or removed, and other files stay.
    """
    earlier = check_folder(folder, contents, force=force, inputs=inputs)
    try:
        with TemporaryDirectory(prefix=_SCRATCH, dir=_nearest_existing(folder)) as scratch:
            staged = Path(scratch, "output")
            for name, text in contents.items():
                (staged / name).parent.mkdir(parents=True, exist_ok=True)
                (staged / name).write_bytes(as_bytes(text))
            _move_in(staged, folder, contents, earlier - contents.keys())
    except OSError as error:
        raise ResourceError(
            f"The results could not be written to '{folder}' ({error.strerror}); free some space, "
            "or choose another place."
        ) from error


def _move_in(staged: Path, folder: Path, names: Iterable[str], outdated: Iterable[str]) -> None:
    """`results.json` comes first, so that at every moment it accounts for the run's other files."""
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        staged.rename(folder)
        return
    for name in outdated:
        (folder / name).unlink(missing_ok=True)
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (staged / name).replace(folder / name)


def _nearest_existing(folder: Path) -> Path:
    return next(path for path in (folder, *folder.parents) if os.path.lexists(path))
