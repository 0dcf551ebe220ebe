"""The two forms of `pleached predict`: from a saved model, and from training samples."""

from dataclasses import asdict, replace
from pathlib import Path

from pleached.api.model import load_model
from pleached.api.new_samples import from_file
from pleached.api.result import Result
from pleached.cli.options import CompareOptions, DataOptions, RunOptions
from pleached.cli.run import analyse, analyse_file
from pleached.dataset.dataset import Dataset
from pleached.dataset.schema import Schema
from pleached.runtime.errors import InputError
from pleached.runtime.progress import Progress

# What training settled for good.
_SETTLED = ("keep", "covariate", "by", "positive", "task", "log_cpm")


def apply_model(
    path: Path,
    new: Path,
    data: DataOptions,
    run: RunOptions,
    options: CompareOptions,
    save_model: Path | None,
) -> None:
    given = {name: getattr(data, name) for name in _SETTLED} | {"save_model": save_model}
    given |= asdict(replace(options, threshold=None, horizon=None)) | {
        "permutations": options.permutations or None
    }
    for name in (name for name, value in given.items() if value is not None):
        raise InputError(
            f"--{name.replace('_', '-')} is for training, and '{path.name}' is a finished model; "
            "leave it out."
        )

    def apply(progress: Progress) -> Result:
        progress("Predicting")
        model = load_model(path).with_horizon(options.horizon)
        result = model.result(model.sections_for_file(new, data.request(), options.threshold))
        return replace(result, options={**asdict(data), "model_file": path.name})

    inputs = [each for each in (path, new, data.samples) if each]
    analyse(new.name, run, apply, ["predictions"], inputs=inputs)


def fit_and_apply(
    train: Path,
    new: Path,
    data: DataOptions,
    run: RunOptions,
    options: CompareOptions,
    save_model: Path | None,
) -> None:
    request = replace(data.request(), is_of_training=True)

    def predict(dataset: Dataset, progress: Progress) -> Result:
        # Read first, so that a fault in it is reported before the long part.
        progress(f"Reading {new.name}")
        from_file(new, Schema.of(dataset), request, [])
        result = options.compare(dataset, run, progress)
        progress("Predicting")
        sections = result.model.sections_for_file(new, request, options.threshold)
        return replace(result, sections={**result.sections, **sections})

    analyse_file(train, data, run, predict, ["comparison", "predictions"], [new], save_model)
