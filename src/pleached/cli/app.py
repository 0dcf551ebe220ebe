"""The `pleached` command."""

import sys
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, NoReturn

import typer

from pleached import __version__
from pleached.cli.commands import COMMANDS
from pleached.cli.options import with_option_groups
from pleached.runtime.errors import InputError

NO_ANSWER = 2

# Each of these says what is analysed, so letting the last one win would change the question.
_GIVEN_ONCE = frozenset(
    {"--target", "--group", "--positive", "--samples", "--sheet"}
    | {"--exposure", "--candidates", "--feature-sets"}
    | {"--metric", "--threshold", "--save-model"}
)


def execute(arguments: list[str]) -> None:
    """Run a command. Bad input, or a machine that cannot do the job, ends in one sentence."""
    # Setting up the options of every command would take longer than some commands do.
    named = [name for name in arguments[:1] if name in COMMANDS]
    try:
        _require_given_once(arguments)
        build_app(named or COMMANDS)(arguments, prog_name="pleached")
    except (InputError, OSError) as error:
        _fail(str(error))
    except MemoryError:
        _fail("The memory ran out; give fewer rows or columns, a smaller --jobs, or more memory.")


def _fail(sentence: str) -> NoReturn:
    from pleached.report.text import printable

    print(f"Error: {printable(sentence)}", file=sys.stderr)
    sys.exit(NO_ANSWER)


def _require_given_once(arguments: list[str]) -> None:
    for option, count in Counter(word.partition("=")[0] for word in arguments).items():
        if count > 1 and option in _GIVEN_ONCE:
            raise InputError(
                f"{option} is given {count} times but takes one value; run the command once for "
                "each."
            )


def build_app(names: Iterable[str]) -> typer.Typer:
    app = typer.Typer(callback=_describe, no_args_is_help=True, pretty_exceptions_enable=False)
    for name in names:
        app.command(name)(with_option_groups(COMMANDS[name]))
    return app


def _show_version(asked: bool) -> None:
    if asked:
        print(f"pleached {__version__}")
        raise typer.Exit


def _describe(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Which features act together, how well the outcome can be predicted, and by how few."""
