"""What is said about a finding, against the values that were planted."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from benchmarks.tables.parts import uniform, with_noise
from pleached import find_interactions


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_intervals_cover_the_planted_effect():
    covered, widths = [], []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        X = rng.uniform([0, 50], [10, 90], (600, 2))
        term = 0.03 * (X[:, 0] - 5) * (X[:, 1] - 70)  # its variance is 1, as is the noise's
        (finding,) = find_interactions(X, with_noise(rng, term, 1)).findings
        low, high = finding.effect_interval
        covered.append((low < 0.5 < high, finding.estimate.low < 0.03 < finding.estimate.high))
        widths.append((high - low, finding.estimate.high - finding.estimate.low))
    # 3.92 standard errors, which in theory are √(0.5 / 600) and 0.03 / √600.
    assert np.mean(widths, axis=0) == pytest.approx([0.113, 0.0048], rel=0.3)
    assert finding.estimate.meaning == "change in y per unit of column 0 × column 1"
    assert np.mean(covered, axis=0) == pytest.approx(0.93, abs=0.08)


@pytest.mark.parametrize("noise", [0.5, 0.01])
@pytest.mark.parametrize("seed", range(4))
def test_a_product_is_described_as_one_however_slight_the_noise(noise, seed):
    rng = np.random.default_rng(seed)
    X = uniform(rng, 2000, 4)
    finding = find_interactions(X, with_noise(rng, 5 * X[:, 0] * X[:, 1], noise)).findings[0]
    assert "per unit of" in finding.estimate.meaning
    assert finding.estimate.value == pytest.approx(5, abs=noise / 2)


def test_a_corner_gets_its_rule_and_odds_ratio(rng):
    frame = pd.DataFrame(
        {
            "rs1": rng.choice(["AA", "AG", "GG"], 6000, p=[0.3, 0.3, 0.4]),
            "age": rng.integers(30, 90, 6000),
        }
    )
    risk = expit(-1.5 + np.log(6) * ((frame.rs1 == "AA") & (frame.age > 60)))
    (finding,) = find_interactions(frame, pd.Series(rng.random(6000) < risk, name="ill")).findings
    assert finding.rule.startswith(
        "the chance of ill = True is highest when rs1 is AA and age > 60"
    )
    assert finding.estimate.low < 6 < finding.estimate.high
    assert finding.stability == 1


@pytest.mark.parametrize(
    ("slopes", "twist", "direction"),
    [
        ((1, 1), 1, "each strengthens the other"),
        ((-1, -1), -1, "each strengthens the other"),
        ((0, 0), 1, "each strengthens the other"),
        ((1, 1), -1, "each weakens the other"),
        ((1, -1), 1, "mixed"),
    ],
)
def test_direction(rng, slopes, twist, direction):
    X = uniform(rng, 1000, 2)
    (finding,) = find_interactions(X, with_noise(rng, X @ slopes + twist * X.prod(axis=1))).findings
    assert finding.direction == direction


def test_near_and_exact_duplicates_are_one_finding_with_stand_ins(rng):
    frame = pd.DataFrame(uniform(rng, 1500, 5), columns=list("abcde"))
    frame = frame.assign(near=frame.a + 0.1 * rng.normal(size=1500), twin=frame.b)
    (finding,) = find_interactions(frame, with_noise(rng, 2 * frame.a * frame.b)).findings
    assert finding.features == ("a", "b")
    assert {e.feature: e.others for e in finding.stand_ins} == {"a": ("near",), "b": ("twin",)}


def test_saturation_is_said_once_and_a_true_pair_leads(rng):
    X = uniform(rng, 3000, 8)
    result = find_interactions(
        X, with_noise(rng, 10 * expit(2 * X[:, :5].sum(1) + 1 + X[:, 6] * X[:, 7]))
    )
    surviving = [g.features for g in result.findings if not g.explained_by_scale]
    assert surviving[0] == (6, 7)
    assert all({6, 7} <= set(group) for group in surviving)
    assert len(result.groups) > 10
    assert repr(result).count("only reflect the scale") == 1
    assert repr(result).splitlines()[3].startswith("  6 × 7")


def test_a_lone_rule_is_shown_although_it_is_a_transform_of_a_sum(rng):
    X = uniform(rng, 2000, 6)
    summary = repr(find_interactions(X, with_noise(rng, 3.0 * (X[:, :3] > 0).all(axis=1))))
    assert "  0 × 1 × 2" in summary
    assert "only reflect the scale" not in summary


def test_the_effect_that_could_have_been_seen_is_seen_about_four_times_in_five(rng):
    X = uniform(rng, 800, 6)
    nothing = find_interactions(X, rng.normal(size=800), max_order=2)
    (share,) = (searched.detectable for searched in nothing.searches[0].searched)
    assert "could have been seen" in repr(nothing)
    term = 3 * np.sqrt(share / (1 - share)) * X[:, 0] * X[:, 1]
    found = [
        (0, 1) in find_interactions(X, with_noise(rng, term, 1), max_order=2).groups
        for _ in range(40)
    ]
    assert np.mean(found) == pytest.approx(0.8, abs=0.15)


def test_a_cut_at_zero_has_no_sign(rng):
    X = rng.choice([-2.0, -1.0, -0.0, 1.0, 2.0, 3.0], (2000, 3))
    (finding,) = find_interactions(
        X, 3 * (X[:, :2] > 0).all(axis=1) + rng.normal(size=2000)
    ).findings
    assert "column 0 > 0 and column 1 > 0:" in finding.rule
