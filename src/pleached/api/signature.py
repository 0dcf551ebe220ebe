"""The few features that separate the classes."""

from collections.abc import Hashable, Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from pleached.api.result import Result
from pleached.report.signature.summary import FEATURE_COLUMNS, RULE_COLUMNS, rule_rows
from pleached.resampling.preparation import as_classes
from pleached.runtime.errors import require_count
from pleached.runtime.progress import Progress, silent
from pleached.runtime.run import Run
from pleached.signature.findings import Signature
from pleached.signature.search import search_signature

if TYPE_CHECKING:
    import pandas as pd


class SignatureResult(Result):
    """A signature, its rule and its error. `signature` holds every detail."""

    @property
    def signature(self) -> Signature:
        return self.sections["signature"]

    @property
    def features(self) -> list[Hashable]:
        """The names, largest weight first; empty if no signature was found."""
        return [feature.name for feature in self.signature.features]

    @property
    def error(self) -> float:
        """The share of held-out rows that the whole procedure misclassified."""
        return self.signature.error

    @property
    def table(self) -> "pd.DataFrame":
        """One row for each feature, with the columns of `signature.tsv`."""
        import pandas as pd

        rows = [
            asdict(feature) | {"stand_ins": tuple(other.name for other in feature.stand_ins)}
            for feature in self.signature.features
        ]
        return pd.DataFrame(rows, columns=list(FEATURE_COLUMNS))

    @property
    def rule(self) -> "pd.DataFrame":
        """One row for each addend of each class's score, with the columns of `rule.tsv`."""
        import pandas as pd

        rows = rule_rows(map(asdict, self.signature.rules))
        return pd.DataFrame(rows, columns=list(RULE_COLUMNS))


def find_signature(
    X: Any,
    y: Any = None,
    *,
    max_features: int | None = None,
    covariates: Any = None,
    units: Any = None,
    types: Mapping[Hashable, str] | None = None,
    missing: Any = None,
    positive: Any = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    progress: Progress = silent,
) -> SignatureResult:
    """Find the shortest linear rule that separates the classes as well as the best one does.

    Imputing, scaling and the choice of C are repeated inside every training fold, so the error
    is that of the whole procedure. Every class counts alike, however rare it is.

    Args:
        X: A DataFrame or an array, with any kinds of column and missing values; or a Dataset.
        y: Each row's class; not needed with a Dataset.
        max_features: The longest signature allowed. By default a rule has at most 50 weights.
        covariates: Columns that are always in the rule, without a penalty. The signature is then
            what adds to them, and it is reported only if it beats them alone.
        units: Rows that share a value, such as a patient's, stay in one fold.
        types, missing, positive, random_state, n_jobs, progress: As in `compare_classifiers`.
    """
    if max_features is not None:
        require_count("max_features", max_features, 1)
    run = Run.of(random_state, n_jobs, progress)
    dataset = as_classes(
        X, y, covariates=covariates, units=units, types=types, missing=missing, positive=positive
    )
    signature = search_signature(dataset, max_features, run)
    options = {"max_features": max_features, "seed": run.seed}
    return SignatureResult(dataset, options, {"signature": signature})
