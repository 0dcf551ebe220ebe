"""New samples are read as training's were, each row by itself."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import pleached
from pleached import InputError, compare_classifiers, read

NAN = np.nan
# For each column, new cells and what each must be read as.
CELLS = {
    "glucose": {"5.5": 5.5, "-999": NAN, "9999": NAN, "6.1 mmol/L": 6.1, "n.d.": NAN, "<4": 4},
    "weight": {"71 kg": 71, "80": 80, "<60 kg": 60, "": NAN},
    "region": {"NA": 2, "EU": 1, "as": 0, "": NAN, "OC": NAN},
    "stage": {"1": 0, "3": 2, "3.0": 2, "4a": 3},
    "smoker": {"yes": 1, "": 0},
    "rating": {"3": 3, "9": NAN},
}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("schema")
    table = pd.DataFrame(
        {
            "glucose": np.r_[[-999] * 6, rng.normal(5.5, 1, 194).round(2)],
            "weight": [f"{kg:.1f} kg" for kg in rng.normal(72, 9, 200)],
            "region": rng.choice(["NA", "EU", "AS"], 200),
            "stage": rng.choice(["1", "2", "3", "4a"], 200),
            "smoker": rng.choice(["yes", ""], 200),
            "rating": np.r_[rng.integers(1, 6, 190), [9] * 10],
            "y": rng.integers(0, 2, 200),
        }
    )
    table.to_csv(folder / "train.csv", index=False)
    return read(folder / "train.csv", "y")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.tuples(*map(st.sampled_from, map(list, CELLS.values()))), min_size=1, max_size=6)
)
def test_a_cell_means_the_same_among_any_other_rows(read_like, trained, saved, rows):
    new = read_like(saved(pd.DataFrame(rows, columns=list(CELLS))), trained)
    expected = [[own[cell] for own, cell in zip(CELLS.values(), row, strict=True)] for row in rows]
    np.testing.assert_array_equal(new.table.values(), expected)


def test_what_was_assumed_of_new_cells_is_noted(read_like, trained, saved):
    row = dict(zip(CELLS, ["6.1 mmol/L", "heavy", "OC", "1", "", "3"], strict=True))
    notes = " ".join(read_like(saved(pd.DataFrame([row])), trained).notes)
    assert all(f"'{name}'" in notes for name in ("glucose", "weight", "region"))


def test_another_unit_in_the_cells_is_refused(read_like, trained, saved):
    row = {name: next(iter(cells)) for name, cells in CELLS.items()} | {"weight": "156 lb"}
    with pytest.raises(InputError, match="in 'lb' where training's unit was 'kg'"):
        read_like(saved(pd.DataFrame([row])), trained)


def test_trainings_decimal_mark_and_named_codes_hold_for_one_row(read_like, saved):
    train = pd.DataFrame({"x": np.linspace(0.5, 9.5, 40), "z": np.arange(40) % 7, "y": [1, 2] * 20})
    dataset = read(saved(train, sep=";", decimal=","), "y", missing=0)
    new = saved(pd.DataFrame({"x": ["1,234"], "z": [0]}), "new.csv", sep=";")
    np.testing.assert_array_equal(read_like(new, dataset).table.values(), [[1.234, NAN]])


def cohort(rng, n_rows):
    columns = {"glucose": (5.5, 0.7), "weight": (72, 8), "temp": (37, 0.4), "age": (50, 6)}
    table = pd.DataFrame({name: rng.normal(*law, n_rows) for name, law in columns.items()})
    return table.assign(crp=rng.lognormal(1, 1, n_rows), year=rng.integers(1990, 1995, n_rows))


@pytest.fixture(scope="module")
def model():
    return compare_classifiers(cohort(np.random.default_rng(1), 200), [0, 1] * 100, models="lda")


@pytest.mark.parametrize(
    ("name", "convert", "n_rows"),
    [
        ("glucose", lambda x: 18 * x, 40),
        ("glucose", lambda x: 18 * x, 1),
        ("weight", lambda x: 2.2 * x, 40),
        ("weight", lambda x: x / 1000, 3),
        ("temp", lambda x: 1.8 * x + 32, 2),
        ("age", lambda x: (x - 50) / 6, 40),
        ("age", np.log, 40),
        ("crp", lambda x: 1000 * x, 40),
    ],
)
def test_another_scale_is_refused_with_both_ranges(model, rng, name, convert, n_rows):
    new = cohort(rng, n_rows)
    with pytest.raises(
        InputError, match=rf"'{name}' runs from .+ to .+ but in training from .+ to"
    ):
        model.predict(new.assign(**{name: convert(new[name])}))


@given(st.integers(0, 999), st.sampled_from([1, 5, 60]))
def test_another_cohort_is_not_refused(model, seed, n_rows):
    new = cohort(np.random.default_rng(seed), n_rows) + np.array([2, 20, 2, 30, 0, 30])
    assert len(model.predict(new.assign(crp=3 * new.crp))) == n_rows


@pytest.mark.parametrize(("old", "new"), [("logs", "plain"), ("counts", "logs"), ("plain", "logs")])
def test_expression_on_another_scale_is_refused(read_like, rng, saved, old, new):
    counts = pd.DataFrame(rng.poisson(2 ** (rng.normal(5, 2, 300) + rng.normal(0, 0.6, (60, 300)))))
    plain = counts.div(counts.sum(axis=1), axis=0) * 1e6
    forms = {"counts": counts, "plain": plain.round(2), "logs": np.log2(1 + plain).round(3)}
    forms = {name: table.add_prefix("g") for name, table in forms.items()}
    dataset = read(saved(forms[old][:40].assign(y=[0, 1] * 20)), "y")
    assert len(read_like(saved(forms[old][40:], "same.csv"), dataset).names) == 20
    with pytest.raises(InputError, match="on another scale"):
        read_like(saved(forms[new][40:], "new.csv"), dataset)


def test_golubs_second_cohort_is_on_the_same_scale(read_like, public_data, saved):
    table = pd.read_csv(public_data / "expression/golub_leukemia.csv.gz")
    dataset = read(saved(table[table.split == "train"]), "class")
    for new in (table[table.split == "test"], table[-1:]):
        assert len(read_like(saved(new, "new.csv"), dataset).names) == len(new)


@pytest.mark.parametrize("kind", ["Tree", "Forest", "Boosting"])
@pytest.mark.parametrize(
    ("levels", "retyped"), [(["1", "2", "3", "4a"], int), (["01", "02", "03", "X"], float)]
)
def test_estimators_know_a_label_that_pandas_read_as_a_number(rng, kind, levels, retyped):
    X = pd.DataFrame({"stage": rng.choice(levels, 400), "age": rng.normal(size=400)})
    estimator = getattr(pleached, f"Conservative{kind}Regressor")
    model, new = estimator().fit(X, 3 * (X.stage == levels[2]) + X.age), X[X.stage != levels[3]]
    np.testing.assert_array_equal(model.predict(new.astype({"stage": retyped})), model.predict(new))
