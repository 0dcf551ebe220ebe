"""`pleached analyze`."""

from dataclasses import asdict
from typing import Annotated

from typer import Option

from pleached.cli.commands.signature import MaxFeatures
from pleached.cli.data_options import DataFile, DataOptions
from pleached.cli.interaction_options import InteractionOptions
from pleached.cli.options import RunOptions

SECTIONS = ("interactions", "comparison", "signature")

Models = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="Compare only this family. Repeatable.", show_default="all"),
]


def command(
    path: DataFile,
    data: DataOptions,
    search: InteractionOptions,
    run: RunOptions,
    model: Models = None,
    max_features: MaxFeatures = None,
) -> None:
    """Everything that suits the data, in one report."""
    from pleached.api.analysis import analyze
    from pleached.cli.run import analyse_file

    analyse_file(
        path,
        data,
        run,
        lambda dataset, progress: analyze(
            dataset,
            models=model or None,
            max_features=max_features,
            random_state=run.seed,
            n_jobs=run.jobs,
            progress=progress,
            **asdict(search),
        ),
        SECTIONS,
    )
