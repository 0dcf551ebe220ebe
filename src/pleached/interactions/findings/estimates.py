"""Coefficients in the outcome's own units, with their intervals and words for what they measure."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pleached.dataset.dataset import Outcome
from pleached.glm.likelihoods import Ordinal
from pleached.glm.model import Glm
from pleached.interactions.columns.feature import Shape
from pleached.interactions.columns.features import Basis
from pleached.interactions.findings import effects
from pleached.interactions.findings.cells import Z_95, Side, all_of, name_of, usual_order
from pleached.interactions.forms import form_of
from pleached.interactions.results import Estimate, Form
from pleached.interactions.scales import unit_for
from pleached.interactions.search.adjusted_test import null_model
from pleached.interactions.search.problem import GroupTest
from pleached.interactions.search.state import SearchState

_LARGEST_EXPONENT = 700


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
        return self.state.model.likelihood.is_categorical or len(self.outcome.classes) == 2

    def subject(self, class_index: int) -> str:
        return f"the chance of {self._class(class_index)}" if self.is_share else self.outcome.name

    def estimate(self, value: float, error: float, class_index: int, where: str) -> Estimate:
        """A coefficient and its standard error, on the outcome's scale."""
        likelihood, subject = self.state.model.likelihood, self.subject(class_index)
        values = value + Z_95 * error * np.array([0, -1, 1])
        measure = {
            "logit": f"ratio of the odds of {self._class(class_index)}",
            "log": f"ratio of {subject}",
            "rank": f"change in the normal score of {subject}",
            "identity": f"change in {subject}",
        }[self.scale]
        if isinstance(likelihood, Ordinal):
            values *= likelihood.step
            measure = f"ratio of the odds of the next higher class of {subject}"
        if self.scale in ("log", "logit"):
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
        if null.likelihood.is_categorical and not _is_product(basis):
            null = effects.haldane_corrected(null, problem.corners.cells(basis))
        full = problem.extended(null, [basis]).refreshed()
        (value,), (error,) = effects.coefficients(full, basis, test.class_index, problem.units)
        form = form_of(features, basis, 1 if value >= 0 else -1, self._label(test.class_index))
        if isinstance(full.likelihood, Ordinal):
            form = replace(form, order=full.likelihood.order)
        return self._of_basis(basis, value, error, test.class_index), form

    def of_group_quickly(self, test: GroupTest) -> Estimate:
        """The same with the rest of the model held, which is close for a group far from passing."""
        model, problem = self.state.model, self.state.problem
        basis = self._contrast(test, model)
        value, error = effects.quick_coefficient(
            model, problem.features, basis, test.class_index, problem.units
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
        conditions, step = [], effects.per_step(features, basis)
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
        return self.estimate(value * step, error * abs(step), class_index, " ".join(where))

    def _label(self, class_index: int) -> str | None:
        if not self.outcome.classes:
            return None
        present = np.flatnonzero(np.bincount(self.outcome.values))
        return str(self.outcome.classes[present[1 if len(present) == 2 else class_index]])

    def _class(self, class_index: int) -> str:
        label = self._label(class_index)
        return self.outcome.name if label is None else f"{self.outcome.name} = {label}"


def _is_product(basis: Basis) -> bool:
    return any(factor.shape is Shape.VALUE for factor in basis)
