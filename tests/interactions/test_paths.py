import numpy as np
import pytest

from pleached.dataset.prepare import as_dataset
from pleached.interactions.paths import null_of, rank_by_paths
from pleached.interactions.questions import Options
from pleached.interactions.scales import likelihood_for
from pleached.runtime.run import Run


def rank(values, y, n_classes=0, n_jobs=1, **options):
    is_nominal = np.zeros(values.shape[1], bool)
    run = Run(0, n_jobs, **options)
    dataset = as_dataset(np.where(values == -1, np.nan, values), y)
    likelihood = likelihood_for(dataset.outcome, "logit" if n_classes else "identity")
    null = null_of(dataset, likelihood, Options(max_order=3), run)
    return rank_by_paths(values, is_nominal, y, n_classes, null, max_order=3, run=run)


def test_the_papers_sets_lead_their_orders_and_alone_pass_the_thresholds():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (10, 2000))
    additive = 2 * x[0] + 3 * x[1] ** 2 + np.sin(x[2]) + 0.5 * x[8]
    y = additive + 5 * x[3] * x[4] + 4 * x[5] * x[6] * x[7] + rng.normal(0, 0.5, 2000)
    ranking = rank(x.T, y, n_jobs=2)
    assert ranking.selected(2)[0] == (3, 4)
    assert set(ranking.selected(2)) <= {(3, 4), (5, 6), (5, 7), (6, 7)}
    assert ranking.selected(3) == [(5, 6, 7)]


@pytest.mark.parametrize("n_classes", [2, 3])
def test_genotypes_and_classes_give_one_answer_on_any_number_of_workers(n_classes):
    rng = np.random.default_rng(1)
    calls = rng.integers(3, size=(200, 5), dtype=np.int8)
    labels = np.where(rng.random(200) < 0.7, calls[:, 1] + calls[:, 3], calls[:, 0]) % n_classes
    calls[rng.random(calls.shape) < 0.02] = -1
    stages = []
    ranking = rank(calls, labels, n_classes, progress=lambda stage, *_: stages.append(stage))
    assert ranking == rank(calls, labels, n_classes, n_jobs=2)
    assert list(dict.fromkeys(stages)) == ["Choosing α", "Scoring paths", "Setting thresholds"]
    assert all(0 < threshold <= 1 for threshold in ranking.thresholds.values())


def test_little_is_selected_when_nothing_interacts():
    n_lists_with_a_set = 0
    for seed in range(5):
        rng = np.random.default_rng(seed)
        X = rng.uniform(-1, 1, (200, 6))
        ranking = rank(X, 2 * X[:, 0] + X[:, 1] ** 2 + X[:, 2] + rng.normal(0, 0.5, 200))
        n_lists_with_a_set += bool(ranking.selected(2)) + bool(ranking.selected(3))
    assert n_lists_with_a_set <= 2  # of 10, each with a chance of 5%
