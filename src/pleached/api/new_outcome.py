"""The outcome of new samples, read as that of a model's training data was."""

from typing import Any

import numpy as np

from pleached.dataset.events import coding_like, describe, require_times
from pleached.dataset.labels import as_nominal, match_labels, merge_spellings, spelled, translate
from pleached.dataset.missing import without_blanks, without_levels, without_values
from pleached.dataset.outcome import Categorical, EventCoding, Numeric, Outcome, Survival
from pleached.dataset.schema import Schema, read_numbers
from pleached.dataset.table import Table, Vector
from pleached.runtime.arrays import Codes, Floats
from pleached.runtime.errors import InputError, listed

# Follow-up that ends this many times sooner or later than training's is in another unit.
_OTHER_UNIT = 6


def new_outcome(
    columns: dict[str, Vector],
    about: dict[str, Any],
    schema: Schema,
    decimal: str | None,
    horizon: float | None,
) -> tuple[Outcome, Codes, list[str]]:
    """The outcome of the rows that have one, which rows those are, and notes.

    Args:
        columns: The column "y", and for a time to event "time".
        about: A model's description of its outcome.
    """

    def cleaned(role: str) -> Vector:
        table = Table.from_vectors([columns[role]], len(columns[role][1]))
        return without_values(table, schema.missing, decimal).vector(0)

    def numbers(role: str) -> Floats:
        return read_numbers(cleaned(role), "the new samples", decimal, about["range"])

    if horizon is not None:
        if "time" not in columns:
            raise InputError(
                f"The new samples have no '{about['time']}'; name their times with --time."
            )
        return _survival(cleaned("y"), numbers("time"), about, horizon)
    values, notes = _codes(cleaned("y"), about) if about["classes"] else (numbers("y"), [])
    rows, name = np.flatnonzero(~np.isnan(values)), about["target"]
    if not about["classes"]:
        return Numeric(name, values[rows]), rows, notes
    return Categorical(name, values[rows].astype(np.intp), tuple(about["classes"])), rows, notes


def _survival(
    status: Vector, times: Floats, about: dict[str, Any], horizon: float
) -> tuple[Outcome, Codes, list[str]]:
    require_times(about["time"], times)
    column, codes = without_levels(merge_spellings(without_blanks(as_nominal(status)))[0])
    name, rows = about["target"], np.flatnonzero(~(np.isnan(codes) | np.isnan(times)))
    coding = coding_like(name, column.levels, EventCoding(**about["coding"]))
    events = np.isin(
        codes[rows], [place for place, label in enumerate(column.levels) if label == coding.event]
    )
    if not events.any():
        raise InputError(f"None of the new samples has the event in '{name}'; add some that do.")
    end, trained = times[rows].max(), about["range"][1]
    if (
        not trained / _OTHER_UNIT < end < trained * _OTHER_UNIT
        and not end > horizon > end / _OTHER_UNIT
    ):
        raise InputError(
            f"The new samples' follow-up ends at {end:g} and training's at {trained:g}; give both "
            "in one unit, or if they are, a --horizon near the end of the shorter."
        )
    outcome = Survival(
        name, times[rows], events=events, time_name=about["time"], horizon=horizon, coding=coding
    )
    return outcome, rows, [describe(outcome)]


def _codes(vector: Vector, about: dict[str, Any]) -> tuple[Floats, list[str]]:
    """Training's codes, NaN where the class is unknown; and notes."""
    known = [spelled(label) for label in about["classes"]]
    column, codes = without_levels(as_nominal(vector))
    if None in match_labels(column.levels, known):
        column, codes = without_levels(without_blanks((column, codes)))
    places = match_labels(column.levels, known)
    if about["has_rest"] and 1 in places:
        places = [place or 0 for place in places]
    strangers = [label for label, place in zip(column.levels, places, strict=True) if place is None]
    # With a class absent, the labels that match may mean something else, as 1 does in 0/1 and 1/2.
    if strangers and len({*places} - {None}) < len(known):
        raise InputError(
            f"The new samples' '{column.name}' holds {listed(strangers, 3)}, where training's "
            f"classes are {listed(known)}; label them alike to validate the model."
        )
    note = (
        f"Samples of {listed(strangers, 3)}, which training had no class for, were not validated."
    )
    return translate(codes, [np.nan if place is None else place for place in places]), [
        note
    ] * bool(strangers)
