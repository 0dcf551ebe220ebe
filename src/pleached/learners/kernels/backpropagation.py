"""Stochastic gradient descent for one hidden layer of tanh units and tanh outputs."""

import numpy as np

from pleached.runtime.arrays import Codes, Floats, Singles
from pleached.runtime.jit import vector_kernel, vector_step

_ONE = np.float32(1)
_FLAT = np.float32(4.9)


@vector_step
def _tanh(x: np.float32) -> np.float32:
    """Lambert's continued fraction, which vectorises and is within 1e-4 of tanh."""
    x = min(max(x, -_FLAT), _FLAT)
    square = x * x
    above = np.float32(135135) + square * (np.float32(17325) + square * (np.float32(378) + square))
    below = np.float32(62370) + square * (np.float32(3150) + square * np.float32(28))
    return x * above / (np.float32(135135) + square * below)


@vector_step
def _forward(inputs: Singles, weights: Singles, activations: Singles) -> None:
    for unit in range(len(weights)):
        total = np.float32(0)
        for place in range(len(inputs)):
            total += weights[unit, place] * inputs[place]
        activations[unit] = total
    for unit in range(len(weights)):
        activations[unit] = _tanh(activations[unit])


@vector_step
def _descend(inputs: Singles, weights: Singles, slopes: Singles, rate: np.float32) -> None:
    for unit in range(len(weights)):
        step = rate * slopes[unit]
        for place in range(len(inputs)):
            weights[unit, place] -= step * inputs[place]


@vector_step
def _propagate(output_slopes: Singles, weights: Singles, hidden: Singles, slopes: Singles) -> None:
    for unit in range(len(slopes)):
        blame = np.float32(0)
        for label in range(len(weights)):
            blame += output_slopes[label] * weights[label, unit]
        slopes[unit] = blame * (_ONE - hidden[unit] ** 2)


@vector_step
def _decay(weights: Singles, rate: np.float32) -> None:
    """The penalty's step for a whole epoch. The biases are spared."""
    for unit in range(len(weights)):
        for place in range(weights.shape[1] - 1):
            weights[unit, place] /= _ONE + rate


@vector_kernel
def train(
    rows: Singles,
    labels: Codes,
    orders: Codes,
    rates: Floats,
    hidden_weights: Singles,
    output_weights: Singles,
) -> None:
    """Descend ½ Σ (output − target)² + ½ Σ (a feature's weight)², one row at a time, in place.

    The last input of each layer is the constant 1. The target is 1 for the row's class and −1
    for the others.

    Args:
        orders: (epochs, rows), the order in which the rows are shown.
        rates: (epochs, 2), the hidden and the output layer's step size.
    """
    n_hidden, n_classes = len(hidden_weights), len(output_weights)
    hidden, hidden_slopes = np.empty(n_hidden + 1, np.float32), np.empty(n_hidden, np.float32)
    outputs, output_slopes = np.empty(n_classes, np.float32), np.empty(n_classes, np.float32)
    hidden[n_hidden] = 1
    for epoch in range(len(orders)):
        hidden_rate, output_rate = np.float32(rates[epoch, 0]), np.float32(rates[epoch, 1])
        _decay(hidden_weights, hidden_rate)
        for row in orders[epoch]:
            _forward(rows[row], hidden_weights, hidden)
            _forward(hidden, output_weights, outputs)
            for label in range(n_classes):
                target = _ONE if label == labels[row] else -_ONE
                output_slopes[label] = (outputs[label] - target) * (_ONE - outputs[label] ** 2)
            _propagate(output_slopes, output_weights, hidden, hidden_slopes)
            _descend(hidden, output_weights, output_slopes, output_rate)
            _descend(rows[row], hidden_weights, hidden_slopes, hidden_rate)
