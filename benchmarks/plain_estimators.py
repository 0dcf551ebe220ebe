"""For each family and setting, a plain estimator that does the same work without sharing any.

It is scikit-learn's own wherever scikit-learn has the method. All expect standardised columns.
"""

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import ElasticNet, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer
from sklearn.svm import SVC

import pleached
from pleached.learners.estimators import EntropyTree, GaussianDiscriminant
from pleached.learners.families.kernel_ridge import N_LANDMARKS
from pleached.learners.families.trees import REGRESSION_LEAF, leaf_size
from pleached.trees.binning import DEFAULT_BINS


class AtShare(BaseEstimator):
    """The elastic net at a share of the penalty at which the first feature enters."""

    def __init__(self, share, ridge_ratio, is_numeric=False):
        self.share, self.ridge_ratio, self.is_numeric = share, ridge_ratio, is_numeric

    def fit(self, X, y):
        l1 = self.share * np.abs(X.T @ (y - y.mean())).max()
        total = l1 * (1 + self.ridge_ratio / (y.std() if self.is_numeric else 1))
        if self.is_numeric:
            model = ElasticNet(total / len(y), l1_ratio=l1 / total, tol=1e-3)
        else:
            solver = "saga" if self.ridge_ratio else "liblinear"
            model = LogisticRegression(C=1 / total, l1_ratio=l1 / total, solver=solver, tol=0.01)
        self.model_ = model.fit(X, y)
        return self

    def predict(self, X):
        return self.model_.predict(X)


def _with_splines(model):
    """The family `interactions` without its search, which the peer is spared."""
    return make_pipeline(SplineTransformer(7, 1, knots="quantile"), model)


def plain_regressor(name, setting, n_rows, n_columns, seed=0):
    trees = {"max_bins": DEFAULT_BINS, "n_jobs": 1, "random_state": seed}
    leaves = {"min_samples_leaf": REGRESSION_LEAF}
    makers = {
        "ridge": lambda penalty: Ridge(penalty),
        "lasso": lambda penalty: AtShare(penalty, 0.0, is_numeric=True),
        "elastic_net": lambda penalty: AtShare(penalty, 1.0, is_numeric=True),
        "knn": lambda k: KNeighborsRegressor(k),
        "kernel_ridge": lambda gamma, penalty: make_pipeline(
            Nystroem(
                gamma=gamma / n_columns, n_components=min(N_LANDMARKS, n_rows), random_state=seed
            ),
            Ridge(penalty),
        ),
        "tree": lambda depth: pleached.ConservativeTreeRegressor(
            max_depth=depth, **leaves, **trees
        ),
        "forest": lambda depth: pleached.ConservativeForestRegressor(
            max_depth=depth, max_features=1 / 3, **leaves, **trees
        ),
        "boosting": lambda depth, rounds: pleached.ConservativeBoostingRegressor(
            rounds, max_depth=depth, min_samples_leaf=leaf_size(n_rows), **trees
        ),
        "interactions": lambda penalty: _with_splines(Ridge(penalty)),
    }
    return makers[name](**setting)


def plain_estimator(name, setting, n_rows, n_columns, seed=0):
    """The estimator for a training matrix of this shape."""
    trees = {"max_bins": DEFAULT_BINS, "n_jobs": 1, "random_state": seed}
    makers = {
        "logistic": lambda: LogisticRegression(C=50),
        "ridge": lambda penalty: LogisticRegression(C=1 / penalty),
        "lasso": lambda penalty: AtShare(penalty, 0.0),
        "elastic_net": lambda penalty: AtShare(penalty, 1.0),
        "interactions": lambda penalty: _with_splines(LogisticRegression(C=1 / penalty)),
        "diagonal_lda": lambda shrinkage: GaussianDiscriminant(shrinkage, diagonal=True),
        "diagonal_qda": lambda shrinkage: GaussianDiscriminant(
            shrinkage, quadratic=True, diagonal=True
        ),
        "lda": lambda shrinkage: LinearDiscriminantAnalysis("lsqr", shrinkage),
        "qda": lambda shrinkage: GaussianDiscriminant(shrinkage, quadratic=True),
        "naive_bayes": lambda bins, smoothing: pleached.DiscreteNB(bins, smoothing),
        "knn": lambda k: KNeighborsClassifier(k),
        "parzen": lambda width: pleached.ParzenClassifier(width * np.sqrt(n_columns)),
        "tree": lambda leaves: EntropyTree(leaves),
        "perceptron": lambda hidden_units, epochs: pleached.SigmoidPerceptron(
            hidden_units, epochs, random_state=seed
        ),
        "svm_linear": lambda C: SVC(kernel="linear", C=C / n_columns),
        "svm_polynomial": lambda degree, C: SVC(kernel="poly", degree=degree, coef0=1, C=C),
        "svm_gaussian": lambda gamma, C: SVC(gamma=gamma / n_columns, C=C),
        "sparse_svm": lambda C: pleached.SparseSVC(C / n_rows, penalize_bias=False),
        "forest": lambda depth: pleached.ConservativeForestClassifier(max_depth=depth, **trees),
        "boosting": lambda depth, rounds: pleached.ConservativeBoostingClassifier(
            rounds, max_depth=depth, min_samples_leaf=leaf_size(n_rows), **trees
        ),
    }
    return makers[name](**setting)
