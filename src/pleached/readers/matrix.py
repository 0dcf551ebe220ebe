"""Turning a table with a row for each feature into one with a row for each sample."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from pleached.dataset.labels import cells_of, distinct_names, folded, translate, trimmed, words_of
from pleached.dataset.numerals import as_numbers
from pleached.dataset.table import Column, Table, Vector
from pleached.readers.builder import TableBuilder, read_cells
from pleached.readers.contents import Contents
from pleached.readers.layout import ROW_NAMES
from pleached.runtime.errors import InputError, listed

_FEATURE_WORDS = frozenset(
    {"gene", "genes", "geneid", "ensgene", "ensembl", "entrez", "symbol", "transcript", "probe"}
    | {"probeset", "protein", "peptide", "metabolite", "feature", "otu", "asv", "snp", "rsid"}
)
# What counting programs write beside the counts.
_ABOUT_FEATURES = frozenset({"chr", "chrom", "start", "end", "strand", "length", "pos", "position"})
_FEATURECOUNTS = ["Geneid", "Chr", "Start", "End", "Strand", "Length"]
_MIN_FEATURES = 100
_OUTCOME_NAMES = frozenset({"y", "class", "label", "target", "outcome", "response"})


def is_featurecounts(table: Table) -> bool:
    return table.names[: len(_FEATURECOUNTS)] == _FEATURECOUNTS


def lists_features(table: Table) -> bool:
    """Whether the first column is a list of genes or the like, and the rest could be samples."""
    words = words_of(table.names[0])
    is_named = bool(_FEATURE_WORDS.intersection(words)) or words == ["id", "ref"]
    is_tall = table.n_rows > max(_MIN_FEATURES, table.n_columns)
    if not (is_named and is_tall and 2 * table.is_nominal.sum() < table.n_columns):
        return False
    first = table.column(0)
    are_names = 2 * len(np.unique(first)) > len(first) and not (first > np.floor(first)).any()
    return are_names and not _has_outcome(table)


def _has_outcome(table: Table) -> bool:
    """Whether a column is called an outcome, or the last holds two values as no sample would."""
    if any("".join(words_of(name)) in _OUTCOME_NAMES for name in table.names[1:]):
        return True
    middle, last = (len(np.unique(table.column(i))) for i in (table.n_columns // 2, -1))
    is_about = folded(str(table.names[-1])) in _ABOUT_FEATURES
    return last == 2 and middle > _MIN_FEATURES / 2 and not is_about


def transpose_contents(contents: Contents, file: str, samples: Sequence[int] = ()) -> Contents:
    """A plain table whose first column names the features, transposed.

    Args:
        contents: The table as it is in the file.
        file: Its name, for messages.
        samples: Columns that are known to be samples.
    """
    table = contents.table
    if 0 in samples:
        table, samples = _with_names_first(table, samples)
    kept = sorted({*_sample_columns(table, contents.decimal), *samples} - {0})
    if not kept:
        raise InputError(f"'{file}' has no column of values to take as a sample; check the file.")
    note = "The file has a column for each sample, so it was transposed"
    if about := sorted(set(range(1, table.n_columns)).difference(kept)):
        note += f" without {listed(table.names[i] for i in about)}, which describe the features"
    flipped = transposed(table, kept, file, contents.decimal)
    return replace(
        contents,
        format="featureCounts" if is_featurecounts(table) else contents.format,
        table=flipped,
        sample_names=[str(table.names[index]) for index in kept],
        default_target=None,
        categories=(),
        measured=(),
        features_in_rows=True,
    ).with_notes(f"{note}.")


def _with_names_first(table: Table, samples: Sequence[int]) -> tuple[Table, list[int]]:
    """Put a column of names before a first column that is a sample: the richest text, or blanks."""
    text = sorted(set(np.flatnonzero(table.is_nominal).tolist()).difference(samples))
    names: Vector = Column(ROW_NAMES), np.full(table.n_rows, np.nan)
    if text:
        names = table.vector(max(text, key=lambda index: len(table.columns[index].levels)))
    return table.replacing({0: [names, table.vector(0)]}), [index + 1 for index in samples]


def _sample_columns(table: Table, decimal: str | None) -> list[int]:
    """The columns that hold values, as opposed to symbols, descriptions or positions."""
    columns = [
        index
        for index, name in enumerate(table.names)
        if index and folded(str(name)) not in _ABOUT_FEATURES
    ]
    # Only the columns before the first sample can be identifiers: samples have all sorts of names.
    while columns and _describes_features(table.names[columns[0]]):
        columns.pop(0)
    text = {index for index in columns if table.is_nominal[index]}
    if 2 * len(text) > len(columns):
        return columns
    return [i for i in columns if i not in text or as_numbers(table.vector(i), decimal)]


def _describes_features(name: Hashable) -> bool:
    words = words_of(name)
    is_numbered = any(word.isdigit() for word in words)
    return not is_numbered and not _FEATURE_WORDS.union({"id", "description"}).isdisjoint(words)


def transposed(table: Table, samples: Sequence[int], file: str, decimal: str | None) -> Table:
    """The columns `samples` as rows, with the first column's entries as the names of columns.

    `samples` ascend. It consumes `table`.
    """
    labels = [trimmed(label) for label in cells_of(table.vector(0))]
    names = distinct_names([label or f"row {row}" for row, label in enumerate(labels, 1)])
    others = set(range(table.n_columns)).difference(samples)
    table = table.without(others, consume=True)
    numbers, has_word = {}, np.zeros(table.n_rows, dtype=bool)
    for index in np.flatnonzero(table.is_nominal).tolist():
        column, codes = table.vector(index)
        values, is_word, _ = read_cells(column.levels, decimal)
        numbers[index] = [(Column(column.name), translate(codes, values))]
        has_word |= translate(codes, is_word) == 1
    # Only the rows that have a word, such as the outcome's, pass through text.
    rows = np.flatnonzero(has_word).tolist()
    worded = {}
    if rows:
        vectors = _through_text(table.take_rows(rows), [names[row] for row in rows], file, decimal)
        worded = {row: [vector] for row, vector in zip(rows, vectors, strict=True)}
    matrix = table.replacing(numbers, consume=True).values().T
    return Table.from_numbers(matrix, list(map(Column, names))).replacing(worded, consume=True)


def _through_text(
    table: Table, names: list[Hashable], file: str, decimal: str | None
) -> list[Vector]:
    """Each row of a table as a column, read afresh from its cells."""
    builder = TableBuilder(names, file, decimal)
    builder.add_rows(_as_text(vector, decimal) for vector in table.vectors())
    return builder.finish().vectors()


def _as_text(vector: Vector, decimal: str | None) -> list[str]:
    """A column's cells as the file had them."""
    cells = cells_of(vector).tolist()
    return cells if vector[0].levels or decimal != "," else [c.replace(".", ",") for c in cells]
