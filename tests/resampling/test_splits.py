import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pleached.resampling.splits import (
    bootstrap,
    cross_validation,
    hold_out,
    leave_one_out,
    shuffled_rows,
)

class_sizes = st.lists(st.integers(2, 30), min_size=2, max_size=5)


def cohort(sizes, seed):
    """Labels and units, with `sizes` units per class and one to four rows per unit."""
    rng = np.random.default_rng(seed)
    unit_labels = np.repeat(np.arange(len(sizes)), sizes)
    units = rng.permutation(np.repeat(np.arange(sum(sizes)), rng.integers(1, 5, sum(sizes))))
    return unit_labels[units], 3 * units


@given(class_sizes, st.integers(2, 10), st.integers(0, 99))
def test_each_repeat_tests_every_row_once_and_spreads_each_class(sizes, n_folds, seed):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    splits = cross_validation(labels, n_folds, seed=seed)
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(len(labels)))
    counts = np.array([np.bincount(labels[test], minlength=len(sizes)) for _, test in splits])
    assert np.ptp(counts, axis=0).max() <= 1
    assert np.ptp(counts.sum(axis=1)) <= 1


@given(class_sizes, st.integers(0, 99))
def test_no_scheme_divides_a_unit_or_trains_without_a_class(sizes, seed):
    labels, units = cohort(sizes, seed)
    for train, test in [
        *cross_validation(labels, 5, 2, units=units, seed=seed),
        *bootstrap(labels, 3, units=units, seed=seed),
        *leave_one_out(len(labels), units=units),
        hold_out(labels, 0.3, units=units, seed=seed),
    ]:
        assert not set(units[train]) & set(units[test])
        assert set(train) | set(test) == set(range(len(labels)))
        assert set(labels[train]) == set(labels)


def test_repeats_differ_even_when_every_unit_has_its_own_size():
    units = np.repeat(np.arange(20), np.arange(1, 21))
    splits = cross_validation(units % 2, 5, 2, units=units)
    assert len({tuple(split.test) for split in splits}) == 10


def test_three_rows_a_class_give_three_balanced_folds():
    labels = np.repeat([0, 1], 3)
    assert [labels[test].tolist() for _, test in cross_validation(labels, 10)] == [[0, 1]] * 3


def test_a_bootstrap_leaves_out_one_row_in_e():
    splits = bootstrap(np.arange(2000) % 2, 20)
    assert np.mean([len(test) for _, test in splits]) / 2000 == pytest.approx(1 / np.e, abs=0.01)


def test_shuffling_moves_the_labels_of_whole_units():
    labels, units = cohort([15, 15], seed=0)
    shuffled = labels[shuffled_rows(labels, units=units)]
    assert (shuffled != labels).any()
    assert all(len(set(shuffled[units == unit])) == 1 for unit in units)


def test_shuffling_keeps_matched_pairs_matched():
    labels, units = np.arange(40) % 2, np.arange(40) // 2
    shuffled = labels[shuffled_rows(labels, units=units)]
    assert (shuffled != labels).any()
    assert (shuffled.reshape(20, 2).sum(axis=1) == 1).all()
