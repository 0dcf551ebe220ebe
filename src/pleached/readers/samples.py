"""Joining a sample sheet to the data, and so finding which way round the data are."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pleached.dataset.identifiers import names_subjects, numeric_identifiers, sounds_like_identifier
from pleached.dataset.labels import Names, a_few, cells_of, folded, trimmed
from pleached.dataset.table import Table
from pleached.readers.contents import Contents
from pleached.readers.gct import CLS
from pleached.readers.layout import ROW_NAMES
from pleached.readers.matrix import transpose_contents
from pleached.readers.plink import FAMILY, PERSON
from pleached.runtime.errors import InputError, listed

_PAIR = "FID and IID"
_MAX_KEYS = 12
_MIN_MATCHES = 2
UNMATCHED = -1

_TOKEN = re.compile(r"[^\W_]+")
_MAX_TOKENS = 24
_SHORTEST_PART = 3


@dataclass(frozen=True)
class _Key:
    """Names that might be the samples': a column's entries, or (`in_header`) the column names."""

    title: str
    names: Sequence[str]
    column: int | None = None
    in_header: bool = False

    @property
    def is_numbers(self) -> bool:
        return all(map(str.isdigit, a_few(self.names)))

    @property
    def counts_rows(self) -> bool:
        """Whether the names are a program's own row numbers, which are positions in disguise."""
        return self.title == ROW_NAMES and self.is_numbers


def with_sheet(
    contents: Contents,
    sheet: Contents,
    files: tuple[str, str],
    transpose: bool | None,
    identifiers: Collection[str] = (),
) -> Contents:
    """The samples that are in both files, with the sheet's columns as annotations.

    Args:
        contents: The data.
        sheet: A table with a row for each sample.
        files: The names of the two, for messages.
        transpose: Whether a plain table's samples are its columns; `None` to go by the names.
        identifiers: Columns that the user says name the samples.
    """
    if sheet.format == CLS:
        return _by_position(contents, sheet, files, transpose)
    keys, sheet_keys = _keys(contents, transpose, identifiers), _sheet_keys(sheet, identifiers)
    key, sheet_key, matches = _match_people(contents, sheet) or _best_match(keys, sheet_keys, files)
    if key.in_header:
        contents = transpose_contents(
            contents, files[0], np.flatnonzero(matches != UNMATCHED).tolist()
        )
        by_name = dict(zip(key.names, matches.tolist(), strict=True))
        matches = np.array([by_name[name] for name in contents.sample_names or ()])
    elif key.column is not None:
        contents = replace(contents, sample_names=key.names)
    _require_one_row_each(sheet_key, matches, files[1])
    _require_header(sheet_key, contents.sample_names or (), matches, files[1])
    notes = _match_notes(
        key.names if key.title == _PAIR else contents.sample_names or (), sheet_key, matches, files
    )
    rows = np.flatnonzero(matches != UNMATCHED)
    if key.column is not None and len(np.unique(matches[rows])) < len(rows):
        contents = replace(contents, default_group=key.title)
        notes.append(f"Rows that share a value of '{key.title}' count as one unit.")
    return _annotated(contents.take_rows(rows), sheet, matches[rows]).with_notes(*notes)


def _by_position(
    contents: Contents, sheet: Contents, files: tuple[str, str], transpose: bool | None
) -> Contents:
    """A CLS file names no samples: its labels follow the matrix's columns."""
    n_labels = sheet.table.n_rows
    if transpose is None:
        transpose = contents.table.n_rows != n_labels
    if contents.sample_names is None and transpose:
        contents = transpose_contents(contents, files[0])
    if contents.table.n_rows != n_labels:
        raise InputError(
            f"'{files[1]}' has {n_labels:,} labels but '{files[0]}' has {contents.table.n_rows:,} "
            "samples; give the CLS file that belongs to this matrix."
        )
    note = (
        f"The labels in '{files[1]}' were taken in the order of the samples, as CLS has no names."
    )
    return _annotated(contents, sheet, np.arange(n_labels)).with_notes(note)


