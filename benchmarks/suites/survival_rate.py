"""How often the search confirms a group in cohorts that have none, and how many events it needs."""

from typing import Annotated

import numpy as np
from joblib import Parallel, delayed
from scipy.stats import chi2
from statsmodels.duration.hazard_regression import PHReg
from typer import Option

from benchmarks.harness import print_table
from benchmarks.tables.cohorts import NULLS, planted
from pleached import find_interactions
from pleached.interactions.search.state import SearchPenalty

SIZES = {"product": 0.2, "corner": 0.8}
N_ROWS = (700, 1000, 1400)


def has_false_group(kind, seed):
    X, y, roles = NULLS[kind](np.random.default_rng([seed, list(NULLS).index(kind)]))
    return bool(find_interactions(X, y, n_jobs=1, **roles).findings)


def is_found(form, n_rows, seed):
    """By the search; and by Wald's test of the true form, held to the search's own threshold."""
    X, y, members = planted(np.random.default_rng([seed, n_rows]), n_rows, form, SIZES[form])
    found = [group.features for group in find_interactions(X, y, n_jobs=1).findings]
    columns = np.c_[members.prod(axis=1), X[:, :3], members if form == "corner" else X[:, :0]]
    fit = PHReg(y["time"], columns, y["event"]).fit()
    active = {0, 2} | ({1} if form == "corner" else set())
    log_p = chi2.logsf(fit.tvalues[0] ** 2, 1) + SearchPenalty(X.shape[1], active, 4)((0, 1))
    return (0, 1) in found, log_p < np.log(0.05)


def events_for_half(shares):
    """Where a line through the probits of the power, against the root of the rows, crosses 0."""
    from scipy.special import ndtri

    slope, intercept = np.polyfit(np.sqrt(N_ROWS), ndtri(np.clip(shares, 0.02, 0.98)), 1)
    return 0.6 * (intercept / slope) ** 2


def main(
    runs: int = 200,
    first: int = 0,
    jobs: int = 2,
    kind: Annotated[list[str] | None, Option(help="Only kinds with this in their name.")] = None,
    power: Annotated[bool, Option(help="Plant a pair instead.")] = False,
):
    seeds, parallel = range(first, first + runs), Parallel(jobs)

    def null_row(name):
        return name, sum(parallel(delayed(has_false_group)(name, seed) for seed in seeds)), runs

    def power_row(form):
        shares = [
            np.mean(parallel(delayed(is_found)(form, n_rows, seed) for seed in seeds), axis=0)
            for n_rows in N_ROWS
        ]
        own, oracle = map(events_for_half, np.transpose(shares))
        return form, f"{own:.0f}", f"{oracle:.0f}", f"{own / oracle:.2f}"

    if power:
        print_table(
            ("Form", "Events for 50% power", "The oracle's", "Ratio"), map(power_row, SIZES)
        )
    else:
        names = [name for name in NULLS if not kind or any(part in name for part in kind)]
        print_table(("Kind", "Runs with a group", "Runs"), map(null_row, names))
