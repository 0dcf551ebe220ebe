"""Batches that hold one class each, so that whatever differs by batch also differs by class."""

import re
from collections.abc import Hashable, Iterable

import numpy as np

from pleached.dataset.dataset import Outcome
from pleached.dataset.labels import words_of
from pleached.dataset.table import Vector

CONFOUNDED = "confounded with the outcome"

# No values can tell a batch from the outcome under another name; only words can.
_BATCH = re.compile(
    r"(batch|plate|run|lane|chip|slide|array|flowcell|lot|kit|site|cent(er|re)|hospital|clinic|lab"
    r"|laboratory|institution|cohort|study|dataset|scanner|platform|instrument|machine|sequencer"
    r"|operator|technician|date|sentrix)(e?s)?"
)
_MIN_PER_BATCH = 2


def confounded_batches(candidates: Iterable[Vector], outcome: Outcome) -> list[Hashable]:
    """The names of the columns that hold batches, none of which has more than one class."""
    if not outcome.classes:
        return []
    return [
        vector[0].name for vector in candidates if _is_batch(vector) and _nests(vector, outcome)
    ]


def _is_batch(vector: Vector) -> bool:
    """By its name, or by labels such as "plate 1"."""
    column = vector[0]
    named = (column.name, *column.levels[:1])
    return any(_BATCH.fullmatch(word) for name in named for word in words_of(name))


def _nests(vector: Vector, outcome: Outcome) -> bool:
    is_known = ~np.isnan(vector[1])
    y = outcome.values[is_known]
    _, firsts, codes = np.unique(vector[1][is_known], return_index=True, return_inverse=True)
    is_repeated = _MIN_PER_BATCH * len(firsts) <= len(y) > len(is_known) / 2
    return is_repeated and np.ptp(y) > 0 and np.array_equal(y[firsts][codes], y)
