"""Times to event: which label is the event, and which columns are a study's follow-up."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cache
from numbers import Real
from typing import Any

import numpy as np

from pleached.dataset.labels import match_labels, spelled, words_of
from pleached.dataset.outcome import EventCoding, Outcome, Survival
from pleached.dataset.table import Table, Vector
from pleached.runtime.arrays import Array
from pleached.runtime.errors import InputError, listed, unknown_name

OTHER_FOLLOW_UP = "follow-up of an event, which is not known at the start"

_NO_EVENT = frozenset(
    {"alive", "living", "survived", "survivor", "censored", "censor", "censure", "cens", "lost"}
    | {"no", "n", "none", "not", "false", "free", "diseasefree", "withdrawn", "ongoing"}
)
_EVENTS = frozenset(
    {"event", "events", "death", "dead", "died", "deceased", "failure", "failed", "relapse"}
    | {"relapsed", "recur", "recurred", "recurrence", "progressed", "progression"}
)
_YES = frozenset({"yes", "y", "true"})
# In a column so named, some studies write 1 for the event, and others 0.
_EITHER_WAY = frozenset({"censor", "censored", "censoring", "cnsr", "alive", "living", "survived"})
_ENDPOINTS = frozenset({"os", "dfs", "pfs", "rfs", "dss", "efs", "pfi", "dfi", "dmfs"})
_STATUS = _EVENTS | _EITHER_WAY | _ENDPOINTS | {"status", "cens", "fustat", "vital"}
_TIME = re.compile(r"(fu|surv|os|dfs|pfs|rfs|r|d|s)?time|followup|follow|tte|survival|duration")
_TIME_UNITS = frozenset({"days", "weeks", "months", "years", "day", "month", "yrs"})
_FILLERS = frozenset({"to", "of", "in", "is", "or", "up", "fu", "last", "overall", "free", "surv"})
# A column with fewer values is more likely a time point of the design.
_MIN_TIMES = 10
# A second time that equals the first in this share of the rows ends with the same follow-up.
_SHARED_END = 0.25
_HORIZON_QUANTILE = 0.75


def event_coding(name: str, labels: Sequence[str], positive: Any = None) -> EventCoding:
    """Which of a column's labels is the event: the one that is asked for, or that is evident."""
    kinds = _kinds_of_event(labels)
    if positive is not None:
        (place,) = match_labels([spelled(positive)], labels)
        if place is None:
            raise unknown_name(f"kind of event in '{name}' called", positive, labels)
        has_rivals = len(labels) > 2 and len({*kinds, labels[place]}) > 1
        return EventCoding(tuple(labels), labels[place], True, has_rivals)
    is_worded = any(map(_says_event, labels)) or any(map(_says_alive, labels))
    if _EITHER_WAY.intersection(words_of(name)) and not is_worded:
        kinds = list(labels)
    elif not kinds:
        raise InputError(
            f"'{name}' holds no event, only {listed(labels)}; name the column that says whether "
            "the event happened."
        )
    if len(kinds) > 1:
        raise InputError(
            f"'{name}' holds {listed(labels)}; say with --positive which of them is the event, "
            "and the others count as censored."
        )
    return EventCoding(tuple(labels), kinds[0])


def _kinds_of_event(labels: Sequence[str]) -> list[str]:
    """The labels that may be events. R's 1 and 2 are the only codes in which 1 is not one."""
    if sorted(labels) == ["1", "2"]:
        return ["2"]
    kinds = [label for label in labels if not _says_no_event(label)]
    named = [label for label in kinds if _says_event(label) or _YES.intersection(words_of(label))]
    return named if len(labels) == 2 and len(named) == 1 else kinds


def _says_no_event(label: str) -> bool:
    """A label such as "died, free of disease" or "relapse, not treated" starts with its event."""
    words = words_of(label)
    if words[:1] and words[0] in _EVENTS and words[1:] != ["free"]:
        return False
    return label.partition(":")[0].strip() in ("0", "-1") or not _NO_EVENT.isdisjoint(words)


def _says_alive(label: str) -> bool:
    return not {"alive", "living", "censored", "free"}.isdisjoint(words_of(label))


def _says_event(label: str) -> bool:
    return not _EVENTS.isdisjoint(words_of(label))


def coding_like(name: str, labels: Sequence[str], trained: EventCoding) -> EventCoding:
    """A second cohort's coding. It may differ from training's only if both are evident."""
    places = match_labels(labels, trained.labels)
    if None not in places:
        own = dict(zip(places, labels, strict=True)).get(trained.labels.index(trained.event), "")
        return replace(trained, labels=tuple(labels), event=own)
    if trained.is_chosen:
        raise InputError(
            f"The new samples' '{name}' holds {listed(labels)}, where training's held "
            f"{listed(trained.labels)}; label them alike to validate the model."
        )
    return event_coding(name, labels)


def require_times(name: Hashable, times: Array) -> None:
    if len(rows := np.flatnonzero(times < 0)):
        raise InputError(
            f"The time '{name}' is negative for sample {rows[0] + 1:,} ({times[rows[0]]:g}); "
            "correct it, or give it as --missing."
        )


def survival_of(name: str, time: Vector, events: Array, coding: EventCoding) -> Survival:
    """Its horizon is a round time by which about three quarters of the events have happened."""
    time_name, times = str(time[0].name), time[1].astype(np.float64)
    if not events.any():
        raise InputError(f"No sample with a '{time_name}' has the event in '{name}'; add some.")
    if np.ptp(times) == 0:
        raise InputError(
            f"The time '{time_name}' is {times[0]:g} for every sample; leave out --time to analyse "
            f"'{name}' as classes."
        )
    horizon = float(f"{np.quantile(times[events], _HORIZON_QUANTILE):.2g}")
    if not 0 < horizon < times.max():
        horizon = float(np.unique(times)[-2]) or float(times.max()) / 2
    return Survival(name, times, events=events, time_name=time_name, horizon=horizon, coding=coding)


