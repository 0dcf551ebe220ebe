"""Which columns of a table are likely to be its outcome."""

from collections.abc import Hashable, Iterable

import numpy as np

from pleached.dataset.labels import words_of
from pleached.dataset.leakage import OUTCOME_WORDS
from pleached.dataset.missing import BLANK
from pleached.dataset.table import Kind, Table, Vector

_WEAKER_WORDS = frozenset(
    {"labels", "type", "tissue", "state", "treatment", "casecontrol", "survived", "survival"}
    | {"value", "price", "active"}
)
_SELDOM_OUTCOMES = frozenset({"sex", "gender", "batch", "plate", "replicate", "id", "site"})
_MAX_CLASSES = 40
_MAX_SUGGESTED = 5
# In a table wider than this, a numeric column is looked at only if it is first or last.
_NARROW = 200
# What speaks for a column. A telling name outweighs its place and its values together.
_FOR_NAME, _FOR_WEAKER_NAME, _FOR_LAST_PLACE = 4, 3, 1.5
_FOR_TWO_VALUES, _FOR_LABELS, _FOR_ANNOTATION = 1, 0.5, 1


def likely_outcomes(features: Table, annotations: Table) -> list[str]:
    """A few names, the likeliest first: by name, by place, and by having a few classes."""
    scores = dict(_scores(features))
    scores |= {name: score + _FOR_ANNOTATION for name, score in _scores(annotations)}
    cut = max([0, *scores.values()]) / 2
    likely = [name for name in scores if scores[name] > cut]
    return sorted(likely, key=lambda name: -scores[name])[:_MAX_SUGGESTED]


def could_be_outcome(vector: Vector, *, is_class: bool = False) -> bool:
    """Whether a typed column varies, and is a number or has few enough labels to be classes."""
    column, values = vector
    varies = np.fmin.reduce(values) < np.fmax.reduce(values) and column.levels[:1] != (BLANK,)
    return bool(varies) and (is_class or len(column.levels) <= _MAX_CLASSES)


def _scores(table: Table) -> Iterable[tuple[str, float]]:
    last = table.n_columns - 1
    for index, column in enumerate(table.columns):
        is_number = column.kind in (Kind.NUMERIC, Kind.GENOTYPE)
        if column.origin or column.allele or (is_number and last > _NARROW and 0 < index < last):
            continue
        values = table.column(index)
        if could_be_outcome((column, values)):
            is_missing = np.isnan(values)
            is_between = (values > np.fmin.reduce(values)) & (values < np.fmax.reduce(values))
            is_binary = not is_between.any()
            by_values = _FOR_TWO_VALUES if is_binary else _FOR_LABELS * (not is_number)
            by_place = _FOR_LAST_PLACE * (index == last and (last <= _NARROW or by_values > 0))
            yield str(column.name), _by_name(column.name) + by_values + by_place - is_missing.mean()


def _by_name(name: Hashable) -> int:
    words = words_of(name)
    if any(map(str.isdigit, words)):  # one of a series, such as Y197R
        return 0
    if _SELDOM_OUTCOMES.intersection(words):
        return -_FOR_NAME
    if OUTCOME_WORDS.intersection(words):
        return _FOR_NAME
    return _FOR_WEAKER_NAME if _WEAKER_WORDS.intersection(words) else 0
