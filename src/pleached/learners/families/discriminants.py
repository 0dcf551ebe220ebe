"""Gaussian discriminants, regularised so that they work with more features than rows.

A covariance S is replaced by (1 − s)·S + s·m·I, where m is the mean variance and s the shrinkage.
One eigendecomposition, of the smaller of the two Gram matrices, serves every s.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pleached.learners.learner import (
    Fitted,
    Linear,
    Setting,
    TrainingSet,
    log_priors,
    values_of,
)
from pleached.runtime.arrays import Codes, Floats

# Keeps a singular covariance invertible when no shrinkage is asked for.
_MIN_SHRINKAGE = 1e-9
# A variance this small beside the one that it is compared with is none at all.
_NEGLIGIBLE = 1e-12


@dataclass(frozen=True, eq=False)
class Covariance:
    """S = loadings · loadingsᵀ, or the diagonal matrix of `variances` if there are no loadings.

    Attributes:
        variances: The variance along each principal axis, or of each feature.
        loadings: (features, axes): the axes, each as long as its standard deviation.
        mean_variance: m.
    """

    variances: Floats
    loadings: Floats | None
    mean_variance: float

    def solve(self, rows: Floats, shrinkages: Floats) -> Floats:
        """(shrinkages, rows, features): each row times the inverse of the shrunk covariance."""
        shrunk, ridge = self._shrunk(shrinkages)
        if self.loadings is None:
            return rows / shrunk[:, None]
        along_axes = (rows @ self.loadings) * ((1 - shrinkages[:, None]) / shrunk)[:, None]
        return (rows - along_axes @ self.loadings.T) / ridge[:, None]

    def log_density(self, rows: Floats, shrinkages: Floats) -> Floats:
        """(shrinkages, rows): the Gaussian log-density of centred rows, up to a constant."""
        shrunk, ridge = self._shrunk(shrinkages)
        if self.loadings is None:
            distances = (1 / shrunk) @ np.square(rows).T
        else:
            explained = ((1 - shrinkages[:, None]) / shrunk) @ np.square(rows @ self.loadings).T
            distances = (np.einsum("ij,ij->i", rows, rows) - explained) / ridge
        n_flat_axes = rows.shape[1] - len(self.variances)
        log_determinant = np.log(shrunk).sum(axis=1, keepdims=True) + n_flat_axes * np.log(ridge)
        return -0.5 * (distances + log_determinant)

    def _shrunk(self, shrinkages: Floats) -> tuple[Floats, Floats]:
        ridge = shrinkages[:, None] * self.mean_variance
        return (1 - shrinkages[:, None]) * self.variances + ridge, ridge


def _diagonal(variances: Floats, otherwise: float) -> Covariance:
    """`otherwise` is the mean variance to use if the rows do not vary."""
    mean = float(variances.mean())
    return Covariance(variances, None, mean if mean > _NEGLIGIBLE * otherwise else otherwise)


def _full(residuals: Floats, diagonal: Covariance) -> Covariance:
    n_rows, n_features = residuals.shape
    is_wide = n_rows < n_features
    gram = residuals @ residuals.T if is_wide else residuals.T @ residuals
    variances, axes = np.linalg.eigh(gram / n_rows)
    variances = np.maximum(variances, 0)
    loadings = residuals.T @ axes / np.sqrt(n_rows) if is_wide else axes * np.sqrt(variances)
    return Covariance(variances, loadings, diagonal.mean_variance)


class ClassMoments:
    """What all four discriminants start from: means, and own and pooled diagonal covariances."""

    def __init__(self, X: Floats, labels: Codes) -> None:
        sizes = np.bincount(labels)
        averages = (labels == np.arange(len(sizes))[:, None]) / sizes[:, None]
        self.log_priors = log_priors(labels)
        self.means = averages @ X
        variances = averages @ np.square(X - self.means[labels])
        between = float(self.means.var(axis=0).mean()) or 1.0
        self.pooled = _diagonal(sizes @ variances / len(labels), between)
        self.own = [_diagonal(each, self.pooled.mean_variance) for each in variances]


@dataclass(frozen=True, eq=False)
class Quadratic:
    """A Gaussian for each class, at each of several shrinkages."""

    log_priors: Floats
    means: Floats
    covariances: tuple[Covariance, ...]
    shrinkages: Floats

    def scores(self, rows: Floats) -> Floats:
        densities = [
            covariance.log_density(rows - mean, self.shrinkages)
            for mean, covariance in zip(self.means, self.covariances, strict=True)
        ]
        return np.stack(densities, axis=-1) + self.log_priors


def fit_discriminant(
    training: TrainingSet, settings: Sequence[Setting], *, quadratic: bool, diagonal: bool
) -> Fitted:
    X, labels = training.encoded, training.outcome.values
    moments = training.once("moments", lambda: ClassMoments(X, labels))
    return gaussians(X, labels, moments, values_of(settings, "shrinkage"), quadratic, diagonal)


def gaussians(
    X: Floats,
    labels: Codes,
    moments: ClassMoments,
    shrinkages: Sequence[float],
    quadratic: bool,
    diagonal: bool,
) -> Fitted:
    """One Gaussian for each class, with one covariance for all or one each."""
    means, shares = moments.means, np.maximum(shrinkages, _MIN_SHRINKAGE)
    if quadratic:
        covariances = tuple(
            own if diagonal else _full(X[labels == label] - means[label], own)
            for label, own in enumerate(moments.own)
        )
        return Quadratic(moments.log_priors, means, covariances, shares)
    pooled = moments.pooled if diagonal else _full(X - means[labels], moments.pooled)
    weights = pooled.solve(means - means.mean(axis=0), shares)
    return Linear(weights, moments.log_priors - (weights * (means + means.mean(axis=0))).sum(2) / 2)