def describe(outcome: Survival) -> str:
    coding, n_events = outcome.coding, np.count_nonzero(outcome.events)
    others = [label for label in coding.labels if label != coding.event]
    note = f"The event is '{coding.event}' in '{outcome.name}' ({n_events:,} samples)"
    note += (
        f", and {listed(others)} {'is' if len(others) == 1 else 'are'} censored." if others else "."
    )
    if coding.is_cause_specific:
        note += " So hazards are cause-specific, and risks are as if no other event could happen."
    return note


def with_horizon(outcome: Outcome, horizon: Any) -> Outcome:
    if horizon is None:
        return outcome
    if not isinstance(outcome, Survival):
        raise InputError("A horizon is for a time to event; give --time, or leave out --horizon.")
    check_horizon(horizon, float(outcome.values.max()))
    return replace(outcome, horizon=float(horizon))


def check_horizon(horizon: Any, end: float) -> None:
    if not (isinstance(horizon, Real) and 0 < float(horizon) < end):
        raise InputError(
            f"The horizon must lie between 0 and the end of follow-up, {end:g}, and not at "
            f"{horizon!r}; give it in the unit of the times."
        )


def _words(name: Hashable) -> set[str]:
    return set(words_of(name)) - _FILLERS


def _names_status(name: Hashable) -> bool:
    words = _words(name)
    return bool(words & _STATUS) and words <= _STATUS | {"survival"}


def _names_time(name: Hashable) -> bool:
    words = _words(name)
    own = {word for word in words if word in _TIME_UNITS or _TIME.fullmatch(word)}
    return bool(own) and words - own <= _STATUS


def _is_time(vector: Vector) -> bool:
    if vector[0].levels or not _names_time(vector[0].name):
        return False
    distinct = np.unique(vector[1][~np.isnan(vector[1])])
    return len(distinct) >= _MIN_TIMES and distinct[0] >= 0


def _are_alive_and_dead(labels: Sequence[str]) -> bool:
    return any(map(_says_alive, labels)) and any(map(_says_event, labels))


def _is_status(vector: Vector) -> bool:
    """By its name and its codes, or by labels such as "alive" and "dead"."""
    column, values = vector
    if _are_alive_and_dead(column.levels):
        return True
    if not _names_status(column.name):
        return False
    if column.levels:
        return len(_kinds_of_event(column.levels)) == 1 < len(column.levels)
    return {*np.unique(values[~np.isnan(values)]).tolist()} <= {0, 1, 2, 3}


def _follow_up_columns(tables: Sequence[Table]) -> tuple[list[Vector], list[Vector]]:
    """The statuses and the times. A table of thousands of genes costs one look at its names."""
    hint = re.compile("|".join([*_STATUS, *_TIME_UNITS, _TIME.pattern]), re.IGNORECASE)
    are_telling = cache(_are_alive_and_dead)  # variants share a few sets of labels
    vectors = [
        table.vector(index)
        for table in tables
        for index, column in enumerate(table.columns)
        if isinstance(column.name, str)
        and (
            hint.search(column.name) or (1 < len(column.levels) < 5 and are_telling(column.levels))
        )
    ]
    return [*filter(_is_status, vectors)], [*filter(_is_time, vectors)]


def evident_follow_up(
    tables: Sequence[Table], target: Vector | None = None
) -> tuple[Vector, Vector] | None:
    """A status and a time among these columns that evidently go together, with the target as one.

    Of several, those go together whose names share most.
    """
    if target is not None and not (_is_status(target) or _is_time(target)):
        return None
    statuses, times = _follow_up_columns(tables)
    if target is not None:
        statuses, times = ([target], times) if _is_status(target) else (statuses, [target])

    def likeness(pair: tuple[Vector, Vector]) -> tuple[int, bool]:
        status, time = (str(column.name).casefold() for column, _ in pair)
        return len(_words(status) & _words(time)), status[0] == time[0]

    return max(
        ((status, time) for status in statuses for time in times), key=likeness, default=None
    )


def partner_of(target: Vector, tables: Sequence[Table], task: str | None) -> list[Hashable]:
    """The time that goes with a status, or the reverse, for one that is analysed alone.

    That ignores censoring, so it is refused unless a `task` asks for it.
    """
    if (pair := evident_follow_up(tables, target)) is None:
        return []
    (status, time), is_status = (column.name for column, _ in pair), pair[0] is target
    if task is None:
        other = "classification" if is_status else "regression"
        raise InputError(
            f"'{status}' and '{time}' look like an event and its follow-up time; give --target "
            f"{status} --time {time}, or --task {other} to analyse '{target[0].name}' alone."
        )
    return [time if is_status else status]


def other_follow_up(features: Table, outcome: Survival) -> list[Hashable]:
    """The features that are times to other events in the same follow-up, and their statuses."""
    if len(np.unique(outcome.values)) < _MIN_TIMES:
        return []
    statuses, times = _follow_up_columns([features])
    shared = [c.name for c, values in times if np.mean(values == outcome.values) >= _SHARED_END]
    return shared + [column.name for column, _ in statuses] if shared else []


def event_and_time_fields(y: Any) -> tuple[str, str] | None:
    """The names of the two fields of a structured array such as scikit-survival takes."""
    names = getattr(getattr(y, "dtype", None), "names", None) or ()
    flags = [name for name in names if y.dtype[name].kind == "b"]
    if len(names) != 2 or len(flags) != 1:
        return None
    return flags[0], names[1 - names.index(flags[0])]
