"""The quick test of a group in every basis, adjusted for its own lower terms only."""

from dataclasses import replace
from math import exp, log

import numpy as np

from pleached.interactions.columns.bases import weighted_bases
from pleached.interactions.columns.features import Group
from pleached.interactions.regression.design import Design
from pleached.interactions.regression.model import INTERCEPT, Model
from pleached.interactions.search.local_fits import LocalFit, LocalFits
from pleached.interactions.search.problem import Problem, members_of
from pleached.interactions.search.trials import Trial
from pleached.runtime.arrays import Floats

_FEWEST_ROWS = 10
# A pair's inherited corner is sought only where another basis comes this near. That of a larger
# group is always sought, since it can be strong where every other basis sees nothing.
_WITHIN_REACH = log(100)
_BEYOND_DOUBT = log(1e-6)


def screen(problem: Problem, model: Model, group: Group, log_promising: float) -> Trial | None:
    """The group's best basis, or `None` if it has no test.

    Tails are worked out with care only where the p-value is below `log_promising`.
    """
    features, corners = problem.features, problem.corners
    observed = features.observed(group)
    residual, weight = model.residual, model.weight
    if observed is not None:
        if observed.sum() < _FEWEST_ROWS:
            return None
        residual, weight = residual * observed, weight * observed
    n_effective = problem.n_effective * (1 if observed is None else observed.mean())
    local = LocalFits(features, model, group, residual, weight)
    if group in problem.hypotheses:
        return _one_sided(problem, local, group)
    shares, corner_share = weighted_bases(features, group, n_effective, problem.is_narrow)
    inherits = any(features[member].n_distinct > 3 for member in group)
    corner_share /= 1 + inherits
    if corner_share:
        corner, share = corners.best(group, residual, weight * model.dispersion)
        shares[corner] = shares.get(corner, 0.0) + share * corner_share
    hopeful = [b for b, share in shares.items() if local.could_reach(b, log_promising + log(share))]
    fits = [fit for basis in hopeful if (fit := local.fit(basis, shares[basis]))]
    leader = min((fit.trial for fit in fits), key=lambda trial: trial.log_p, default=None)
    if inherits and leader and (len(group) > 2 or leader.log_p < log_promising + _WITHIN_REACH):
        own_residual, own_weight = residual[leader.channel], weight[leader.channel]
        partial = own_residual + own_weight * _fitted_parts(model, group, leader.channel)
        corner = corners.inherited(group, partial, own_weight)
        if fit := local.fit(corner, corner_share):
            # The noise is looked into only where the answer could change a decision.
            is_idle = min(fit.trial.log_p, leader.log_p) > log_promising + _WITHIN_REACH / 2
            is_free = is_idle or model.family.is_categorical
            if is_free or corners.has_even_noise(corner, own_residual, own_weight):
                fits.append(fit)
    best = None
    for fit in sorted(fits, key=lambda fit: fit.trial.log_fit):
        trial = fit.trial
        # The bases come best fit first, and one that is beyond doubt needs no rival.
        if best is not None and best.log_p <= max(trial.log_p, log_promising + _BEYOND_DOUBT):
            break
        if trial.log_p < log_promising:
            trial = trial.given(local.weigh(fit, problem.units))
        if best is None or trial.log_p < best.log_p:
            best, best_fit = trial, fit
    return best and _with_support(best, best_fit, fits)


def _with_support(best: Trial, own: LocalFit, fits: list[LocalFit]) -> Trial:
    """The best basis, with the share that makes its p-value the weighted harmonic mean of all.

    Like the Cauchy combination, which it equals in the tail, that holds however the bases overlap.
    A basis that normal theory favoured but a careful test did not lends no more than its share.
    """
    own_log_p = own.trial.log_p + log(own.trial.share)
    trials = (fit.trial for fit in fits)
    share = min(sum(exp(min(own_log_p - t.log_p, log(t.share))) for t in trials), 1.0)
    return replace(best, share=share, log_p=best.log_p + log(best.share / share))


def _one_sided(problem: Problem, local: LocalFits, group: Group) -> Trial | None:
    """The test of an earlier cohort's finding, in its form and in its direction."""
    hypothesis = problem.hypotheses[group]
    if hypothesis is None or not (fit := local.fit(hypothesis.basis, 1, hypothesis.channel)):
        return None
    trial = replace(fit.trial, share=2.0, sign=hypothesis.sign)
    return trial.given(local.weigh(fit, problem.units))


def _fitted_parts(model: Model, group: Group, channel: int) -> Floats:
    """What the model's terms in the group's members alone add to the predictor."""
    keys = [key for key in model.terms if key != INTERCEPT and {*members_of(key)} < {*group}]
    if not keys:
        return np.zeros(model.n_rows)
    parts = Design([model.terms[key] for key in keys], model.n_rows)
    fitted = parts.times(np.concatenate([model.coefficients_of(key)[channel] for key in keys]))
    return fitted - fitted.mean()
