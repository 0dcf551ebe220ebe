import numpy as np
import pytest
from statsmodels.duration.hazard_regression import PHReg

import pleached
from benchmarks.tables.cohorts import NULLS, censored, planted, weibull


def cohort(seed=0, n_rows=1500, form="product", size=0.5):
    return planted(np.random.default_rng(seed), n_rows, form, size, n_columns=6)[:2]


@pytest.mark.parametrize(("form", "size"), [("product", 0.4), ("corner", 1.2)])
def test_a_pair_is_confirmed_with_its_ratio_of_hazard_ratios(form, size):
    result = pleached.find_interactions(*cohort(form=form, size=size))
    (group,) = result.findings
    assert group.features == (0, 1)
    assert group.estimate.low < np.exp(size) < group.estimate.high
    assert group.estimate.meaning.startswith("ratio of hazard ratios")
    (cells,) = result.document["figures"]["interactions"]["cells"]
    assert sum(curve["at_risk"][0] for curve in cells["survival"]["curves"]) == 1500


def test_a_triple_is_confirmed():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 6))
    y = censored(rng, weibull(rng, 0.4 * X[:, :3].prod(axis=1)))
    assert [group.features for group in pleached.find_interactions(X, y).findings] == [(0, 1, 2)]


def test_main_effects_are_those_of_a_cox_regression_with_ties():
    X, y = cohort(size=0)
    y["time"] = np.ceil(20 * y["time"])
    effects = pleached.find_interactions(X, y).document["interactions"]["main_effects"]
    fit = PHReg(
        y["time"], X[:, [each["feature"] for each in effects]], y["event"], ties="efron"
    ).fit()
    own = np.log([[each["estimate"][end] for end in ("value", "high")] for each in effects])
    assert own[:, 0] == pytest.approx(fit.params, abs=1e-6)
    assert (own[:, 1] - own[:, 0]) / 1.96 == pytest.approx(1.07 * fit.bse, rel=0.07)


@pytest.mark.parametrize("kind", ["frailty", "accelerated failure times", "crossing hazards"])
def test_hazards_that_are_not_proportional_do_not_pass_for_interactions(kind, monkeypatch):
    """Six cohorts are pooled, so that Cox's test alone is sure of a pair."""
    parts = [NULLS[kind](np.random.default_rng(seed))[:2] for seed in range(6)]
    X, y = (np.concatenate(each) for each in zip(*parts, strict=True))
    X = X[:, [0, 1, 2, 3, 7]]  # those that have an effect
    assert not pleached.find_interactions(X, y, max_order=2).findings
    guard = "pleached.interactions.search.adjusted_test.given_course_in_time"
    monkeypatch.setattr(guard, lambda null, evidence, *_: evidence)
    assert pleached.find_interactions(X, y, max_order=2).findings


def test_a_finding_is_replicated_in_its_direction_only():
    first = pleached.find_interactions(*cohort())
    again = pleached.find_interactions(*cohort(1, 400), candidates=first)
    reversed_ = pleached.find_interactions(*cohort(1, 400, size=-0.5), candidates=first)
    assert (len(again.findings), len(reversed_.findings)) == (1, 0)


def test_gaps_covariates_and_units_are_allowed_for():
    X, y = cohort()
    X[np.random.default_rng(1).random(X.shape) < 0.1] = np.nan
    (group,) = pleached.find_interactions(
        X[:, :2], y, covariates=X[:, 2:4], units=np.arange(1500) // 3
    ).findings
    assert group.n_used == np.sum(~np.isnan(X[:, :2]).any(axis=1))
    assert group.estimate.low > 1


def test_a_treatments_effect_is_given_in_each_subgroup(public_data):
    data = pleached.read(public_data / "clinical/colon_death.csv.gz", "status", time="time")
    X = data.X.loc[data.X.rx != "Lev", ["rx", "sex"]].assign(rx=lambda own: 1 * (own.rx != "Obs"))
    section = pleached.find_interactions(X, data.y[X.index], exposure="rx").document["interactions"]
    assert section["groups"][0]["estimate"]["value"] == pytest.approx(0.615, abs=0.002)
    assert section["subgroups"][0]["estimate"]["value"] == pytest.approx(0.86, abs=0.005)
    assert sum(each["n_events"] for each in section["subgroups"]) == data.y["status"][X.index].sum()


@pytest.mark.parametrize("options", [{"scale": "log"}, {"method": "paths"}, {"task": "regression"}])
def test_options_for_other_outcomes_are_refused(options):
    with pytest.raises(pleached.InputError, match="leave out"):
        pleached.find_interactions(*cohort(n_rows=100), **options)


def test_the_transformer_takes_a_structured_outcome():
    assert pleached.InteractionFeatures().fit(*cohort()).groups_ == [(0, 1)]
