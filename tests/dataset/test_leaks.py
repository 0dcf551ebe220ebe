"""Rows that belong together, and columns that give the outcome away, under any name."""

import numpy as np
import pandas as pd
import pytest

from pleached import compare_classifiers, find_signature, read
from pleached.dataset.prepare import as_dataset

SUBJECTS = np.repeat(np.arange(40), 25)


def reasons(dataset):
    return {entry.column: entry.reason for entry in dataset.set_aside}


def n_units(dataset):
    return None if dataset.units is None else len(np.unique(dataset.units))


@pytest.fixture
def visits(noise):
    return noise(40, 10).iloc[SUBJECTS].reset_index(drop=True) + 0.3 * noise(1000, 10)


@pytest.mark.parametrize("name", ["id", "Tier", "x"])
@pytest.mark.parametrize("spelling", [lambda n: n + 101, "k{}".format, lambda n: n**3 + 70_000])
@pytest.mark.parametrize("is_sorted", [False, True])
def test_subjects_with_one_label_each_are_units(visits, rng, name, spelling, is_sorted):
    labels = np.repeat(["a", "b"], 20)
    table = visits.assign(y=(labels if is_sorted else rng.permutation(labels))[SUBJECTS])
    table[name] = list(map(spelling, SUBJECTS))
    dataset = as_dataset(table.sample(frac=1, random_state=0), "y")
    assert (n_units(dataset), reasons(dataset)) == (40, {name: "an identifier"})


def test_random_labels_of_subjects_cannot_be_predicted(visits, rng):
    table = visits.assign(id=SUBJECTS + 101, y=rng.permutation(["a", "b"] * 20)[SUBJECTS])
    assert compare_classifiers(table, "y", models=["knn", "lda"]).selected.error > 0.3


def test_subjects_whose_outcome_varies_are_known_by_their_features(visits, rng):
    y = rng.normal(size=40)[SUBJECTS] + rng.normal(size=1000)
    assert n_units(as_dataset(visits.assign(code=SUBJECTS), y)) == 40


def test_a_subjects_own_measurement_names_the_units_and_stays_a_feature(visits, rng):
    table = visits.assign(weight=rng.normal(70, 10, 40).round(2)[SUBJECTS])
    dataset = as_dataset(table, rng.permutation([0, 1] * 20)[SUBJECTS])
    assert (n_units(dataset), reasons(dataset)) == (40, {})


def test_subjects_are_found_in_a_tall_table_and_in_a_sheet(noise, rng, saved):
    subjects = rng.integers(0, 2000, 30_000)
    X, y = noise(30_000).rename(index="s{}".format), rng.integers(0, 2, 2000)[subjects]
    sheet = saved(pd.DataFrame({"who": subjects, "y": y}, X.index), "sheet.csv", index=True)
    assert n_units(read(saved(X, index=True), "y", samples=sheet)) == 2000


def test_measurements_and_categories_that_predict_well_are_no_units(noise, rng):
    age, town = rng.integers(30, 80, 1000), rng.integers(0, 30, 1000)
    X = noise(1000).add(age / 5, axis=0).assign(age=age, town=[f"t{n}" for n in town])
    for y in (age > 55, age + rng.normal(size=1000), rng.normal(size=30)[town] + X.m0):
        dataset = as_dataset(X, y)
        assert (n_units(dataset), reasons(dataset)) == (None, {})


@pytest.mark.parametrize(
    "numbers",
    [
        np.arange(1, 81),
        np.arange(80, 0, -1),
        np.sort(np.random.default_rng(0).choice(200, 80, replace=False)),
        np.r_[10_001:10_041, 20_001:20_041],
    ],
)
def test_every_row_number_is_set_aside(noise, numbers):
    table = noise(80).assign(id=np.arange(1, 81), X=numbers, again=numbers + 1)
    dataset = as_dataset(table, np.repeat(["case", "control"], 40))
    assert reasons(dataset) == dict.fromkeys(["id", "X", "again"], "an identifier")


