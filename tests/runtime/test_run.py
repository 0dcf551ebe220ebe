import os
import threading
from itertools import count, islice

import pytest
from joblib import cpu_count, parallel_config

from pleached.runtime.errors import InputError
from pleached.runtime.run import count_at_once, run_each
from pleached.runtime.threads import count_workers


@pytest.mark.parametrize("n_jobs", [1, 3, None])
def test_answers_come_in_order(n_jobs):
    assert list(run_each(abs, range(0, -500, -1), n_jobs)) == list(range(500))


def test_pieces_run_side_by_side():
    meeting = threading.Barrier(3, timeout=30)
    assert sorted(run_each(lambda _: meeting.wait(), range(3), 3)) == [0, 1, 2]


def test_a_reader_that_stops_early_stops_the_work():
    assert list(islice(run_each(str, count(), 2), 3)) == ["0", "1", "2"]


def test_an_error_in_a_piece_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(run_each(lambda number: 1 / number, [2, 1, 0, 1], 2))


def test_a_chosen_joblib_backend_is_used():
    with parallel_config("loky"):
        assert os.getpid() not in set(run_each(lambda _: os.getpid(), range(2), 2))
    with parallel_config("sequential"):
        assert set(run_each(lambda _: threading.get_ident(), range(9), 2)) == {
            threading.get_ident()
        }


def test_counting_workers():
    assert count_workers(None) == count_workers(-1) == count_at_once(None) == cpu_count()
    assert (count_workers(5), count_workers(-10_000)) == (5, 1)
    with pytest.raises(InputError, match="cannot be 0"):
        run_each(str, [], 0)
