import numpy as np
import pytest

from pleached import InputError, find_interactions
from pleached.cli.terminal import progress_display
from pleached.interactions.scan import scanner
from pleached.interactions.scan.scanner import Scan


@pytest.fixture
def table(monkeypatch):
    monkeypatch.setattr(scanner, "_WORTH_TIMING", 0)
    rng = np.random.default_rng(0)
    return rng.binomial(2, 0.4, (200, 100)), rng.normal(size=200)


@pytest.mark.parametrize("quiet", [False, True])
def test_a_long_job_says_its_time_once_even_to_a_log(table, monkeypatch, capsys, quiet):
    monkeypatch.setattr(Scan, "seconds_for", lambda *_: 3600.0)
    with progress_display(quiet=quiet) as progress:
        find_interactions(*table, max_order=2, n_jobs=4, progress=progress)
    expected = "Scanning all 4,950 pairs takes about 15 minutes on 4 cores.\n"
    assert capsys.readouterr().err == ("" if quiet else expected)


def test_an_endless_job_is_refused_but_an_exposure_is_not(table, monkeypatch):
    monkeypatch.setattr(Scan, "seconds_for", lambda *_: 1e7)
    with pytest.raises(InputError, match="about 116 days on 1 core, and the limit is 30 days"):
        find_interactions(*table, n_jobs=1)
    assert find_interactions(*table, n_jobs=1, exposure=3).not_tested is None


@pytest.mark.parametrize("noise", [0, 0.1])
def test_timing_a_sample_leaves_the_result_as_it_is(table, monkeypatch, noise):
    X, y = table
    X = X + noise * np.random.default_rng(1).normal(size=X.shape)
    timed = find_interactions(X, y, max_order=2).document
    monkeypatch.setattr(scanner, "_WORTH_TIMING", np.inf)
    assert timed == find_interactions(X, y, max_order=2).document


@pytest.mark.parametrize(
    ("seconds", "words"), [(12.4, "12 seconds"), (119, "119 seconds"), (7200, "2 hours")]
)
def test_times_in_words(seconds, words):
    assert scanner.in_words(seconds) == words
