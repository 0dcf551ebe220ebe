import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from pleached.api.new_samples import from_file
from pleached.cli.app import execute
from pleached.dataset.schema import Schema
from pleached.readers.request import Request

# No deadline: a kernel's first call compiles it.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets."""
    if "PLEACHED_DATA" not in os.environ:
        pytest.skip("needs the public data sets: set PLEACHED_DATA to their folder")
    return Path(os.environ["PLEACHED_DATA"]).resolve()


@dataclass
class Run:
    code: int
    out: str
    err: str


@pytest.fixture
def pleached_command(tmp_path, monkeypatch, capsys):
    """Runs the command in this process, with a fresh working directory."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            execute([str(argument) for argument in arguments])
        return Run(stopped.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def read_like():
    """Reads a file of new samples as a dataset's own were read."""
    return lambda path, dataset: from_file(Path(path), Schema.of(dataset), Request(), [])
