from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.multitest import multipletests

from pleached.interactions.search.state import SearchPenalty, q_values


@given(st.integers(2, 9), st.sets(st.integers(0, 8)), st.integers(2, 4))
def test_all_possible_groups_together_spend_exactly_the_error_rate(width, active, max_order):
    log_penalty = SearchPenalty(width, {index for index in active if index < width}, max_order)
    groups = [g for order in range(2, max_order + 1) for g in combinations(range(width), order)]
    assert sum(np.exp(-log_penalty(group)) for group in groups) == pytest.approx(1)


@given(st.lists(st.floats(1e-12, 1), min_size=1, max_size=30))
def test_equal_prices_give_benjamini_and_hochberg(p_values):
    ours = q_values(np.log(np.multiply(p_values, len(p_values))).tolist())
    assert ours == pytest.approx(multipletests(p_values, method="fdr_bh")[1])
