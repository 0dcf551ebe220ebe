"""From some rows of a study to fitted models, with every step learned from those rows alone."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from pleached.learners.learner import Fitted, Learner, Linear, Setting, TrainingSet
from pleached.learners.products import Groups
from pleached.resampling.encoding import Encoder
from pleached.resampling.splits import Split, interleave
from pleached.resampling.study import Study
from pleached.runtime.arrays import Codes, Floats
from pleached.runtime.errors import NotApplicableError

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
    """A family on the strongest `n_features` and any `groups`, with settings that share work."""

    learner: Learner
    n_features: int
    settings: Sequence[Setting]
    groups: Groups | None = None


@dataclass(frozen=True, eq=False)
class Pipeline:
    """The columns that were kept, their encoding, and the models that were fitted to them.

    Attributes:
        groups: Their products follow the columns.
        encoder: `None` for a family that takes levels and missing values as they are.
        outputs: Those of the outcome's `n_outputs` that training had.
    """

    columns: Codes
    groups: Groups | None
    encoder: Encoder | None
    fitted: Fitted
    outputs: Codes
    n_outputs: int

    def inputs(self, values: Floats) -> Floats:
        """What the models take, from what `gather` gives."""
        if self.encoder is None:
            return values
        encoded = self.encoder.transform(values)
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


def gather(cells: Callable[[Codes], Floats], columns: Codes, groups: Groups | None) -> Floats:
    """The columns' values and then the groups', given a way to read any columns of some rows."""
    if groups is None:
        return cells(columns)
    return np.ascontiguousarray(np.hstack([cells(columns), groups.values(cells(groups.columns))]))


def fit_each(
    study: Study, candidates: Sequence[Candidate], rows: Codes, seed: int
) -> Iterator[tuple[int, Pipeline | Failure]]:
    """Each candidate's place and fit. Those with the same inputs come together."""
    if not candidates:
        return
    rows = rows[interleave(study.strata[rows], seed)]
    outcome, outputs = study.outcome.take_rows(rows).compacted()
    most = max(candidate.n_features for candidate in candidates)
    strongest = study.strongest(rows, max(most, 1), max_columns(study))
    for count, groups in dict.fromkeys((each.n_features, each.groups) for each in candidates):
        columns = np.concatenate([study.covariates, strongest[:count]])
        values = gather(partial(study.cells, rows), columns, groups)
        n_levels = np.zeros(values.shape[1], np.intp)
        n_levels[: len(columns)] = study.n_levels[columns]
        whole = TrainingSet(values, n_levels, outcome, seed)
        for place, (learner, n_features, settings, own_groups) in enumerate(candidates):
            if (n_features, own_groups) != (count, groups):
                continue
            training = whole.head(learner.max_rows)
            # A family that these numbers defeat must not cost the others their scores.
            try:
                fitted = _fit(learner, training, settings)
            except (np.linalg.LinAlgError, ArithmeticError, NotApplicableError) as error:
                yield place, f"{type(error).__name__}: {error}"
                continue
            is_raw = learner.takes_codes and not training.outcome.is_constant
            encoder = None if is_raw else training.encoder
            yield (
                place,
                Pipeline(columns, groups, encoder, fitted, outputs, study.outcome.n_outputs),
            )


def _fit(learner: Learner, training: TrainingSet, settings: Sequence[Setting]) -> Fitted:
    if not training.outcome.is_constant:
        return learner.fit(training, settings)
    weights = np.zeros((len(settings), 1, training.encoded.shape[1]))
    return Linear(weights, np.full((len(settings), 1), float(training.outcome.filter_target()[0])))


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
            inputs = {None: gather(partial(study.cells, split.test), columns, pipeline.groups)}
        if pipeline.encoder not in inputs:
            inputs[pipeline.encoder] = pipeline.inputs(inputs[None])
        scores = pipeline.scores(inputs[pipeline.encoder])
        answers[place] = (
            scores if np.isfinite(scores).all() else "Its scores were not finite numbers."
        )
    return [answers[place] for place in range(len(candidates))]
