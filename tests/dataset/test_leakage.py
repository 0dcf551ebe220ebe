import numpy as np
import pandas as pd
import pytest

from pleached.dataset.prepare import as_dataset

N = 300
RANDOM = np.random.default_rng(0)
NUMBER = RANDOM.lognormal(size=N)
GRADE = RANDOM.integers(0, 5, N)
CASE = GRADE % 2
NOISE = RANDOM.normal(size=N)


def is_set_aside(name, column, y):
    dataset = as_dataset(pd.DataFrame({"other": NOISE[::-1], name: column}), y)
    return [entry.reason for entry in dataset.set_aside] == ["restates the outcome"]


@pytest.mark.parametrize(
    ("name", "column", "y"),
    [
        ("x", NUMBER, NUMBER),
        ("x", -np.log(NUMBER), NUMBER),
        ("x", NUMBER.round(1), NUMBER),
        ("x", np.where(NOISE > 1, np.nan, 2 * NUMBER), NUMBER),
        ("x", np.where(NUMBER > 1, "high", "low"), NUMBER),
        ("x", 1 - CASE, CASE),
        ("x", np.where(CASE, "ill", "well"), CASE),
        ("x", np.array([7, 3, 9, 1, 5])[GRADE], GRADE),
        ("x", np.array(list("vwxyz"))[GRADE], CASE),
        ("has_disease", (GRADE > 0).astype(int), GRADE),
        ("response_score", NUMBER, NUMBER > 1),
    ],
)
def test_the_outcome_in_another_form_is_set_aside(name, column, y):
    assert is_set_aside(name, column, y)


@pytest.mark.parametrize(
    ("column", "y"),
    [
        (NUMBER + 0.01 * NOISE, NUMBER),
        (CASE, 100 * CASE + NOISE),
        (CASE, CASE * NUMBER),
        (np.where(np.arange(N) < 3, 1 - CASE, CASE), CASE),
        (NOISE, NOISE > 0),
        (GRADE % 3, GRADE % 3 == 2),
    ],
)
def test_a_strong_predictor_stays(column, y):
    assert not is_set_aside("x", column, y)


def test_a_perfect_separator_is_remarked_on():
    assert "separated perfectly by '0'" in as_dataset(NOISE, NOISE > 0).notes[0]


def test_chance_agreement_in_a_small_wide_table_is_no_restatement():
    X = np.random.default_rng(1).integers(0, 2, (8, 3000))
    dataset = as_dataset(X, [0, 1] * 4)
    assert all(entry.reason != "restates the outcome" for entry in dataset.set_aside)
