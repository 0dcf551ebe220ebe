"""The columns of a table of counts that count no gene: a program's tallies, and such as an age.

A gene's count grows in proportion to its sample's depth, and its name is built like the others.
"""

import re
from collections import Counter
from collections.abc import Collection, Hashable, Sequence

import numpy as np

from pleached.dataset.sweeps import column_blocks, spread
from pleached.dataset.table import Table
from pleached.runtime.arrays import Codes, Floats

TALLY = "a tally of reads, not a gene"

# What STAR, HTSeq, featureCounts, samtools and others call the reads that they give to no gene.
_TALLY = re.compile(
    r"(?i)__\w+|\*|(n_|_*)(un(mapped|assigned|aligned|classified)|multi_?mapp|no_?feature"
    r"|ambiguous|not_?aligned|too_low|alignment_not).*"
)
_TALLY_STARTS = ("_", "*", "n", "N", "u", "U", "m", "M", "a", "A", "t", "T")
_NUMBERED = re.compile(r"[A-Za-z_]+(?=\d)")
_NAMES_EXAMINED, _ROWS_EXAMINED = 200, 250
_USUAL = 0.9
# Facts about the samples are put before or after the genes.
_EDGE = 16
_STANDARD_ERRORS = 4


def is_tally(name: Hashable) -> bool:
    return isinstance(name, str) and name.startswith(_TALLY_STARTS) and bool(_TALLY.fullmatch(name))


def find_non_genes(
    table: Table, indices: Codes, kept: Collection[Hashable]
) -> tuple[list[Hashable], list[Hashable]]:
    """Among these columns, the names of the tallies, and of those that are no counts at all."""
    names = [table.names[index] for index in indices.tolist()]
    tallies = list(filter(is_tally, names))
    edges = [*names[:_EDGE], *names[-_EDGE:]]
    odd = _odd_names(edges, names)
    suspects = [*edges, *(name for name in kept if table.positions.get(name) in indices)]
    suspects = [name for name in dict.fromkeys(suspects) if name not in tallies]
    places = [table.positions[name] for name in suspects]
    rest = np.setdiff1d(indices, [*places, *(table.positions[name] for name in tallies)])
    some = table.some_rows(_ROWS_EXAMINED)
    values, depths = np.nan_to_num(some.values(places)), _row_sums(some, rest)
    others = []
    for name, counts in zip(suspects, values.T, strict=True):
        slope, error = _elasticity(counts, depths)
        doubt = _STANDARD_ERRORS * error
        is_unrelated = abs(slope) < doubt and (name in odd or slope < min(1 - doubt, 1 / 2))
        if depths.any() and (counts >= depths).all():  # a total
            tallies.append(name)
        elif is_unrelated and counts.any():
            others.append(name)
    return tallies, others


def _row_sums(table: Table, indices: Codes) -> Floats:
    """Over these columns, with a missing value as 0."""
    sums = np.zeros(table.n_rows)
    for matrix, places in table.matrices():
        is_counted = np.isin(places, indices)
        for block in column_blocks(*matrix.shape):
            sums += np.fmax(matrix[:, block], 0) @ is_counted[block].astype(np.float32)
    return sums


def _odd_names(some: Sequence[Hashable], names: Sequence[Hashable]) -> list[Hashable]:
    """Plain words among names such as ENSG01 and ENSG02, or words in small letters among TP53."""
    usual = [str(names[index]) for index in spread(len(names), _NAMES_EXAMINED).tolist()]
    words = [name for name in some if isinstance(name, str) and not re.search(r"\d", name)]
    stems = Counter(found[0] for found in map(_NUMBERED.match, usual) if found)
    if max(stems.values(), default=0) >= _USUAL * len(usual):
        return list(words)
    is_rare = sum(name.islower() for name in usual) <= (1 - _USUAL) * len(usual)
    return [name for name in words if is_rare and name.islower()]


def _elasticity(counts: Floats, depths: Floats) -> tuple[float, float]:
    """By what share a column grows as the depth does (1 for a gene), and the standard error."""
    if not (counts.any() and np.ptp(depths) and len(counts) > 2):
        return 1.0, np.inf
    relative, centred = counts / counts.mean() - 1, depths / depths.mean() - 1
    squares = centred @ centred
    slope = centred @ relative / squares
    residuals = relative - slope * centred
    # The larger of the usual error and the sandwich, widened as Student's t is for few samples.
    variance = max(
        residuals @ residuals / (len(counts) - 2) * squares,
        np.square(residuals) @ np.square(centred),
    )
    # A rare gene may be seen in few samples, and its error is then at least Poisson's.
    variance = max(variance, np.square(centred) @ (1 + centred) / counts.mean())
    return float(slope), float(
        np.sqrt(variance) / squares * (1 + _STANDARD_ERRORS / (len(counts) - 2))
    )
