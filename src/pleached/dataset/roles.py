"""Giving a table's columns their roles: outcome, covariates, unit, blocks and features."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from pleached.dataset.dataset import Dataset, SetAside
from pleached.dataset.declarations import Type
from pleached.dataset.events import OTHER_FOLLOW_UP, other_follow_up, partner_of
from pleached.dataset.identifiers import descriptive_columns, names_subjects, unit_codes
from pleached.dataset.interpret import IDENTIFIER, Interpreter, declared_labels
from pleached.dataset.labels import as_nominal, merge_spellings
from pleached.dataset.leakage import CONFOUNDED, confounded_batches
from pleached.dataset.missing import could_be_abbreviation, without_blanks
from pleached.dataset.outcome import Survival
from pleached.dataset.table import Column, Kind, Table, Vector
from pleached.dataset.targets import OutcomeOptions, read_outcome, read_survival
from pleached.dataset.units import find_groupings
from pleached.runtime.errors import InputError

_DECLARED, _SUBJECT, _OTHER_IDENTIFIER = range(3)


@dataclass(frozen=True)
class Roles:
    """The columns that are not features, as they were read.

    Attributes:
        by: Columns whose levels, crossed, are analysed apart.
        taken: Where these, and the columns that the user dropped, stand in the main table.
        annotations: Other facts about the samples, among which may be their unit or their batch.
        time: The times of follow-up, if the outcome says whether an event happened.
    """

    outcome: Vector
    covariates: Sequence[Vector] = ()
    units: Vector | None = None
    by: Sequence[Vector] = ()
    taken: Collection[int] = ()
    annotations: Sequence[Vector] = ()
    time: Vector | None = None


def assemble(
    table: Table,
    roles: Roles,
    interpreter: Interpreter,
    options: OutcomeOptions,
    sample_names: NDArray[np.object_] | None = None,
    *,
    consume: bool = False,
) -> Dataset:
    """A dataset of the rows that have an outcome, typed but not yet screened.

    With `consume`, the table's memory may be reused.
    """
    outcome, is_known, notes = (
        read_outcome(roles.outcome, options, interpreter)
        if roles.time is None
        else read_survival(roles.outcome, roles.time, options, interpreter)
    )
    rows = slice(None) if is_known.all() else np.flatnonzero(is_known)

    def on_rows(vectors: Sequence[Vector]) -> list[Vector]:
        return [(column, values[rows]) for column, values in vectors]

    def typed(vectors: Sequence[Vector], by: Interpreter) -> Table:
        return by.typed(Table.from_vectors(on_rows(vectors), len(outcome.values)))

    # Typed before rows are dropped, so that a message about a row gives its number in the file.
    features = interpreter.typed(table, roles.taken, consume=consume)
    features = features if isinstance(rows, slice) else features.take_rows(rows)
    names = {column.name for column, _ in roles.covariates}
    covariates = typed(roles.covariates, replace(interpreter, keep=names))
    aside = interpreter.afresh()
    annotations = typed(roles.annotations, aside)
    follow_up = (
        other_follow_up(features, outcome)
        if isinstance(outcome, Survival)
        else partner_of(roles.outcome, (features, annotations), options.task)
    )
    dataset = Dataset(
        features,
        outcome,
        covariates,
        strata=_strata([_labels(vector, interpreter) for vector in on_rows(roles.by)]),
        set_aside=tuple(interpreter.set_aside),
        notes=(*notes, *interpreter.notes, *allele_note(features)),
        sample_names=None if sample_names is None else sample_names[rows],
        annotations=annotations,
        decimal=interpreter.decimal,
    )
    repeating = on_rows(interpreter.repeating)
    about = [*annotations.vectors(), *aside.repeating]
    candidates = [*map(features.view, descriptive_columns(features)), *about]
    others = [*repeating, *covariates.vectors(), *on_rows(interpreter.dated), *aside.dated]
    batches = confounded_batches([*candidates, *others], outcome)
    repeating += [v for v in aside.repeating if _rank(v, interpreter) < _OTHER_IDENTIFIER]
    given = None if roles.units is None else _labels(on_rows([roles.units])[0], interpreter)
    dataset, identifiers = _with_units(dataset, given, repeating, candidates, interpreter)
    reasons = dict.fromkeys(identifiers, IDENTIFIER) | dict.fromkeys(batches, CONFOUNDED)
    reasons |= dict.fromkeys(follow_up, OTHER_FOLLOW_UP)
    return _without(replace(dataset, confounded=tuple(map(str, batches))), reasons, interpreter)


def _labels(vector: Vector, interpreter: Interpreter) -> Vector:
    name, levels = vector[0].name, vector[0].levels
    if not levels:
        return vector
    if name in interpreter.categories or interpreter.types.get(name) in (Type.LABEL, Type.ID):
        return declared_labels(vector)
    return merge_spellings(without_blanks(vector, declared=could_be_abbreviation(levels)))[0]


def _rank(vector: Vector, interpreter: Interpreter) -> int:
    if interpreter.types.get(vector[0].name) is Type.ID:
        return _DECLARED
    return _SUBJECT if names_subjects(vector[0].name) else _OTHER_IDENTIFIER


def _with_units(
    dataset: Dataset,
    given: Vector | None,
    repeating: list[Vector],
    candidates: list[Vector],
    interpreter: Interpreter,
) -> tuple[Dataset, list[Hashable]]:
    """The dataset with its units, and the names of the identifiers that their values gave away.

    Unless the units are given, the coarsest identifier names them; a subject's comes first.
    """
    repeating = [vector for vector in repeating if _count_units(vector) < dataset.n_samples]
    exempt = {*interpreter.keep, *interpreter.types}
    found = find_groupings(candidates, dataset.features, dataset.outcome, exempt)
    if given is not None or repeating:
        # Rows are alike in anything that is a fact about their unit, such as its town.
        found = [grouping for grouping in found if grouping.gives_outcome]
    identifiers = [grouping.vector for grouping in found if grouping.is_identifier]
    names = [column.name for column, _ in identifiers]
    if given is not None:
        return replace(dataset, units=unit_codes(given)), names
    if not (choices := repeating + identifiers or [grouping.vector for grouping in found]):
        return dataset, names
    chosen = min(choices, key=lambda vector: (_rank(vector, interpreter), _count_units(vector)))
    note = (
        f"Rows that share a value of '{chosen[0].name}' count as one unit "
        f"({_count_units(chosen):,} units); --group names another column, and --keep makes this "
        "one a feature and no more."
    )
    return replace(dataset, units=unit_codes(chosen)).with_notes(note), names


def _count_units(vector: Vector) -> int:
    return int(unit_codes(vector).max()) + 1


def _without(dataset: Dataset, reasons: dict[Hashable, str], interpreter: Interpreter) -> Dataset:
    if not reasons:
        return dataset
    places = dataset.features.positions
    gone = [name for name in reasons if name in places and name not in interpreter.keep]
    return replace(
        dataset,
        features=dataset.features.without(places[name] for name in gone),
        set_aside=(*dataset.set_aside, *(SetAside(str(name), reasons[name]) for name in gone)),
    )


def _strata(vectors: list[Vector]) -> Table | None:
    """One column with a level for each combination that occurs."""
    if not vectors:
        return None
    columns, codes = zip(*map(as_nominal, vectors), strict=True)
    labels = [(*column.levels, "(missing)") for column in columns]
    filled = [
        np.nan_to_num(each, nan=len(own) - 1) for each, own in zip(codes, labels, strict=True)
    ]
    combinations, crossed = np.unique(np.array(filled, np.intp), axis=1, return_inverse=True)
    name = columns[0].name if len(columns) == 1 else " and ".join(str(c.name) for c in columns)
    if 2 * combinations.shape[1] > crossed.size:
        raise InputError(
            f"'{name}' has {combinations.shape[1]:,} different values in {crossed.size:,} rows, "
            "too many to analyse apart; choose a column with a few levels."
        )
    levels = tuple(
        ", ".join(own[code] for own, code in zip(labels, combination, strict=True))
        for combination in combinations.T.tolist()
    )
    vector = Column(name, Kind.NOMINAL, levels), crossed.ravel().astype(np.float64)
    return Table.from_vectors([vector], crossed.size)


def allele_note(features: Table) -> list[str]:
    for index in np.flatnonzero(features.is_genotype).tolist():
        column = features.columns[index]
        if column.allele not in (None, "?"):
            return [
                f"Each genotype counts copies of one allele, such as {column.allele} at "
                f"'{column.name}': A1 in PLINK files, ALT in a VCF, the minor allele in a table."
            ]
    return []
