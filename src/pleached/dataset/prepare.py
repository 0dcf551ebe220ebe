"""From the user's arrays and DataFrames to a Dataset."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pleached.dataset.arrays import is_pandas, raw_outcome, raw_table, raw_vector
from pleached.dataset.dataset import Dataset
from pleached.dataset.declarations import as_missing, as_types
from pleached.dataset.events import event_and_time_fields
from pleached.dataset.interpret import Interpreter
from pleached.dataset.labels import Names
from pleached.dataset.missing import without_values
from pleached.dataset.roles import Roles, assemble
from pleached.dataset.schema import Schema
from pleached.dataset.screening import screened
from pleached.dataset.table import Table, Vector
from pleached.dataset.targets import OutcomeOptions, with_options
from pleached.runtime.errors import InputError


def as_dataset(
    X: Any,
    y: Any = None,
    *,
    time: Any = None,
    covariates: Any = None,
    units: Any = None,
    by: Any = None,
    task: str | None = None,
    keep: Sequence[Hashable] = (),
    types: Mapping[Hashable, str] | None = None,
    missing: Any = None,
    positive: Any = None,
) -> Dataset:
    """Type the columns of `X`, check `y`, and set aside what is not a feature.

    Args:
        X: An array, a sparse matrix or a DataFrame. A Dataset passes through.
        y: The outcome, or the name of its column in `X`.
        time: The times of follow-up, or their name, if `y` says whether an event happened. A
            structured `y` of events and times holds both.
        covariates: Columns to adjust for: a table, one column, or names of columns of `X`.
        units: What says which rows belong together: a column, or the name of one in `X`.
        by: What divides the rows into blocks to analyse apart: one column or several.
        task: "regression" or "classification"; by default the outcome's values decide.
        keep: Columns that are never set aside.
        types: {column: "number", "label", "genotype" or "id"}, in place of a guess.
        missing: Values that stand for "missing", in any column.
        positive: The class that risks and ratios speak of.
    """
    if isinstance(X, Dataset):
        if any(given is not None for given in (y, time, covariates, units, by, types, missing)):
            raise InputError(
                "A Dataset already has its outcome, covariates, units, blocks and types; name them "
                "in pleached.read, or pass its .X and .y."
            )
        return with_options(X, task, positive)
    if y is None:
        raise InputError("There is no outcome; pass y, or the name of its column in X.")
    given = _Arguments(X, as_missing(missing))
    if time is None and (fields := event_and_time_fields(y)):
        y, time, positive = {fields[0]: y[fields[0]]}, {fields[1]: y[fields[1]]}, True
    outcome, originals = given.outcome(y)
    roles = Roles(
        outcome,
        covariates=given.columns(covariates, "covariates"),
        units=given.column(units, "units"),
        by=given.columns(by, "by"),
        time=given.column(time, "time"),
        taken=given.taken,
    )
    kept = set(map(given.names.find, as_names(keep)))
    apart = [each[0].name for each in (outcome, roles.time, *roles.covariates, *roles.by) if each]
    declared = as_types(types, Names(given.table.positions, apart).find)
    interpreter = Interpreter(kept, categories=given.categories, types=declared)
    dataset = assemble(given.table, roles, interpreter, OutcomeOptions(task, positive, originals))
    dataset = replace(dataset, missing=given.missing).with_notes(*given.notes)
    return screened(dataset, kept)


def as_table(X: Any) -> Table:
    """Type every column of an array or a DataFrame. An array's columns are named by number."""
    if isinstance(X, Table):
        return X
    table, categories = _with_rows(X)
    return Interpreter(table.positions, categories=categories).typed(table)


def as_table_like(X: Any, schema: Schema, *, check: bool = True) -> Table:
    """New rows, read by a schema. Columns are matched by name (an array's, by number)."""
    return schema.read(_with_rows(X)[0], "The new table", check=check)[0]


