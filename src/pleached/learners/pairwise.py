"""Inner products and distances between rows, for neighbours, Parzen windows and SVMs alike."""

from collections.abc import Iterator

import numpy as np

from pleached.learners.kernels.neighbours import to_squared_distances
from pleached.resampling.fold import Fold
from pleached.runtime.arrays import Codes, Floats, Singles

# A block should stay in the cache, yet have rows enough for BLAS to be quick.
_BLOCK_CELLS = 2**18
_MIN_ROWS_PER_BLOCK = 128


class Pairwise:
    """Training rows, sorted by class, against each other and against the test rows.

    Products are in the single precision that libsvm keeps too. Distances are in double, so that
    rows which are equally far can be known as such.

    Attributes:
        starts: Class c has the training rows `starts[c]` up to `starts[c + 1]`.
        norms: The training rows' squared lengths.
        test_norms: The test rows'.
    """

    def __init__(self, train: Floats, test: Floats, labels: Codes) -> None:
        self._train, self._test = train[np.argsort(labels, kind="stable")], test
        self.starts = np.concatenate([[0], np.bincount(labels).cumsum()])
        self.norms = np.einsum("ij,ij->i", self._train, self._train)
        self.test_norms = np.einsum("ij,ij->i", test, test)
        step = max(_MIN_ROWS_PER_BLOCK, _BLOCK_CELLS // len(train))
        self._blocks = [slice(start, start + step) for start in range(0, len(test), step)]

    def gram(self) -> Singles:
        """The training rows' products with each other."""
        train = self._train.astype(np.float32)
        # A copy, since NumPy's path for a matrix times its own transpose mirrors it slowly.
        return train @ train.copy().T

    def products(self) -> Iterator[tuple[slice, Singles]]:
        """Each block of test rows, and its products with the training rows."""
        train = self._train.astype(np.float32)
        for rows in self._blocks:
            yield rows, self._test[rows].astype(np.float32) @ train.T

    def distances(self) -> Iterator[Floats]:
        """Each block's squared distances to the training rows."""
        for rows in self._blocks:
            block = self._test[rows] @ self._train.T
            to_squared_distances(block, self.test_norms[rows], self.norms)
            yield block


def pairwise_of(fold: Fold) -> Pairwise:
    return fold.once("pairwise", lambda: Pairwise(*fold.encoded, fold.labels))
