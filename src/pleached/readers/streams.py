"""A text file, compressed or not, as lines and as runs of whole lines."""

import bz2
import codecs
import gzip
import io
import lzma
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import IO, Any

import numpy as np

from pleached.runtime.errors import InputError

LONGEST_LINE = 256 << 20

_OPENERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_READ_SIZE = 1 << 18
# A quoted cell may span this many lines at the seam between two runs.
_MAX_QUOTED_LINES = 1_000


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """A file's bytes, decompressed if need be."""
    _require_file(path)
    with path.open("rb") as raw:
        start = raw.peek(8)
        opener = next((o for magic, o in _OPENERS.items() if start.startswith(magic)), None)
        try:
            yield raw if opener is None else opener(raw)
        except InputError:
            raise
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            raise damaged(path.name, "file" if opener is None else "compressed file") from error


def _require_file(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"'{path}' is a folder; give the path of a file.")
    if not path.exists():
        nearest = get_close_matches(path.name, [each.name for each in path.parent.glob("*.*")], 1)
        advice = f"did you mean '{path.with_name(nearest[0])}'?" if nearest else "check the path."
        raise InputError(f"'{path}' does not exist; {advice}")
    if not path.is_file():
        raise InputError(f"'{path}' is not an ordinary file; save the data to one first.")


def damaged(name: str, kind: str) -> InputError:
    return InputError(
        f"'{name}' is cut short, damaged or not really a {kind}; download or export it again."
    )


def bad_line(name: str, line: int, fault: str) -> InputError:
    return InputError(
        f"Line {line:,} of '{name}' {fault}; mend or delete the line, or check that the file is "
        "whole."
    )


def count_of(data: bytes, character: str) -> int:
    """`data.count`, but several times faster on a common character, and free of the GIL."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character)))


class Lines:
    """UTF-8 lines that each end in a line feed, whichever line ends the file has.

    Attributes:
        name: The file's name, for messages.
        n_read: How many lines have been handed out.
    """

    def __init__(self, stream: IO[bytes], name: str) -> None:
        self._stream = stream
        self.name = name
        self.n_read = 0
        self._pending = io.BytesIO(self._fresh(_READ_SIZE).removeprefix(codecs.BOM_UTF8))

    def __iter__(self) -> Iterator[str]:
        for line in self.undecoded():
            yield line.decode() if line.isascii() else self.decoded(line, self.n_read)

    def undecoded(self) -> Iterator[bytes]:
        while line := self._pending.readline() or self._line():
            self.n_read += 1
            yield line

    def put_back(self, lines: list[str]) -> None:
        self._pending = io.BytesIO("".join(lines).encode() + self._pending.read())
        self.n_read -= len(lines)

    def run(self, size: int) -> bytes:
        """About `size` bytes of whole rows, or none at the end. The caller counts their lines."""
        run = self._pending.read(size)
        if len(run) < size:
            run += self._fresh(size - len(run))
        elif not run.endswith(b"\n"):
            run += self._pending.readline()
        if b'"' in run and count_of(run, '"') % 2:
            for _ in range(_MAX_QUOTED_LINES):
                run += (line := self._line())
                if line.count(b'"') % 2:
                    break
        return run

    def decoded(self, data: bytes, first_line: int) -> str:
        try:
            return data.decode()
        except UnicodeDecodeError as error:
            line = first_line + data.count(b"\n", 0, error.start)
            raise InputError(
                f"Line {line:,} of '{self.name}' is not UTF-8 text; save the file as UTF-8, or "
                "name its encoding, such as --encoding cp1252 or --encoding utf-16."
            ) from None

    def _line(self) -> bytes:
        if line := self._pending.readline():
            return line
        self._pending = io.BytesIO(self._fresh(_READ_SIZE))
        return self._pending.readline()

    def _fresh(self, size: int) -> bytes:
        data = self._stream.read(size)
        if data and not data.endswith(b"\n"):
            rest = self._stream.readline(LONGEST_LINE)
            if len(rest) == LONGEST_LINE:
                raise InputError(
                    f"'{self.name}' has a line of more than {LONGEST_LINE >> 20} MB, which is the "
                    "limit; put the features in rows, or save the table as Parquet."
                )
            data += rest if rest.endswith(b"\n") else rest + b"\n"
        return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


@contextmanager
def lines_of(path: Path, encoding: str | None = None) -> Iterator[Lines]:
    with opened(path) as stream:
        if encoding is not None:
            try:
                stream = io.BytesIO(stream.read().decode(encoding).encode())
            except (LookupError, UnicodeError):
                raise InputError(
                    f"'{path.name}' cannot be read in the encoding '{encoding}'; name the one that "
                    "it was saved in, such as cp1252 or utf-16."
                ) from None
        yield Lines(stream, path.name)
