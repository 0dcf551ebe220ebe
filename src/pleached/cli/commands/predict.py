"""`pleached predict`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from pleached.cli.comparison_options import ComparisonOptions
from pleached.cli.data_options import DataOptions
from pleached.cli.options import RunOptions
from pleached.runtime.progress import Progress

if TYPE_CHECKING:
    from pleached.api.result import Result
    from pleached.dataset.dataset import Dataset


def command(
    train: Annotated[Path, Argument(metavar="TRAIN", help="Samples whose class is known.")],
    new: Annotated[Path, Argument(metavar="NEW", help="Samples to classify.")],
    data: DataOptions,
    run: RunOptions,
    options: ComparisonOptions,
) -> None:
    """Fit the best classifier on one file and predict another, columns matched by name."""
    from pleached.cli.run import analyse_file

    def predict(dataset: "Dataset", progress: Progress) -> "Result":
        # Read first, so that a missing column is reported before the long part.
        progress(f"Reading {new.name}")
        samples = data.read_like(new, dataset)
        result = options.compare(dataset, run, progress)
        progress("Predicting")
        return result.with_predictions(samples.table, samples.names, samples.notes)

    analyse_file(train, data, run, predict, ["comparison", "predictions"], [new])
