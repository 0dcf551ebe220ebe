"""What the user or a file declares wins over any guess."""

import json

import numpy as np
import pandas as pd
import pytest

from pleached import compare_classifiers, find_interactions, find_signature, read
from pleached.dataset.prepare import as_dataset
from pleached.dataset.table import Kind

N = 120


@pytest.fixture
def table(noise):
    return (
        noise(N)
        .assign(
            code=["1.1", "1.10", "2"] * 40,
            stage=[0, 1, 2] * 40,
            score=[-999] * 6 + [*range(114)],
            dose=["5 mg", "10 mg"] * 60,
            carrier=[0, 0, 0, 1] * 30,
            who=np.arange(N) // 4 % 5,
            y=["ill", "well"] * 60,
        )
        .sample(frac=1, random_state=0)
        .assign(y=["ill", "well"] * 60)
    )


def test_each_type_settles_its_column(table, saved):
    types = {"Code": "label", "stage": "number", "score": "number", "dose": "number"}
    dataset = read(saved(table), "y", types=types | {"carrier": "genotype", "who": "id"})
    columns = {column.name: column for column in dataset.features.columns}
    assert columns["code"].levels == ("1.1", "1.10", "2")
    assert (columns["stage"].kind, columns["carrier"].kind) == (Kind.NUMERIC, Kind.GENOTYPE)
    assert (dataset.X.score.min(), set(dataset.X.dose)) == (-999, {5, 10})
    np.testing.assert_array_equal(dataset.units, table.who)


@pytest.mark.parametrize("missing", [0, "0", [0.0, "ND"]])
def test_named_values_are_missing_and_the_users_table_is_untouched(noise, missing):
    X = noise(N).assign(chol=[0] * 20 + [*range(150, 350, 2)])
    before = X.copy()
    dataset = as_dataset(X, np.arange(N) % 2 + 1, missing=missing)
    assert dataset.X.chol.isna().sum() == 20
    pd.testing.assert_frame_equal(X, before)


def test_a_named_word_leaves_numbers_and_classes(noise, saved):
    table = noise(N).assign(grade=["1", "5", "void"] * 40, y=["a", "b", "b", "Void"] * 30)
    dataset = read(saved(table), "y", missing="void")
    assert (set(dataset.X.grade.dropna()), dataset.outcome.classes) == ({1, 5}, ("a", "b"))


@pytest.mark.parametrize("analysis", [find_interactions, compare_classifiers, find_signature])
def test_the_positive_class_is_the_second(noise, analysis):
    options = {"models": "lda"} if analysis is compare_classifiers else {}
    y = ["ill", "well"] * 30
    dataset = analysis(noise(60), y, positive="Ill", **options).dataset
    assert (dataset.outcome.classes, dataset.y.tolist()) == (("well", "ill"), y)


def test_a_positive_class_among_several_stands_against_the_rest(noise):
    dataset = as_dataset(as_dataset(noise(N), np.arange(N) % 3), positive=2)
    assert dataset.y.tolist() == ["not 2", "not 2", "2"] * 40


def test_categories_named_by_numbers_are_classes(noise, tmp_path):
    table = noise(N).assign(leiden=pd.Categorical((np.arange(N) % 12).astype(str)))
    table.to_parquet(tmp_path / "cells.parquet")
    assert read(tmp_path / "cells.parquet", "leiden").outcome.classes == tuple(range(12))
    assert read(tmp_path / "cells.parquet", "leiden", task="regression").y.max() == 11
    assert len(as_dataset(table, "leiden").outcome.classes) == 12


def test_inspect_shows_the_reading_and_passes_the_declarations_on(table, saved, pleached_command):
    path = saved(table.assign(weight=[f"{60 + n / 4} kg" for n in range(N)]))
    options = "--as", "code=label", "--missing", "7", "--positive", "ill"
    run = pleached_command("inspect", path, "--target", "y", *options)
    assert all(fact in run.out for fact in ("in kg", "missing: -999", "1.10 (40)"))
    assert run.out.rstrip().endswith("--target y --positive ill --as code=label --missing 7")
    found = json.loads(pleached_command("inspect", path, "--json").out)
    assert {c["name"]: c["missing_codes"] for c in found["columns"]}["score"] == [-999]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--as", "stage"], "COL=TYPE"),
        (["--as", "stage=numbr"], "did you mean 'number'"),
        (["--as", "stag=label"], "did you mean 'stage'"),
        (["--as", "score=genotype"], "no genotype"),
        (["--as", "y=id"], "must be number or label"),
        (["--positive", "il"], "did you mean 'ill'"),
        (["--target", "m0"], "--target is given 2 times"),
        (["--group", "who", "--group=stage"], "--group is given 2 times"),
    ],
)
def test_a_wrong_declaration_gets_one_sentence(table, saved, pleached_command, options, message):
    run = pleached_command("inspect", saved(table), "--target", "y", *options)
    assert (run.code, run.err.count("\n")) == (2, 1)
    assert message in run.err


def test_several_columns_to_analyse_by_are_crossed(noise, saved, pleached_command):
    table = noise(400).assign(sex=["F", "M"] * 200, arm=[0, 0, 1, 1] * 100)
    run = pleached_command(
        "interactions", saved(table), "--target", "m0", "--by", "sex", "--by", "arm", "--json"
    )
    blocks = [(block["level"], block["n_samples"]) for block in json.loads(run.out)["blocks"]]
    assert blocks == [("F, 0", 100), ("F, 1", 100), ("M, 0", 100), ("M, 1", 100)]
    assert len(find_interactions(table, "m0", by=["sex", "arm"]).searches) == 4


@pytest.mark.parametrize("question", [{"exposure": "E"}, {"candidates": [("m1", "e")]}])
def test_the_exposure_may_stand_in_the_sample_sheet(noise, saved, rng, question):
    X, exposed = noise(300).rename(index="s{}".format), np.arange(300) % 2
    sheet = pd.DataFrame({"E": exposed, "y": 2 * exposed * X.m1 + rng.normal(size=300)})
    dataset = read(saved(X, index=True), "y", samples=saved(sheet[::-1], "sheet.csv", index=True))
    assert find_interactions(dataset, **question).groups == [("m1", "E")]