def as_names(names: Any) -> list[Hashable]:
    """A list of names, from none, one name or several."""
    if names is None:
        return []
    return [names] if isinstance(names, str | int | np.integer) else list(names)


def _with_rows(X: Any) -> tuple[Table, set[Hashable]]:
    table, categories = raw_table(X)
    if not table.n_rows:
        raise InputError("X has no rows; give a table with one row per sample.")
    return table, categories


class _Arguments:
    """Finds each argument's columns, in `X` or beside it, row for row with `X`."""

    def __init__(self, X: Any, missing: tuple[str, ...]) -> None:
        self._X, self.missing = X, missing
        table, self.categories = _with_rows(X)
        self.table = without_values(table, missing, None)
        self.names = Names(self.table.positions)
        self.taken: set[int] = set()
        self.notes: list[str] = []

    def outcome(self, y: Any) -> tuple[Vector, dict[str, Any]]:
        if self._is_name(y):
            vector = self._take(y)
            if not is_pandas(self._X):
                return vector, {}
            y = self._X.iloc[:, self.table.positions[vector[0].name]]
        vector, originals = raw_outcome(self._aligned(y, "y"))
        if hasattr(getattr(y, "dtype", None), "categories"):
            self.categories.add(vector[0].name)
        return self._without_missing(vector), originals

    def column(self, data: Any, what: str) -> Vector | None:
        if data is None:
            return None
        if self._is_name(data):
            return self._take(data)
        return self._without_missing(raw_vector(self._aligned(data, what), what))

    def columns(self, data: Any, what: str) -> list[Vector]:
        if data is None:
            return []
        if self._is_name(data) or self._are_names(data):
            return [self._take(name) for name in as_names(data)]
        table, categories = raw_table(self._aligned(data, what), what)
        self.categories |= categories
        unnamed = "by" if what == "by" and table.n_columns == 1 else what.removesuffix("s") + " {}"
        return [
            (c if isinstance(c.name, str) else c._replace(name=unnamed.format(c.name)), values)
            for c, values in without_values(table, self.missing, None).vectors()
        ]

    def _without_missing(self, vector: Vector) -> Vector:
        table = Table.from_vectors([vector], len(vector[1]))
        return without_values(table, self.missing, None).vector(0)

    @staticmethod
    def _is_name(data: Any) -> bool:
        return isinstance(data, str | int | np.integer)

    def _are_names(self, data: Any) -> bool:
        is_list = isinstance(data, list | tuple | set) or type(data).__name__ == "Index"
        return is_list and len(data) != self.table.n_rows and all(map(self._is_name, data))

    def _take(self, name: Hashable) -> Vector:
        index = self.table.positions[self.names.find(name)]
        self.taken.add(index)
        return self.table.vector(index)

    def _aligned(self, data: Any, what: str) -> Any:
        """`data` in the order of X's rows: by label where both carry real labels."""
        n_rows = data.shape[0] if getattr(data, "shape", ()) else _length(data)
        if n_rows != self.table.n_rows:
            raise InputError(
                f"X has {self.table.n_rows:,} rows but {what} has {n_rows:,}; "
                "give one row per sample in each."
            )
        if not (is_pandas(data) and is_pandas(self._X)):
            return data
        ours, theirs = self._X.index, data.index
        if ours.equals(theirs) or not (ours.is_unique and ours.isin(theirs).all()):
            return data
        # An index of 0, 1, 2, … is what pandas gives when nobody chose one: it names nothing.
        if any(index.tolist() == list(range(n_rows)) for index in (ours, theirs)):
            self.notes.append(
                f"X and {what} are indexed in different orders and were matched by position; "
                f"pass {what}.loc[X.index] to match them by label."
            )
            return data
        self.notes.append(f"The rows of {what} were matched to those of X by their index.")
        return data.loc[ours]


def _length(data: Any) -> int:
    if isinstance(data, dict):
        data = next(iter(data.values()), ())
    return len(data) if hasattr(data, "__len__") else 1
