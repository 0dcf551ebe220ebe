"""Each block's excess under every reference model, its error, and the test under one of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtrc, stdtr, stdtrit

from pleached.runtime.arrays import Floats
from pleached.synergy.blocks import Stack
from pleached.synergy.curves import N_PARAMETERS, hill
from pleached.synergy.noise import Noise
from pleached.synergy.references import STEP, Drugs, Variants
from pleached.synergy.regions import MIN_WELLS, combined, regions_of
from pleached.synergy.screen import Codes

REFERENCES = ("bliss", "hsa", "loewe", "zip")
ON_CURVES = ("loewe", "zip")
BEYOND_PARTS = "beyond_parts"

# A curve does not fit if it misses its wells by more than noise would once in a thousand times,
# and by enough to matter; or by so much that noise is no excuse. Both are root mean squares.
_MISFIT_P, _LEAST_MISFIT, _GROSS_MISFIT = 0.001, 0.03, 0.15
_SMALLEST_P = 1e-300


class Estimate(NamedTuple):
    """The mean excess, as a share of the untreated.

    Attributes:
        means, t, is_tested: (blocks, regions)
        error: (blocks, 1) the standard error of the whole block's mean.
    """

    means: Floats
    error: Floats
    t: Floats
    is_tested: NDArray[np.bool_]


class Test(NamedTuple):
    """Of each block of a stack.

    Attributes:
        p_values: NaN where there could be no test.
        one_way: (blocks, 2) the same test, counting only regions of synergy, or of antagonism.
        best_regions, best_excess: (blocks, 2) the clearest region each way, and its mean.
    """

    p_values: Floats
    one_way: Floats
    best_regions: Codes
    best_excess: Floats


@dataclass(frozen=True, eq=False)
class Scores:
    """What is found of a stack. The first axis of every array runs over its blocks.

    Attributes:
        excess: By reference, (blocks, 3): the mean over the mixtures, and its 95% interval.
        by_well: By reference, (blocks, mixtures), NaN where there is no well.
        expected: The survival that each reference expects, in the same shape.
        curves: (blocks, drugs, 3)
        misfits: (blocks, drugs) whether that curve does not fit.
    """

    excess: dict[str, Floats]
    by_well: dict[str, Floats]
    expected: dict[str, Floats]
    well_doses: Floats
    curves: Floats | None
    misfits: NDArray[np.bool_]
    test: Test


def score(stack: Stack, noise: Noise, reference: str, references: tuple[str, ...]) -> Scores:
    """Estimate the excess under each of `references`, and test it under `reference`."""
    n_blocks, df = len(stack.numbers), noise.df[stack.numbers, None]
    variants, drugs = Variants(stack, noise), tuple(stack.drugs)
    has_curves = min(doses.shape[1] for doses in stack.doses) >= N_PARAMETERS
    references = tuple(each for each in references if has_curves or each not in ON_CURVES)
    curves, inflation, misfits = (
        None,
        np.ones((n_blocks, 1)),
        np.zeros((n_blocks, len(drugs)), bool),
    )
    if set(references) & set(ON_CURVES):
        curves = np.stack([each[:, 0] for each in variants.curves], axis=1)
        inflation, misfits = _lack_of_fit(variants, curves, df)
    observed, counts = variants.measured(drugs), stack.part(stack.counts, drugs)
    estimates, by_well, expected = {}, {}, {}
    for name in references:
        surface = variants.expected(name)
        # A well is as noisy as the worse of what it shows and what it should show.
        variances = np.maximum(
            *(noise.variance(stack.numbers, s[:, 0]) for s in (observed, surface))
        )
        wells = {drugs: (np.ones(()), variances / np.maximum(counts, 1))}
        factor = inflation if name in ON_CURVES else np.ones(())
        estimates[name] = _estimate(surface - observed, wells, variants.rescaling, factor)
        expected[name], by_well[name] = surface[:, 0], surface[:, 0] - observed[:, 0]
    if "zip" in references:
        by_well["zip"] = np.where(counts > 0, expected["zip"] - variants.smoothed(), np.nan)
    if len(drugs) > 2:
        excess, slopes = variants.beyond_parts()
        variances = noise.variance(stack.numbers, stack.survival) / np.maximum(stack.counts, 1)
        wells = {part: (slope, stack.part(variances, part)) for part, slope in slopes.items()}
        estimates[BEYOND_PARTS] = _estimate(excess, wells, variants.rescaling, np.ones(()))
        by_well[BEYOND_PARTS] = excess[:, 0]
    by_well, expected = (
        {name: values.reshape(n_blocks, -1) for name, values in each.items()}
        for each in (by_well, expected)
    )
    margins = stdtrit(df, 0.975) * [0, -1, 1]
    margins[:, 0] = 0
    intervals = {
        name: _mean(by_well[name]) + margins * np.nan_to_num(estimate.error)
        for name, estimate in estimates.items()
    }
    test = _test(estimates, reference, df)
    if reference in ON_CURVES:
        test.p_values[misfits.any(axis=1)] = np.nan
    return Scores(intervals, by_well, expected, variants.well_doses, curves, misfits, test)


def _mean(by_well: Floats) -> Floats:
    counts = np.isfinite(by_well).sum(axis=1, keepdims=True)
    return np.nansum(by_well, axis=1, keepdims=True) / np.where(counts, counts, np.nan)


def _estimate(
    excess: Floats,
    wells: Mapping[Drugs, tuple[Floats, Floats]],
    rescaling: Floats,
    inflation: Floats,
) -> Estimate:
    """Average a surface of variants over each region, and add up what every input's error does.

    A single-drug well enters a whole row of mixtures and the untreated wells enter all, so their
    errors do not average out. Each counts by the larger of its two moves.

    Whether an excess is 0 does not depend on its unit, so the test takes it in the raw signal's,
    as Fieller's does for a ratio. There the untreated wells move only the expected survival.

    Args:
        excess: (blocks, variants, doses of each drug)
        wells: For each mixture of drugs, the excess's slope in its wells, and their variance.
        rescaling: That of `Variants`.
        inflation: A factor on the variance that comes from the inputs.
    """
    n_blocks, n_variants, *shape = excess.shape
    members = regions_of(tuple(shape))[1]
    is_known = ~np.isnan(excess[:, 0])
    sizes = is_known.reshape(n_blocks, -1) @ members.T
    sums = np.nan_to_num(excess).reshape(n_blocks * n_variants, -1) @ members.T
    sums = sums.reshape(n_blocks, n_variants, -1)

    def from_inputs(sums: Floats) -> Floats:
        moves = np.abs(sums[:, 1:] - sums[:, :1]) / STEP
        return inflation * (np.maximum(moves[:, ::2], moves[:, 1::2]) ** 2).sum(axis=1)

    variance = np.zeros(sizes.shape)
    for drugs, (slope, variances) in wells.items():
        slope, variances = np.where(is_known, slope, 0), np.nan_to_num(variances)
        if len(drugs) == len(shape):
            variance += (slope**2 * variances).reshape(n_blocks, -1) @ members.T
            continue
        axes, kept = "ijkl"[: len(shape)], "".join("ijkl"[drug] for drug in drugs)
        slopes = np.einsum(f"b{axes},r{axes}->br{kept}", slope, members.reshape(-1, *shape))
        squares = slopes.reshape(n_blocks, len(members), -1) ** 2
        variance += (squares @ variances.reshape(n_blocks, -1, 1))[..., 0]
    is_tested = sizes >= MIN_WELLS
    is_tested[:, 0] = sizes[:, 0] > 0
    sizes = np.where(is_tested, sizes, np.nan)
    error = np.sqrt(variance[:, :1] + from_inputs(sums[..., :1])) / sizes[:, :1]
    spread = np.sqrt(variance + from_inputs(sums / rescaling[..., None]))
    t = np.divide(sums[:, 0], spread, out=np.zeros(sizes.shape), where=is_tested)
    return Estimate(sums[:, 0] / sizes, error, t, is_tested)


def _lack_of_fit(
    variants: Variants, curves: Floats, df: Floats
) -> tuple[Floats, NDArray[np.bool_]]:
    """How much more than noise the worst of a block's curves misses by, and which do not fit."""
    stack, ratios, misfits = variants.stack, [], []
    for drug, doses in enumerate(stack.doses):
        squares = (stack.alone(stack.survival, drug) - hill(curves[:, drug], doses)) ** 2
        n_free = max(doses.shape[1] - N_PARAMETERS, 1)
        ratio = (squares / variants.single_variances[drug]).sum(axis=1) / n_free
        size = np.sqrt(squares.mean(axis=1))
        is_beyond_noise = fdtrc(n_free, df[:, 0], ratio) < _MISFIT_P
        misfits.append((is_beyond_noise & (size > _LEAST_MISFIT)) | (size > _GROSS_MISFIT))
        ratios.append(ratio)
    return np.maximum(np.max(ratios, axis=0), 1)[:, None], np.stack(misfits, axis=1)


