"""A confirmed group's fitted interaction, as a function that new rows can be put through."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pleached.dataset.table import Table
from pleached.glm.design import tensor
from pleached.interactions.columns.feature import Factor
from pleached.interactions.columns.features import Basis, Features
from pleached.runtime.arrays import Floats

_MAX_POINTS = 1024


@dataclass(frozen=True, eq=False)
class Curve:
    """One member's contrasts at some of its values; at each level's label if it is nominal."""

    name: object
    points: Floats
    labels: tuple[str, ...]
    contrasts: Floats

    @classmethod
    def of(cls, features: Features, factor: Factor) -> Self:
        feature = features[factor.feature]
        spaced = np.linspace(0, feature.n_distinct - 1, _MAX_POINTS).round().astype(np.intp)
        # Both sides of a step, so that it stays sharp.
        around = np.clip([factor.parameter - 1, factor.parameter], 0, feature.n_distinct - 1)
        kept = np.union1d(spaced, around)
        points, levels = feature.distinct[kept], feature.column.levels
        labels = tuple(levels[int(point)] for point in points) if feature.is_nominal else ()
        contrasts = feature.contrast_table(factor.shape, factor.parameter)[:, kept]
        return cls(feature.column.name, points, labels, contrasts)

    def at(self, table: Table) -> Floats:
        index = table.names.index(self.name)
        values = table.column(index)
        if self.labels:
            place_of = dict(zip(self.labels, self.points, strict=True))
            places = [place_of.get(level, np.nan) for level in table.columns[index].levels]
            values = np.r_[places, np.nan][np.nan_to_num(values, nan=-1).astype(np.intp)]
        return np.nan_to_num([np.interp(values, self.points, line) for line in self.contrasts])


@dataclass(frozen=True, eq=False)
class Surface:
    curves: tuple[Curve, ...]
    coefficients: Floats

    @classmethod
    def of(cls, features: Features, basis: Basis, coefficients: Floats) -> Self:
        return cls(tuple(Curve.of(features, factor) for factor in basis), coefficients)

    def at(self, table: Table) -> Floats:
        """The interaction in each row; 0 where a member is missing."""
        return self.coefficients @ tensor([curve.at(table) for curve in self.curves])
