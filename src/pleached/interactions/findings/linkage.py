"""Groups whose members could tag one untyped variant.

Such a variant's additive effect is an interaction in the table, though not in the cell (de los
Campos, Sorensen and Toro 2019), and no test on the typed variants can tell the two apart.
"""

from itertools import combinations

from pleached.constants import LINKAGE_CORRELATION, LINKAGE_DISTANCE
from pleached.dataset.table import Column
from pleached.interactions.columns.features import Features, Group

_UNPLACED = ("", "0", ".", "un")


def why_linked(features: Features, group: Group) -> str | None:
    """How two of the members are linked; `None` if no two variants among them are."""
    for first, second in combinations(group, 2):
        columns = features[first].column, features[second].column
        if not all(column.allele for column in columns):
            continue
        (chromosome, position), (other, other_position) = map(_place, columns)
        if chromosome and other and chromosome != other:
            continue
        names = "{} and {}".format(*(column.name for column in columns))
        if position and other_position and abs(position - other_position) <= LINKAGE_DISTANCE:
            return f"{names} lie {abs(position - other_position):,} bases apart"
        if abs(correlation := features.correlations(first)[second]) >= LINKAGE_CORRELATION:
            return f"{names} are linked (r² = {correlation**2:.2f})"
    return None


def _place(column: Column) -> tuple[str | None, int | None]:
    """The chromosome and the position in bases, as far as they are known."""
    chromosome, _, position = (column.locus or "").lower().removeprefix("chr").rpartition(":")
    if chromosome in _UNPLACED:
        return None, None
    return chromosome, int(position) if position.isdecimal() else None
