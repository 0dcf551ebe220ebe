"""What is tried and how often, decided from the size of the data alone."""

from collections.abc import Sequence
from dataclasses import dataclass

from pleached.comparison.design import Design, Trial
from pleached.learners.registry import Family
from pleached.resampling.splits import Seed, Split, cross_validation
from pleached.runtime.arrays import Codes
from pleached.runtime.errors import InputError, NotApplicableError, require_count

_FEATURE_COUNTS = (10, 50, 250)
# Every family is given all the features up to the first number; those that suit wide data are
# also given the strongest up to the second.
_NARROW, _WIDE = 500, 2_000
# A count is tried only if the next is this many times as large.
_MIN_RATIO = 1.5
# Numbers of rows. The more there are, the less the luck of a split matters.
_SMALL, _MEDIUM, _TALL = 150, 1_000, 20_000
_HELD_OUT_PARTS = 5
# Of a fold's matrix: as given, cut to a feature count, encoded, and a family's own two.
_WORKING_COPIES = 5
_MAX_RESAMPLES = 100_000


@dataclass(frozen=True)
class Request:
    """The user's choices. `None` leaves one to the size of the data."""

    families: tuple[Family, ...]
    folds: int | None = None
    repeats: int | None = None
    feature_counts: Sequence[int] | None = None
    permutations: int = 0

    def __post_init__(self) -> None:
        bounded = [("folds", self.folds, 2), ("repeats", self.repeats, 1)]
        bounded += [("permutations", self.permutations, 0)]
        bounded += [("features", count, 1) for count in self.feature_counts or ()]
        for name, value, least in bounded:
            if value is not None:
                require_count(f"The number of {name}", value, least)
        if max(self.repeats or 1, self.permutations) > _MAX_RESAMPLES:
            raise InputError(f"Ask for at most {_MAX_RESAMPLES:,} repeats or permutations.")


@dataclass(frozen=True)
class Plan:
    """A request with every choice made.

    Attributes:
        inner_folds: The folds that choose the settings; 1 is a single hold-out.
        notes: Where the size of the data made a family see less than all of it.
    """

    trials: tuple[Trial, ...]
    folds: int
    repeats: int
    inner_folds: int
    notes: tuple[str, ...]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(trial.family.name for trial in self.trials))

    def inner_splits(self, design: Design, rows: Codes, seed: Seed) -> list[Split]:
        labels, units = design.labels[rows], design.units_of(rows)
        n_folds = _HELD_OUT_PARTS if self.inner_folds == 1 else self.inner_folds
        splits = cross_validation(labels, n_folds, units=units, seed=seed)[: self.inner_folds]
        if not all(len(train) and len(test) for train, test in splits):
            raise NotApplicableError(
                "A training fold holds only one group of rows, which leaves none for choosing "
                "settings; ask for more folds."
            )
        return [Split(rows[train], rows[test]) for train, test in splits]

    def bytes_per_job(self, design: Design) -> int:
        """A generous guess at the memory that tuning on one training fold takes."""
        n_rows, n_classes = len(design.labels), design.n_classes
        n_features = max(trial.n_features for trial in self.trials)
        n_columns = min(design.widest(n_features), design.max_columns)
        n_scored = n_rows // _HELD_OUT_PARTS if self.inner_folds == 1 else n_rows
        n_scores = n_scored * n_classes * sum(len(trial.settings) for trial in self.trials)
        model = max(trial.family.n_bytes(n_rows, n_classes) for trial in self.trials)
        return 8 * (_WORKING_COPIES * n_rows * n_columns + 2 * n_scores) + model


def make_plan(design: Design, request: Request) -> Plan:
    n_rows = len(design.labels)
    folds = request.folds or (10 if n_rows < _MEDIUM else 5)
    repeats = request.repeats or (2 if n_rows < _SMALL else 1)
    inner_folds = 5 if n_rows < _MEDIUM else 3 if n_rows < _TALL else 1
    n_inner_rows = n_rows * 2 // 3  # about what is left once both loops have held some out
    trials = tuple(
        Trial(family, count, family.grid(min(n_inner_rows, family.max_rows or n_rows)))
        for family in request.families
        for count in _feature_counts(design, family, request.feature_counts)
    )
    notes = (*_row_notes(request.families, n_rows), *_column_notes(design, trials))
    return Plan(trials, folds, repeats, inner_folds, notes)


def _feature_counts(design: Design, family: Family, asked: Sequence[int] | None) -> list[int]:
    available = min(design.n_features, design.max_columns)
    if asked:
        return sorted({min(int(count), available) for count in asked})
    if available > _NARROW and not family.suits_wide:
        return list(_FEATURE_COUNTS)
    most = min(available, _WIDE)
    return [*(count for count in _FEATURE_COUNTS if _MIN_RATIO * count <= most), most]


def _row_notes(families: Sequence[Family], n_rows: int) -> list[str]:
    names_by_limit: dict[int, list[str]] = {}
    for family in families:
        if family.max_rows is not None and family.max_rows < n_rows:
            names_by_limit.setdefault(family.max_rows, []).append(family.name)
    return [
        f"Trained on at most {limit:,} rows, drawn at random within each class: {', '.join(names)}."
        for limit, names in sorted(names_by_limit.items())
    ]


def _column_notes(design: Design, trials: Sequence[Trial]) -> list[str]:
    n_features = max(trial.n_features for trial in trials)
    if design.widest(n_features) <= design.max_columns and n_features < design.max_columns:
        return []
    return [
        f"To bound memory, a model gets only the strongest features that fill "
        f"{design.max_columns:,} columns, counting one for each level of a nominal feature."
    ]
