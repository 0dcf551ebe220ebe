import json

import numpy as np
import pandas as pd
import pytest

from pleached import InputError, find_signature, read
from pleached.dataset.prepare import as_dataset
from pleached.signature import fitting


def planted(n_samples=240, n_features=40, shift=2.0, seed=0):
    """gene0 is raised in tumours and gene1 is lowered."""
    rng = np.random.default_rng(seed)
    is_tumour = np.arange(n_samples) % 2 == 1
    X = pd.DataFrame(rng.normal(size=(n_samples, n_features))).add_prefix("gene")
    X["gene0"] += shift * is_tumour
    X["gene1"] -= shift * is_tumour
    return X, np.where(is_tumour, "tumour", "normal")


def score_by_hand(rule, X):
    """Follows rule.tsv as the manual says to."""
    total = np.zeros(len(X))
    for term in rule.itertuples():
        values = 1 if term.role == "intercept" else X[term.name]
        if pd.notna(term.coding):
            codes = dict(pair.split(" = ") for pair in term.coding.split(", "))
            values = values.map(lambda x, c=codes: float(c.get(x, 0)), na_action="ignore")
        total += term.weight_in_units * np.where(np.isnan(values), term.if_missing, values)
    return total


def test_it_finds_the_planted_features_their_directions_and_their_error():
    result = find_signature(*planted())
    table = result.table.set_index("name").sort_index()
    assert table.direction.to_dict() == {
        "gene0": "higher favours tumour",
        "gene1": "higher favours normal",
    }
    assert (table.stability > 0.9).all()
    low, high = result.signature.error_interval
    bayes_error = 0.0786
    assert low < bayes_error < high < 0.2


def test_a_close_relative_and_a_copy_are_stand_ins_and_nothing_else_is():
    X, y = planted()
    X["relative"] = -X.gene0 + np.random.default_rng(1).normal(0, 0.3, len(X))
    X["copy"] = X.gene1
    table = find_signature(X, y, max_features=2).table
    families = {frozenset([row.name, *row.stand_ins]) for row in table.itertuples()}
    assert families == {frozenset(["gene0", "relative"]), frozenset(["gene1", "copy"])}
    assert (table.stability_with_stand_ins >= table.stability).all()


def test_the_rule_can_be_applied_by_hand_to_mixed_columns_with_missing_values():
    rng = np.random.default_rng(2)
    X = pd.DataFrame(
        {
            "weight": rng.normal(7_000, 900, 600),
            "site": rng.choice(["arm", "leg", "back", "neck"], 600),
            "sex": rng.choice(["f", "m"], 600),
            "noise": rng.normal(size=600),
        }
    )
    y = (X.weight - 7_000) / 900 + 2 * (X.site == "leg") - 2 * (X.sex == "m") > -0.5
    X = X.mask(rng.random(X.shape) < 0.03)
    result = find_signature(X, y)
    assert set(result.features) == {"weight", "site", "sex"}
    assert np.mean((score_by_hand(result.rule, X) > 0) != y) == pytest.approx(
        result.error, abs=0.02
    )
    assert result.error < 0.06


def test_units_of_measurement_change_only_the_weights_in_units():
    X, y = planted()
    plain, rescaled = find_signature(X, y), find_signature(1_000 * X + 5, y)
    assert rescaled.error == plain.error
    assert rescaled.table.weight.to_numpy() == pytest.approx(plain.table.weight)
    assert score_by_hand(rescaled.rule, 1_000 * X + 5) == pytest.approx(
        score_by_hand(plain.rule, X)
    )


def test_noise_gives_chance_error_and_no_signature():
    rng = np.random.default_rng(0)
    result = find_signature(rng.normal(size=(60, 5_000)), rng.permutation(np.arange(60) % 2))
    assert result.features == []
    assert result.table.empty
    assert result.error == pytest.approx(0.5, abs=0.15)
    assert "No signature was found" in repr(result)


def test_a_rare_class_is_not_ignored():
    rng = np.random.default_rng(3)
    y = np.arange(800) < 40
    X = rng.normal(size=(800, 10))
    X[:, 4] += 1.5 * y
    result = find_signature(X, y)
    assert result.features == [4]
    assert result.signature.balanced_error == pytest.approx(0.227, abs=0.07)


def test_a_feature_that_only_echoes_a_covariate_is_no_signature():
    rng = np.random.default_rng(4)
    age = pd.Series(rng.normal(60, 10, 400), name="age")
    X = pd.DataFrame(rng.normal(size=(400, 10))).add_prefix("gene")
    X["gene5"] += age / 5
    by_age = age + rng.normal(0, 5, 400)
    assert find_signature(X, by_age > 60).features == ["gene5"]
    assert "beat the covariates alone" in repr(find_signature(X, by_age > 60, covariates=age))
    adjusted = find_signature(X, by_age + 12 * X.gene2 > 60, covariates=age)
    assert adjusted.features == ["gene2"]
    assert adjusted.rule.set_index("name").role["age"] == "covariate"


