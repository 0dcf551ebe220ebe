"""Every family that is compared, with the settings that are tried."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from pleached.dataset.outcome import Numeric, Outcome, Survival
from pleached.learners.families.discriminants import fit_discriminant
from pleached.learners.families.kernel_ridge import N_LANDMARKS, fit_kernel_ridge
from pleached.learners.families.linear import (
    LASSO_PENALTIES,
    RIDGE_PENALTIES,
    fit_additive,
    fit_cox,
    fit_elastic_net,
    fit_ridge,
    fit_unpenalised,
)
from pleached.learners.families.naive_bayes import fit_naive_bayes
from pleached.learners.families.neighbours import fit_neighbour_means, fit_neighbours, fit_windows
from pleached.learners.families.perceptron import fit_perceptron
from pleached.learners.families.svm import fit_sparse_svm, fit_svm
from pleached.learners.families.trees import (
    fit_boosting,
    fit_entropy_tree,
    fit_forest,
    fit_regression_tree,
    forest_bytes,
)
from pleached.learners.learner import (
    Fitted,
    Learner,
)
from pleached.runtime.errors import InputError, NotApplicableError, listed, unknown_name

# Time and memory grow with the square of these rows.
_PAIRWISE_ROWS = 4_000
_TALL_ROWS = 100_000


def _discriminant(name: str, *shrinkages: float, quadratic: bool, diagonal: bool) -> Learner:
    fit = partial(fit_discriminant, quadratic=quadratic, diagonal=diagonal)
    return Learner(name, fit, {"shrinkage": shrinkages}, suits_wide=diagonal)


def _pairwise(name: str, fit: Callable[..., Fitted], **tried: tuple[Any, ...]) -> Learner:
    return Learner(
        name,
        fit,
        tried,
        max_rows=_PAIRWISE_ROWS,
        suits_wide=True,
        memory=_two_matrices,
        rows_held=_PAIRWISE_ROWS,
    )


def _two_matrices(n_rows: int, n_classes: int) -> int:
    """The Gram matrix and one kernel, in single precision."""
    return 2 * 4 * n_rows**2


_COSTS = (0.1, 1.0, 10.0)

_KS = (63, 31, 15, 9, 5, 3, 1)

CLASSICAL = (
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
    _pairwise("knn", fit_neighbours, k=_KS),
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


def _for_numbers(
    name: str, fit: Callable[..., Fitted], tried: dict[str, Any], **more: Any
) -> Learner:
    return Learner(name, fit, tried, Numeric, **more)


def _linear(
    name: str, fit: Callable[..., Fitted], penalties: tuple[float, ...], **more: Any
) -> Learner:
    return Learner(name, fit, {"penalty": penalties}, Outcome, max_rows=_TALL_ROWS, **more)


_WIDEST, _NARROWEST = (-1, None), (None, 1)

COVARIATES = _linear("covariates", fit_ridge, RIDGE_PENALTIES)

LEARNERS = (
    Learner("logistic", fit_unpenalised, {}, max_rows=_TALL_ROWS, feature_counts=_NARROWEST),
    Learner("cox", fit_cox, {}, Survival, max_rows=_TALL_ROWS, feature_counts=_NARROWEST),
    _linear("ridge", fit_ridge, RIDGE_PENALTIES, suits_wide=True),
    *(
        _linear(
            name,
            partial(fit_elastic_net, ridge_ratio=ratio),
            LASSO_PENALTIES,
            suits_wide=True,
            feature_counts=_WIDEST,
        )
        for name, ratio in (("lasso", 0.0), ("elastic_net", 1.0))
    ),
    *CLASSICAL,
    _for_numbers(
        "knn",
        fit_neighbour_means,
        {"k": _KS},
        rows_held=_PAIRWISE_ROWS,
        max_rows=_PAIRWISE_ROWS,
        suits_wide=True,
    ),
    _for_numbers(
        "kernel_ridge",
        fit_kernel_ridge,
        {"gamma": (0.1, 0.5, 2.0), "penalty": (1.0, 0.1, 0.01)},
        rows_held=N_LANDMARKS,
        max_rows=20_000,
        suits_wide=True,
    ),
    _for_numbers(
        "tree",
        fit_regression_tree,
        {"depth": (1, 2, 3, 4, 6, 8, 12)},
        takes_codes=True,
        max_rows=_TALL_ROWS,
    ),
    Learner(
        "forest",
        fit_forest,
        {"depth": (4, 8, 32)},
        Numeric | Survival,
        takes_codes=True,
        max_rows=_TALL_ROWS,
        memory=forest_bytes,
    ),
    _for_numbers(
        "boosting", fit_boosting, {"depth": (2, 5), "rounds": (10, 30, 100, 300)}, takes_codes=True
    ),
    Learner(
        "boosting",
        fit_boosting,
        {"depth": (1, 3), "rounds": (10, 30, 100)},
        Survival,
        takes_codes=True,
    ),
    Learner(
        "interactions",
        fit_additive,
        {"penalty": RIDGE_PENALTIES[1:-1]},
        Outcome,
        max_rows=20_000,
        feature_counts=(None, 2),
        uses_groups=True,
    ),
)


def find_learners(
    names: str | Iterable[str] | None, outcome: Outcome | None = None
) -> tuple[Learner, ...]:
    """The named families, or all, in the registry's order; of those that take `outcome`."""
    able = [each for each in LEARNERS if outcome is None or isinstance(outcome, each.outcome)]
    if names is None:
        return tuple(able)
    wanted, known = [names] if isinstance(names, str) else list(names), [each.name for each in able]
    if not wanted:
        raise InputError("Name at least one model to compare, or leave the choice out for all.")
    for name in wanted:
        if outcome and name not in known and any(name == each.name for each in LEARNERS):
            raise NotApplicableError(
                f"The model '{name}' does not suit the outcome '{outcome.name}', which is read for "
                f"{outcome.task}; choose from {listed(known, len(known))}, or change --task."
            )
        if name not in known:
            raise unknown_name("model", name, dict.fromkeys(known))
    return tuple(each for each in able if each.name in wanted)
