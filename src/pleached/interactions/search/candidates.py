"""Which groups are put to the test: those that the scans, the trees and a beam search propose.

A rule such as "all four high" leaves a trace in every subset of its members, and only a small part
of it is their own interaction. So the box is far easier to see than that part is by scanning.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from heapq import nlargest
from itertools import chain, combinations, groupby
from math import comb, log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pleached.constants import MAX_TESTED_MODIFIERS, N_TESTED_BY_RANK, SCAN_BUDGET
from pleached.glm.design import tensor
from pleached.interactions.columns.bases import factor_of, group_of
from pleached.interactions.columns.feature import Shape
from pleached.interactions.columns.features import Features, Group
from pleached.interactions.columns.kernels import best_sides
from pleached.interactions.scan.plan import Pass, larger_passes, pair_passes
from pleached.interactions.scan.scanner import Scan, ScoredGroup, forecast
from pleached.interactions.search.state import SearchState
from pleached.runtime.arrays import Singles
from pleached.runtime.run import Run
from pleached.runtime.threads import share_out, worthwhile_threads
from pleached.trees.paths import propose_sets

_MAX_STRONG = 150
# How many of each order are tested on the word of the trees, and of the boxes.
_FROM_TREES, _FROM_BOXES = 4, 2
_MAX_CHANNELS = 4
# Beyond this many rows a test takes long, and a group worth having looks strong.
_TALL = 200_000
# So few pairs are all tested.
_FEW_PAIRS = 45
# Multiplications that are cheap enough to repeat in every sweep.
_CHEAP = 5e8
# Dearer searches, and those beyond the budget, wait until this share of the deviance is left.
_SHRUNK, _SHRUNK_FAR = 0.75, 0.4
# No scan's evidence comes near this by chance, however few the rows.
_CHANCE_EVIDENCE = 60
_MAX_PUT_OFF = 3
# A stem is a group, or a part of one, that each other feature is tried with.
_LEVELS_PER_STEM = 400
_STEM_LIMIT = 8
_MAX_STEM_VALUES = 4e9
# The beam is as wide as this many values allow, within these limits.
_VALUES, _WIDTHS = 3e7, (4, 32)
# Searching a feature's bins takes as long as counting this many rows.
_ROWS_PER_SEARCH = 200
# So that one strong box cannot fill the beam with its children.
_CHILDREN = 4
_VALUES_PER_THREAD = 200_000


@dataclass(frozen=True)
class Sources:
    """Where candidates come from. The defaults are what the ablation benchmark supports."""

    trees: bool = True
    scans: bool = True
    boxes: bool = True
    rit_alpha: float = 0.7
    rit_scope: str = "path"


class Candidates(NamedTuple):
    """The groups that look strong enough to pass, and others that rank highly.

    Unless it `is_complete`, some searches have been left for the next sweep.
    """

    strong: list[Group]
    others: list[Group]
    is_complete: bool = True


class CandidateGenerator:
    """Names the groups to test, sweep by sweep.

    Attributes:
        path_scores: The normalised path statistic of each group that the trees proposed.
        scanned: For each order, how many features had all their groups scanned.
    """

    def __init__(
        self,
        state: SearchState,
        max_order: int,
        sources: Sources,
        run: Run,
    ) -> None:
        self._state, self._features, self._sources = state, state.problem.features, sources
        self._max_order = min(max_order, self._features.n_searched)
        self._run = run
        self._deviance_when: dict[object, float] = {}
        self._shortlists: dict[object, NDArray[np.intp]] = {}
        self._kept = (
            N_TESTED_BY_RANK
            if self._features.n_rows < _TALL
            else dict.fromkeys(N_TESTED_BY_RANK, 4)
        )
        self._proposed: list[list[Group]] = []
        self._extensions: list[ScoredGroup] = []
        self._extended: set[Group] = set()
        self._n_put_off = 0
        self.path_scores: dict[Group, float] = {}
        self.scanned: dict[int, int] = {}

    def announce(self) -> None:
        """Say how long a large search will take, or refuse an endless one."""
        forecast(self._scan())

    def propose(self) -> Candidates:
        """The groups worth testing under the model as it now stands."""
        found: list[ScoredGroup] = []
        for scored in self._from_scans() if self._sources.scans else ():
            found += scored
            if self._defers_costly_scans(scored):
                return Candidates(self._leading(found).strong, [], is_complete=False)
        strong, others, _ = self._leading(found)
        if self._is_due("proposals", SCAN_BUDGET):
            self._proposed = self._from_trees() if self._sources.trees else []
            self._proposed += self._from_boxes() if self._sources.boxes else []
        for ranked in self._proposed:
            strong += ranked[:1]
            others += ranked[1:]
        if self._sources.scans and comb(self._features.n_searched, 2) <= _FEW_PAIRS:
            others += combinations(range(self._features.n_searched), 2)
        for bases in self._state.accepted.values():
            group = group_of(bases[0])
            strong += [part for size in range(2, len(group)) for part in combinations(group, size)]
        return Candidates(strong, others)

    def _defers_costly_scans(self, scored: list[ScoredGroup]) -> bool:
        """Once a group that explains so much is fitted, every search would be due again."""
        evidence, group = max(scored, default=(0.0, ()))
        is_large = evidence > (1 - _SHRUNK) * self._features.n_rows + _CHANCE_EVIDENCE
        is_new = self._state.problem.label(group) not in self._state.tests
        if puts_off := is_large and is_new and self._n_put_off < _MAX_PUT_OFF:
            self._n_put_off += 1
        return puts_off

    def _is_due(self, search: object, cost: float) -> bool:
        """A costly search is run again only once the noise that it saw has shrunk."""
        deviance = self._state.model.deviance
        shrinkage = 1.0 if cost < _CHEAP else _SHRUNK if cost <= SCAN_BUDGET else _SHRUNK_FAR
        if deviance >= shrinkage * self._deviance_when.get(search, np.inf):
            return False
        self._deviance_when[search] = deviance
        return True

    def _from_trees(self) -> list[list[Group]]:
        """A ranked list for each order, and for each of the first few outputs."""
        self._run.progress("Growing trees")
        groups = []
        for residual in self._state.model.residual[:_MAX_CHANNELS]:
            proposals = propose_sets(
                self._features.binned,
                residual,
                max_order=self._max_order,
                rit_alpha=self._sources.rit_alpha,
                rit_scope=self._sources.rit_scope,
                n_models=2,
                n_rounds=30,
                max_depth=4,
                seed=self._run.seed,
                n_jobs=self._run.n_jobs,
            )
            self.path_scores = {p.features: p.path_score for p in proposals} | self.path_scores
            for order in N_TESTED_BY_RANK:
                ranked = [p.features for p in proposals if len(p.features) == order]
                groups.append(ranked[:_FROM_TREES])
        return groups

    def _from_boxes(self) -> list[list[Group]]:
        """The same, for rules of three or four features. Every pair is scanned anyway."""
        if self._max_order == 2:
            return []
        search = partial(leading_boxes, self._features, self._fitted(), self._max_order)
        residuals = Scan.scaled(self._state.model.residual[:_MAX_CHANNELS])
        return [
            groups[:_FROM_BOXES] for each in residuals for groups in search(each, self._run.n_jobs)
        ]

    def _fitted(self) -> list[int]:
        """The searched features whose main effects are in the model."""
        return [index for index in self._state.mains if index < self._features.n_searched]

    def _scan(self) -> Scan:
        features, state = self._features, self._state
        bonus = np.zeros(features.n_searched)
        matter = self._fitted()
        bonus[matter] = 2 * log(features.n_searched / max(len(matter), 1)) + 1e-6
        residuals = Scan.scaled(state.model.residual)
        return Scan(features, residuals, bonus, self._run)

    def _from_scans(self) -> Iterator[list[ScoredGroup]]:
        """The pairs with the extensions, and then each scan of larger groups."""
        scan, features = self._scan(), self._features
        size = scan.residuals.size
        self._extensions += scan.extensions(self._seed_groups())
        found = [entry for entry in self._extensions if entry[1] not in self._state.tests]
        for _, passes in groupby(pair_passes(features, size), lambda plan: plan.is_packed):
            found += self._scanned(scan, list(passes))
        self.scanned[2] = features.n_searched
        yield found
        if self._max_order > 2:
            for plan in larger_passes(features, scan.by_spread(), self._max_order, size):
                self.scanned[plan.order] = max(self.scanned.get(plan.order, 0), len(plan.chosen))
                yield self._scanned(scan, [plan])

    def _scanned(self, scan: Scan, passes: list[Pass]) -> list[ScoredGroup]:
        """A shortlist is long, so between scans it is enough to score it again."""
        first = passes[0]
        kind = first.order, first.n_degrees, first.is_packed
        if self._is_due(kind, scan.residuals.size * sum(plan.cost_per_row for plan in passes)):
            self._shortlists[kind] = scan.shortlist(passes)
        return scan.scored(self._shortlists[kind], first.n_degrees)

    def _seed_groups(self) -> Iterator[tuple[Group, Singles]]:
        """Accepted groups, their parts and many-levelled features, each with its columns."""
        features = self._features
        wanted = {
            part: None
            for bases in self._state.accepted.values()
            for size in range(min(len(bases[0]), self._max_order - 1), 0, -1)
            for part in combinations(bases[0], size)
        }
        many_levels = np.flatnonzero(features.table.is_nominal & (features.n_filled_bins > 4))
        wanted |= {
            (factor_of(features, index, Shape.LEVELS, _LEVELS_PER_STEM),): None
            for index in many_levels.tolist()
        }
        budget = _MAX_STEM_VALUES / (features.n_searched * self._state.model.residual.size)
        for basis in wanted:
            seed_group = group_of(basis)
            if seed_group in self._extended or budget <= 0:
                continue
            self._extended.add(seed_group)
            if len(basis) > 1:
                columns = tensor([features.contrast(factor)[:2] for factor in basis])
            else:
                columns = features.contrast(basis[0])
            budget -= len(columns)
            yield seed_group, columns.clip(-_STEM_LIMIT, _STEM_LIMIT)

    def _leading(self, scored: list[ScoredGroup]) -> Candidates:
        """For each order all that look strong, within reason, and at least the first few."""
        problem = self._state.problem
        kept: dict[int, dict[Group, bool]] = defaultdict(dict)
        inflation = problem.dependence.design_effect(self._state.model.residual)
        # About the χ² that the largest of so many null scores exceeds one time in a hundred.
        bars = {
            order: inflation * (2 * log(max(comb(self._features.n_searched, order), 1)) + 6)
            for order in N_TESTED_BY_RANK
        }
        for score, group in sorted(scored, reverse=True):
            order = len(group)
            is_strong = score > bars[order]
            if len(kept[order]) < (_MAX_STRONG if is_strong else self._kept[order]):
                label = problem.label(group)
                if len(label) == order and label not in self._state.accepted:
                    kept[order].setdefault(group, is_strong)
        leading = Candidates([], [])
        for order, groups in kept.items():
            # One large effect makes many groups look strong. Most need no test once it is fitted.
            most = N_TESTED_BY_RANK[order] + 2 * len(self._state.accepted)
            for place, (group, is_strong) in enumerate(groups.items()):
                (leading.strong if is_strong and place < most else leading.others).append(group)
        return leading


def leading_of(state: SearchState, asked: list[Group]) -> Candidates:
    """The groups that the user asked about; of a great many pairs with one feature, the leaders."""
    features, shared = state.problem.features, set.intersection(*map(set, asked[:3]))
    if len(asked) <= MAX_TESTED_MODIFIERS or not all(
        len(g) == 2 and shared < set(g) for g in asked
    ):
        return Candidates(asked, [])
    (exposure,) = shared
    scan = Scan(features, Scan.scaled(state.model.residual), np.zeros(features.n_searched))
    shape = Shape.LEVELS if features[exposure].is_nominal else Shape.RANK
    evidence = scan.with_each(features.contrast(factor_of(features, exposure, shape, 2)))
    ranked = sorted(asked, key=lambda pair: -evidence[sum(pair) - exposure])
    return Candidates(ranked[:MAX_TESTED_MODIFIERS], [])


class _Box(NamedTuple):
    """The rows of `outer` whose bin of the last member is from `low` to `high`."""

    score: float
    members: tuple[int, ...]
    outer: NDArray[np.intp]
    low: int
    high: int

    def rows(self, features: Features) -> NDArray[np.intp]:
        bins = features.bins[self.members[-1]][self.outer]
        return self.outer[(bins >= self.low) & (bins <= self.high)]


def leading_boxes(
    features: Features, fitted: list[int], max_order: int, residual: Singles, n_jobs: int | None
) -> list[list[Group]]:
    """For each order from 2 up, the members of the boxes that stand out most, the best first.

    The `fitted` features' main effects have left no trace, so both their halves start a box.
    """
    size = (features.n_rows + _ROWS_PER_SEARCH) * features.n_searched
    width, everyone = int(np.clip(_VALUES / size, *_WIDTHS)), np.arange(features.n_rows)
    n_threads = worthwhile_threads(n_jobs, size // _VALUES_PER_THREAD)
    beam = [half for index in fitted for half in _halves(features, index, everyone)][: width // 2]
    beam += _narrowed(features, residual, (), everyone, width - len(beam))

    def children(outer: _Box) -> list[_Box]:
        return _narrowed(features, residual, outer.members, outer.rows(features), _CHILDREN)

    leaders = []
    for _ in range(2, max_order + 1):
        boxes = sorted(chain(*share_out(children, beam, n_threads)), key=_score)
        # Of boxes with the same members, the best comes last.
        by_group = {tuple(sorted(box.members)): box for box in boxes}
        beam = nlargest(width, by_group.values(), key=_score)
        leaders.append([tuple(sorted(box.members)) for box in beam])
    return leaders


def _score(box: _Box) -> float:
    return box.score


def _halves(features: Features, index: int, rows: NDArray[np.intp]) -> list[_Box]:
    below = features.shares[index].cumsum()
    middle = int(np.abs(below - 0.5).argmin())
    return [_Box(0, (index,), rows, 1, middle), _Box(0, (index,), rows, middle + 1, len(below))]


def _narrowed(
    features: Features, residual: Singles, members: Group, rows: NDArray[np.intp], count: int
) -> list[_Box]:
    """The best boxes within `rows` that one more feature makes."""
    scores, ranges = np.zeros(features.n_searched), np.zeros((features.n_searched, 2), np.intp)
    best_sides(features.bins, features.shares.shape[1], rows, residual[rows], scores, ranges)
    scores[list(members)] = 0
    best = np.argpartition(-scores, min(count, len(scores)) - 1)[:count].tolist()
    return [_Box(scores[i], (*members, i), rows, *ranges[i].tolist()) for i in best if scores[i]]
