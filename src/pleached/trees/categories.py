"""Finding the categorical columns of a user's table, and turning their labels into codes."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from pleached.dataset.labels import match_labels, spelled, translate
from pleached.runtime.arrays import Array
from pleached.runtime.errors import InputError, unknown_name


@dataclass(frozen=True, eq=False)
class Categories:
    """The labels of each categorical column, by column number. Only ordered ones keep an order."""

    columns: dict[int, pd.CategoricalDtype]

    @classmethod
    def find(cls, X: Any, categorical_features: Any) -> Self:
        """See `categorical_features` in the estimators."""
        by_dtype = isinstance(categorical_features, str) and categorical_features == "from_dtype"
        if categorical_features is None or (by_dtype and not isinstance(X, pd.DataFrame)):
            return cls({})
        frame = _as_frame(X)
        columns = _holding_labels(frame) if by_dtype else _chosen(frame, categorical_features)
        return cls({column: pd.Categorical(frame.iloc[:, column]).dtype for column in columns})

    def is_nominal(self, n_features: int) -> Array:
        is_nominal = np.zeros(n_features, bool)
        is_nominal[[column for column, dtype in self.columns.items() if not dtype.ordered]] = True
        return is_nominal

    def encode(self, X: Any) -> Any:
        """`X` with codes for labels, and NaN for a label that is missing or new."""
        if not self.columns:
            return X
        frame = _as_frame(X).copy(deep=False)
        for column, dtype in self.columns.items():
            frame.isetitem(column, _codes(frame.iloc[:, column], dtype.categories))
        return frame


def _codes(cells: pd.Series, known: pd.Index) -> Array:
    """The text "1" and the number 1 are one label: which pandas gives depends on the other rows."""
    rows, labels = pd.factorize(cells)
    places = known.get_indexer(labels).astype(np.float64)
    if len(others := np.flatnonzero(places < 0)):
        found = match_labels(
            [*map(spelled, labels[others].tolist())], [*map(spelled, known.tolist())]
        )
        places[others] = np.array(found, np.float64)
    return translate(rows, places)


def _as_frame(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X
    return pd.DataFrame(X, columns=getattr(X, "columns", None))


def _holding_labels(frame: pd.DataFrame) -> list[int]:
    return [
        column
        for column, dtype in enumerate(frame.dtypes)
        if dtype.kind == "O"
        and pd.api.types.infer_dtype(frame.iloc[:, column]) in ("categorical", "string")
    ]


def _chosen(frame: pd.DataFrame, categorical_features: Any) -> list[int]:
    chosen, n_features = np.atleast_1d(categorical_features), frame.shape[1]
    if chosen.dtype == bool and chosen.shape == (n_features,):
        return np.flatnonzero(chosen).tolist()
    if chosen.dtype.kind in "OU":
        for name in chosen:
            if name not in frame.columns:
                raise unknown_name("column", name, frame.columns)
        return np.flatnonzero(frame.columns.isin(chosen)).tolist()
    if not chosen.size or (chosen.dtype.kind in "iu" and np.isin(chosen, range(n_features)).all()):
        return chosen.tolist()
    raise InputError(
        f"categorical_features must be column names, column numbers from 0 to {n_features - 1}"
        f" or one True or False for each column, not {categorical_features!r}."
    )
