import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pleached.dataset.dataset import Dataset
from pleached.dataset.outcome import Categorical
from pleached.dataset.table import Column, Kind, Table
from pleached.resampling.study import Study, strongest_first


@given(st.integers(0, 99))
def test_cells_are_the_tables_values_whichever_matrix_holds_them(seed):
    rng = np.random.default_rng(seed)
    values = rng.choice([0, 1, 2, np.nan], (12, 5))
    kinds = [Kind.GENOTYPE if coin else Kind.NUMERIC for coin in rng.integers(2, size=5)]
    table = Table.from_values(values, [Column(j, kind) for j, kind in enumerate(kinds)])
    outcome = Categorical("y", np.arange(12) % 2, ("a", "b"))
    study = Study.of(Dataset(table, outcome, Table.without_columns(12)))
    rows, columns = rng.integers(12, size=7), rng.permutation(5)[:3]
    np.testing.assert_array_equal(study.cells(rows, columns), values[np.ix_(rows, columns)])


@given(st.lists(st.sampled_from([-np.inf, 0.0, 1.0, 2.5]), min_size=1), st.integers(1, 20))
def test_the_strongest_are_the_start_of_a_stable_sort(evidence, most):
    expected = np.argsort(-np.array(evidence), kind="stable")[:most]
    assert strongest_first(np.array(evidence), most).tolist() == expected.tolist()
