"""The default method: trees propose, a scan adds, and a test confirms."""

from dataclasses import replace
from functools import partial
from math import log

import numpy as np
from scipy.special import chdtri

from pleached.dataset.dataset import Dataset
from pleached.interactions.columns.features import Features, Group
from pleached.interactions.findings.description import Describer
from pleached.interactions.findings.effects import detectable_share
from pleached.interactions.options import Options
from pleached.interactions.questions import asked_groups, number_sets
from pleached.interactions.regression.families import Family
from pleached.interactions.results import Interactions, Searched
from pleached.interactions.scales import family_for
from pleached.interactions.search.confirmation import Confirmation
from pleached.interactions.search.multiplicity import ListPrice, SearchPrice
from pleached.interactions.search.nomination import Nominator, Sources, leading_of
from pleached.interactions.search.problem import Problem
from pleached.interactions.search.sweeps import search
from pleached.runtime.progress import Progress

_SMALLEST_CLASS = 5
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
    if reason := _why_not(dataset, family, options, asked):
        return replace(empty, not_tested=reason)
    sets, names = None, dataset.features.names
    if options.feature_sets:
        sets, names = number_sets(dataset, options.feature_sets)
    features = Features(dataset.features, dataset.covariates, family.y[-1], n_jobs)
    problem = Problem(features, family, dataset.units, sets, n_jobs)
    price = None if asked is None else ListPrice(len(asked))
    state = Confirmation(problem, options.fdr, options.max_order, price)
    nominator = Nominator(state, options.max_order, sources, options.seed, n_jobs, progress)
    nominate = nominator.nominate if asked is None else partial(leading_of, state, asked)
    if asked is None:
        nominator.announce()
    search(state, nominate, progress, is_open=asked is None)
    if not any(state.trials.values()):
        return replace(empty, not_tested="no group's features vary together in enough rows")

    progress("Describing the findings")
    describer = Describer(state, dataset, empty.scale, names, nominator.path_scores, options.seed)
    groups, pictures = describer.groups()
    return replace(
        empty,
        groups=tuple(groups),
        searched=_searched(state, nominator.scanned, options.max_order, asked, _n_units(dataset)),
        explained_by_order=describer.explained_by_order(),
        notes=(*empty.notes, *_notes(state)),
        figures={"cells": pictures},
    )


def _n_units(dataset: Dataset) -> int:
    return dataset.n_samples if dataset.units is None else int(dataset.units.max()) + 1


def _why_not(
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
