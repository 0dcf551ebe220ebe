"""The search: nominate, test and refit until nothing more holds."""

from collections.abc import Callable

from pleached.interactions.columns.features import Group
from pleached.interactions.search.backward import prune
from pleached.interactions.search.confirmation import Confirmation
from pleached.interactions.search.forward import ForwardPass
from pleached.interactions.search.nomination import Nomination
from pleached.runtime.progress import Progress

_MOST_SWEEPS = 12
_NEAR_MISSES = 10


def search(
    state: Confirmation, nominate: Callable[[], Nomination], progress: Progress, *, is_open: bool
) -> None:
    """Bring `state` to its end. Unless the search `is_open`, only nominated groups are tested."""
    progress("Fitting main effects")
    state.fit_main_effects()
    forward = ForwardPass(state, may_swap=is_open)
    for sweep in range(_MOST_SWEEPS):
        strong, others, is_complete = nominate()
        progress("Testing candidates")
        n_accepted = forward.consider(dict.fromkeys(strong))
        if not (n_accepted or is_complete):
            continue
        # The weaker ones wait for a sweep with less noise left, if one is to come.
        if not n_accepted or sweep >= _MOST_SWEEPS // 2:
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


def _near_misses(state: Confirmation) -> list[Group]:
    """The rejected groups that may yet pass, now that the model has grown."""
    rejected = [t for label, t in state.trials.items() if t and label not in state.accepted]
    return [trial.group for trial in sorted(rejected, key=state.log_value)[:_NEAR_MISSES]]
