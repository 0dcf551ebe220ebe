"""What a user or a file says about columns. It wins over any guess."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from enum import StrEnum
from typing import Any

from pleached.dataset.labels import spelled
from pleached.runtime.errors import InputError, unknown_name


class Type(StrEnum):
    NUMBER = "number"
    LABEL = "label"
    GENOTYPE = "genotype"
    ID = "id"


Types = Mapping[Hashable, Type]


def as_types(given: Any, find: Callable[[Hashable], Hashable] = lambda name: name) -> Types:
    """The user's {column: type}, checked. `find` gives each column's name as the table has it."""
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise InputError("types must map each column to its type, as in {'stage': 'label'}.")
    types = {}
    for name, wanted in given.items():
        if str(wanted).casefold() not in tuple(Type):
            raise unknown_name("type", wanted, Type)
        types[find(name)] = Type(str(wanted).casefold())
    return types


def as_missing(given: Any) -> tuple[str, ...]:
    """The values that stand for "missing", from none, one or several words or numbers."""
    if given is None:
        return ()
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    return tuple(map(spelled, given if is_several else [given]))
