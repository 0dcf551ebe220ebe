"""Support vector machines, one against one, with every kernel made from one Gram matrix.

γ is one over the training rows' mean squared length, scikit-learn's "scale" for centred data.
"""

from collections.abc import Sequence

import numpy as np

from pleached.learners.kernels import similarities
from pleached.learners.kernels.smo import fit_pairs, tally_pairs
from pleached.learners.pairwise import pairwise_of
from pleached.resampling.fold import Fold, Setting, by_knob, empty_scores
from pleached.runtime.arrays import Floats, Singles


def svm_scores(fold: Fold, settings: Sequence[Setting], *, gaussian: bool) -> Floats:
    """A Gaussian setting's `gamma` multiplies γ. Any other without a `degree` is linear."""
    pairwise, gram = pairwise_of(fold), fold.once("gram", pairwise_of(fold).gram)
    gamma = 1 / (pairwise.norms.mean() or 1.0)

    def kernel(shape: float | None, products: Singles, norms: Floats, out: Singles) -> None:
        if gaussian:
            similarities.gaussian(products, norms, pairwise.norms, (shape or 1) * gamma, out)
        else:
            similarities.polynomial(products, gamma, int(shape or 1), out)

    places_by_shape, machines = by_knob(settings, "gamma" if gaussian else "degree"), {}
    matrix = fold.once("kernel", lambda: np.empty_like(gram))
    for shape, places in places_by_shape.items():
        costs = np.array([settings[place]["C"] for place in places], float)
        kernel(shape, gram, pairwise.norms, matrix)
        machines[shape] = fit_pairs(matrix, pairwise.starts, costs)

    scores = empty_scores(fold, settings)
    for rows, products in pairwise.products():
        block = np.empty_like(products)
        for shape, places in places_by_shape.items():
            kernel(shape, products, pairwise.test_norms[rows], block)
            scores[places, rows] = tally_pairs(block, pairwise.starts, *machines[shape])
    return scores
