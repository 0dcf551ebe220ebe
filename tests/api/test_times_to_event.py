import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pleached
from benchmarks.tables.cohorts import censored, weibull
from pleached.hazards.concordance import concordance

FEW = {"folds": 3, "repeats": 1}


def risk_score(X):
    return 0.8 * X.a - 0.6 * X.b


def cohort(n_rows, seed=0, strength=1.0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 5)), columns=list("abcde"))
    y = censored(rng, weibull(rng, strength * risk_score(X).to_numpy()))
    return X.assign(days=1000 * y["time"], dead=1 * y["event"])


@pytest.fixture(scope="module")
def result():
    return pleached.compare_models(cohort(600), "dead", time="days", horizon=800, **FEW)


def test_every_family_comes_near_the_truth(result):
    fresh = cohort(5000, 1)
    best = concordance(
        fresh.days.to_numpy(), fresh.dead.to_numpy() == 1, risk_score(fresh).to_numpy()
    )
    table = result.table.set_index("name")
    families = {"cox", "ridge", "lasso", "elastic_net", "forest", "boosting", "interactions"}
    assert set(table.index) == families | {"selected", "baseline"}
    assert table.concordance.drop("baseline").to_numpy() == pytest.approx(best, abs=0.045)
    assert (
        result.selected.metrics["concordance"].low
        < best
        < result.selected.metrics["concordance"].high
    )
    assert table.integrated_brier["selected"] < 0.85 * table.integrated_brier["baseline"]
    assert list(result.held_out)[-3:] == ["time", "event", "risk"]


def test_the_curves_are_near_the_true_ones(result):
    fresh = cohort(500, 1)
    curves = result.predict_survival(fresh, [300, 800, 1e6])
    truth = np.exp(-np.outer(np.exp(risk_score(fresh)), np.array([0.3, 0.8]) ** 1.5))
    assert np.abs(curves[[300, 800]] - truth).mean().max() < 0.045
    assert curves[1e6].isna().all()
    assert result.predict(fresh).to_numpy() == pytest.approx(1 - curves[800])
    assert result.model.with_horizon(300).predict(fresh).to_numpy() == pytest.approx(
        1 - curves[300]
    )


def test_validation_shows_a_cohort_that_does_worse_or_depends_less_on_the_features(result):
    same = result.model.validate(cohort(3000, 1)).metrics
    assert same["calibration_slope"].value == pytest.approx(1, abs=0.15)
    assert same["calibration_intercept"].value == pytest.approx(0, abs=0.15)
    sooner = cohort(3000, 1).assign(days=lambda own: own.days / 2 ** (1 / 1.5))
    shift = result.model.validate(sooner).metrics["calibration_intercept"].value
    assert shift - same["calibration_intercept"].value == pytest.approx(np.log(2), abs=0.1)
    weaker = result.model.validate(cohort(3000, 1, strength=0.5)).metrics["calibration_slope"].value
    assert weaker / same["calibration_slope"].value == pytest.approx(0.5, abs=0.07)


def test_a_second_cohort_may_code_its_events_otherwise_but_not_change_the_unit(result):
    fresh = cohort(200, 1)
    expected = result.model.validate(fresh).metrics
    for codes in fresh.dead + 1, fresh.dead.map({0: "Alive", 1: "Dead"}):
        assert result.model.validate(fresh.assign(dead=codes)).metrics == expected
    y = np.rec.fromarrays([fresh.dead == 1, fresh.days])
    assert result.model.validate(fresh[list("abcde")], y).metrics == expected
    with pytest.raises(pleached.InputError, match="one unit"):
        result.model.validate(fresh.assign(days=fresh.days / 30))


def test_noise_gives_chance_and_no_signature():
    noise = cohort(300, strength=0)
    result = pleached.analyze(noise, "dead", time="days")
    assert result.comparison.table.concordance.to_numpy() == pytest.approx(0.5, abs=0.07)
    assert result.signature.features == []


def test_the_signature_is_the_risk_score():
    result = pleached.find_signature(cohort(800), "dead", time="days")
    weights = result.rule.set_index("name").weight_in_units
    assert result.features == ["a", "b"]
    assert weights[["a", "b"]].tolist() == pytest.approx([0.8, -0.6], abs=0.12)
    fresh = cohort(2, 1)
    lived = -np.log(result.model.predict_survival(fresh, 500)[500].to_numpy())
    assert np.diff(np.log(lived)) == pytest.approx(np.diff(fresh[["a", "b"]] @ weights[["a", "b"]]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"horizon": 1e9}, "end of follow-up"),
        ({"metric": "auc"}, "no metric"),
        ({"models": "lda"}, "does not suit"),
    ],
)
def test_what_does_not_suit_a_time_to_event_is_refused(options, message):
    with pytest.raises(pleached.InputError, match=message):
        pleached.compare_models(cohort(60), "dead", time="days", **options)


def test_too_few_events_are_refused():
    frame = cohort(60).assign(dead=1 * (np.arange(60) < 5))
    with pytest.raises(pleached.InputError, match="events in at least 8"):
        pleached.compare_models(frame, "dead", time="days")


def test_the_commands_go_from_a_cohort_to_its_validation(pleached_command):
    cohort(300).to_csv("first.csv", index=False)
    cohort(200, 1).to_csv("second.csv", index=False)
    assert "--target dead --time days" in pleached_command("inspect", "first.csv").out
    assert pleached_command("compare", "first.csv", "--target", "dead").code == 2
    roles = "--target", "dead", "--time", "days", "--folds", 3
    assert pleached_command("compare", "first.csv", *roles, "--save-model", "m").code == 0
    run = pleached_command("predict", "m", "second.csv", "--horizon", 500)
    assert "the concordance is 0.7" in run.out
    assert list(pd.read_csv("second.pleached/predictions.tsv", sep="\t")) == [
        "sample",
        "risk",
        "time",
        "event",
    ]
    assert (
        json.loads(Path("second.pleached/results.json").read_bytes())["validation"]["horizon"]
        == 500
    )
    for folder in "first.pleached", "second.pleached":
        assert pleached_command("report", folder, "--out", "again", "--force").code == 0
        assert "Number at risk" in Path("again/report.html").read_text()


def test_a_model_from_rotterdam_holds_in_the_german_trial(public_data):
    first, second = (
        pd.read_csv(public_data / f"clinical/{n}.csv.gz") for n in ("rotterdam", "gbsg")
    )
    first["status"] = first.recur | first.death
    first["rfstime"] = first.rtime.where(first.recur == 1, first.dtime)
    second["size"] = pd.cut(second["size"], [0, 20, 50, 999], labels=["<=20", "20-50", ">50"])
    shared = [name for name in second if name in first and name != "pid"]
    model = pleached.compare_models(first[shared], "status", time="rfstime", folds=2).model
    assert model.validate(second).metrics["concordance"].value >= 0.67


def test_a_small_study_with_a_clear_effect_beats_the_baseline():
    result = pleached.compare_models(cohort(150), "dead", time="days", models="cox", **FEW)
    assert result.comparison.p_value_baseline < 0.05
