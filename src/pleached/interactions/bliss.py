"""Dose grids: synergy and antagonism against Bliss independence.

Drugs act independently if the fractions that survive each of them multiply. The excess of a well
is its inhibition beyond that, in percentage points; a positive one is synergy.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import factorial, log

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from pleached.dataset.dataset import Dataset
from pleached.dataset.table import Table
from pleached.interactions.columns.features import Group
from pleached.interactions.questions import Options, asked_groups
from pleached.interactions.results import Estimate, GroupResult, Interactions, Wells
from pleached.interactions.scales import numbers_of
from pleached.interactions.search.state import q_values
from pleached.runtime.arrays import Floats
from pleached.runtime.errors import InputError

_LARGEST_FRACTION = 2.0


@dataclass(frozen=True, eq=False)
class DoseGrid:
    """The wells, in the order of their doses.

    Attributes:
        doses: (wells, drugs)
        survival: Each well's mean surviving fraction.
        variances: Of that fraction among its replicates; 0 where there is only one.
        counts: How many different replicates it has.
    """

    drugs: Table
    doses: Floats
    survival: Floats
    variances: Floats
    counts: NDArray[np.intp]

    @cached_property
    def _wells(self) -> dict[tuple[float, ...], int]:
        return {tuple(doses): well for well, doses in enumerate(self.doses.tolist())}

    def part_of(self, well: int, drugs: Group) -> int | None:
        """The well that holds only these drugs, at this well's doses."""
        doses = self.doses[well].tolist()
        return self._wells.get(tuple(d if drug in drugs else 0.0 for drug, d in enumerate(doses)))


def read_dose_grid(dataset: Dataset) -> tuple[DoseGrid, tuple[str, ...]]:
    """The grid, and notes on how the response was read."""
    drugs = _dose_columns(dataset)
    rows = np.c_[drugs.values(), numbers_of(dataset.outcome, "bliss")]
    complete = rows[~np.isnan(rows).any(axis=1)]
    distinct = np.unique(complete, axis=0)
    doses, wells, counts = np.unique(
        distinct[:, :-1], return_inverse=True, return_counts=True, axis=0
    )
    response = distinct[:, -1]
    whole = 1.0 if np.abs(response).max() <= _LARGEST_FRACTION else 100.0
    means = np.bincount(wells, response / whole) / counts
    squares = np.bincount(wells, (response / whole - means[wells]) ** 2)
    # The wells with least drug say which way the response runs, even if one of them is off.
    exposure = sum(np.unique(line, return_inverse=True)[1] for line in doses.T)
    is_viability = np.median(means[np.argsort(exposure, kind="stable")[:3]]) > 0.5
    if not doses[0].any() and abs(means[0] - 0.5) > 0.25:
        is_viability = means[0] > 0.5
    unit = "percent" if whole == 100 else "fractional"
    measure = "viability" if is_viability else "inhibition"
    notes = [f"'{dataset.outcome.name}' was read as {unit} {measure}."]
    if n_copies := len(complete) - len(distinct):
        notes.append(f"{n_copies:,} rows repeat the value of another replicate, and count once.")
    if n_incomplete := len(rows) - len(complete):
        notes.append(f"{n_incomplete:,} rows lack a dose, and were left out.")
    survival = means if is_viability else 1 - means
    variances = squares / np.maximum(counts - 1, 1)
    return DoseGrid(drugs, doses, survival, variances, counts), tuple(notes)


def _dose_columns(dataset: Dataset) -> Table:
    """Any other column that varies would pool experiments, unless it numbers the replicates."""
    table, chosen = dataset.features, []
    if dataset.covariates.n_columns:
        raise InputError(
            "The Bliss scale takes no covariates; analyse their levels apart with --by."
        )
    for index, name in enumerate(table.names):
        values = table.column(index)
        if len(np.unique(values[~np.isnan(values)])) < 2 or str(name).casefold().startswith("rep"):
            continue
        if table.is_nominal[index] or np.nanmin(values) != 0:
            raise InputError(
                f"On the Bliss scale every feature is a dose that starts at 0, but '{name}' is "
                "not; analyse its levels apart with --by, or leave it out with --drop."
            )
        chosen.append(index)
    if len(chosen) < 2:
        raise InputError("The Bliss scale needs at least two dose columns that vary, each from 0.")
    return table.take_columns(chosen)


@dataclass(frozen=True, eq=False)
class _Excess:
    """A function of the wells' survival, averaged over the wells of one combination.

    Attributes:
        by_well: Its value in each of those wells.
        gradient: The mean's slope in the survival of every well of the grid.
    """

    by_well: Floats
    gradient: Floats


def bliss(dataset: Dataset, options: Options, empty: Interactions) -> Interactions:
    grid, notes = read_dose_grid(dataset)
    asked = asked_groups(replace(dataset, features=grid.drugs), options)
    combinations = {
        group: wells
        for group, wells in _complete_wells(grid, options.max_order).items()
        if asked is None or group in asked
    }
    empty = replace(empty, notes=notes)
    if not combinations:
        return replace(empty, not_tested="no combination has its drugs measured alone too")
    described = [_describe(grid, group, wells) for group, wells in combinations.items()]
    log_ps = [np.inf if g.log10_p is None else g.log10_p * log(10) for g, _ in described]
    q = q_values(np.add(log_ps, log(len(described))).tolist())
    groups = [
        group
        if group.log10_p is None
        else replace(group, q_value=value, confirmed=value <= options.fdr)
        for (group, _), value in zip(described, q.tolist(), strict=True)
    ]
    groups.sort(
        key=lambda g: (not g.confirmed, -(g.effect or 0) if g.confirmed else g.log10_p or 0)
    )
    reason = "too few wells to tell an excess from noise" if np.isinf(log_ps).all() else None
    wells = [wells for _, wells in described]
    return replace(empty, not_tested=reason, groups=tuple(groups), wells=tuple(wells))


