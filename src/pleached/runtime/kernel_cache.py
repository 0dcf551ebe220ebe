"""Compiled kernels on disk, each in a file that is named after all that went into it.

Numba's own cache watches only a kernel's own file, so it misses a change to a step or a constant
elsewhere. It also needs a folder that can be written, even to read from.
"""

import os
import pickle
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any
from uuid import uuid4

import llvmlite
import numba
import numpy as np
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.misc.appdirs import user_cache_dir

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(rb"^ *(?:from|import) (pleached[\w.]*)(?: import (\([^)]*|.*))?", re.MULTILINE)
_TOOLS = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__, np.__version__


def cache_folders() -> list[Path]:
    """Kernels are read from any of these, and written to the first that allows it."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen, "pleached")]
    return [_PACKAGE / "__pycache__" / "kernels", Path(user_cache_dir("pleached", False))]


def writable_folder() -> Path | None:
    for folder in cache_folders():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=folder).close()
            return folder
    return None


class KernelCache(NullCache):
    """What Numba asks of a function's cache. A kernel that cannot be kept is compiled each time."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = function.__name__
        self._source = function.__module__, function.__qualname__, _digest(function.__module__)

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        name = self._file_name(signature, context.codegen())
        for folder in cache_folders():
            with suppress(OSError, EOFError, pickle.UnpicklingError):
                return CompileResult._rebuild(context, *pickle.loads((folder / name).read_bytes()))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # Dynamic globals are addresses within this process.
        if not compiled.library.has_dynamic_globals and (folder := writable_folder()):
            path = folder / self._file_name(signature, compiled.codegen)
            with suppress(OSError):  # such as a full disk
                _write_whole(path, serialize.dumps(compiled._reduce()))

    def _file_name(self, signature: Any, codegen: Any) -> str:
        key = repr((self._source, _TOOLS, codegen.magic_tuple(), signature))
        return f"{self._name}-{sha256(key.encode()).hexdigest()[:32]}.kernel"


def _write_whole(path: Path, content: bytes) -> None:
    """Other processes, as on a cluster, see all of the file or none."""
    staged = path.with_suffix(f".{uuid4().hex}")
    try:
        staged.write_bytes(content)
        staged.replace(path)
    finally:
        staged.unlink(missing_ok=True)


@cache
def _digest(module: str) -> str:
    """Of a module's source and of all that it imports from this package, however indirectly."""
    reached, waiting = {module}, [module]
    while waiting:
        imported = _source(waiting.pop())[1] - reached
        reached |= imported
        waiting += imported
    return sha256(b"".join(_source(name)[0] for name in sorted(reached))).hexdigest()


@cache
def _source(module: str) -> tuple[bytes, set[str]]:
    """A module's own digest, and the names that it imports. Not every name is a module's."""
    stem = _PACKAGE.parent.joinpath(*module.split("."))
    path = stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py")
    if not path.is_file():
        return b"", set()
    text, imported = path.read_bytes(), set()
    for parent, names in _IMPORT.findall(text):
        imported.add(parent := parent.decode())
        if _PACKAGE.parent.joinpath(*parent.split(".")).is_dir():
            imported.update(f"{parent}.{name}" for name in re.findall(r"\w+", names.decode()))
    return sha256(text).digest(), imported
