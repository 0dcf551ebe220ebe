"""From readings to wells: replicates averaged, and each well divided by its untreated ones."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pleached.runtime.arrays import Floats
from pleached.synergy.columns import matching
from pleached.synergy.screen import NO_DRUG, Codes, Screen, crossed, first_rows_of

READOUTS = ("viability", "inhibition")
MAX_DRUGS = 4

_LARGEST_FRACTION = 2.0
# Doses that agree to this many digits are one, as after a change of unit.
_DOSE_DIGITS = 5
# In percent inhibition, untreated wells that leave less or more than this alive are no baseline.
_BASELINE = (0.5, 1.5)


@dataclass(frozen=True, eq=False)
class Batches:
    """Rows that belong together: those of one block, or a plate's wells that are in no block.

    Attributes:
        scopes: (batches, 3) ever wider places to look for wells that a batch lacks: its block's
            label, its plate, and its cell line. The first two are -1 if the table gives none.
        named: A code for the drugs that its rows name, at whatever dose.
        has_mixtures: Whether any of its wells holds several drugs.
    """

    scopes: Codes
    named: Codes
    has_mixtures: NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Wells:
    """One entry for each batch, set of drugs and doses, in that order.

    Attributes:
        agents: (wells, 4) the drugs that it holds, rising, and then -1. Where a drug is combined
            with itself, its second mention has the number of drugs added.
        doses: (wells, up to 4) of those.
        survival: The mean reading as a share of the untreated; NaN if there is no baseline.
        counts: How many different readings it has.
        copies: How many rows it has for each of those.
        squares: Their sum of squares about `survival`.
        rows: Its first row in the screen.
        baselines: For each batch, the code of its untreated wells, or -1 if it has none.
        baseline_counts: For each such code, how many readings it has.
    """

    batches: Batches
    batch: Codes
    agents: Codes
    doses: Floats
    survival: Floats
    counts: Floats
    copies: Floats
    squares: Floats
    rows: Codes
    baselines: Codes
    baseline_counts: Floats
    readout: str
    notes: tuple[str, ...]


def sums_by(codes: Codes, values: NDArray, n_codes: int = 0) -> Floats:
    return np.asarray(np.bincount(codes, values, n_codes), np.float64)


def agents_of(slots: Codes, n_drugs: int) -> Codes:
    """The drugs of each row, with later mentions of one drug told from the first."""
    agents = np.array(slots)
    for later in range(1, slots.shape[1]):
        n_earlier = (slots[:, :later] == slots[:, later, None]).sum(axis=1)
        agents[:, later] += n_drugs * n_earlier * (slots[:, later] != NO_DRUG)
    return agents


def gather_wells(screen: Screen, readout: str | None, untreated: float | None) -> Wells:
    """`readout` and `untreated` are what the user declares, if anything."""
    named = agents_of(screen.slots, len(screen.drugs)) if screen.names_drugs else screen.slots
    n_given = (screen.doses > 0).sum(axis=1)
    batch, batches = _batches(screen, named, n_given)
    order = np.argsort(np.where(screen.doses > 0, named, np.iinfo(np.intp).max), axis=1)
    doses = _matched(np.take_along_axis(screen.doses, order[:, :MAX_DRUGS], axis=1))
    agents = np.where(doses > 0, np.take_along_axis(named, order[:, :MAX_DRUGS], axis=1), NO_DRUG)
    rows = np.flatnonzero(n_given <= MAX_DRUGS)
    untreated = screen.untreated if untreated is None else untreated
    readout, whole, description = _readout(screen, n_given, readout, untreated)
    notes = [f"'{screen.dataset.outcome.name}' was read as {description}."]
    if len(rows) < len(n_given):
        notes.append(f"Rows with over four drugs were left out: {len(n_given) - len(rows):,}.")

    def signal(values: Floats) -> Floats:
        return values if readout == "viability" else 1 - values / whole

    well = crossed(batch[rows], *agents[rows].T, *doses[rows].T)
    means, counts, squares = _replicates(well, signal(screen.response[rows]))
    if n_copies := len(rows) - int(counts.sum()):
        notes.append(f"{n_copies:,} rows repeat the value of another replicate, and count once.")
    rows = rows[first_rows_of(well)]
    stated = None if untreated is None else float(signal(np.array(untreated)))
    baselines, levels, sizes = _baselines(
        screen, batches, batch[rows], n_given[rows] == 0, means, counts, stated
    )
    low, high = _BASELINE if readout == "inhibition" else (0, np.inf)
    level = np.r_[np.where((low < levels) & (levels < high), levels, np.nan), np.nan]
    level = level[baselines[batch[rows]]]
    return Wells(
        batches,
        batch[rows],
        agents[rows],
        doses[rows],
        means / level,
        counts,
        np.bincount(well) / counts,
        squares / level**2,
        rows,
        baselines,
        sizes,
        readout,
        tuple(notes),
    )


def _matched(doses: Floats) -> Floats:
    """Doses that are nearly equal become the least of them."""
    levels, places = np.unique(doses, return_inverse=True)
    short = np.array([float(f"{dose:.{_DOSE_DIGITS}g}") for dose in levels.tolist()])
    return levels[short.searchsorted(short)][places].reshape(doses.shape)


def _batches(screen: Screen, named: Codes, n_given: Codes) -> tuple[Codes, Batches]:
    nothing = np.zeros(len(named), np.intp)
    block, plate, cell_line, condition = (
        screen.labels[role].codes if role in screen.labels else nothing
        for role in ("block", "plate", "cell_line", "condition")
    )
    line = crossed(condition, cell_line)
    on_plate = crossed(line, plate)
    site = crossed(block, on_plate)
    names = crossed(*np.sort(named, axis=1).T) if screen.names_drugs else nothing
    group = crossed(site, names)
    is_mixed = (np.bincount(group, n_given > 1) > 0)[group]
    names = np.where(is_mixed, names, -1)
    batch = crossed(site, names)
    scopes = (
        site if "block" in screen.labels else nothing - 1,
        on_plate if "plate" in screen.labels else nothing - 1,
        line,
    )
    firsts = first_rows_of(batch)
    return batch, Batches(np.c_[*(s[firsts] for s in scopes)], names[firsts], is_mixed[firsts])


def _readout(
    screen: Screen, n_given: Codes, declared: str | None, untreated: float | None
) -> tuple[str, float, str]:
    """Which way the response runs, the value that stands for 100%, and both in words.

    Untreated wells lie near the top of a viability or a raw signal, and near 0 in an inhibition.
    """
    response = screen.response
    if untreated is None:
        untreated = float(np.median(response[n_given == n_given.min()]))
    low, high = np.quantile(response, [0.1, 0.9])
    whole = 1.0 if np.quantile(np.abs(response), 0.95) <= _LARGEST_FRACTION else 100.0
    is_named = bool(matching(".*inhibition.*", [screen.dataset.outcome.name]))
    is_at_top = untreated > max(high, -low, 0) / 2
    # Where no drug acts, an inhibition is noise about 0, and any well may lie at the top of that.
    is_near_zero = untreated < whole / 4 and (is_named or low < -untreated / 4)
    readout = declared or ("viability" if is_at_top and not is_near_zero else "inhibition")
    if readout == "viability" and not _BASELINE[0] < untreated / whole < _BASELINE[1]:
        return readout, whole, f"a raw signal, which is about {untreated:,.6g} without drug"
    return readout, whole, f"{'percent' if whole == 100 else 'fractional'} {readout}"


def _replicates(well: Codes, values: Floats) -> tuple[Floats, Floats, Floats]:
    """Each well's mean, count and sum of squares.

    If each of a well's values occurs twice, or each three times, they are copies and count once.
    A lone tie among rounded readings is chance, and stays.
    """
    reading = crossed(well, values)
    firsts = first_rows_of(reading)
    well, values, times = well[firsts], values[firsts], np.bincount(reading)
    weights = times // np.gcd.reduceat(times, first_rows_of(well))[well]
    counts = sums_by(well, weights)
    means = sums_by(well, weights * values) / counts
    return means, counts, sums_by(well, weights * (values - means[well]) ** 2)


def _baselines(
    screen: Screen,
    batches: Batches,
    batch: Codes,
    is_untreated: NDArray[np.bool_],
    means: Floats,
    counts: Floats,
    stated: float | None,
) -> tuple[Codes, Floats, Floats]:
    """Each batch's code of untreated wells, and each code's mean and count.

    A batch uses its own, or else those with its block's label or on its plate. In a table without
    plates, wells that belong to no block serve their cell line. Other blocks' wells never do,
    since they may lie on a plate that reads higher. A `stated` level counts as one reading.
    """
    is_treated = np.bincount(batch, ~is_untreated) > 0
    is_loose = ~is_treated if "block" in screen.labels else ~batches.has_mixtures
    scopes = batches.scopes.tolist()
    pools: dict[tuple[int, int], list[int]] = defaultdict(list)
    for well in np.flatnonzero(is_untreated).tolist():
        owner = int(batch[well])
        pools[-1, owner].append(well)
        for width, scope in enumerate(scopes[owner]):
            if scope >= 0 and (width < 2 or (is_loose[owner] and "plate" not in screen.labels)):
                pools[width, scope].append(well)
    codes: dict[tuple[int, ...], int] = {}
    levels: list[tuple[float, float]] = []
    baselines = np.full(len(scopes), -1)
    for owner, around in enumerate(scopes):
        pool = next((pools[key] for key in ((-1, owner), *enumerate(around)) if key in pools), [])
        if not pool and stated is None:
            continue
        key = (pool[0], pool[-1], len(pool)) if pool else (-1, -1, *around)
        baselines[owner] = codes.setdefault(key, len(codes))
        if len(codes) > len(levels):
            # The same wells, copied under each block, count once.
            distinct = dict(zip(means[pool].tolist(), counts[pool].tolist(), strict=True))
            distinct = distinct or {stated: 1.0}
            size = sum(distinct.values())
            levels.append((sum(mean * n for mean, n in distinct.items()) / size, size))
    table = np.array(levels, np.float64).reshape(-1, 2)
    return baselines, table[:, 0], table[:, 1]