def test_shuffled_row_numbers_are_set_aside_but_ranks_are_not(noise, rng):
    order, y = rng.permutation(80), np.arange(80) % 2
    assert len(as_dataset(noise(80).assign(X=order, again=order + 1), y).set_aside) == 2
    assert not as_dataset(noise(80).assign(a=order, b=rng.permutation(80)), y).set_aside


@pytest.mark.parametrize("kind", ["words", "numbers", "slips", "a number's zeros"])
def test_a_column_whose_gaps_restate_the_outcome_is_set_aside(noise, rng, kind):
    died = rng.random(400) < 0.3
    after = pd.Series(rng.choice(["heart", "tumour"], 400) if kind == "words" else noise(400).m0)
    is_filled = died.copy()
    if kind == "slips":
        is_filled[[*np.flatnonzero(died)[:20], np.flatnonzero(~died)[0]]] ^= True
    y = died * rng.lognormal(size=400) if kind == "a number's zeros" else died
    dataset = as_dataset(noise(400).assign(after=after.where(is_filled)), y)
    assert reasons(dataset) == {"after": "its gaps restate the outcome"}


def test_gaps_that_are_only_commoner_in_a_class_or_in_the_middle_stay(noise, rng):
    X, y = noise(400), rng.normal(size=400)
    assert not as_dataset(X.mask(X.m0.abs().gt(0.3) & (y > 0), axis=0), y > 0).set_aside
    assert not as_dataset(X.assign(m0=X.m0.where(abs(y) > 1)), y).set_aside


def test_the_cause_of_death_does_not_predict_death(public_data):
    dataset = read(public_data / "clinical/flchain.csv.gz", "death", drop="futime")
    assert reasons(dataset)["chapter"] == "its gaps restate the outcome"


def test_a_sequences_positions_are_not_searched_twice(noise, rng, public_data):
    bits = pd.DataFrame(rng.integers(0, 2, (200, 8))).add_prefix("site")
    table = bits.assign(genotype=bits.astype(str).sum(axis=1))
    assert as_dataset(table, noise(200).m0).features.names == list(bits)
    assert read(public_data / "interactions/protein_gb1.csv.gz", "fitness").X.shape[1] == 4


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("batch", ["B1", "B2"], "feature"),
        ("Plate", [1, 2, 3, 4], "feature"),
        ("when", ["run 1", "run 2"], "sheet"),
        ("scan_date", ["2020-01-05", "2021-03-02"], "feature"),
        ("centre", ["Oslo", "Lund"], "covariate"),
    ],
)
def test_the_headline_says_that_class_and_batch_are_one(
    noise, saved, pleached_command, tmp_path, name, values, role
):
    X = noise(40).rename(index="s{}".format)
    about = pd.DataFrame({name: np.resize(values, 40), "y": ["case", "control"] * 20}, X.index)
    options = {"covariate": ["--covariate", name], "feature": []}.get(role)
    if options is None:
        options = ["--samples", saved(about, "sheet.csv", index=True)]
    data = saved(X if role == "sheet" else X.join(about), index=True)
    run = pleached_command("signature", data, "--target", "y", "--out", "out", *options)
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert run.out.index(f"cannot be told apart: each level of '{name}'") < run.out.index(
        "Signature"
    )
    assert page.index("cannot be told apart") < page.index("No signature")


def test_batches_that_hold_both_classes_are_no_warning(noise):
    dataset = as_dataset(noise(40).assign(batch=np.repeat(["B1", "B2"], 20)), [0, 1] * 20)
    assert (dataset.confounded, dataset.set_aside) == ((), ())


@pytest.mark.parametrize(("n_features", "wild"), [(30, {2: 100}), (3000, {2: 1e4, 7: -250})])
def test_wild_cells_do_not_hide_a_marker(noise, n_features, wild):
    X, y = noise(100, n_features), np.arange(100) % 2
    X["m0"] += 2.5 * y
    X.loc[list(wild), "m0"] = list(wild.values())
    result = find_signature(X, y)
    term = result.rule.set_index("name").loc["m0"]
    assert (result.features[0], -10 < term.low < term.high < 12) == ("m0", True)
    assert compare_classifiers(X, y, models="diagonal_lda", feature_counts=2).selected.error < 0.25
