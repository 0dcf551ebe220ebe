import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from pleached.dataset.outcome import Task
from pleached.dataset.prepare import as_dataset, as_table, as_table_like
from pleached.dataset.schema import Schema
from pleached.dataset.table import Kind
from pleached.runtime.errors import InputError

N = 120


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def frame(random):
    return pd.DataFrame({"a": random.normal(size=N), "b": random.normal(size=N)})


@pytest.fixture
def y(random):
    return random.normal(size=N)


def reasons(dataset):
    return {entry.column: entry.reason for entry in dataset.set_aside}


def test_an_array_keeps_its_values_and_its_column_numbers(random, y):
    X = random.normal(size=(N, 5))
    X[:, 1], X[:, 3] = 7, X[:, 0]
    before = X.copy()
    dataset = as_dataset(X, y)
    assert dataset.features.names == [0, 2, 4]
    assert reasons(dataset) == {"1": "constant", "3": "a duplicate of 0"}
    assert dataset.set_aside[1].copy_of == "0"
    np.testing.assert_array_equal(dataset.X, before[:, [0, 2, 4]])
    np.testing.assert_array_equal(X, before)
    assert as_dataset(X, y, keep=[3]).features.names == [0, 2, 3, 4]


def test_a_sparse_matrix_equals_its_dense_form(y):
    X = sparse.random(N, 6, density=0.4, format="csr", random_state=0)
    np.testing.assert_array_equal(as_dataset(X, y).X, X.toarray())


def test_pandas_types_keep_their_meaning():
    table = as_table(
        pd.DataFrame(
            {
                "grade": pd.Categorical(["low", "high", None], ["low", "mid", "high"], True),
                "site": pd.Categorical([30, 10, 20]),
                "flag": pd.array([True, None, False], "boolean"),
                "count": pd.array([5, None, 7], "Int64"),
                "text": pd.array(["y", "x", None], "string"),
                "typed": ["1.5", "2", "n/a"],
            }
        )
    )
    assert [(column.kind, column.levels) for column in table.columns] == [
        (Kind.ORDINAL, ("low", "high")),
        (Kind.NOMINAL, ("10", "20", "30")),
        (Kind.NOMINAL, ("False", "True")),
        (Kind.NUMERIC, ()),
        (Kind.NOMINAL, ("x", "y")),
        (Kind.NUMERIC, ()),
    ]
    nan = np.nan
    expected = [[0, 2, 1, 5, 1, 1.5], [1, 0, nan, nan, 0, 2], [nan, 1, 0, 7, nan, nan]]
    np.testing.assert_array_equal(table.values(), expected)


@pytest.mark.parametrize(
    "spellings",
    [("AA", "AG", "GG"), ("AA", "GA", "GG"), ("A/A", "G/A", "G/G"), ("A A", "A G", "G G")],
)
def test_letters_count_the_minor_allele_whatever_the_index(random, y, spellings):
    counts = random.binomial(2, 0.3, N).astype(float)
    letters = np.array(spellings, dtype=object)[counts.astype(int)]
    letters[3], letters[4], counts[3:5] = None, "--", np.nan
    frame = pd.DataFrame({"rs1": letters}, index=random.permutation(N))
    features = as_dataset(frame, y).features
    assert (features.columns[0].levels, features.columns[0].allele) == (("AA", "AG", "GG"), "G")
    assert features.genotypes.dtype == np.int8
    np.testing.assert_array_equal(features.column(0), counts)


def test_alleles_that_differ_by_case_are_not_merged():
    assert as_table(["AA", "Aa", "aa", "AA"]).column(0).tolist() == [0, 1, 2, 0]


def test_a_yes_or_no_is_a_genotype_only_in_a_panel(random):
    X = random.integers(0, 3, (N, 6), dtype=np.int8)
    X[:, 0] %= 2
    assert as_table(X[:, :2]).is_genotype.tolist() == [False, True]
    assert as_table(X).is_genotype.all()


def test_sequences_become_a_feature_for_each_position(random, y):
    letters = random.choice(list("ACGT"), (N, 12))
    dataset = as_dataset(pd.DataFrame({"dna": ["".join(row) for row in letters]}), y)
    assert dataset.features.names == [f"dna_{position}" for position in range(1, 13)]
    np.testing.assert_array_equal(dataset.X.astype(str), letters)


def test_words_of_one_length_are_not_sequences(random):
    assert as_table(random.choice(["EAST", "WEST"], N)).columns[0].levels == ("EAST", "WEST")


