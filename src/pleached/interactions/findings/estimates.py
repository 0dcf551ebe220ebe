"""A group's effect: its size in the outcome's units, its direction, and how firmly it stands."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from math import log, prod

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtri, ndtri

from pleached.constants import PRODUCT_SHARE
from pleached.dataset.dependence import Dependence
from pleached.dataset.outcome import Categorical, Outcome, Survival
from pleached.glm.design import Dense, Product
from pleached.glm.likelihoods import Logistic, Ordinal
from pleached.glm.model import Glm
from pleached.glm.score_test import ScoreTestResult
from pleached.interactions.columns.bases import factor_of, group_of
from pleached.interactions.columns.feature import Shape
from pleached.interactions.columns.features import Basis, Features, Group
from pleached.interactions.findings.cells import Z_95, Side, all_of, name_of, usual_order
from pleached.interactions.forms import form_of
from pleached.interactions.results import Estimate, Form
from pleached.interactions.scales import unit_for
from pleached.interactions.search.adjusted_test import null_model
from pleached.interactions.search.problem import GroupTest, SearchProblem
from pleached.interactions.search.state import SearchState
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
_LARGEST_EXPONENT = 700


def share_explained(
    full: Glm, without: Glm, dependence: Dependence
) -> tuple[float, tuple[float, float]]:
    """The share of the deviance that `full` explains beyond `without`, with its 95% interval.

    The interval is the delta method's for a ratio of sums, taken on the scale of the square root,
    where it is nearly symmetric.
    """
    gains = dependence.totals(without.state.deviance - full.state.deviance)
    totals = dependence.totals(full.null_state.deviance)
    share = float(np.clip(gains.sum() / totals.sum(), 1e-12, 1))
    margin = Z_95 * float(np.linalg.norm(gains - share * totals) / totals.sum()) / (2 * share**0.5)
    return share, (max(share**0.5 - margin, 0) ** 2, min(share**0.5 + margin, 1) ** 2)


def haldane_corrected(model: Glm, cells: NDArray[np.intp]) -> Glm:
    """Add half a row of each class to each cell, so that a pure cell has finite odds (Haldane)."""
    extra, y = 0.5 / np.bincount(cells)[cells], model.likelihood.y
    return model.with_likelihood(Logistic((y + extra) / (1 + max(len(y), 2) * extra)))


def coefficients(
    model: Glm, key: Hashable, class_index: int, dependence: Dependence
) -> tuple[Floats, Floats]:
    """A term's coefficients in a refreshed model, and their standard errors.

    Each error is the larger of the model's own and the sandwich's.
    """
    span, errors = model.design.spans[list(model.terms).index(key)], []
    values = (model.coefficients + model.last_step())[:, span]
    # With an output for each class, only differences between outputs mean anything.
    others = np.delete(values, class_index, axis=0).mean(axis=0) if len(values) > 1 else 0
    for column in range(span.start, span.stop):
        inverse = model.solve(class_index, 1.0 * (np.arange(model.design.n_columns) == column))
        fit = model.predictor[class_index], model.residual[class_index]
        influence = dependence.totals(model.likelihood.influence(*fit, model.design.times(inverse)))
        sandwich = influence @ influence / max(1 - model.rank / model.n_present, 0.1)
        errors.append(np.sqrt(max(sandwich, inverse[column] * model.dispersion)))
    return values[class_index] - others, np.array(errors)


def quick_coefficient(
    model: Glm, features: Features, basis: Basis, class_index: int, dependence: Dependence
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
    influence = dependence.totals((inverse @ lines) * scaled)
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
    null: Glm, evidence: ScoreTestResult, dependence: Dependence, log_threshold: float, seed: int
) -> float:
    """The share of subsamples of 80% of the units in which the group's score clears its bar.

    The other terms are held at their fit to all rows, so each subsample costs only a sum.
    """
    rng = np.random.default_rng(seed)
    shares = dependence.totals(evidence.vector * null.residual[evidence.class_index])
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


@dataclass(frozen=True, eq=False)
class Estimator:
    """Makes the estimates of a finished search."""

    state: SearchState
    outcome: Outcome
    scale: str

    @cached_property
    def unit(self) -> float:
        """What 1 in the model's outcome stands for."""
        return unit_for(self.outcome, self.scale)

    @property
    def is_share(self) -> bool:
        return isinstance(self.state.model.likelihood, Logistic) or len(self.outcome.classes) == 2

    def subject(self, class_index: int) -> str:
        if isinstance(self.outcome, Survival):
            return f"the {self._hazard} of {self._class(class_index)}"
        return f"the chance of {self._class(class_index)}" if self.is_share else self.outcome.name

    def estimate(
        self, value: float, error: float, class_index: int, where: str, *, of_group: bool = False
    ) -> Estimate:
        """A coefficient and its standard error, on the outcome's scale."""
        likelihood, subject = self.state.model.likelihood, self.subject(class_index)
        values = value + Z_95 * error * np.array([0, -1, 1])
        measure = {
            "logit": f"ratio of the odds of {self._class(class_index)}",
            "log": f"ratio of {subject}",
            "hazard": f"ratio of {self._hazard} ratios for {self._class(class_index)}"
            if of_group
            else f"ratio of {subject}",
            "rank": f"change in the normal score of {subject}",
            "identity": f"change in {subject}",
        }[self.scale]
        if isinstance(likelihood, Ordinal):
            values *= likelihood.step
            measure = f"ratio of the odds of the next higher class of {subject}"
        if self.scale in ("log", "logit", "hazard"):
            values = np.exp(values.clip(-_LARGEST_EXPONENT, _LARGEST_EXPONENT))
        else:
            values *= self.unit
        middle, low, high = values.tolist()
        return Estimate(middle, low, high, f"{measure} {where}")

    def as_fitted(self, test: GroupTest, without: Glm) -> Basis:
        """A corner with its cuts where they fit best, unless an earlier cohort fixed them."""
        residual, weight = without.residual[test.class_index], without.weight[test.class_index]
        corners = self.state.problem.corners
        return test.basis if test.sign else corners.sharpen(test.basis, residual, weight)

    def of_group(
        self, test: GroupTest, without: Glm, null: Glm | None = None
    ) -> tuple[Estimate, Form]:
        """The interaction's own contrast, given the whole model.

        Args:
            without: The model without the group.
            null: The model that it was tested under, which may serve again.
        """
        problem, features = self.state.problem, self.state.problem.features
        basis = self._contrast(test, without)
        if not _is_product(basis) and problem.label(test.group) in self.state.accepted:
            basis = self.as_fitted(replace(test, basis=basis), without)
        if null is None or basis != test.basis or null.present is not None or problem.gaps.related:
            null = null_model(problem, without, self.state.mains, basis, on_all_rows=True)
        if isinstance(null.likelihood, Logistic) and not _is_product(basis):
            null = haldane_corrected(null, problem.corners.cells(basis))
        full = problem.extended(null, [basis]).refreshed()
        (value,), (error,) = coefficients(full, basis, test.class_index, problem.dependence)
        form = form_of(features, basis, 1 if value >= 0 else -1, self._label(test.class_index))
        if isinstance(full.likelihood, Ordinal):
            form = replace(form, order=full.likelihood.order)
        return self._of_basis(basis, value, error, test.class_index), form

    def of_group_quickly(self, test: GroupTest) -> Estimate:
        """The same with the rest of the model held, which is close for a group far from passing."""
        model, problem = self.state.model, self.state.problem
        basis = self._contrast(test, model)
        value, error = quick_coefficient(
            model, problem.features, basis, test.class_index, problem.dependence
        )
        return self._of_basis(basis, value, error, test.class_index)

    def _contrast(self, test: GroupTest, without: Glm) -> Basis:
        """The product of the values where that fits, and otherwise the best corner."""
        problem = self.state.problem
        members = [problem.features[member] for member in test.group]
        shapes = {(factor.shape, factor.parameter) for factor in test.basis}
        is_straight = shapes <= {(Shape.VALUE, 1), (Shape.RANK, 1)}
        has_units = not any(m.is_nominal and m.n_distinct > 2 for m in members) and any(
            m.n_distinct > 2 for m in members
        )
        # A cut that was picked for a group that then failed would only inflate its estimate.
        is_rejected = problem.label(test.group) not in self.state.accepted
        if test.sign and not is_straight:
            return tuple(
                f._replace(shape=Shape.VALUE) if f.shape is Shape.RANK else f for f in test.basis
            )
        if has_units and (is_straight or is_rejected):
            return tuple(
                factor._replace(shape=Shape.ABOVE, parameter=1)
                if member.is_nominal
                else factor._replace(shape=Shape.VALUE, parameter=1)
                for factor, member in zip(test.basis, members, strict=True)
            )
        return problem.corners.best(
            test.group, without.residual, without.weight * without.dispersion
        )[0]

    def _of_basis(self, basis: Basis, value: float, error: float, class_index: int) -> Estimate:
        features = self.state.problem.features
        values = [name_of(features[f.feature]) for f in basis if f.shape is Shape.VALUE]
        conditions, step = [], per_step(features, basis)
        for factor in (factor for factor in basis if factor.shape is not Shape.VALUE):
            feature = features[factor.feature]
            is_of_two = feature.n_distinct == 2 and factor.shape is Shape.ABOVE
            part = int(usual_order(feature).argmax()) if is_of_two else 1
            conditions.append(Side.of_factor(feature, factor).condition(part))
            step *= 1 if part else -1
        where = ["per unit of " + " × ".join(values)] if values else []
        where += [f"when {all_of(conditions)}, beyond their parts"] if conditions else []
        if len(basis) > 2 and all(factor.shape is Shape.LEVEL for factor in basis):
            # Parity lies in every cell alike. As one cell's excess it would be 4 or 8 times this.
            step /= 2 ** (len(basis) - 1)
            own, other = ("odd", "even") if len(basis) % 2 else ("even", "odd")
            where = [f"for an {own} against an {other} count of ({'; '.join(conditions)})"]
        return self.estimate(
            value * step, error * abs(step), class_index, " ".join(where), of_group=True
        )

    def _label(self, class_index: int) -> str | None:
        if not isinstance(self.outcome, Categorical):
            return None
        present = np.flatnonzero(np.bincount(self.outcome.values))
        return str(self.outcome.classes[present[1 if len(present) == 2 else class_index]])

    @property
    def _hazard(self) -> str:
        is_one_of_several = (
            isinstance(self.outcome, Survival) and self.outcome.coding.is_cause_specific
        )
        return "cause-specific hazard" if is_one_of_several else "hazard"

    def _class(self, class_index: int) -> str:
        if isinstance(self.outcome, Survival):
            return f"{self.outcome.name} = {self.outcome.coding.event}"
        label = self._label(class_index)
        return self.outcome.name if label is None else f"{self.outcome.name} = {label}"


def _is_product(basis: Basis) -> bool:
    return any(factor.shape is Shape.VALUE for factor in basis)
