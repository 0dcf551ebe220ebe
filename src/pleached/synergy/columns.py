"""What each column of a drug screen holds, by its name.

Names are compared without case, spaces or punctuation, so `conc_r`, `ConcR` and `Conc R` are one.
"""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field

from pleached.dataset.labels import folded, words_of

# No screen is wider, and a look at a table of genes should cost nothing.
MOST_COLUMNS = 200

# The ways to number the drugs: SynergyFinder's and NCI-ALMANAC's, letters, and DrugComb's.
_NUMBERINGS = (("1", "2", "3", "4"), ("a", "b", "c", "d"), ("(?:r|row)", "(?:c|col|column)"))
_AGENT = "(?:drug|compound|agent|nsc)"
_AMOUNT = "(?:conc|concentration|dose)"
_MOLAR = "(?:[mμunp]m)"
_DRUG = _AGENT + "(?:name)?{0}(?:name)?"
_DOSE = f"(?:{_AMOUNT}{_AGENT}?{{0}}|{_AGENT}{{0}}{_AMOUNT}){_MOLAR}?"
_UNIT = f"{_AMOUNT}?units?{{0}}|(?:{_AMOUNT}|{_AGENT}){{0}}{_AMOUNT}?units?"
_COMMON_UNIT = f"{_AMOUNT}?units?"
_BRACKETS = re.compile(r"\s*[(\[]([^()\[\]]*)[)\]]\s*$")
_TRAILING_UNIT = re.compile(r"[ _]([mµμunp]M)$")

_LABELS = {
    "block": "(?:block|pair|combination|combo|matrix)(?:id|index|no|number)?",
    "plate": "(?:assay)?plate(?:id|no|number|name|barcode)?|barcode",
    "cell_line": "cell(?:line)?(?:name|id)?|line|strain",
    "condition": "(?:batch|experiment|study|screener|condition)(?:id|name)?"
    "|time(?:point)?h?|hours?|days?",
}
_REPLICATE_WORDS = {"rep", "reps", "repl", "replicate", "replicates", "repeat", "repetition"}
_POSITION = r"well(?:id|name|position)?|row|col|column|rowname|index|unnamed\d+|id"

# In order of preference. NCI-ALMANAC's are percentages of untreated wells that it does not list.
PERCENT_OF_UNTREATED = "percentgrowth(?:notz)?"
_CELL_RESPONSE = ".*(?:inhibition|viability).*"
_RESPONSES = (
    "percentgrowthnotz",
    "response",
    _CELL_RESPONSE,
    "percentgrowth",
    ".*(?:response|survival|growth|signal|luminescence|fluorescence|absorbance).*|effect|rlu|od",
)
# One pass with this spares most tables a pass for each role.
_ANY_ROLE = "|".join((f"(?:{_AGENT}|{_AMOUNT}|unit).*", *_LABELS.values(), *_RESPONSES))


@dataclass(frozen=True)
class Slot:
    """The columns that describe one of a well's drugs. Without `drug`, the dose's name is its."""

    dose: Hashable
    drug: Hashable | None = None
    unit: Hashable | None = None


@dataclass(frozen=True)
class Roles:
    """The columns whose names say what they hold.

    Attributes:
        slots: Empty unless at least two columns are called doses.
        labels: The columns that tell blocks apart, under "block", "plate", "cell_line" and
            "condition".
        responses: Those that could be the response, the likeliest first.
    """

    slots: tuple[Slot, ...] = ()
    labels: dict[str, list[Hashable]] = field(default_factory=dict)
    responses: tuple[Hashable, ...] = ()

    @property
    def names_drugs(self) -> bool:
        return bool(self.slots) and all(slot.drug is not None for slot in self.slots)


def key_of(name: Hashable) -> str:
    """A name in lower case, without punctuation or a closing remark in brackets."""
    return "".join(filter(str.isalnum, folded(_BRACKETS.sub("", str(name)))))


def matching(pattern: str, names: Iterable[Hashable]) -> list[Hashable]:
    return [name for name in names if re.fullmatch(pattern, key_of(name))]


def roles_of(names: Sequence[Hashable]) -> Roles:
    names = matching(_ANY_ROLE, names)
    slots = max((_slots(names, numbering) for numbering in _NUMBERINGS), key=len)
    # The shorter name goes first, as "viability" should before "viability_sd".
    shortest_first = sorted(names, key=lambda name: len(str(name)))
    responses = (name for pattern in _RESPONSES for name in matching(pattern, shortest_first))
    return Roles(
        slots if len(slots) > 1 else (),
        {role: matching(pattern, names) for role, pattern in _LABELS.items()},
        tuple(dict.fromkeys(responses)),
    )


def _slots(names: Sequence[Hashable], numbering: Sequence[str]) -> tuple[Slot, ...]:
    def first(*patterns: str) -> Hashable | None:
        return next((name for pattern in patterns for name in matching(pattern, names)), None)

    slots = []
    for number in numbering:
        if (dose := first(_DOSE.format(number))) is None:
            break
        unit = first(_UNIT.format(number), _COMMON_UNIT)
        slots.append(Slot(dose, first(_DRUG.format(number)), unit))
    return tuple(slots)


def unit_in(name: Hashable) -> str | None:
    """The unit in a heading such as "Conc1 (µM)" or "dose_a_nM"."""
    found = _BRACKETS.search(str(name)) or _TRAILING_UNIT.search(str(name))
    return found[1].strip() if found else None


def without_unit(name: Hashable) -> Hashable:
    return (_TRAILING_UNIT.sub("", _BRACKETS.sub("", str(name))) or name) if unit_in(name) else name


def common_unit(names: Iterable[Hashable]) -> Hashable | None:
    """The column that gives the unit of every dose, if there is one."""
    return next(iter(matching(_COMMON_UNIT, names)), None)


def numbers_replicates(name: Hashable) -> bool:
    """By whole words, so that `bio_rep` does and `repotrectinib` does not."""
    return not _REPLICATE_WORDS.isdisjoint(words_of(name))


def is_position(name: Hashable) -> bool:
    """Whether a column says where a well lies on its plate, or in the file."""
    return bool(matching(_POSITION, [name]))


def suggests_screen(names: Sequence[Hashable], response: Hashable | None) -> bool:
    """Whether a header is a screen's: it names drugs and doses, or the response is one of cells."""
    if len(names) > MOST_COLUMNS:
        return False
    roles = roles_of(names)
    responses = roles.responses if response is None else roles_of([response]).responses
    if roles.names_drugs:
        return bool(responses)
    return bool(matching(_CELL_RESPONSE, responses) or (roles.slots and responses))
