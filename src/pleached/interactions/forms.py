"""A finding's form and direction, written down in one cohort and tested in the next."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pleached.dataset.labels import match_labels
from pleached.interactions.columns.bases import factor_of
from pleached.interactions.columns.feature import Factor, Feature, Shape
from pleached.interactions.columns.features import Basis, Features
from pleached.interactions.results import Form, MemberForm


class Hypothesis(NamedTuple):
    """One column, in one output, whose coefficient should have this sign."""

    basis: Basis
    class_index: int
    sign: int


def form_of(features: Features, basis: Basis, sign: int, label: str | None) -> Form:
    """`basis` is a product of values or a corner."""
    return Form(
        tuple(_member_form(features[factor.feature], factor) for factor in basis), sign, label
    )


def _member_form(feature: Feature, factor: Factor) -> MemberForm:
    column = feature.column
    if factor.shape is Shape.VALUE:
        return MemberForm(allele=column.allele)
    inside = np.flatnonzero(feature.contrast_table(factor.shape, factor.parameter)[0] > 0)
    if column.levels or inside[-1] + 1 < feature.n_distinct:
        labels = _labels(feature)
        return MemberForm(levels=tuple(labels[place] for place in inside))
    return MemberForm(above=float(feature.distinct[inside[0] - 1 : inside[0] + 1].mean()))


def _labels(feature: Feature) -> list[str]:
    levels = feature.column.levels
    return [levels[int(value)] if levels else f"{value:.15g}" for value in feature.distinct]


def hypothesis_of(
    form: Form, members: Sequence[int], features: Features, class_index: int, sign: int
) -> Hypothesis | None:
    """The form in this cohort's columns, or `None` if it does not vary here.

    Args:
        members: The feature for each of the form's members.
        class_index, sign: The output that speaks of the form's class, and with which sign.
    """
    factors = []
    for index, member in zip(members, form.members, strict=True):
        feature = features[index]
        if member.levels is not None:
            places = match_labels(member.levels, _labels(feature))
            inside = {place for place in places if place is not None}
            factor = Factor(index, Shape.SET, sum(1 << place for place in inside))
            varies = 0 < len(inside) < feature.n_distinct
        elif member.above is not None:
            cut = int(feature.distinct.searchsorted(member.above, side="right"))
            factor, varies = Factor(index, Shape.ABOVE, cut), 0 < cut < feature.n_distinct
        else:
            factor, varies = factor_of(features, index, Shape.VALUE, 1), not feature.is_nominal
            if member.allele and feature.column.allele not in (None, member.allele):
                sign = -sign
        if not varies:
            return None
        factors.append(factor)
    return Hypothesis(tuple(sorted(factors)), class_index, sign * form.sign)
