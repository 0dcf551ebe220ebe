"""Every family that is compared, with the settings that are tried."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

from pleached.learners.families.discriminants import discriminant_scores
from pleached.learners.families.ensembles import boosting_scores, forest_bytes, forest_scores
from pleached.learners.families.naive_bayes import naive_bayes_scores
from pleached.learners.families.neighbours import neighbour_scores, parzen_scores
from pleached.learners.families.perceptron import perceptron_scores
from pleached.learners.families.sparse_svm import sparse_svm_scores
from pleached.learners.families.svm import svm_scores
from pleached.learners.families.tree import tree_scores
from pleached.resampling.fold import Fold, Setting
from pleached.runtime.arrays import Floats
from pleached.runtime.errors import InputError, unknown_name

# Time and memory grow with the square of these rows.
_PAIRWISE_ROWS = 4_000
_TALL_ROWS = 100_000
# For each neighbour, leaf or bin.
_MIN_ROWS_EACH = 3
_MAX_PERCEPTRON_STEPS = 1_000_000


@dataclass(frozen=True)
class Family:
    """A kind of classifier.

    Attributes:
        name: What it is called in options and results.
        scores: Trains on a fold with each setting; gives (settings, test rows, classes) scores.
        knobs: The values tried for each knob, simplest model first. Every combination is tried.
        max_rows: The training rows that it is given at most, or `None` for all.
        suits_wide: Whether it stays cheap with thousands of features.
        memory: Its bytes for so many rows and classes, if it needs many.
    """

    name: str
    scores: Callable[[Fold, Sequence[Setting]], Floats]
    knobs: dict[str, tuple[Any, ...]]
    max_rows: int | None = None
    suits_wide: bool = False
    memory: Callable[[int, int], int] | None = None

    def n_bytes(self, n_rows: int, n_classes: int) -> int:
        """About how much memory a fit takes, where that is far more than the data do."""
        return self.memory(min(n_rows, self.max_rows or n_rows), n_classes) if self.memory else 0

    def grid(self, n_rows: int) -> list[Setting]:
        """The settings worth trying with this many training rows."""
        knobs = {
            name: [value for value in values if _suits(name, value, n_rows)] or [min(values)]
            for name, values in self.knobs.items()
        }
        return [dict(zip(knobs, values, strict=True)) for values in product(*knobs.values())]


def _suits(knob: str, value: Any, n_rows: int) -> bool:
    if knob in ("k", "leaves", "bins"):
        return value * _MIN_ROWS_EACH <= n_rows
    return knob != "epochs" or value * n_rows <= _MAX_PERCEPTRON_STEPS


def _discriminant(name: str, *shrinkages: float, quadratic: bool, diagonal: bool) -> Family:
    scores = partial(discriminant_scores, quadratic=quadratic, diagonal=diagonal)
    return Family(name, scores, {"shrinkage": shrinkages}, suits_wide=diagonal)


def _pairwise(name: str, scores: Callable[..., Floats], **knobs: tuple[Any, ...]) -> Family:
    return Family(name, scores, knobs, _PAIRWISE_ROWS, suits_wide=True, memory=_two_matrices)


def _two_matrices(n_rows: int, n_classes: int) -> int:
    """The Gram matrix and one kernel, in single precision."""
    return 2 * 4 * n_rows**2


_COSTS = (0.1, 1.0, 10.0)

FAMILIES = (
    _discriminant("diagonal_lda", 0.5, 0.01, quadratic=False, diagonal=True),
    _discriminant("diagonal_qda", 0.9, 0.5, 0.01, quadratic=True, diagonal=True),
    _discriminant("lda", 0.9, 0.5, 0.1, 0.001, quadratic=False, diagonal=False),
    _discriminant("qda", 0.9, 0.5, 0.1, 0.001, quadratic=True, diagonal=False),
    Family("naive_bayes", naive_bayes_scores, {"bins": (2, 4, 8), "smoothing": (1.0, 0.1)}),
    _pairwise("knn", neighbour_scores, k=(63, 31, 15, 9, 5, 3, 1)),
    _pairwise("parzen", parzen_scores, width=(0.8, 0.4, 0.2, 0.1, 0.05)),
    Family("tree", tree_scores, {"leaves": (2, 4, 8, 16, 32, 64, 128, 256)}, _TALL_ROWS),
    Family(
        "perceptron",
        perceptron_scores,
        {"hidden_units": (4, 16), "epochs": (10, 30, 100)},
        _TALL_ROWS,
    ),
    _pairwise("svm_linear", partial(svm_scores, gaussian=False), C=_COSTS),
    _pairwise("svm_polynomial", partial(svm_scores, gaussian=False), degree=(2, 3), C=(0.1, 1.0)),
    _pairwise("svm_gaussian", partial(svm_scores, gaussian=True), gamma=(0.5, 2.0), C=(1.0, 10.0)),
    Family("sparse_svm", sparse_svm_scores, {"C": (3.0, 10.0, 30.0, 100.0)}, max_rows=1_000),
    Family("forest", forest_scores, {"depth": (4, 8, 32)}, _TALL_ROWS, memory=forest_bytes),
    Family("boosting", boosting_scores, {"depth": (2, 5), "rounds": (10, 30, 100)}),
)


def find_families(names: str | Iterable[str] | None) -> tuple[Family, ...]:
    """The named families, or all of them, in the registry's order."""
    if names is None:
        return FAMILIES
    wanted = [names] if isinstance(names, str) else list(names)
    known = [family.name for family in FAMILIES]
    if not wanted:
        raise InputError("Name at least one model to compare, or leave the choice out for all.")
    for name in wanted:
        if name not in known:
            raise unknown_name("model", name, known)
    return tuple(family for family in FAMILIES if family.name in wanted)
