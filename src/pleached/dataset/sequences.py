"""A column of aligned sequences, which becomes one nominal feature per position."""

import re

import numpy as np

from pleached.dataset.labels import translate
from pleached.dataset.table import Column, Kind, Vector, require_room

_ALPHABETS = re.compile(r"[ACGTUNRYSWKMBDHV.-]+|[acgtunACGTUN.-]+|[AC-IK-NP-TV-Y*X.-]+|[01]+")
# Words such as EAST and WEST are spelled in amino acids too, but they are short and few.
_SHORTEST = 3
_MIN_LETTERS = 40
_MIN_SHORT_SEQUENCES = 16
_LONG = 10


def bare(label: str) -> str:
    """A sequence without the quotes that keep a spreadsheet from reading `0010` as ten."""
    return label.strip(" '\"")


def holds_sequences(column: Column) -> bool:
    """Whether the labels are nucleotides, amino acids or bits; their lengths may differ."""
    labels = column.levels
    length = len(bare(labels[len(labels) // 2]))
    if length < _SHORTEST or length * len(labels) < _MIN_LETTERS:
        return False
    if length < _LONG and len(labels) < _MIN_SHORT_SEQUENCES:
        return False
    return all(_ALPHABETS.fullmatch(bare(label)) for label in labels)


def is_aligned(column: Column) -> bool:
    return len({len(bare(label)) for label in column.levels}) == 1


def by_position(vector: Vector) -> list[Vector]:
    """One column for each position of aligned sequences, named `name_1`, `name_2`, …."""
    column, codes = vector
    text = "".join(bare(label) for label in column.levels).upper()
    letters = np.frombuffer(text.encode("ascii", "replace"), np.uint8)
    letters = letters.reshape(len(column.levels), -1)
    require_room(len(codes), letters.shape[1], 12, f"The column of sequences '{column.name}'")
    positions: list[Vector] = []
    for index, found in enumerate(letters.T):
        is_used = np.bincount(found) > 0
        levels = tuple(map(chr, np.flatnonzero(is_used)))
        name, origin = f"{column.name}_{index + 1}", (column.name, index)
        values = translate(codes, (is_used.cumsum() - 1)[found])
        positions.append((Column(name, Kind.NOMINAL, levels, origin=origin), values))
    return positions
