"""Whole results on seeded tables, which a change of structure must leave as they are.

After a change that is meant to alter them, run these tests with PLEACHED_UPDATE_GOLDEN=1 and read
the difference in `results/`.
"""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pleached import analyze, compare_classifiers, compare_models, find_interactions, find_signature

N, MAX_ITEMS = 600, 5
RANDOM = np.random.default_rng(2024)
X = pd.DataFrame(RANDOM.normal(size=(N, 5)).round(3), columns=list("abcde")).assign(
    site=RANDOM.choice(["north", "south", "west"], N),
    rs1=RANDOM.binomial(2, 0.4, N),
    rs2=RANDOM.binomial(2, 0.5, N),
)
X.loc[:19, "e"] = np.nan
NOISE = RANDOM.normal(size=N)
SCORE = X.c + 1.5 * X.a * X.b + 1.5 * ((X.rs1 + X.rs2) % 2) + NOISE
CASES = np.where(SCORE > 0.7, "case", "control")
GRADES = pd.cut(SCORE, [-np.inf, 0, 1.5, np.inf], labels=["mild", "moderate", "severe"]).astype(str)
UNITS = np.arange(N) // 3
DOSES = pd.DataFrame([(a, b) for a in (0, 1, 2, 4) for b in (0, 1, 2, 4)] * 3, columns=["p", "q"])
INHIBITION = (
    100 * (1 - 1 / (1 + 0.3 * DOSES.p + 0.3 * DOSES.q + 0.4 * DOSES.p * DOSES.q)) + NOISE[:48]
)

ANALYSES = {
    "number": lambda: find_interactions(X, SCORE),
    "two-classes": lambda: find_interactions(X, CASES),
    "three-classes": lambda: find_interactions(X, GRADES, max_order=2),
    "nothing": lambda: find_interactions(X, X.c + NOISE),
    "log": lambda: find_interactions(X, np.exp(SCORE / 3), scale="log"),
    "counts": lambda: find_interactions(
        X, np.exp(SCORE / 3).round(), scale="log", task="regression"
    ),
    "rank": lambda: find_interactions(X, SCORE**3, scale="rank", max_order=3),
    "exposure": lambda: find_interactions(X, SCORE, exposure="a", covariates="site"),
    "candidates": lambda: find_interactions(X, CASES, candidates=[("a", "b"), ("c", "d")]),
    "units": lambda: find_interactions(X, SCORE + NOISE[UNITS], units=UNITS, max_order=2),
    "sets-by-site": lambda: find_interactions(X, SCORE, by="site", feature_sets={"A": ["a", "d"]}),
    "paths": lambda: find_interactions(X, SCORE, method="paths", max_order=2),
    "bliss": lambda: find_interactions(DOSES, INHIBITION, scale="bliss"),
    "comparison": lambda: compare_classifiers(X[:200], CASES[:200]),
    "signature": lambda: find_signature(X, GRADES, covariates="site"),
    "number-models": lambda: compare_models(X[:200], SCORE[:200], covariates="c"),
    "number-signature": lambda: find_signature(X, SCORE),
    "everything": lambda: analyze(X, CASES, models=["lda", "knn"], max_order=2),
}


def flattened(value, path=""):
    """Each leaf that says something, under a path such as "groups.0.q_value". Lists are cut."""
    if isinstance(value, dict):
        items = value.items()
    elif isinstance(value, list):
        items = [*enumerate(value[:MAX_ITEMS])]
        items += [("length", len(value))] * (len(value) > MAX_ITEMS)
    else:
        leaf = float(f"{value:.6g}") if isinstance(value, float) else value
        return {} if leaf is None else {path.lstrip("."): leaf}
    return {
        at: leaf for key, item in items for at, leaf in flattened(item, f"{path}.{key}").items()
    }


@pytest.mark.parametrize("name", ANALYSES)
def test_the_result_is_the_stored_one(name):
    document = ANALYSES[name]().document
    if "comparison" in document:  # every family, by name
        models = document["comparison"]["models"]
        document["comparison"]["models"] = {model["name"]: model for model in models}
    found = flattened(
        {key: document[key] for key in document if key not in ("settings", "figures")}
    )
    path = Path(__file__).parent / "results" / f"{name}.json"
    if os.environ.get("PLEACHED_UPDATE_GOLDEN"):
        path.write_text(json.dumps(found, indent=0, ensure_ascii=False) + "\n", encoding="utf-8")
    # Sums in single precision differ in their last digits from one processor to another.
    assert found == {
        at: pytest.approx(leaf, rel=0.01, abs=1e-4) if isinstance(leaf, float) else leaf
        for at, leaf in json.loads(path.read_bytes()).items()
    }
