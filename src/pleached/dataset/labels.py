"""Text as people type it: missing values, stray spaces and case, and repeated names."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from functools import cached_property
from itertools import chain, count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pleached.dataset.table import Column, Kind, Vector
from pleached.runtime.errors import InputError, unknown_name

MISSING = frozenset(
    {"", ".", "?", "na", "n/a", "n.a.", "nan", "nat", "null", "<na>", "\\n", "(blank)"}
    | {"#n/a", "#na", "#div/0!", "#value!", "#num!", "#null!", "#ref!", "#name?"}
)

_ENOUGH_TO_TELL = 50
_MAX_SORTED = 50_000
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff\u00ad"))
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")


def trimmed(label: str) -> str:
    """A label without the differences that cannot be seen."""
    if label.isalnum() and label.isascii():
        return label
    if not label.isascii():
        label = unicodedata.normalize("NFC", label.translate(_INVISIBLE))
    return " ".join(label.rstrip("\0").split())


def folded(label: str) -> str:
    """What two spellings of one label have in common."""
    return trimmed(label if label.isascii() else unicodedata.normalize("NFKC", label)).casefold()


def words_of(name: Hashable) -> list[str]:
    """`PatientID` and `patient_id` both give ["patient", "id"]."""
    return [word.lower() for word in _WORDS.findall(name)] if isinstance(name, str) else []


def spelled(value: Any) -> str:
    """A value as a label: a whole number has no decimal point."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**63:
        return str(int(value))
    return str(value)


