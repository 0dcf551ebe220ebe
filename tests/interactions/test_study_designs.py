"""Designs that real studies have: ancestry, time order, selective typing, scores and trials."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from statsmodels.stats.multitest import multipletests

import pleached
from benchmarks.suites.calibration import one_run
from benchmarks.tables import designs
from benchmarks.tables.parts import additive, chain, with_noise
from pleached import find_interactions


def seeded(seed=0):
    return np.random.default_rng(seed)


@pytest.mark.parametrize("kind", designs.DESIGNS)
def test_a_design_without_interactions_rarely_gives_a_group(kind):
    assert sum(one_run(kind, seed)[0] > 0 for seed in range(6)) <= 2


def test_a_true_modifier_is_found_beside_ancestry_and_the_scale_is_not_blamed():
    table = designs.exposure_by_ancestry(seeded())
    y = table.y + 0.25 * (table.X.E * table.X.snp7).to_numpy()
    (group,) = find_interactions(table.X, y, **table.options).findings
    assert (group.features, group.explained_by_scale) == (("snp7", "E"), False)
    assert group.estimate.low < 0.25 < group.estimate.high


def test_a_true_pair_is_found_in_a_series_and_a_note_names_the_runs():
    columns = designs.series(seeded(), 1500, 9, 0.8)
    result = find_interactions(columns[:, :8], columns[:, 8] + columns[:, 0] * columns[:, 1])
    assert result.groups == [(0, 1)]
    assert "Neighbouring rows depend on each other" in str(result)


def test_classifiers_cannot_learn_a_series_from_its_neighbours():
    def error(seed):
        table = designs.daily_series(seeded(seed), 0.95)
        labels = table.y > np.median(table.y)
        return pleached.compare_classifiers(table.X, labels, models=["knn"]).table.error[0]

    assert np.mean([error(seed) for seed in range(4)]) > 0.4


@pytest.mark.parametrize("key", ["outcome", "strong feature", "member", "half"])
def test_a_table_that_is_merely_sorted_gives_the_same_answer(key):
    X = chain(rng := seeded(), 700, 10, 0.6)
    y = with_noise(rng, additive(X) + 0.3 * X[:, 6] * X[:, 8])
    keys = {"outcome": y, "strong feature": X[:, 0], "member": X[:, 6], "half": y > np.median(y)}
    order = np.argsort(keys[key], kind="stable")
    plain, ordered = (find_interactions(X[rows], y[rows]) for rows in (slice(None), order))
    assert ordered.findings[0].features == (6, 8)
    assert ordered.findings[0].log10_p == pytest.approx(plain.findings[0].log10_p, rel=0.05)


def test_markers_typed_only_at_the_extremes_do_not_bias_a_pair(public_data):
    path, pair = public_data / "genetics/hyper.csv.gz", ("D6Mit15", "D15Mit152")
    (group,) = find_interactions(pleached.read(path, "bp"), candidates=[pair]).findings
    mice = pd.read_csv(path)
    a, b = (mice[name] for name in pair)
    fit = sm.OLS(mice.bp.to_numpy(), np.c_[np.ones(250), a, b, a * b]).fit()
    assert group.n_used == 250
    assert group.estimate.value == pytest.approx(fit.params[-1], abs=fit.bse[-1])


def scored(rng, n_rows, n_features, strength):
    X = rng.normal(size=(n_rows, n_features))
    return X, X[:, 0] + X[:, 2] + strength * X[:, 0] * X[:, 1] + rng.normal(size=n_rows)


def in_named_classes(score, count):
    return np.array([f"c{place}" for place in pd.qcut(score, count, labels=False)])


def test_a_pair_is_found_among_thirty_classes():
    X, score = scored(seeded(), 3000, 20, 1)
    assert (0, 1) in find_interactions(X, in_named_classes(score, 30), max_order=2).groups


def test_a_pair_of_the_size_that_could_have_been_seen_among_many_classes_is_seen():
    def search(seed, strength):
        X, score = scored(seeded(seed), 1000, 10, strength)
        return find_interactions(X, in_named_classes(score, 12), max_order=2)

    promised = search(0, 0).searches[0].searched[0].detectable
    results = [search(seed, 0.18) for seed in range(10)]
    sizes = [g.effect for r in results for g in r.searches[0].groups if g.features == (0, 1)]
    assert np.mean(sizes) == pytest.approx(promised, rel=0.5)
    assert sum((0, 1) in result.groups for result in results) >= 7


@pytest.mark.parametrize("codes", [range(1, 11), [3, 9, 0, 5, 1, 8, 2, 7, 4, 6], "qwertyuiop"])
def test_a_score_from_one_to_ten_has_the_power_of_a_number(codes):
    tables = (scored(seeded(seed), 300, 8, 0.6) for seed in range(10))
    labels = np.array(list(codes))
    results = (find_interactions(X, labels[pd.qcut(s, 10, labels=False)]) for X, s in tables)
    assert sum((0, 1) in result.groups for result in results) >= 8


def test_codes_in_no_order_keep_their_power():
    def is_found(seed):
        X = (rng := seeded(seed)).normal(size=(600, 8))
        logits = np.c_[X[:, 2:6], 0.9 * X[:, 0] * X[:, 1]] + rng.gumbel(size=(600, 5))
        return (0, 1) in find_interactions(X, logits.argmax(axis=1)).groups

    assert sum(map(is_found, range(10))) >= 8


def test_a_treatment_modifier_is_found_nearly_as_often_as_by_plain_logistic_tests():
    ours = plain = 0
    for seed in range(100):
        table = designs.trial(seeded(seed), -0.5)
        arm, markers = table.X["T"].to_numpy(), table.X.drop(columns="T").to_numpy().T
        models = (sm.Logit(table.y, np.c_[np.ones(800), m, arm, m * arm]) for m in markers)
        p_values = [model.fit(disp=False).pvalues[-1] for model in models]
        plain += multipletests(p_values, method="fdr_bh")[0][0]
        ours += ("m0", "T") in table.search(n_jobs=1).groups
    assert ours >= 0.9 * plain


def test_saturation_among_three_classes_is_put_down_to_the_scale():
    findings = designs.saturating_classes(seeded()).search().findings
    assert findings
    assert all(group.explained_by_scale for group in findings)
