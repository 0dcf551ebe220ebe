"""Synergy and antagonism in a drug screen."""

from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from hashlib import file_digest
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pleached.api.result import Result
from pleached.dataset.arrays import raw_table
from pleached.dataset.dataset import Dataset, Source
from pleached.dataset.declarations import as_missing
from pleached.dataset.labels import Names, from_cells
from pleached.dataset.missing import without_values
from pleached.dataset.prepare import as_names
from pleached.dataset.table import Column, Table
from pleached.readers.contents import Contents
from pleached.readers.request import Request
from pleached.report.document import Document
from pleached.report.synergy.tables import BLOCK_COLUMNS, block_rows, well_rows
from pleached.runtime.errors import InputError
from pleached.runtime.progress import Progress, silent
from pleached.runtime.run import Run
from pleached.synergy.analysis import Options, analyse_screen
from pleached.synergy.blocks import assemble
from pleached.synergy.columns import suggests_screen
from pleached.synergy.matrices import first_rows, holds_matrices, read_matrices
from pleached.synergy.results import BlockResult, LeftOutBlock
from pleached.synergy.screen import Screen, read_screen
from pleached.synergy.wells import gather_wells

if TYPE_CHECKING:
    import pandas as pd

# The wells of more blocks than this would make `results.json` slow to write and to open.
_N_SURFACES = 2_000
# The options of a search for interactions that mean the same for a screen.
_SHARED_OPTIONS = ("fdr", "max_order", "by", "missing")


@dataclass(frozen=True, eq=False, repr=False)
class SynergyResult(Result):
    """The blocks of a drug screen, ranked."""

    @property
    def blocks(self) -> list[BlockResult]:
        """The full record of every block, in the order of `table`."""
        return list(self.sections["synergy"].blocks)

    @property
    def findings(self) -> list[BlockResult]:
        """The confirmed blocks: synergy by its size, and then antagonism."""
        return [block for block in self.blocks if block.confirmed]

    @property
    def left_out(self) -> list[LeftOutBlock]:
        """The blocks that could not be scored, each with its `reason`."""
        return list(self.sections["synergy"].left_out)

    @property
    def table(self) -> "pd.DataFrame":
        """A row for each block, with the columns of `synergy.tsv`."""
        import pandas as pd

        table = pd.DataFrame(list(block_rows(self.document)), columns=list(BLOCK_COLUMNS))
        return table.astype({name: kind for name, kind in BLOCK_COLUMNS.items() if kind})

    @property
    def wells(self) -> "pd.DataFrame":
        """A row for each mixture, as in `wells.tsv`: those of the leading 2,000 blocks."""
        import pandas as pd

        return pd.DataFrame(list(well_rows(self.document)))


def find_synergy(
    table: Any,
    response: Hashable | None = None,
    *,
    reference: str = "bliss",
    fdr: float = 0.05,
    max_order: int = 4,
    by: Hashable | Sequence[Hashable] = (),
    drop: Hashable | Sequence[Hashable] = (),
    readout: str | None = None,
    untreated: float | None = None,
    missing: Any = None,
    n_jobs: int | None = None,
    progress: Progress = silent,
) -> SynergyResult:
    """Score every combination of drugs under four reference models, and confirm under one.

    Args:
        table: A DataFrame with a row for each reading, the path of a file, or a Dataset. It may
            have SynergyFinder's, DrugComb's or NCI-ALMANAC's columns, or a column of doses for
            each drug. A file may also hold SynergyFinder's dose matrices.
        response: The column of viability, inhibition or raw signal; by default its name decides.
        reference: The model that confirms: "bliss", "hsa", "loewe" or "zip".
        fdr: The false discovery rate over the whole screen.
        max_order: The most drugs in one combination.
        by: Further columns that tell blocks apart, beside drugs, cell line and plate.
        drop: Columns to leave out.
        readout: "viability" for anything that falls as the drugs act, or "inhibition"; by default
            the untreated wells decide.
        untreated: What untreated wells read, for a table that is normalised and lists none.
        missing: Values that stand for "missing", in any column.
        n_jobs: Cores to use; by default all. The answer does not depend on it.
        progress: Called with each stage's name and how far it is.
    """
    options = Options(
        str(reference).casefold(), fdr, max_order, readout and str(readout).casefold(), untreated
    )
    request = Request(by=as_names(by), drop=as_names(drop), missing=as_missing(missing))
    screen = _as_screen(table, response, request)
    found = analyse_screen(screen, options, Run(0, n_jobs, progress), n_surfaces=_N_SURFACES)
    if not found.blocks:
        raise _nothing_to_score(found.left_out)
    return SynergyResult(screen.dataset, asdict(options), {"synergy": found})


def _nothing_to_score(left_out: Sequence[LeftOutBlock]) -> InputError:
    if not left_out:
        return InputError("No row holds two drugs together; check the columns of doses.")
    first = left_out[0]
    advice = "give each block its untreated wells and each drug alone, and check the response"
    if "no untreated" in first.reason:
        advice = "add rows with every dose at 0, or say what they read, such as --untreated 100"
    return InputError(
        f"No block can be scored: block {first.block} ({' + '.join(map(str, first.drugs))}) is "
        f"left out because {first.reason}; {advice}."
    )


