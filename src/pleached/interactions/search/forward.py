"""The forward pass: testing candidates, and taking those that hold into the model."""

from collections.abc import Iterable
from functools import partial
from math import log

import numpy as np

from pleached.interactions.columns.bases import factor_of, group_of
from pleached.interactions.columns.feature import Shape
from pleached.interactions.columns.features import Basis, Group
from pleached.interactions.regression.model import Model
from pleached.interactions.search.confirmation import Confirmation
from pleached.interactions.search.problem import ROOM_FOR_BASES
from pleached.interactions.search.screening import screen
from pleached.interactions.search.trials import Trial

# A rejected group is tested again only once the deviance has fallen to this share.
_LEARNED = 0.98
# A member may give way to one of the few features that correlate this much with it.
_ALIKE, _MOST_RIVALS = 0.6, 3
# An accepted group gains a further basis on this evidence, which no search has to be paid from.
_LOG_WORTH_FITTING = log(1e-3)
_MOST_BASES = 6
# Closer fits stop when the groups' columns hold this many values, but not below this many columns.
_MOST_VALUES, _ENOUGH_COLUMNS = 5e6, 150


class ForwardPass:
    """Grows the accepted groups of a search.

    Args:
        may_swap: Whether a group may give way to a similar one that nobody nominated.
    """

    def __init__(self, state: Confirmation, *, may_swap: bool) -> None:
        self._state, self._problem, self._may_swap = state, state.problem, may_swap
        self._deviance_when: dict[Group, float] = {}

    def consider(self, groups: Iterable[Group]) -> int:
        """Test the groups and accept those that hold, the best fit first; how many those were."""
        state, label_of = self._state, self._problem.label
        start, n_before = state.model, len(state.accepted)
        fresh = [group for group in groups if self._is_open(group)]
        screened: dict[Group, Trial | None] = {}
        for group, trial in zip(fresh, state.each(state.screened, fresh), strict=True):
            if state.log_value(trial) <= state.log_value(screened.get(label_of(group))):
                screened[label_of(group)] = trial
        state.trials |= screened
        self._deviance_when |= dict.fromkeys(fresh, start.deviance)
        near = [trial for trial in screened.values() if trial and state.is_near(trial)]
        waiting = sorted(near, key=self._misfit)
        while waiting:
            # Most fail and change nothing, so several are tried at once, up to the first to enter.
            batch, model = waiting[: state.count_threads()], state.model
            for trial in state.each(partial(self._tried, is_stale=model is not start), batch):
                self._settle(waiting.pop(0).group, trial)
                if state.model is not model:
                    waiting = [t for t in waiting if label_of(t.group) not in state.accepted]
                    break
        return len(state.accepted) - n_before

    def _is_open(self, group: Group) -> bool:
        state, label = self._state, self._problem.label(group)
        if len(label) < len(group) or label in state.accepted:
            return False
        has_learned = state.model.deviance < _LEARNED * self._deviance_when.get(group, np.inf)
        return has_learned or state.may_enter(state.trials.get(label))

    def _misfit(self, trial: Trial) -> float:
        return trial.log_fit + self._state.price(trial.group)

    def _checked(self, trial: Trial | None, model: Model) -> Trial | None:
        """The exact test, unless the evidence is so plain that the backward pass can see to it."""
        return trial if self._state.is_overwhelming(trial) else self._state.exact(trial, model)

    def _tried(self, screened: Trial, *, is_stale: bool) -> Trial | None:
        state, group = self._state, screened.group
        model = state.without(self._problem.label(group))
        return self._checked(state.screened(group, model) if is_stale else screened, model)

    def _settle(self, group: Group, trial: Trial | None) -> None:
        state, label = self._state, self._problem.label(group)
        self._deviance_when[group], state.trials[label] = state.model.deviance, trial
        if trial is None or not state.may_enter(trial):
            return
        if state.accepted and not state.has_room():
            state.is_full = True
        else:
            self._accept(self._best_of_its_kind(trial) if self._may_swap else trial)

    def _best_of_its_kind(self, trial: Trial) -> Trial:
        """Swap members for features that resemble them, while the fit improves."""
        state = self._state
        for member in trial.group:
            likeness = np.abs(self._problem.features.correlations(member))
            likeness[list(trial.group)] = 0
            nearest = np.argsort(-likeness)[:_MOST_RIVALS]
            for other in nearest[likeness[nearest] >= _ALIKE].tolist():
                group = tuple(sorted({*trial.group, other} - {member}))
                label = self._problem.label(group)
                if len(label) < len(group) or label in state.accepted:
                    continue
                rival = state.screened(group, model := state.without(label))
                if rival is not None and self._misfit(rival) < self._misfit(trial):
                    rival = self._checked(rival, model)
                    if rival is not None and state.may_enter(rival):
                        return self._best_of_its_kind(rival)
        return trial

    def _accept(self, trial: Trial) -> None:
        state, label = self._state, self._problem.label(trial.group)
        for member in trial.group:
            state.mains.setdefault(member, self._problem.first_effect(member))
        state.trials[label] = trial
        state.accepted[label] = [self._sharpened(trial)]
        state.refit()
        self.enrich(label)

    def _sharpened(self, trial: Trial) -> Basis:
        model, channel = self._state.model, trial.channel
        corners = self._problem.corners
        return corners.sharpen(trial.basis, model.residual[channel], model.weight[channel])

    def enrich(self, label: Group) -> None:
        """Fit an accepted group more closely, or its misfit would pass for other groups."""
        state, features = self._state, self._problem.features
        bases = state.accepted[label]
        group = group_of(bases[0])
        if group in self._problem.hypotheses or all(features[m].n_distinct == 2 for m in group):
            return
        in_values = tuple(factor_of(features, member, Shape.VALUE, 2) for member in group)
        most = max(_MOST_VALUES / features.n_rows, _ENOUGH_COLUMNS)
        while len(bases) < _MOST_BASES and state.model.design.n_dense < most:
            if not state.has_room(ROOM_FOR_BASES):
                return
            trial = screen(self._problem, state.model, group, _LOG_WORTH_FITTING)
            if trial is None or trial.log_p > _LOG_WORTH_FITTING:
                return
            if (basis := self._sharpened(trial)) in bases:
                return
            bases.append(basis)
            if len(group) == 2 and in_values not in bases:
                bases.append(in_values)
            state.refit()