def test_identifiers_splits_and_dates_are_set_aside(frame, random, y):
    frame["name"] = [f"s{row}" for row in range(N)]
    frame["n"] = random.permutation(N) + 5001
    frame["RecordID"] = random.choice(10**6, N, replace=False)
    frame["split"] = random.choice(["train", "Test"], N)
    frame["seen"] = pd.date_range("2020-01-01", periods=N)
    frame["typed"] = frame["seen"].dt.strftime("%d/%m/%Y")
    frame["visit_date"] = 44_000 + random.integers(0, 300, N)
    frame["lipid"] = random.choice(10**6, N, replace=False)
    dataset = as_dataset(frame, y)
    assert dataset.features.names == ["a", "b", "lipid"]
    assert dataset.units is None
    assert as_dataset(frame, y, keep="seen").X["seen"].iloc[0] == 18_262
    with pytest.raises(InputError, match="YYYY-MM-DD"):
        as_dataset(frame, y, keep="typed")


@pytest.mark.parametrize("name", ["patient", "SubjectID", "who"])
def test_an_identifier_that_repeats_is_the_unit(frame, y, name):
    frame[name] = [f"p{row // 3:02}" for row in range(N)]
    dataset = as_dataset(frame, y)
    np.testing.assert_array_equal(dataset.units, np.arange(N) // 3)
    assert f"'{name}' count as one unit (40 units)" in dataset.notes[0]
    assert as_dataset(frame, y, keep=[name]).units is None


def test_a_category_with_many_levels_is_a_feature(frame, y):
    frame["county"] = [f"c{row % 20}" for row in range(N)]
    frame["index"] = 100 + np.arange(N) // 2
    frame["year"] = 1900 + np.arange(N)
    frame["patient_age"] = 20 + np.arange(N) // 3
    dataset = as_dataset(frame, y)
    assert dataset.units is None
    assert not dataset.set_aside


def test_labels_that_differ_by_case_or_spaces_are_one(frame):
    dataset = as_dataset(frame, ["Case", "control", "case ", "Case", " Control", "control"] * 20)
    assert dataset.outcome.classes == ("control", "Case")
    assert "only by case or spaces" in dataset.notes[0]


def test_a_few_words_among_numbers_leave_them_numbers(frame, y):
    expected = frame["a"].to_numpy(copy=True)
    expected[:3] = 0.1, np.nan, np.nan
    frame["a"] = ["<0.1", "n.d.", "clotted", *map(repr, expected[3:].tolist())]
    dataset = as_dataset(frame, y)
    np.testing.assert_array_equal(dataset.X["a"], expected)
    assert all(word in " ".join(dataset.notes) for word in ("<0.1", "n.d.", "clotted"))


def test_a_top_code_is_its_limit_but_grades_stay_labels():
    table = as_table({"children": ["0", "1", "2", "3+"] * 9, "stain": ["0", "1+", "2+", "3+"] * 9})
    assert table.column(0).tolist() == [0, 1, 2, 3] * 9
    assert table.columns[1].kind is Kind.NOMINAL


@pytest.mark.parametrize("no_call", ["0/0", "??", "No Call", "Undetermined"])
def test_a_failed_call_is_missing(no_call):
    table = as_table({"rs1": ["A/A", "A/A", "A/G", "G/G", no_call]})
    assert table.genotypes[:, 0].tolist() == [0, 0, 1, 2, -1]


@pytest.mark.parametrize(
    "dtype", ["datetime64[ns]", "timestamp[ns][pyarrow]", "datetime64[ns, UTC]"]
)
def test_moments_of_any_type_are_days(dtype):
    moments = pd.Series([0, 36 * 3600 * 10**9]).astype(dtype)
    assert as_table(pd.DataFrame({"seen": moments})).column(0).tolist() == [0, 1.5]


def test_anndata_gives_its_values_and_names(frame, y):
    dataset = as_dataset(anndata.AnnData(frame.rename(index=str)), y)
    pd.testing.assert_frame_equal(dataset.X, frame)


def test_a_shared_unit_is_taken_off():
    assert as_table([f"{kg}.5 kg" for kg in range(50)]).column(0).tolist() == [*np.arange(50) + 0.5]


def test_a_record_array_keeps_its_names(frame):
    assert as_table(frame.to_records(index=False)).names == ["a", "b"]


def test_chromosomes_stay_labels():
    assert as_table([*map(str, range(1, 23)), "X", "Y"] * 3).is_nominal[0]


def test_a_code_for_missing_is_not_a_measurement(frame, y):
    frame["a"] = frame["a"].abs()
    frame.loc[:4, ["a", "b"]] = -999
    assert as_dataset(frame, y).X.isna().sum().tolist() == [5, 5]


def test_rows_without_an_outcome_are_dropped_and_counted(frame, y):
    y[[0, 5]] = np.nan
    dataset = as_dataset(frame, y, units=np.arange(N) // 2, covariates=np.arange(N) % 7)
    np.testing.assert_array_equal(dataset.X, frame.drop(index=[0, 5]))
    assert len(dataset.units) == dataset.covariates.n_rows == N - 2
    assert "2 of 120" in dataset.notes[0]


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        ([True, False], (False, True)),
        ([-1, 1], (-1, 1)),
        ([0.0, 1.0, 2.0], (0, 1, 2)),
        (["2", "1"], ("1", "2")),
        ([1, 5, 25], ()),
    ],
)
def test_classes_are_the_users_own_labels(frame, labels, classes):
    y = labels * (N // len(labels))
    dataset = as_dataset(frame, y)
    assert dataset.outcome.classes == classes
    assert dataset.y.tolist() == y


def test_an_outcome_of_codes_says_how_it_was_read(frame):
    classes = as_dataset(frame, np.arange(N) % 5)
    number = as_dataset(classes, task="regression")
    assert "read as classes" in classes.notes[0]
    assert number.outcome.task is Task.REGRESSION
    assert number.notes == as_dataset(frame, np.arange(N) % 5, task="regression").notes
    np.testing.assert_array_equal(number.y, np.arange(N) % 5)


def test_counts_are_a_number(random):
    dataset = as_dataset(random.normal(size=(2000, 2)), random.poisson(1.0, 2000))
    assert dataset.outcome.task is Task.REGRESSION


def test_roles_can_name_columns(frame, y):
    frame = frame.assign(y=y, age=y[::-1], cage=np.arange(N) // 4, block=np.arange(N) // 60)
    frame["drug"] = frame["block"].map({0: "x", 1: "z"})
    dataset = as_dataset(frame, "y", covariates=["age"], units="cage", by="block")
    assert (dataset.features.names, dataset.covariates.names) == (["a", "b"], ["age"])
    assert dataset.strata.columns[0].levels == ("0", "1")
    assert reasons(dataset) == {"drug": "constant within each level of block"}


def test_a_labelled_outcome_is_matched_by_its_index(frame, y):
    frame.index = [f"s{row}" for row in range(N)]
    np.testing.assert_array_equal(as_dataset(frame, pd.Series(y, frame.index)[::-1]).y, y)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[1.0], [2.0]], [1, 1], "only one value"),
        ([[1.0], [2.0]], [np.nan, np.nan], "missing in every row"),
        ([[1.0], [np.inf]], [0, 1], "column '0' has an infinite value in row 2"),
        ([[1.0], [2.0]], [0, np.inf], "'y' has an infinite value"),
        ([[1.0], [2.0]], [0, 1, 0], "X has 2 rows but y has 3"),
        ([[1.0], [2.0, 3.0]], [0, 1], "differ in length"),
        ([[1.0], [1.0]], [0, 1], "No feature is left"),
        ([[1.0], [2.0]], [[0, 1], [1, 0]], "one column"),
        (np.zeros((2, 2, 2)), [0, 1], "3 dimensions"),
        (np.zeros((0, 2)), [], "no rows"),
        (np.zeros((2, 0)), [0, 1], "no features"),
        ({"weight": [1, 2], "b": [0, 1]}, "wieght", "did you mean 'weight'"),
    ],
)
def test_bad_input_gets_one_sentence(X, y, message):
    with pytest.raises(InputError, match=message):
        as_dataset(X, y)


def test_new_rows_are_coded_as_the_old(frame, random, y):
    frame["site"] = random.choice(["north", "south", "west"], N)
    frame["rs1"] = random.choice(["AA", "AG", "GG"], N, p=[0.6, 0.3, 0.1])
    features = as_dataset(frame, y).features
    new = pd.DataFrame({"rs1": ["GG", "G/A"], "site": ["West", "east"], "B ": 1, "a": ["2", "?"]})
    expected = [[2, 1, 2, 2], [np.nan, 1, np.nan, 1]]
    np.testing.assert_array_equal(as_table_like(new, Schema.of_table(features)).values(), expected)
    with pytest.raises(InputError, match=r"lacks 1 of the columns .* \('site'\)"):
        as_table_like(new.drop(columns="site"), Schema.of_table(features))


@pytest.mark.parametrize("classes", [("Control", "Case"), ("normal", "cancer"), ("no", "yes")])
def test_the_class_of_reference_comes_first(frame, classes):
    labels = np.resize(classes[::-1], N)
    outcome = as_dataset(frame, labels).outcome
    assert outcome.classes == classes
    assert list(np.array(classes)[outcome.values]) == list(labels)
