"""The model file: a zip of JSON and NumPy arrays, whose opening runs no code.

`pleached-model.json` holds the format's version and the model as a tree. A node is a plain value, a
list, or an object with one key: "array" names an entry of the zip, "mapping" lists pairs, and any
key of `_KINDS` gives that kind's fields. `checksum` is the SHA-256 of the other entries.

Those keys and the fields' names are stored data. A new field needs a default, and any other change
needs a new `FORMAT_VERSION` that still reads the old one.
"""

import json
import os
import zlib
from dataclasses import fields, is_dataclass
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

import numpy as np

from pleached.dataset.schema import Ranges, Schema
from pleached.dataset.table import Column, Kind, Notation
from pleached.hazards.curves import Baseline
from pleached.learners import learner, pipeline, predictor, products
from pleached.learners.families import (
    discriminants,
    kernel_ridge,
    linear,
    naive_bayes,
    neighbours,
    perceptron,
    svm,
    trees,
)
from pleached.resampling.calibration import Shrinkage, Temperature
from pleached.resampling.encoding import Encoder
from pleached.resampling.survival_metrics import Hazards
from pleached.runtime.errors import InputError, ResourceError
from pleached.runtime.memory import require_memory
from pleached.trees.ensemble import Trees
from pleached.trees.kernels.descent import Routes

FORMAT_VERSION = 1

_TREE, _CHECKSUM = "pleached-model.json", "checksum"
# Where a zip file has the name of its first entry.
_FIRST_NAME = slice(30, 30 + len(_TREE))
_KINDS: dict[str, type] = {
    "additive": linear.Additive,
    "baseline": Baseline,
    "boosted": trees.Boosted,
    "column": Column,
    "component": predictor.Component,
    "covariance": discriminants.Covariance,
    "encoder": Encoder,
    "groups": products.Groups,
    "hazards": Hazards,
    "kernel_sum": kernel_ridge.KernelSum,
    "linear": learner.Linear,
    "machines": svm.Machines,
    "means": trees.Means,
    "member": products.Member,
    "naive_bayes": naive_bayes.NaiveBayes,
    "neighbour_means": neighbours.NeighbourMeans,
    "neighbours": neighbours.Neighbours,
    "notation": Notation,
    "perceptron": perceptron.Perceptron,
    "pipeline": pipeline.Pipeline,
    "predictor": predictor.Predictor,
    "pruned_tree": trees.PrunedTree,
    "quadratic": discriminants.Quadratic,
    "ranges": Ranges,
    "risks": trees.Risks,
    "routes": Routes,
    "rows": neighbours.Pairwise,
    "schema": Schema,
    "several": learner.Several,
    "shrinkage": Shrinkage,
    "temperature": Temperature,
    "trees": Trees,
    "votes": trees.Votes,
    "windows": neighbours.Windows,
}
_KEYS = {kind: key for key, kind in _KINDS.items()}
_DAMAGE = (
    BadZipFile,
    EOFError,
    LookupError,
    RuntimeError,
    TypeError,
    ValueError,
    AttributeError,
    zlib.error,
)


def is_model_file(path: Path) -> bool:
    """Whether it is or was one: a file that was cut short still starts as one."""
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        if stream.read(_FIRST_NAME.stop)[_FIRST_NAME] == _TREE.encode():
            return True
    try:
        with ZipFile(path) as archive:
            return _TREE in archive.namelist()
    except _DAMAGE:
        return False


def check_destination(path: Path, *, force: bool) -> None:
    """Only an earlier model is ever replaced."""
    if os.path.lexists(path) and not (force and is_model_file(path)):
        advice = ", or replace it with --force (force=True in Python)" * is_model_file(path)
        raise InputError(f"'{path}' exists already; save the model under another name{advice}.")
    nearest = next(each for each in path.absolute().parents if os.path.lexists(each))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        raise InputError(
            f"'{nearest}' is no folder that can be written to; save the model elsewhere."
        )


