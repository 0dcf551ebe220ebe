"""The stepwise search: propose, test and refit until nothing more holds, then test again."""

from collections.abc import Callable, Iterable
from functools import partial
from math import log

import numpy as np

from pleached.constants import (
    LOG_P_WORTH_FITTING,
    MAX_BASES,
    MAX_SWEEPS,
    RIVAL_CORRELATION,
    ROOM_FOR_BASES,
)
from pleached.glm.model import Glm
from pleached.interactions.columns.bases import factor_of, group_of
from pleached.interactions.columns.feature import Shape
from pleached.interactions.columns.features import Basis, Group
from pleached.interactions.search.candidates import Candidates
from pleached.interactions.search.marginal_test import marginal_score_test
from pleached.interactions.search.problem import GroupTest
from pleached.interactions.search.state import SearchState
from pleached.runtime.progress import Progress

_NEAR_MISSES = 10
# A rejected group is tested again only once the deviance has fallen to this share.
_LEARNED = 0.98
# A member may give way to one of the few features that correlate this much with it.
_MAX_RIVALS = 3
# Closer fits stop when the groups' columns hold this many values, but not below this many columns.
_MAX_VALUES, _ENOUGH_COLUMNS = 5e6, 150


def search(
    state: SearchState, propose: Callable[[], Candidates], progress: Progress, *, is_open: bool
) -> None:
    """Bring `state` to its end. Unless the search `is_open`, only nominated groups are tested."""
    progress("Fitting main effects")
    state.fit_main_effects()
    forward = ForwardPass(state, may_swap=is_open)
    for sweep in range(MAX_SWEEPS):
        strong, others, is_complete = propose()
        progress("Testing candidates")
        n_accepted = forward.consider(dict.fromkeys(strong))
        if not (n_accepted or is_complete):
            continue
        # The weaker ones wait for a sweep with less noise left, if one is to come.
        if not n_accepted or sweep >= MAX_SWEEPS // 2:
            n_accepted += forward.consider(dict.fromkeys(others + _near_misses(state)))
        if not n_accepted:
            break
        state.fit_main_effects()
        for label in state.accepted:
            forward.enrich(label)
        if state.is_full:
            break
    else:
        state.is_cut_short = True
    progress("Checking each group against the others")
    state.settle_outliers()
    prune(state)


def _near_misses(state: SearchState) -> list[Group]:
    """The rejected groups that may yet pass, now that the model has grown."""
    rejected = [t for label, t in state.tests.items() if t and label not in state.accepted]
    return [test.group for test in sorted(rejected, key=state.log_weighted_p)[:_NEAR_MISSES]]


