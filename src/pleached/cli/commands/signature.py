"""`pleached signature`."""

from typing import Annotated

from typer import Option

from pleached.cli.data_options import DataFile, DataOptions
from pleached.cli.options import RunOptions

MaxFeatures = Annotated[
    int | None,
    Option(min=1, help="The longest signature allowed.", show_default="50 weights a rule"),
]


def command(
    path: DataFile, data: DataOptions, run: RunOptions, max_features: MaxFeatures = None
) -> None:
    """The few features that separate the classes."""
    from pleached.api.signature import find_signature
    from pleached.cli.run import analyse_file

    analyse_file(
        path,
        data,
        run,
        lambda dataset, progress: find_signature(
            dataset,
            max_features=max_features,
            random_state=run.seed,
            n_jobs=run.jobs,
            progress=progress,
        ),
        ["signature"],
    )
