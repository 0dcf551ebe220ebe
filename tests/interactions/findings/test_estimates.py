"""The numbers that a paper quotes, against statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from benchmarks.tables.designs import trial
from pleached import find_interactions


@pytest.fixture(scope="module")
def patients():
    return trial(np.random.default_rng(2), -0.8)


@pytest.fixture(scope="module")
def result(patients):
    return patients.search()


def logistic(y, *columns):
    return sm.Logit(y, np.column_stack([np.ones(len(y)), *columns])).fit(disp=False)


def test_a_modifiers_estimate_is_the_ratio_of_odds_ratios(patients, result):
    X, estimate = patients.X, result.findings[0].estimate
    fit = logistic(patients.y, X.m0, X.m1, X["T"], X.m0 * X["T"])
    ours = np.log([estimate.value, estimate.low, estimate.high])
    assert ours == pytest.approx([fit.params[-1], *fit.conf_int()[-1]], abs=0.08)


def test_every_listed_group_has_an_estimate_and_its_rows(patients):
    X = patients.X.assign(m3=patients.X.m3.mask(patients.X.index < 100))
    table = find_interactions(X, patients.y, exposure="T").table.set_index("features")
    assert len(table) == 10
    assert (table.estimate_low < table.estimate).all()
    assert (table.estimate < table.estimate_high).all()
    assert dict(table.n_used) == {pair: 700 if "m3" in pair else 800 for pair in table.index}
    fit = logistic(patients.y, X.m0, X.m1, X["T"], X.m0 * X["T"], X.m5, X.m5 * X["T"])
    assert np.log(table.estimate[[("m5", "T")]].item()) == pytest.approx(fit.params[-1], abs=0.05)


def test_main_effects_are_one_regressions_coefficients(patients, result):
    effects = result.main_effects.set_index("feature")
    fit = logistic(patients.y, patients.X[effects.index])
    assert {"m1", "T"} <= set(effects.index)
    assert np.log(effects.estimate.to_numpy()) == pytest.approx(fit.params[1:], abs=0.01)
    assert np.log(effects.estimate_low.to_numpy()) == pytest.approx(fit.conf_int()[1:, 0], abs=0.02)


def test_subgroups_hold_the_exposures_effect_within_each_third(patients, result):
    X, y = patients.X, patients.y
    rows = result.subgroups[result.subgroups.modifier == "m0"]
    thirds = pd.qcut(X.m0, 3, labels=False).to_numpy()
    assert (rows.n_samples.sum(), rows.n_exposed.sum()) == (800, X["T"].sum())
    assert rows.n_events.sum() == y.sum()
    fits = [logistic(y[thirds == k], X.m1[thirds == k], X["T"][thirds == k]) for k in range(3)]
    assert np.log(rows.estimate.to_numpy()) == pytest.approx([f.params[-1] for f in fits], abs=0.15)


def test_the_folder_holds_both_tables_and_a_forest_plot(result, tmp_path):
    result.save(folder := tmp_path / "out")
    assert len(pd.read_csv(folder / "subgroups.tsv", sep="\t")) == 30
    assert len(pd.read_csv(folder / "main_effects.tsv", sep="\t")) == len(result.main_effects)
    assert "n = 267" in (folder / "figures/subgroups-1.svg").read_text()
    assert "Main effects" in (folder / "report.html").read_text()


def test_parity_is_told_as_the_odd_cells_against_the_even_ones():
    rng = np.random.default_rng(0)
    X = rng.binomial(2, 0.5, (2000, 6))
    y = 0.8 * (X[:, :3].sum(axis=1) % 2) + rng.normal(size=2000)
    estimate = find_interactions(X, y).findings[0].estimate
    assert estimate.low < 0.8 < estimate.high < 1
    assert "an odd against an even count" in estimate.meaning


@pytest.mark.parametrize("benefit", [1, -1])
def test_a_drug_is_set_against_its_placebo_whichever_does_better(benefit):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.normal(size=600), "arm": rng.choice(["drug", "placebo"], 600)})
    y = (X.arm == "drug") * (benefit + 0.7 * X.age) + rng.normal(size=600)
    estimate = find_interactions(X, y, exposure="arm").findings[0].estimate
    assert "arm is drug" in estimate.meaning
    assert estimate.low < 0.7 < estimate.high