class ForwardPass:
    """Grows the accepted groups of a search.

    Args:
        may_swap: Whether a group may give way to a similar one that nobody nominated.
    """

    def __init__(self, state: SearchState, *, may_swap: bool) -> None:
        self._state, self._problem, self._may_swap = state, state.problem, may_swap
        self._deviance_when: dict[Group, float] = {}

    def consider(self, groups: Iterable[Group]) -> int:
        """Test the groups and accept those that hold, the best fit first; how many those were."""
        state, label_of = self._state, self._problem.label
        start, n_before = state.model, len(state.accepted)
        fresh = [group for group in groups if self._is_open(group)]
        marginal: dict[Group, GroupTest | None] = {}
        for group, test in zip(fresh, state.each(state.marginal, fresh), strict=True):
            if state.log_weighted_p(test) <= state.log_weighted_p(marginal.get(label_of(group))):
                marginal[label_of(group)] = test
        state.tests |= marginal
        self._deviance_when |= dict.fromkeys(fresh, start.deviance)
        near = [test for test in marginal.values() if test and state.is_near(test)]
        waiting = sorted(near, key=self._misfit)
        while waiting:
            # Most fail and change nothing, so several are tried at once, up to the first to enter.
            batch, model = waiting[: state.count_threads()], state.model
            for test in state.each(partial(self._tried, is_stale=model is not start), batch):
                self._settle(waiting.pop(0).group, test)
                if state.model is not model:
                    waiting = [t for t in waiting if label_of(t.group) not in state.accepted]
                    break
        return len(state.accepted) - n_before

    def _is_open(self, group: Group) -> bool:
        state, label = self._state, self._problem.label(group)
        if len(label) < len(group) or label in state.accepted:
            return False
        has_learned = state.model.deviance < _LEARNED * self._deviance_when.get(group, np.inf)
        return has_learned or state.may_enter(state.tests.get(label))

    def _misfit(self, test: GroupTest) -> float:
        return test.log_fit + self._state.log_penalty(test.group)

    def _checked(self, test: GroupTest | None, model: Glm) -> GroupTest | None:
        """The adjusted test, unless the evidence is so strong that the backward pass will do."""
        return (
            test if self._state.can_defer_adjusted_test(test) else self._state.adjusted(test, model)
        )

    def _tried(self, marginal: GroupTest, *, is_stale: bool) -> GroupTest | None:
        state, group = self._state, marginal.group
        model = state.without(self._problem.label(group))
        return self._checked(state.marginal(group, model) if is_stale else marginal, model)

    def _settle(self, group: Group, test: GroupTest | None) -> None:
        state, label = self._state, self._problem.label(group)
        self._deviance_when[group], state.tests[label] = state.model.deviance, test
        if test is None or not state.may_enter(test):
            return
        if state.accepted and not state.has_room():
            state.is_full = True
        else:
            self._accept(self._swap_correlated_members(test) if self._may_swap else test)

    def _swap_correlated_members(self, test: GroupTest) -> GroupTest:
        """Swap members for features that resemble them, while the fit improves."""
        state = self._state
        for member in test.group:
            likeness = np.abs(self._problem.features.correlations(member))
            likeness[list(test.group)] = 0
            nearest = np.argsort(-likeness)[:_MAX_RIVALS]
            for other in nearest[likeness[nearest] >= RIVAL_CORRELATION].tolist():
                group = tuple(sorted({*test.group, other} - {member}))
                label = self._problem.label(group)
                if len(label) < len(group) or label in state.accepted:
                    continue
                rival = state.marginal(group, model := state.without(label))
                if rival is not None and self._misfit(rival) < self._misfit(test):
                    rival = self._checked(rival, model)
                    if rival is not None and state.may_enter(rival):
                        return self._swap_correlated_members(rival)
        return test

    def _accept(self, test: GroupTest) -> None:
        state, label = self._state, self._problem.label(test.group)
        for member in test.group:
            state.mains.setdefault(member, self._problem.first_effect(member))
        state.tests[label] = test
        state.accepted[label] = [self._sharpened(test)]
        state.refit()
        self.enrich(label)

    def _sharpened(self, test: GroupTest) -> Basis:
        model, class_index = self._state.model, test.class_index
        corners = self._problem.corners
        return corners.sharpen(test.basis, model.residual[class_index], model.weight[class_index])

    def enrich(self, label: Group) -> None:
        """Fit an accepted group more closely, or its misfit would pass for other groups."""
        state, features = self._state, self._problem.features
        bases = state.accepted[label]
        group = group_of(bases[0])
        if group in self._problem.hypotheses or all(features[m].n_distinct == 2 for m in group):
            return
        in_values = tuple(factor_of(features, member, Shape.VALUE, 2) for member in group)
        most = max(_MAX_VALUES / features.n_rows, _ENOUGH_COLUMNS)
        while len(bases) < MAX_BASES and state.model.design.n_dense < most:
            if not state.has_room(ROOM_FOR_BASES):
                return
            test = marginal_score_test(self._problem, state.model, group, LOG_P_WORTH_FITTING)
            if test is None or test.log_p > LOG_P_WORTH_FITTING:
                return
            if (basis := self._sharpened(test)) in bases:
                return
            bases.append(basis)
            if len(group) == 2 and in_values not in bases:
                bases.append(in_values)
            state.refit()


def prune(state: SearchState) -> None:
    doubtful = list(state.accepted)
    while doubtful:
        state.tests |= zip(doubtful, state.each(partial(_retested, state), doubtful), strict=True)
        failing = [label for label in state.accepted if not _holds(state, label)]
        failing.sort(key=lambda label: -state.log_weighted_p(state.tests[label]))
        for place, label in enumerate(failing):
            # Of two groups that each fail given the other, the second holds once the first is gone.
            if place:
                state.tests[label] = _retested(state, label)
            if not _holds(state, label):
                del state.accepted[label]
                state.refit()
        # Taking terms away leaves overwhelming evidence standing.
        left = state.accepted if failing else ()
        doubtful = [
            label for label in left if not state.can_defer_adjusted_test(state.tests[label])
        ]


def _retested(state: SearchState, label: Group) -> GroupTest | None:
    model = state.without(label)
    return state.adjusted(state.marginal(group_of(state.accepted[label][0]), model), model)


def _holds(state: SearchState, label: Group) -> bool:
    return state.log_weighted_p(state.tests[label]) <= log(state.fdr * len(state.accepted))
