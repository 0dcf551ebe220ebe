"""What the user can ask of a search, checked once."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field

from pleached.interactions.results import Form
from pleached.runtime.errors import InputError, unknown_name

METHODS = ("confirm", "paths")
SCALES = ("identity", "logit", "log", "rank", "bliss")


@dataclass(frozen=True)
class Options:
    """The arguments of `find_interactions`, which describes them.

    `forms` are those of the candidates that an earlier cohort confirmed.
    """

    max_order: int = 4
    fdr: float = 0.05
    method: str = "confirm"
    scale: str | None = None
    feature_sets: Mapping[Hashable, Hashable] | None = None
    exposure: Hashable | None = None
    candidates: tuple[tuple[Hashable, ...], ...] | None = None
    seed: int = 0
    forms: Mapping[tuple[Hashable, ...], Form] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.max_order not in (2, 3, 4):
            raise InputError(f"The largest order must be 2, 3 or 4, not {self.max_order}.")
        if not 0 < self.fdr < 1:
            raise InputError(
                f"The false discovery rate must lie between 0 and 1, not {self.fdr}; 0.05 is 5%."
            )
        if self.method not in METHODS:
            raise unknown_name("method", self.method, METHODS)
        if self.scale is not None and self.scale not in SCALES:
            raise unknown_name("scale", self.scale, SCALES)
        if self.exposure is not None and self.candidates is not None:
            raise InputError("An exposure and candidates are two different questions; give one.")
        is_narrowed = self.feature_sets or self.exposure is not None or self.candidates is not None
        if self.method == "paths" and (is_narrowed or self.scale == "bliss"):
            raise InputError(
                "The method 'paths' takes no exposure, candidates, feature sets or Bliss scale; "
                "use the method 'confirm' for those."
            )
