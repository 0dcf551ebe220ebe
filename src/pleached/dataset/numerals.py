"""Numbers and dates that are written as text."""

import re
from collections.abc import Hashable, Sequence
from datetime import UTC, datetime

import numpy as np

from pleached.dataset.labels import MISSING, a_few, folded, level_counts, translate, words_of
from pleached.dataset.table import Column, Kind, Notation, Table, Vector
from pleached.runtime.errors import InputError, listed

# Among labels these can be categories ("None", "-"); among numbers they mean that there is none.
NO_NUMBER = frozenset(
    {"-", "--", "---", "–", "—", "*", "..", "...", "none", "nil", "missing", "unknown"}
    | {"nd", "n.d.", "n.d", "n/d", "bdl", "blq", "<lod", "<loq", "not detected", "undetermined"}
)
_BOUNDS = ("<", ">", "≤", "≥")
_CURRENCY = r"(?:[$€£¥]|usd|eur|gbp|chf)"
_DRESSED = re.compile(
    rf"([<>≤≥]=? ?)?(?P<bracket>\()?(?P<sign>[-+−–])? ?(?:{_CURRENCY} ?)?(?P<inner>-)?"
    r"(?P<digits>[.,]?\d(?:[\d.,'’ ]*\d)?\.?)(?P<exponent>e[-+]?\d+)?"
    rf"(?: ?(?:%|{_CURRENCY}))?(?(bracket)\))(?P<trailing>-)?",
    re.ASCII,
)
_THOUSANDS_MARK = {".": ",", ",": "."}
_WITH_UNIT = re.compile(
    r"(?P<number>(?:[<>≤≥]=? ?)?-?[\d.,]+(?:[eE][-+]?\d+)?+)(?P<unit> ?(?:[^\W\d_]|°)\S*)"
)
# Python reads each of these as a number, but 007, 1_2 and a 20-digit key are names.
NAME_IN_DIGITS = r" *(?:0\d|\d{16,}+ *(?:\0|$)|\d+_)"
_NAME_IN_DIGITS = re.compile(NAME_IN_DIGITS)
_OR_MORE = re.compile(r"\d+\+")
_INFINITY = re.compile(r"[-+]?inf(inity)?")
_DIGITS = {
    mark: re.compile(
        rf"(\d*|[1-9]\d{{0,2}}([{other}'’ ]\d{{3}})+|[1-9]\d?([{other}]\d\d)+[{other}]\d{{3}})"
        rf"([{mark}]\d*)?"
    )
    for mark, other in _THOUSANDS_MARK.items()
}
# Up to this many distinct whole numbers may be codes, as those of the chromosomes are.
_FEW_CODES = 25
_NUMBERS_PER_STRAY = 4
_RARE_STRAYS = 0.05
_NEARLY_ALL = 0.9
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d\d?(st|nd|rd|th|\.)?"
_DATE = re.compile(
    r"([a-z]{3,9},? )?"
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.] ?\d\d?[-/.] ?(\d\d){1,2}"
    rf"|{_DAY}[- ]?{_MONTH}[-, ]*\d{{2,4}}|{_MONTH} {_DAY},? \d{{4}})"
    r"(,?[t ]\d\d?:\d\d.*)?"
)
# The share of a column's labels that must be dates; the rest may be words such as "ongoing".
_MOST = 0.8
_SECONDS_A_DAY = 86_400
_EARLIEST_SERIAL = 3_000  # in 1908


def read_number(label: str, decimal: str) -> float:
    """The number that a label spells with this decimal mark, or NaN. A bound gives its limit."""
    if _THOUSANDS_MARK[decimal] in label or "_" in label:
        return _parse_formatted_number(label, decimal)
    try:
        return float(label.replace(",", "."))
    except ValueError:
        return _parse_formatted_number(label, decimal)


def _parse_formatted_number(label: str, decimal: str) -> float:
    text = folded(label).removeprefix("'")
    parts = _DRESSED.fullmatch(text)
    if parts is None:
        return float(text) if _INFINITY.fullmatch(text) else np.nan
    if not _DIGITS[decimal].fullmatch(parts["digits"]):
        return np.nan
    digits = re.sub(rf"[^\d{decimal}]", "", parts["digits"]).replace(",", ".")
    is_negative = parts["sign"] not in (None, "+") or any(
        parts[name] for name in ("bracket", "inner", "trailing")
    )
    return (-1 if is_negative else 1) * float(digits + (parts["exponent"] or ""))


