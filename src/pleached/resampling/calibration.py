"""From models' scores to honest predictions, by what held-out rows showed of them.

Margins and votes are not probabilities, and a model of many features is too sure of itself. Each
calibration has two numbers or one, and turns a model that has learned nothing into the constant.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from pleached.constants import (
    CALIBRATION_DOUBT,
    CHANCE_CHI_SQUARE,
    EQUAL_WEIGHT_ROWS,
    MIN_FAMILY_WEIGHT,
)
from pleached.resampling.calibration_kernels import fit_lines, temper
from pleached.runtime.arrays import Codes, Floats

# Above zero, so that a useless model still ranks the rows as it did.
_MIN_SLOPE, _MAX_NUMERIC_SLOPE = 0.01, 1.5
# Two numbers need no more rows than these.
_MAX_CELLS, _ENOUGH_ROWS = 10_000, 2_000
_N_ROUNDS = 200


class Calibration(Protocol):
    def __call__(self, scores: Floats) -> Floats:
        """(rows, outputs) predictions."""

    @staticmethod
    def average(weights: Floats, predictions: Floats) -> Floats:
        """The weighted average of (models, rows, outputs) predictions of this kind."""


@dataclass(frozen=True, eq=False)
class Temperature:
    """Log-probabilities of `inverse` times the tempered scores, plus an offset for each class."""

    inverse: float
    offsets: Floats

    def __call__(self, scores: Floats) -> Floats:
        # Classes along the first axis: NumPy is slow to reduce a short last one.
        logits = np.ascontiguousarray((self.inverse * _tempered(scores) + self.offsets).T)
        logits -= logits.max(axis=0)
        return (logits - np.log(np.exp(logits).sum(axis=0))).T

    @staticmethod
    def average(weights: Floats, predictions: Floats) -> Floats:
        largest = predictions.max(axis=0)
        return np.log(np.tensordot(weights, np.exp(predictions - largest), 1)) + largest


def fit_temperatures(scores: Floats, labels: Codes) -> tuple[list[Temperature], Floats]:
    """For each of (models, rows, classes) scores, Platt's scaling and the log-loss that it leaves.

    The offsets are a multiple of the classes' log shares.
    """
    n_rows, n_classes = scores.shape[1:]
    log_shares = np.log(np.maximum(np.bincount(labels, minlength=n_classes), 0.5) / n_rows)
    log_shares -= log_shares.mean()
    every = -(-n_rows // max(_MAX_CELLS // n_classes, _ENOUGH_ROWS))
    some, doubt = np.ascontiguousarray(labels[::every]), CALIBRATION_DOUBT / (n_rows + 2)
    lines = fit_lines(_tempered(scores[:, ::every]), some, log_shares, doubt, _MIN_SLOPE)
    return [Temperature(float(a), b * log_shares) for a, b, _ in lines], lines[:, 2]


def _tempered(scores: Floats) -> Floats:
    gaps = np.array(scores, np.float64, order="C")
    temper(gaps.reshape(-1, gaps.shape[-1]))
    return gaps


def mixture_weights(likelihoods: Floats) -> Floats:
    """The weights of the likeliest mixture, by EM, from (models, rows) chances of the truth."""
    weights, likelihoods = np.full(len(likelihoods), 1 / len(likelihoods)), likelihoods + 1e-300
    for _ in range(_N_ROUNDS):
        shares = weights * (likelihoods @ (1 / (weights @ likelihoods)))
        weights = (shares + EQUAL_WEIGHT_ROWS / len(weights)) / (shares.sum() + EQUAL_WEIGHT_ROWS)
    return _without_traces(weights)


@dataclass(frozen=True)
class Shrinkage:
    """The scores, drawn toward `centre` by a factor."""

    slope: float
    centre: float

    def __call__(self, scores: Floats) -> Floats:
        return self.centre + self.slope * (scores - self.centre)

    @staticmethod
    def average(weights: Floats, predictions: Floats) -> Floats:
        return np.tensordot(weights, predictions, 1)


def fit_shrinkages(scores: Floats, values: Floats) -> tuple[list[Shrinkage], Floats]:
    """For each of (models, rows, 1) scores, a cautious factor and the squared error it leaves."""
    centre = float(values.mean())
    guesses, truth = scores[:, :, 0] - centre, values - centre
    sizes = np.einsum("mi,mi->m", guesses, guesses)
    slopes = guesses @ truth / np.where(sizes > 0, sizes, 1)
    explained = slopes**2 * sizes
    by_chance = CHANCE_CHI_SQUARE * (truth @ truth - explained) / len(truth)
    slopes *= np.maximum(explained - by_chance, 0) / np.where(explained > 0, explained, 1)
    slopes = slopes.clip(_MIN_SLOPE, _MAX_NUMERIC_SLOPE)
    losses = np.square(slopes[:, None] * guesses - truth).mean(axis=1)
    return [Shrinkage(slope, centre) for slope in slopes.tolist()], losses


def least_squares_weights(residuals: Floats) -> Floats:
    """The average with the least squared error, from (models, rows) residuals (Breiman 1996)."""
    gram = residuals @ residuals.T
    gram /= gram.diagonal().min() or 1.0
    gram += np.eye(len(gram)) * EQUAL_WEIGHT_ROWS / residuals.shape[1]
    return weights_on_simplex(gram, np.zeros(len(gram)))


def weights_on_simplex(gram: Floats, aim: Floats) -> Floats:
    """Those that sum to 1 and minimise w·gram·w / 2 − aim·w, dropping any that turn negative."""
    used, weights = np.arange(len(gram)), np.zeros(len(gram))
    while True:
        free, pull = np.linalg.solve(
            gram[np.ix_(used, used)], np.c_[aim[used], np.ones(len(used))]
        ).T
        if (own := free + pull * (1 - free.sum()) / pull.sum()).min() >= 0:
            weights[used] = own
            return _without_traces(weights)
        used = np.delete(used, own.argmin())


def _without_traces(weights: Floats) -> Floats:
    kept = weights * (weights >= min(MIN_FAMILY_WEIGHT, weights.max()))
    return kept / kept.sum()
