"""Confirmed interactions as columns, for scikit-learn pipelines."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from pleached.api.interactions import find_interactions
from pleached.dataset.arrays import raw_table
from pleached.dataset.events import event_and_time_fields
from pleached.dataset.interpret import declared_labels
from pleached.dataset.labels import distinct_names
from pleached.dataset.prepare import as_table_like
from pleached.dataset.schema import Schema
from pleached.dataset.table import Kind, Table
from pleached.interactions.findings.surface import Surface
from pleached.interactions.results import GroupResult


class InteractionFeatures(TransformerMixin, BaseEstimator):
    """Append one column for each confirmed group: its interaction, as fitted to the training rows.

    Inside a pipeline the search is run again in every training fold, so nothing leaks.

    Args:
        max_order, fdr, scale, random_state, n_jobs: As in `find_interactions`.
        keep_original: Whether the input's own columns come first in the output. Text becomes
            numbers there, and labels their codes 0, 1, ….

    Attributes:
        groups_: The confirmed groups, in the order of their columns.
    """

    def __init__(
        self,
        *,
        max_order: int = 4,
        fdr: float = 0.05,
        scale: str | None = None,
        keep_original: bool = True,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.max_order = max_order
        self.fdr = fdr
        self.scale = scale
        self.keep_original = keep_original
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        if _is_frame(X):
            validate_data(self, X, y, skip_check_array=True)
        elif event_and_time_fields(y):
            X = validate_data(self, X, ensure_all_finite="allow-nan", ensure_min_samples=2)
        else:
            X, y = validate_data(self, X, y, ensure_all_finite="allow-nan", ensure_min_samples=2)
        settings = self.get_params()
        del settings["keep_original"]
        result = find_interactions(X, y, **settings)
        findings: list[GroupResult] = [group for group in result.findings if group.surface]
        features = result.dataset.features
        members = sorted({features.positions[name] for g in findings for name in g.columns})
        self.groups_ = [group.features for group in findings]
        self._surfaces: list[Surface] = [group.surface for group in findings if group.surface]
        self._members = Schema.of_table(features.take_columns(members))
        self._labels = list(X.columns) if _is_frame(X) else list(range(X.shape[1]))
        self._originals = _schema_of_originals(X, features) if self.keep_original else None
        return self

    def transform(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        X = validate_data(
            self, X, reset=False, skip_check_array=_is_frame(X), ensure_all_finite="allow-nan"
        )
        # scikit-learn matches columns by position, once it has checked any names that are text.
        table = raw_table(X)[0]
        named = zip(table.columns, distinct_names(self._labels), strict=True)
        table = replace(table, columns=tuple(column._replace(name=name) for column, name in named))
        added = np.empty((table.n_rows, len(self._surfaces)))
        if self._surfaces:
            members = as_table_like(table, self._members, check=False)
            added[:] = np.transpose([surface.at(members) for surface in self._surfaces])
        if self._originals is None:
            return added
        coded = as_table_like(table, self._originals, check=False)
        changes = {table.positions[vector[0].name]: [vector] for vector in coded.vectors()}
        return np.hstack([table.replacing(changes).values(), added])

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        check_is_fitted(self)
        names = list(OneToOneFeatureMixin.get_feature_names_out(self, input_features))
        name_of = dict(zip(distinct_names(self._labels), names, strict=True))
        added = [" × ".join(name_of.get(name, name) for name in group) for group in self.groups_]
        return np.array([*(names if self.keep_original else ()), *added], dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags


def _schema_of_originals(X: Any, features: Table) -> Schema:
    """How each column of text becomes one of numbers: as the search read it, or else as labels."""
    raw = raw_table(X)[0]
    columns = [
        features.columns[features.positions[column.name]]
        if column.name in features.positions
        else declared_labels(raw.vector(index))[0]
        for index, column in enumerate(raw.columns)
        if column.kind is not Kind.NUMERIC
    ]
    return Schema.of_table(Table.from_values(np.full((1, len(columns)), np.nan), columns))


def _is_frame(X: Any) -> bool:
    return hasattr(X, "columns")
