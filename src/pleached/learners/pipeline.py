"""From some rows of a study to fitted models, with every step learned from those rows alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pleached.dataset.table import Table
from pleached.learners.learner import Fitted, Learner, Linear, Setting, TrainingSet
from pleached.resampling.calibration import Calibration
from pleached.resampling.encoding import Encoder
from pleached.resampling.splits import Split, interleave
from pleached.resampling.study import Study
from pleached.runtime.arrays import Codes, Floats
from pleached.runtime.errors import NotApplicableError
from pleached.runtime.run import one_blas_thread

Failure = str
"""Why a family could not be fitted."""

# How far below a row's lowest score a class goes if training had none of it.
_ABSENT_GAP = 1e3
# In standard deviations. It keeps one wild new value from overflowing a polynomial kernel.
_FARTHEST = 1e4
# The limits on an encoded matrix.
_MAX_CELLS = 25_000_000
_MIN_COLUMNS, _MAX_COLUMNS = 100, 4_000


class Candidate(NamedTuple):
    """A family on the strongest `n_features`, with the settings that share its work."""

    learner: Learner
    n_features: int
    settings: Sequence[Setting]


@dataclass(frozen=True, eq=False)
class Pipeline:
    """The columns that were kept, their encoding, and the models that were fitted to them.

    Attributes:
        encoder: `None` for a family that takes levels and missing values as they are.
        outputs: Those of the outcome's `n_outputs` that training had.
    """

    columns: Codes
    encoder: Encoder | None
    fitted: Fitted
    outputs: Codes
    n_outputs: int

    def inputs(self, cells: Floats) -> Floats:
        """What the models take, from the values of `columns`."""
        if self.encoder is None:
            return cells
        encoded = self.encoder.transform(cells)
        return np.clip(encoded, -_FARTHEST, _FARTHEST, out=encoded)

    def scores(self, inputs: Floats) -> Floats:
        """(settings, rows, outputs)"""
        scores = self.fitted.scores(inputs)
        if scores.shape[2] < len(self.outputs):
            scores = np.concatenate([np.zeros_like(scores), scores], axis=2)
        if len(self.outputs) == self.n_outputs:
            return scores
        widened = np.repeat(scores.min(axis=2, keepdims=True) - _ABSENT_GAP, self.n_outputs, axis=2)
        widened[:, :, self.outputs] = scores
        return widened


def max_columns(study: Study) -> int:
    """The widest that an encoded matrix may be, which bounds a fold's memory."""
    return min(max(_MAX_CELLS // study.n_rows, _MIN_COLUMNS), _MAX_COLUMNS)


def fit_each(
    study: Study, candidates: Sequence[Candidate], rows: Codes, seed: int
) -> Iterator[tuple[int, Pipeline | Failure]]:
    """Each candidate's place and fit. Those with the same features come together."""
    rows = rows[interleave(study.strata[rows], seed)]
    outcome, outputs = study.outcome.take_rows(rows).compacted()
    counts = sorted({candidate.n_features for candidate in candidates})
    strongest = study.strongest(rows, counts[-1], max_columns(study))
    for count in counts:
        columns = np.concatenate([study.covariates, strongest[:count]])
        whole = TrainingSet(study.cells(rows, columns), study.n_levels[columns], outcome, seed)
        for place, (learner, n_features, settings) in enumerate(candidates):
            if n_features != count:
                continue
            training = whole.head(learner.max_rows)
            # A family that these numbers defeat must not cost the others their scores.
            try:
                fitted = _fit(learner, training, settings)
            except (np.linalg.LinAlgError, ArithmeticError, NotApplicableError) as error:
                yield place, f"{type(error).__name__}: {error}"
                continue
            encoder = None if learner.takes_codes and not outcome.is_constant else training.encoder
            yield place, Pipeline(columns, encoder, fitted, outputs, study.outcome.n_outputs)


def _fit(learner: Learner, training: TrainingSet, settings: Sequence[Setting]) -> Fitted:
    if not training.outcome.is_constant:
        return learner.fit(training, settings)
    weights = np.zeros((len(settings), 1, training.encoded.shape[1]))
    return Linear(weights, np.full((len(settings), 1), float(training.outcome.values[0])))


def score_each(
    study: Study, candidates: Sequence[Candidate], split: Split, seed: int
) -> list[Floats | Failure]:
    """Each candidate's (settings, test rows, outputs) scores."""
    answers: dict[int, Floats | Failure] = {}
    columns: Codes | None = None
    inputs: dict[Encoder | None, Floats] = {}
    for place, pipeline in fit_each(study, candidates, split.train, seed):
        if isinstance(pipeline, Failure):
            answers[place] = pipeline
            continue
        if pipeline.columns is not columns:
            columns = pipeline.columns
            inputs = {None: study.cells(split.test, columns)}
        if pipeline.encoder not in inputs:
            inputs[pipeline.encoder] = pipeline.inputs(inputs[None])
        scores = pipeline.scores(inputs[pipeline.encoder])
        answers[place] = (
            scores if np.isfinite(scores).all() else "Its scores were not finite numbers."
        )
    return [answers[place] for place in range(len(candidates))]


@dataclass(frozen=True, eq=False)
class Predictor:
    pipeline: Pipeline
    calibration: Calibration

    def predict(self, table: Table) -> Floats:
        """(rows, outputs), from a table with the study's columns."""
        cells = np.ascontiguousarray(table.values(self.pipeline.columns))
        with one_blas_thread():
            return self.calibration(self.pipeline.scores(self.pipeline.inputs(cells))[0])
