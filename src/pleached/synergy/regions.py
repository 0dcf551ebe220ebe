"""Regions of a block's doses, and one p-value for all of them.

A region is a range of neighbouring doses of each drug. The first region is the whole block.
"""

from functools import cache
from itertools import combinations, product

import numpy as np
from numpy.typing import NDArray

from pleached.runtime.arrays import Floats
from pleached.runtime.threads import even_ranges

# The whole block's share of the error rate. The other regions divide the rest equally.
_WHOLE = 0.5
# The ranges' ends cut a drug's doses into at most this many pieces, by the number of drugs.
_PIECES = {2: 5, 3: 3, 4: 2}
# One well is no region: a bubble or a missed drop would do the same.
MIN_WELLS = 2


@cache
def regions_of(shape: tuple[int, ...]) -> tuple[list[tuple[range, ...]], Floats]:
    """Each region's ranges of doses, and (regions, wells) of 1 where a well lies in a region."""
    regions = list(product(*(_ranges(n, _PIECES[len(shape)]) for n in shape)))
    members = np.zeros((len(regions), *shape))
    for number, ranges in enumerate(regions):
        members[number][np.ix_(*ranges)] = 1
    return regions, members.reshape(len(regions), -1)


def _ranges(n_doses: int, most: int) -> list[range]:
    cuts = [0, *(piece.stop for piece in even_ranges(n_doses, min(most, n_doses)))]
    ranges = [range(*ends) for ends in combinations(cuts, 2)]
    wide = [each for each in ranges if len(each) >= min(MIN_WELLS, n_doses)]
    return sorted(wide, key=len, reverse=True)


def combined(p_values: Floats, is_tested: NDArray[np.bool_]) -> Floats:
    """Simes's weighted test of (blocks, regions): the least p over the weight of those up to it.

    Regions that overlap tend to agree, and then this pays much less than Bonferroni's rule.
    """
    n_parts = is_tested[:, 1:].sum(axis=1, keepdims=True)
    weights = is_tested * (1 - _WHOLE) / np.maximum(n_parts, 1)
    weights[:, :1] = np.where(n_parts, _WHOLE, 1)
    p_values = np.where(is_tested, p_values, 1)
    order = np.argsort(p_values, axis=1, kind="stable")
    shares = np.take_along_axis(weights, order, axis=1).cumsum(axis=1)
    ratios = np.take_along_axis(p_values, order, axis=1) / np.maximum(shares, 1e-300)
    return np.minimum(ratios.min(axis=1), 1)
