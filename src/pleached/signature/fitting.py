"""The rows that each fit trains on, and its rules at every C of a grid."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, takewhile
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pleached.resampling.encoding import Encoder
from pleached.resampling.study import Study
from pleached.runtime.arrays import Codes, Floats
from pleached.signature.calibration import calibrate
from pleached.sparse_svm.path import Rules, gather, positive_classes, sample_costs, walk
from pleached.sparse_svm.programme import Programme

# A path's cost grows with the square of its rows, and there is one path for each rule.
_MAX_ROWS_FOR_ONE_RULE = 4_000
_MAX_CELLS = 2_500_000
# Each rule's path takes time in proportion to the cells.
_MAX_CELLS_OF_ALL_RULES = 10_000_000
_MIN_COLUMNS = 500
_CELLS_PER_BLOCK = 2**20
_MIN_COLUMNS_PER_BLOCK = 16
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


class Draw(NamedTuple):
    """Distinct rows, and how often each was drawn."""

    rows: Codes
    counts: Codes


@dataclass(frozen=True, eq=False)
class SignatureStudy(Study):
    """A study, and the limits of the search. `max_features` is the longest signature allowed."""

    max_features: int | None = None

    @property
    def rules(self) -> range:
        """The class that each rule speaks for."""
        return positive_classes(self.outcome.n_outputs)

    @property
    def max_rows(self) -> int:
        """The most rows that one fit trains on."""
        return int(_MAX_ROWS_FOR_ONE_RULE / np.sqrt(len(self.rules)))

    @property
    def shortlist_width(self) -> int | None:
        """How many encoded columns a fit gets to see, or `None` if it sees them all."""
        most_cells = min(_MAX_CELLS, _MAX_CELLS_OF_ALL_RULES // len(self.rules))
        width = max(_MIN_COLUMNS, most_cells // min(self.n_rows, self.max_rows))
        return width if self.widths.sum() > width else None

    def shortlist(self, draw: Draw) -> Codes:
        """The features that a fit on this sample gets to see, and then the covariates."""
        if (width := self.shortlist_width) is None:
            return np.arange(self.table.n_columns)
        strongest = self.strongest(np.repeat(*draw), width, width)
        return np.concatenate([np.sort(strongest), self.covariates])

    def thin(self, rows: Codes, most: int, rng: np.random.Generator) -> Codes:
        """At most `most` of `rows`, ascending. Only the commonest classes lose any."""
        if len(rows) <= most:
            return rows
        shuffled = rng.permutation(rows)
        by_class = shuffled[np.argsort(self.strata[shuffled], kind="stable")]
        labels = self.strata[by_class]
        rank_in_class = np.arange(len(rows)) - labels.searchsorted(labels)
        return np.sort(by_class[np.argsort(rank_in_class, kind="stable")[:most]])

    def draw(self, rows: Codes, rng: np.random.Generator) -> Draw:
        """What one fit trains on, out of `rows`, which may repeat."""
        return Draw(*np.unique(self.thin(rows, self.max_rows, rng), return_counts=True))

    def encode(self, rows: Codes, columns: Codes) -> tuple[Encoder, Floats]:
        """Learn the encoding of some columns on `rows`, and apply it to them."""
        cells = self.cells(rows, columns)
        encoder = Encoder.fit(cells, self.n_levels[columns])
        return replace(encoder, source=columns[encoder.source]), encoder.transform(cells)

    def apply(self, encoder: Encoder, rows: Codes) -> Floats:
        """Encode `rows`, reading only the columns that `encoder` uses."""
        columns, source = np.unique(encoder.source, return_inverse=True)
        local = replace(encoder, source=source)
        return local.transform(self.cells(rows, columns))

    def blocks(self) -> list[Codes]:
        """The features, in runs small enough to be encoded at once."""
        width = max(_MIN_COLUMNS_PER_BLOCK, _CELLS_PER_BLOCK // self.n_rows)
        block_numbers = self.widths.cumsum() // width
        return np.split(np.arange(self.n_features), np.flatnonzero(np.diff(block_numbers)) + 1)


def take_terms(encoder: Encoder, terms: Codes) -> Encoder:
    """The encoder of some of the encoded columns."""
    return Encoder(*(np.take(part, terms, axis=-1) for part in vars(encoder).values()))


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

    def predictions(self, encoded: Floats, step: int) -> Floats:
        """(rows, outputs). Past the end of the path, its last rules stand."""
        return as_outputs(self.scores(encoded, min(step, self.last_step)))


def as_outputs(scores: Floats) -> Floats:
    """Two classes have one rule, the second's, which is set against a score of 0 for the first."""
    return np.c_[np.zeros(len(scores)), scores] if scores.shape[1] == 1 else scores


