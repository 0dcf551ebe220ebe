"""A fitted model that can be saved, applied to new samples, and validated on them."""

from collections.abc import Hashable
from dataclasses import asdict, dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from pleached.api.new_outcome import new_outcome
from pleached.api.new_samples import NewSamples, from_file, from_memory
from pleached.api.reading import as_path
from pleached.api.result import Result
from pleached.dataset.arrays import raw_table
from pleached.dataset.dataset import Dataset
from pleached.dataset.dependence import Dependence
from pleached.dataset.events import check_horizon, event_and_time_fields
from pleached.dataset.labels import as_nominal
from pleached.dataset.outcome import ZERO_OR_ONE, Categorical, Outcome, Survival
from pleached.dataset.schema import Schema
from pleached.dataset.table import Vector
from pleached.learners.predictor import Predictor
from pleached.learners.storage import read_model, write_model
from pleached.readers.request import Request
from pleached.report.document import Document, describe_dataset, document_of, plain
from pleached.resampling.metrics import HeldOut
from pleached.resampling.performance import AtThreshold, Metrics, check_threshold, performance_of
from pleached.resampling.splits import Split
from pleached.resampling.survival_metrics import Hazards
from pleached.resampling.survival_performance import risks_by_horizon
from pleached.runtime.arrays import Array, Codes, Floats
from pleached.runtime.errors import InputError, listed

if TYPE_CHECKING:
    import pandas as pd

_MIN_UNITS = 2


@dataclass(frozen=True, eq=False)
class Predictions:
    """The `predictions` section.

    Attributes:
        predicted: Each sample's class, its number, or its risk of the event by the `horizon`.
        probabilities: (samples, classes), in the order of the model's classes.
        observed: Each sample's own class or number, or its time; `None` where it is not known.
        events: Whether that time ended with the event.
    """

    samples: list[str]
    predicted: list[Any]
    probabilities: Floats
    notes: tuple[str, ...]
    classes: list[str]
    observed: list[Any] | None = None
    events: list[Any] | None = None
    horizon: float | None = None


