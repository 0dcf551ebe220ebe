"""The shapes that a group's interaction is tested in, and what each costs."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from math import prod

from pleached.constants import (
    CORNER_SHARE,
    EVERY_LEVEL_SHARE,
    NARROW_PRODUCT_SHARE,
    ROWS_PER_BASIS_COLUMN,
)
from pleached.interactions.columns.feature import Factor, Feature, Shape
from pleached.interactions.columns.features import Basis, Features, Group

# Each basis's share of the error rate: (shape, parameter, share) by order. Corners have the rest.
# A product of four values has such heavy tails that their ranks test it better.
_SMOOTH = {
    2: (
        (Shape.VALUE, 1, 0.2),
        (Shape.RANK, 1, 0.1),
        (Shape.RANK, 2, 0.15),
        (Shape.RANK, 4, 0.1),
        (Shape.RANK, 8, 0.03),
        (Shape.BEND, 0, 0.02),
    ),
    3: ((Shape.VALUE, 1, 0.25), (Shape.RANK, 1, 0.1), (Shape.RANK, 2, 0.2), (Shape.BEND, 0, 0.05)),
    4: ((Shape.VALUE, 1, 0.15), (Shape.RANK, 1, 0.25), (Shape.RANK, 2, 0.1), (Shape.BEND, 0, 0.1)),
}
_ROWS_FOR_FINEST = 4000
_MAX_COLUMNS = 1200


def group_of(basis: Basis) -> Group:
    return tuple(factor.feature for factor in basis)


def parts_of(basis: Basis) -> Iterator[Basis]:
    """The lower-order terms of a basis, single members included."""
    return (part for size in range(1, len(basis)) for part in combinations(basis, size))


def weighted_bases(
    features: Features, group: Group, n_effective: float, is_narrow: bool = False
) -> tuple[dict[Basis, float], float]:
    """The bases that there are enough rows for, with their shares; and the corners' share.

    Bases that coincide, as values and ranks do for evenly spread features, pool their shares.
    A narrow question, such as an exposure's, is a regression's, so the plain product gets more.
    """
    members = [features[member] for member in group]
    room = min(n_effective / ROWS_PER_BASIS_COLUMN, _MAX_COLUMNS)
    shares: dict[Basis, float] = defaultdict(float)
    is_even = all(member.is_evenly_spread for member in members)
    for shape, parameter, share in _SMOOTH[len(group)]:
        if is_even and (shape, parameter) == (Shape.RANK, 1):
            shape = Shape.VALUE
        basis = tuple(factor_of(features, member, shape, parameter) for member in group)
        is_affordable = _size(basis) <= room and (parameter < 8 or n_effective >= _ROWS_FOR_FINEST)
        if is_affordable or parameter == 1:
            shares[basis] += share
    if is_narrow:
        shares[tuple(factor_of(features, m, Shape.VALUE, 1) for m in group)] += NARROW_PRODUCT_SHARE
    if any(member.is_nominal and member.n_distinct > 3 for member in members):
        shares[_by_level(features, group, room)] += EVERY_LEVEL_SHARE
    corners = CORNER_SHARE if any(member.n_distinct > 2 for member in members) else 0.0
    total = corners + sum(shares.values())
    return {basis: share / total for basis, share in shares.items()}, corners / total


def factor_of(features: Features, index: int, shape: Shape, parameter: int) -> Factor:
    """The factor in its one spelling, with no more columns than the feature has values for."""
    feature = features[index]
    most = max(feature.n_distinct - 1, 1)
    if shape is Shape.BEND and most > 1:
        return Factor(index, Shape.LEVEL, 1) if most == 2 else Factor(index, shape, 0)
    if most == 1 or (shape in (Shape.VALUE, Shape.RANK, Shape.LEVELS) and parameter >= most):
        return Factor(index, Shape.RANK if most <= 8 else Shape.LEVELS, most)
    if shape is Shape.VALUE and feature.is_nominal:
        return Factor(index, Shape.RANK, parameter)
    return Factor(index, shape, parameter)


def _by_level(features: Features, group: Group, room: float) -> Basis:
    """Nominal members level by level and the others straight, cut down until it fits."""
    widths = [_full_width(features[member]) for member in group]
    while prod(width + 1 for width in widths) > 2 * room and max(widths) > 1:
        widths[widths.index(max(widths))] = int(max(widths) * 0.9)
    return tuple(
        factor_of(features, member, Shape.LEVELS if features[member].is_nominal else Shape.RANK, w)
        for member, w in zip(group, widths, strict=True)
    )


def _full_width(feature: Feature) -> int:
    return max(feature.n_distinct - 1, 1) if feature.is_nominal or feature.n_distinct == 3 else 1


def _size(basis: Basis) -> int:
    """The columns of the basis and of its lower terms."""
    return prod(factor.n_columns + 1 for factor in basis)
