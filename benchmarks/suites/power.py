"""The samples needed for 80% power, beside an oracle that is told the interaction's true form.

The oracle runs one F test, of the true product given its lower terms. Its p-value is multiplied
by the very price that the search puts on that group in that run.
"""

from itertools import combinations
from typing import Annotated

import numpy as np
import typer
from joblib import Parallel, delayed
from scipy import optimize, stats

import pleached
from benchmarks.harness import print_table
from pleached.dataset.dependence import Dependence
from pleached.dataset.prepare import as_dataset
from pleached.glm.likelihoods import Gaussian
from pleached.interactions.columns.features import Features
from pleached.interactions.search.problem import SearchProblem
from pleached.interactions.search.state import SearchState

N_FEATURES = 30
SIZES = (700, 1000, 1400, 2000, 2800, 4000)
# The variance of the interaction beyond its parts, where the noise has variance 1.
EFFECT = 0.02


def _uniform(rng, n):
    return rng.uniform(-1, 1, (n, N_FEATURES))


# How the features are drawn, and the function of each member that the outcome multiplies.
SHAPES = {
    "product": (_uniform, lambda x: x),
    "product of normals": (lambda rng, n: rng.normal(size=(n, N_FEATURES)), lambda x: x),
    "corner at the median": (_uniform, lambda x: x > 0),
    "corner, top 35%": (_uniform, lambda x: x > 0.3),
    "genotype parity": (
        lambda rng, n: rng.binomial(2, 0.5, (n, N_FEATURES)),
        lambda x: 2 * (x % 2) - 1,
    ),
    "wave": (_uniform, lambda x: np.sin(2.5 * x)),
}


def one_run(shape, order, n, seed):
    """Whether the search confirms the planted group, and whether the oracle does."""
    rng = np.random.default_rng([order, n, seed])
    draw, function = SHAPES[shape]
    X, spread = draw(rng, n), np.std(function(draw(np.random.default_rng(0), 5000)))
    parts = function(X[:, :order]).astype(float)
    y = np.sqrt(EFFECT) * parts.prod(axis=1) / spread**order + rng.normal(size=n)
    group = tuple(range(order))
    found = group in pleached.find_interactions(X, y, n_jobs=1).groups
    return found, _oracle_log_p(parts, y) + _log_price(X, y, group) <= np.log(0.05)


def _oracle_log_p(parts, y):
    order = parts.shape[1]
    subsets = [subset for size in range(order + 1) for subset in combinations(range(order), size)]
    design = np.column_stack([parts[:, subset].prod(axis=1) for subset in subsets])
    without, full = (
        np.sum((y - A @ np.linalg.lstsq(A, y)[0]) ** 2) for A in (design[:, :-1], design)
    )
    free = len(y) - len(subsets)
    return stats.f.logsf(free * (without - full) / full, 1, free)


def _log_price(X, y, group):
    dataset = as_dataset(X, y)
    features = Features(dataset.features, dataset.covariates, y, 1)
    state = SearchState(
        SearchProblem(features, Gaussian(y[None]), Dependence.of(len(y))), 0.05, 4, None
    )
    state.fit_main_effects()
    return state.log_penalty(group)


def samples_for_80(sizes, powers):
    """From a probit curve in √n."""
    roots = np.sqrt(sizes) / 40

    def misfit(line):
        z = line[0] + line[1] * roots
        return -np.sum(powers * stats.norm.logcdf(z) + (1 - powers) * stats.norm.logcdf(-z))

    start, slope = optimize.minimize(misfit, [-4, 4]).x
    return (40 * (stats.norm.ppf(0.8) - start) / slope) ** 2


def main(
    shapes: Annotated[list[str] | None, typer.Argument(help="Shapes' names.")] = None,
    runs: int = 30,
    jobs: int = -1,
):
    def row(shape, order):
        jobs = (delayed(one_run)(shape, order, n, seed) for n in SIZES for seed in range(runs))
        powers = np.reshape(workers(jobs), (len(SIZES), runs, 2)).mean(axis=1)
        ours, oracle = (samples_for_80(SIZES, curve) for curve in powers.T)
        curves = (f"{found:.0%} / {best:.0%}" for found, best in powers)
        return shape, order, *curves, f"{ours:,.0f} / {oracle:,.0f}", f"{ours / oracle:.2f}"

    with Parallel(jobs) as workers:
        print_table(
            ("Shape", "Order", *(f"{n:,}" for n in SIZES), "Rows for 80%", "Ratio"),
            (row(shape, order) for shape in shapes or SHAPES for order in (2, 3, 4)),
        )
