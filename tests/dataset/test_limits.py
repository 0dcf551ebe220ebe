import numpy as np
import pytest
from scipy import sparse

from pleached.dataset.prepare import as_dataset
from pleached.dataset.table import MAX_COLUMNS, require_room
from pleached.runtime.errors import InputError
from pleached.runtime.memory import require_memory


def test_a_job_too_large_is_refused_with_its_figure():
    with pytest.raises(InputError, match=r"^The scan needs about 900,000.0 GB .* free; do less\.$"):
        require_memory(9e14, "The scan", "do less")


def test_a_table_past_a_limit_is_refused():
    with pytest.raises(InputError, match="the limit is 20,000,000"):
        require_room(1, MAX_COLUMNS + 1, 1, "'wide.csv'")


def test_a_sparse_matrix_is_measured_before_it_is_filled_in():
    with pytest.raises(InputError, match="1,000,000 rows and 10,000,000 columns"):
        as_dataset(sparse.csr_matrix((10**6, 10**7)), np.zeros(10**6))