def _annotated(contents: Contents, sheet: Contents, rows: NDArray[np.intp]) -> Contents:
    table = sheet.table.take_rows(rows)
    added = table.vectors()
    own = [vector for vector in contents.annotations if vector[0].name not in table.positions]
    return replace(
        contents,
        annotations=(*added, *own),
        default_target=sheet.default_target or contents.default_target,
        spare_target=sheet.spare_target,
        categories={*contents.categories, *sheet.categories},
        measured={*contents.measured, *sheet.measured},
        phenotypes=sheet.phenotypes,
        writes_na=sheet.writes_na,
        decimal=contents.decimal or sheet.decimal,
    ).with_notes(*sheet.notes)


def _column_keys(table: Table, identifiers: Collection[str]) -> list[_Key]:
    """The columns that could name rows: identifiers, then the text with the most labels."""
    declared = map(Names(table.positions).get, identifiers)
    if places := [table.positions[name] for name in declared if name is not None]:
        return [_Key(str(table.names[i]), cells_of(table.vector(i)).tolist(), i) for i in places]
    text = np.flatnonzero(table.is_nominal).tolist()
    text.sort(
        key=lambda i: (not sounds_like_identifier(table.names[i]), -len(table.columns[i].levels))
    )
    first = table.column(0)
    is_whole = not table.is_genotype[0] and (first == first.round()).all()
    columns = dict.fromkeys([*numeric_identifiers(table), *([0] if is_whole else []), *text])
    if PERSON in table.positions:  # a family's number is no person's
        columns.pop(table.positions.get(FAMILY, -1), None)
    return [
        _Key(str(table.names[index]), cells_of(table.vector(index)).tolist(), index)
        for index in list(columns)[:_MAX_KEYS]
    ]


def _keys(contents: Contents, transpose: bool | None, identifiers: Collection[str]) -> list[_Key]:
    if contents.sample_names is not None:
        return [_Key("", contents.sample_names)]
    header = _Key("", list(map(str, contents.table.names)), in_header=True)
    in_rows = [] if transpose else _column_keys(contents.table, identifiers)
    return in_rows if transpose is False else [*in_rows, header]


def _people(contents: Contents) -> tuple[list[str], list[str]] | None:
    """Each row's family and its name within it, where a file has PLINK's two identifiers."""
    table, found = contents.table, {vector[0].name: vector for vector in contents.annotations}
    for name in {FAMILY, PERSON} & table.positions.keys():
        found[name] = table.vector(table.positions[name])
    if FAMILY in found and PERSON in found:
        return cells_of(found[FAMILY]).tolist(), cells_of(found[PERSON]).tolist()
    return None


def _sheet_keys(sheet: Contents, identifiers: Collection[str]) -> list[_Key]:
    keys = _column_keys(sheet.table, identifiers)
    if people := _people(sheet):  # as PLINK names the samples of a VCF
        keys.append(_Key("FID_IID", [*map("_".join, zip(*people, strict=True))]))
    # Most of a key's entries differ; a column of classes can share labels with the data by chance.
    return [key for key in keys if 2 * len(set(key.names)) > len(key.names)]


