"""One training sample's rules, at every C of a grid."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, takewhile

import numpy as np
from numpy.typing import NDArray

from pleached.resampling.encoding import Encoder
from pleached.runtime.arrays import Codes, Floats
from pleached.signature.calibration import calibrate
from pleached.signature.problem import Problem, Sample, take_terms
from pleached.sparse_svm.path import Rules, decide, gather, sample_costs, walk
from pleached.sparse_svm.programme import Programme

# The samples' costs sum to 1, so a C means the same in folds of any size. The first C is too small
# for any feature: its rules are the baseline, which uses the covariates alone. A feature whose
# class means are d standard deviations apart can enter at 2 / d. The last C is about 1,000.
GRID = np.r_[1e-6, 2 ** np.arange(-3, 10.25, 0.25)]
BASELINE = 0

_MAX_WEIGHTS_PER_RULE = 50
_MAX_WEIGHTS = 400
# A nominal feature may carry a weight for each of its levels.
_WEIGHTS_PER_ASKED_FEATURE = 4
# Steps ever closer together find the last rule within `max_features`.
_ZOOMS, _STEPS_PER_ZOOM = 3, 16
# A term with this share of the score's spread carries a four-hundredth of its variance.
_TRACE = 0.05


@dataclass(frozen=True, eq=False)
class RulePath:
    """Linear rules on standardised columns, for each C up to where they grew too long.

    Attributes:
        Cs: (steps,)
        terms: Encodes the columns that any rule uses.
        is_feature: (terms,), false for a covariate's.
        weights: (steps, rules, terms)
        intercepts: (steps, rules)
        is_cut: Whether the path ends before its grid does.
    """

    Cs: Floats
    terms: Encoder
    is_feature: NDArray[np.bool_]
    weights: Floats
    intercepts: Floats
    is_cut: bool

    @property
    def last_step(self) -> int:
        return len(self.Cs) - 1

    def features(self, step: int) -> Codes:
        """The signature at one step."""
        return np.unique(self.terms.source[self.weights[step].any(axis=0) & self.is_feature])

    def sizes(self) -> Codes:
        return np.array([len(self.features(step)) for step in range(len(self.Cs))])

    def scores(self, encoded: Floats, step: int) -> Floats:
        """(rows, rules), for rows encoded by `terms`."""
        return np.einsum("it,rt->ir", encoded, self.weights[step]) + self.intercepts[step]

    def mistakes(self, problem: Problem, rows: Codes, steps: Sequence[int]) -> NDArray[np.bool_]:
        """(steps, rows). Past the end of the path, its last rules stand."""
        encoded, labels = problem.apply(self.terms, rows), problem.labels[rows]
        reached, places = np.unique(np.minimum(steps, self.last_step), return_inverse=True)
        return np.array([decide(self.scores(encoded, step)) != labels for step in reached])[places]


def fit_path(problem: Problem, Cs: Floats, sample: Sample) -> RulePath:
    """Shortlist, standardise and fit on a sample's rows, and nothing else."""
    encoder, encoded = problem.encode(sample.rows, problem.shortlist(sample))
    n_feature_terms = encoder.source.searchsorted(problem.n_features)
    n_free = encoded.shape[1] - n_feature_terms + 1
    sides = [problem.labels[sample.rows] == rule for rule in problem.rules]
    first = Programme.build(encoded, sides[0], _costs(sides[0], sample), n_free)
    programmes = [first.relabelled(side, _costs(side, sample)) for side in sides]
    steps, is_cut = _walk_while_short(problem, encoder.source[:n_feature_terms], programmes, Cs)

    used, weights, _ = gather(list(chain(*steps)), encoded.shape[1])
    weights = weights.reshape(len(steps), len(sides), len(used))
    intercepts, terms = np.empty(weights.shape[:2]), encoded[:, used].T
    is_feature = used < n_feature_terms
    for rule, (side, programme) in enumerate(zip(sides, programmes, strict=True)):
        own = weights[:, rule]
        own[_are_traces(own, terms) & is_feature] = 0
        slopes, intercepts[:, rule] = calibrate(own @ terms, side, programme.costs).T
        own *= slopes[:, None]
    return RulePath(
        Cs=np.array([rules[0].C for rules in steps]),
        terms=take_terms(encoder, used),
        is_feature=is_feature,
        weights=weights,
        intercepts=intercepts,
        is_cut=is_cut,
    )


def _costs(is_positive: NDArray[np.bool_], sample: Sample) -> Floats:
    """A class and the rest count alike: otherwise the best short rule ignores a rare class."""
    costs = sample_costs(np.arange(2), is_positive.astype(np.intp), "balanced", sample.counts)
    return costs / costs.sum()


def _are_traces(weights: Floats, terms: Floats) -> NDArray[np.bool_]:
    """Which weights move the score too little to be worth measuring a feature for."""
    spreads = np.abs(weights) * terms.std(axis=1)
    # Terms that cancel make the largest a poor yardstick, and terms that agree make the score one.
    yardsticks = np.minimum(spreads.max(axis=1, initial=0), (weights @ terms).std(axis=1))
    return spreads < _TRACE * yardsticks[:, None]


def _walk_while_short(
    problem: Problem, source: Codes, programmes: Sequence[Programme], Cs: Floats
) -> tuple[list[Rules], bool]:
    """The rules at each C until they grow too long, and whether they did."""

    def walk_over(grid: Floats) -> list[Rules]:
        return list(takewhile(partial(_is_short, problem, source), walk(programmes, grid)))

    steps = walk_over(Cs)
    is_cut = len(steps) < len(Cs)
    if is_cut and problem.max_features is not None:
        # Several features may enter between two values of the grid.
        grid, closer = Cs, steps
        for _ in range(_ZOOMS):
            low, high = grid[len(closer) - 1 : len(closer) + 1]
            grid = np.linspace(low, high, _STEPS_PER_ZOOM + 1)
            closer = walk_over(grid[:-1]) or closer[-1:]
            if len(np.unique(_sources(source, closer[-1]))) == problem.max_features:
                break
        steps.append(closer[-1])
    return steps, is_cut


def _is_short(problem: Problem, source: Codes, rules: Rules) -> bool:
    """Whether the rules keep within the limits."""
    features = _sources(source, rules)
    most_weights = min(_MAX_WEIGHTS_PER_RULE * len(rules), _MAX_WEIGHTS)
    if problem.max_features is None:
        return len(features) <= most_weights
    most_weights = max(most_weights, _WEIGHTS_PER_ASKED_FEATURE * problem.max_features)
    return len(features) <= most_weights and len(np.unique(features)) <= problem.max_features


def _sources(source: Codes, rules: Rules) -> Codes:
    """The feature behind each penalised weight, given that behind each penalised column."""
    support = np.concatenate([solution.support for solution in rules])
    return source[support[support < len(source)]]