def _as_screen(given: Any, response: Hashable | None, request: Request) -> Screen:
    if isinstance(given, Screen):
        return given
    if isinstance(given, str | PathLike):
        target = None if response is None else str(response)
        return open_screen(Path(given).expanduser(), replace(request, target=target))
    by, source = list(request.by), None
    if isinstance(given, Dataset):
        response, source = given.outcome.name, given.source
        table = given.features.beside(raw_table(given.y.to_frame())[0])
        if given.strata is not None:
            table, by = table.beside(given.strata), [*by, *given.strata.names]
    else:
        table = raw_table(given, "The table")[0]
    if not table.n_rows:
        raise InputError("The table has no rows; give one row for each well.")
    table = without_values(table, request.missing, None)
    screen = read_screen(table, response=response, by=by, drop=request.drop)
    return replace(screen, dataset=replace(screen.dataset, source=source))


def open_wells(path: Path, request: Request) -> Contents:
    """A screen's file as a table with a row for each reading."""
    if holds_matrices(first_rows(path, request)):
        return read_matrices(path, request)
    return replace(request, transpose=False).open(path)


def open_screen(path: Path, request: Request) -> Screen:
    contents = open_wells(path, request)
    screen = read_screen(
        contents.table,
        response=request.target,
        by=request.by,
        drop=request.drop,
        decimal=contents.decimal,
    )
    with path.open("rb") as stream:
        source = Source(path.name, file_digest(stream, "sha256").hexdigest(), (path.resolve(),))
    notes = (*contents.notes, *screen.dataset.notes)
    return replace(screen, dataset=replace(screen.dataset, source=source, notes=notes))


def screen_in_file(path: Path, request: Request) -> Screen | None:
    """The file as a drug screen, if it plainly is one and the request asks for nothing else."""
    others = request.samples, request.covariates, request.group, request.keep, request.types
    if any(others) or request.task or request.positive is not None or request.transpose:
        return None
    head = first_rows(path, request)
    if holds_matrices(head):
        return open_screen(path, request)
    if any(suggests_screen(row, request.target) for row in head):
        with suppress(InputError):
            return _if_it_has_blocks(open_screen(path, request))
    return None


def screen_in_table(X: Any, y: Any, search: Mapping[str, Any]) -> Screen | None:
    """The same for the arguments of `analyze`: a DataFrame, with any outcome and blocks by name."""
    if any(value is not None for name, value in search.items() if name not in _SHARED_OPTIONS):
        return None
    by, missing = search.get("by"), as_missing(search.get("missing"))
    names = list(getattr(X, "columns", ()))
    given = [] if y is None else [y]
    given += by if isinstance(by, list | tuple) else [] if by is None else [by]
    are_names = all(isinstance(name, str) and Names(names).get(name) for name in given)
    if are_names and suggests_screen(names, y):
        with suppress(InputError):
            return _if_it_has_blocks(_as_screen(X, y, Request(by=as_names(by), missing=missing)))
    return None


def _if_it_has_blocks(screen: Screen) -> Screen | None:
    """Patients on two drugs have doses too, so a plain table must also be laid out in grids."""
    if screen.names_drugs:
        return screen
    blocks = assemble(screen, gather_wells(screen, None, None), lambda drugs: True).blocks
    return screen if any(min(block.n_mixed) > 1 for block in blocks) else None


def inspect_screen(screen: Screen) -> Document:
    """What `inspect` says of a screen, as plain values."""
    wells = gather_wells(screen, None, None)
    assembly = assemble(screen, wells, lambda drugs: True)
    cell_lines = screen.labels["cell_line"].levels if "cell_line" in screen.labels else ()
    return {
        "n_blocks": len(assembly.blocks),
        "n_left_out": len(assembly.left_out),
        "drugs": list(dict.fromkeys(str(drug.name) for drug in screen.drugs)),
        "cell_lines": list(cell_lines),
        "response": screen.dataset.outcome.name,
        "notes": [*screen.dataset.notes, *wells.notes],
    }


def matrices_as_dataset(path: Path, request: Request) -> Dataset | None:
    """A file of dose matrices, with a column for each drug and a level for each grid."""
    if not holds_matrices(first_rows(path, request)):
        return None
    screen = open_screen(path, request)
    names = [drug.name for drug in screen.drugs]
    doses = np.zeros((len(screen.doses), len(names) + 1))
    np.put_along_axis(doses, screen.slots, screen.doses, axis=1)
    is_distinct = len(set(names)) == len(names) and np.diff(screen.slots).all()
    table = Table.from_numbers(doses[:, :-1], list(map(Column, names)))
    blocks = screen.labels["block"]
    levels = from_cells("block", (blocks.levels[code] for code in blocks.codes))
    return replace(
        screen.dataset,
        features=table if is_distinct else screen.dataset.features,
        strata=Table.from_vectors([levels], len(doses)) if len(blocks.levels) > 1 else None,
    )
