"""For each family and setting, a plain estimator that does the same work without sharing any.

It is scikit-learn's own wherever scikit-learn has the method. All expect standardised columns.
"""

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import pleached
from pleached.learners.estimators import EntropyTree, GaussianDiscriminant
from pleached.learners.families.trees import leaf_size
from pleached.trees.binning import DEFAULT_BINS


def plain_estimator(name, setting, n_rows, n_columns, seed=0):
    """The estimator for a training matrix of this shape."""
    trees = {"max_bins": DEFAULT_BINS, "n_jobs": 1, "random_state": seed}
    makers = {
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
