import numpy as np
import pytest
from sklearn.feature_selection import f_classif

from pleached import sparse_svc_path
from pleached.dataset.prepare import as_dataset
from pleached.signature.fitting import BASELINE, GRID, Draw, SignatureStudy, fit_path

FIRST_HALF = Draw(np.arange(30), np.ones(30, np.intp))


def planted(n_features=80):
    y = np.arange(60) % 3 == 0
    X = np.random.default_rng(0).normal(size=(60, n_features))
    X[:, :3] += 2 * y[:, None]
    return X, y


def fit(X, y, sample=FIRST_HALF, max_features=None):
    return fit_path(SignatureStudy.of(as_dataset(X, y), max_features=max_features), GRID, sample)


def test_each_rule_points_the_way_of_the_exact_solution_on_the_standardised_training_rows():
    X, y = planted()
    path = fit(X, y)
    standardised = (X[:30] - X[:30].mean(axis=0)) / X[:30].std(axis=0)
    exact = sparse_svc_path(
        standardised, y[:30], path.Cs / 30, penalize_bias=False, class_weight="balanced"
    )
    assert path.sizes()[BASELINE] == 0 < path.sizes()[-1]
    for ours, theirs in zip(path.weights[:, 0], exact.coefs[:, path.terms.source], strict=True):
        kept = np.where(ours == 0, 0, theirs)
        assert ours * np.abs(kept).sum() == pytest.approx(kept * np.abs(ours).sum(), abs=1e-9)
        assert np.abs(theirs - kept).max() <= 0.05 * np.abs(theirs).max()


def test_rows_outside_the_sample_change_nothing():
    X, y = planted()
    other_X, other_y = np.r_[X[:30], 100 * X[30:]], np.r_[y[:30], ~y[30:]]
    assert np.array_equal(fit(X, y).weights, fit(other_X, other_y).weights)


@pytest.mark.parametrize("most", [1, 2, 5])
def test_a_path_ends_at_max_features(most):
    path = fit(*planted(), max_features=most)
    assert path.is_cut
    assert path.sizes().max() == most


def test_a_path_ends_between_two_features_that_enter_almost_together():
    X, y = planted()
    X[:, 0] += y
    X[:, 1] = X[:, 0] + 1e-3 * y
    X[:30, 1] = np.roll(X[:30, 1], 3)
    assert fit(X, y).sizes().tolist().count(1) == 0
    assert fit(X, y, max_features=1).sizes()[-1] == 1


def test_a_shortlist_is_the_best_features_by_its_own_rows(monkeypatch):
    monkeypatch.setattr("pleached.signature.fitting._MAX_CELLS", 1)
    monkeypatch.setattr("pleached.signature.fitting._MIN_COLUMNS", 20)
    X, y = planted(n_features=20_000)
    problem = SignatureStudy.of(as_dataset(X, y, covariates=np.arange(60.0) ** 2))
    samples = [FIRST_HALF, Draw(np.arange(20, 60), np.arange(40) % 2 + 1)]
    for sample in samples:
        rows = np.repeat(*sample)
        best = np.argsort(-f_classif(X[rows], y[rows])[0])[:20]
        assert problem.shortlist(sample).tolist() == [*sorted(best), 20_000]


def test_thinning_spares_a_rare_class():
    y = np.arange(1000) < 30
    problem = SignatureStudy.of(as_dataset(np.random.default_rng(0).normal(size=(1000, 2)), y))
    rows = problem.thin(np.arange(1000), 100, np.random.default_rng(0))
    assert np.bincount(y[rows]).tolist() == [70, 30]
