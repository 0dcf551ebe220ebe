"""The few features that separate the classes."""

from collections.abc import Hashable, Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np
from threadpoolctl import threadpool_limits

from pleached.api.arguments import as_classes, as_seed
from pleached.api.result import Result
from pleached.report.signature.summary import FEATURE_COLUMNS, RULE_COLUMNS, rule_rows
from pleached.runtime.errors import require_count
from pleached.runtime.progress import Progress, silent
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
        types, missing, positive: Settle how the table is read, as in `read`.
        random_state: Seeds every random choice.
        n_jobs: How many cores to use; `None` is all. The result does not depend on it.
        progress: Is told of each stage and step.
    """
    if max_features is not None:
        require_count("max_features", max_features, 1)
    seed = as_seed(random_state)
    dataset = as_classes(
        X, y, covariates=covariates, units=units, types=types, missing=missing, positive=positive
    )
    # The fits run side by side, and their matrices are too small for BLAS's threads to help.
    with threadpool_limits(1, "blas"):
        rng = np.random.default_rng(seed)
        signature = search_signature(dataset, max_features, rng, n_jobs, progress)
    options = {"max_features": max_features, "seed": seed}
    return SignatureResult(dataset, options, {"signature": signature})
