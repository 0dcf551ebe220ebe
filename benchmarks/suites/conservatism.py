"""What `rit_alpha` and `rit_scope` do to held-out loss, and to the sets that trees propose."""

from statistics import geometric_mean

import numpy as np
from sklearn import datasets
from sklearn.metrics import brier_score_loss, mean_squared_error
from sklearn.model_selection import train_test_split

import pleached
from benchmarks.harness import print_table
from benchmarks.tree_shapes import Problem, simulate
from pleached.trees.binning import bin_features
from pleached.trees.paths import propose_sets

_CART = (-1.0, "path")
_MODELS = {"Tree": {"max_depth": 6}, "Forest": {"n_estimators": 50}, "Boosting": {}}
_SHORTLIST = 10


def main(alpha: list[float] = (0.1, 0.3, 0.5, 0.7), seeds: int = 5):
    """Loss is relative to CART's: the geometric mean over eight tables, and the worst table."""
    problems = [_problems(seed) for seed in range(seeds)]
    cart = {model: _losses(model, _CART, problems) for model in _MODELS}

    def rows():
        for rule in [_CART] + [(value, scope) for scope in ("path", "tree") for value in alpha]:
            cells = []
            for model in _MODELS:
                ratios = _losses(model, rule, problems) / cart[model]
                cells.append(f"{geometric_mean(ratios) - 1:+.1%} ({max(ratios) - 1:+.1%})")
            yield [
                *(["CART", ""] if rule == _CART else rule),
                *cells,
                _shortlisted(rule, 4 * seeds),
            ]

    print_table(["α", "scope", *_MODELS, f"planted sets in their order's top {_SHORTLIST}"], rows())


def _problems(seed):
    problems = [
        simulate("2000x10", "regression", seed),
        simulate("2000x30", "classification", seed),
        simulate("2000x50g", "classification", seed),
    ]
    digits, digit = datasets.load_digits(return_X_y=True)
    for X, y in [
        datasets.make_friedman1(2000, noise=1, random_state=seed),
        datasets.make_classification(2000, n_informative=8, random_state=seed),
        datasets.load_diabetes(return_X_y=True),
        datasets.load_breast_cancer(return_X_y=True),
        (digits, digit % 2),
    ]:
        X, X_new, y, y_new = train_test_split(X, y, test_size=0.4, random_state=seed)
        problems.append(Problem(X, y, X_new, y_new))
    return problems


def _losses(model, rule, problems):
    """Each table's squared error or Brier score, averaged over the seeds."""
    settings = {"rit_alpha": rule[0], "rit_scope": rule[1], "n_jobs": 1, **_MODELS[model]}

    def loss(problem):
        is_regression = problem.y.dtype == float
        kind = f"Conservative{model}{'Regressor' if is_regression else 'Classifier'}"
        fitted = getattr(pleached, kind)(**settings).fit(problem.X, problem.y)
        if is_regression:
            return mean_squared_error(problem.y_new, fitted.predict(problem.X_new))
        return brier_score_loss(problem.y_new, fitted.predict_proba(problem.X_new)[:, 1])

    return np.mean([[loss(problem) for problem in of_seed] for of_seed in problems], axis=0)


def _shortlisted(rule, n_seeds):
    """How often a set that is planted alone among 20 features is near the top of its order."""
    hits = 0
    for seed in range(n_seeds):
        rng = np.random.default_rng(seed)
        X = rng.uniform(-1, 1, (2000, 20))
        binned, (a, b, c, d) = bin_features(X, max_bins=32), X.T[:4]
        effects = [
            (2, 0.5 * a * b),
            (2, 0.25 * np.sin(4 * a) * np.sign(b)),
            (3, 4 * a * b * c),
            (3, ((a > 0) - 0.5) * (b > 0) * (c > 0)),
            (4, 2 * ((a > 0) - 0.5) * ((b > 0) - 0.5) * (c > 0) * (d > 0)),
        ]
        for order, effect in effects:
            residuals = effect + rng.normal(size=len(X))
            proposals = propose_sets(
                binned, residuals, max_order=order, rit_alpha=rule[0], rit_scope=rule[1]
            )
            of_order = [item.features for item in proposals if len(item.features) == order]
            hits += tuple(range(order)) in of_order[:_SHORTLIST]
    return f"{hits / (n_seeds * len(effects)):.0%}"