@dataclass(frozen=True, eq=False)
class Validation:
    """The `validation` section: how the predictions fared, for the samples with an outcome."""

    n_samples: int
    metrics: Metrics
    confusion: list[list[float]]
    at_threshold: AtThreshold | None
    figures: dict[str, Any]
    horizon: float | None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ValidationResult(Result):
    """A model's predictions for new samples and, where their outcome is known, how those fared."""

    about: dict[str, Any]

    def _document(self) -> Document:
        return document_of(self.about["data"], self.about["input"], self.options, self.sections)

    @property
    def validation(self) -> Validation:
        return self.sections["validation"]

    @property
    def metrics(self) -> Metrics:
        """Each one's `value`, and its 95% interval from `low` to `high`, by name."""
        return self.validation.metrics


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """How the columns are read, and what is predicted from them.

    New samples are a DataFrame, whose columns are matched by name, an array with the training
    data's columns, or the path of a file.
    """

    _schema: Schema
    _predictor: Predictor
    _about: dict[str, Any]

    @classmethod
    def of(
        cls, dataset: Dataset, predictor: Predictor, metrics: Metrics, threshold: AtThreshold | None
    ) -> Self:
        """`metrics` are the cross-validated ones. The model keeps only the columns that it uses."""
        schema, outcome = Schema.of(dataset), dataset.outcome
        about = {
            "target": outcome.name,
            "classes": outcome.classes,
            "has_rest": isinstance(outcome, Categorical) and outcome.has_rest,
            "range": (float(outcome.values.min()), float(outcome.values.max())),
            "widths": (len(schema.columns), len(schema.columns) + len(dataset.set_aside) + 1),
            "threshold": threshold and threshold.threshold,
            "metrics": plain(metrics),
            "input": plain(dataset.source),
            # The notes may name samples.
            "data": plain(describe_dataset(replace(dataset, notes=(), set_aside=()))),
        }
        if isinstance(outcome, Survival):
            about |= {"time": outcome.time_name, "coding": asdict(outcome.coding)}
        return cls(schema.take_columns(predictor.columns), predictor.narrowed(), about)

    @property
    def features(self) -> list[Hashable]:
        """The columns that new samples need, covariates included."""
        return list(dict.fromkeys(column.source for column in self._schema.columns))

    @property
    def classes(self) -> list[Any]:
        """In the order of `predict_proba`'s columns; none for a number."""
        return list(self._about["classes"])

    @property
    def families(self) -> dict[str, float]:
        """The weight of each family in the average."""
        return {each.family: each.weight for each in self._predictor.components}

    @property
    def n_rows_held(self) -> int:
        """How many training rows' values the model keeps, and anyone who gets it can read."""
        return max(each.n_rows_held for each in self._predictor.components)

    @property
    def horizon(self) -> float | None:
        """For a time to event, the time that `predict`'s risks refer to."""
        calibration = self._predictor.last_calibration
        return calibration.horizon if isinstance(calibration, Hazards) else None

    def with_horizon(self, horizon: float | None) -> Self:
        """The same model, predicting and being validated at another time."""
        if horizon is None:
            return self
        check_horizon(horizon, self._hazards().baseline.end)
        moved = replace(self._hazards(), horizon=float(horizon))
        return replace(self, _predictor=self._predictor.with_last_calibration(moved))

    def predict_survival(self, X: Any, times: Any) -> "pd.DataFrame":
        """Each new sample's chance of being free of the event after each of some times.

        It is NaN after the end of the training samples' follow-up.
        """
        import pandas as pd

        hazards, samples = self._hazards(), self._read(X)
        scores = hazards.log_risks(self._predictor.predict(samples.table))
        return pd.DataFrame(
            hazards.baseline.survival(scores, times), _index_of(X, samples), np.ravel(times)
        )

    def predict(self, X: Any) -> "pd.Series":
        """Each new sample's class, its number, or its risk of the event by the `horizon`."""
        import pandas as pd

        samples = self._read(X)
        decided = self._decided(self._predictor.predict(samples.table))
        values = pd.Index(self.classes)[decided] if self.classes else decided
        return pd.Series(values, _index_of(X, samples), name=self._about["target"])

    def predict_proba(self, X: Any) -> "pd.DataFrame":
        """Each new sample's probability of each class."""
        import pandas as pd

        if not self.classes:
            raise InputError(
                f"The outcome '{self._about['target']}' has no classes, so it has no probabilities "
                "of them; use predict."
            )
        samples = self._read(X)
        probabilities = np.exp(self._predictor.predict(samples.table))
        return pd.DataFrame(probabilities, _index_of(X, samples), self.classes)

    def validate(
        self,
        X: Any,
        y: Any = None,
        *,
        time: Any = None,
        units: Any = None,
        threshold: float | None = None,
    ) -> ValidationResult:
        """Measure the model on new samples whose outcome is known.

        Args:
            X: The new samples.
            y: Their outcome, or the name of its column in `X`; by default that of training.
            time: The same for their times of follow-up, unless `y` is a structured array.
            units: What says which rows belong together, such as a patient's, or its name.
            threshold: The probability from which a sample counts as positive, for two classes.
        """
        model = self
        if self.horizon and time is None and (fields := event_and_time_fields(y)):
            y, time = 1 * y[fields[0]], y[fields[1]]
            model = replace(self, _about=self._about | {"coding": asdict(ZERO_OR_ONE)})
        given = self._roles(y, time) | ({} if units is None else {"units": units})
        samples = self._read(X, [each for each in given.values() if isinstance(each, str)])
        columns = {role: _vector(each, role, samples) for role, each in given.items()}
        return self.result(model.sections(samples, columns, threshold, must_validate=True))

    def save(self, path: str | Path, *, force: bool = False) -> Path:
        """Write one file, which `load_model` opens. `force` replaces an earlier model."""
        path = as_path(path, "path")
        parts = {"schema": self._schema, "predictor": self._predictor, "about": self._about}
        write_model(path, parts, force=force)
        return path

    def sections_for_file(
        self, path: Path, request: Request, threshold: float | None
    ) -> dict[str, Any]:
        """What `predict` reports. It is a validation too if the file holds the outcome."""
        is_named = request.target is not None and not request.is_of_training
        roles = self._roles(request.target, request.time) | (
            {"units": request.group} if request.group else {}
        )
        wanted = [name for name in roles.values() if name not in request.drop]
        samples = from_file(path, self._schema, request, wanted)
        named = {"y": request.target, "time": request.time, "units": request.group}
        columns = {
            role: _vector(name, role, samples)
            for role, name in roles.items()
            if name in samples.others or (named[role] and not request.is_of_training)
        }
        return self.sections(samples, columns, threshold, must_validate=is_named)

    def sections(
        self,
        samples: NewSamples,
        columns: dict[str, Vector],
        threshold: float | None,
        *,
        must_validate: bool,
    ) -> dict[str, Any]:
        """`columns` are those of the roles "y", "time" and "units" that the samples have."""
        check_threshold(threshold)
        predictions, labels = self._predictor.predict(samples.table), list(map(str, self.classes))
        sections: dict[str, Any] = {}
        observed, events, notes = None, None, list(samples.notes)
        if "y" in columns:
            try:
                outcome, rows, more = new_outcome(
                    columns, self._about, self._schema, samples.decimal, self.horizon
                )
                sections["validation"] = self._validation(
                    predictions, outcome, rows, columns.get("units"), threshold
                )
                observed = _scattered(_spelled(outcome.values, labels), rows, len(predictions))
                if isinstance(outcome, Survival):
                    events = _scattered((1 * outcome.events).tolist(), rows, len(predictions))
                notes += more
            except InputError as error:
                if must_validate:
                    raise
                notes.append(f"No validation was made. {error}")
        trained_on = self._about["input"]
        if samples.source and trained_on and samples.source.sha256 == trained_on["sha256"]:
            notes.append("These are the training samples themselves, so they flatter the model.")
        probabilities = np.exp(predictions).round(6) if labels else np.zeros((0, 0))
        predicted = _spelled(self._decided(predictions), labels)
        return {
            "model": {
                "families": self.families,
                "n_features": len(self.features),
                "n_rows_held": self.n_rows_held,
                "metrics": self._about["metrics"],
                "applied_to": samples.source,
            },
            "predictions": Predictions(
                samples.names,
                predicted,
                probabilities,
                tuple(notes),
                labels,
                observed,
                events,
                self.horizon,
            ),
            **sections,
        }

    def result(self, sections: dict[str, Any]) -> ValidationResult:
        return ValidationResult(None, {}, sections, about=self._about)

    def _roles(self, y: Any, time: Any) -> dict[str, Any]:
        """The outcome's columns, which by default have the names that they had in training."""
        roles = {"y": self._about["target"] if y is None else y}
        if self.horizon is None and time is not None:
            self._hazards()
        return roles | (
            {"time": self._about["time"] if time is None else time} if self.horizon else {}
        )

    def _hazards(self) -> Hazards:
        if not isinstance(calibration := self._predictor.last_calibration, Hazards):
            raise InputError(
                f"The model's outcome '{self._about['target']}' is not a time to event; leave out "
                "the times, or train it with --time."
            )
        return calibration

    def _read(self, X: Any, wanted: list[str] | None = None) -> NewSamples:
        if isinstance(X, str | PathLike):
            return from_file(as_path(X, "X"), self._schema, Request(), wanted or [])
        return from_memory(X, self._schema, range(*self._about["widths"]), wanted or [])

    def _scores(self, predictions: Floats) -> Floats:
        thresholds = self._predictor.thresholds
        return predictions if thresholds is None else predictions - thresholds

    def _decided(self, predictions: Floats) -> Array:
        if self.horizon:
            return risks_by_horizon(predictions)
        return self._scores(predictions).argmax(axis=1) if self.classes else predictions[:, 0]

    def _validation(
        self,
        predictions: Floats,
        outcome: Outcome,
        rows: Codes,
        groups: Vector | None,
        threshold: float | None,
    ) -> Validation:
        units = None
        if groups is not None:
            codes = as_nominal(groups)[1][rows]
            units = np.where(np.isnan(codes), -1 - rows, codes).astype(np.intp)
        dependence = Dependence.of(len(rows), units)
        if dependence.n_units < _MIN_UNITS:
            raise InputError(
                f"Fewer than two of the new samples have a '{outcome.name}'; give their outcome."
            )
        splits = [Split(np.arange(0), np.arange(len(rows)))]
        held_out, decided = (
            HeldOut(outcome, dependence, splits, [each[rows]])
            for each in (predictions, self._scores(predictions))
        )
        performance = performance_of(held_out, threshold or self._about["threshold"], decided)
        return Validation(len(rows), **vars(performance))

    def __repr__(self) -> str:
        held = f", holding {self.n_rows_held:,} training rows" * bool(self.n_rows_held)
        return (
            f"<Model of '{self._about['target']}' from {len(self.features):,} columns, by "
            f"{listed(self.families)}{held}>"
        )


