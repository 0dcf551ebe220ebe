"""Features that could take a chosen feature's place in the rule."""

from functools import partial
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from pleached.constants import STAND_IN_CORRELATION
from pleached.resampling.encoding import Encoder
from pleached.runtime.arrays import Codes, Floats
from pleached.runtime.run import run_each
from pleached.signature.fitting import RulePath, SignatureStudy, take_terms

_MAX_TRIED = 20
MAX_STAND_INS = 5


class Swap(NamedTuple):
    """One feature in another's place, and the error that this adds on the fitted rows."""

    feature: int
    correlation: float
    added_error: float


class _Candidate(NamedTuple):
    term: int
    correlation: float
    column: Encoder


def find_stand_ins(
    study: SignatureStudy,
    path: RulePath,
    step: int,
    rows: Codes,
    tolerance: float,
    n_jobs: int | None,
) -> dict[int, list[Swap]]:
    """For each chosen feature, the others that go with it and add at most `tolerance` in its place.

    A stand-in takes over the feature's standardised weight, with the sign of their correlation.
    Nothing is refitted, so the test is a strict one.
    """
    encoded, signature = study.apply(path.terms, rows), path.features(step)
    terms = np.flatnonzero(path.weights[step].any(axis=0) & path.is_feature)
    search = partial(_correlated, study, rows, terms, _unit(encoded[:, terms]), signature)
    candidates = [each for found in run_each(search, study.blocks(), n_jobs) for each in found]
    candidates.sort(key=lambda candidate: -abs(candidate.correlation))

    outcome, scores = study.outcome.take_rows(rows), path.scores(encoded, step)
    own_error = study.metric.losses(outcome, study.as_outputs(scores)).mean()
    swaps: dict[int, dict[int, Swap]] = {int(feature): {} for feature in signature}
    n_tried = dict.fromkeys(swaps, 0)
    for term, correlation, column in candidates:
        replaced, feature = int(path.terms.source[term]), int(column.source[0])
        if n_tried[replaced] == _MAX_TRIED:
            continue
        n_tried[replaced] += 1
        original = encoded[:, [term]]
        length = np.copysign(np.linalg.norm(original), correlation)
        change = length * _unit(study.apply(column, rows)) - original
        swapped = scores + change * path.weights[step, :, term]
        added_error = float(
            study.metric.losses(outcome, study.as_outputs(swapped)).mean() - own_error
        )
        if added_error <= tolerance:
            swaps[replaced].setdefault(feature, Swap(feature, correlation, added_error))
    return {feature: list(found.values())[:MAX_STAND_INS] for feature, found in swaps.items()}


def _correlated(
    study: SignatureStudy,
    rows: Codes,
    terms: Codes,
    unit_terms: Floats,
    signature: Codes,
    block: Codes,
) -> list[_Candidate]:
    """The block's columns, outside the signature, that go most closely with each term."""
    encoder, encoded = study.encode(rows, block)
    correlations = np.clip(unit_terms.T @ _unit(encoded), -1, 1)
    correlations[:, np.isin(encoder.source, signature)] = 0
    least = _least_correlation(len(rows), study.n_features)
    return [
        _Candidate(term, float(row[column]), take_terms(encoder, np.array([column])))
        for term, row in zip(terms, correlations, strict=True)
        for column in np.argsort(-np.abs(row), kind="stable")[:_MAX_TRIED]
        if abs(row[column]) >= least
    ]


def _least_correlation(n_rows: int, n_features: int) -> float:
    """Strong, and more than the best of all the features reaches by chance once in twenty."""
    by_chance = NormalDist().inv_cdf(1 - 0.025 / n_features) / np.sqrt(max(n_rows - 3, 1))
    return max(STAND_IN_CORRELATION, float(np.tanh(by_chance)))


def _unit(centred: Floats) -> Floats:
    lengths = np.linalg.norm(centred, axis=0)
    return centred / np.where(lengths > 0, lengths, 1)
