"""Columns of dates, which would otherwise pass for categories or identifiers."""

import re
from datetime import UTC, datetime

import numpy as np

from pleached.dataset.labels import a_few, folded, translate, words_of
from pleached.dataset.table import Column, Notation, Table, Vector
from pleached.runtime.errors import InputError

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
