"""The command as a process: signals, limits, closed streams, and failures that must show."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pleached import ResourceError
from pleached.api import analysis
from pleached.learners.learner import TrainingSet

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals and limits")
COMMAND = f"'{sys.executable}' -m pleached"


@pytest.fixture(autouse=True)
def _table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_table(200, "t.csv")


def write_table(n_rows, name):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(n_rows, 40)).round(3)).add_prefix(
        "x"
    )
    table.assign(y=np.where(table.x0 * table.x1 + table.x2 > 0, "a", "b")).to_csv(name, index=False)


def shell(line):
    return subprocess.run(["bash", "-c", line], capture_output=True, text=True, timeout=300)


@on_linux
@pytest.mark.parametrize("wait", [0, 0.3, 0.6, 1.2])
def test_ctrl_c_ends_the_command_wherever_it_is(wait):
    write_table(5000, "long.csv")
    process = subprocess.Popen(
        [
            sys.executable,
            "-m",
            "pleached",
            "compare",
            "long.csv",
            "--target",
            "y",
            "--repeats",
            "99",
        ],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        while "numpy" not in Path(f"/proc/{process.pid}/maps").read_text():
            time.sleep(0.01)
        time.sleep(wait)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    finally:
        process.kill()
    assert (process.returncode, sorted(os.listdir())) == (130, ["long.csv", "t.csv"])  # noqa: PTH208


@pytest.mark.parametrize("error", [SystemError, TypeError])
def test_a_fault_in_a_family_is_not_taken_for_its_failure(pleached_command, monkeypatch, error):
    def broken(*_):
        raise error

    monkeypatch.setattr(TrainingSet, "head", broken)
    with pytest.raises(error):
        pleached_command("compare", "t.csv", "--target", "y")


@pytest.mark.parametrize(
    "error", [ResourceError("The scheduler stopped answering."), MemoryError()]
)
def test_analyze_fails_if_the_machine_does(pleached_command, monkeypatch, error):
    def dies(*_, **__):
        raise error

    monkeypatch.setattr(analysis, "compare_models", dies)
    run = pleached_command("analyze", "t.csv", "--target", "y", "--max-order", 2)
    assert (run.code, run.out, run.err.count("\n")) == (2, "", 1)


@on_linux
@pytest.mark.parametrize("limit", ["-v 150000", "-v 1000000", "-d 300000"])
def test_too_few_addresses_get_one_sentence(limit):
    run = shell(f"ulimit {limit}; {COMMAND} interactions t.csv --target y --jobs 1")
    assert (run.returncode, run.stderr.count("\n")) == (2, 1)
    assert "raise the job's memory limit" in run.stderr


@on_linux
def test_a_limit_on_addresses_counts_as_the_free_memory():
    options = "--target y --jobs 1 --max-order 2 --json"
    assert json.loads(shell(f"ulimit -v 1600000; {COMMAND} interactions t.csv {options}").stdout)
    program = "from pleached.runtime.memory import free_memory; print(free_memory())"
    assert int(shell(f"ulimit -v 1600000; '{sys.executable}' -c '{program}'").stdout) < 1.6e9


@on_linux
@pytest.mark.parametrize("closing", [">&-", "2>&-", "--json >&-"])
def test_a_closed_stream_loses_no_result(closing):
    run = shell(f"{COMMAND} interactions t.csv --target y --max-order 2 {closing}")
    assert (run.returncode, "Traceback" in run.stderr) == (0, False)
    assert Path("t.pleached/report.html").is_file()