class _Match(NamedTuple):
    """A key of the data, one of the sheet, and the sheet's row for each of the data's names."""

    key: _Key
    sheet_key: _Key
    rows: NDArray[np.intp]

    @property
    def n_matched(self) -> int:
        return len(set(self.rows.tolist()) - {UNMATCHED})

    @property
    def is_of_most(self) -> bool:
        return 2 * self.n_matched >= min(len(self.key.names), len(self.sheet_key.names))

    @property
    def is_convincing(self) -> bool:
        """Numbers in two columns can agree without meaning the same."""
        is_meant = self.key.title == self.sheet_key.title or not self.key.is_numbers
        return is_meant and self.is_of_most

    @property
    def standing(self) -> tuple[bool, bool, int]:
        """Among columns of numbers, any of which may match, only their titles can choose."""
        title, rank = self.sheet_key.title, 0
        if self.key.is_numbers and not self.sheet_key.counts_rows:
            rank = sounds_like_identifier(title) + (title == PERSON or names_subjects(title))
        return self.is_of_most, self.is_convincing, rank

    def merit(self) -> tuple[tuple[bool, bool, int], int, bool]:
        return self.standing, self.n_matched, self.key.title == self.sheet_key.title

    def contradicts(self, other: "_Match") -> bool:
        """Whether two columns of numbers, with equal claims, give a sample different rows."""
        if self.key is not other.key or self.standing != other.standing or not self.key.is_numbers:
            return False
        is_matched = (self.rows != UNMATCHED) & (other.rows != UNMATCHED)
        return self.is_of_most and bool((self.rows != other.rows)[is_matched].any())


def _match_people(contents: Contents, sheet: Contents) -> _Match | None:
    """Where both files have a family and a name within it, a person is the pair."""
    ours, theirs = _people(contents), _people(sheet)
    if not (ours and theirs):
        return None
    # The name alone will do if it is distinctive, or if one file knows no families: it then has 0
    # for each, or the name again.
    are_distinct = all(len(set(names)) == len(names) for _, names in (ours, theirs))
    lacks_families = any(set(fids) == {"0"} or fids == iids for fids, iids in (ours, theirs))
    if are_distinct and (lacks_families or not any(map(str.isdigit, a_few(ours[1])))):
        return None
    key, sheet_key = (
        _Key(_PAIR, [*map(" ".join, zip(*each, strict=True))]) for each in (ours, theirs)
    )
    match = _Match(key, sheet_key, match_names(key.names, sheet_key.names, loosely=False))
    if match.n_matched < _MIN_MATCHES:
        raise InputError(
            f"No FID and IID of the data ({listed(key.names, 2)}) are in the sheet "
            f"({listed(sheet_key.names, 2)}); mend the sheet's FID, or delete that column."
        )
    return match


def _best_match(keys: list[_Key], sheet_keys: list[_Key], files: tuple[str, str]) -> _Match:
    def best_of(pairs: list[tuple[_Key, _Key]], *, loosely: bool) -> _Match:
        trials = [_Match(a, b, match_names(a.names, b.names, loosely=loosely)) for a, b in pairs]
        best = max(trials, key=_Match.merit)
        if rival := next(filter(best.contradicts, trials), None):
            raise InputError(
                f"The samples of '{files[0]}' are numbers that fit both '{best.sheet_key.title}' "
                f"and '{rival.sheet_key.title}' in '{files[1]}'; say which names them with "
                "--as COL=id."
            )
        return best

    if pairs := [(a, b) for a in keys for b in sheet_keys if not (a.counts_rows and b.counts_rows)]:
        # Loose matching is slow, so it is tried on every pair only where exact matching fails.
        exact = best_of(pairs, loosely=False)
        best = best_of([exact[:2]] if exact.is_convincing else pairs, loosely=True)
        if best.n_matched >= _MIN_MATCHES:
            return best
    ours = listed(keys[0].names, 2) if keys else "no names"
    theirs = listed(sheet_keys[0].names, 2) if sheet_keys else "no column of distinct names"
    raise InputError(
        f"No samples of '{files[0]}' ({ours}) are named in '{files[1]}' ({theirs}); give the sheet "
        "a column with the same sample names."
    )


def _require_one_row_each(sheet_key: _Key, matches: NDArray[np.intp], file: str) -> None:
    names = [trimmed(name) for name in sheet_key.names]
    tally = Counter(names)
    used = dict.fromkeys(names[row] for row in matches.tolist() if row != UNMATCHED)
    if repeated := [name for name in used if tally[name] > 1]:
        raise InputError(
            f"'{file}' has more than one row for {listed(repeated, 3)} in its column "
            f"'{sheet_key.title}'; leave one row for each sample."
        )


