"""Nearest neighbours for every k, and Parzen windows for every width, from one pass each."""

from collections.abc import Sequence

import numpy as np

from pleached.learners.kernels.neighbours import count_votes
from pleached.learners.kernels.similarities import log_window_sums
from pleached.learners.pairwise import Pairwise, pairwise_of
from pleached.resampling.fold import Fold, Setting, knob
from pleached.runtime.arrays import Floats


def neighbour_scores(fold: Fold, settings: Sequence[Setting]) -> Floats:
    """The log of each class's votes plus a half. Every row tied with the k-th nearest votes."""
    ks, pairwise = np.minimum(knob(settings, "k"), len(fold.labels)), pairwise_of(fold)
    votes = [count_votes(block, pairwise.starts, ks, ks.max()) for block in pairwise.distances()]
    return np.log(np.concatenate(votes, axis=1) + 0.5)


def parzen_scores(fold: Fold, settings: Sequence[Setting]) -> Floats:
    """`width` is h as a share of the training rows' root-mean-square distance from their centre."""
    radius = np.sqrt(pairwise_of(fold).norms.mean()) or 1.0
    return window_scores(pairwise_of(fold), radius * np.array(knob(settings, "width")))


def window_scores(pairwise: Pairwise, widths: Floats) -> Floats:
    """(widths, test rows, classes). The prior cancels n_c, and hᵖ is the same for all classes."""
    sums = []
    for block in pairwise.distances():
        nearest = np.minimum.reduceat(block, pairwise.starts[:-1], axis=1)
        sums.append(log_window_sums(block, nearest, pairwise.starts, widths))
    return np.concatenate(sums, axis=1)