def _complete_wells(grid: DoseGrid, max_order: int) -> dict[Group, list[int]]:
    """The wells of each combination of drugs, where every part of it was measured too."""
    found = defaultdict(list)
    for well, doses in enumerate(grid.doses):
        group = tuple(np.flatnonzero(doses).tolist())
        if 2 <= len(group) <= max_order and all(
            grid.part_of(well, block) is not None for p in _partitions(group) for block in p
        ):
            found[group].append(well)
    return found


def _partitions(group: Group) -> Iterator[list[Group]]:
    if len(group) == 1:
        yield [group]
        return
    for rest in _partitions(group[1:]):
        yield [group[:1], *rest]
        for place, block in enumerate(rest):
            yield [*rest[:place], (group[0], *block), *rest[place + 1 :]]


def _excess(grid: DoseGrid, wells: list[int], terms: list[tuple[float, list[Group]]]) -> _Excess:
    """Σ weight × the product of the survival under each block's drugs, in percentage points."""
    by_well, gradient = np.zeros(len(wells)), np.zeros(len(grid.survival))
    for weight, blocks in terms:
        parts = np.array([[grid.part_of(well, block) for well in wells] for block in blocks])
        survival = grid.survival[parts]
        by_well += 100 * weight * survival.prod(axis=0)
        for place, part in enumerate(parts):
            others = np.delete(survival, place, axis=0).prod(axis=0)
            np.add.at(gradient, part, 100 * weight * others / len(wells))
    return _Excess(by_well, gradient)


def _describe(grid: DoseGrid, group: Group, wells: list[int]) -> tuple[GroupResult, Wells]:
    names = tuple(grid.drugs.names[drug] for drug in group)
    doses = grid.doses[np.ix_(wells, group)]
    net = _excess(grid, wells, [(1, [(drug,) for drug in group]), (-1, [group])])
    # What is tested is the excess beyond the group's parts: the joint cumulant of survival.
    cumulant = [((-1) ** len(p) * factorial(len(p) - 1), p) for p in _partitions(group)]
    own = _excess(grid, wells, cumulant)
    mean, inhibition = float(net.by_well.mean()), 100 * (1 - grid.survival)
    low = high = log10_p = None
    if (spread := _standard_error(grid, doses, net)) and (
        own_spread := _standard_error(grid, doses, own)
    ):
        margin = spread[0] * float(stdtrit(spread[1], 0.975))
        low, high = mean - margin, mean + margin
        p_value = 2 * stdtr(own_spread[1], -abs(own.by_well.mean()) / own_spread[0])
        log10_p = float(np.log10(max(p_value, 1e-300)))
    direction = "synergy" if mean > 0 else "antagonism"
    peak = int(np.argmax(np.sign(mean) * net.by_well))
    where = " and ".join(
        f"{name} is {dose:g}" for name, dose in zip(names, doses[peak], strict=True)
    )
    result = GroupResult(
        names,
        len(group),
        confirmed=False,
        q_value=None,
        effect=min(float(np.sum(own.by_well**2) / (inhibition.var() * len(inhibition))), 1.0),
        direction=direction,
        log10_p=log10_p,
        columns=names,
        estimate=Estimate(mean, low, high, "mean Bliss excess, in points of inhibition"),
        rule=f"{direction} is greatest when {where}: {net.by_well[peak]:+.0f} points",
    )
    observed = inhibition[wells]
    listing = doses, grid.counts[wells], observed, observed - net.by_well, net.by_well
    return result, Wells(names, *(column.tolist() for column in listing))


def _standard_error(grid: DoseGrid, doses: Floats, excess: _Excess) -> tuple[float, float] | None:
    """The mean excess's standard error and degrees of freedom, if the wells can give them.

    A single drug's well enters a whole row of the grid, so the wells' excesses are not independent.
    With replicates of every well, the delta method allows for that. Without, each dose of each
    drug is treated as a cluster, which also counts real differences between doses as noise.
    """
    used = excess.gradient != 0
    counts: NDArray[np.intp] = grid.counts[used]
    if counts.min() >= 2:
        variances, df = excess.gradient[used] ** 2 * grid.variances[used] / counts, counts - 1
    else:
        levels = [np.unique(line, return_inverse=True)[1] for line in doses.T]
        means = [np.bincount(level, excess.by_well) / np.bincount(level) for level in levels]
        if min(map(len, means)) < 2:
            return None
        variances = np.array([line.var(ddof=1) / len(line) for line in means])
        df = np.array([len(line) - 1 for line in means])
    variances = variances + 1e-12  # rounding is not evidence
    return float(np.sqrt(variances.sum())), float(variances.sum() ** 2 / np.sum(variances**2 / df))
