"""Columns that give the outcome away: those that restate it, and batches of one class each.

A column that is merely a strong predictor must stay. So only an exact relation counts, only where
chance could not have made it, and for a measurement only if it is one-to-one.
"""

import re
from collections.abc import Hashable, Iterable
from math import lgamma, log
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pleached.dataset.blockwise import Rows, columns_where, evenly_spaced
from pleached.dataset.labels import words_of
from pleached.dataset.outcome import Categorical, Outcome
from pleached.dataset.table import MISSING_CALL, Column, Kind, Table, Vector

OUTCOME_WORDS = frozenset(
    {"class", "label", "target", "outcome", "response", "responder", "diagnosis", "status"}
    | {"phenotype", "pheno", "case", "disease", "condition", "group", "y"}
)

_CHANCE = 1e-3
# A monotone relation in this many steps is a rounding or a rescaling, and no longer a cut-off.
_MANY_STEPS = 10
# Among fewer rows, one gene of thousands often separates the classes.
_MIN_TO_REMARK = 100
_ROWS_PER_SUBTYPE = 5
# Up to this many rows, an outcome may be too plain for any match with it to be beyond chance.
_FEW_ROWS = 1000
# The share of a class that may have a value, by a slip, in a column that is not meant for it.
_SLIPS = 0.02
_ROWS_PROBED, _MAX_ENDS = 16, 100
CONFOUNDED = "confounded with the outcome"

# No values can tell a batch from the outcome under another name; only words can.
_BATCH = re.compile(
    r"(batch|plate|run|lane|chip|slide|array|flowcell|lot|kit|site|cent(er|re)|hospital|clinic|lab"
    r"|laboratory|institution|cohort|study|dataset|scanner|platform|instrument|machine|sequencer"
    r"|operator|technician|date|sentrix)(e?s)?"
)
_MIN_PER_BATCH = 2


def find_restatements(table: Table, outcome: Outcome) -> tuple[list[int], list[int]]:
    """The columns that restate the outcome, and the others that alone separate its classes."""
    restating, separating = [], []
    for index in _candidates(table, outcome):
        values = table.column(index)
        is_known = ~np.isnan(values)
        if 2 * is_known.sum() < len(values):
            continue
        relation = _Relation(values[is_known], outcome.values[is_known])
        if _restates(table.columns[index], outcome, relation, table.n_columns):
            restating.append(index)
        elif (
            isinstance(outcome, Categorical)
            and relation.separates
            and len(values) >= _MIN_TO_REMARK
        ):
            separating.append(index)
    return restating, separating


def find_telling_gaps(table: Table, outcome: Outcome) -> list[int]:
    """The columns that are blank in whole classes, or at one end of a number, and not elsewhere."""
    y = outcome.values
    if isinstance(outcome, Categorical):
        ends = [np.flatnonzero(y == code) for code in range(min(len(outcome.classes), _MAX_ENDS))]
    else:
        ends = [np.flatnonzero(y == y.min()), np.flatnonzero(y == y.max())]
        if max(map(len, ends)) < _ROWS_PROBED < len(y) / 2:
            order = np.argpartition(y, [_ROWS_PROBED, -_ROWS_PROBED])
            ends = [order[:_ROWS_PROBED], order[-_ROWS_PROBED:]]
    is_suspect = np.zeros(table.n_columns, bool)
    for matrix, places in table.matrices():
        blank_shares = [
            _is_blank(matrix[end[evenly_spaced(len(end), _ROWS_PROBED)]]).mean(0) for end in ends
        ]
        is_suspect[places] = (np.max(blank_shares, 0) > 0.8) & (np.min(blank_shares, 0) < 0.8)
    return [
        index
        for index in np.flatnonzero(is_suspect).tolist()
        if _gaps_restate(np.isnan(table.column(index)), outcome, table.n_columns)
    ]


def _is_blank(block: NDArray[Any]) -> NDArray[np.bool_]:
    return np.isnan(block) if block.dtype.kind == "f" else block == MISSING_CALL


def _gaps_restate(is_blank: NDArray[np.bool_], outcome: Outcome, n_columns: int) -> bool:
    y = outcome.values
    if isinstance(outcome, Categorical):
        filled = np.bincount(y, ~is_blank) / np.bincount(y)
        is_empty = (filled <= _SLIPS)[y]
    else:
        known = y[~is_blank]
        is_empty = max(y < known.min(), y > known.max(), key=np.count_nonzero)
    n_empty, n_slips = np.count_nonzero(is_empty), np.count_nonzero(is_empty & ~is_blank)
    if not 0 < n_empty < len(y) or is_blank[~is_empty].mean() > (
        0.5 if isinstance(outcome, Categorical) else _SLIPS
    ):
        return False
    # By chance, each of those rows is blank as often as any other.
    log_chance = (n_empty - n_slips) * log(is_blank.mean()) + n_slips * log(n_empty)
    return bool(log_chance < log(_CHANCE / n_columns))


