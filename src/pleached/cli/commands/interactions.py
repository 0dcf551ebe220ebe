"""`pleached interactions`."""

from dataclasses import asdict

from pleached.cli.data_options import DataFile, DataOptions
from pleached.cli.interaction_options import InteractionOptions
from pleached.cli.options import RunOptions


def command(path: DataFile, data: DataOptions, search: InteractionOptions, run: RunOptions) -> None:
    """Find the groups of features that act together."""
    from pleached.api.interactions import find_interactions
    from pleached.cli.run import analyse_file

    analyse_file(
        path,
        data,
        run,
        lambda dataset, progress: find_interactions(
            dataset, **asdict(search), random_state=run.seed, n_jobs=run.jobs, progress=progress
        ),
        ["interactions"],
    )
