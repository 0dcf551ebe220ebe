"""How well the outcome can be predicted, and by what."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from pleached.api.model import Model
from pleached.api.result import Result
from pleached.comparison.compare import compare
from pleached.comparison.plan import ComparisonOptions
from pleached.comparison.results import Comparison, ModelScore
from pleached.dataset.events import with_horizon
from pleached.learners.predictor import Predictor
from pleached.learners.registry import find_learners
from pleached.report.comparison.summary import model_columns, model_rows
from pleached.report.performance.summary import held_out_columns
from pleached.resampling.performance import DEFAULT_THRESHOLD
from pleached.resampling.preparation import as_resampled
from pleached.runtime.progress import Progress, silent
from pleached.runtime.run import Run

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class ComparisonResult(Result):
    """The families' scores, and the selected model. `comparison` holds every detail."""

    _refit: Callable[[], Predictor] = field(kw_only=True)

    @cached_property
    def model(self) -> Model:
        """The selected model, fitted to all the rows."""
        threshold = self.comparison.at_threshold
        return Model.of(self.dataset, self._refit(), self.selected.metrics, threshold)

    @property
    def comparison(self) -> Comparison:
        return self.sections["comparison"]

    @property
    def selected(self) -> ModelScore:
        """Tuning and averaging the families inside each training fold. Report its `metrics`."""
        return self.comparison.selected

    @property
    def winner(self) -> str:
        """The family with the largest weight in `model`."""
        return self.comparison.winner

    @property
    def table(self) -> "pd.DataFrame":
        """The families, the best first, then `selected` and `baseline`."""
        import pandas as pd

        section = self.document["comparison"]
        return pd.DataFrame(model_rows(section), columns=model_columns(section))

    @property
    def confusion(self) -> "pd.DataFrame":
        """`selected`'s counts, with a row for each true class and a column for each predicted."""
        import pandas as pd

        classes = pd.Index(self.dataset.outcome.classes)
        return pd.DataFrame(
            self.comparison.confusion, classes.rename("true"), classes.rename("predicted")
        )

    @property
    def held_out(self) -> "pd.DataFrame":
        """`selected`'s prediction for each sample, with the columns of `held_out.tsv`."""
        import pandas as pd

        return pd.DataFrame(held_out_columns(self.document["comparison"]))

    def predict_proba(self, X: Any) -> "pd.DataFrame":
        """That of `model`."""
        return self.model.predict_proba(X)

    def predict_survival(self, X: Any, times: Any) -> "pd.DataFrame":
        """That of `model`."""
        return self.model.predict_survival(X, times)

    def predict(self, X: Any) -> "pd.Series":
        """That of `model`."""
        return self.model.predict(X)


def compare_models(
    X: Any,
    y: Any = None,
    *,
    time: Any = None,
    models: str | Iterable[str] | None = None,
    folds: int | None = None,
    repeats: int | None = None,
    feature_counts: int | Sequence[int] | None = None,
    permutations: int = 0,
    metric: str | None = None,
    threshold: float = DEFAULT_THRESHOLD,
    horizon: float | None = None,
    task: str | None = None,
    covariates: Any = None,
    units: Any = None,
    types: Mapping[Hashable, str] | None = None,
    missing: Any = None,
    positive: Any = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    progress: Progress = silent,
) -> ComparisonResult:
    """Measure each family by nested cross-validation, and the model that is selected from them.

    Imputing, scaling, the feature filter, the number of features, each family's settings and the
    families' weights are all chosen inside the training fold.

    Args:
        X: A DataFrame or an array, with any kinds of column and missing values; or a Dataset.
        y: The outcome, or the name of its column in `X`; not needed with a Dataset.
        time: The times of follow-up, or their name in `X`; `y` then says whether the event
            happened. A structured `y` of events and times, as in scikit-survival, holds both.
        models: The families to compare, by name. The default is all.
        folds: Outer folds: by default 10, or 5 from 1,000 rows.
        repeats: How often the folds are drawn: by default twice, or once from 150 rows.
        feature_counts: The numbers of features to choose among.
        permutations: How often to run everything again on shuffled labels, for a p-value.
        metric: What tuning and selection optimise: by default "log_loss" for classes, or else
            "brier", "error" or "auc"; "rmse" or "r2" for a number; and "log_loss", "concordance"
            or "integrated_brier" for a time to event.
        threshold: The probability from which a sample counts as positive, for two classes.
        horizon: For a time to event, when the predicted risks are judged. By default it is a
            round time by which three quarters of the events have happened.
        task: "regression" or "classification"; by default the outcome's values decide.
        covariates: Columns that the filter always keeps. They also get a row of their own.
        units: Rows that share a value, such as a patient's, stay in one fold.
        types, missing, positive: Settle how the table is read, as in `read`.
        random_state: Seeds every random choice.
        n_jobs: How many cores to use; `None` is all. The result does not depend on it.
        progress: Is told of each stage and step.
    """
    counts = None if feature_counts is None else np.ravel(feature_counts).tolist()
    models = models if models is None or isinstance(models, str) else list(models)
    request = ComparisonOptions(models, folds, repeats, counts, permutations, metric, threshold)
    run = Run.of(random_state, n_jobs, progress)
    dataset = as_resampled(
        X,
        y,
        time=time,
        task=task,
        covariates=covariates,
        units=units,
        types=types,
        missing=missing,
        positive=positive,
    )
    dataset = replace(dataset, outcome=with_horizon(dataset.outcome, horizon))
    comparison, refit = compare(dataset, request, run)
    options = {
        "models": [family.name for family in find_learners(models, dataset.outcome)],
        "folds": comparison.resampling.folds,
        "repeats": comparison.resampling.repeats,
        "feature_counts": comparison.resampling.feature_counts,
        "permutations": permutations,
        "metric": comparison.metric,
        "threshold": comparison.at_threshold and threshold,
        "seed": run.seed,
    }
    return ComparisonResult(dataset, options, {"comparison": comparison}, _refit=refit)


def compare_classifiers(X: Any, y: Any = None, **options: Any) -> ComparisonResult:
    """`compare_models`, with the outcome taken as classes whatever its values."""
    return compare_models(X, y, task="classification", **options)
