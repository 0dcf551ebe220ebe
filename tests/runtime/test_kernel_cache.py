"""The cache is tried on a copy of the package, to which a kernel of three files is added."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pleached

FILES = {
    "constant.py": "OFFSET = 1\n",
    "helper.py": "from pleached.constant import OFFSET\nfrom pleached.runtime.jit import step\n"
    "@step\ndef shifted(x):\n    return x + OFFSET\n",
    "entry.py": "from pleached import (\n    helper,\n)\nfrom pleached.runtime.jit import kernel\n"
    "@kernel\ndef answer(x):\n    return helper.shifted(x)\n",
}
PROGRAM = "from pleached.entry import answer; print(answer(10), len(answer.stats.cache_hits))"


@pytest.fixture
def package(tmp_path):
    copy, source = tmp_path / "site/pleached", Path(pleached.__file__).parent
    shutil.copytree(
        source / "runtime", copy / "runtime", ignore=shutil.ignore_patterns("__pycache__")
    )
    for name, text in (FILES | {"__init__.py": ""}).items():
        (copy / name).write_text(text)
    return copy


def run(package, **settings):
    """The kernel's answer, and whether it came from the cache."""
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= {
        "PYTHONPATH": str(package.parent),
        "XDG_CACHE_HOME": str(package.parent / "home"),
    }
    command = [sys.executable, "-B", "-c", PROGRAM]
    answer, n_hits = subprocess.check_output(command, env=environment | settings).split()
    return int(answer), bool(int(n_hits))


@pytest.mark.parametrize(
    ("file", "old", "new"), [("helper.py", "x +", "x + 1 +"), ("constant.py", "1", "2")]
)
def test_a_change_to_anything_that_a_kernel_uses_compiles_it_again(package, file, old, new):
    assert [run(package), run(package)] == [(11, False), (11, True)]
    (package / file).write_text(FILES[file].replace(old, new))
    assert run(package) == (12, False)


def test_a_damaged_file_is_compiled_again(package):
    run(package)
    for path in package.rglob("*.kernel"):
        path.write_bytes(path.read_bytes()[:100])
    assert [run(package), run(package)] == [(11, False), (11, True)]


def test_it_runs_with_nowhere_to_write_and_else_uses_the_users_cache(package):
    (package / "__pycache__").touch()  # no folder can be made here, even by root
    nowhere = str(package / "__pycache__/below")
    for settings in ({"XDG_CACHE_HOME": nowhere, "HOME": nowhere}, {"NUMBA_CACHE_DIR": nowhere}):
        assert run(package, **settings) == (11, False)
    if sys.platform == "linux":
        assert [run(package), run(package)] == [(11, False), (11, True)]


def test_after_compile_an_analysis_compiles_nothing(pleached_command, tmp_path):
    done = pleached_command("compile")
    assert (done.code, done.out.startswith("Compiled")) == (0, True)
    demo = subprocess.run(
        [sys.executable, "-m", "pleached", "demo", "--seed", "3"], capture_output=True
    )
    assert (demo.returncode, demo.stderr) == (0, b"")


def test_compile_needs_a_folder(pleached_command, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "file"))
    run = pleached_command("compile")
    assert (run.code, "set NUMBA_CACHE_DIR" in run.err) == (2, True)
