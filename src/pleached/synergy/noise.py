"""The noise of one reading, learned from the whole screen.

A reading's variance is its block's scale times a smooth function of its survival. The function is
a penalised spline, fitted to the squared residuals as a gamma regression. Each scale is drawn
towards the screen's by empirical Bayes, as in limma (Smyth 2004).

Residuals come from replicates. Where the mixtures have none, they are what a surface with a free
factor for every dose leaves over. Under Bliss independence that is noise alone; a real interaction
can only add to it, which errs on the side of caution.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, digamma, fdtri, polygamma

from pleached.runtime.arrays import Floats
from pleached.synergy.blocks import Stack
from pleached.synergy.curves import N_PARAMETERS, fit_hill, hill
from pleached.synergy.screen import Codes
from pleached.synergy.wells import Wells, sums_by

_KNOTS = np.linspace(0, 1.2, 13)
# Where the variance of a test comes from: about half from the untreated wells, and the rest from
# single-drug wells that leave half or more alive.
_UNTREATED_SHARE = 0.5
_TEST_WEIGHTS = np.r_[np.zeros(5), np.full(5, (1 - _UNTREATED_SHARE) / 5), _UNTREATED_SHARE, 0, 0]
# Before any data, the standard deviations of the log variance's change from knot to knot, and of
# the change in that. Noise that grows tenfold from no survival to full is then 1.5 of the first.
_PRIOR_SLOPE, _PRIOR_BEND = 0.3, 0.15
# No assay is more exact than a tenth of a point, so rounding is never taken for evidence.
_MIN_VARIANCE = 0.001**2
# A block that is noisier than this share of the screen's would be is judged by its own noise.
_NOISY = 0.995
# Copied values count as several readings only if single ones would be so smooth this rarely.
_TOO_SMOOTH = 0.01
_N_ROUNDS, _N_NEWTON_STEPS = 4, 30
# With fewer doses of a drug than this, two more terms would leave too few residuals.
_ROOM_FOR_POWERS = 4
_MIN_DF = 0.5
_MAX_DF = 1e4


class _Residuals(NamedTuple):
    """Sums of squares, their degrees of freedom, and the survival and the block of each.

    The readings' excess kurtosis adds `sensitivity` times itself to a standardised sum's variance.
    """

    squares: Floats
    df: Floats
    survival: Floats
    block: Codes
    sensitivity: Floats


@dataclass(frozen=True, eq=False)
class Noise:
    """The variance of a reading in any block.

    Attributes:
        log_variances: The screen's, at each of the knots.
        scales: Each block's factor on them.
        df: The degrees of freedom of each block's variances; NaN if nothing shows its noise.
    """

    log_variances: Floats
    scales: Floats
    df: Floats

    def shape(self, survival: Floats) -> Floats:
        return np.exp(np.interp(survival, _KNOTS, self.log_variances))

    def variance(self, blocks: Codes, survival: Floats) -> Floats:
        """Of one reading at each survival, whose first axis runs over `blocks`."""
        scales = self.scales[blocks].reshape(-1, *[1] * (survival.ndim - 1))
        return np.maximum(scales * self.shape(survival), _MIN_VARIANCE)


def estimate_noise(wells: Wells, owners: Codes, stacks: Sequence[Stack], n_blocks: int) -> Noise:
    used = (owners >= 0) & (wells.counts > 1)
    df = wells.counts[used] - 1
    pure = _Residuals(wells.squares[used], df, wells.survival[used], owners[used], df**2 / (df + 1))
    noise = Noise(np.zeros(len(_KNOTS)), np.ones(n_blocks), np.full(n_blocks, np.nan))
    for _ in range(_N_ROUNDS):
        parts = [pure, *(part for stack in stacks if (part := _lack_of_fit(stack, noise)))]
        squares, df, survival, block, sensitivity = map(np.concatenate, zip(*parts, strict=True))
        if df.sum() < _MIN_DF:
            return replace(noise, scales=np.full(n_blocks, _MIN_VARIANCE))
        squares = np.maximum(squares, _MIN_VARIANCE * df)
        log_variances, doubt = _fit_shape(squares / noise.scales[block], df, survival)
        noise = replace(noise, log_variances=log_variances)
        scales, total_df = moderate(
            sums_by(block, squares / noise.shape(survival), n_blocks),
            sums_by(block, df, n_blocks),
        )
        noise = Noise(log_variances, scales, _df_of(polygamma(1, total_df / 2) + doubt))
    # A test leans on few readings, so it inherits some of their heavy tails. Student's t has the
    # excess kurtosis 6 / (df − 4).
    kurtosis = _kurtosis(squares / noise.shape(survival), df, block, sensitivity)
    n_untreated = np.ones(n_blocks)
    for stack in stacks:
        n_untreated[stack.numbers] = stack.untreated_counts
    inherited = kurtosis * _UNTREATED_SHARE**2 / n_untreated
    return replace(noise, df=1 / (1 / noise.df + inherited / (6 + 4 * inherited)))


def _kurtosis(squares: Floats, df: Floats, block: Codes, sensitivity: Floats) -> float:
    """The readings' excess kurtosis, less two standard errors.

    Each sum is taken as a share of its block's, so that a noisy block does not pass for heavy
    tails. With normal noise that share has a beta distribution. A wild reading raises its block's
    total too, and the last factor allows for that.
    """
    total = sums_by(block, df)[block]
    standardised = total * squares / sums_by(block, squares)[block]
    terms = standardised**2 * (total + 2) / total - df**2 * (1 + 2 / np.maximum(df, 1))
    chance = np.sqrt((24 * sensitivity).sum())
    return max(float((terms.sum() - 2 * chance) / (sensitivity * total / (total + 15)).sum()), 0.0)


def _df_of(spread: Floats | float) -> Floats:
    """The degrees of freedom of a χ² whose logarithm has this variance."""
    grid = np.geomspace(_MAX_DF, 0.1, 2000)
    return np.asarray(np.interp(spread, polygamma(1, grid / 2), grid))


def crediting_copies(stacks: Sequence[Stack], noise: Noise) -> list[Stack]:
    """The stacks, with copied untreated and single-drug values counted for what they are worth.

    Public screens often repeat a mean of such wells beside each replicate of the mixtures. It may
    as well be one reading, and counts as one unless the values lie too near their curves for that.
    Then it counts for as many as the scatter shows, but never for more than its rows.
    """
    squares = df = 0.0
    for stack in stacks:
        chosen = stack.n_copies > 1
        for drug in stack.drugs if chosen.any() else ():
            doses = stack.doses[drug][chosen]
            survival, counts = (
                stack.alone(a, drug)[chosen] for a in (stack.survival, stack.counts)
            )
            weights = counts / noise.variance(stack.numbers[chosen], survival)
            residuals = survival - hill(fit_hill(doses, survival, counts), doses)
            squares += (weights * residuals**2).sum()
            df += len(doses) * max(doses.shape[1] - N_PARAMETERS, 0)
    if not df or (worth := chdtri(df, 1 - _TOO_SMOOTH) / max(squares, 1e-300)) <= 1:
        return list(stacks)

    def credited(stack: Stack) -> Stack:
        is_mixture = (np.indices(stack.counts.shape[1:]) > 0).sum(axis=0) > 1
        factors = np.expand_dims(np.minimum(stack.n_copies, worth), [d + 1 for d in stack.drugs])
        return replace(stack, counts=stack.counts * np.where(is_mixture, 1, factors))

    return list(map(credited, stacks))


def _fit_shape(squares: Floats, df: Floats, survival: Floats) -> tuple[Floats, float]:
    """The log variance at the knots, and its own variance where a test uses it.

    That doubt is beyond the doubt in the overall level, which the scales carry.
    """
    # Sums within narrow bins lose nothing, and make the fit's cost the same for any screen.
    centres = np.linspace(_KNOTS[0], _KNOTS[-1], 10 * len(_KNOTS) - 9)
    bins = np.rint(np.interp(survival, centres, np.arange(len(centres)))).astype(np.intp)
    squares, df = (sums_by(bins, each, len(centres)) for each in (squares, df))
    identity = np.eye(len(_KNOTS))
    basis = np.stack([np.interp(centres, _KNOTS, unit) for unit in identity], axis=1)
    slopes, bends = np.diff(identity, 1, axis=0), np.diff(identity, 2, axis=0)
    penalty = slopes.T @ slopes / (len(slopes) * _PRIOR_SLOPE**2) + bends.T @ bends / _PRIOR_BEND**2
    fit = np.full(len(_KNOTS), np.log(squares.sum() / df.sum()))
    for _ in range(_N_NEWTON_STEPS):
        ratios = squares * np.exp(-basis @ fit)
        information = (basis.T * np.maximum(ratios, df) / 2) @ basis + penalty
        change = np.linalg.solve(information, basis.T @ (ratios - df) / 2 - penalty @ fit)
        fit += change
        if np.abs(change).max() < 1e-4:
            break
    contrast = _TEST_WEIGHTS - df @ basis / df.sum()
    information = (basis.T * df / 2) @ basis + penalty
    return fit, float(contrast @ np.linalg.solve(information, contrast))


def moderate(squares: Floats, df: Floats) -> tuple[Floats, Floats]:
    """Each block's variance drawn towards the screen's, and its degrees of freedom.

    The prior is a scaled inverse χ², matched to the mean and the spread of the log variances. The
    spread is taken one standard error high, so that a few blocks cannot claim to be alike.
    """
    is_known = df >= _MIN_DF
    if is_known.sum() < 2:
        return np.full(len(df), squares.sum() / df.sum()), np.full(len(df), df.sum())
    own = np.divide(squares, df, out=np.zeros(len(df)), where=is_known)
    half, df = df[is_known] / 2, np.where(is_known, df, 0)
    logs, chance = np.log(own[is_known]) - digamma(half) + np.log(half), polygamma(1, half)
    weights = 1 / (chance + max(logs.var(ddof=1) - chance.mean(), 0))
    mean = np.average(logs, weights=weights)
    excess = (logs - mean) ** 2 * len(logs) / (len(logs) - 1) - chance
    error = np.sqrt(2 / (weights**2).sum())
    spread = max(np.average(excess, weights=weights**2), 0) + error
    # The level is the one that fits the spread without its margin, as the margin would lower it.
    prior_df, likely_df = _df_of(np.array([spread, spread - error]))
    prior = np.exp(mean + digamma(likely_df / 2) - np.log(likely_df / 2))
    borrowed = np.minimum(prior_df, df.sum() - df)
    borrowed[is_known & (own > prior * fdtri(np.maximum(df, _MIN_DF), prior_df, _NOISY))] = 0
    return (borrowed * prior + df * own) / (borrowed + df), borrowed + df


def _lack_of_fit(stack: Stack, noise: Noise) -> _Residuals | None:
    """The residuals of the blocks whose mixtures mostly have no replicates.

    With a and b the survival under the two drugs that have most doses, each plane of mixtures is
    regressed on u[i] × b[j] + a[i] × v[j] + shift, by weighted least squares. The square and the
    cube of that fit are then added, as in Tukey's test of additivity: they take up most of a smooth
    interaction, and leave the noise's estimate unbiased if there is none. Each residual is
    worth 1 − leverage degrees of freedom.
    """
    counts = stack.part(stack.counts, stack.drugs)
    axes = tuple(range(1, counts.ndim))
    chosen = np.flatnonzero(2 * (counts > 1).sum(axes) < (counts > 0).sum(axes))
    rows, columns = np.argsort(stack.n_mixed, kind="stable")[-2:].tolist()
    n_rows, n_columns = stack.n_mixed[rows], stack.n_mixed[columns]
    if not len(chosen) or n_rows < 2:
        return None
    survival, counts = (
        np.moveaxis(each[chosen], (rows + 1, columns + 1), (-2, -1)).reshape(
            len(chosen), -1, n_rows * n_columns
        )
        for each in (np.nan_to_num(stack.part(stack.survival, stack.drugs)), counts)
    )
    a = stack.alone(stack.survival, rows)[chosen, :n_rows]
    b = stack.alone(stack.survival, columns)[chosen, :n_columns]
    terms = [
        np.eye(n_rows)[:, None] * b[:, None, :, None],
        np.eye(n_columns) * a[:, :, None, None],
        np.ones((len(chosen), n_rows, n_columns, int(n_rows > 2))),
    ]
    design = np.concatenate(terms, axis=3).reshape(len(chosen), 1, n_rows * n_columns, -1)
    # Weights from a well's own reading would favour the low ones, so they come from a first fit.
    fitted, _ = _regress(design, survival, counts)
    weights = counts / noise.shape(fitted)
    fitted, leverage = _regress(design, survival, weights)
    if n_rows >= _ROOM_FOR_POWERS:
        centred = fitted - fitted.mean(axis=-1, keepdims=True)
        powers = (centred / (centred.std(axis=-1, keepdims=True) + 1e-12))[..., None] ** [2, 3]
        design = np.concatenate([design.repeat(powers.shape[1], axis=1), powers], axis=3)
        fitted, leverage = _regress(design, survival, weights)
    is_free = (counts > 0) & (leverage < 1 - 1e-4)
    block = np.broadcast_to(stack.numbers[chosen, None, None], counts.shape)
    squares = counts * (survival - fitted) ** 2
    df = 1 - leverage[is_free]
    return _Residuals(squares[is_free], df, fitted[is_free], block[is_free], df**4)


def _regress(design: Floats, values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Fitted values and leverages. A trace of ridge settles the columns that others repeat."""
    weighted = design * (weights / (weights.max(axis=-1, keepdims=True) + 1e-300))[..., None]
    gram = weighted.mT @ design + 1e-10 * np.eye(design.shape[-1])
    solved = design @ np.linalg.inv(gram)
    fitted = solved @ (weighted.mT @ values[..., None])
    return fitted[..., 0], (solved * weighted).sum(axis=-1)
