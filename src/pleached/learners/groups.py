"""The groups that a search confirms in some training rows, as columns for a model."""

from math import isqrt, prod

import numpy as np

from pleached.dataset.dataset import Dataset
from pleached.dataset.table import Table
from pleached.interactions.columns.feature import Factor
from pleached.interactions.columns.features import Features
from pleached.interactions.confirm import fitted_search, why_not
from pleached.interactions.findings.surface import Curve
from pleached.interactions.questions import Options
from pleached.interactions.scales import likelihood_for
from pleached.interactions.search.candidates import Sources
from pleached.learners.products import Groups, Member
from pleached.resampling.splits import interleave
from pleached.resampling.study import Study
from pleached.runtime.arrays import Codes
from pleached.runtime.run import Run

# The search runs in every training fold, so it is given less than `interactions` would take: these
# rows, features whose pairs cost this many multiplications, and no more features for each row
# than a pair could still be confirmed among.
_MAX_ROWS, _MAX_PRODUCTS, _FEATURES_PER_ROW = 5_000, 10**10, 2
# The most features among which triples and groups of four are sought too.
_WIDEST = {4: 25, 3: 40}
_MAX_COLUMNS = 200


def search_width(study: Study, n_rows: int) -> int:
    n_rows = min(n_rows, _MAX_ROWS)
    return min(study.n_features, _FEATURES_PER_ROW * n_rows, isqrt(2 * _MAX_PRODUCTS // n_rows))


def confirmed_groups(study: Study, rows: Codes, seed: int) -> Groups | None:
    """What the search confirms in these rows, among the strongest features that it has time for."""
    width = search_width(study, len(rows))
    searched = np.sort(study.strongest(rows, width, np.iinfo(np.intp).max))
    rows = np.sort(rows[interleave(study.strata[rows], seed)][:_MAX_ROWS])
    features, covariates = (
        Table.from_values(study.cells(rows, own), [study.table.columns[j] for j in own])
        for own in (searched, study.covariates)
    )
    outcome, units = study.outcome.take_rows(rows), study.dependence.take_rows(rows).units
    dataset = Dataset(features, outcome, covariates, units)
    options = Options(max((order for order in _WIDEST if width <= _WIDEST[order]), default=2))
    if width < 2 or outcome.is_constant:
        return None
    likelihood = likelihood_for(outcome, outcome.default_scale)
    if why_not(dataset, likelihood, options, None):
        return None
    sources = Sources(trees=False, boxes=False)
    state = fitted_search(dataset, likelihood, options, Run(seed), sources)
    # Every group's first basis comes before any group's second.
    ranked = sorted(
        (rank, n, basis)
        for n, own in enumerate(state.accepted.values())
        for rank, basis in enumerate(own)
    )
    bases, room = [], _MAX_COLUMNS
    for *_, basis in ranked:
        if (size := prod(factor.n_columns + 1 for factor in basis) - 1) <= room:
            bases.append(basis)
            room -= size
    used = sorted({factor.feature for basis in bases for factor in basis})
    terms = tuple(
        tuple(_member(state.problem.features, features, f, used.index(f.feature)) for f in basis)
        for basis in bases
    )
    return Groups(searched[used], terms) if terms else None


def _member(features: Features, table: Table, factor: Factor, place: int) -> Member:
    """The search has its own codes for the levels of a nominal feature."""
    curve, column = Curve.of(features, factor), table.columns[factor.feature]
    if not curve.labels:
        return Member(place, curve.points.astype(float), curve.contrasts.astype(float))
    codes = np.arange(len(column.levels), dtype=float)
    return Member(place, codes, curve.at(Table.from_values(codes[:, None], [column])))