def fit_path(study: SignatureStudy, Cs: Floats, draw: Draw) -> RulePath:
    """Shortlist, standardise and fit on a sample's rows, and nothing else."""
    encoder, encoded = study.encode(draw.rows, study.shortlist(draw))
    n_feature_terms = encoder.source.searchsorted(study.n_features)
    n_free = encoded.shape[1] - n_feature_terms + 1
    sides = [study.strata[draw.rows] == rule for rule in study.rules]
    first = Programme.build(encoded, sides[0], _costs(sides[0], draw), n_free)
    programmes = [first.relabelled(side, _costs(side, draw)) for side in sides]
    steps, is_cut = _walk_while_short(study, encoder.source[:n_feature_terms], programmes, Cs)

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


def _costs(is_positive: NDArray[np.bool_], draw: Draw) -> Floats:
    """A class and the rest count alike: otherwise the best short rule ignores a rare class."""
    costs = sample_costs(np.arange(2), is_positive.astype(np.intp), "balanced", draw.counts)
    return costs / costs.sum()


def _are_traces(weights: Floats, terms: Floats) -> NDArray[np.bool_]:
    """Which weights move the score too little to be worth measuring a feature for."""
    spreads = np.abs(weights) * terms.std(axis=1)
    # Terms that cancel make the largest a poor yardstick, and terms that agree make the score one.
    yardsticks = np.minimum(spreads.max(axis=1, initial=0), (weights @ terms).std(axis=1))
    return spreads < _TRACE * yardsticks[:, None]


def _walk_while_short(
    study: SignatureStudy, source: Codes, programmes: Sequence[Programme], Cs: Floats
) -> tuple[list[Rules], bool]:
    """The rules at each C until they grow too long, and whether they did."""

    def walk_over(grid: Floats) -> list[Rules]:
        return list(takewhile(partial(_is_short, study, source), walk(programmes, grid)))

    steps = walk_over(Cs)
    is_cut = len(steps) < len(Cs)
    if is_cut and study.max_features is not None:
        # Several features may enter between two values of the grid.
        grid, closer = Cs, steps
        for _ in range(_ZOOMS):
            low, high = grid[len(closer) - 1 : len(closer) + 1]
            grid = np.linspace(low, high, _STEPS_PER_ZOOM + 1)
            closer = walk_over(grid[:-1]) or closer[-1:]
            if len(np.unique(_sources(source, closer[-1]))) == study.max_features:
                break
        steps.append(closer[-1])
    return steps, is_cut


def _is_short(study: SignatureStudy, source: Codes, rules: Rules) -> bool:
    """Whether the rules keep within the limits."""
    features = _sources(source, rules)
    most_weights = min(_MAX_WEIGHTS_PER_RULE * len(rules), _MAX_WEIGHTS)
    if study.max_features is None:
        return len(features) <= most_weights
    most_weights = max(most_weights, _WEIGHTS_PER_ASKED_FEATURE * study.max_features)
    return len(features) <= most_weights and len(np.unique(features)) <= study.max_features


def _sources(source: Codes, rules: Rules) -> Codes:
    """The feature behind each penalised weight, given that behind each penalised column."""
    support = np.concatenate([solution.support for solution in rules])
    return source[support[support < len(source)]]
