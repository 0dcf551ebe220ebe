"""A feature's values in the user's own words."""

import numpy as np

from pleached.dataset.outcome import REFERENCES
from pleached.dataset.table import Kind
from pleached.interactions.columns.feature import Feature
from pleached.runtime.arrays import Array
from pleached.runtime.errors import listed

_FEW_VALUES = 3


def name_of(feature: Feature) -> str:
    name = feature.column.name
    return name if isinstance(name, str) else f"column {name}"


def number(value: float) -> str:
    """Three significant digits, and no exponent for everyday sizes."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:z.3g}"


def value_label(feature: Feature, place: int) -> str:
    value, levels = feature.distinct[place], feature.column.levels
    return f"{value:z.10g}" if feature.column.kind is Kind.NUMERIC else levels[int(value)]


def cut_label(feature: Feature, cut: int) -> str:
    """The shortest number that separates the first `cut` distinct values from the rest."""
    below, above = feature.distinct[cut - 1 : cut + 1]
    for digits in range(1, 18):
        for near in (below, (below + above) / 2):
            if below <= (rounded := float(f"{near:.{digits}g}")) < above:
                return f"{rounded:z.15g}"
    return str(below)


def describe_values(feature: Feature, places: np.ndarray) -> str:
    """Some of a feature's distinct values as a predicate: "is AA or AG", "> 60"."""
    first, last = int(places[0]), int(places[-1])
    if len(places) == 1 or (feature.column.kind is not Kind.NUMERIC and len(places) <= _FEW_VALUES):
        return "is " + " or ".join(value_label(feature, place) for place in places)
    if last - first >= len(places) or feature.is_nominal:
        others = np.setdiff1d(np.arange(feature.n_distinct), places)
        if len(others) <= _FEW_VALUES:
            return "is not " + " or ".join(value_label(feature, place) for place in others)
        return "is one of " + listed((value_label(feature, place) for place in places), 4)
    if feature.column.kind is not Kind.NUMERIC:
        return f"is {value_label(feature, first)} to {value_label(feature, last)}"
    if first == 0:
        return f"≤ {cut_label(feature, last + 1)}" if last + 1 < feature.n_distinct else "is known"
    if last == feature.n_distinct - 1:
        return f"> {cut_label(feature, first)}"
    return f"is {cut_label(feature, first)} to {cut_label(feature, last + 1)}"


def all_of(conditions: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(conditions[:-1]), conditions[-1]]))


def usual_order(feature: Feature) -> Array:
    """Keys that put a control first. A nominal feature's own order is that of the outcome."""
    if not feature.is_nominal:
        return feature.distinct
    labels = [value_label(feature, place).casefold() for place in range(feature.n_distinct)]
    return np.array([f"{label not in REFERENCES:d}{label}" for label in labels])
