"""Options that several commands share, declared once as dataclasses."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from pleached.cli.process import fit_libraries


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command take a dataclass as a parameter; Typer sees that dataclass's fields.

    The libraries are fitted to the options before the command imports any of them.
    """
    parameters = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: parameter.annotation
        for name, parameter in parameters.items()
        if is_dataclass(parameter.annotation)
    }
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}
    flat = [
        member.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, parameter in parameters.items()
        for member in (members[name].values() if name in groups else [parameter])
    ]

    @wraps(command)
    def regrouped(**values: Any) -> None:
        grouped = {
            name: group(**{member: values.pop(member) for member in members[name]})
            for name, group in groups.items()
        }
        fit_libraries(grouped["run"].jobs if "run" in grouped else None)
        command(**values, **grouped)

    regrouped.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    regrouped.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return regrouped


def _running(*names: str, **settings: Any) -> Any:
    return Option(*names, rich_help_panel="Running and output", **settings)


@dataclass(frozen=True)
class RunOptions:
    seed: Annotated[int, _running(min=0, max=2**32 - 1, help="Seeds every random choice.")] = 0
    jobs: Annotated[int | None, _running(help="Cores to use.", show_default="all")] = None
    scheduler: Annotated[
        str | None, _running(metavar="ADDRESS", help="Run on the Dask cluster at this address.")
    ] = None
    out: Annotated[
        Path | None, _running(metavar="DIR", help="Output folder.", show_default="NAME.pleached")
    ] = None
    force: Annotated[bool, _running("--force", help="Overwrite the results in --out.")] = False
    json: Annotated[bool, _running("--json", help="Print results.json and nothing else.")] = False
    quiet: Annotated[bool, _running("--quiet", help="Print no summary and no progress.")] = False
