"""How large a confirmed group's effect is, which way it goes, and how firmly it stands."""

from collections.abc import Hashable
from math import log, prod

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtri, ndtri

from pleached.constants import PRODUCT_SHARE
from pleached.glm.design import Dense, Product
from pleached.glm.likelihoods import Logistic
from pleached.glm.model import Glm
from pleached.glm.score_test import ScoreTestResult, Units, by_unit
from pleached.interactions.columns.bases import factor_of, group_of
from pleached.interactions.columns.feature import Shape
from pleached.interactions.columns.features import Basis, Features, Group
from pleached.interactions.findings.cells import Z_95
from pleached.interactions.search.problem import SearchProblem
from pleached.runtime.arrays import Floats

STRENGTHEN = "each strengthens the other"
WEAKEN = "each weakens the other"
MIXED = "mixed"

_SUBSAMPLES = 200
_SUBSAMPLE_SHARE = 0.8
_BUCKETS = 500
# A pair has one direction if a plain product accounts for this much of its interaction.
_MOSTLY_STRAIGHT = 0.4
_POWER = 0.8


def share_explained(full: Glm, without: Glm, units: Units) -> tuple[float, tuple[float, float]]:
    """The share of the deviance that `full` explains beyond `without`, with its 95% interval.

    The interval is the delta method's for a ratio of sums, taken on the scale of the square root,
    where it is nearly symmetric.
    """
    gains = by_unit(without.state.deviance - full.state.deviance, units)
    totals = by_unit(full.null_state.deviance, units)
    share = float(np.clip(gains.sum() / totals.sum(), 1e-12, 1))
    margin = Z_95 * float(np.linalg.norm(gains - share * totals) / totals.sum()) / (2 * share**0.5)
    return share, (max(share**0.5 - margin, 0) ** 2, min(share**0.5 + margin, 1) ** 2)


def haldane_corrected(model: Glm, cells: NDArray[np.intp]) -> Glm:
    """Add half a row of each class to each cell, so that a pure cell has finite odds (Haldane)."""
    extra, y = 0.5 / np.bincount(cells)[cells], model.likelihood.y
    return model.with_likelihood(Logistic((y + extra) / (1 + max(len(y), 2) * extra)))


def coefficients(
    model: Glm, key: Hashable, class_index: int, units: Units
) -> tuple[Floats, Floats]:
    """A term's coefficients in a refreshed model, and their standard errors.

    Each error is the larger of the model's own and the sandwich's.
    """
    span, errors = model.design.spans[list(model.terms).index(key)], []
    values = (model.coefficients + model.last_step())[:, span]
    # With an output for each class, only differences between outputs mean anything.
    others = np.delete(values, class_index, axis=0).mean(axis=0) if len(values) > 1 else 0
    for column in range(span.start, span.stop):
        inverse = model.crosses[class_index].solve(
            1.0 * (np.arange(model.design.n_columns) == column)
        )
        influence = by_unit(model.design.times(inverse) * model.residual[class_index], units)
        sandwich = influence @ influence / max(1 - model.rank / model.n_present, 0.1)
        errors.append(np.sqrt(max(sandwich, inverse[column] * model.dispersion)))
    return values[class_index] - others, np.array(errors)


def quick_coefficient(
    model: Glm, features: Features, basis: Basis, class_index: int, units: Units
) -> tuple[float, float]:
    """One Newton step for a one-column basis and its lower terms, with all else held at its fit."""
    columns = Dense([Product([features.contrast(f) for f in basis], with_parts=True)], model.n_rows)
    observed = features.observed(group_of(basis))
    is_used = 1.0 if observed is None else observed
    roots = np.sqrt(model.weight[class_index] + 1e-20)
    lines, scaled = (
        columns.scaled(slice(0, None), roots * is_used),
        model.residual[class_index] / roots,
    )
    gram = lines @ lines.T
    identity = np.eye(len(gram))
    inverse = np.linalg.solve(gram + 1e-8 * gram.max() * identity, identity[0])
    influence = by_unit((inverse @ lines) * scaled, units)
    return float(influence.sum()), float(
        np.sqrt(max(influence @ influence, inverse[0] * model.dispersion))
    )