def _test(estimates: Mapping[str, Estimate], reference: str, df: Floats) -> Test:
    """Combine the regions' t tests.

    Three or four drugs are tested on the excess beyond their parts. Under a reference other than
    Bliss's, a region must also depart from that reference, and in the same direction.
    """
    if reference not in estimates:
        nothing = np.full((len(df), 2), np.nan)
        return Test(nothing[:, 0], nothing, np.zeros((len(df), 2), np.intp), nothing)
    tested = estimates.get(BEYOND_PARTS, estimates[reference])
    t = tested.t
    if reference != "bliss":
        other = estimates[reference].t
        t = np.sign(t) * np.minimum(np.abs(t), np.abs(other)) * (t * other > 0)
    p = np.maximum(2 * stdtr(df, -np.abs(t)), _SMALLEST_P)
    is_possible = tested.is_tested[:, 0] & ~np.isnan(df[:, 0])
    one_way = [combined(np.where(sign * t > 0, p, 1), tested.is_tested) for sign in (1, -1)]
    best = np.c_[t.argmax(axis=1), t.argmin(axis=1)]
    return Test(
        np.where(is_possible, combined(p, tested.is_tested), np.nan),
        np.stack(one_way, axis=1),
        best,
        np.take_along_axis(tested.means, best, axis=1),
    )
