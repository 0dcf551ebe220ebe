"""Columns that name rows or subjects. Searched as features, they give away the outcome."""

from collections.abc import Hashable
from enum import Enum, auto
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pleached.dataset.blockwise import Rows, columns_where, evenly_spaced
from pleached.dataset.labels import level_counts, words_of
from pleached.dataset.table import Kind, Table, Vector

_SUBJECTS = frozenset(
    {"patient", "subject", "subj", "participant", "individual", "donor", "person", "proband"}
    | {"animal", "mouse", "rat", "volunteer", "respondent", "usubjid", "subjid", "ptid", "mrn"}
)
_ID_WORDS = frozenset({"id", "iid", "fid", "eid", "pid", "uid", "uuid", "identifier", "barcode"})
_ROW_NAMES = frozenset({"sample", "row", "index", "idx", "record", "accession", "unnamed"})
_ALSO_MEASUREMENTS = frozenset({"row", "index", "record"})
_SUFFIXES = ("", "id", "no", "nr", "num", "number", "code", "name")
_SUBJECT_NAMES = frozenset(word + suffix for word in _SUBJECTS for suffix in _SUFFIXES)
_WHOLE_NAMES = _SUBJECT_NAMES | {word + suffix for word in _ROW_NAMES for suffix in _SUFFIXES}

_NEARLY_ALL = 0.9
_MIN_SUBJECTS = 5
_MIN_UNITS = 20
_FEW_REPEATS = 4
_FEW_REPEATS_OF_AN_ID = 20
_MIN_ROW_NUMBERS = 10
_ROWS_PROBED = 32
_LARGEST_UNIT = 0.2
_NARROW, _EDGE = 64, 8
# The usual step between the numbers of the rows that a filter has left.
_LARGEST_STEP = 4
_YEARS = range(1700, 2100)


class Naming(Enum):
    """What a column names."""

    ROWS = auto()
    UNITS = auto()
    CATEGORIES = auto()


def names_subjects(name: Hashable) -> bool:
    return "".join(words_of(name)) in _SUBJECT_NAMES


def sounds_like_identifier(name: Hashable) -> bool:
    is_one_of_a_series = str(name)[-1:].isdigit() and str(name)[:7].lower() != "unnamed"
    if is_one_of_a_series or not (words := words_of(name)):
        return False
    return words[0] == "unnamed" or words[-1] in _ID_WORDS or "".join(words) in _WHOLE_NAMES


def what_it_names(vector: Vector) -> Naming:
    """Judge a column of labels by how often they repeat and by what it is called."""
    name, counts = vector[0].name, level_counts(vector)
    n_labels, n_rows = len(counts), counts.sum()
    is_named = sounds_like_identifier(name)
    if n_labels == n_rows:
        return Naming.ROWS if is_named or n_rows >= _MIN_SUBJECTS else Naming.CATEGORIES
    if names_subjects(name) and n_labels >= _MIN_SUBJECTS:
        return Naming.UNITS
    if not is_named and n_labels >= _NEARLY_ALL * n_rows:
        return Naming.ROWS
    most_repeats = _FEW_REPEATS_OF_AN_ID if is_named else _FEW_REPEATS
    if n_labels >= _MIN_UNITS and n_rows <= most_repeats * n_labels:
        # One label on most rows ("none", "other") marks a category with a long tail.
        is_even = counts.max() <= _LARGEST_UNIT * n_rows
        return Naming.UNITS if is_named or is_even else Naming.CATEGORIES
    return Naming.CATEGORIES


def descriptive_columns(table: Table) -> list[int]:
    """The columns that may describe the samples: all in a narrow table, else text and the edges."""
    n_columns = table.n_columns
    if n_columns <= _NARROW:
        return list(range(n_columns))
    text = np.flatnonzero(table.is_nominal)[:_NARROW].tolist()
    return sorted({*range(_EDGE), *text, *range(n_columns - _EDGE, n_columns)})


def numeric_identifiers(table: Table) -> list[int]:
    """Columns of whole numbers that are called identifiers, or that number the rows."""
    places = np.flatnonzero(~table.is_genotype)
    probe = table.numbers[evenly_spaced(table.n_rows, _ROWS_PROBED)]
    slots = columns_where(probe, _holds_whole_numbers)
    slots = slots[[table.columns[place].kind is Kind.NUMERIC for place in places[slots].tolist()]]
    named = [slot for slot in slots.tolist() if sounds_like_identifier(table.names[places[slot]])]
    found = [
        slot
        for slot in columns_where(table.numbers, _holds_whole_numbers, np.array(named, np.intp))
        # An "index" or a "row" whose values repeat is a measurement.
        if "".join(words_of(table.names[places[slot]])) not in _ALSO_MEASUREMENTS
        or len(np.unique(table.numbers[:, slot])) == table.n_rows
    ]
    if table.n_rows >= _MIN_ROW_NUMBERS:
        is_dense = np.ptp(probe[:, slots].astype(np.float64), axis=0) < table.n_rows
        slots = slots[is_dense | np.isin(places[slots], descriptive_columns(table))]
        found += _row_numbers(table.numbers, np.setdiff1d(slots, found))
    return places[sorted(set(found))].tolist()


def _row_numbers(numbers: NDArray[Any], slots: NDArray[np.intp]) -> list[int]:
    """Of these columns, those that count the rows: in order with some left out, or shuffled."""
    in_order, shuffled = [], {}
    for slot in columns_where(numbers, _holds_distinct_whole_numbers, slots).tolist():
        values = numbers[:, slot].astype(np.float64)
        steps, gaps = np.diff(values), np.diff(np.sort(values))
        if values.min() < 0 or int(values.min()) in _YEARS:
            continue
        if steps.min() * steps.max() > 0 and np.median(gaps) <= _LARGEST_STEP:
            in_order.append(slot)
        # Of so many measurements, this close together, some would be equal.
        elif np.count_nonzero(gaps == 1) >= max(_MIN_ROW_NUMBERS - 1, len(gaps) / 2):
            shuffled[slot] = np.argsort(values).tobytes()
    # Several that put the rows in different orders are ranks, or a Latin hypercube.
    return in_order + (list(shuffled) if len(set(shuffled.values())) == 1 else [])


def _holds_whole_numbers(block: NDArray[Any], _: Rows) -> NDArray[np.bool_]:
    return ((block == block.round()) | np.isnan(block)).all(axis=0)


def _holds_distinct_whole_numbers(block: NDArray[Any], rows: Rows) -> NDArray[np.bool_]:
    ordered = np.sort(block, axis=0)
    return (ordered[1:] > ordered[:-1]).all(axis=0) & _holds_whole_numbers(block, rows)


def unit_codes(vector: Vector) -> NDArray[np.intp]:
    """Codes 0, 1, … for a column's values; a row without one is a unit of its own."""
    values = vector[1]
    return np.unique(values, return_inverse=True, equal_nan=False)[1].astype(np.intp)
