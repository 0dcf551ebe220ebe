"""A fitted model that is ready for new rows: a weighted average of calibrated pipelines."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pleached.dataset.table import Table
from pleached.learners.pipeline import Pipeline, gather
from pleached.resampling.calibration import Calibration
from pleached.runtime.arrays import Codes, Floats
from pleached.runtime.run import one_blas_thread

_CELLS_PER_BLOCK = 1 << 22


@dataclass(frozen=True, eq=False)
class Component:
    """One family's part. `n_rows_held` is how many training rows' values it keeps."""

    family: str
    weight: float
    pipeline: Pipeline
    calibration: Calibration
    n_rows_held: int = 0

    def predict(self, table: Table) -> Floats:
        pipeline = self.pipeline
        values = gather(table.values, pipeline.columns, pipeline.groups)
        return self.calibration(pipeline.scores(pipeline.inputs(np.ascontiguousarray(values)))[0])


@dataclass(frozen=True, eq=False)
class Predictor:
    """The components' average, calibrated again if there are several.

    Attributes:
        thresholds: Taken from the classes' log-probabilities before the highest is picked.
    """

    components: tuple[Component, ...]
    calibration: Calibration | None = None
    thresholds: Floats | None = None

    @property
    def columns(self) -> Codes:
        """Those that it reads, ascending."""
        pipelines = [component.pipeline for component in self.components]
        members = [each.groups.columns for each in pipelines if each.groups]
        return np.unique(np.concatenate([each.columns for each in pipelines] + members))

    @property
    def last_calibration(self) -> Calibration:
        return self.calibration or self.components[0].calibration

    def with_last_calibration(self, calibration: Calibration) -> Self:
        if self.calibration:
            return replace(self, calibration=calibration)
        return replace(self, components=(replace(self.components[0], calibration=calibration),))

    def narrowed(self) -> Self:
        """The same for a table that holds only `columns`."""
        place_of, components = self.columns.searchsorted, []
        for component in self.components:
            pipeline, groups = component.pipeline, component.pipeline.groups
            groups = groups and replace(groups, columns=place_of(groups.columns))
            pipeline = replace(pipeline, columns=place_of(pipeline.columns), groups=groups)
            components.append(replace(component, pipeline=pipeline))
        return replace(self, components=tuple(components))

    def predict(self, table: Table) -> Floats:
        """(rows, outputs)"""
        step = max(_CELLS_PER_BLOCK // table.n_columns, 1)
        blocks = np.split(np.arange(table.n_rows), range(step, table.n_rows, step))
        with one_blas_thread():
            return np.concatenate([self._predict(table.take_rows(rows)) for rows in blocks])

    def _predict(self, table: Table) -> Floats:
        weights = np.array([component.weight for component in self.components])
        predictions = np.array([component.predict(table) for component in self.components])
        return averaged(predictions, weights, self.calibration)


def averaged(predictions: Floats, weights: Floats, calibration: Calibration | None) -> Floats:
    """From (components, rows, outputs). Without a calibration there is one component."""
    return (
        predictions[0]
        if calibration is None
        else calibration(calibration.average(weights, predictions))
    )
