from functools import partial
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import linprog

from pleached import InputError, sparse_svc_path
from pleached.sparse_svm import path as path_module
from pleached.sparse_svm import pivots, simplex
from pleached.sparse_svm.programme import Programme, Solution


def primal_by_highs(X, y, C, costs, penalize_bias):
    """The programme as published, in w⁺, w⁻ and ξ: nothing is shared with the product's forms."""
    rows = np.where(y, 1, -1)[:, None] * np.c_[X, np.ones(len(X))]
    penalties = np.r_[np.ones(X.shape[1]), penalize_bias]
    return linprog(
        np.r_[penalties, penalties, C * costs],
        A_ub=-np.c_[rows, -rows, np.eye(len(X))],
        b_ub=-np.ones(len(X)),
        options={"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
    ).fun


def objectives(path, X, y, costs=1, penalize_bias=True):
    margins = np.where(y, 1, -1) * (path.coefs @ X.T + path.intercepts[:, None])
    penalty = np.abs(path.coefs).sum(axis=1) + penalize_bias * np.abs(path.intercepts)
    return penalty + path.Cs * (costs * np.maximum(1 - margins, 0)).sum(axis=1)


def _labelled(rng, X):
    score = (X / (X.std(axis=0) + 1e-9))[:, :3].sum(axis=1) + rng.normal(0, 0.5, len(X))
    return X, score > np.quantile(score, rng.uniform(0.3, 0.7))


def gaussian(rng, n, p):
    return _labelled(rng, rng.normal(size=(n, p)))


def tall(rng, n, p):
    return gaussian(rng, 3 * n, 1 + p // 10)


def genotypes(rng, n, p):
    return _labelled(rng, rng.binomial(2, 0.3, (n, p)).astype(float))


def few_binary_columns(rng, n, p):
    return _labelled(rng, rng.integers(0, 2, (2 * n, 3 + p // 20)).astype(float))


def duplicate_columns(rng, n, p):
    X, y = gaussian(rng, n, p)
    return np.c_[X, X, -X[:, :3], np.ones(n), np.zeros(n)], y


def duplicate_rows(rng, n, p):
    X, y = genotypes(rng, n, p)
    rows = np.r_[np.arange(n), rng.integers(0, n, n)]
    return X[rows], y[rows]


def contradictory_labels(rng, n, p):
    X, y = genotypes(rng, n, p)
    return np.r_[X, X[: n // 3]], np.r_[y, ~y[: n // 3]]


def low_rank(rng, n, p):
    return _labelled(rng, rng.normal(size=(n, 3)) @ rng.normal(size=(3, p)))


def mixed_units(rng, n, p):
    X, y = gaussian(rng, n, p)
    return (X + rng.uniform(0, 10, p)) * 10 ** rng.uniform(-1, 3, p), y


def one_hot(rng, n, p):
    levels = rng.integers(0, 4, (n, 1 + p // 8))
    return _labelled(rng, np.eye(4)[levels].reshape(n, -1))


KINDS = [
    gaussian,
    tall,
    genotypes,
    few_binary_columns,
    duplicate_columns,
    duplicate_rows,
    contradictory_labels,
    low_rank,
    mixed_units,
    one_hot,
]


@pytest.fixture
def simplex_alone(monkeypatch):
    """HiGHS steps in where the simplex fails, which would hide the failure from these tests."""
    monkeypatch.delattr(path_module, "solve_with_highs")


@pytest.mark.usefixtures("simplex_alone")
@pytest.mark.parametrize("kind", KINDS)
def test_objectives_equal_those_of_highs_on_sixty_problems_of_each_kind(kind):
    for seed in range(60):
        rng = np.random.default_rng(seed)
        X, y = kind(rng, rng.integers(12, 40), rng.integers(3, 60))
        penalize_bias = seed % 2 == 0
        costs = np.where(y, 2.5, 1) if seed % 3 == 0 else np.ones(len(y))
        Cs = 10 ** np.array([rng.uniform(-1.5, 0), rng.uniform(1, 2.5)])
        path = sparse_svc_path(X, y, Cs, penalize_bias=penalize_bias, sample_weight=costs)
        expected = [primal_by_highs(X, y, C, costs, penalize_bias) for C in Cs]
        assert objectives(path, X, y, costs, penalize_bias) == pytest.approx(expected, rel=1e-7)
        assert path.objectives == pytest.approx(expected, rel=1e-7)
        assert path.coefs[-1].any(), seed


@pytest.mark.usefixtures("simplex_alone")
@given(st.data(), st.integers(2, 14), st.integers(1, 6), st.booleans())
def test_duals_certify_the_whole_path_on_any_small_integer_table(data, n, p, penalize_bias):
    cells = data.draw(st.lists(st.integers(-2, 2), min_size=n * p, max_size=n * p))
    labels = data.draw(st.lists(st.booleans(), min_size=n - 2, max_size=n - 2))
    X, y = np.reshape(cells, (n, p)), np.array([False, True, *labels])
    path = sparse_svc_path(X, y, penalize_bias=penalize_bias)
    prices = (path.duals * np.where(y, 1, -1)) @ np.c_[X, np.ones(n)]
    assert (np.abs(prices) <= np.r_[np.ones(p), penalize_bias] + 1e-9).all()
    assert ((path.duals >= -1e-9) & (path.duals <= path.Cs[:, None] + 1e-9)).all()
    assert path.duals.sum(axis=1) == pytest.approx(objectives(path, X, y, 1, penalize_bias))
    assert (np.diff(path.Cs) > 0).all()


def test_two_points_give_an_empty_rule_at_a_tiny_cost_and_are_separated_at_a_large_one():
    X, y = np.array([[0, 0], [1, 1]]), [0, 1]
    path = sparse_svc_path(X, y, [1e-3, 1e3])
    assert not path.coefs[0].any()
    assert path.decision_function(X)[:, 1] == pytest.approx([-1, 1])
    assert path.objectives == pytest.approx([2e-3, 3])


def test_each_vertex_of_the_whole_path_is_optimal_up_to_the_next_breakpoint():
    X, y = gaussian(np.random.default_rng(0), 25, 40)
    whole = sparse_svc_path(X, y)
    between = np.r_[(whole.Cs[:-1] + whole.Cs[1:]) / 2, 1e6 * whole.Cs[-1]]
    assert len(between) > 25
    assert sparse_svc_path(X, y, between).coefs == pytest.approx(whole.coefs, abs=1e-9)


@pytest.mark.usefixtures("simplex_alone")
@pytest.mark.parametrize("C", [1e12, np.inf])
@pytest.mark.parametrize("shape", [(30, 200), (200, 5)])
def test_a_boundless_cost_gives_the_hard_margin(shape, C):
    X = np.random.default_rng(1).normal(size=shape)
    y = X[:, :3].sum(axis=1) > 0
    path = sparse_svc_path(X, y, [C])
    assert (np.where(y, 1, -1) * path.decision_function(X)[:, 0]).min() == pytest.approx(1)
    assert path.objectives[0] == pytest.approx(primal_by_highs(X, y, 1e6, np.ones(len(y)), True))


@pytest.mark.usefixtures("simplex_alone")
@pytest.mark.parametrize("kind", KINDS)
def test_screening_misses_no_column_on_a_long_path(kind):
    X, y = kind(np.random.default_rng(2), 120, 1500)
    assert sparse_svc_path(X, y, np.geomspace(1e-3, 1e3, 30)).duality_gaps.max() < 1e-9


@pytest.mark.parametrize("penalize_bias", [True, False])
@pytest.mark.parametrize("kind", KINDS)
def test_both_solvers_agree_and_certify_their_answers(kind, penalize_bias):
    X, y = kind(np.random.default_rng(3), 40, 30)
    ours, theirs = (
        sparse_svc_path(X, y, [5, 0.001, 0.2], penalize_bias=penalize_bias, solver=solver)
        for solver in ("simplex", "highs")
    )
    assert ours.Cs.tolist() == [5, 0.001, 0.2]
    assert objectives(theirs, X, y, 1, penalize_bias) == pytest.approx(ours.objectives, rel=1e-7)
    assert theirs.duality_gaps.max() < 1e-7


@pytest.mark.parametrize("kind", [gaussian, genotypes, few_binary_columns, contradictory_labels])
def test_many_samples_go_to_highs_and_get_the_answer_of_the_simplex(kind, monkeypatch):
    X, y = kind(np.random.default_rng(4), 7_500, 4)
    fit = partial(sparse_svc_path, X, y, [0.002, 1], class_weight="balanced")
    expected = fit(solver="simplex").objectives
    monkeypatch.delattr(path_module, "Simplex")
    monkeypatch.delattr(path_module, "solve_with_highs")
    path = fit()
    assert path.objectives == pytest.approx(expected, rel=1e-7)
    assert path.duality_gaps.max() < 1e-8
    assert path.coefs[1].any()


@pytest.mark.usefixtures("simplex_alone")
def test_nearly_collinear_columns_make_the_simplex_renew_its_inverse(monkeypatch):
    renewals = Mock(wraps=simplex.invert_afresh)
    monkeypatch.setattr(simplex, "invert_afresh", renewals)
    X, y = gaussian(np.random.default_rng(9), 40, 60)
    path = sparse_svc_path(X + 30_000, y, [1])
    assert renewals.called
    expected = primal_by_highs(X + 30_000, y, 1, np.ones(40), True)
    assert path.objectives[0] == pytest.approx(expected, rel=1e-7)


def test_highs_takes_over_when_precision_is_lost(monkeypatch):
    X, y = gaussian(np.random.default_rng(5), 30, 20)
    expected = sparse_svc_path(X, y, [0.1, 1]).objectives
    monkeypatch.setattr(simplex, "advance", lambda *_: (pivots.LOST, 0))
    assert sparse_svc_path(X, y, [0.1, 1]).objectives == pytest.approx(expected)


def test_the_certificate_exposes_a_wrong_solution():
    X, y = gaussian(np.random.default_rng(6), 30, 20)
    programme = Programme.build(X, y, np.ones(30))
    right = simplex.Simplex(programme, simplex.rows_of(programme)).solve(1)
    wrong = Solution(1, right.support, 1.1 * right.weights, 1.1 * right.duals)
    optimum = programme.objective(right)
    assert programme.lower_bounds([wrong])[0] <= optimum + 1e-9 < programme.objective(wrong)


def test_balanced_classes_weigh_like_repeated_rows():
    X = np.random.default_rng(7).normal(size=(24, 10))
    y = np.arange(24) < 6
    balanced = sparse_svc_path(X, y, [1.5], class_weight="balanced")
    by_label = sparse_svc_path(X, y, [1], class_weight={True: 3})
    rows = np.r_[np.arange(24), np.arange(6), np.arange(6)]
    repeated = sparse_svc_path(X[rows], y[rows], [1])
    assert balanced.coefs == pytest.approx(repeated.coefs)
    assert by_label.coefs == pytest.approx(repeated.coefs)


@pytest.mark.parametrize("form", [pd.DataFrame, sparse.csr_array, np.asfortranarray, np.int8])
def test_any_form_of_matrix_gives_the_same_path(form):
    X, y = genotypes(np.random.default_rng(8), 20, 30)
    path = sparse_svc_path(form(X), np.where(y, "tumour", "normal"), [1])
    assert path.classes.tolist() == ["normal", "tumour"]
    assert path.coefs == pytest.approx(sparse_svc_path(X, y, [1]).coefs)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"X": [[0, 1], [1, np.nan]]}, "Column 1 of X holds a missing"),
        ({"X": [["a"], ["b"]]}, "only numbers"),
        ({"y": [0, 1, 1]}, "one row for each label"),
        ({"y": [1, 1]}, "exactly two classes"),
        ({"y": [1, np.nan]}, "missing labels"),
        ({"Cs": [1, -1]}, "positive"),
        ({"Cs": [np.nan]}, "positive"),
        ({"class_weight": {2: 1}}, "no class '2'"),
        ({"class_weight": "even"}, "class_weight must be"),
        ({"sample_weight": [1, -1]}, "not negative"),
        ({"solver": "simplx"}, "did you mean 'simplex'"),
        ({"X": np.ones((6000, 1)), "y": np.arange(6000) % 2}, "give finite values of C"),
    ],
)
def test_bad_input_is_named(arguments, words):
    with pytest.raises(InputError, match=words):
        sparse_svc_path(**{"X": [[0], [1]], "y": [0, 1]} | arguments)