def a_few(labels: Sequence[str]) -> Sequence[str]:
    """Labels from all over a list, enough to tell what kind they are."""
    return labels[:: max(1, len(labels) // _ENOUGH_TO_TELL)]


def level_counts(vector: Vector) -> NDArray[np.intp]:
    column, codes = vector
    return np.bincount(_as_indices(codes) + 1, minlength=len(column.levels) + 1)[1:]


def translate(codes: NDArray[np.floating], meanings: Any) -> NDArray[np.float64]:
    """`meanings[code]` for each code; a missing code stays missing."""
    return np.concatenate([meanings, [np.nan]]).take(_as_indices(codes))


def _as_indices(codes: NDArray[Any]) -> NDArray[np.intp]:
    """Codes as integers, with -1, the last place, for a missing one."""
    return np.fmax(codes, -1).astype(np.intp)


def numbered(labels: Sequence[str]) -> tuple[NDArray[np.intp], list[str]]:
    """Each label's index among the distinct ones, and those, in order of first appearance."""
    codes: dict[str, int] = defaultdict(count().__next__)
    return np.fromiter(map(codes.__getitem__, labels), np.intp, len(labels)), list(codes)


def labelled(name: Hashable, codes: NDArray[Any], labels: Sequence[str]) -> Vector:
    """A nominal column with distinct levels, from codes (negative: missing) into labels.

    The levels are sorted, unless they are so many that they can only be names, dates or numbers.
    """
    places, levels = numbered(labels)
    if len(levels) <= _MAX_SORTED:
        order = sorted(range(len(levels)), key=levels.__getitem__)
        places, levels = np.argsort(order)[places], [levels[place] for place in order]
    return Column(name, Kind.NOMINAL, tuple(levels)), translate(codes, places)


def from_cells(name: Hashable, cells: Iterable[str | None]) -> Vector:
    """A nominal column from each row's label, or `None` where it has none."""
    given = list(cells)
    is_known = np.array([cell is not None for cell in given], dtype=bool)
    known = [cell for cell in given if cell is not None]
    return labelled(name, np.where(is_known, is_known.cumsum() - 1, -1), known)


def as_nominal(vector: Vector) -> Vector:
    """Any column as labels."""
    column, values = vector
    if column.levels:
        return Column(column.name, Kind.NOMINAL, column.levels), values
    distinct = np.unique(values[~np.isnan(values)])
    codes = np.where(np.isnan(values), np.nan, np.searchsorted(distinct, values))
    return Column(column.name, Kind.NOMINAL, tuple(map(spelled, distinct.tolist()))), codes


def cells_of(vector: Vector) -> NDArray[np.object_]:
    """Each row's label, and "" where it has none."""
    column, codes = as_nominal(vector)
    return np.array([*column.levels, ""], dtype=object)[_as_indices(codes)]


def match_labels(labels: Sequence[str], known: Sequence[str]) -> list[int | None]:
    """Each label's place among the known ones: as it is, in another case, or as the same number."""
    found: list[int | None] = [None] * len(labels)
    for key in (trimmed, _spelling, _number_spelled):
        places: dict[Hashable, int | None] = {}
        for place, label in enumerate(known):
            places[key(label)] = None if key(label) in places else place
        pairs = zip(labels, found, strict=True)
        found = [places.get(key(label)) if place is None else place for label, place in pairs]
        if None not in found:
            break
    return found


def _spelling(label: str) -> str:
    return folded(label).rstrip(".")


def _number_spelled(label: str) -> Hashable:
    try:
        return float(label)
    except ValueError:
        return label


def trimmed_labels(vector: Vector) -> Vector:
    """Labels that are declared, of which only those that look the same are one."""
    column, codes = vector
    spellings = tuple(map(trimmed, column.levels))
    if spellings == column.levels or column.kind is Kind.ORDINAL:
        return vector
    return labelled(column.name, codes, spellings)


def merge_spellings(vector: Vector) -> tuple[Vector, list[str]]:
    """Join labels that differ by case, spaces or a full stop under their commonest spelling."""
    column, codes = vector
    keys = list(map(_spelling, column.levels))
    if len(set(keys)) == 1 == len(keys[0]) and not np.isnan(codes).any():  # such as A and a
        return trimmed_labels(vector), []
    chosen: dict[str, str] = {}
    notes: list[str] = []
    for level in np.argsort(-level_counts(vector), kind="stable").tolist():
        label = trimmed(column.levels[level])
        usual = chosen.setdefault(keys[level], label)
        if usual != label and not notes:
            notes.append(
                f"In '{column.name}', labels that differ only by case or spaces were read as one, "
                f"such as '{label}' and '{usual}'."
            )
    spellings = [chosen[key] for key in keys]
    if tuple(spellings) == column.levels:
        return vector, notes
    if column.kind is Kind.ORDINAL:
        return vector, []
    return labelled(column.name, codes, spellings), notes


def distinct_names(names: Sequence[Hashable]) -> list[Hashable]:
    """The names, with `__2`, `__3`, … after the later copies of one that repeats."""
    taken = set(names)
    if len(taken) == len(names):
        return list(names)
    copies: dict[Hashable, int] = {}
    distinct = []
    for name in names:
        copies[name] = copies.get(name, 0) + 1
        while copies[name] > 1 and f"{name}__{copies[name]}" in taken:
            copies[name] += 1
        distinct.append(name if copies[name] == 1 else f"{name}__{copies[name]}")
    return distinct


class Names:
    def __init__(self, *known: Collection[Hashable]) -> None:
        self._known = known

    def get(self, name: Hashable) -> Hashable | None:
        """The name itself, or else the only one that differs by case or spaces alone."""
        if any(name in names for names in self._known):
            return name
        alike = self._by_folded.get(folded(str(name)), [])
        return alike[0] if len(alike) == 1 else None

    def find(self, name: Hashable) -> Hashable:
        """`get`, for a name that must be there."""
        if (found := self.get(name)) is not None:
            return found
        parts = str(name).replace(",", " ").split()
        if len(parts) > 1 and all(folded(part) in self._by_folded for part in parts):
            raise InputError(
                f"'{name}' names several columns; repeat the option for each, or give a list in "
                "Python."
            )
        raise unknown_name("column", name, chain(*self._known))

    @cached_property
    def _by_folded(self) -> dict[str, list[Hashable]]:
        alike = defaultdict(list)
        for name in dict.fromkeys(chain(*self._known)):
            alike[folded(str(name))].append(name)
        return alike
