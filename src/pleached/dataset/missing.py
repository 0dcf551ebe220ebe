"""What stands for "no value": words among labels, codes among numbers, and what the user names."""

import re
from collections.abc import Collection, Sequence
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike

from pleached.dataset.genotypes import COUNTS
from pleached.dataset.labels import MISSING, folded, level_counts, translate
from pleached.dataset.numerals import plain_numbers, read_number
from pleached.dataset.table import MISSING_CALL, Column, Kind, Table, Vector
from pleached.runtime.errors import listed

BLANK = "(blank)"

# Among declared categories, every other spelling of "missing" is a category.
_NEVER_LABELS = frozenset({"", "?", "nan"})
_BRACKET = re.compile(r"[\[<]")
_IN_BRACKETS = re.compile(r"\[[^\W\d][^\d\]]+\]|<[^\W\d][^\d>]+>")
_NO_ANSWER = re.compile(
    r"\W*(unknown|unk|missing|no data|not[ _]?(available|applicable|reported|evaluated|evaluable"
    r"|assessed|done|known|recorded|specified|collected|determined|tested|provided))\W*|'?[-–—]+"
)
_MOST_WORDED_LEVELS = 1_000
_TWO_CAPITALS = re.compile(r"[A-Z]{2}")


def without_blanks(vector: Vector, *, declared: bool = False) -> Vector:
    """A column of labels without the levels that mean "missing" or that no row has."""
    blanks = _NEVER_LABELS if declared else MISSING
    spellings = map(str.lower, map(str.strip, vector[0].levels))
    return without_levels(vector, np.fromiter(map(blanks.__contains__, spellings), bool))


def without_levels(vector: Vector, is_dropped: ArrayLike = False) -> Vector:
    """Labels without the levels that are marked, or that no row has."""
    column, codes = vector
    is_kept = (level_counts(vector) > 0) & ~np.array(is_dropped, bool)
    if is_kept.all():
        return vector
    levels = tuple(compress(column.levels, is_kept.tolist()))
    places = np.where(is_kept, is_kept.cumsum() - 1, np.nan)
    return Column(column.name, column.kind, levels), translate(codes, places)


def could_be_abbreviation(levels: Sequence[str]) -> bool:
    """Whether NA stands among other labels of two capitals, such as EU and AS."""
    if len(levels) > _MOST_WORDED_LEVELS or "NA" not in levels:
        return False
    others = [label for label in levels if label != "NA" and label.strip()]
    return bool(others) and all(map(_TWO_CAPITALS.fullmatch, others))


def without_placeholders(vector: Vector, *, is_outcome: bool = False) -> tuple[Vector, list[str]]:
    """Labels without those such as "[Not Available]", which brackets set apart from the rest.

    "Unknown" does no harm as a feature's level, but it is no class of an outcome.
    """
    column = vector[0]
    if len(column.levels) > _MOST_WORDED_LEVELS or not (
        is_outcome or _BRACKET.search("".join(column.levels))
    ):
        return vector, []
    labels = list(map(folded, column.levels))
    is_dropped = [bool(_IN_BRACKETS.fullmatch(label)) for label in labels]
    if is_outcome and not any(label.startswith("+") for label in labels):
        is_dropped = [
            known or bool(_NO_ANSWER.fullmatch(label))
            for known, label in zip(is_dropped, labels, strict=True)
        ]
    if not any(is_dropped) or len(labels) - sum(is_dropped) < 2:
        return vector, []
    note = (
        f"In '{column.name}', {listed(compress(column.levels, is_dropped), 3)} counted as missing; "
        f"--as {column.name}=label keeps every label."
    )
    return without_levels(vector, is_dropped), [note]


def with_blank_level(vector: Vector) -> Vector:
    """A column that has one label and blanks, as a tick box gives, with those as a first level."""
    column, codes = vector
    is_blank = np.isnan(codes)
    if len(column.levels) != 1 or not is_blank.any():
        return vector
    return Column(column.name, Kind.NOMINAL, (BLANK, *column.levels)), 1.0 - is_blank


def without_values(table: Table, missing: Collection[str], decimal: str | None) -> Table:
    """The table with the values that the user calls missing blanked, in every column."""
    if not missing:
        return table
    words = set(map(folded, missing))
    numbers = (read_number(word, "," if "," in word else ".") for word in words)
    codes = {number for number in numbers if not np.isnan(number)}
    is_measured = np.array([c.levels in ((), COUNTS) for c in table.columns], bool)
    matrices = [
        np.where(np.isin(matrix, list(codes)) & is_measured[places], blank, matrix)
        for (matrix, places), blank in zip(table.matrices(), (np.nan, MISSING_CALL), strict=True)
    ]
    table = Table(table.columns, *matrices)
    changes = {}
    for index in np.flatnonzero(~is_measured & ~table.is_genotype).tolist():
        levels = table.columns[index].levels
        is_dropped = [folded(x) in words or read_number(x, decimal or ".") in codes for x in levels]
        if any(is_dropped):
            vector = without_levels(table.vector(index), is_dropped)
            empty = vector[0]._replace(kind=Kind.NUMERIC), vector[1]
            changes[index] = [
                (plain_numbers(vector, decimal) or vector) if vector[0].levels else empty
            ]
    return table.replacing(changes)
