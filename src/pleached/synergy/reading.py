"""From a freshly read table to a `Screen`."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from pleached.dataset.dataset import Dataset, SetAside
from pleached.dataset.interpret import require_finite
from pleached.dataset.labels import MISSING, Names, as_nominal, folded, merge_spellings, trimmed
from pleached.dataset.missing import without_blanks
from pleached.dataset.numerals import as_numbers, declared_numbers
from pleached.dataset.outcome import Numeric
from pleached.dataset.table import Column, Table, Vector
from pleached.runtime.arrays import Floats
from pleached.runtime.errors import InputError, listed
from pleached.synergy import columns
from pleached.synergy.columns import Slot
from pleached.synergy.screen import NO_DRUG, Codes, Drug, Labels, Screen, crossed, first_rows_of

_UNNAMED = NO_DRUG - 1
_VEHICLES = frozenset(
    {"dmso", "vehicle", "control", "untreated", "none", "medium", "media", "pbs", "water", "-", "0"}
)
_MOLAR = {"m": 1.0, "mm": 1e-3, "um": 1e-6, "μm": 1e-6, "nm": 1e-9, "pm": 1e-12}


def read_screen(
    table: Table,
    *,
    response: Hashable | None = None,
    by: Sequence[Hashable] = (),
    drop: Sequence[Hashable] = (),
    decimal: str | None = None,
) -> Screen:
    """Give the columns of a freshly read table their roles."""
    names = Names(table.positions)
    by, dropped = list(map(names.find, by)), set(map(names.find, drop))
    response = None if response is None else names.find(response)
    free = [name for name in table.names if name not in {*by, *dropped, response}]
    roles, reader = columns.roles_of(free), _Columns(table, decimal)
    labels = {role: list(found) for role, found in roles.labels.items()}
    labels["condition"] += by
    taken = {name for found in labels.values() for name in found}
    taken |= {name for slot in roles.slots for name in (slot.dose, slot.drug, slot.unit)}
    others = [name for name in free if name not in taken]
    if response is None:
        response = reader.likely_response([n for n in roles.responses if n in others], others)
        others.remove(response)
    slots = roles.slots
    if not roles.names_drugs:
        unit = columns.common_unit(others)
        doses, conditions = reader.sort_plain([name for name in others if name != unit])
        labels["condition"] += conditions
        slots = (*slots, *(Slot(dose, unit=unit) for dose in doses))
        others = [name for name in others if name not in (*doses, *conditions, unit)]
        if len(slots) < 2:
            raise InputError(
                "A drug screen needs the doses of at least two drugs; give the columns drug1, "
                "drug2, conc1 and conc2, or for each drug a column of doses from 0."
            )
    screen = reader.screen(slots, response, labels, roles.names_drugs, others)
    is_relative = columns.matching(columns.PERCENT_OF_UNTREATED, [response])
    return replace(screen, untreated=100.0) if is_relative else screen


def dose_columns(dataset: Dataset) -> Screen:
    """A Dataset whose features are doses. Any other that varies would pool experiments."""
    reader = _Columns(dataset.features, dataset.decimal)
    varying = [name for name in dataset.features.names if reader.varies(name)]
    replicates = list(filter(columns.numbers_replicates, varying))
    doses = [name for name in varying if name not in replicates]
    for name in doses:
        if not reader.is_dose(name):
            raise _not_a_dose(name)
    if len(doses) < 2:
        raise InputError("The Bliss scale needs at least two dose columns that vary, each from 0.")
    table = dataset.features.take_columns([dataset.features.positions[name] for name in doses])
    rows = np.flatnonzero(~np.isnan(table.values()).any(axis=1))
    notes = [f"'{name}' was taken to number the replicates." for name in replicates]
    notes += _left_out(table.n_rows - len(rows), "lack a dose")
    kept = replace(dataset, features=table, notes=tuple(notes)).take_rows(rows)
    labels = {"condition": _labels(kept.strata.vectors())} if kept.strata else {}
    values = kept.features.values()
    slots = np.broadcast_to(np.arange(len(doses)), values.shape)
    return Screen(kept, list(map(Drug, doses)), slots, values, labels)


def _not_a_dose(name: Hashable) -> InputError:
    return InputError(
        f"In a table of doses every column is a dose that starts at 0, but '{name}' is not; "
        "analyse its levels apart with --by, or leave it out with --drop."
    )


def _left_out(n_rows: int, why: str) -> list[str]:
    return [f"Rows that {why} were left out: {n_rows:,}."] if n_rows else []


def _labels(vectors: Sequence[Vector]) -> Labels:
    """Several columns crossed. An empty cell is a label of its own."""
    nominal = [as_nominal(vector) for vector in vectors]
    places = [np.fmax(values, -1).astype(np.intp) for _, values in nominal]
    codes = crossed(*places)
    firsts = first_rows_of(codes)
    parts = [
        np.array([*column.levels, ""], object)[place[firsts]]
        for (column, _), place in zip(nominal, places, strict=True)
    ]
    return Labels(codes, [", ".join(filter(None, each)) for each in zip(*parts, strict=True)])


@dataclass
class _Columns:
    """Reads a table's columns as numbers or as labels, and gathers the notes on doing so."""

    table: Table
    decimal: str | None
    notes: list[str] = field(default_factory=list)

    def _vector(self, name: Hashable) -> Vector:
        vector = self.table.vector(self.table.positions[name])
        return without_blanks(vector) if vector[0].levels else vector

    def _numbers_if_any(self, name: Hashable) -> Floats | None:
        vector = self._vector(name)
        if self.table.is_nominal[self.table.positions[name]] and vector[0].levels:
            found = as_numbers(vector, self.decimal)
            return None if found is None else np.asarray(found[0][1], np.float64)
        return np.asarray(vector[1], np.float64)

    def numbers(self, name: Hashable) -> Vector:
        vector, notes = declared_numbers(self._vector(name), self.decimal)
        require_finite(vector)
        self.notes += notes
        return vector

    def label(self, name: Hashable) -> Vector:
        vector, notes = merge_spellings(as_nominal(self._vector(name)))
        self.notes += notes
        return vector

    def varies(self, name: Hashable) -> bool:
        values = self._vector(name)[1]
        return bool(np.fmin.reduce(values) < np.fmax.reduce(values))

    def is_dose(self, name: Hashable) -> bool:
        values = self._numbers_if_any(name)
        return values is not None and np.fmin.reduce(values) == 0

    def _n_distinct(self, name: Hashable) -> int:
        return len(np.unique(self._vector(name)[1]))

    def likely_response(self, named: Sequence[Hashable], others: Sequence[Hashable]) -> Hashable:
        """By its name, or else the only column of numbers in which most rows differ."""
        for name in named:
            if self.varies(name):
                return name
        measured = [
            name
            for name in others
            if 2 * self._n_distinct(name) > self.table.n_rows
            and self._numbers_if_any(name) is not None
            and not columns.is_position(name)
        ]
        if len(measured) != 1:
            raise InputError(
                f"It is not clear which of {listed(measured or self.table.names)} is the response; "
                "name it with --target (response= in Python)."
            )
        return measured[0]

    def sort_plain(self, names: Sequence[Hashable]) -> tuple[list[Hashable], list[Hashable]]:
        """Of a plain table's other columns, the doses, and the labels that tell blocks apart."""
        doses, conditions = [], []
        for name in filter(self.varies, names):
            if columns.numbers_replicates(name) or columns.is_position(name):
                continue
            is_unique = self._n_distinct(name) == self.table.n_rows
            if self._numbers_if_any(name) is None:
                conditions += [] if is_unique else [name]
            elif not self.is_dose(name):
                raise _not_a_dose(name)
            elif not is_unique:
                doses.append(name)
        return doses, conditions

    def screen(
        self,
        slots: Sequence[Slot],
        response: Hashable,
        labels: dict[str, list[Hashable]],
        names_drugs: bool,
        others: Sequence[Hashable],
    ) -> Screen:
        vectors = [self.numbers(slot.dose) for slot in slots]
        for column, values in vectors:
            if (values < 0).any():
                raise InputError(
                    f"The column '{column.name}' has the dose {np.nanmin(values):g}; give "
                    "concentrations and not their logarithms, with 0 for no drug."
                )
        drugs, codes, doses = self._drugs(slots, vectors, names_drugs)
        readings = self.numbers(response)[1]
        is_kept = ~np.isnan(doses).any(axis=1) & ~np.isnan(readings)
        self.notes += _left_out(int((~is_kept).sum()), "lack a dose, its drug or the response")
        for name in columns.matching("valid", others):
            column, values = self.label(name)
            refusals = [i for i, level in enumerate(column.levels) if folded(level) in ("n", "no")]
            is_refused = np.isin(values, refusals)
            self.notes += _left_out(int(is_refused.sum()), f"'{name}' marks as not valid")
            is_kept &= ~is_refused
        if not is_kept.any():
            raise InputError(f"No row has both its doses and '{response}'; check those columns.")
        found = {
            role: _labels([(column, values[is_kept]) for column, values in map(self.label, names)])
            for role, names in labels.items()
            if names
        }
        if apart := [name for names in labels.values() for name in names if self.varies(name)]:
            self.notes.append(f"Blocks are told apart by their drugs and by {listed(apart)}.")
        dataset = Dataset(
            Table.from_numbers(doses[is_kept], [Column(slot.dose) for slot in slots]),
            Numeric(str(response), np.asarray(readings[is_kept], np.float64)),
            Table.without_columns(int(is_kept.sum())),
            set_aside=tuple(SetAside(str(name), _why_unused(name)) for name in others),
            notes=tuple(self.notes),
        )
        values = dataset.features.values()
        return Screen(dataset, drugs, codes[is_kept], values, found, names_drugs=names_drugs)

    def _drugs(
        self, slots: Sequence[Slot], vectors: Sequence[Vector], names_drugs: bool
    ) -> tuple[list[Drug], Codes, Floats]:
        """A drug is one name in any letter case. Its molar doses get the unit that it has first."""
        numbers: dict[tuple[str, str], int] = {}
        drugs: list[Drug] = []
        codes, doses = [], []
        for slot, (column, values) in zip(slots, vectors, strict=True):
            constant = np.zeros(len(values))
            stated = column.notation.unit or columns.unit_in(slot.dose) or ""
            named, units = (
                _labels([(Column(0, levels=(given,)), constant) if by is None else self._raw(by)])
                for by, given in ((slot.drug if names_drugs else None, ""), (slot.unit, stated))
            )
            kinds = crossed(named.codes, units.codes)
            firsts = first_rows_of(kinds)
            kinds, found = firsts.argsort().argsort()[kinds], []
            for row in sorted(firsts.tolist()):
                unit, key = trimmed(units.levels[units.codes[row]]), str(slot.dose)
                name = columns.without_unit(slot.dose)
                if names_drugs:
                    name = trimmed(named.levels[named.codes[row]])
                    key = folded(name)
                if names_drugs and (key in _VEHICLES or key in MISSING):
                    found.append((NO_DRUG if key in _VEHICLES else _UNNAMED, 1.0))
                    continue
                molar = _MOLAR.get(folded(unit))
                number = numbers.setdefault((key, "M" if molar else folded(unit)), len(drugs))
                if number == len(drugs):
                    drugs.append(Drug(name, unit or None))
                found.append(
                    (number, molar / _MOLAR[folded(drugs[number].unit or "")] if molar else 1)
                )
            code, factor = (np.array(each)[kinds] for each in zip(*found, strict=True))
            is_unexplained = (code == _UNNAMED) & (values > 0)
            doses.append(np.where(code >= 0, values * factor, np.where(is_unexplained, np.nan, 0)))
            codes.append(np.maximum(code, NO_DRUG))
        dosed = set(np.unique(np.stack(codes)[np.stack(doses) > 0]).tolist())
        uses = Counter(key for (key, _), number in numbers.items() if number in dosed)
        if mixed := [name for name, count in uses.items() if count > 1]:
            self.notes.append(f"Doses of {listed(mixed)} in unlike units were kept apart.")
        return drugs, np.stack(codes, axis=1), np.stack(doses, axis=1)

    def _raw(self, name: Hashable) -> Vector:
        return self.table.vector(self.table.positions[name])


def _why_unused(name: Hashable) -> str:
    return "numbers the replicates" if columns.numbers_replicates(name) else "not needed"
