import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

QUICK = ("--target", "class", "--folds", 3, "--repeats", 1, "--model", "lda", "--model", "knn")


def cohort(n_rows, seed, labels=("=ill", "well")):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n_rows, 3)), columns=["a", "b", "c"])
    frame += 6 * (np.arange(n_rows) % 2)[:, None]
    frame["ward"] = rng.choice(["east", "west", "north"], n_rows)
    frame["class"] = np.resize(labels, n_rows)
    frame.insert(0, "sample_id", [f"s{seed}-{row}" for row in range(n_rows)])
    return frame


@pytest.fixture
def train(pleached_command):
    cohort(60, seed=0).to_csv("train.csv", index=False)
    return "train.csv"


def test_compare_prints_the_table_and_saves_it(pleached_command, train):
    run = pleached_command("compare", train, *QUICK)
    assert run.code == 0
    assert "The error to report is 0%" in run.out
    table = pd.read_csv("train.pleached/comparison.tsv", sep="\t").set_index("name")
    assert table.error.to_dict() == {"lda": 0, "knn": 0, "selected": 0, "baseline": 0.5}
    assert "'=ill\t30.0\t0.0" in Path("train.pleached/confusion.tsv").read_text()


def test_json_holds_the_promised_keys(pleached_command, train):
    document = json.loads(pleached_command("compare", train, *QUICK, "--json").out)
    assert {model["name"] for model in document["comparison"]["models"]} == {"lda", "knn"}
    assert document["comparison"]["selected"]["error"] == 0
    assert document["figures"]["comparison"]["roc"]["curves"][0]["auc"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--target", "b", "--model", "lda"), "does not suit the outcome"),
        (("--target", "class", "--metric", "r2"), "no metric 'r2'"),
        (("--target", "class", "--threshold", "20"), "0.2 is 20%"),
        (("--target", "class", "--save-model", "train.csv", "--force"), "another name"),
        (("--target", "class", "--save-model", "train.pleached/results.json"), "another name"),
        (("--target", "class", "--by", "ward"), "--by does not apply"),
        (("--target", "class", "--model", "forrest"), "did you mean 'forest'"),
    ],
)
def test_bad_input_is_one_sentence_and_writes_nothing(pleached_command, train, arguments, message):
    run = pleached_command("compare", train, *arguments)
    assert (run.code, run.err.count("\n")) == (2, 1)
    assert message in run.err
    assert not Path("train.pleached").exists()


def test_predict_matches_columns_by_name(pleached_command, train):
    new = cohort(20, seed=1)
    new[["ward", "c", "sample_id", "b", "a"]].to_csv("new.csv", index=False)
    assert pleached_command("predict", train, "new.csv", *QUICK, "--out", "out").code == 0
    found = pd.read_csv("out/predictions.tsv", sep="\t")
    assert found["sample"].tolist() == new.sample_id.tolist()
    assert found.predicted.tolist() == ["'=ill", "well"] * 10
    assert ((found["probability well"] > 0.5) == (new["class"] == "well")).all()


def test_predict_names_a_missing_column(pleached_command, train):
    cohort(20, seed=1).drop(columns="a").to_csv("new.csv", index=False)
    run = pleached_command("predict", train, "new.csv", *QUICK)
    assert run.code == 2
    assert "'a'" in run.err


def test_the_heart_data_run_as_they_are(pleached_command, public_data):
    path = public_data / "interactions" / "heart_disease_uci.csv"
    run = pleached_command("compare", path, "--target", "HeartDisease", "--folds", 2, "--json")
    comparison = json.loads(run.out)["comparison"]
    assert all(model["error"] < comparison["baseline"]["error"] for model in comparison["models"])


def test_a_saved_model_predicts_as_the_training_file_does(pleached_command, train):
    cohort(20, seed=1).drop(columns="class").to_csv("new.csv", index=False)
    run = pleached_command("compare", train, *QUICK, "--save-model", "models/m", "--quiet")
    assert "holds the values of 60 training rows" in run.err
    assert pleached_command("predict", "models/m", "new.csv", "--out", "saved").code == 0
    pleached_command("predict", train, "new.csv", *QUICK, "--out", "refitted")
    assert Path("saved/predictions.tsv").read_text() == Path("refitted/predictions.tsv").read_text()
    assert not Path("saved/validation.tsv").exists()
    assert pleached_command("report", "saved", "--out", "again").code == 0
    assert (
        "--folds is for training"
        in pleached_command("predict", "models/m", "new.csv", "--folds", 3).err
    )
    Path("cut").write_bytes(Path("models/m").read_bytes()[:-100])
    run = pleached_command("predict", "cut", "new.csv")
    assert (run.code, run.err.count("\n"), "cut short" in run.err) == (2, 1, True)


@pytest.mark.parametrize("form", ["training file", "model", "model and sheet"])
def test_the_new_samples_own_error_is_the_headline(pleached_command, train, form):
    new = cohort(20, seed=1)
    new.loc[:3, "class"] = ["well", "=ill"] * 2
    new.to_csv("new.csv", index=False)
    arguments = [train, "new.csv", *QUICK]
    if form != "training file":
        pleached_command("signature", train, "--target", "class", "--save-model", "m")
        arguments = ["m", "new.csv"]
    if form == "model and sheet":
        new.drop(columns="class").to_csv("new.csv", index=False)
        new[["sample_id", "class"]][::-1].rename(columns={"class": "state"}).to_csv(
            "sheet.csv", index=False
        )
        arguments += ["--samples", "sheet.csv", "--target", "state"]
    run = pleached_command("predict", *arguments, "--out", "out")
    assert "On the 20 new samples of new.csv, the error is 20%" in run.out
    assert "error to report is" not in run.out
    page = Path("out/report.html").read_text()
    assert page.index("the error is 20%") < page.index("cross-validated error is 0%")
    assert "train.csv, applied to new.csv" in page
    assert pd.read_csv("out/validation.tsv", sep="\t", index_col=0).value["sensitivity"] == 0.8
    assert pleached_command("report", "out", "--out", "again").code == 0


def test_placeholders_for_the_outcome_still_give_predictions(pleached_command, train):
    cohort(20, seed=1, labels=["to come"]).to_csv("new.csv", index=False)
    run = pleached_command("predict", train, "new.csv", *QUICK)
    assert (run.code, "No validation was made" in run.out) == (0, True)


def test_no_signature_saves_no_model_and_says_so(pleached_command):
    cohort(60, seed=0, labels=["a", "a", "b", "b"]).to_csv("noise.csv", index=False)
    run = pleached_command("signature", "noise.csv", "--target", "class", "--save-model", "m")
    assert (run.code, "'m' was not written" in run.out, Path("m").exists()) == (0, True, False)


def test_a_pure_pair_among_1000_snps_is_predicted_from(pleached_command, public_data):
    path = public_data / "epistasis" / "gametes_2way_1000snp_h0.4.txt.gz"
    models = "--model", "interactions", "--model", "ridge"
    run = pleached_command("compare", path, "--target", "Class", *models, "--json")
    comparison = json.loads(run.out)["comparison"]
    assert comparison["groups"] == [["M0P0", "M0P1"]]
    assert comparison["selected"]["error"] <= 0.24
