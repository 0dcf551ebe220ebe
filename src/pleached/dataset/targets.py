"""Reading the outcome's column, and guessing which column that is."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pleached.dataset import missing
from pleached.dataset.dataset import Dataset
from pleached.dataset.declarations import Type
from pleached.dataset.events import describe, event_coding, require_times, survival_of
from pleached.dataset.interpret import Interpreter, declared_labels, require_finite
from pleached.dataset.labels import (
    as_nominal,
    match_labels,
    merge_spellings,
    spelled,
    trimmed_labels,
    words_of,
)
from pleached.dataset.leakage import OUTCOME_WORDS
from pleached.dataset.missing import BLANK, find_codes, note_on_codes, without_codes, without_levels
from pleached.dataset.numerals import (
    as_numbers,
    declared_numbers,
    holds_dates,
    is_bound,
    plain_numbers,
)
from pleached.dataset.outcome import Categorical, Numeric, Outcome, Task
from pleached.dataset.table import MAX_CLASSES, Column, Kind, Table, Vector
from pleached.runtime.errors import InputError, listed, unknown_name

_MAX_CODES = 10
# Counts thin out towards their largest value; the codes of classes do not.
_RAREST_CODE = 0.02
# Up to this many classes are allowed however few rows each has.
_FEW_CLASSES = 20
REFERENCES = frozenset(
    {"control", "ctrl", "healthy", "normal", "unaffected"}
    | {"untreated", "placebo", "negative", "low"}
)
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


@dataclass(frozen=True)
class OutcomeOptions:
    """What is known of the outcome beside its values.

    Attributes:
        task: "regression", "classification", "survival", or `None` to judge by the values.
        positive: The class that risks and ratios speak of.
        originals: The user's own object for each label, where labels were not text.
        is_measured: Whether the file declares it to be a number.
        writes_na: Whether the file has NA among numbers, where it can only mean "missing".
    """

    task: str | None = None
    positive: Any = None
    originals: Mapping[str, Any] = field(default_factory=dict)
    is_measured: bool = False
    writes_na: bool = False


def read_outcome(
    vector: Vector, options: OutcomeOptions, interpreter: Interpreter
) -> tuple[Outcome, NDArray[np.bool_], list[str]]:
    """The outcome of the rows that have one, which rows those are, and notes."""
    declared = _declared_task(vector[0], options, interpreter)
    if (wanted := _task(options.task) or declared) is Task.SURVIVAL:
        raise InputError("A time to event needs the times of follow-up; name them with --time.")
    (column, values), notes = _cleaned(vector, wanted, options, interpreter)
    name = str(column.name)
    is_known = ~np.isnan(values)
    values = values[is_known]
    if not len(values):
        raise InputError(f"The outcome '{name}' is missing in every row; choose another column.")
    if values.min() == values.max():
        advice = "" if is_known.all() else f", or say --as {name}=label if its blanks are a class"
        raise InputError(
            f"The outcome '{name}' has only one value, so there is nothing to explain; "
            f"choose another column{advice}."
        )
    notes += _left_out(is_known)
    if column.levels:
        classes = tuple(options.originals.get(label, label) for label in column.levels)
        outcome = _checked(_reference_first(Categorical(name, values.astype(np.intp), classes)))
    else:
        is_number = options.is_measured and not wanted and len(np.unique(values)) > 2
        outcome = _from_numbers(name, values, Task.REGRESSION if is_number else wanted)
    if wanted is Task.REGRESSION and isinstance(outcome, Categorical):
        outcome = _as_number(outcome)
    outcome, more = _with_positive(outcome, options.positive)
    return outcome, is_known, notes + more + ([] if declared else _how_read(outcome))


def read_survival(
    status: Vector, time: Vector, options: OutcomeOptions, interpreter: Interpreter
) -> tuple[Outcome, NDArray[np.bool_], list[str]]:
    """The same as `read_outcome`, for an event and its times of follow-up."""
    name = str(status[0].name)
    if (task := _task(options.task)) not in (None, Task.SURVIVAL):
        raise InputError(f"With --time, the task is survival and not {task}; leave out --task.")
    status, notes = _cleaned(status, Task.CLASSIFICATION, options, interpreter)
    time, more = _cleaned(time, Task.REGRESSION, OutcomeOptions(writes_na=True), interpreter)
    if time[0].levels:
        raise InputError(
            f"The time '{time[0].name}' holds text ({listed(time[0].levels, 3)}); give the length "
            "of each follow-up as a number."
        )
    require_times(time[0].name, time[1])
    is_known = ~(np.isnan(status[1]) | np.isnan(time[1]))
    if not is_known.any():
        raise InputError(
            f"No sample has values in both '{name}' and '{time[0].name}'; name others."
        )
    column, codes = without_levels(as_nominal((status[0], status[1][is_known])))
    if len(column.levels) > _FEW_CLASSES:
        raise InputError(
            f"'{name}' has {len(column.levels):,} different values; with --time, the target is the "
            "column that says whether the event happened."
        )
    coding = event_coding(name, column.levels, options.positive)
    is_event = codes == column.levels.index(coding.event)
    outcome = survival_of(name, (time[0], time[1][is_known]), is_event, coding)
    return outcome, is_known, [*notes, *more, *_left_out(is_known), describe(outcome)]


def _left_out(is_known: NDArray[np.bool_]) -> list[str]:
    count = np.count_nonzero(~is_known)
    return [f"Rows without an outcome were left out: {count:,} of {len(is_known):,}."] * bool(count)


def with_options(dataset: Dataset, task: str | None, positive: Any = None) -> Dataset:
    """The dataset with its outcome read as `task` and `positive` say."""
    old = new = dataset.outcome
    wanted = _task(task) or (None if positive is None else Task.CLASSIFICATION)
    if wanted not in (None, old.task):
        if Task.SURVIVAL in (wanted, old.task):
            raise InputError(
                "A time to event is settled when its data are read; give time and positive to "
                "pleached.read, and analyse the Dataset with neither task nor positive."
            )
        new = _as_number(old) if old.classes else _from_numbers(old.name, old.values, wanted)
    new, more = _with_positive(new, positive)
    if new is old:
        return dataset
    notes = [note for note in dataset.notes if not isinstance(note, _HowRead)]
    return replace(dataset, outcome=new, notes=(*notes, *more, *_how_read(new)))


def _task(task: str | None) -> Task | None:
    if task is not None and task not in tuple(Task):
        raise unknown_name("task", task, Task)
    return None if task is None else Task(task)


def _declared_task(column: Column, options: OutcomeOptions, known: Interpreter) -> Task | None:
    declared = known.types.get(column.name)
    if declared in (Type.ID, Type.GENOTYPE):
        raise InputError(
            f"'{column.name}' is the outcome, so its type must be number or label, not {declared}."
        )
    if declared is Type.NUMBER:
        return Task.REGRESSION
    is_classes = declared or options.positive is not None or column.name in known.categories
    return Task.CLASSIFICATION if is_classes else None


def _cleaned(
    vector: Vector, task: Task | None, options: OutcomeOptions, known: Interpreter
) -> tuple[Vector, list[str]]:
    name = vector[0].name
    notes: list[str] = []
    if known.types.get(name) is Type.LABEL:
        return _as_codes(declared_labels(vector), options), []
    if name in known.categories and vector[0].levels:
        vector = trimmed_labels(missing.without_blanks(vector, declared=True))
        return _as_codes(vector, options if task is Task.CLASSIFICATION else OutcomeOptions()), []
    if vector[0].levels:
        vector, notes = _from_text(vector, task, options, known)
        if vector[0].levels:
            return vector, notes
    require_finite(vector)
    table, values = Table.from_vectors([vector], len(vector[1])), vector[1][:, None]
    codes = find_codes(table, np.fmin.reduce(values), np.fmax.reduce(values), known.types)
    if not codes:
        return vector, notes
    return without_codes(vector, codes[0]), [*notes, note_on_codes([name], codes[0])]


def _as_codes(vector: Vector, options: OutcomeOptions) -> Vector:
    """Classes that are named by numbers, as those numbers, so that 10 follows 9."""
    numbers = None if options.originals else plain_numbers(vector, ".")
    distinct = () if numbers is None else np.unique(numbers[1][~np.isnan(numbers[1])])
    return numbers if numbers and len(distinct) == len(vector[0].levels) else vector


def _from_text(
    raw: Vector, task: Task | None, options: OutcomeOptions, known: Interpreter
) -> tuple[Vector, list[str]]:
    name, vector = raw[0].name, missing.without_blanks(raw)
    if missing.could_be_abbreviation(raw[0].levels):
        if len(vector[0].levels) == 1:
            vector = missing.without_blanks(raw, declared=True)
        elif not options.writes_na:
            raise InputError(
                f"In the outcome '{name}', NA could be missing or a class like "
                f"{listed(vector[0].levels, 2)}; say which with --missing NA or --as {name}=label."
            )
    if known.types.get(name) is Type.NUMBER:
        return declared_numbers(vector, known.decimal)
    vector, notes = missing.without_placeholders(vector, is_outcome=True)
    if holds_dates(vector[0]):
        raise InputError(
            f"The outcome '{name}' holds dates; turn them into a number, such as "
            "days since the start, or choose another column."
        )
    numbers = None if options.originals else as_numbers(vector, known.decimal)
    # A few values among which is "<5" or "3+" are classes, though they spell numbers.
    is_banded = len(vector[0].levels) <= _MAX_CODES and task is not Task.REGRESSION
    if numbers is None or (is_banded and any(map(is_bound, vector[0].levels))):
        numbers = merge_spellings(vector)
    return numbers[0], notes + numbers[1]


def _with_positive(outcome: Outcome, positive: Any) -> tuple[Outcome, list[str]]:
    """Odds and scores speak of the second of two classes."""
    if positive is None:
        return outcome, []
    if not isinstance(outcome, Categorical):
        raise InputError(
            f"The outcome '{outcome.name}' is read as a number, so no class is positive; "
            "leave out --positive."
        )
    labels = list(map(spelled, outcome.classes))
    (place,) = match_labels([spelled(positive)], labels)
    if place is None:
        raise unknown_name(f"class of '{outcome.name}' called", positive, labels)
    values = (outcome.values == place).astype(np.intp)
    if len(labels) == 2:
        return Categorical(
            outcome.name, values, (outcome.classes[1 - place], outcome.classes[place])
        ), []
    note = f"'{labels[place]}' is compared with the other {len(labels) - 1:,} classes together."
    return Categorical(
        outcome.name, values, (f"not {labels[place]}", labels[place]), has_rest=True
    ), [note]


def _from_numbers(name: str, values: NDArray[Any], task: Task | None) -> Outcome:
    if task is Task.REGRESSION or (task is None and _has_many_values(values)):
        return Numeric(name, values)
    distinct, counts = np.unique(values, return_counts=True)
    is_whole = bool((distinct == distinct.round()).all())
    is_coded = (
        is_whole
        and len(distinct) <= _MAX_CODES
        and distinct[0] in (-1, 0, 1)
        and counts.min() >= max(2, _RAREST_CODE * len(values))
        and distinct[-1] - distinct[0] == len(distinct) - 1
    )
    if task is None and len(distinct) > 2 and not is_coded:
        return Numeric(name, values)
    classes = tuple(int(label) if is_whole else label for label in distinct.tolist())
    return _checked(Categorical(name, np.searchsorted(distinct, values), classes))


def _reference_first(outcome: Outcome) -> Outcome:
    """Odds and scores speak of the second of two classes, which should be "case", not "control"."""
    is_reference = [str(label).casefold() in REFERENCES for label in outcome.classes]
    if is_reference != [False, True]:
        return outcome
    return replace(outcome, values=1 - outcome.values, classes=outcome.classes[::-1])


def _has_many_values(values: NDArray[Any]) -> bool:
    """Whether the first few rows already settle it, which spares sorting them all."""
    return len(np.unique(values[: 10 * _MAX_CODES])) > _MAX_CODES


def _checked(outcome: Outcome) -> Outcome:
    n_classes, n_rows = len(outcome.classes), len(outcome.values)
    if n_classes > MAX_CLASSES or n_classes > max(_FEW_CLASSES, n_rows / 2):
        raise InputError(
            f"The outcome '{outcome.name}' has {n_classes:,} different values in {n_rows:,} rows, "
            "too many to be classes; choose a column with a few classes, or analyse it as a number."
        )
    return outcome


def _as_number(outcome: Outcome) -> Outcome:
    if any(isinstance(label, str) for label in outcome.classes):
        raise InputError(
            f"The outcome '{outcome.name}' holds labels ({listed(outcome.classes, 3)}), so it "
            "cannot be a number; analyse it as classes."
        )
    return Numeric(outcome.name, np.array(outcome.classes, dtype=np.float64)[outcome.values])


class _HowRead(str):
    """The note that says which way an outcome was read. It goes if that changes."""


def _how_read(outcome: Outcome) -> list[str]:
    """A note for an outcome that could be read either way."""
    if isinstance(outcome, Categorical):
        if len(outcome.classes) == 2 or isinstance(outcome.classes[0], str):
            return []
        distinct, way, other = outcome.classes, "classes", Task.REGRESSION
    else:
        if _has_many_values(outcome.values):
            return []
        distinct, way, other = tuple(np.unique(outcome.values)), "a number", Task.CLASSIFICATION
    if len(distinct) > _MAX_CODES:
        return []
    return [
        _HowRead(
            f"The outcome '{outcome.name}' has {len(distinct)} values from {min(distinct):g} to "
            f"{max(distinct):g} and was read as {way}; --task {other} reads it the other way."
        )
    ]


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
