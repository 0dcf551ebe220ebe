"""The classical classifiers as scikit-learn estimators."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from pleached.dataset.outcome import Categorical
from pleached.learners.families.discriminants import ClassMoments, gaussians
from pleached.learners.families.naive_bayes import NaiveBayes
from pleached.learners.families.neighbours import Pairwise, Windows
from pleached.learners.families.perceptron import LEARNING_RATE, Network, with_constant
from pleached.learners.families.trees import PrunedTree
from pleached.learners.learner import TrainingSet
from pleached.runtime.arrays import Codes, Floats
from pleached.runtime.errors import InputError, require_count
from pleached.trees.categories import Categories

# The square of anything much larger overflows in single precision.
_LARGEST_VALUE = 1e18


class ScoringClassifier(ClassifierMixin, BaseEstimator, ABC):
    """A classifier that gives each class a score: its log-probability, up to a constant."""

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, **self._accepted())
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        self._fit(X, labels)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        best = self._checked_scores(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> Floats:
        return softmax(self._checked_scores(X), axis=1)

    def _checked_scores(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self._scores(self._checked(X))

    def _checked(self, X: Any) -> Floats:
        return validate_data(self, X, reset=False, **self._accepted())

    def _accepted(self) -> dict[str, Any]:
        """How X is checked and converted."""
        finite = "allow-nan" if self.__sklearn_tags__().input_tags.allow_nan else True
        return {"dtype": np.float64, "order": "C", "ensure_all_finite": finite}

    def _require_positive(self, name: str) -> None:
        if not (value := getattr(self, name)) > 0:
            raise InputError(f"{name} must be above 0, not {value}.")

    @abstractmethod
    def _fit(self, X: Floats, labels: Codes) -> None: ...

    @abstractmethod
    def _scores(self, X: Floats) -> Floats:
        """(rows, classes)."""


class GaussianDiscriminant(ScoringClassifier):
    """Fisher's linear discriminant, the quadratic one, and their diagonal variants.

    Args:
        shrinkage: From 0 to 1: how far the covariance moves toward a multiple of the identity.
            Standardise the features first unless it is 0.
        quadratic: Whether each class has its own covariance.
        diagonal: Whether the features are taken to be uncorrelated within a class.
    """

    def __init__(
        self, shrinkage: float = 0.1, *, quadratic: bool = False, diagonal: bool = False
    ) -> None:
        self.shrinkage = shrinkage
        self.quadratic = quadratic
        self.diagonal = diagonal

    def _fit(self, X: Floats, labels: Codes) -> None:
        if not 0 <= self.shrinkage <= 1:
            raise InputError(f"shrinkage must be between 0 and 1, not {self.shrinkage}.")
        # The rule is the same in any unit, and without shrinkage in any unit for each feature. In
        # these no square overflows, and no feature is lost in the rounding of another.
        spans = np.ptp(X, axis=0 if self.shrinkage == 0 else None)
        self.unit_ = np.where(spans > 0, spans, 1.0)
        self.origin_ = X.min(axis=0)
        rows = (X - self.origin_) / self.unit_
        moments = ClassMoments(rows, labels)
        self.gaussians_ = gaussians(
            rows, labels, moments, [self.shrinkage], self.quadratic, self.diagonal
        )

    def _scores(self, X: Floats) -> Floats:
        return self.gaussians_.scores((X - self.origin_) / self.unit_)[0]


class DiscreteNB(ScoringClassifier):
    """Naive Bayes with P(value | class) = (count + a) / (n_c + a · levels).

    Numbers are cut into bins of equal count. A missing value, or a level not seen in training,
    is left out of the product.

    Args:
        n_bins: The most bins that a numeric feature gets.
        smoothing: a, above 0.
        categorical_features: The nominal columns, by name, by number or as a mask. The default
            takes a DataFrame's text and categorical columns.
    """

    def __init__(
        self, n_bins: int = 4, smoothing: float = 1.0, categorical_features: Any = "from_dtype"
    ) -> None:
        self.n_bins = n_bins
        self.smoothing = smoothing
        self.categorical_features = categorical_features

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        self._categories = Categories.find(X, self.categorical_features)
        return super().fit(self._categories.encode(X), y)

    def _checked(self, X: Any) -> Floats:
        if not self._categories.columns:
            return super()._checked(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        return check_array(self._categories.encode(X), **self._accepted())

    def _fit(self, X: Floats, labels: Codes) -> None:
        require_count("n_bins", self.n_bins, 2)
        self._require_positive("smoothing")
        n_levels = np.zeros(X.shape[1], np.intp)
        for column, dtype in self._categories.columns.items():
            n_levels[column] = 0 if dtype.ordered else len(dtype.categories)
        training = TrainingSet(X, n_levels, Categorical("y", labels, tuple(self.classes_)))
        self.tables_ = NaiveBayes.fit(training, self.n_bins, [self.smoothing])

    def _scores(self, X: Floats) -> Floats:
        return self.tables_.scores(X)[0]


class ParzenClassifier(ScoringClassifier):
    """Each class's density is the mean of Gaussians centred on its training rows.

    A class's score is prior · Σ K((x − xᵢ) / h) / (n_c · hᵖ), computed in logs so that a row far
    from all the training rows still gets finite probabilities. Standardise the features first.

    Args:
        width: h, the Gaussians' standard deviation.
    """

    def __init__(self, width: float = 1.0) -> None:
        self.width = width

    def _fit(self, X: Floats, labels: Codes) -> None:
        self._require_positive("width")
        # Distances come from inner products, which lose precision far from the origin.
        self.centre_ = X.mean(axis=0)
        self.windows_ = Windows(
            Pairwise.of(X - self.centre_, labels), np.array([self.width], float)
        )

    def _scores(self, X: Floats) -> Floats:
        return self.windows_.scores(X - self.centre_)[0]


class EntropyTree(ScoringClassifier):
    """A tree grown on entropy and cut back, weakest branch first.

    Args:
        max_leaves: The most leaves that remain.
    """

    def __init__(self, max_leaves: int = 16) -> None:
        self.max_leaves = max_leaves

    def _fit(self, X: Floats, labels: Codes) -> None:
        require_count("max_leaves", self.max_leaves, 1)
        self.tree_ = PrunedTree.fit(X, labels, [self.max_leaves])

    def _scores(self, X: Floats) -> Floats:
        return self.tree_.scores(X)[0]


class SigmoidPerceptron(ScoringClassifier):
    """One hidden layer of tanh units, a tanh output for each class, and targets of ±1.

    The squared error, plus the squares of the features' weights, is minimised one row at a time.
    Standardise the features first.

    Args:
        n_hidden: The number of hidden units.
        n_epochs: How often each training row is shown.
        learning_rate: The first step size, relative to the squared length of a layer's inputs.
        random_state: Seeds the first weights and the order of the rows.
    """

    def __init__(
        self,
        n_hidden: int = 8,
        n_epochs: int = 50,
        learning_rate: float = LEARNING_RATE,
        random_state: int | None = 0,
    ) -> None:
        self.n_hidden = n_hidden
        self.n_epochs = n_epochs
        self.learning_rate = learning_rate
        self.random_state = random_state

    def _fit(self, X: Floats, labels: Codes) -> None:
        require_count("n_hidden", self.n_hidden, 1)
        require_count("n_epochs", self.n_epochs, 1)
        self._require_positive("learning_rate")
        if abs(X).max() > _LARGEST_VALUE:
            raise InputError("X holds enormous values; standardise its columns first.")
        rows = with_constant(X)
        self.network_ = Network(rows, labels, self.n_hidden, self.learning_rate, self.random_state)
        self.network_.train_until(rows, labels, self.n_epochs)

    def _scores(self, X: Floats) -> Floats:
        return self.network_.fitted(X.shape[1]).scores(X)[0]


class BayesRule(ClassifierMixin, BaseEstimator):
    """Picks the class with the largest prior times density. There is nothing to fit.

    Args:
        densities: Each class's distribution, by label: anything with `logpdf`, and with `rvs` if
            `sample` or `error` is used, such as a frozen `scipy.stats.multivariate_normal`.
        priors: Each class's share, by label. The default is equal shares.
    """

    def __init__(
        self, densities: Mapping[Any, Any], priors: Mapping[Any, float] | None = None
    ) -> None:
        self.densities = densities
        self.priors = priors

    @property
    def classes_(self) -> NDArray[Any]:
        return np.array(sorted(self.densities))

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def fit(self, X: Any = None, y: Any = None) -> Self:
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def predict_proba(self, X: Any) -> Floats:
        """A row that no class could have produced gets the priors."""
        X = np.asarray(X, float)
        log_densities = np.column_stack(
            [
                np.reshape(self.densities[label].logpdf(X), (len(X), -1)).sum(axis=1)
                for label in self.classes_
            ]
        )
        log_densities[np.isneginf(log_densities).all(axis=1)] = 0
        return softmax(log_densities + np.log(self._shares()), axis=1)

    def sample(self, n_rows: int, random_state: int | None = 0) -> tuple[Floats, NDArray[Any]]:
        """Rows and their labels, drawn from the densities."""
        rng = np.random.default_rng(random_state)
        counts = rng.multinomial(n_rows, self._shares())
        rows = [
            np.reshape(self.densities[label].rvs(size=count, random_state=rng), (count, -1))
            for label, count in zip(self.classes_, counts, strict=True)
            if count
        ]
        order = rng.permutation(n_rows)
        return np.vstack(rows)[order], np.repeat(self.classes_, counts)[order]

    def error(self, n_rows: int = 100_000, random_state: int | None = 0) -> float:
        """The Bayes error: the mean, over simulated rows, of one minus the largest posterior."""
        rows, _ = self.sample(n_rows, random_state)
        return float(1 - self.predict_proba(rows).max(axis=1).mean())

    def _shares(self) -> Floats:
        priors = dict.fromkeys(self.densities, 1.0) if self.priors is None else self.priors
        if set(priors) != set(self.densities) or min(priors.values()) <= 0:
            raise InputError("Give a prior above 0 for each class that has a density, or none.")
        shares = np.array([priors[label] for label in self.classes_], float)
        return shares / shares.sum()
