"""The sparse support vector machine as a family: one path for each rule serves every C."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from pleached.resampling.fold import Fold, Setting, empty_scores, knob
from pleached.runtime.arrays import Floats
from pleached.sparse_svm.path import gather, positive_classes, walk
from pleached.sparse_svm.programme import Programme


def sparse_svm_scores(fold: Fold, settings: Sequence[Setting]) -> Floats:
    """A setting's `C` is the cost of the mean hinge loss, so it suits any number of rows."""
    (train, test), labels = fold.encoded, fold.labels
    Cs, places = np.unique(knob(settings, "C"), return_inverse=True)
    costs, rules = np.full(len(labels), 1 / len(labels)), positive_classes(fold.n_classes)
    first = Programme.build(train, labels == rules[0], costs, n_free=1)
    steps = list(walk([first.relabelled(labels == rule, costs) for rule in rules], Cs))
    used, weights, intercepts = gather([*chain(*steps)], train.shape[1])
    margins = (test[:, used] @ weights.T + intercepts).reshape(len(test), len(Cs), len(rules))
    scores = empty_scores(fold, settings)
    scores[:, :, 0] = 0  # two classes have one rule, the second's
    scores[:, :, rules] = margins.transpose(1, 0, 2)[places]
    return scores