def is_bound(label: str) -> bool:
    """Whether a label that is a number gives only a limit: <0.1, 90+."""
    return label.lstrip().startswith(_BOUNDS) or label.endswith("+")


def evident_decimal(labels: Sequence[str]) -> str | None:
    """The decimal mark under which more of the labels are numbers, if there is one."""
    marked = [label for label in labels if "," in label or "." in label]
    points, commas = (sum(not np.isnan(read_number(x, mark)) for x in marked) for mark in ".,")
    return None if points == commas else "." if points > commas else ","


def as_numbers(
    vector: Vector, decimal: str | None = None, *, force: bool = False
) -> tuple[Vector, list[str]] | None:
    """A column of labels as numbers, with notes; `None` if its labels are not mostly numbers.

    Args:
        vector: Labels, without those that mean "missing".
        decimal: The file's decimal mark, where it is known.
        force: Whether the column is known to hold numbers, however few of them there are.
    """
    column, codes = vector
    labels, unit = _without_unit(column.levels, 0 if force else _FEW_CODES)
    if not force and not _could_be_numbers(labels):
        return None
    mark = decimal_mark(column.name, labels, decimal)
    values = np.array([read_number(label, mark) for label in labels])
    for level, limit in _top_code(labels, values).items():
        values[level] = limit
    unread = np.flatnonzero(np.isnan(values)).tolist()
    strays = [level for level in unread if folded(labels[level]) not in NO_NUMBER]
    counts = level_counts(vector)
    bounds = np.flatnonzero(np.array(list(map(is_bound, labels))) & ~np.isnan(values)).tolist()
    is_numeric = _mostly_numbers(values, len(strays), counts[strays].sum() / len(codes))
    if not force and (not is_numeric or _are_categories(values, len(bounds))):
        return None
    moved = _moved_off_their_limits(labels, values, bounds)
    values[list(moved)] = list(moved.values())
    notes = [
        f"In '{column.name}', {listed((labels[level] for level in levels), 3)} "
        f"({counts[levels].sum():,} of {len(codes):,} entries) {fate}."
        for levels, fate in (
            ([level for level in bounds if level not in moved], "counted as the limit itself"),
            (list(moved), "counted as just beyond the limit"),
            (unread, "counted as missing"),
        )
        if len(levels)
    ]
    special = tuple((folded(labels[level]), value) for level, value in moved.items())
    notation = Notation(mark if "," in "".join(labels) else decimal, unit, bounds=special)
    return (Column(column.name, notation=notation), translate(codes, values)), notes


def declared_numbers(vector: Vector, decimal: str | None) -> tuple[Vector, list[str]]:
    """A column that the user says holds numbers."""
    column, values = vector
    if column.kind is Kind.GENOTYPE or not column.levels:
        return (column._replace(kind=Kind.NUMERIC, levels=()), values), []
    numbers = as_numbers(vector, decimal, force=True)
    if numbers is None or np.isnan(numbers[0][1]).all():
        raise InputError(
            f"The column '{column.name}' holds {listed(column.levels, 3)} and no number; give it "
            "another type, or none."
        )
    return numbers


def plain_numbers(vector: Vector, decimal: str | None) -> Vector | None:
    """Labels as numbers if each is a bare one or a blank, as once a stray word has been removed."""
    column, codes = vector
    labels = ["nan" if label.strip().lower() in MISSING else label for label in column.levels]
    if any(map(_NAME_IN_DIGITS.match, labels)) or (decimal == "," and "." in "".join(labels)):
        return None
    try:
        values = [float(label.replace(decimal or ".", ".")) for label in labels]
    except ValueError:
        return None
    return Column(column.name), translate(codes, values)


def split_unit(label: str) -> tuple[str, str | None]:
    """Such as "71.5 kg" into its number and its unit. A label that has none stays whole."""
    parts = _WITH_UNIT.fullmatch(label.strip())
    return (parts["number"], parts["unit"].strip()) if parts else (label, None)


def _are_categories(values: np.ndarray, n_bounds: int) -> bool:
    """Whether numbers would lose what the labels tell apart: "<65" and ">=65"; "none" and "10"."""
    is_read = ~np.isnan(values)
    is_banded = len(values) <= _FEW_CODES and 2 * n_bounds >= len(values)
    return is_banded or (np.ptp(values[is_read]) == 0 and not is_read.all())


