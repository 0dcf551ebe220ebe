"""Codes and words for "missing" are found, and values that a file tells apart stay apart."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pleached import InputError, find_interactions, read
from pleached.dataset.prepare import as_dataset, as_table

N = 300
RANDOM = np.random.default_rng(1)
COLUMNS = {
    "z": RANDOM.normal(size=N).round(3),
    "age": RANDOM.integers(20, 80, N).astype(float),
    "rating": RANDOM.integers(1, 6, N).astype(float),
    "income": RANDOM.lognormal(10, 1, N).round(),
    "copies": RANDOM.integers(0, 3, N).astype(float),
}


@pytest.mark.parametrize(
    ("name", "codes"),
    [
        ("z", [-999]),
        ("z", [999]),
        ("z", [-99.9]),
        ("z", [-999, 999]),
        ("z", [-32768]),
        ("z", [1e30]),
        ("age", [-1]),
        ("age", [777, 888, 999]),
        ("rating", [9]),
        ("rating", [-9, -8]),
        ("income", [-99]),
        ("copies", [-9]),
    ],
)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_repeated_code_is_missing_in_a_feature_and_in_the_outcome(noise, name, codes, dtype):
    coded, is_coded = COLUMNS[name].astype(dtype), np.arange(N) < 12
    coded[is_coded] = np.resize(codes, 12)
    dataset = as_dataset(noise(N).assign(x=coded).astype(dtype), COLUMNS["z"][::-1])
    np.testing.assert_array_equal(dataset.X["x"].isna(), is_coded)
    assert "--as COL=number" in dataset.notes[0]
    assert as_dataset(noise(N), coded).n_samples == N - 12


@pytest.mark.parametrize(
    "values",
    [
        [0, 0.1, 1, 10, 100, 1000],
        [0, 11, 33, 99],
        [0, 1, 3, 9],
        [-1, 0, 1, 2],
        [0, 999],
        np.r_[np.zeros(30), np.linspace(135, 145, 60)],
        np.minimum(np.linspace(20, 120, 100).round(), 99),
        np.log2(np.arange(60) // 2 + 0.5),
    ],
)
def test_doses_caps_and_floors_are_no_codes(values):
    column = np.resize(values, N).astype(float)
    np.testing.assert_array_equal(as_table(column).column(0), column)


@given(st.integers(0, 999), st.sampled_from([8, 40, 200]))
def test_a_matrix_of_whole_measurements_has_no_code(seed, n_rows):
    rng = np.random.default_rng(seed)
    matrix = rng.normal(rng.lognormal(4, 1, 400), 40, (n_rows, 400)).round()
    assert not np.isnan(as_table(matrix).values()).any()


def test_a_code_beyond_doubt_in_one_column_holds_once_in_another(noise):
    table = noise(N).assign(a=COLUMNS["rating"], b=COLUMNS["rating"][::-1])
    table.loc[:9, "a"] = table.loc[0, "b"] = 9
    assert as_dataset(table, COLUMNS["z"]).X.isna().sum()[["a", "b"]].tolist() == [10, 1]


def test_a_coded_outcome_does_not_hide_a_pair(noise, rng):
    X = noise(N)
    y = (2 * X.m0 * X.m1 + rng.normal(size=N)).round(2)
    y[:10] = -999
    assert find_interactions(X, y).groups == [("m0", "m1")]


@pytest.mark.parametrize(
    "words", [("[Not Available]", "[Not Evaluated]"), ("Unknown", "not reported"), ("--", "<void>")]
)
def test_words_for_no_answer_are_no_class(noise, saved, words):
    y = [*words, *["Positive", "Negative"] * 4] * 10
    dataset = read(saved(noise(100).assign(y=y)), "y")
    assert (dataset.outcome.classes, dataset.n_samples) == (("Negative", "Positive"), 80)
    assert words[0] in dataset.notes[0]


@pytest.mark.parametrize("classes", [("+", "++", "-"), ("detected", "not detected", "weak")])
def test_a_negative_answer_is_a_class(noise, classes):
    assert as_dataset(noise(90), [*classes] * 30).outcome.classes == classes


@pytest.mark.parametrize(
    "levels",
    [
        ("<65", ">=65"),
        ("AB", "BA"),
        ("yes", ""),
        ("NA", "EU"),
        ("NA", "EU", "AS"),
        ("≤5", ">5"),
        ("<5", "5", ">5"),
        ("GA", "NC"),
        ("A", "a"),
        ("1", ""),
        ("none", "10"),
    ],
)
def test_values_that_a_file_tells_apart_stay_apart(noise, saved, rng, levels):
    codes = np.arange(N) % len(levels)
    X = noise(N).assign(g=np.array(levels)[codes])
    dataset = read(saved(X.assign(y=2 * (codes == 0) * X.m0 + rng.normal(size=N))), "y")
    assert (pd.crosstab(dataset.X.g, codes) > 0).to_numpy().sum(axis=0).tolist() == [1] * len(
        levels
    )
    assert dataset.X.g.nunique() == len(levels)
    assert find_interactions(dataset).groups == [("m0", "g")]


def test_a_bound_stays_apart_from_its_limit():
    assert as_table(["<5", "5", "6", "7", "8", "8+"]).column(0).tolist() == [4.5, 5, 6, 7, 8, 8.5]


def test_na_among_abbreviations_in_an_outcome_must_be_settled(noise, saved):
    table = noise(90).assign(y=["NA", "EU", "AS"] * 30)
    with pytest.raises(InputError, match="--missing NA or --as y=label"):
        read(saved(table), "y")
    assert read(saved(table), "y", types={"y": "label"}).outcome.classes == ("AS", "EU", "NA")
    assert read(saved(table), "y", missing="NA").n_samples == 60
    table.loc[0, "m0"] = np.nan
    assert read(saved(table, na_rep="NA"), "y").n_samples == 60
