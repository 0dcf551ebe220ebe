"""A perceptron with one hidden layer, trained by back-propagation on the squared error."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pleached.learners.kernels.backpropagation import train
from pleached.learners.learner import (
    Fitted,
    Setting,
    Several,
    TrainingSet,
    runs_of,
    values_of,
)
from pleached.runtime.arrays import Codes, Floats, Singles, aligned_zeros
from pleached.runtime.intrinsics import N_LANES

LEARNING_RATE = 0.2
# After this many steps the rate has halved; it goes on falling as one over the steps.
_HALVING_STEPS = 20_000
# Ctrl-C is noticed only between calls of a kernel.
_STEPS_PER_CALL = 100_000
# The standard deviation of a hidden and of an output unit's first weighted sums.
_FIRST_SPREADS = 0.3, 0.5


def with_constant(X: Floats) -> Singles:
    """The features, then zeros up to whole vectors, the last of which ends in the constant 1."""
    width = (X.shape[1] // N_LANES + 1) * N_LANES
    rows = aligned_zeros((len(X), width), np.float32)
    rows[:, : X.shape[1]], rows[:, -1] = X, 1
    return rows


@dataclass(frozen=True, eq=False)
class Perceptron:
    """Each layer's weights, a row for each unit with its bias last."""

    hidden: Singles
    output: Singles

    def scores(self, rows: Floats) -> Floats:
        """log((output + 1) / 2), since an output trained on ±1 estimates 2·P(class) − 1."""
        hidden = np.tanh(rows @ self.hidden[:, :-1].T + self.hidden[:, -1])
        return -np.logaddexp(0, -2 * (hidden @ self.output[:, :-1].T + self.output[:, -1]))[None]


class Network:
    """Weights that can be trained for some epochs, used, and trained further.

    Each layer's step is the learning rate over its inputs' expected squared length, so that one
    rate suits any number of features and hidden units.

    The hidden biases start spread from −1 to 1. As tanh is odd, units with no bias get no gradient
    from a product or a square, and whether they found one would be left to the seed.
    """

    def __init__(
        self, rows: Singles, labels: Codes, n_hidden: int, learning_rate: float, seed: Any
    ) -> None:
        self.rng = np.random.default_rng(seed)
        lengths = np.array([np.einsum("ij,ij", rows, rows, dtype=float) / len(rows), n_hidden + 1])
        self.rates = learning_rate / lengths
        hidden_spread, output_spread = _FIRST_SPREADS / np.sqrt(lengths)
        self.hidden = aligned_zeros((n_hidden, rows.shape[1]), np.float32)
        self.hidden[:] = self.rng.normal(0, hidden_spread, self.hidden.shape)
        self.hidden[:, -1] = np.linspace(-1, 1, n_hidden)
        shape = labels.max() + 1, n_hidden + 1
        self.output = self.rng.normal(0, output_spread, shape).astype(np.float32)
        self.n_epochs = 0

    def train_until(self, rows: Singles, labels: Codes, n_epochs: int) -> None:
        """The weights do not depend on where earlier calls stopped."""
        n_rows = len(rows)
        while self.n_epochs < n_epochs:
            epochs = np.arange(self.n_epochs, n_epochs)[: -(-_STEPS_PER_CALL // n_rows)]
            orders = self.rng.permuted(np.tile(np.arange(n_rows), (len(epochs), 1)), axis=1)
            rates = self.rates / (1 + epochs[:, None] * n_rows / _HALVING_STEPS)
            train(rows, labels, orders, rates, self.hidden, self.output)
            self.n_epochs += len(epochs)

    def fitted(self, n_columns: int) -> Perceptron:
        """The weights as they now are."""
        return Perceptron(self.hidden[:, [*range(n_columns), -1]], self.output.copy())


def fit_perceptron(training: TrainingSet, settings: Sequence[Setting]) -> Fitted:
    """One run for each number of hidden units, copied as it passes each number of epochs."""
    rows, labels, fits = with_constant(training.encoded), training.outcome.values, []
    for n_hidden, own in runs_of(settings, "hidden_units"):
        network = Network(rows, labels, n_hidden, LEARNING_RATE, training.seed)
        for n_epochs in values_of(own, "epochs"):
            network.train_until(rows, labels, n_epochs)
            fits.append(network.fitted(training.encoded.shape[1]))
    return Several(tuple(fits))