def load_model(path: str | Path) -> Model:
    """Open a file that `Model.save` or `--save-model` wrote. No code in it is run."""
    parts = read_model(as_path(path, "path"))
    return Model(parts["schema"], parts["predictor"], parts["about"])


def _index_of(X: Any, samples: NewSamples) -> Any:
    return X.index if hasattr(X, "iloc") else samples.names if samples.source else None


def _vector(given: Any, what: str, samples: NewSamples) -> Vector:
    """A column of the new samples, from its name or its values."""
    if isinstance(given, str):
        if given not in samples.others:
            raise InputError(f"The new samples have no column '{given}'; add it, or name another.")
        return samples.others[given]
    table = raw_table(
        given.to_frame() if hasattr(given, "to_frame") else np.reshape(given, (-1, 1))
    )[0]
    if table.n_rows != len(samples.names):
        raise InputError(
            f"X has {len(samples.names):,} rows but {what} has {table.n_rows:,} values."
        )
    return table.vector(0)


def _spelled(values: Array, labels: list[str]) -> list[Any]:
    """Codes as their labels, or numbers as they are."""
    return [labels[code] for code in values.tolist()] if labels else values.tolist()


def _scattered(values: list[Any], rows: Codes, n_rows: int) -> list[Any]:
    """With `None` for the other rows."""
    return list(map(dict(zip(rows.tolist(), values, strict=True)).get, range(n_rows)))