@pytest.mark.parametrize("are_copies", [True, False])
def test_a_patients_rows_do_not_vouch_for_each_other(are_copies):
    rng = np.random.default_rng(5)
    patients = np.repeat(np.arange(30), 8)
    X = rng.normal(size=(30, 100))[patients] + rng.normal(0, 0 if are_copies else 0.1, (240, 100))
    result = find_signature(X, patients % 2, units=None if are_copies else patients)
    assert result.features == []
    assert result.error > 0.3


def test_the_result_does_not_depend_on_the_workers_and_progress_is_reported():
    dataset, stages = as_dataset(*planted()), []
    alone = find_signature(dataset, n_jobs=1, progress=lambda *step: stages.append(step))
    assert alone.document == find_signature(dataset, n_jobs=3).document
    assert ("Measuring stability", 50, 50) in stages


def test_a_large_table_is_thinned_and_shortlisted_and_says_so(monkeypatch):
    monkeypatch.setattr(fitting, "_MAX_ROWS_FOR_ONE_RULE", 200)
    monkeypatch.setattr(fitting, "_MAX_CELLS", 1)
    monkeypatch.setattr(fitting, "_MIN_COLUMNS", 5)
    result = find_signature(*planted(n_samples=20_000))
    assert {"gene0", "gene1"} <= set(result.features)
    assert result.error == pytest.approx(0.0786, abs=0.015)
    assert "at most 200 rows" in repr(result)
    assert "among the 5 columns" in repr(result)
    assert len(json.dumps(result.document["figures"])) < 20_000


def test_the_figures_agree_with_the_findings():
    result = find_signature(*planted())
    figures = result.document["figures"]["signature"]
    path, heat_map = figures["path"], figures["heat_map"]
    assert path["C"][path["chosen"]] == result.signature.C
    assert path["n_features"][path["chosen"]] == 2
    at_chosen = [line["weights"][path["chosen"]] for line in path["lines"][:2]]
    assert at_chosen == pytest.approx(result.table.weight.tolist(), abs=1e-4)
    assert {entry["name"] for entry in figures["stability"][:2]} == {"gene0", "gene1"}
    raised = np.array(heat_map["values"][heat_map["features"].index("gene0")])
    assert np.corrcoef(raised, heat_map["class_codes"])[0, 1] > 0.5


def test_three_samples_a_class_are_too_few_to_show_anything():
    assert "on these 6 samples" in repr(find_signature(*planted(n_samples=6, shift=10)))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"max_features": 0}, "max_features must be"),
        ({"max_features": 2.5}, "max_features must be"),
        ({"y": np.arange(404) == 0}, "at least 3"),
        ({"y": np.arange(404) % 101, "task": "classification"}, "at most 100"),
        ({"y": np.linspace(0, 1, 404), "task": "classification"}, "too many to be classes"),
    ],
)
def test_bad_input_is_named(arguments, words):
    X, y = planted(n_samples=404)
    with pytest.raises(InputError, match=words):
        find_signature(**{"X": X, "y": y} | arguments)


@pytest.mark.parametrize(
    ("name", "n_rules", "least", "most"),
    [("golub_leukemia", 1, 0.01, 0.10), ("alon_colon", 1, 0.10, 0.28), ("khan_srbct", 4, 0, 0.08)],
)
def test_published_tumour_studies(public_data, name, n_rules, least, most):
    result = find_signature(read(public_data / "expression" / f"{name}.csv.gz", "class"))
    assert least <= result.error <= most
    assert 1 <= len(result.features) <= 30
    assert len(result.signature.rules) == n_rules


def test_a_tiny_class_of_noise_does_not_hide_what_parts_the_large_ones():
    y = np.r_[2, 2, 2, np.arange(60) % 2]
    X = np.random.default_rng(0).normal(size=(63, 6))
    X[:, 0] += 3 * np.r_[0, 1, 0, y[3:]]
    assert 0 in find_signature(X, y, n_jobs=1).features


@pytest.mark.parametrize("unit", [2.0**-900, 2.0**520, 2.0**900])
def test_the_unit_of_measurement_changes_only_the_weights_in_units(unit):
    y = np.arange(40) % 2
    X = np.random.default_rng(0).normal(size=(40, 4)) + np.outer(y, [3, 0, 0, 0])
    plain, scaled = (find_signature(each, y, n_jobs=1) for each in (X, X * unit))
    assert (scaled.features, scaled.error) == ([0], plain.error)
    assert unit * scaled.table.weight_in_units[0] == pytest.approx(plain.table.weight_in_units[0])
