"""Every family that is compared, with the settings that are tried."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from pleached.learners.families.discriminants import fit_discriminant
from pleached.learners.families.naive_bayes import fit_naive_bayes
from pleached.learners.families.neighbours import fit_neighbours, fit_windows
from pleached.learners.families.perceptron import fit_perceptron
from pleached.learners.families.svm import fit_sparse_svm, fit_svm
from pleached.learners.families.trees import (
    fit_boosting,
    fit_entropy_tree,
    fit_forest,
    forest_bytes,
)
from pleached.learners.learner import (
    Fitted,
    Learner,
)
from pleached.runtime.errors import InputError, unknown_name

# Time and memory grow with the square of these rows.
_PAIRWISE_ROWS = 4_000
_TALL_ROWS = 100_000


def _discriminant(name: str, *shrinkages: float, quadratic: bool, diagonal: bool) -> Learner:
    fit = partial(fit_discriminant, quadratic=quadratic, diagonal=diagonal)
    return Learner(name, fit, {"shrinkage": shrinkages}, suits_wide=diagonal)


def _pairwise(name: str, fit: Callable[..., Fitted], **tried: tuple[Any, ...]) -> Learner:
    return Learner(name, fit, tried, max_rows=_PAIRWISE_ROWS, suits_wide=True, memory=_two_matrices)


def _two_matrices(n_rows: int, n_classes: int) -> int:
    """The Gram matrix and one kernel, in single precision."""
    return 2 * 4 * n_rows**2


_COSTS = (0.1, 1.0, 10.0)

LEARNERS = (
    _discriminant("diagonal_lda", 0.5, 0.01, quadratic=False, diagonal=True),
    _discriminant("diagonal_qda", 0.9, 0.5, 0.01, quadratic=True, diagonal=True),
    _discriminant("lda", 0.9, 0.5, 0.1, 0.001, quadratic=False, diagonal=False),
    _discriminant("qda", 0.9, 0.5, 0.1, 0.001, quadratic=True, diagonal=False),
    Learner(
        "naive_bayes",
        fit_naive_bayes,
        {"bins": (2, 4, 8), "smoothing": (1.0, 0.1)},
        takes_codes=True,
    ),
    _pairwise("knn", fit_neighbours, k=(63, 31, 15, 9, 5, 3, 1)),
    _pairwise("parzen", fit_windows, width=(0.8, 0.4, 0.2, 0.1, 0.05)),
    Learner(
        "tree", fit_entropy_tree, {"leaves": (2, 4, 8, 16, 32, 64, 128, 256)}, max_rows=_TALL_ROWS
    ),
    Learner(
        "perceptron",
        fit_perceptron,
        {"hidden_units": (4, 16), "epochs": (10, 30, 100)},
        max_rows=_TALL_ROWS,
    ),
    _pairwise("svm_linear", partial(fit_svm, gaussian=False), C=_COSTS),
    _pairwise("svm_polynomial", partial(fit_svm, gaussian=False), degree=(2, 3), C=(0.1, 1.0)),
    _pairwise("svm_gaussian", partial(fit_svm, gaussian=True), gamma=(0.5, 2.0), C=(1.0, 10.0)),
    Learner("sparse_svm", fit_sparse_svm, {"C": (3.0, 10.0, 30.0, 100.0)}, max_rows=1_000),
    Learner(
        "forest",
        fit_forest,
        {"depth": (4, 8, 32)},
        takes_codes=True,
        max_rows=_TALL_ROWS,
        memory=forest_bytes,
    ),
    Learner("boosting", fit_boosting, {"depth": (2, 5), "rounds": (10, 30, 100)}, takes_codes=True),
)


def find_learners(names: str | Iterable[str] | None) -> tuple[Learner, ...]:
    """The named families, or all of them, in the registry's order."""
    if names is None:
        return LEARNERS
    wanted = [names] if isinstance(names, str) else list(names)
    known = [family.name for family in LEARNERS]
    if not wanted:
        raise InputError("Name at least one model to compare, or leave the choice out for all.")
    for name in wanted:
        if name not in known:
            raise unknown_name("model", name, known)
    return tuple(family for family in LEARNERS if family.name in wanted)