def write_model(path: Path, parts: dict[str, Any], *, force: bool) -> None:
    """The file is written aside and then moved in. The same model gives the same bytes."""
    check_destination(path, force=force)
    arrays: dict[int, tuple[str, np.ndarray]] = {}
    tree = {"format_version": FORMAT_VERSION, "model": _to_tree(parts, arrays)}
    entries = {_TREE: json.dumps(tree, separators=(",", ":")).encode()}
    for name, array in arrays.values():
        np.save(buffer := BytesIO(), array, allow_pickle=False)
        entries[name] = buffer.getvalue()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".pleached-", dir=path.parent) as scratch:
            with ZipFile(staged := Path(scratch, "model"), "w") as archive:
                for name, content in (entries | {_CHECKSUM: _checksum(entries)}).items():
                    archive.writestr(ZipInfo(name), content, ZIP_DEFLATED, compresslevel=1)
            staged.replace(path)
    except OSError as error:
        raise ResourceError(
            f"The model could not be written to '{path}' ({error.strerror}); free some space, or "
            "choose another place."
        ) from error


def read_model(path: Path) -> dict[str, Any]:
    if not is_model_file(path):
        fault = "is not a model file of pleached" if path.exists() else "does not exist"
        raise InputError(f"'{path}' {fault}; give the file that --save-model wrote.")
    try:
        with ZipFile(path) as archive:
            size = sum(entry.file_size for entry in archive.infolist())
            require_memory(2 * size, f"Opening '{path}'", "check that it is the right file")
            entries = {name: archive.read(name) for name in archive.namelist()}
        tree = json.loads(entries[_TREE])
        if (version := tree["format_version"]) > FORMAT_VERSION:
            raise InputError(
                f"'{path}' is a model of format version {version}, but this release reads up to "
                f"{FORMAT_VERSION}; upgrade pleached."
            )
        if entries.pop(_CHECKSUM) != _checksum(entries):
            raise ValueError(_CHECKSUM)
        return dict(_from_tree(tree["model"], entries))
    except InputError:
        raise
    except (*_DAMAGE, OSError) as error:
        raise InputError(
            f"The model '{path}' was cut short or changed after it was saved; copy it again, or "
            "save it anew."
        ) from error


def _checksum(entries: dict[str, bytes]) -> bytes:
    digests = (name.encode() + sha256(entries[name]).digest() for name in sorted(entries))
    return sha256(b"".join(digests)).hexdigest().encode()


def _to_tree(value: Any, arrays: dict[int, tuple[str, np.ndarray]]) -> Any:
    """A name or label that JSON has no type for, such as a date, becomes its text."""
    if isinstance(value, np.ndarray):
        return {"array": arrays.setdefault(id(value), (f"arrays/{len(arrays)}.npy", value))[0]}
    if type(value) in _KEYS:
        names = [each.name for each in fields(value)] if is_dataclass(value) else value._fields
        defaults = getattr(value, "_field_defaults", {})
        given = {name: getattr(value, name) for name in names}
        kept = (name for name in names if name not in defaults or given[name] != defaults[name])
        return {_KEYS[type(value)]: {name: _to_tree(given[name], arrays) for name in kept}}
    if is_dataclass(value):
        raise TypeError(f"{type(value)} has no stored form")
    if isinstance(value, dict):
        return {"mapping": [_to_tree(pair, arrays) for pair in value.items()]}
    if isinstance(value, list | tuple):
        return [_to_tree(item, arrays) for item in value]
    value = value.item() if isinstance(value, np.number | np.bool_) else value
    return value if value is None or isinstance(value, int | float) else str(value)


def _from_tree(node: Any, entries: dict[str, Any]) -> Any:
    if isinstance(node, list):
        return tuple(_from_tree(item, entries) for item in node)
    if not isinstance(node, dict):
        return node
    ((key, content),) = node.items()
    if key == "array":
        if isinstance(entries[content], bytes):
            entries[content] = np.load(BytesIO(entries[content]), allow_pickle=False)
        return entries[content]
    if key == "mapping":
        return dict(_from_tree(content, entries))
    given = {name: _from_tree(item, entries) for name, item in content.items()}
    if key == "column" and "kind" in given:
        given["kind"] = Kind(given["kind"])
    return _KINDS[key](**given)
