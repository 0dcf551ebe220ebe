"""The kinds of outcome. Each says all that splitting and ranking need to know about it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, ClassVar, Self

import numpy as np

from pleached.runtime.arrays import Array, Codes

_ROWS_PER_STRATUM, _MAX_STRATA = 20, 5


class Task(StrEnum):
    REGRESSION = "regression"
    CLASSIFICATION = "classification"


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


def positive_classes(n_classes: int) -> range:
    """The class that each rule speaks for: two classes need one rule, more need one each."""
    return range(1, 2) if n_classes == 2 else range(n_classes)
