"""Groups of features as columns: the products of their members' contrasts."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pleached.glm.design import tensor
from pleached.runtime.arrays import Codes, Floats


class Member(NamedTuple):
    """One feature's (contrasts, points) values, between which it is interpolated."""

    place: int
    points: Floats
    contrasts: Floats


@dataclass(frozen=True, eq=False)
class Groups:
    """Products of the members' contrasts, with all their lower terms.

    Attributes:
        columns: The study's columns that the members' places refer to.
    """

    columns: Codes
    terms: tuple[tuple[Member, ...], ...]

    def values(self, cells: Floats) -> Floats:
        """(rows, products), from the values of `columns`. A missing member counts as average."""
        products = [tensor([_lines(cells, member) for member in term])[1:] for term in self.terms]
        return np.vstack(products).T

    def members(self) -> list[tuple[int, ...]]:
        """Each group once, as columns of the study."""
        places = ([member.place for member in term] for term in self.terms)
        return list(dict.fromkeys(tuple(self.columns[own].tolist()) for own in places))


def _lines(cells: Floats, member: Member) -> Floats:
    lines = [np.interp(cells[:, member.place], member.points, line) for line in member.contrasts]
    return np.nan_to_num([np.ones(len(cells)), *lines])
