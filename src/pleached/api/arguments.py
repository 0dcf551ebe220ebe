"""The arguments that several analyses share, checked in one place."""

from typing import Any

import numpy as np

from pleached.dataset.dataset import Dataset
from pleached.dataset.prepare import as_dataset
from pleached.resampling.preparation import prepare_for_resampling
from pleached.runtime.errors import NotApplicableError, require_count

MAX_CLASSES = 100


def as_classes(X: Any, y: Any, **roles: Any) -> Dataset:
    """A Dataset whose outcome is classes, ready to be resampled. See `as_dataset`."""
    task = None if isinstance(X, Dataset) else "classification"
    dataset = as_dataset(X, y, task=task, **roles)
    if dataset.strata is not None:
        raise NotApplicableError(
            "One rule is learned from all rows, so --by does not apply; give that column as "
            "--covariate or --group, or analyse each level's rows in a run of their own."
        )
    dataset = prepare_for_resampling(dataset)
    if len(dataset.outcome.classes) > MAX_CLASSES:
        raise NotApplicableError(
            f"The outcome '{dataset.outcome.name}' has {len(dataset.outcome.classes):,} classes, "
            f"and this analysis takes at most {MAX_CLASSES}; merge some of them."
        )
    return dataset


def as_seed(random_state: int | None) -> int:
    """A number even for `None`, so that the settings record how to repeat the run."""
    if random_state is None:
        return int(np.random.default_rng().integers(2**32))
    require_count("random_state", random_state, 0)
    return random_state
