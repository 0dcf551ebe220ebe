"""The default method: trees propose, a scan adds, and a test confirms."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from math import log

import numpy as np
from scipy.special import chdtri

from pleached.dataset.dataset import Dataset
from pleached.interactions.columns.features import Features, Group
from pleached.interactions.findings.description import Describer
from pleached.interactions.findings.effects import detectable_share
from pleached.interactions.findings.estimates import Estimator
from pleached.interactions.findings.tables import main_effects, subgroups
from pleached.interactions.options import Options
from pleached.interactions.ordering import as_ordered, is_one_score_enough
from pleached.interactions.questions import FeatureNumbers, asked_groups, hypotheses, number_sets
from pleached.interactions.regression.families import Family, Ordinal
from pleached.interactions.results import GroupResult, Interactions, Searched
from pleached.interactions.scales import family_for
from pleached.interactions.search.confirmation import Confirmation
from pleached.interactions.search.multiplicity import ListPrice, SearchPrice
from pleached.interactions.search.nomination import Nominator, Sources, leading_of
from pleached.interactions.search.problem import Problem
from pleached.interactions.search.sweeps import search
from pleached.runtime.errors import first_few
from pleached.runtime.progress import Progress, silent

_SMALLEST_CLASS = 5
_MOST_NAMED = 8
# The share of the deviance that is left when classes count as separated.
_SEPARATED = 0.1
# The most that a test can make of each unit, in χ², if the group explains everything.
_MOST_PER_UNIT = 0.7


def confirm(
    dataset: Dataset,
    options: Options,
    empty: Interactions,
    n_jobs: int | None,
    progress: Progress,
    sources: Sources,
) -> Interactions:
    """Fill in `empty`, which holds the settings and the notes so far."""
    family, asked = family_for(dataset.outcome, empty.scale), asked_groups(dataset, options)
    if reason := why_not(dataset, family, options, asked):
        return replace(empty, not_tested=reason)
    features = Features(dataset.features, dataset.covariates, family.y[-1], n_jobs)
    run = partial(
        _Search, asked=asked, options=options, n_jobs=n_jobs, progress=progress, sources=sources
    )
    known = next((form.order for form in options.forms.values() if form.order), ())
    may_be_ordered = family.is_categorical and (known if options.forms else len(family.y) > 1)
    if may_be_ordered and (ordered := as_ordered(dataset, features, known)):
        # An earlier cohort's finding is tested in one of the two ways only, so it pays once.
        n_ways = 1 if known else 2
        shared = replace(options, fdr=options.fdr / n_ways)
        in_order = run(*ordered, features, options=shared)
        if known or is_one_score_enough(in_order.state):
            by_class = run(dataset, family, features, options=shared)
            order = first_few(ordered[1].order, _MOST_NAMED)
            note = f"The classes were tested one by one, and along the order {order}."
            empty = replace(empty, notes=(*empty.notes, note))
            return _joined(in_order.described(empty), by_class.described(empty), n_ways)
    return run(dataset, family, features).described(empty)


def fitted_search(
    dataset: Dataset, family: Family, options: Options, n_jobs: int | None
) -> Confirmation:
    """The model that an open search ends with, undescribed."""
    features = Features(dataset.features, dataset.covariates, family.y[-1], n_jobs)
    return _Search(
        dataset,
        family,
        features,
        asked=None,
        options=options,
        n_jobs=n_jobs,
        progress=silent,
        sources=Sources(),
    ).state


class _Search:
    """One search under one family, which is run as it is made."""

    def __init__(
        self,
        dataset: Dataset,
        family: Family,
        features: Features,
        *,
        asked: list[Group] | None,
        options: Options,
        n_jobs: int | None,
        progress: Progress,
        sources: Sources,
    ) -> None:
        self._dataset, self._options, self._progress = dataset, options, progress
        self._asked = asked
        sets, self._names = None, dataset.features.names
        if options.feature_sets:
            sets, self._names = number_sets(dataset, options.feature_sets)
        self._exposure = None
        if options.exposure is not None:
            self._exposure = FeatureNumbers(dataset).require(options.exposure)
        expected = hypotheses(dataset, features, options, is_ordered=isinstance(family, Ordinal))
        problem = Problem(features, family, dataset.units, sets, n_jobs, bool(asked), expected)
        price = None if asked is None else ListPrice(len(asked))
        self.state = state = Confirmation(
            problem, options.fdr, options.max_order, price, self._exposure
        )
        self._nominator = Nominator(
            state, options.max_order, sources, options.seed, n_jobs, progress
        )
        if asked is None:
            self._nominator.announce()
        nominate = self._nominator.nominate if asked is None else partial(leading_of, state, asked)
        search(state, nominate, progress, is_open=asked is None)

    def described(self, empty: Interactions) -> Interactions:
        state, dataset, options = self.state, self._dataset, self._options
        if not any(state.trials.values()):
            return replace(empty, not_tested="no group's features vary together in enough rows")
        self._progress("Describing the findings")
        estimator = Estimator(state, dataset.outcome, empty.scale)
        describer = Describer(
            state, dataset, estimator, self._names, self._nominator.path_scores, options.seed
        )
        groups, pictures = describer.groups()
        scanned = self._nominator.scanned
        return replace(
            empty,
            groups=tuple(groups),
            searched=_searched(state, scanned, options.max_order, self._asked, _n_units(dataset)),
            explained_by_order=describer.explained_by_order(),
            main_effects=main_effects(estimator),
            subgroups=()
            if self._exposure is None
            else subgroups(estimator, self._exposure, groups),
            notes=(*empty.notes, *_notes(state)),
            figures={"cells": pictures},
        )


def _joined(in_order: Interactions, by_class: Interactions, n_ways: int) -> Interactions:
    """Two searches that shared the rate, as one. A group that both confirm is told in order."""
    tested = [each for each in (in_order, by_class) if not each.not_tested] or [by_class]
    groups = (group for each in tested for group in each.groups)
    best: dict[tuple[Hashable, ...], GroupResult] = {}
    for group in sorted(groups, key=lambda g: 0 if g.confirmed else g.q_value or 2):
        q_value = group.q_value and min(n_ways * group.q_value, 1.0)
        best.setdefault(group.features, replace(group, q_value=q_value))
    confirmed = sorted((g for g in best.values() if g.confirmed), key=lambda g: -(g.effect or 0))
    pictures = {c.features: c for each in tested[::-1] for c in each.figures.get("cells", ())}
    return replace(
        tested[0],
        groups=(*confirmed, *(group for group in best.values() if not group.confirmed)),
        notes=tuple(dict.fromkeys((*in_order.notes, *by_class.notes))),
        figures={"cells": [pictures[g.features] for g in confirmed if g.features in pictures]},
    )


def _n_units(dataset: Dataset) -> int:
    return dataset.n_samples if dataset.units is None else int(dataset.units.max()) + 1


def why_not(
    dataset: Dataset, family: Family, options: Options, asked: list[Group] | None
) -> str | None:
    """A search is not run if even a pair that explained everything could not be confirmed."""
    if asked == []:
        return "there are no candidates to test"
    n_features, n_units = dataset.features.n_columns, _n_units(dataset)
    price = log(len(asked)) if asked else SearchPrice(n_features, (), 2).of_stratum(2, 0)
    if _MOST_PER_UNIT * n_units < chdtri(1, options.fdr / 4 / np.exp(price)):
        return "too few samples" if dataset.units is None else f"too few units ({n_units})"
    if np.ptp(family.y) == 0:
        return "the outcome has only one value"
    if family.is_categorical:
        sizes = np.sort(np.bincount(dataset.outcome.values))
        if sizes[-2] < _SMALLEST_CLASS:
            return f"too few samples outside the largest class ({sizes[:-1].sum()})"
    return None


def _searched(
    state: Confirmation,
    scanned: dict[int, int],
    max_order: int,
    asked: list[Group] | None,
    n_units: int,
) -> tuple[Searched, ...]:
    width = state.problem.features.n_searched
    searched = []
    for order in sorted(set(map(len, asked))) if asked else range(2, min(max_order, width) + 1):
        idle = sorted(range(width), key=lambda index: index in state.active)[:order]
        detectable = detectable_share(state.model, state.price(tuple(idle)), state.fdr, n_units)
        count = scanned.get(order, 0)
        searched.append(Searched(order, count, count == width, detectable))
    return tuple(searched)


def _notes(state: Confirmation) -> list[str]:
    notes, model = [], state.model
    if state.n_outliers:
        notes.append(
            f"{state.n_outliers:,} of the outcome's values lay very far from the fit, "
            "and counted as if they lay nearer."
        )
    if model.family.is_categorical and model.deviance < _SEPARATED * model.null_deviance:
        notes.append(
            "The fitted effects separate the classes almost perfectly, which leaves little room "
            "for a further interaction to show."
        )
    if state.is_full:
        notes.append("The search stopped when the model was as large as these rows can support.")
    if state.is_cut_short:
        notes.append("The search stopped at its limit of rounds, and more groups may exist.")
    if not model.has_converged:
        notes.append("The final model did not converge, so its tests and estimates are rough.")
    return notes
