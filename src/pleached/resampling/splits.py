"""Ways to divide rows into training and test rows. The rows of one unit always stay together.

Throughout, `labels` are class codes 0, 1, … and `units` are codes shared by the rows of one
unit, or `None` where every row is its own.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pleached.runtime.arrays import Codes

Seed = int | np.random.SeedSequence | np.random.Generator | None


class Split(NamedTuple):
    """Row numbers, ascending. A bootstrap's training rows repeat."""

    train: Codes
    test: Codes


def unit_codes(n_rows: int, units: Codes | None) -> Codes:
    """Each row's unit, numbered from 0 without gaps."""
    return np.arange(n_rows) if units is None else np.unique(units, return_inverse=True)[1]


def units_per_class(labels: Codes, n_classes: int, units: Codes | None) -> Codes:
    """How many units have a row of each class."""
    pairs = np.unique(unit_codes(len(labels), units) * n_classes + labels)
    return np.bincount(pairs % n_classes, minlength=n_classes)


def cross_validation(
    labels: Codes, n_folds: int, n_repeats: int = 1, *, units: Codes | None = None, seed: Seed = 0
) -> list[Split]:
    """Stratified folds, one repeat after another. Each repeat tests every row once.

    There are fewer folds than asked for if no class has that many units.
    """
    rng = np.random.default_rng(seed)
    units = unit_codes(len(labels), units)
    strata, sizes = _strata(labels, units), np.bincount(units)
    n_folds = min(n_folds, max(2, np.bincount(strata).max()))
    splits = []
    for _ in range(n_repeats):
        folds = _deal(strata, sizes, n_folds, rng)[units]
        splits += [_holding_out(folds == fold) for fold in range(n_folds)]
    return splits


def hold_out(labels: Codes, share: float, *, units: Codes | None = None, seed: Seed = 0) -> Split:
    """Test on about `share` of each class's units, and train on at least one of them."""
    rng = np.random.default_rng(seed)
    units = unit_codes(len(labels), units)
    held = [
        rng.permutation(members)[: min(max(1, round(share * len(members))), len(members) - 1)]
        for members in _members(_strata(labels, units))
    ]
    return _holding_out(np.isin(units, np.concatenate(held)))


def leave_one_out(n_rows: int, *, units: Codes | None = None) -> list[Split]:
    """One split for each unit."""
    units = unit_codes(n_rows, units)
    return [_holding_out(units == unit) for unit in range(units.max() + 1)]


def bootstrap(
    labels: Codes, n_resamples: int, *, units: Codes | None = None, seed: Seed = 0
) -> list[Split]:
    """Units drawn with replacement within each class; the test rows are those never drawn."""
    rng = np.random.default_rng(seed)
    units = unit_codes(len(labels), units)
    classes = _members(_strata(labels, units))
    splits = []
    for _ in range(n_resamples):
        drawn = np.concatenate([rng.choice(members, len(members)) for members in classes])
        times = np.bincount(drawn, minlength=len(drawn))[units]
        splits.append(Split(np.repeat(np.arange(len(labels)), times), np.flatnonzero(times == 0)))
    return splits


def shuffled_rows(labels: Codes, *, units: Codes | None = None, seed: Seed = 0) -> Codes:
    """The row whose outcome each row might have had, if the features said nothing about it.

    Where each unit has one label, whole units swap theirs. Otherwise units of the same size swap
    their rows, which are also shuffled within each unit.
    """
    rng = np.random.default_rng(seed)
    units = unit_codes(len(labels), units)
    firsts = np.unique(units, return_index=True)[1]
    if np.array_equal(labels[firsts][units], labels):
        return rng.permutation(firsts)[units]
    sizes = np.bincount(units)[units]
    donors = np.empty(len(labels), np.intp)
    donors[np.lexsort((units, sizes))] = np.lexsort(
        (rng.random(len(labels)), rng.permutation(len(firsts))[units], sizes)
    )
    return donors


def _holding_out(is_test: NDArray[np.bool_]) -> Split:
    return Split(np.flatnonzero(~is_test), np.flatnonzero(is_test))


def _strata(labels: Codes, units: Codes) -> Codes:
    """Each unit's rarest class, which is the one that most needs spreading over the folds."""
    by_rarity = np.argsort(np.bincount(labels), kind="stable")
    rarest = np.full(units.max() + 1, len(by_rarity))
    np.minimum.at(rarest, units, np.argsort(by_rarity)[labels])
    return by_rarity[rarest]


def _members(strata: Codes) -> list[Codes]:
    return [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]


def _deal(strata: Codes, sizes: Codes, n_folds: int, rng: np.random.Generator) -> Codes:
    """Each unit's fold. A class is dealt out like cards, its largest units first."""
    folds = np.empty(len(strata), np.intp)
    filled = np.zeros(n_folds)
    for members in _members(strata):
        members = members[np.lexsort((rng.random(len(members)), -sizes[members]))]
        n_rounds, n_left = divmod(len(members), n_folds)
        rounds = rng.permuted(np.tile(np.arange(n_folds), (n_rounds, 1)), axis=1)
        emptiest = np.lexsort((rng.random(n_folds), filled))[:n_left]
        folds[members] = np.concatenate([rounds.ravel(), emptiest])
        filled += np.bincount(folds[members], sizes[members], n_folds)
    return folds


def interleave(strata: Codes, seed: int) -> Codes:
    """A random order whose every beginning has all strata, in about their own proportions."""
    shuffled = np.random.default_rng(seed).permutation(len(strata))
    by_stratum = shuffled[np.argsort(strata[shuffled], kind="stable")]
    sizes = np.bincount(strata)
    places = np.arange(len(strata)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return by_stratum[np.argsort(places / np.repeat(sizes, sizes), kind="stable")]
