"""The files in which a user narrows a search: candidate groups, and feature sets."""

import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any

from pleached.dataset.dataset import Dataset
from pleached.interactions.questions import FeatureNumbers
from pleached.interactions.results import Form, MemberForm
from pleached.report.interactions.summary import sections_of
from pleached.report.stored import load_document
from pleached.runtime.errors import InputError

_JOINERS = re.compile(r"[:*]| x ")
_HEADING = re.compile(
    r"(feature|snp|gene|name|group|member|variable|column)s?[ _]?\w?", re.IGNORECASE
)


def read_candidates(path: Path, dataset: Dataset) -> dict[tuple[Hashable, ...], Form | None]:
    """The confirmed groups of an earlier result with their forms, or a group from each line."""
    from pleached.readers.delimited import read_lists

    if path.suffix.casefold() == ".json":
        searches = [search for _, search in sections_of(load_document(path))]
        if not searches:
            raise InputError(f"'{path}' holds no search for interactions; give one that does.")
        groups = (group for each in searches for group in each["groups"] if group["confirmed"])
        return {tuple(group["columns"]): _form_of(group) for group in groups}
    lines, names = read_lists(path), FeatureNumbers(dataset)
    if lines and "confirmed" in lines[0]:
        raise InputError(f"'{path}' lists rejected groups too; give the results.json beside it.")
    if lines and all(_HEADING.fullmatch(c) and names.find(c) is None for c in lines[0] if c):
        lines = lines[1:]
    if not lines:
        raise InputError(f"'{path}' holds no candidates; give one group of features on each line.")
    return {tuple(name for cell in line for name in _names_in(cell, names)): None for line in lines}


def _form_of(group: dict[str, Any]) -> Form | None:
    if not (form := group.get("form")) or len(form["members"]) != len(group["columns"]):
        return None
    members = (MemberForm(m["above"], m["levels"], m["allele"]) for m in form["members"])
    return Form(tuple(members), form["sign"], form["label"], tuple(form["order"]))


def _names_in(cell: str, names: FeatureNumbers) -> list[str]:
    """A cell is one name, such as "chr1:1200", or several joined as in "dose × weight"."""
    if names.find(cell) is not None:
        return [cell]
    if cell == "x":
        return []
    parts = cell.split("×") if "×" in cell else _JOINERS.split(cell)
    return [part.strip() for part in parts if part.strip()]


def read_feature_sets(path: Path) -> dict[Hashable, Hashable]:
    """Each line holds a feature and its set. A header is harmless, as it names no feature."""
    from pleached.readers.delimited import read_lists

    sets: dict[Hashable, Hashable] = {}
    for feature, name, *_ in (line for line in read_lists(path) if len(line) > 1 and line[1]):
        if sets.setdefault(feature, name) != name:
            raise InputError(
                f"'{path}' puts '{feature}' in both '{sets[feature]}' and '{name}'; keep one."
            )
    if not sets:
        raise InputError(
            f"'{path}' holds no feature sets; give a feature and its set on each line."
        )
    return sets
