import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def noise(rng):
    """Makes a table of measurements that say nothing."""
    return lambda n_rows, n_columns=4: pd.DataFrame(
        rng.normal(size=(n_rows, n_columns)).round(3)
    ).add_prefix("m")


@pytest.fixture
def saved(tmp_path):
    """Writes a table as a file, and gives its path."""

    def save(table, name="table.csv", **options):
        table.to_csv(tmp_path / name, **{"index": False} | options)
        return tmp_path / name

    return save
