"""Whatever the table, a search ends in a result that can be stored, or in one clear sentence."""

import json
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

from pleached import InputError, find_interactions

COLUMNS = [
    lambda rng, n: rng.normal(size=n),
    lambda rng, n: rng.lognormal(0, 4, n),
    lambda rng, n: rng.integers(2, size=n),
    lambda rng, n: rng.binomial(2, 0.04, n),
    lambda rng, n: rng.integers(7, size=n),
    lambda rng, n: rng.exponential(size=n) * (rng.random(n) < 0.15),
    lambda rng, n: rng.choice(list("abcdefg"), n, p=rng.dirichlet(np.full(7, 0.5))),
    lambda rng, n: rng.choice(["AA", "AG", "GG"], n),
    lambda rng, n: np.where(np.arange(n) < n // 2, 1.0, rng.normal(size=n).round()),
]
OUTCOMES = [
    lambda rng, score: score,
    lambda rng, score: score + rng.standard_cauchy(len(score)),
    lambda rng, score: score > np.quantile(score, rng.uniform(0.3, 0.95)),
    lambda rng, score: rng.poisson(np.exp(score.clip(-3, 3))),
    lambda rng, score: np.array(list("wxyz"))[
        np.digitize(score + rng.random(len(score)), [0, 1, 3])
    ],
]


def odd_table(rng):
    n_rows = rng.choice([15, 30, 80, 400])
    kinds = rng.integers(len(COLUMNS), size=rng.integers(1, 6))
    frame = pd.DataFrame({f"x{i}": COLUMNS[kind](rng, n_rows) for i, kind in enumerate(kinds)})
    ranks = 4 * frame.rank(pct=True).to_numpy() - 2
    y = OUTCOMES[rng.integers(len(OUTCOMES))](rng, ranks[:, :2].prod(axis=1) + ranks[:, -1])
    extras = [
        {},
        {},
        {"by": np.arange(n_rows) < rng.choice([2, n_rows // 2])},
        {"units": np.arange(n_rows) // rng.integers(1, 9)},
        {"covariates": rng.normal(size=(n_rows, 2))},
        {"exposure": "x0"},
        {"scale": rng.choice(["identity", "rank", "log", "bliss"])},
    ]
    gaps = rng.random(frame.shape) < rng.choice([0, 0, 0.1, 0.7], frame.shape[1])
    return frame.mask(gaps), y, extras[rng.integers(len(extras))]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(60))
def test_an_odd_table_gives_a_result_or_a_sentence(seed, tmp_path):
    X, y, options = odd_table(np.random.default_rng(seed))
    try:
        result = find_interactions(X, y, **options)
    except InputError as error:
        refusal = str(error)
        assert refusal.endswith((".", "?"))
        return
    stored = json.loads((result.save(tmp_path) / "results.json").read_text(encoding="utf-8"))
    assert stored == result.document
    tested = result.table.dropna(subset="q_value")
    assert (tested.confirmed == (tested.q_value <= 0.05)).all()
    assert tested.effect.between(0, 1).all()
    assert all(np.isfinite(group.estimate.value) for group in result.findings)


def test_most_odd_tables_give_a_result():
    def is_answered(seed):
        X, y, options = odd_table(np.random.default_rng(seed))
        with suppress(InputError):
            return find_interactions(X, y, **options) is not None
        return False

    assert sum(map(is_answered, range(60))) >= 36
