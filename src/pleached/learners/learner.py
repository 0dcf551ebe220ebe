"""What a family of models is given, and what it gives back."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, product
from types import UnionType
from typing import Any, Protocol, Self, TypeVar

import numpy as np

from pleached.dataset.outcome import Categorical, Outcome
from pleached.resampling.encoding import Encoder
from pleached.runtime.arrays import Codes, Floats

Setting = Mapping[str, Any]
Shared = TypeVar("Shared")

# For each neighbour, leaf or bin.
_MIN_ROWS_EACH = 3
_MAX_PERCEPTRON_STEPS = 1_000_000


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The rows that a family is fitted to, with the work that the families share.

    Attributes:
        values: (rows, features) numbers and codes, NaN where missing.
        n_levels: Each feature's number of levels if it is nominal, and otherwise 0.
        outcome: It is not constant, and every class of it occurs.
    """

    values: Floats
    n_levels: Codes
    outcome: Outcome
    seed: int = 0
    _kept: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def encoder(self) -> Encoder:
        return self.once("encoder", lambda: Encoder.fit(self.values, self.n_levels))

    @property
    def encoded(self) -> Floats:
        """The rows imputed, expanded and standardised."""
        return self.once("encoded", lambda: self.encoder.transform(self.values))

    def head(self, n_rows: int | None) -> Self:
        """Only the first rows; `None` keeps them all."""
        if n_rows is None or n_rows >= len(self.values):
            return self
        outcome = self.outcome.take_rows(slice(n_rows))
        return self.once(
            n_rows, lambda: replace(self, values=self.values[:n_rows], outcome=outcome)
        )

    def once(self, key: object, compute: Callable[[], Shared]) -> Shared:
        """What `compute` gives, kept for the next family that asks."""
        # Not `cached_property`: before Python 3.12 it takes one lock for all instances, which
        # would make the folds on different threads wait for each other.
        if key not in self._kept:
            self._kept[key] = compute()
        return self._kept[key]


class Fitted(Protocol):
    """A family's models at one or more settings: a frozen dataclass of arrays and numbers."""

    def scores(self, rows: Floats) -> Floats:
        """(settings, rows, outputs). For classes, the highest score is the prediction."""


@dataclass(frozen=True, eq=False)
class Several:
    """Fits that share no work, as one."""

    parts: tuple[Fitted, ...]

    def scores(self, rows: Floats) -> Floats:
        return np.concatenate([part.scores(rows) for part in self.parts])


@dataclass(frozen=True, eq=False)
class Linear:
    """Scores that are linear in the columns.

    Attributes:
        weights: (settings, outputs, columns)
        intercepts: (settings, outputs)
    """

    weights: Floats
    intercepts: Floats

    def scores(self, rows: Floats) -> Floats:
        flat = rows @ self.weights.reshape(self.intercepts.size, rows.shape[1]).T
        return (flat.reshape(len(rows), *self.intercepts.shape) + self.intercepts).swapaxes(0, 1)


@dataclass(frozen=True)
class Learner:
    """A family of models.

    Attributes:
        name: What it is called in options and results.
        fit: Fits every setting at once. Two classes may get one output, the second's log odds.
        hyperparameters: The values tried for each, simplest first. Every combination is tried.
        outcome: The kind of outcome that it takes.
        takes_codes: Whether it takes levels and missing values as they are, and not encoded.
        max_rows: The training rows that it is given at most, or `None` for all.
        suits_wide: Whether it stays cheap with thousands of features.
        feature_counts: Those of the usual numbers of features that it is tried with, as a slice.
        uses_groups: Whether it is also given the groups that the search confirms.
        rows_held: The most training rows whose values its models keep.
        memory: Its bytes for so many rows and outputs, if it needs many.
    """

    name: str
    fit: Callable[[TrainingSet, Sequence[Setting]], Fitted]
    hyperparameters: dict[str, tuple[Any, ...]]
    outcome: type | UnionType = Categorical
    takes_codes: bool = False
    max_rows: int | None = None
    suits_wide: bool = False
    feature_counts: tuple[int | None, int | None] = (None, None)
    uses_groups: bool = False
    rows_held: int = 0
    memory: Callable[[int, int], int] | None = None

    def n_bytes(self, n_rows: int, n_outputs: int) -> int:
        """About how much memory a fit takes, where that is far more than the data do."""
        return self.memory(min(n_rows, self.max_rows or n_rows), n_outputs) if self.memory else 0

    def grid(self, n_rows: int) -> list[Setting]:
        """The settings worth trying with this many training rows."""
        tried = {
            name: [value for value in values if _suits(name, value, n_rows)] or [min(values)]
            for name, values in self.hyperparameters.items()
        }
        return [dict(zip(tried, values, strict=True)) for values in product(*tried.values())]


def _suits(name: str, value: Any, n_rows: int) -> bool:
    if name in ("k", "leaves", "bins"):
        return value * _MIN_ROWS_EACH <= n_rows
    return name != "epochs" or value * n_rows <= _MAX_PERCEPTRON_STEPS


def values_of(settings: Sequence[Setting], name: str) -> tuple[Any, ...]:
    return tuple(setting[name] for setting in settings)


def runs_of(settings: Sequence[Setting], name: str) -> Iterator[tuple[Any, list[Setting]]]:
    """Each value of one hyperparameter, with the run of settings that share it."""
    return ((value, list(own)) for value, own in groupby(settings, lambda each: each.get(name)))


def log_priors(labels: Codes) -> Floats:
    return np.log(np.bincount(labels) / len(labels))