def per_step(features: Features, basis: Basis) -> float:
    """What turns a one-column basis's coefficient into one per unit or step of each member."""
    return prod(
        1 / features[factor.feature].standard_deviation
        if factor.shape is Shape.VALUE
        else float(np.ptp(features.contrast(factor)))
        for factor in basis
    )


def direction(
    problem: SearchProblem, null: Glm, group: Group, evidence: ScoreTestResult
) -> str | None:
    """For a pair of ordered features, whether raising one makes the other's effect larger."""
    features = problem.features
    members = [features[member] for member in group]
    if len(group) > 2 or any(member.is_nominal and member.n_distinct > 2 for member in members):
        return None
    ranks = [features.contrast(factor_of(features, m, Shape.RANK, 1))[0] for m in group]
    vector, weight = evidence.vector, null.weight[evidence.class_index]
    twist = _beyond_parts(ranks, weight)
    overlap = float((vector * weight) @ twist)
    if overlap**2 < _MOSTLY_STRAIGHT * (vector**2 @ weight) * (twist**2 @ weight):
        return MIXED
    # Each member's own slope, where it has one to speak of beside the interaction.
    fitted = null.predictor[evidence.class_index] - null.predictor[evidence.class_index].mean()
    slopes = np.linalg.lstsq(np.transpose(ranks), fitted)[0]
    noise = 3 * np.sqrt((fitted.var() + null.dispersion / weight.mean()) / null.n_rows)
    signs = {np.sign(slope) for slope in slopes if abs(slope) > noise} or {1.0}
    if len(signs) > 1:
        return MIXED
    return STRENGTHEN if overlap * signs.pop() > 0 else WEAKEN


def _beyond_parts(ranks: list[np.ndarray], weight: Floats) -> Floats:
    """The product of two columns, less what curves in each of them account for."""
    parts = np.array([np.ones(len(weight)), *(line**power for line in ranks for power in (1, 2))])
    twist = ranks[0] * ranks[1]
    return twist - np.linalg.lstsq((parts * weight) @ parts.T, parts @ (weight * twist))[0] @ parts


def stability(
    null: Glm, evidence: ScoreTestResult, units: Units, log_threshold: float, seed: int
) -> float:
    """The share of subsamples of 80% of the units in which the group's score clears its bar.

    The other terms are held at their fit to all rows, so each subsample costs only a sum.
    """
    rng = np.random.default_rng(seed)
    shares = by_unit(evidence.vector * null.residual[evidence.class_index], units)
    buckets = np.bincount(rng.permutation(len(shares)) % _BUCKETS, shares)
    kept = rng.random((_SUBSAMPLES, len(buckets))).argsort(axis=1) < _SUBSAMPLE_SHARE * len(buckets)
    scores = np.maximum(kept @ buckets / buckets.sum(), 0)
    statistics = evidence.statistic * scores**2 / kept.mean()
    return float(np.mean(statistics >= chdtri(evidence.df, np.exp(min(log_threshold, 0)))))


def detectable_share(model: Glm, log_penalty: float, fdr: float, n_units: int) -> float:
    """The share of deviance that a plain product needs for an 80% chance of being confirmed.

    Several classes are tested one by one, and the effect may be spread evenly over them.
    """
    n_outputs = len(model.residual)
    bar = np.sqrt(chdtri(1, np.exp(log(fdr * PRODUCT_SHARE / n_outputs) - log_penalty)))
    needed = (bar + ndtri(_POWER)) ** 2 * model.dispersion * (model.n_rows / n_units) ** 0.5
    return float(min(needed * max(n_outputs - 1, 1) / model.null_deviance, 1.0))
