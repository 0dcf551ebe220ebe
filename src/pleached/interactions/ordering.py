"""Three or more classes that may lie in an order, along which one score moves a sample.

Tested class by class, an effect on such a score is spread too thinly to be seen.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import chdtrc, ndtri

from pleached.dataset.dataset import Dataset, Outcome
from pleached.dataset.labels import match_labels
from pleached.interactions.columns.feature import mid_ranks
from pleached.interactions.columns.features import Features
from pleached.interactions.regression.families import Ordinal
from pleached.interactions.search.confirmation import Confirmation
from pleached.interactions.search.main_effects import entry_p_values
from pleached.runtime.arrays import Floats

_LEVEL = 0.01
_MOST_FEATURES = 20
# Classes named by numbers keep their order if the main effects correlate with it this well.
_AGREEMENT = 0.8


def as_ordered(
    dataset: Dataset, features: Features, known: Sequence[str] = ()
) -> tuple[Dataset, Ordinal] | None:
    """The dataset with each class's place as its outcome, and that outcome's family.

    The order is the `known` one, that of the classes' numbers, or the one that main effects give.
    """
    outcome = dataset.outcome
    present, codes, counts = np.unique(outcome.values, return_inverse=True, return_counts=True)
    labels, shares = [outcome.classes[code] for code in present], counts / len(codes)

    def result(name: str, places: Floats, scores: Floats) -> tuple[Dataset, Ordinal]:
        family = Ordinal.of(codes, places, scores, labels)
        return replace(dataset, outcome=Outcome(name, places[codes])), family

    name = f"the place of {outcome.name}"
    if known:
        if None in (found := match_labels(list(map(str, labels)), known)):
            return None
        places: Floats = np.array(found, np.float64) + 1
        return result(name, places, _normal_scores(places, shares))
    scores = _scores_from_main_effects(features, codes, shares)
    if not any(isinstance(label, str) for label in labels):
        places = np.array(labels, np.float64)
        by_number = _normal_scores(places, shares)
        if scores is None or abs(np.corrcoef(scores[codes], by_number[codes])[0, 1]) > _AGREEMENT:
            return result(outcome.name, places, by_number)
    if scores is None:
        return None
    scores = scores if scores[-1] > scores[0] else -scores
    return result(name, scores.argsort().argsort().astype(np.float64) + 1, scores)


def _normal_scores(places: Floats, shares: Floats) -> Floats:
    order = places.argsort()
    return ndtri(mid_ranks(shares[order]))[order.argsort()]


def _scores_from_main_effects(
    features: Features, codes: np.ndarray, shares: Floats
) -> Floats | None:
    """The classes' first canonical scores on the features that tell them apart, if any do."""
    scaled = ((codes == c) - shares[c] for c in range(len(shares)))
    sums = np.array([np.vecdot(features.curves[:2], features.sums(line)) for line in scaled])
    sums /= np.sqrt(shares * len(codes))[:, None, None]
    sums[..., features.table.is_nominal] = 0  # their levels are in an order that the outcome gave
    p_values = chdtrc(len(shares) - 1, np.square(sums).sum(axis=0)).ravel()
    leading = np.argsort(p_values, kind="stable")[:_MOST_FEATURES]
    if not len(leading := leading[p_values[leading] < _LEVEL / len(p_values)]):
        return None
    direction = np.linalg.svd(sums.reshape(len(shares), -1)[:, leading], full_matrices=False)[0]
    return direction[:, 0] / np.sqrt(shares)


def is_one_score_enough(state: Confirmation) -> bool:
    """Whether no feature moves a class in a way that the fitted score leaves unexplained."""
    family, features = state.model.family, state.problem.features
    assert isinstance(family, Ordinal)
    chances = family.chances(state.model.predictor)
    residuals = (family.codes == np.arange(len(chances))[:, None]) - chances
    variances = (residuals**2 + chances * (1 - chances)) / 2
    p_values = entry_p_values(features, residuals, variances)
    return bool(p_values.min() > _LEVEL / 10 / len(p_values))
