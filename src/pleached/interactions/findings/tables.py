"""The two tables that a paper sets beside its interactions: main effects, and subgroups."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from pleached.glm.design import BandedTerm, Product, Term
from pleached.glm.likelihoods import Cox
from pleached.interactions.columns.feature import Feature, Shape
from pleached.interactions.findings.cells import Side, name_of, usual_order, value_label
from pleached.interactions.findings.estimates import Estimator, coefficients
from pleached.interactions.results import GroupResult, MainEffectResult, Subgroup
from pleached.interactions.search.problem import terms_without
from pleached.runtime.arrays import Singles

_MAX_FEATURES, _MAX_MODIFIERS = 100, 50
_MAX_LEVELS, _MAX_CLASSES = 8, 5
_MIN_ROWS = 5


class _Contrasts(NamedTuple):
    """A feature as a regression takes it: (columns, n_rows), their factors, and their meanings."""

    lines: Singles
    factors: list[float]
    meanings: list[str]


def _contrasts(feature: Feature) -> _Contrasts:
    """A number per unit, or each of a few levels against the first or the commonest."""
    name = name_of(feature)
    if not feature.is_nominal and feature.n_distinct > 2:
        return _Contrasts(
            feature.contrast(Shape.VALUE, 1),
            [1 / feature.standard_deviation],
            [f"per unit of {name}"],
        )
    order = np.argsort(
        -feature.counts if feature.n_distinct > 2 else usual_order(feature), kind="stable"
    )
    labels = [value_label(feature, place) for place in order]
    lines = (feature.codes == order[1:, None]).astype(np.float32)
    meanings = [f"when {name} is {label}, against {labels[0]}" for label in labels[1:]]
    return _Contrasts(lines, [1.0] * len(lines), meanings)


def main_effects(estimator: Estimator) -> tuple[MainEffectResult, ...]:
    """From one regression, with no interaction, on the features that have a main effect."""
    state, features = estimator.state, estimator.state.problem.features
    chosen = {
        index: _contrasts(features[index])
        for index in list(state.mains)[:_MAX_FEATURES]
        if 1 < features[index].n_distinct <= (_MAX_LEVELS if features[index].is_nominal else np.inf)
    }
    if not chosen:
        return ()
    terms: dict[Hashable, Term] = {
        e: state.model.terms[e] for i, e in state.mains.items() if i not in chosen
    }
    for index, contrasts in chosen.items():
        terms[f"effect {index}"] = Product([contrasts.lines])
        if features[index].has_missing:
            terms[f"gaps {index}"] = BandedTerm.of_levels(1 - features[index].observed)
    model, rows = state.model.with_terms(terms).refreshed(), []
    for index, contrasts in chosen.items():
        for class_index in range(min(len(model.residual), _MAX_CLASSES)):
            fit = coefficients(model, f"effect {index}", class_index, state.problem.dependence)
            rows += [
                MainEffectResult(
                    features[index].column.name,
                    estimator.estimate(value * factor, error * factor, class_index, meaning),
                    float(2 * ndtr(-abs(value) / (error + 1e-300))),
                    features[index].n_observed,
                    index in features.covariates,
                )
                for value, error, factor, meaning in zip(*fit, *contrasts[1:], strict=True)
            ]
    return tuple(sorted(rows, key=lambda row: row.p_value))


def subgroups(
    estimator: Estimator, exposure: int, groups: Sequence[GroupResult]
) -> tuple[Subgroup, ...]:
    """The exposure's effect within each level or third of the leading modifiers."""
    features = estimator.state.problem.features
    contrasts = _contrasts(features[exposure])
    if len(contrasts.lines) >= _MAX_LEVELS:
        return ()
    positions = features.table.positions
    members = (positions[name] for group in groups[:_MAX_MODIFIERS] for name in group.columns)
    modifiers = [index for index in dict.fromkeys(members) if index != exposure]
    return tuple(
        row for index in modifiers for row in _within(estimator, exposure, contrasts, index)
    )


def _within(
    estimator: Estimator, exposure: int, contrasts: _Contrasts, modifier: int
) -> list[Subgroup]:
    """One regression, given the other main effects, with the exposure's effect in each part."""
    state, problem = estimator.state, estimator.state.problem
    side, exposed = Side.in_parts(problem.features[modifier], 3), problem.features[exposure]
    parts = np.r_[side.parts, side.n_parts][side.feature.codes]
    is_inside = (parts == np.arange(side.n_parts)[:, None]) & exposed.observed
    terms = terms_without(state.model, {exposure} | problem.gaps.related - {modifier})
    terms |= {"parts": BandedTerm.of_levels(parts), "within": Product([contrasts.lines, is_inside])}
    start = state.model.on_rows(problem.features.observed((exposure, modifier)))
    model = start.with_terms(terms).refreshed()
    test = state.tests.get(problem.label(tuple(sorted((exposure, modifier)))))
    class_index = test.class_index if test else 0
    values, errors = (
        each.reshape(len(contrasts.lines), -1)
        for each in coefficients(model, "within", class_index, problem.dependence)
    )
    rows = []
    for place, (line, factor, meaning) in enumerate(zip(*contrasts, strict=True)):
        for part, inside in enumerate(is_inside):
            is_estimable = inside.sum() >= _MIN_ROWS and np.ptp(line[inside]) > 0
            fit = values[place, part] * factor, errors[place, part] * factor
            rows.append(
                Subgroup(
                    side.feature.column.name,
                    side.predicate(part).removeprefix("is "),
                    int(inside.sum()),
                    int(line[inside].sum())
                    if exposed.is_nominal or exposed.n_distinct == 2
                    else None,
                    int(model.likelihood.y[class_index, inside].sum())
                    if estimator.is_share or isinstance(model.likelihood, Cox)
                    else None,
                    estimator.estimate(*fit, class_index, meaning) if is_estimable else None,
                )
            )
    return rows
