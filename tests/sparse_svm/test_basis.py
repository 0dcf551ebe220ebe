import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pleached.sparse_svm.basis import (
    add_column,
    empty_basis,
    invert_afresh,
    remove_column,
    replace_row,
)


@given(st.integers(0, 1000), st.lists(st.sampled_from(["grow", "shrink", "column", "row"])))
def test_updates_of_every_kind_keep_the_inverse(seed, exchanges):
    rng = np.random.default_rng(seed)
    exchanges = ["grow"] * 6 + exchanges[:5]
    columns, basis = rng.normal(size=(11, 11)), empty_basis(11)
    for newcomer, exchange in enumerate(exchanges):
        size = basis.size[0]
        enters = exchange in ("grow", "column")
        row_slot = add_column(basis, columns, newcomer) if enters else rng.integers(size)
        if exchange in ("grow", "row"):
            replace_row(basis, columns, row_slot, newcomer)
        else:
            remove_column(basis, rng.integers(size), row_slot)
    size = basis.size[0]
    matrix = columns[basis.active[:size]][:, basis.margin_rows[:size]].T
    assert basis.inverse[:size, :size] @ matrix == pytest.approx(np.eye(size), abs=1e-7)
    basis.inverse[:] = 0
    invert_afresh(basis, columns)
    assert basis.inverse[:size, :size] @ matrix == pytest.approx(np.eye(size), abs=1e-9)
