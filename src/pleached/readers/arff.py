"""Weka's ARFF, dense or sparse."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pleached.dataset.labels import distinct_names
from pleached.dataset.numerals import read_number
from pleached.dataset.table import Table
from pleached.readers.builder import TableBuilder
from pleached.readers.contents import Contents, TextOptions
from pleached.readers.streams import Lines, bad_line, damaged, lines_of
from pleached.runtime.errors import InputError, listed

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_CELL = re.compile(rf"\s*+((?:\d+\s+)?(?:{_QUOTED})(?=\s*,)|[^,]*+)\s*,")
# Weka divides values at any white space, as well as at commas.
_TOKEN = re.compile(rf"{_QUOTED}|[^\s,]+")
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%])*+")
_WEIGHT = re.compile(r"[\s,]+\{\s*([\d.]+(?:[eE][-+]?\d+)?)\s*\}$")
_NUMERIC = ("numeric", "real", "integer")


def read(path: Path, options: TextOptions) -> Contents:
    with lines_of(path, options.encoding) as lines:
        attributes = _attributes(lines)
        names = distinct_names([name for name, _ in attributes])
        kinds = [kind for _, kind in attributes]
        text = [index for index, kind in enumerate(kinds) if not kind.lower().startswith(_NUMERIC)]
        declared = {index: _labels(kinds[index]) for index in text if kinds[index][0] == "{"}
        # A sparse row leaves out zeros, and a nominal attribute's first value.
        rows = _Rows(lines, [declared.get(index, ["0"])[0] for index in range(len(names))])
        builder = TableBuilder(names, path.name, ".", text)
        builder.add_rows(rows)
    if not builder.n_rows:
        raise InputError(f"'{path.name}' has no rows after @data; check that it was saved in full.")
    table = builder.finish()
    _require_declared(table, declared, path.name)
    classes = [name for name in names if str(name).lower() == "class"]
    notes = ("The rows' weights differ, and are not used: each row counts once.",)
    return Contents(
        "ARFF",
        table,
        default_target=str((classes or names)[-1]),
        categories={names[index] for index in declared},
        measured=set(names).difference(names[index] for index in text),
        decimal=".",
        notes=notes if len(rows.weights) > 1 else (),
    )


def _statements(lines: Lines) -> Iterator[str]:
    """The lines that say something, without their comments."""
    for line in lines:
        if "%" in line:
            line = line[: _BEFORE_COMMENT.match(line).end()]  # type: ignore[union-attr]
        if line := line.strip():
            yield line


def _attributes(lines: Lines) -> list[tuple[str, str]]:
    """Each attribute's name and declared type, reading up to the line that starts the data."""
    attributes: list[tuple[str, str]] = []
    for line in _statements(lines):
        if line.lower().startswith("@data") and attributes:
            return attributes
        if declared := _ATTRIBUTE.fullmatch(line):
            if declared[2].lower().startswith("relational"):
                raise InputError(f"'{lines.name}' has a relational attribute; flatten it first.")
            attributes.append((_unquoted(declared[1]), declared[2]))
    raise damaged(lines.name, "Weka ARFF file")


def _labels(kind: str) -> list[str]:
    inside = kind[1:].rstrip("}")
    return (_dense_row(inside) if "," in inside else _tokens(inside)) or [""]


def _require_declared(table: Table, declared: dict[int, list[str]], file: str) -> None:
    for index, labels in declared.items():
        column = table.columns[index]
        if others := sorted(set(column.levels).difference(labels, ("?", ""))):
            raise InputError(
                f"In '{file}', the attribute '{column.name}' has {listed(others, 3)}, which its "
                "@attribute line does not list; mend the one or the other."
            )


@dataclass
class _Rows:
    """The rows after @data, and the distinct weights that they have had so far."""

    lines: Lines
    defaults: list[str]
    weights: set[float] = field(default_factory=set)

    def __iter__(self) -> Iterator[list[str]]:
        for line in _statements(self.lines):
            weight = 1.0
            if line[-1] == "}" and (found := _WEIGHT.search(line)):
                line, weight = line[: found.start()], read_number(found[1], ".")
            self.weights.add(weight)
            row = _sparse_row(line, self.defaults) if line[:1] == "{" else _dense_row(line)
            if len(row) < len(self.defaults) and line[:1] != "{":
                row = _tokens(line)
            if len(row) != len(self.defaults) or (row[-1].startswith("'") and line.count("'") % 2):
                fault = f"does not fit the {len(self.defaults):,} attributes declared"
                raise bad_line(self.lines.name, self.lines.n_read, fault)
            if weight:
                yield row


def _tokens(line: str) -> list[str]:
    return list(map(_unquoted, _TOKEN.findall(line)))


def _dense_row(line: str) -> list[str]:
    if "'" in line or '"' in line:
        return list(map(_unquoted, _cells(line)))
    cells = line.split(",")
    return list(map(str.strip, cells)) if " " in line or "\t" in line else cells


def _sparse_row(line: str, defaults: list[str]) -> list[str]:
    """A row written as `{index value, …}`, or no cells if it is malformed."""
    row = defaults.copy()
    for entry in filter(None, _cells(line[1:-1])):
        index, *value = entry.split(maxsplit=1)
        if not (value and index.isdecimal() and len(index) < 10 and int(index) < len(row)):
            return []
        row[int(index)] = _unquoted(value[0])
    return row if line[-1] == "}" else []


def _cells(line: str) -> list[str]:
    return list(map(str.strip, _CELL.findall(line + ",")))


def _unquoted(cell: str) -> str:
    if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\"":
        return re.sub(r"\\(.)", r"\1", cell[1:-1])
    return cell
