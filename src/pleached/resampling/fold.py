"""One training set and one test set, with the work that the families share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from pleached.resampling.encoding import Encoder
from pleached.runtime.arrays import Codes, Floats

Setting = Mapping[str, Any]
Shared = TypeVar("Shared")

# In standard deviations. It keeps one wild test value from overflowing a polynomial kernel.
_FARTHEST = 1e4


@dataclass(frozen=True, eq=False)
class Fold:
    """What a family is trained and tested on. It never sees the test rows' labels.

    Attributes:
        values: (training rows, then test rows; features) numbers and codes, NaN where missing.
        n_levels: Each feature's number of levels if it is nominal, and otherwise 0.
        labels: The training rows' classes. Every code from 0 up to the largest occurs.
        seed: For the families that draw random numbers.
    """

    values: Floats
    n_levels: Codes
    labels: Codes
    seed: int = 0
    _kept: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def n_classes(self) -> int:
        return self.once("n_classes", lambda: int(self.labels.max()) + 1)

    @property
    def raw(self) -> tuple[Floats, Floats]:
        """The training and test rows as they were given."""
        return self.values[: len(self.labels)], self.values[len(self.labels) :]

    @property
    def encoded(self) -> tuple[Floats, Floats]:
        """The training and test rows imputed, expanded and standardised."""
        return self.once("encoded", self._encode)

    def head(self, n_rows: int | None) -> "Fold":
        """The same fold with only its first training rows; `None` keeps them all."""
        if n_rows is None or n_rows >= len(self.labels):
            return self

        def shorten() -> Fold:
            train, test = self.raw
            values = np.vstack([train[:n_rows], test])
            return replace(self, values=values, labels=self.labels[:n_rows])

        return self.once(n_rows, shorten)

    def _encode(self) -> tuple[Floats, Floats]:
        n_train = len(self.labels)
        encoded = Encoder.fit(self.values[:n_train], self.n_levels).transform(self.values)
        np.clip(encoded[n_train:], -_FARTHEST, _FARTHEST, out=encoded[n_train:])
        return encoded[:n_train], encoded[n_train:]

    def once(self, key: object, compute: Callable[[], Shared]) -> Shared:
        """What `compute` gives, kept for the next family that asks."""
        # Not `cached_property`: before Python 3.12 it takes one lock for all instances, which
        # would make the folds on different threads wait for each other.
        if key not in self._kept:
            self._kept[key] = compute()
        return self._kept[key]


def knob(settings: Sequence[Setting], name: str) -> list[Any]:
    """One knob's value in each setting."""
    return [setting[name] for setting in settings]


def by_knob(settings: Sequence[Setting], name: str) -> dict[Any, list[int]]:
    """The places of the settings that share each value of one knob."""
    places: dict[Any, list[int]] = {}
    for place, setting in enumerate(settings):
        places.setdefault(setting.get(name), []).append(place)
    return places


def empty_scores(fold: Fold, settings: Sequence[Setting]) -> Floats:
    """(settings, test rows, classes). A row's prediction is the class with the highest score."""
    return np.empty((len(settings), len(fold.values) - len(fold.labels), fold.n_classes))


def log_priors(labels: Codes) -> Floats:
    return np.log(np.bincount(labels) / len(labels))
