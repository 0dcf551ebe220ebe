"""DataSets (GDS) of NCBI's Gene Expression Omnibus, in its SOFT format."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from pleached.dataset.labels import from_cells
from pleached.readers.builder import TableBuilder
from pleached.readers.contents import Contents, TextOptions
from pleached.readers.matrix import transposed
from pleached.readers.streams import Lines, bad_line, damaged, lines_of
from pleached.runtime.errors import InputError

_FORMAT = "GEO DataSet"
_BEGIN, _END = "!dataset_table_begin", "!dataset_table_end"


def read(path: Path, options: TextOptions) -> Contents:
    with lines_of(path, options.encoding) as lines:
        facts = _subsets(lines)
        header = next(iter(lines), "").rstrip("\n").split("\t")
        # The full form goes on with columns that describe the probes.
        places = [0, *(index for index, name in enumerate(header) if name.startswith("GSM"))]
        if len(places) < 2:
            raise damaged(path.name, _FORMAT)
        names = [header[place] for place in places]
        builder = TableBuilder(names, path.name, ".", text=[0])
        builder.add_rows([cells[place] for place in places] for cells in _rows(lines, places[-1]))
    if not builder.n_rows:
        raise damaged(path.name, _FORMAT)
    return Contents(
        _FORMAT,
        transposed(builder.finish(), range(1, len(names)), path.name, "."),
        names[1:],
        tuple(from_cells(kind, map(known.get, names[1:])) for kind, known in facts.items()),
        decimal=".",
        features_in_rows=True,
    )


def _subsets(lines: Lines) -> dict[str, dict[str, str]]:
    """Each sample's description under each type of subset, reading up to the table."""
    entities: list[dict[str, str]] = [{}]
    for line in lines:
        label, _, value = (part.strip() for part in line.partition("="))
        label = label.lower()
        if label in ("^series", "^platform", "^sample"):
            raise InputError(
                f"'{lines.name}' is the SOFT file of a series or a platform; give the series "
                "matrix from the same page of GEO."
            )
        if label == _BEGIN:
            facts: dict[str, dict[str, str]] = defaultdict(dict)
            for entity in entities:
                for sample in filter(None, entity.get("!subset_sample_id", "").split(",")):
                    known = facts[entity.get("!subset_type", "subset")]
                    known[sample.strip()] = entity.get("!subset_description", "")
            return facts
        if label.startswith("^"):
            entities.append({})
        entities[-1][label] = value
    raise damaged(lines.name, _FORMAT)


def _rows(lines: Lines, last_needed: int) -> Iterator[list[str]]:
    for line in lines:
        if line.lower().startswith(_END):
            return
        if len(cells := line.rstrip("\n").split("\t")) > last_needed:
            yield cells
        elif line.strip():
            raise bad_line(lines.name, lines.n_read, "does not have a value for each sample")
    raise damaged(lines.name, _FORMAT)
