"""Finding a variant in another file, and counting the same allele there."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from pleached.dataset.genotypes import alleles_in
from pleached.dataset.labels import translate
from pleached.dataset.table import Column, Kind, Vector
from pleached.runtime.arrays import Floats
from pleached.runtime.errors import InputError

# What PLINK and VCF write for an allele that no sample has, and for a place that is not known.
_UNKNOWN = frozenset({"0", ".", "?", None})
_COPY_NUMBER = re.compile(r"__\d+$")


def find_variants(wanted: Sequence[Column], found: Sequence[Column]) -> dict[Hashable, int]:
    """Where each wanted variant stands: by its name or else its position, and by its alleles.

    Several records may share a name or a position, and two files may list them in any order.
    """
    places: dict[Hashable, list[int]] = defaultdict(list)
    for index, column in enumerate(found):
        for key in _keys(column):
            places[key].append(index)
    matches = {}
    for column in wanted:
        alike = next((places[key] for key in _keys(column) if key in places), [])
        if same_name := [index for index in alike if found[index].name == column.name] or alike:
            matches[column.name] = same_name[0]
    return matches


def _keys(column: Column) -> list[Hashable]:
    if column.allele is None:
        return []
    alleles = frozenset(_split(column.allele) | _split(column.other_allele))
    keys: list[Hashable] = [(_COPY_NUMBER.sub("", str(column.name)), alleles)]
    if column.locus and _UNKNOWN.isdisjoint(column.locus.split(":")):
        keys.append((column.locus.lower().removeprefix("chr"), alleles))
    return keys


def _split(allele: str | None) -> set[str]:
    """A VCF's several alternate alleles, which are counted together."""
    return set() if allele is None or allele in _UNKNOWN else set(allele.split(","))


def allele_counts(vector: Vector, wanted: Column) -> Floats:
    """Copies of the allele that `wanted` counts. A call with an allele that it lacks is missing."""
    found, values = vector
    if found.allele:
        per_counted, per_other = _meanings(found, wanted)
        # An allele of which a sample has no copy need not be known.
        with_counted = np.where(values == 0, 0, values * per_counted)
        counts = with_counted + np.where(values == 2, 0, (2 - values) * per_other)
        return counts.round() if wanted.kind is Kind.GENOTYPE else counts
    if (found.kind is Kind.GENOTYPE or not found.levels) and not np.isnan(values).all():
        raise InputError(
            f"The column '{found.name}' holds numbers where training had alleles, so it is not "
            "known which allele they count; give the genotypes in the same form."
        )
    calls = [alleles_in(label) for label in found.levels]
    ours, other = _split(wanted.allele), _split(wanted.other_allele)
    # A .raw file does not name the other allele, so any one that the new file has will do.
    if not other and len(others := {allele for call in calls for allele in call} - ours) == 1:
        other = others
    calls = [call if set(call) <= ours | other else tuple(map(str.upper, call)) for call in calls]
    copies = [sum(a in ours for a in c) if c and set(c) <= ours | other else np.nan for c in calls]
    return translate(values, copies)


def _meanings(found: Column, wanted: Column) -> tuple[float, float]:
    """What each of the new file's two alleles adds to training's count: 1, 0, or NaN."""
    ours, our_other = _split(wanted.allele), _split(wanted.other_allele)
    theirs, their_other = _split(found.allele), _split(found.other_allele)

    def meaning(alleles: set[str]) -> float:
        if alleles and alleles <= ours:
            return 1
        return 0 if alleles and alleles <= our_other else np.nan

    counted, other = meaning(theirs), meaning(their_other)
    # Where a file names one allele only, the other is whichever fits.
    if not our_other and theirs and not their_other:
        counted = float(counted == 1)
    elif not our_other and not (theirs and np.isnan([counted, other]).all()):
        counted, other = float(counted == 1), float(other == 1)
    return counted, other if their_other else 1 - counted
