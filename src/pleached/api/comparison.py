"""Which classifier, how good it is, and what it says of new rows."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from pleached.api.reading import read_like
from pleached.api.result import Result
from pleached.comparison.compare import compare
from pleached.comparison.plan import ComparisonOptions
from pleached.comparison.results import Comparison, ModelScore, Predictions
from pleached.dataset.prepare import as_table_like
from pleached.dataset.schema import Schema
from pleached.dataset.table import Table
from pleached.learners.pipeline import Predictor
from pleached.learners.registry import find_learners
from pleached.report.comparison.summary import MODEL_COLUMNS, model_rows
from pleached.resampling.preparation import as_classes
from pleached.runtime.errors import InputError
from pleached.runtime.progress import Progress, silent
from pleached.runtime.run import Run

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class ComparisonResult(Result):
    """The families' errors, and the winner ready to predict. `comparison` holds every detail."""

    _refit: Callable[[], Predictor] = field(kw_only=True)

    @cached_property
    def _predictor(self) -> Predictor:
        return self._refit()

    @property
    def comparison(self) -> Comparison:
        return self.sections["comparison"]

    @property
    def selected(self) -> ModelScore:
        """Picking the winner inside each training fold. Its `error` is the one to report."""
        return self.comparison.selected

    @property
    def winner(self) -> str:
        """The family that is picked on all the rows, and that `predict` uses."""
        return self.comparison.winner

    @property
    def table(self) -> "pd.DataFrame":
        """The families, lowest error first, then `selected` and `baseline`."""
        import pandas as pd

        return pd.DataFrame(model_rows(self.document["comparison"]), columns=list(MODEL_COLUMNS))

    @property
    def confusion(self) -> "pd.DataFrame":
        """`selected`'s counts, with a row for each true class and a column for each predicted."""
        import pandas as pd

        classes = pd.Index(self.dataset.outcome.classes)
        return pd.DataFrame(
            self.comparison.confusion, classes.rename("true"), classes.rename("predicted")
        )

    def predict_proba(self, X: Any) -> "pd.DataFrame":
        """The refitted winner's probability of each class.

        Args:
            X: New rows, with the features and any covariates: a DataFrame, whose columns are
                matched by name, an array, or the path of a file.
        """
        import pandas as pd

        index = X.index if isinstance(X, pd.DataFrame) else None
        if isinstance(X, str | Path):
            samples = read_like(X, self.dataset)
            table, index = samples.table, samples.names
        else:
            table = self._coded(X)
        probabilities = np.exp(self._predictor.predict(table))
        return pd.DataFrame(probabilities, index, list(self.dataset.outcome.classes))

    def predict(self, X: Any) -> "pd.Series":
        """The likeliest class of each new row; see `predict_proba`."""
        return self.predict_proba(X).idxmax(axis=1).rename(self.dataset.outcome.name)

    def with_predictions(self, table: Table, names: Sequence[str], notes: Sequence[str]) -> Self:
        """This result with a `predictions` section, for new rows that are already coded."""
        probabilities = np.exp(self._predictor.predict(table))
        predicted = np.array(self.comparison.classes, object)[probabilities.argmax(axis=1)]
        section = Predictions(list(names), predicted.tolist(), probabilities.round(6), tuple(notes))
        return replace(self, sections={**self.sections, "predictions": section})

    def _coded(self, X: Any) -> Table:
        schema = Schema.of(self.dataset)
        if (
            isinstance(X, np.ndarray)
            and X.ndim == 2
            and X.shape[1] > len(schema.columns) + len(self.dataset.set_aside)
        ):
            raise InputError(
                f"The new array has {X.shape[1]:,} columns, more than the training data had; "
                "give the same columns in the same order."
            )
        if self.dataset.counted:
            table = as_table_like(X, schema, check=False)
            counted = set(self.dataset.counted)
            values = table.values([j for j, name in enumerate(table.names) if name in counted])
            if values.any() and not (values > np.floor(values)).any():
                raise InputError(
                    "The model was trained on log counts per million and these are raw counts; "
                    "give the new file's path, so that it is scaled in the same way."
                )
        return as_table_like(X, schema)


def compare_classifiers(
    X: Any,
    y: Any = None,
    *,
    models: str | Iterable[str] | None = None,
    folds: int | None = None,
    repeats: int | None = None,
    feature_counts: int | Sequence[int] | None = None,
    permutations: int = 0,
    covariates: Any = None,
    units: Any = None,
    types: Mapping[Hashable, str] | None = None,
    missing: Any = None,
    positive: Any = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    progress: Progress = silent,
) -> ComparisonResult:
    """Estimate each family's error by nested cross-validation, and that of picking the best.

    Imputing, scaling, the feature filter, the number of features and each family's settings are all
    chosen inside the training fold.

    Args:
        X: A DataFrame or an array, with any kinds of column and missing values; or a Dataset.
        y: Each row's class; not needed with a Dataset.
        models: The families to compare, by name. The default is all.
        folds: Outer folds: by default 10, or 5 from 1,000 rows.
        repeats: How often the folds are drawn: by default twice, or once from 150 rows.
        feature_counts: The numbers of features to choose among.
        permutations: How often to run everything again on shuffled labels, for a p-value.
        covariates: Columns that the filter always keeps.
        units: Rows that share a value, such as a patient's, stay in one fold.
        types, missing, positive: Settle how the table is read, as in `read`.
        random_state: Seeds every random choice.
        n_jobs: How many cores to use; `None` is all. The result does not depend on it.
        progress: Is told of each stage and step.
    """
    counts = None if feature_counts is None else np.ravel(feature_counts).tolist()
    request = ComparisonOptions(find_learners(models), folds, repeats, counts, permutations)
    run = Run.of(random_state, n_jobs, progress)
    dataset = as_classes(
        X, y, covariates=covariates, units=units, types=types, missing=missing, positive=positive
    )
    comparison, refit = compare(dataset, request, run)
    options = {
        "models": [family.name for family in request.learners],
        "folds": comparison.resampling.folds,
        "repeats": comparison.resampling.repeats,
        "feature_counts": comparison.resampling.feature_counts,
        "permutations": permutations,
        "seed": run.seed,
    }
    return ComparisonResult(dataset, options, {"comparison": comparison}, _refit=refit)
