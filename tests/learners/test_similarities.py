import numpy as np
import pytest
from scipy.special import logsumexp
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel

from pleached.learners.kernels.similarities import gaussian, log_window_sums, polynomial

ROWS = np.random.default_rng(0).normal(size=(70, 3))
PRODUCTS = np.float32(ROWS @ ROWS.T)


@pytest.mark.parametrize("degree", [1, 2, 3])
def test_the_polynomial_kernel_is_scikit_learns(degree):
    found = np.empty_like(PRODUCTS)
    polynomial(PRODUCTS, 0.3, degree, found)
    assert found == pytest.approx(polynomial_kernel(ROWS, None, degree, 0.3), rel=1e-5, abs=1e-6)


@pytest.mark.parametrize("gamma", [0.01, 1.0, 30.0])
def test_the_gaussian_kernel_is_scikit_learns(gamma):
    found, norms = np.empty_like(PRODUCTS), np.square(ROWS).sum(axis=1)
    gaussian(PRODUCTS, norms, norms, gamma, found)
    assert found == pytest.approx(rbf_kernel(ROWS, gamma=gamma), rel=1e-5 * max(gamma, 1))


def test_window_sums_keep_their_precision_however_far_a_class_is():
    distances = np.random.default_rng(0).exponential(size=(5, 90))
    distances[:, 40:] += 1e6
    starts, widths = np.array([0, 40, 90]), np.array([0.01, 0.3, 5])
    nearest = np.minimum.reduceat(distances, starts[:-1], axis=1)
    exponents = np.split(-distances / 2 / widths[:, None, None] ** 2, [40], axis=2)
    expected = np.stack([logsumexp(each, axis=2) for each in exponents], axis=2)
    assert log_window_sums(distances, nearest, starts, widths) == pytest.approx(expected, abs=1e-5)
