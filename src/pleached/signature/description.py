"""A fitted rule in the user's names and units."""

from collections.abc import Mapping, Sequence

import numpy as np

from pleached.dataset.dataset import Dataset
from pleached.dataset.table import Column, Kind
from pleached.resampling.encoding import AS_NUMBER
from pleached.runtime.arrays import Floats
from pleached.signature.findings import Rule, SignatureFeature, StandIn, Term
from pleached.signature.fitting import RulePath
from pleached.signature.problem import Problem
from pleached.signature.stand_ins import Swap


def describe_rules(
    dataset: Dataset, problem: Problem, path: RulePath, step: int
) -> tuple[Rule, ...]:
    rules = []
    for code, weights, intercept in zip(
        problem.rules, path.weights[step], path.intercepts[step], strict=True
    ):
        in_units = weights / path.terms.scale
        terms = tuple(
            Term(
                name=_column(problem, path, term).name,
                coding=_coding(_column(problem, path, term), path.terms.level[term]),
                weight=float(weights[term]),
                weight_in_units=float(in_units[term]),
                if_missing=float(path.terms.centre[term]),
                is_covariate=not path.is_feature[term],
                low=_if_finite(path.terms.limits[0, term]),
                high=_if_finite(path.terms.limits[1, term]),
            )
            for term in np.argsort(-np.abs(weights), kind="stable")[: np.count_nonzero(weights)]
        )
        label = dataset.outcome.classes[code]
        rules.append(Rule(label, float(intercept - in_units @ path.terms.centre), terms))
    return tuple(rules)


def describe_features(
    dataset: Dataset,
    problem: Problem,
    path: RulePath,
    step: int,
    swaps: Mapping[int, Sequence[Swap]],
    resampled: Sequence[set[int]],
) -> tuple[SignatureFeature, ...]:
    """`resampled` holds each bootstrap resample's signature."""
    names, features = problem.table.names, []
    for feature, (rule, term) in leading_terms(path, step).items():
        weight = float(path.weights[step, rule, term])
        copies = [
            StandIn(entry.column, correlation=1.0, added_error=0.0)
            for entry in dataset.set_aside
            if entry.copy_of == str(names[feature])
        ]
        others = [StandIn(names[other], *evidence) for other, *evidence in swaps[feature]]
        family = {feature, *(swap.feature for swap in swaps[feature])}
        subject = _subject(_column(problem, path, term), path.terms.level[term])
        features.append(
            SignatureFeature(
                name=names[feature],
                weight=weight,
                weight_in_units=weight / float(path.terms.scale[term]),
                direction=f"{subject} {_effect(dataset, problem.rules[rule], weight)}",
                stability=float(np.mean([feature in chosen for chosen in resampled])),
                stability_with_stand_ins=float(np.mean([bool(family & s) for s in resampled])),
                stand_ins=(*copies, *others),
            )
        )
    return tuple(features)


def leading_terms(path: RulePath, step: int) -> dict[int, tuple[int, int]]:
    """The rule and term of each chosen feature's largest weight, largest first."""
    sizes: Floats = np.abs(path.weights[step]) * path.is_feature
    leading: dict[int, tuple[int, int]] = {}
    for place in np.argsort(-sizes, axis=None, kind="stable")[: np.count_nonzero(sizes)]:
        rule, term = divmod(int(place), sizes.shape[1])
        leading.setdefault(int(path.terms.source[term]), (rule, term))
    return leading


def term_name(problem: Problem, path: RulePath, term: int) -> str:
    column, level = _column(problem, path, term), path.terms.level[term]
    return str(column.name) if level == AS_NUMBER else f"{column.name} = {column.levels[level]}"


def _if_finite(limit: float) -> float | None:
    return float(limit) if np.isfinite(limit) else None


def _column(problem: Problem, path: RulePath, term: int) -> Column:
    return problem.table.columns[int(path.terms.source[term])]


def _coding(column: Column, level: int) -> str | None:
    if level != AS_NUMBER:
        return f"{column.levels[level]} = 1, others = 0"
    if all(label == str(code) for code, label in enumerate(column.levels)):
        return None if column.allele is None else f"copies of allele {column.allele}"
    return ", ".join(f"{label} = {code}" for code, label in enumerate(column.levels))


def _subject(column: Column, level: int) -> str:
    """What a large value of the term means."""
    if level != AS_NUMBER:
        return column.levels[level]
    if column.allele is not None:
        return f"allele {column.allele}"
    return column.levels[-1] if column.kind is Kind.NOMINAL else "higher"


def _effect(dataset: Dataset, code: int, weight: float) -> str:
    classes = dataset.outcome.classes
    if weight > 0:
        return f"favours {classes[code]}"
    return f"favours {classes[0]}" if len(classes) == 2 else f"counts against {classes[code]}"
