"""A fitted rule in the user's names and units, and the aggregates that its plots are drawn from."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pleached.dataset.dataset import Dataset
from pleached.dataset.outcome import Survival
from pleached.dataset.table import Column, Kind
from pleached.resampling.encoding import AS_NUMBER
from pleached.runtime.arrays import Floats
from pleached.signature.findings import Rule, SignatureFeature, StandIn, Term
from pleached.signature.fitting import BASELINE, RulePath, SignatureStudy, take_terms
from pleached.signature.selection import ChosenRule
from pleached.signature.stand_ins import Swap

_MAX_FEATURES = 30
_MAX_SAMPLES = 120


def describe_rules(
    dataset: Dataset, study: SignatureStudy, path: RulePath, step: int
) -> tuple[Rule, ...]:
    rules = []
    for code, weights, intercept in zip(
        study.rules, path.weights[step], path.intercepts[step], strict=True
    ):
        in_units = weights / path.terms.scale
        terms = tuple(
            Term(
                name=_column(study, path, term).name,
                coding=_coding(_column(study, path, term), path.terms.level[term]),
                weight=float(weights[term]),
                weight_in_units=float(in_units[term]),
                if_missing=float(path.terms.centre[term]),
                is_covariate=not path.is_feature[term],
                low=_if_finite(path.terms.limits[0, term]),
                high=_if_finite(path.terms.limits[1, term]),
            )
            for term in np.argsort(-np.abs(weights), kind="stable")[: np.count_nonzero(weights)]
        )
        label = (dataset.outcome.classes or [dataset.outcome.name])[code]
        rules.append(Rule(label, float(intercept - in_units @ path.terms.centre), terms))
    return tuple(rules)


def describe_features(
    dataset: Dataset,
    study: SignatureStudy,
    path: RulePath,
    step: int,
    swaps: Mapping[int, Sequence[Swap]],
    resampled: Sequence[set[int]],
) -> tuple[SignatureFeature, ...]:
    """`resampled` holds each bootstrap resample's signature."""
    names, features = study.table.names, []
    for feature, (rule, term) in leading_terms(path, step).items():
        weight = float(path.weights[step, rule, term])
        copies = [
            StandIn(entry.column, correlation=1.0, added_error=0.0)
            for entry in dataset.set_aside
            if entry.copy_of == str(names[feature])
        ]
        others = [StandIn(names[other], *evidence) for other, *evidence in swaps[feature]]
        family = {feature, *(swap.feature for swap in swaps[feature])}
        subject = _subject(_column(study, path, term), path.terms.level[term])
        features.append(
            SignatureFeature(
                name=names[feature],
                weight=weight,
                weight_in_units=weight / float(path.terms.scale[term]),
                direction=f"{subject} {_effect(dataset, study.rules[rule], weight)}",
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


def term_name(study: SignatureStudy, path: RulePath, term: int) -> str:
    column, level = _column(study, path, term), path.terms.level[term]
    return str(column.name) if level == AS_NUMBER else f"{column.name} = {column.levels[level]}"


def _if_finite(limit: float) -> float | None:
    return float(limit) if np.isfinite(limit) else None


def _column(study: SignatureStudy, path: RulePath, term: int) -> Column:
    return study.table.columns[int(path.terms.source[term])]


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
    if isinstance(dataset.outcome, Survival):
        return f"{'raises' if weight > 0 else 'lowers'} the hazard"
    if not classes:
        return f"goes with {'higher' if weight > 0 else 'lower'} {dataset.outcome.name}"
    if weight > 0:
        return f"favours {classes[code]}"
    return f"favours {classes[0]}" if len(classes) == 2 else f"counts against {classes[code]}"


def path_figure(study: SignatureStudy, choice: ChosenRule, is_found: bool) -> dict[str, Any]:
    """Size, inner error and the leading weights at each C, from the last empty rule on."""
    path, sizes = choice.path, choice.path.sizes()
    start = max(int(np.argmax(sizes > 0)) - 1, BASELINE + 1)
    chosen = leading_terms(path, choice.step)
    later = leading_terms(path, path.last_step)
    shown = [*chosen.items(), *(item for item in later.items() if item[0] not in chosen)]
    return {
        "C": path.Cs[start:],
        "n_features": sizes[start:],
        "inner_error": choice.errors[start:].round(4),
        "chosen": choice.step - start if is_found else None,
        "lines": [
            {
                "name": term_name(study, path, term),
                "in_signature": is_found and feature in chosen,
                "weights": path.weights[start:, rule, term].round(4),
            }
            for feature, (rule, term) in shown[:_MAX_FEATURES]
        ],
    }


def stability_figure(
    study: SignatureStudy, resampled: Sequence[set[int]], signature: Sequence[int]
) -> list[dict[str, Any]]:
    """The features that resamples choose most often, whether in the signature or not."""
    counts = Counter(feature for chosen in resampled for feature in sorted(chosen))
    return [
        {
            "name": str(study.table.names[feature]),
            "stability": count / len(resampled),
            "in_signature": feature in signature,
        }
        for feature, count in counts.most_common(_MAX_FEATURES)
    ]


def heat_map_figure(
    dataset: Dataset, study: SignatureStudy, path: RulePath, step: int, rng: np.random.Generator
) -> dict[str, Any]:
    """Standardised values, (features, samples). Samples go by outcome, and then by score."""
    rows = study.thin(np.arange(study.n_rows), _MAX_SAMPLES, rng)
    scores, values = path.scores(study.apply(path.terms, rows), step), study.outcome.values[rows]
    own_scores = scores[:, 0] if len(study.rules) == 1 else scores[np.arange(len(rows)), values]
    rows = rows[np.lexsort((own_scores, values))]
    leading = list(leading_terms(path, step).values())[:_MAX_FEATURES]
    leading.sort(key=lambda place: (place[0], path.weights[step][place] > 0))
    terms = np.array([term for _, term in leading])
    names = dataset.sample_names
    return {
        "features": [term_name(study, path, term) for term in terms],
        "samples": (rows + 1 if names is None else names[rows]).astype(str),
        "class_codes": study.strata[rows] * bool(study.outcome.classes),
        "values": study.apply(take_terms(path.terms, terms), rows).T.round(2),
    }