def _moved_off_their_limits(
    labels: Sequence[str], values: np.ndarray, bounds: list[int]
) -> dict[int, float]:
    """Values for bounds such as "<5" where 5 occurs too: half a step beyond it."""
    if not bounds:
        return {}
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    half_step = np.diff(distinct).min(initial=1) / 2
    return {
        level: values[level] + (-1 if labels[level].lstrip()[0] in "<≤" else 1) * half_step
        for level in bounds
        if counts[distinct.searchsorted(values[level])] > 1
    }


def _top_code(labels: Sequence[str], values: np.ndarray) -> dict[int, float]:
    """A lone "90+" above all the numbers, with its limit. Several, as in 1+ and 2+, are grades."""
    unread = np.flatnonzero(np.isnan(values)).tolist()
    found = {
        level: float(labels[level][:-1]) for level in unread if _OR_MORE.fullmatch(labels[level])
    }
    is_top = len(found) == 1 and max(found.values()) >= np.fmax.reduce(values)
    return found if is_top else {}


def _without_unit(labels: Sequence[str], fewest: int) -> tuple[Sequence[str], str | None]:
    """Many labels such as "71.5 kg" without the unit that they share. A few are categories."""
    unit = split_unit(labels[len(labels) // 2])[1] if len(labels) > fewest else None
    if unit is None:
        return labels, None
    bare = [label.rstrip().removesuffix(unit).rstrip() for label in labels]
    n_with_unit = sum(short != label for short, label in zip(bare, labels, strict=True))
    return (
        (bare, unit) if not fewest or n_with_unit >= _NEARLY_ALL * len(labels) else (labels, None)
    )


def _could_be_numbers(labels: Sequence[str]) -> bool:
    """A quick look at a few labels, which spares a million names from being parsed."""
    return any(_DRESSED.fullmatch(folded(label).removeprefix("'")) for label in a_few(labels))


def _mostly_numbers(values: np.ndarray, n_strays: int, stray_share: float) -> bool:
    """Whether words among the numbers are slips, and not categories like 1, 2, …, 22, X, Y."""
    numbers = values[~np.isnan(values)]
    if len(numbers) < max(1, _NUMBERS_PER_STRAY * n_strays):
        return False
    has_fractions = bool((numbers != numbers.round()).any())
    return len(numbers) > _FEW_CODES or stray_share <= _RARE_STRAYS or has_fractions


def decimal_mark(name: Hashable, labels: Sequence[str], known: str | None) -> str:
    if known != "," and "," not in "".join(labels):
        return "."
    if mark := evident_decimal(a_few(labels)) or evident_decimal(labels) or known:
        return mark
    for label in labels:
        if "," in label and not np.isnan(read_number(label, ",") + read_number(label, ".")):
            raise ambiguous_mark(name, label)
    return "."


def ambiguous_mark(column: Hashable, label: str) -> InputError:
    return InputError(
        f"In the column '{column}', the separator in '{label}' could mark decimals or thousands; "
        "say which is the decimal mark with --decimal comma or --decimal point."
    )


def holds_dates(column: Column) -> bool:
    some = a_few(column.levels)
    return sum(bool(_DATE.fullmatch(folded(label))) for label in some) > _MOST * len(some)


def numeric_dates(table: Table) -> list[int]:
    """Columns that are called dates and hold a spreadsheet's day numbers, or 20240131."""
    named = [index for index, name in enumerate(table.names) if "date" in str(name).lower()]
    return [
        index
        for index in named
        if "date" in words_of(table.names[index])
        and np.fmin.reduce(table.column(index)) >= _EARLIEST_SERIAL
        and not table.is_nominal[index]
    ]


def as_days(vector: Vector) -> Vector:
    """Dates as days since 1970. Only year-month-day order is taken, as no other is unambiguous."""
    column, codes = vector
    days = []
    for label in column.levels:
        try:
            moment = datetime.fromisoformat(label.strip())
        except ValueError:
            raise InputError(
                f"The date '{label}' in the column '{column.name}' cannot be read for certain; "
                "write dates as YYYY-MM-DD."
            ) from None
        days.append(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / _SECONDS_A_DAY)
    return Column(column.name, notation=Notation(is_date=True)), translate(codes, days)
