"""The sparse support vector machine as scikit-learn classifiers and feature selectors."""

from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.model_selection import check_cv
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from pleached.dataset.outcome import positive_classes
from pleached.runtime.arrays import Codes, Floats
from pleached.runtime.errors import InputError
from pleached.runtime.run import run_each
from pleached.sparse_svm.path import (
    ClassWeight,
    SparsePath,
    decide,
    sample_costs,
    sparse_svc_path,
)


class _SparseClassifier(ClassifierMixin, SelectorMixin, BaseEstimator):
    """What the two estimators share: one linear rule for two classes, or one for each of more."""

    penalize_bias: bool
    class_weight: ClassWeight

    def decision_function(self, X: ArrayLike) -> Floats:
        """(n_samples,), positive for `classes_[1]`; or (n_samples, n_classes) for more classes."""
        scores = self._scores(X)
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        codes = decide(self._scores(X))
        return self.classes_[codes]

    def _scores(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return validate_data(self, X, reset=False) @ self.coef_.T + self.intercept_

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return np.asarray(self.coef_.any(axis=0))

    def _read(self, X: ArrayLike, y: ArrayLike) -> tuple[NDArray[np.floating], Codes]:
        matrix, labels = validate_data(self, X, y, dtype=[np.float64, np.float32])
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("y holds only one class, so there is nothing to separate.")
        return matrix, codes

    def _fit_at(self, X: NDArray[np.floating], codes: Codes, costs: Floats, C: float) -> Self:
        paths = _paths(X, codes, costs, [C], self.penalize_bias)
        self.coef_ = np.concatenate([path.coefs for path in paths])
        self.intercept_ = np.concatenate([path.intercepts for path in paths])
        self.duality_gap_ = max(path.duality_gaps[0] for path in paths)
        return self


class SparseSVC(_SparseClassifier):
    """Minimises ‖w‖₁ + |b| + C·Σ hinge loss exactly; one class against the rest for more than two.

    X is used as it is, so standardise it first if its columns differ in units.

    Args:
        C: The cost of the loss. A small C gives few features or none; infinity, the hard margin.
        penalize_bias: Whether |b| is part of the objective, as published.
        class_weight: `"balanced"`, or each label's weight in the loss.

    Attributes:
        coef_: (1, n_features), or (n_classes, n_features) for more than two classes.
        intercept_: (1,) or (n_classes,).
        duality_gap_: The most by which an objective could be lowered, as a share of it.
    """

    def __init__(
        self, C: float = 1.0, *, penalize_bias: bool = True, class_weight: ClassWeight = None
    ) -> None:
        self.C = C
        self.penalize_bias = penalize_bias
        self.class_weight = class_weight

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        matrix, codes = self._read(X, y)
        costs = sample_costs(self.classes_, codes, self.class_weight, sample_weight)
        return self._fit_at(matrix, codes, costs, self.C)


class SparseSVCCV(_SparseClassifier):
    """A `SparseSVC` with the smallest C whose cross-validated error is as good as the best.

    "As good" is within one standard error. Each fold's path gives every C in one run.

    Args:
        Cs: The values to try, or how many to spread between the empty rule and a very long one.
        cv: A number of stratified folds, or any scikit-learn splitter.
        penalize_bias: Whether |b| is part of the objective, as published.
        class_weight: `"balanced"`, or each label's weight in the loss and in the error.
        n_jobs: How many folds run at once; `None` is every core.

    Attributes:
        C_: The chosen value. `coef_` and `intercept_` are as in `SparseSVC`.
        Cs_: The values tried, ascending.
        cv_errors_: (n_splits, n_Cs)
    """

    def __init__(
        self,
        Cs: int | ArrayLike = 30,
        *,
        cv: Any = 5,
        penalize_bias: bool = True,
        class_weight: ClassWeight = None,
        n_jobs: int | None = None,
    ) -> None:
        self.Cs = Cs
        self.cv = cv
        self.penalize_bias = penalize_bias
        self.class_weight = class_weight
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """`groups` goes to the splitter."""
        matrix, codes = self._read(X, y)
        costs = sample_costs(self.classes_, codes, self.class_weight)
        if isinstance(self.Cs, Integral):
            # Below about this C, no feature can lower the loss by as much as its penalty.
            smallest = 1 / (costs.sum() * (matrix.std(axis=0).max() or 1.0))
            self.Cs_ = smallest * np.geomspace(1, 1_000, max(int(self.Cs), 0))
        else:
            self.Cs_ = np.unique(np.asarray(self.Cs, dtype=np.float64))
        splits = check_cv(self.cv, codes, classifier=True).split(matrix, codes, groups)
        test = partial(_split_errors, matrix, codes, costs, self.Cs_, self.penalize_bias)
        self.cv_errors_ = np.array(list(run_each(test, splits, self.n_jobs)))
        means = self.cv_errors_.mean(axis=0)
        at_best = self.cv_errors_[:, means.argmin()]
        standard_error = at_best.std() / np.sqrt(max(len(at_best) - 1, 1))
        self.C_ = float(self.Cs_[np.argmax(means <= means.min() + standard_error)])
        return self._fit_at(matrix, codes, costs, self.C_)


def _paths(
    X: NDArray[np.floating],
    codes: Codes,
    costs: Floats,
    Cs: ArrayLike,
    penalize_bias: bool,
) -> list[SparsePath]:
    return [
        sparse_svc_path(X, codes == code, Cs, penalize_bias=penalize_bias, sample_weight=costs)
        for code in positive_classes(codes.max() + 1)
    ]


def _split_errors(
    X: NDArray[np.floating],
    codes: Codes,
    costs: Floats,
    Cs: Floats,
    penalize_bias: bool,
    split: tuple[Codes, Codes],
) -> Floats:
    """The error on the split's test rows at each C. Its training rows may lack a class."""
    train, test = split
    present, train_codes = np.unique(codes[train], return_inverse=True)
    guesses = np.zeros((len(test), len(Cs)), np.intp)
    if len(present) > 1:
        paths = _paths(X[train], train_codes, costs[train], Cs, penalize_bias)
        guesses = decide(np.stack([path.decision_function(X[test]) for path in paths], axis=-1))
    return np.average(present[guesses] != codes[test, None], axis=0, weights=costs[test])
