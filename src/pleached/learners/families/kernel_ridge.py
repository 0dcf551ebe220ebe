"""Kernel ridge regression with a Gaussian kernel, as a sum over at most a few hundred rows.

With no more training rows than that it is exact. Otherwise every row is fitted, by Nyström's
approximation.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pleached.learners.families.neighbours import Pairwise
from pleached.learners.kernels.similarities import gaussian
from pleached.learners.learner import (
    Fitted,
    Linear,
    Setting,
    Several,
    TrainingSet,
    runs_of,
    values_of,
)
from pleached.runtime.arrays import Floats

N_LANDMARKS = 300
# The kernel is in single precision, and its factor needs this much on the diagonal.
_JITTER = 1e-4


@dataclass(frozen=True, eq=False)
class KernelSum:
    landmarks: Pairwise
    gamma: float
    linear: Linear

    def scores(self, rows: Floats) -> Floats:
        return self.linear.scores(_similarities(self.landmarks, self.gamma, rows))


def fit_kernel_ridge(training: TrainingSet, settings: Sequence[Setting]) -> Fitted:
    """`gamma` multiplies one over the rows' mean squared length."""
    X, y = training.encoded, training.outcome.values
    landmarks, fits = Pairwise.of(X[:N_LANDMARKS]), []
    identity, mean = np.eye(len(landmarks.rows)), y.mean()
    for factor, own in runs_of(settings, "gamma"):
        gamma = float(factor / (np.square(X).sum(axis=1).mean() or 1.0))
        kernel = _similarities(landmarks, gamma, X)
        among = kernel[:N_LANDMARKS] + _JITTER * identity
        gram, target, metric = (
            (among, y - mean, identity)
            if len(X) <= N_LANDMARKS
            else (kernel.T @ kernel, kernel.T @ (y - mean), among)
        )
        weights = [np.linalg.solve(gram + l2 * metric, target) for l2 in values_of(own, "penalty")]
        linear = Linear(np.array(weights)[:, None], np.full((len(own), 1), mean))
        fits.append(KernelSum(landmarks, gamma, linear))
    return Several(tuple(fits))


def _similarities(landmarks: Pairwise, gamma: float, rows: Floats) -> Floats:
    blocks = []
    for products, norms in landmarks.products(rows):
        blocks.append(np.empty_like(products))
        gaussian(products, norms, landmarks.norms, gamma, blocks[-1])
    return np.concatenate(blocks, dtype=np.float64)
