"""The small aggregates that the signature's plots are drawn from."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from pleached.dataset.dataset import Dataset
from pleached.signature.description import leading_terms, term_name
from pleached.signature.fitting import BASELINE, RulePath
from pleached.signature.problem import Problem, take_terms
from pleached.signature.selection import Choice

_MAX_FEATURES = 30
_MAX_SAMPLES = 120


def path_figure(problem: Problem, choice: Choice, is_found: bool) -> dict[str, Any]:
    """Size, inner error and the leading weights at each C, from the last empty rule on."""
    path, sizes = choice.path, choice.path.sizes()
    start = max(int(np.argmax(sizes > 0)) - 1, BASELINE + 1)
    chosen = leading_terms(path, choice.step)
    later = leading_terms(path, path.last_step)
    shown = [*chosen.items(), *(item for item in later.items() if item[0] not in chosen)]
    return {
        "C": path.Cs[start:],
        "n_features": sizes[start:],
        "inner_error": choice.errors[start:].round(4),
        "chosen": choice.step - start if is_found else None,
        "lines": [
            {
                "name": term_name(problem, path, term),
                "in_signature": is_found and feature in chosen,
                "weights": path.weights[start:, rule, term].round(4),
            }
            for feature, (rule, term) in shown[:_MAX_FEATURES]
        ],
    }


def stability_figure(
    problem: Problem, resampled: Sequence[set[int]], signature: Sequence[int]
) -> list[dict[str, Any]]:
    """The features that resamples choose most often, whether in the signature or not."""
    counts = Counter(feature for chosen in resampled for feature in sorted(chosen))
    return [
        {
            "name": str(problem.table.names[feature]),
            "stability": count / len(resampled),
            "in_signature": feature in signature,
        }
        for feature, count in counts.most_common(_MAX_FEATURES)
    ]


def heat_map_figure(
    dataset: Dataset, problem: Problem, path: RulePath, step: int, rng: np.random.Generator
) -> dict[str, Any]:
    """Standardised values, (features, samples). Samples go by class and then by score."""
    rows = problem.thin(np.arange(len(problem.labels)), _MAX_SAMPLES, rng)
    scores, labels = path.scores(problem.apply(path.terms, rows), step), problem.labels[rows]
    own_scores = scores[:, 0] if problem.n_classes == 2 else scores[np.arange(len(rows)), labels]
    rows = rows[np.lexsort((own_scores, labels))]
    leading = list(leading_terms(path, step).values())[:_MAX_FEATURES]
    leading.sort(key=lambda place: (place[0], path.weights[step][place] > 0))
    terms = np.array([term for _, term in leading])
    names = dataset.sample_names
    return {
        "features": [term_name(problem, path, term) for term in terms],
        "samples": (rows + 1 if names is None else names[rows]).astype(str),
        "class_codes": problem.labels[rows],
        "values": problem.apply(take_terms(path.terms, terms), rows).T.round(2),
    }