def _require_header(
    sheet_key: _Key, names: Sequence[str], matches: NDArray[np.intp], file: str
) -> None:
    """A first row of words passes for a header, until its key turns out to be a sample's name."""
    if sheet_key.title in names and matches[names.index(sheet_key.title)] == UNMATCHED:
        raise InputError(
            f"'{file}' starts with the sample '{sheet_key.title}'; add a first line that names "
            "its columns."
        )


def _match_notes(
    names: Sequence[str], sheet_key: _Key, matches: NDArray[np.intp], files: tuple[str, str]
) -> list[str]:
    pairs = list(zip(names, matches.tolist(), strict=True))
    found = [(name, sheet_key.names[row]) for name, row in pairs if row != UNMATCHED]
    opening = f"{len(found):,} samples were matched to '{sheet_key.title}' in '{files[1]}'"
    loose = next(((a, b) for a, b in found if trimmed(a) != trimmed(b)), None)
    notes = [f"{opening}, such as '{loose[0]}' to '{loose[1]}'." if loose else f"{opening}."]
    used = set(matches.tolist())
    alone = (
        [name for name, row in pairs if row == UNMATCHED],
        [name for row, name in enumerate(sheet_key.names) if row not in used],
    )
    for file, lonely in zip(files, alone, strict=True):
        if lonely:
            notes.append(f"Left out, as only in '{file}' ({len(lonely):,}): {listed(lonely)}.")
    return notes


def match_names(names: Sequence[str], known: Sequence[str], *, loosely: bool) -> NDArray[np.intp]:
    """For each name, the index of its first match among `known`, or `UNMATCHED`.

    Matching `loosely` also sees through case and the punctuation that R rewrites (`a-1` to `a.1`,
    `1a` to `X1a`), and finds a known name within a longer one, such as the path of a BAM file.
    A loose match must be the only one on both sides.
    """
    exact: dict[str, int] = {}
    for index, name in enumerate(known):
        exact.setdefault(trimmed(name), index)
    exact.pop("", None)
    matches = np.array([exact.get(trimmed(name), UNMATCHED) for name in names], np.intp)
    if loosely:
        for spellings in (_whole, _parts):
            _match_the_rest(names, known, matches, spellings)
    return matches


def _tokens(name: str) -> list[str]:
    return _TOKEN.findall(re.sub(r"^x(?=\d)", "", folded(name)))


def _whole(name: str) -> set[str]:
    return {" ".join(_tokens(name))}


def _parts(name: str) -> set[str]:
    """Every run of the name's last words that is distinctive enough to be a name itself."""
    tokens = _tokens(name)[-_MAX_TOKENS:]
    runs = (" ".join(tokens[i:j]) for j in range(len(tokens) + 1) for i in range(j))
    return {
        run for run in runs if len(run) >= _SHORTEST_PART or not (run.isdigit() or run.isalpha())
    }


def _match_the_rest(
    names: Sequence[str],
    known: Sequence[str],
    matches: NDArray[np.intp],
    spellings: Callable[[str], set[str]],
) -> None:
    unmatched = np.flatnonzero(matches == UNMATCHED).tolist()
    if not unmatched:
        return
    by_spelling = defaultdict(list)
    for index in sorted(set(range(len(known))).difference(matches.tolist())):
        by_spelling[" ".join(_tokens(known[index]))].append(index)
    by_spelling.pop("", None)
    claims = defaultdict(list)
    for place in unmatched if by_spelling else ():
        found = by_spelling.keys() & spellings(names[place])
        # "liver 1" is in "liver 1 b.bam", but "liver 1 b" is the better reading.
        widest = [s for s in found if not any(s != t and f" {s} " in f" {t} " for t in found)]
        if len(widest) == 1 and len(by_spelling[widest[0]]) == 1:
            claims[by_spelling[widest[0]][0]].append(place)
    for index, places in claims.items():
        if len({names[place] for place in places}) == 1:
            matches[places] = index
