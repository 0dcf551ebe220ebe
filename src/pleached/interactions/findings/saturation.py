"""Which confirmed groups are only the curvature of one additive score ("global epistasis")."""

from functools import partial
from itertools import compress
from math import log
from typing import cast

import numpy as np

from pleached.constants import EXPLAINED_IF_LEFT, LOG_P_CURVED, UNEXPLAINED_IF_LEFT
from pleached.glm.design import Product
from pleached.glm.model import Glm
from pleached.glm.score_test import score_test
from pleached.interactions.columns.feature import polynomials
from pleached.interactions.columns.features import Group
from pleached.interactions.search.adjusted_test import null_model
from pleached.interactions.search.state import SearchState, q_values
from pleached.runtime.arrays import Floats, Singles

_ROUNDS = 3
_DEGREE = 6
_FIRST_FITS, _REFITS = 30, 6


def explained_by_scale(state: SearchState) -> set[Group]:
    """The labels of the accepted groups that vanish when the outcome's link is fitted too."""
    if not state.accepted:
        return set()
    additive = state.problem.fit(state.model, state.term_keys(0))
    if not _is_curved(state, additive):
        return set()
    survive = _survive_curves if len(additive.residual) > 1 else _survive_a_link
    # Every confirmed group lowers the bar for the rest, so the survivors must hold by themselves.
    survivors = sorted(survive(state, additive))
    q_alone = q_values([state.log_weighted_p(state.tests[label]) for label in survivors])
    return set(state.accepted) - set(compress(survivors, q_alone <= state.fdr))


def _survive_curves(state: SearchState, additive: Glm) -> set[Group]:
    """Among several classes, each gets a curve of its own in each of the leading scores."""
    curves = {
        f"link {n}": Product((_bends(index, _DEGREE),))
        for n, index in enumerate(_indices(additive))
    }
    labels, null = list(state.accepted), additive.with_terms(additive.terms | curves)
    left = list(compress(labels, state.each(partial(_gain_left, state, null), labels)))
    return {part for part in labels for whole in left if {*part} <= {*whole}}


def _survive_a_link(state: SearchState, additive: Glm) -> set[Group]:
    from pleached.glm.link import FittedLink

    problem = state.problem
    pieces = int(np.clip(problem.n_effective ** (1 / 3), 4, 32))
    linked = additive.with_likelihood(FittedLink.straight(additive.likelihood, pieces))
    surviving: set[Group] = set()
    open_labels = list(state.accepted)
    for rounds_left in reversed(range(_ROUNDS)):
        linked = linked.update_nuisance(_REFITS if surviving else _FIRST_FITS)
        height = cast(FittedLink, linked.likelihood).curve(linked.predictor)[0]
        null = additive.with_terms(linked.terms)
        null = null.with_terms(
            null.terms | {"link": Product(((height - height.mean()).astype(np.float32),))}
        )
        left = state.each(partial(_gain_left, state, null), open_labels)
        gains = {label: gain for label, gain in zip(open_labels, left, strict=True) if gain}
        # A large survivor distorts the link, so the small ones wait until it has been fitted.
        bar = max(gains.values(), default=0) / 4 if rounds_left else 0
        leading = [label for label, gain in gains.items() if gain >= bar]
        surviving.update(part for part in open_labels for whole in leading if {*part} <= {*whole})
        open_labels = [label for label in open_labels if label not in surviving]
        if not leading or not open_labels:
            break
        bases = [basis for label in leading for basis in state.accepted[label]]
        keys = [key for basis in bases for key in (*problem.lower_terms(basis), basis)]
        linked = problem.extended(linked, keys)
    return surviving


def _is_curved(state: SearchState, additive: Glm) -> bool:
    """Tukey's test, with a cube beside the square so that a symmetric S shows too."""
    bends, n_outputs = Product((_bends(_indices(additive)[0], 3),)), len(additive.residual)
    tests = (score_test(additive, bends, c, state.problem.dependence) for c in range(n_outputs))
    return any(test.log_p < LOG_P_CURVED - log(n_outputs) for test in tests)


def _indices(additive: Glm) -> Floats:
    """The additive score; among several classes, the leading components of theirs."""
    if len(additive.predictor) == 1:
        return additive.predictor
    centred = additive.predictor - additive.predictor.mean(axis=0)
    _, sizes, lines = np.linalg.svd(centred - centred.mean(axis=1)[:, None], full_matrices=False)
    return lines[: 1 + (sizes[1] > sizes[0] / 3)]


def _bends(index: Floats, degree: int) -> Singles:
    return polynomials(index, np.full(len(index), 1 / len(index)), degree)[1:].astype(np.float32)


def _gain_left(state: SearchState, linked: Glm, label: Group) -> float:
    """The deviance that the group still removes under the link; 0 if that counts as explained."""
    before = state.confirmed_test(label)
    null = null_model(state.problem, linked, state.mains, before.basis)
    log_threshold = log(state.fdr) - state.log_penalty(before.group)
    after = before.given(state.problem.test(null, before, log_threshold))
    holds = after.log_p <= log_threshold
    is_left = after.gain > (EXPLAINED_IF_LEFT if holds else UNEXPLAINED_IF_LEFT) * before.gain
    return after.gain if is_left else 0.0
