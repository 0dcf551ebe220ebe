"""Every kind of outcome and feature, each with one planted pair."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from benchmarks.tables.parts import as_resampled, uniform, with_noise
from pleached import InputError, find_interactions


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def three_classes(rng, score):
    scores = np.c_[2 * score, np.zeros((len(score), 2))] + rng.gumbel(size=(len(score), 3))
    return np.array(["low", "mid", "high"])[scores.argmax(axis=1)]


def with_typos(rng, score):
    return with_noise(rng, score) * np.where(rng.random(len(score)) < 0.005, 1000, 1)


OUTCOMES = {
    "heavy tails": lambda rng, score: score + rng.standard_t(2.5, len(score)),
    "typing errors": with_typos,
    "counts": lambda rng, score: rng.poisson(8 + 3 * score),
    "rare class": lambda rng, score: as_resampled(rng, 2 * score, -4),
    "three classes": three_classes,
}


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_any_outcome(rng, outcome):
    X = uniform(rng, 2500, 8)
    y = OUTCOMES[outcome](rng, 1.5 * X[:, 2] * X[:, 5] + 0.5 * X[:, 0])
    assert find_interactions(X, y).groups == [(2, 5)]


def test_a_slope_that_differs_among_a_hundred_sites(rng):
    site, X = rng.integers(100, size=4000), uniform(rng, 4000, 5)
    y = with_noise(rng, rng.normal(size=100)[site] * X[:, 1], 1)
    frame = pd.DataFrame(X).add_prefix("x").assign(site=[f"s{n}" for n in site])
    assert find_interactions(frame, y).groups == [("x1", "site")]


def test_two_positions_of_a_sequence(rng):
    bases = rng.choice(list("ACGT"), (1500, 24))
    y = with_noise(rng, 1.0 * ((bases[:, 2] == "C") & (bases[:, 8] == "G")))
    (finding,) = find_interactions(pd.DataFrame({"dna": list(map("".join, bases))}), y).findings
    assert ["".join(filter(str.isdigit, name)) for name in finding.features] == ["3", "9"]
    assert "is C and" in finding.rule
    assert "is G:" in finding.rule


def test_missing_values_hide_no_group(rng):
    X = uniform(rng, 1500, 8)
    y = with_noise(rng, 2 * X[:, 0] * X[:, 1] + X[:, 2])
    (finding,) = find_interactions(np.where(rng.random(X.shape) < 0.2, np.nan, X), y).findings
    assert finding.features == (0, 1)
    assert finding.estimate.value == pytest.approx(2, abs=0.2)


def test_a_rare_genotype_cell(rng):
    X = rng.binomial(2, 0.25, (4000, 40))
    y = rng.random(4000) < np.where((X[:, 3] == 2) & (X[:, 7] == 2), 0.95, 0.05)
    assert find_interactions(X, y).groups == [(3, 7)]


def test_a_covariate_removes_the_pair_that_it_causes(rng):
    ancestry = rng.integers(3, size=3000)
    X = rng.binomial(2, np.array([0.1, 0.5, 0.9])[ancestry, None], (3000, 3))
    y = with_noise(rng, 2.0 * (ancestry == 1))
    assert find_interactions(X, y).groups
    assert find_interactions(X, y, covariates=ancestry).groups == []


@pytest.mark.parametrize(
    ("scale", "outcome"),
    [
        ("log", lambda rng, score: np.exp(with_noise(rng, score, 0.2))),
        ("log", lambda rng, score: rng.poisson(np.exp(score + 1))),
        ("logit", lambda rng, score: expit(with_noise(rng, 2 * score, 0.2))),
        ("rank", lambda rng, score: np.exp(with_noise(rng, score))),
    ],
)
def test_effects_that_add_on_another_scale_interact_only_on_this_one(rng, scale, outcome):
    X = rng.normal(size=(2000, 5))
    y = outcome(rng, 0.6 * X[:, :3].sum(axis=1))
    assert find_interactions(X, y, max_order=3).groups
    assert find_interactions(X, y, scale=scale).groups == []


@pytest.mark.parametrize(
    ("scale", "words"), [("log", "never negative"), ("logit", "between 0 and 1")]
)
def test_a_scale_that_the_outcome_does_not_fit_is_refused(rng, scale, words):
    with pytest.raises(InputError, match=words):
        find_interactions(uniform(rng, 100, 3), rng.normal(size=100), scale=scale)


@pytest.mark.parametrize(("shift", "factor"), [(1e9, 1), (0, 1e-9), (0, 1e12)])
def test_the_units_do_not_matter(rng, shift, factor):
    X = uniform(rng, 800, 6)
    y = with_noise(rng, X[:, 0] * X[:, 1] + X[:, 2])
    (plain,), (moved,) = (
        find_interactions(X * f + s, y * f + s).findings for s, f in ((0, 1), (shift, factor))
    )
    assert moved.features == plain.features
    assert moved.effect == pytest.approx(plain.effect, rel=0.01)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scale", ["identity", "log"])
@pytest.mark.parametrize(
    ("x_unit", "y_unit"), [(1, 1e-200), (1, 1e60), (1e-170, 1e-300), (1e200, 1e300)]
)
def test_units_change_only_the_estimate(rng, scale, x_unit, y_unit):
    X = uniform(rng, 800, 4)
    y = rng.poisson(np.exp(1 + 1.5 * X[:, 0] * X[:, 1])) * 0.37
    usual, scaled = (
        find_interactions(X * a, y * b, scale=scale)
        for a, b in ((1, 1), ([x_unit, 1, 1, 1], y_unit))
    )
    assert scaled.groups == usual.groups
    assert usual.groups[0] == (0, 1)
    assert scaled.findings[0].effect == pytest.approx(usual.findings[0].effect, rel=0.02)
    pictures = [
        result.document["figures"]["interactions"]["cells"][0] for result in (usual, scaled)
    ]
    assert np.divide(pictures[1]["expected"], y_unit) == pytest.approx(
        pictures[0]["expected"], rel=0.02
    )
    if scale == "identity":
        estimates = [result.findings[0].estimate.value for result in (usual, scaled)]
        assert estimates[1] / (y_unit / x_unit) == pytest.approx(estimates[0], rel=1e-3)


def test_classes_that_main_effects_separate_get_a_note(rng):
    X = uniform(rng, 400, 6)
    (search,) = find_interactions(X, X[:, 0] + X[:, 1] > 0).searches
    assert "separate the classes" in search.notes[0]
