"""The kinds of outcome. Each says all that splitting and ranking need to know about it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, ClassVar, Self

import numpy as np

from pleached.runtime.arrays import Array, Codes, Floats

_ROWS_PER_STRATUM, _MAX_STRATA = 20, 5


class Task(StrEnum):
    REGRESSION = "regression"
    CLASSIFICATION = "classification"
    SURVIVAL = "survival"


@dataclass(frozen=True, eq=False)
class Outcome(ABC):
    """What the features should explain. No value is missing.

    Attributes:
        values: One number or code for each row.
        classes: The labels of the codes, if the values are codes.
        default_scale: The scale on which effects are taken to add, unless the user names one.
    """

    task: ClassVar[Task]
    default_scale: ClassVar[str]

    name: str
    values: Array
    classes: tuple[Any, ...] = field(default=(), init=False)

    def __len__(self) -> int:
        return len(self.values)

    @property
    def n_outputs(self) -> int:
        """How many numbers a model gives for each row."""
        return 1

    @property
    def is_constant(self) -> bool:
        return bool(np.ptp(self.values) == 0)

    def take_rows(self, rows: Array | slice) -> Self:
        return replace(self, values=self.values[rows])

    def compacted(self) -> tuple[Self, Codes]:
        """The outcome without any output that these rows lack, and the outputs that are left."""
        return self, np.arange(self.n_outputs)

    def facets(self) -> tuple["Outcome", ...]:
        """Its columns, each as a plain outcome. A feature must not restate any of them."""
        return (self,)

    @abstractmethod
    def strata(self) -> Codes:
        """Codes from 0 for the kinds of row that every fold should have its share of."""

    @abstractmethod
    def filter_target(self) -> Array:
        """What features are ranked against: the codes of classes, or a float for each row."""


@dataclass(frozen=True, eq=False)
class Numeric(Outcome):
    task = Task.REGRESSION
    default_scale = "identity"

    def strata(self) -> Codes:
        """Up to five ranges with equal counts."""
        n_strata = min(max(len(self) // _ROWS_PER_STRATUM, 1), _MAX_STRATA)
        cuts = np.quantile(self.values, np.arange(1, n_strata) / n_strata)
        return np.unique(cuts.searchsorted(self.values), return_inverse=True)[1]

    def filter_target(self) -> Array:
        return self.values


@dataclass(frozen=True, eq=False)
class Categorical(Outcome):
    """Codes into `classes`, which are sorted but for controls, who come first.

    With `has_rest`, the first of two classes stands for every label but the second.
    """

    task = Task.CLASSIFICATION
    default_scale = "logit"

    classes: tuple[Any, ...] = ()
    has_rest: bool = False

    @property
    def n_outputs(self) -> int:
        return len(self.classes)

    def compacted(self) -> tuple[Self, Codes]:
        is_present = np.bincount(self.values, minlength=self.n_outputs) > 0
        present, codes = np.flatnonzero(is_present), (is_present.cumsum() - 1)[self.values]
        return replace(
            self, values=codes, classes=tuple(self.classes[code] for code in present)
        ), present

    def strata(self) -> Codes:
        return self.values.astype(np.intp, copy=False)

    def filter_target(self) -> Array:
        return self.strata()


@dataclass(frozen=True)
class EventCoding:
    """How a column says whether the event happened.

    Attributes:
        labels: All that it holds.
        event: The one that stands for the event.
        is_chosen: Whether the user picked that.
        is_cause_specific: Whether other kinds of event count as censoring.
    """

    labels: tuple[str, ...]
    event: str
    is_chosen: bool = False
    is_cause_specific: bool = False


ZERO_OR_ONE = EventCoding(("0", "1"), "1")


@dataclass(frozen=True, eq=False, kw_only=True)
class Survival(Outcome):
    """A time to event. `values` are the times of follow-up, and `name` is the event's column.

    Attributes:
        events: Whether each row's follow-up ended with the event. If not, it is censored.
        horizon: The time up to which predicted risks are judged.
    """

    task = Task.SURVIVAL
    default_scale = "hazard"

    events: Array
    time_name: str
    horizon: float
    coding: EventCoding = ZERO_OR_ONE

    @property
    def is_constant(self) -> bool:
        return not self.events.any()

    def take_rows(self, rows: Array | slice) -> Self:
        return replace(self, values=self.values[rows], events=self.events[rows])

    def facets(self) -> tuple[Outcome, ...]:
        status = Categorical(self.name, self.events.astype(np.intp), (False, True))
        parts = Numeric(self.time_name, self.values), status
        return tuple(part for part in parts if not part.is_constant)

    def strata(self) -> Codes:
        """Early events, late events, and the censored."""
        is_late = self.values > np.median(self.values[self.events] if self.events.any() else 0)
        return np.unique(np.where(self.events, is_late, 2), return_inverse=True)[1]

    def expected(self) -> Floats:
        """Each row's expected number of events if all have one hazard (Nelson and Aalen)."""
        distinct, n_events, n_at_risk = count_at_risk(self.values, self.events)
        return np.cumsum(n_events / n_at_risk)[distinct.searchsorted(self.values)]

    def filter_target(self) -> Array:
        """The log-rank scores."""
        return self.events - self.expected()


def count_at_risk(times: Floats, events: Array) -> tuple[Floats, Floats, Codes]:
    """The distinct times, the events at each, and how many rows were followed that long."""
    distinct, codes, counts = np.unique(times, return_inverse=True, return_counts=True)
    return distinct, np.asarray(np.bincount(codes, events), float), counts[::-1].cumsum()[::-1]


def positive_classes(n_classes: int) -> range:
    """The class that each rule speaks for: two classes need one rule, more need one each."""
    return range(1, 2) if n_classes == 2 else range(n_classes)