class _Relation:
    """How a column's values and the outcome's go together, on rows that have both."""

    def __init__(self, x: NDArray[Any], y: NDArray[Any]) -> None:
        x, self.x_counts = np.unique(x, return_inverse=True, return_counts=True)[1:]
        y, self.y_counts = np.unique(y, return_inverse=True, return_counts=True)[1:]
        self.n_x, self.n_y = len(self.x_counts), len(self.y_counts)
        pairs = np.unique(y * self.n_x + x)
        x_by_y = pairs % self.n_x
        y_by_x = pairs[np.argsort(x_by_y, kind="stable")] // self.n_x
        self.gives_outcome = len(pairs) == self.n_x
        self.follows_outcome = len(pairs) == self.n_y
        # Each value of one is a single stretch of the other's range.
        self.separates = self.gives_outcome and np.count_nonzero(np.diff(y_by_x)) == self.n_y - 1
        self.cuts = self.follows_outcome and np.count_nonzero(np.diff(x_by_y)) == self.n_x - 1
        falling = np.sort(pairs - 2 * x_by_y + self.n_x - 1) % self.n_x
        self.is_monotone = bool((np.diff(x_by_y) >= 0).all() or (np.diff(falling) >= 0).all())

    def beyond_chance(self, n_tried: int) -> bool:
        """Whether shuffled rows would hardly ever line up so, in any of `n_tried` columns."""
        coarser = self.x_counts if self.n_x < self.n_y else self.y_counts
        return len(coarser) > 1 and _log_orders(coarser) > log(n_tried / _CHANCE)


def _log_orders(counts: NDArray[np.intp]) -> float:
    """The log of the number of ways to arrange groups of these sizes, up to a reversal."""
    repeated = counts[counts > 1].tolist()
    return lgamma(counts.sum() + 1) - sum(lgamma(count + 1) for count in repeated) - log(2)


def _restates(column: Column, outcome: Outcome, relation: _Relation, n_columns: int) -> bool:
    is_text = column.kind is Kind.NOMINAL and column.origin is None
    is_suspect = named_like(column.name, outcome.name)
    is_relabelled = relation.gives_outcome and relation.follows_outcome
    if is_text and is_relabelled and isinstance(outcome, Categorical):
        return relation.x_counts.max() > 1
    if not relation.beyond_chance(1 if is_text or is_suspect else n_columns):
        return False
    if is_relabelled and isinstance(outcome, Categorical):
        return column.kind is not Kind.GENOTYPE or not column.allele
    is_fine = min(relation.n_x, relation.n_y) >= _MANY_STEPS
    if not is_text and relation.is_monotone and (is_relabelled or is_suspect or is_fine):
        return True
    if not isinstance(outcome, Categorical):
        return is_text and relation.cuts and relation.n_y > _MANY_STEPS
    # A finer name for the class, such as a subtype; its labels must repeat for that to mean much.
    is_finer = (
        relation.gives_outcome and relation.x_counts.sum() >= _ROWS_PER_SUBTYPE * relation.n_x
    )
    is_coarser = is_suspect and relation.follows_outcome
    return (is_text and is_finer) or is_coarser or (is_suspect and relation.separates)


def named_like(name: Hashable, outcome_name: str) -> bool:
    shared = {word for word in words_of(outcome_name) if len(word) > 2 and word.isalpha()}
    return not (OUTCOME_WORDS | shared).isdisjoint(words_of(name))


def _could_be_tied(codes: NDArray[np.float64], y: NDArray[Any]) -> bool:
    """Whether, on some of the rows, the labels give the outcome or follow from it."""
    rows = evenly_spaced(len(y), _FEW_ROWS)
    rows = rows[~np.isnan(codes[rows])]
    labels, outcomes = codes[rows].tolist(), y[rows].tolist()
    n_pairs = len(set(zip(labels, outcomes, strict=True)))
    return n_pairs in (len(set(labels)), len(set(outcomes)))


def _candidates(table: Table, outcome: Outcome) -> list[int]:
    """The few columns that survive a quick test: of labels on some rows, of numbers on all."""
    y = outcome.values
    is_text = [column.kind is Kind.NOMINAL and not column.origin for column in table.columns]
    found = {i for i in np.flatnonzero(is_text).tolist() if _could_be_tied(table.column(i), y)}
    if len(y) <= _FEW_ROWS:
        counts = np.unique(y, return_counts=True)[1]
        if _log_orders(counts) <= log(table.n_columns / _CHANCE):
            return sorted(found)

    def could_restate(block: NDArray[Any], rows: Rows) -> Any:
        if block.dtype.kind != "f":
            block = np.where(block == MISSING_CALL, np.float32(np.nan), block)
        order = np.argsort(y[rows])
        starts = np.unique(y[rows][order], return_index=True)[1]
        least, most = (ufunc.reduceat(block[order], starts) for ufunc in (np.fmin, np.fmax))
        if not isinstance(outcome, Categorical):
            return ~(most[:-1] > least[1:]).any(axis=0) | ~(least[:-1] < most[1:]).any(axis=0)
        by_start = np.argsort(least, axis=0)
        ends, next_starts = (np.take_along_axis(edge, by_start, 0) for edge in (most, least))
        return ~(ends[:-1] >= next_starts[1:]).any(axis=0) | ~(least < most).any(axis=0)

    for matrix, places in table.matrices():
        found.update(places[columns_where(matrix, could_restate)].tolist())
    return sorted(found)


def confounded_batches(candidates: Iterable[Vector], outcome: Outcome) -> list[Hashable]:
    """The names of the columns that hold batches, none of which has more than one class."""
    if not isinstance(outcome, Categorical):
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
