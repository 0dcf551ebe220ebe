"""Where the process starts."""

import sys

from pleached.cli.process import prepare_process


def main() -> None:
    """The process is prepared before anything slow is imported, so that Ctrl-C is clean at once."""
    prepare_process()
    from pleached.cli.app import execute

    execute(sys.argv[1:])
