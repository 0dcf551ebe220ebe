"""`pleached inspect`."""

import shlex
import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

from typer import Option

from pleached.cli.data_options import DataFile, DataOptions


def command(
    path: DataFile,
    data: DataOptions,
    json: Annotated[bool, Option("--json", help="Print the same facts as JSON.")] = False,
) -> None:
    """Show how a file is read: orientation, column types, missing values, likely outcomes."""
    from pleached.api.inspection import inspect_file
    from pleached.cli.terminal import print_lines, print_summary
    from pleached.report.document import to_json
    from pleached.report.inspection import describe_file, summarise

    found = inspect_file(path, data.request())
    if found["likely_outcomes"]:
        data = replace(data, target=found["likely_outcomes"][0])
    else:
        # A CLS file matches by position, so it is suggested and never taken unasked.
        labels = sorted(path.parent.glob("*.cls")) if found["format"].startswith("GCT") else []
        sheet = data.samples or (labels[0] if len(labels) == 1 else Path("SHEET"))
        data = replace(data, target=None if sheet in labels else "COLUMN", samples=sheet)
    found["next"] = _command_line(path, data)
    if json:
        sys.stdout.buffer.write(to_json(found).encode())
        return
    print_lines(describe_file(found))
    for summary in summarise(found):
        print_summary(summary)
    print_lines(["", f"Next: {found['next']}"])


def _command_line(path: Path, data: DataOptions) -> str:
    """The command that analyses the file with these options, quoted for a shell."""
    words = ["pleached", "analyze", f"./{path}" if str(path).startswith("-") else str(path)]
    for name, value in asdict(data).items():
        option = "as" if name == "types" else name.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{option}" if value else f"--no-{option}")
        elif value is not None:
            for item in value if isinstance(value, list) else [value]:
                words += [f"--{option}", str(item)]
    return shlex.join(words)
