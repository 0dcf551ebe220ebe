"""What stays fixed while one table is searched, and the models that can be fitted to it."""

from collections.abc import Hashable, Iterable, Mapping, Set
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from math import inf, log
from typing import cast

import numpy as np

from pleached.interactions.columns.bases import factor_of, group_of, parts_of
from pleached.interactions.columns.corners import Corners
from pleached.interactions.columns.feature import Factor, Shape
from pleached.interactions.columns.features import Basis, Features, Group
from pleached.interactions.columns.gaps import Gaps
from pleached.interactions.columns.splines import BY_LEVEL, MainEffect, build_band, first_pieces
from pleached.interactions.forms import Hypothesis
from pleached.interactions.regression.families import Family
from pleached.interactions.regression.model import Model
from pleached.interactions.regression.score_test import Evidence, Units, score_test
from pleached.interactions.regression.terms import Term
from pleached.interactions.search.trials import Trial
from pleached.runtime.arrays import Floats

TermKey = MainEffect | Basis

_ROWS_PER_COLUMN = 3
_MOST_COLUMNS = 2500
_MOST_LEVELS = 60
# The shares of those columns at which closer fits of accepted groups stop, then main effects, so
# that groups can still enter; and up to which a single test may add terms of its own.
ROOM_FOR_BASES, ROOM_FOR_MAIN_EFFECTS, ROOM_FOR_TESTS = 0.7, 0.8, 1.2
_ROOM_FOR_COVARIATES = 0.3


def members_of(key: Hashable) -> Group:
    if isinstance(key, str):  # the intercept, or a fitted link
        return ()
    return (key.feature,) if isinstance(key, MainEffect) else group_of(cast(Basis, key))


def terms_without(model: Model, features: Set[int]) -> dict[Hashable, Term]:
    """The model's terms in which none of these features has a part."""
    return {key: term for key, term in model.terms.items() if features.isdisjoint(members_of(key))}


@dataclass(frozen=True, eq=False)
class Problem:
    """The features, the outcome and the units.

    Attributes:
        sets: For each feature, the number of the set that it counts as; `None` if each is its own.
        is_narrow: Whether the user named the groups, or an exposure.
        hypotheses: The groups that an earlier cohort gave a form; `None` if it does not vary here.
    """

    features: Features
    family: Family
    units: Units = None
    sets: tuple[int, ...] | None = None
    n_jobs: int | None = 1
    is_narrow: bool = False
    hypotheses: Mapping[Group, Hypothesis | None] = field(default_factory=dict)

    @cached_property
    def corners(self) -> Corners:
        return Corners(self.features)

    @cached_property
    def gaps(self) -> Gaps:
        return Gaps.of(self.features, self.family.y)

    @cached_property
    def n_effective(self) -> float:
        """The number of rows, less what a rare class or repeated measures take from their worth.

        Each unit, and each row outside the commonest class, can support one column at most.
        """
        size = float(self.features.n_rows)
        if self.family.is_categorical:
            rarer = min(size - self.family.y.sum(axis=1).max(), self.family.y.sum())
            size = min(size, _ROWS_PER_COLUMN * rarer)
        if self.units is not None:
            size = min(size, _ROWS_PER_COLUMN * float(self.units.max() + 1))
        return size

    @property
    def most_columns(self) -> float:
        return min(self.n_effective / _ROWS_PER_COLUMN, _MOST_COLUMNS)

    def label(self, group: Group) -> Group:
        """Groups with the same label are one finding."""
        return group if self.sets is None else tuple(sorted({self.sets[m] for m in group}))

    def first_effect(self, feature: int) -> MainEffect:
        return MainEffect(feature, first_pieces(self.features[feature], self.n_effective))

    def lower_terms(self, basis: Basis) -> list[Basis]:
        """The parts of a basis that its members' main effects do not already cover."""
        return [
            part
            for part in parts_of(basis)
            if len(part) > 1
            or (
                part[0].shape is Shape.ABOVE
                and self.first_effect(part[0].feature).pieces != BY_LEVEL
            )
        ]

    def with_covariates(self, factors: Iterable[Factor]) -> list[Basis]:
        """The products of members with the covariates, as far as there is room (Keller 2014).

        If a covariate changes one member's effect and goes with another, the two seem to interact.
        """
        features, room = self.features, _ROOM_FOR_COVARIATES * self.most_columns
        if not features.covariates:
            return []
        own = dict.fromkeys(
            each
            for factor in factors
            for each in (factor_of(features, factor.feature, Shape.VALUE, 1), factor)
        )
        products: list[Basis] = []
        # Straight lines and levels come first, in case there is no room for the curves.
        for shape, degree in ((Shape.VALUE, 1), (Shape.RANK, 2)):
            for factor, index in product(own, features.covariates):
                form = (
                    (Shape.LEVELS, _MOST_LEVELS) if features[index].is_nominal else (shape, degree)
                )
                basis = factor, factor_of(features, index, *form)
                size = factor.n_columns * basis[1].n_columns
                is_needed = degree == 1 or any(features.are_related(index, f.feature) for f in own)
                if is_needed and basis not in products and size <= room:
                    products.append(basis)
                    room -= size
        return products

    def fit(self, start: Model, keys: Iterable[TermKey]) -> Model:
        """The model of exactly these terms, reached from one that is nearly the same."""
        terms: dict[Hashable, Term] = {key: start.terms.get(key) or self._term(key) for key in keys}
        return start.with_terms(terms)

    def extended(
        self, model: Model, keys: Iterable[TermKey], built: Mapping[Hashable, Term] | None = None
    ) -> Model:
        """The model with these terms too, and with any that are already `built`."""
        added = {key: self._term(key) for key in keys if key not in model.terms}
        return model.with_terms(model.terms | added | dict(built or {}))

    def _term(self, key: TermKey) -> Term:
        if isinstance(key, MainEffect):
            return build_band(self.features[key.feature], key)
        return self.features.product(key)

    def test(self, null: Model, trial: Trial, log_bar: float = inf) -> Evidence:
        """The score test of a trial's basis, with most care if the trial could pass `log_bar`."""
        own, log_promising = self.features.product(trial.basis), log_bar + log(trial.share)
        return score_test(null, own, trial.channel, self.units, log_promising)

    def n_informative(self, model: Model, channel: int) -> float:
        """`n_effective`, less the rows whose class the model already leaves in little doubt."""
        if not self.family.is_categorical:
            return self.n_effective
        return min(self.n_effective, 4 * float(model.weight[channel].sum()))

    def design_effect(self, model: Model) -> float:
        """How many times repeated measures inflate the variance of a sum of residuals."""
        if self.units is None:
            return 1.0
        within = sum(np.sum(np.bincount(self.units, line) ** 2) for line in model.residual)
        return max(1.0, within / (np.sum(model.residual**2) + 1e-300))

    def noise(self, model: Model) -> Floats:
        """Each residual's variance, for choosing terms: half assumed and half observed."""
        return (model.residual**2 + model.dispersion * model.weight) * self.design_effect(model) / 2
