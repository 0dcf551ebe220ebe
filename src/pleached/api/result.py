"""What every analysis returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pleached.report.document import Document, build_document
from pleached.report.folder import write_folder
from pleached.report.sections import chapters, describe_data, figures, files, summarise
from pleached.report.text import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The findings of one or more analyses of a dataset.

    Attributes:
        dataset: The `Dataset` as it was analysed; `None` for a model that was only applied.
        options: Every option, as used.
        sections: Each analysis's own frozen dataclass, under its key in `results.json`.
    """

    dataset: Any
    options: Mapping[str, Any]
    sections: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def document(self) -> Document:
        """What `results.json` holds."""
        return self._document()

    def _document(self) -> Document:
        return build_document(self.dataset, self.options, self.sections)

    def save(self, folder: str | Path, *, force: bool = False) -> Path:
        """Write what the command writes. A folder that holds files is refused unless `force`."""
        folder = Path(folder).expanduser()
        source = self.dataset and self.dataset.source
        inputs = source.paths if source else ()
        write_folder(folder, files(self.document), force=force, inputs=inputs)
        return folder

    def plot(self) -> list["Figure"]:
        """The report's figures in Matplotlib. Each one's label is the name of its SVG file."""
        from pleached.report.charts.pyplot import to_figure

        return [to_figure(each.chart, each.name) for each in figures(chapters(self.document))]

    def _repr_html_(self) -> str:
        from pleached.report.page.render import render_notebook

        return render_notebook(describe_data(self.document), summarise(self.document))

    def __repr__(self) -> str:
        lines = describe_data(self.document)
        for summary in summarise(self.document):
            rows = [summary.header, *summary.rows] if summary.header else summary.rows
            lines += ["", summary.title, *("  " + "   ".join(row) for row in rows)]
            lines += summary.remarks
        return "\n".join(map(printable, lines))
