"""Three or more classes that may lie in an order, along which one score moves a sample.

Tested class by class, an effect on such a score is spread too thinly to be seen.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import chdtrc, ndtri

from pleached.constants import ORDER_AGREEMENT
from pleached.dataset.dataset import Dataset
from pleached.dataset.labels import match_labels
from pleached.dataset.outcome import Numeric
from pleached.glm.likelihoods import Ordinal
from pleached.interactions.columns.feature import mid_ranks
from pleached.interactions.columns.features import Features
from pleached.interactions.search.main_effects import entry_p_values
from pleached.interactions.search.state import SearchState
from pleached.runtime.arrays import Floats

_LEVEL = 0.01
_MAX_FEATURES = 20
# Classes are plainly in no order if a second direction among them explains this share of what the
# first does, with this p-value.
_SECOND_DIRECTION, _PLAIN = 0.25, 1e-9


def as_ordered(
    dataset: Dataset, features: Features, known: Sequence[str] = ()
) -> tuple[Dataset, Ordinal] | None:
    """The dataset with each class's place as its outcome, and that outcome's likelihood.

    The order is the `known` one, that of the classes' numbers, or the one that main effects give.
    """
    outcome = dataset.outcome
    present, codes, counts = np.unique(outcome.values, return_inverse=True, return_counts=True)
    labels, shares = [outcome.classes[code] for code in present], counts / len(codes)

    def result(name: str, places: Floats, scores: Floats) -> tuple[Dataset, Ordinal]:
        likelihood = Ordinal.of(codes, places, scores, labels)
        return replace(dataset, outcome=Numeric(name, places[codes])), likelihood

    name = f"the place of {outcome.name}"
    if known:
        if None in (found := match_labels(list(map(str, labels)), known)):
            return None
        places: Floats = np.array(found, np.float64) + 1
        return result(name, places, _normal_scores(places, shares))
    trends = _main_trends(features, codes, shares)
    if _point_many_ways(trends[:, 0]):
        return None
    scores = _scores_from(trends.reshape(len(shares), -1), shares)
    if not any(isinstance(label, str) for label in labels):
        places = np.array(labels, np.float64)
        by_number = _normal_scores(places, shares)
        if (
            scores is None
            or abs(np.corrcoef(scores[codes], by_number[codes])[0, 1]) > ORDER_AGREEMENT
        ):
            return result(outcome.name, places, by_number)
    if scores is None:
        return None
    scores = scores if scores[-1] > scores[0] else -scores
    return result(name, scores.argsort().argsort().astype(np.float64) + 1, scores)


def _normal_scores(places: Floats, shares: Floats) -> Floats:
    order = places.argsort()
    return ndtri(mid_ranks(shares[order]))[order.argsort()]


def _main_trends(features: Features, codes: np.ndarray, shares: Floats) -> Floats:
    """(classes, 2, features): each class's straight and curved trend, in standard errors."""
    scaled = ((codes == c) - shares[c] for c in range(len(shares)))
    sums = np.array([np.vecdot(features.curves[:2], features.sums(line)) for line in scaled])
    sums /= np.sqrt(shares * len(codes))[:, None, None]
    sums[..., features.table.is_nominal] = 0  # their levels are in an order that the outcome gave
    return sums


def _leading(trends: Floats) -> Floats:
    """The strongest columns that tell the classes apart."""
    p_values = chdtrc(len(trends) - 1, np.square(trends).sum(axis=0))
    leading = np.argsort(p_values, kind="stable")[:_MAX_FEATURES]
    return trends[:, leading[p_values[leading] < _LEVEL / len(p_values)]]


def _point_many_ways(trends: Floats) -> bool:
    """This spares a search that `is_one_score_enough` would only discard."""
    if (leading := _leading(trends)).shape[1] < 2:
        return False
    first, *rest = np.linalg.svd(leading, compute_uv=False) ** 2
    df = (len(leading) - 2) * (leading.shape[1] - 1)
    return bool(rest[0] > _SECOND_DIRECTION * first and chdtrc(df, sum(rest)) < _PLAIN)


def _scores_from(trends: Floats, shares: Floats) -> Floats | None:
    """The classes' first canonical scores on the features that tell them apart, if any do."""
    if not (leading := _leading(trends)).size:
        return None
    return np.linalg.svd(leading, full_matrices=False)[0][:, 0] / np.sqrt(shares)


def is_one_score_enough(state: SearchState) -> bool:
    """Whether no feature moves a class in a way that the fitted score leaves unexplained."""
    likelihood, features = state.model.likelihood, state.problem.features
    assert isinstance(likelihood, Ordinal)
    chances = likelihood.chances(state.model.predictor)
    residuals = (likelihood.codes == np.arange(len(chances))[:, None]) - chances
    variances = (residuals**2 + chances * (1 - chances)) / 2
    p_values = entry_p_values(features, residuals, variances)
    return bool(p_values.min() > _LEVEL / 10 / len(p_values))
