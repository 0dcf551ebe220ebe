"""`pleached compare`."""

from pleached.cli.comparison_options import ComparisonOptions
from pleached.cli.data_options import DataFile, DataOptions
from pleached.cli.options import RunOptions


def command(path: DataFile, data: DataOptions, run: RunOptions, options: ComparisonOptions) -> None:
    """The classifiers' error, honestly estimated."""
    from pleached.cli.run import analyse_file

    analyse_file(
        path,
        data,
        run,
        lambda dataset, progress: options.compare(dataset, run, progress),
        ["comparison"],
    )
