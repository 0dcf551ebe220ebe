"""`pleached report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pleached.cli.process import unwinding_on_interrupt


def command(
    path: Annotated[Path, Argument(metavar="RESULTS", help="A results.json, or its folder.")],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Output folder.", show_default="results.pleached")
    ] = None,
    force: Annotated[bool, Option("--force", help="Overwrite the results in --out.")] = False,
) -> None:
    """Draw the report again from stored results."""
    from pleached.cli.terminal import print_lines
    from pleached.report.folder import next_free_folder, write_folder
    from pleached.report.sections import PAGE, RESULTS
    from pleached.report.stored import redraw

    path = path / RESULTS if path.is_dir() else path
    folder = out or next_free_folder(path.name)
    contents = redraw(path)
    with unwinding_on_interrupt():
        write_folder(folder, contents, force=force)
    print_lines([f"Report: {folder / PAGE}"])
