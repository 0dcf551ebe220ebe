"""The errors that end in one sentence for the user."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from numbers import Integral


class InputError(ValueError):
    """Bad input. The message is one sentence: what is wrong, where, and how to fix it."""


class NotApplicableError(InputError):
    """Sound data that do not suit one analysis. Only for this does `analyze` leave one out."""


class ResourceError(InputError):
    """The job is sound, but memory, a disk or a cluster is not up to it."""


def require_count(name: str, value: object, least: int) -> None:
    """Refuse a number of folds, repeats or the like that makes no sense."""
    if not (isinstance(value, Integral) and int(value) >= least):
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def unknown_name(kind: str, name: object, known: Iterable[object]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one suggested."""
    by_folded = {str(candidate).casefold(): str(candidate) for candidate in known}
    nearest = get_close_matches(str(name).casefold(), by_folded, n=1, cutoff=0.5)
    if nearest:
        return InputError(f"There is no {kind} '{name}'; did you mean '{by_folded[nearest[0]]}'?")
    return InputError(f"There is no {kind} '{name}'; choose from {listed(by_folded.values())}.")


def listed(names: Iterable[object], most: int = 6) -> str:
    """The first few names, quoted, and how many are left out."""
    return first_few([f"'{name}'" for name in names], most)


def first_few(items: Sequence[object], most: int) -> str:
    """Such as "a, b and 7 more"."""
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(str, items[:most])) + rest
