"""Support vector machines: one against one with kernels, and the sparse one against the rest.

γ is one over the training rows' mean squared length, scikit-learn's "scale" for centred data.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from pleached.dataset.outcome import positive_classes
from pleached.learners.families.neighbours import Pairwise, pairwise_of
from pleached.learners.kernels import similarities
from pleached.learners.kernels.smo import fit_pairs, tally_pairs
from pleached.learners.learner import (
    Fitted,
    Linear,
    Setting,
    TrainingSet,
    runs_of,
    values_of,
)
from pleached.runtime.arrays import Floats, Singles
from pleached.sparse_svm.path import gather, walk
from pleached.sparse_svm.programme import Programme


@dataclass(frozen=True, eq=False)
class Machines:
    """Machines for several kernels and costs.

    Attributes:
        gammas, degrees: Of each kernel. Degree 0 is the Gaussian.
        weights, intercepts: For each kernel, as `fit_pairs` gives them.
    """

    pairwise: Pairwise
    gammas: tuple[float, ...]
    degrees: tuple[int, ...]
    weights: tuple[Singles, ...]
    intercepts: tuple[Floats, ...]

    def scores(self, rows: Floats) -> Floats:
        blocks = []
        for products, norms in self.pairwise.products(rows):
            matrix, scores = np.empty_like(products), []
            for gamma, degree, weights, intercepts in zip(
                self.gammas, self.degrees, self.weights, self.intercepts, strict=True
            ):
                _apply_kernel(products, norms, self.pairwise, gamma, degree, matrix)
                scores.append(tally_pairs(matrix, self.pairwise.starts, weights, intercepts))
            blocks.append(np.concatenate(scores))
        return np.concatenate(blocks, axis=1)


def fit_svm(training: TrainingSet, settings: Sequence[Setting], *, gaussian: bool) -> Fitted:
    """A Gaussian setting's `gamma` multiplies γ. Any other without a `degree` is linear."""
    pairwise = pairwise_of(training)
    gram, usual = training.once("gram", pairwise.gram), float(1 / (pairwise.norms.mean() or 1.0))
    matrix, fits = training.once("kernel", lambda: np.empty_like(gram)), []
    for shape, own in runs_of(settings, "gamma" if gaussian else "degree"):
        gamma, degree = (shape * usual, 0) if gaussian else (usual, int(shape or 1))
        _apply_kernel(gram, pairwise.norms, pairwise, gamma, degree, matrix)
        costs = np.array(values_of(own, "C"), float)
        fits.append((gamma, degree, *fit_pairs(matrix, pairwise.starts, costs)))
    return Machines(pairwise, *zip(*fits, strict=True))


def _apply_kernel(
    products: Singles, norms: Floats, pairwise: Pairwise, gamma: float, degree: int, out: Singles
) -> None:
    if degree:
        similarities.polynomial(products, gamma, degree, out)
    else:
        similarities.gaussian(products, norms, pairwise.norms, gamma, out)


def fit_sparse_svm(training: TrainingSet, settings: Sequence[Setting]) -> Fitted:
    """A setting's `C` is the cost of the mean hinge loss, so it suits any number of rows."""
    X, labels = training.encoded, training.outcome.values
    Cs, places = np.unique(values_of(settings, "C"), return_inverse=True)
    costs, rules = np.full(len(X), 1 / len(X)), positive_classes(training.outcome.n_outputs)
    first = Programme.build(X, labels == rules[0], costs, n_free=1)
    steps = list(walk([first.relabelled(labels == rule, costs) for rule in rules], Cs))
    used, nonzero, intercepts = gather([*chain(*steps)], X.shape[1])
    weights = np.zeros((len(Cs), len(rules), X.shape[1]))
    weights[:, :, used] = nonzero.reshape(len(Cs), len(rules), len(used))
    return Linear(weights[places], intercepts.reshape(len(Cs), len(rules))[places])
