import numpy as np
import pytest

from pleached import InputError
from pleached.dataset.prepare import as_dataset
from pleached.resampling.preparation import prepare_for_resampling


def noise(n_rows):
    return np.random.default_rng(0).normal(size=(n_rows, 5))


def test_copied_rows_become_one_unit_with_one_note():
    rows = np.r_[np.arange(60), np.arange(20)]
    prepared = prepare_for_resampling(as_dataset(noise(60)[rows], rows % 2))
    assert (prepared.units[:20] == prepared.units[60:]).all()
    assert len(set(prepared.units)) == 60
    assert sum("exact copies" in note for note in prepare_for_resampling(prepared).notes) == 1


def test_copies_join_the_units_that_they_link():
    rows = np.r_[np.arange(60), np.arange(20)]
    given = np.arange(80) // 2
    prepared = prepare_for_resampling(as_dataset(noise(60)[rows], rows % 2, units=given))
    assert len(set(prepared.units[[0, 1, 60, 61]])) == 1
    assert len(set(prepared.units)) == 30


def test_rows_that_repeat_by_chance_stay_apart():
    rng = np.random.default_rng(0)
    dataset = as_dataset(rng.integers(0, 2, (400, 4)), rng.integers(0, 2, 400))
    assert prepare_for_resampling(dataset).units is None


def test_small_classes_are_named_and_left_out():
    labels = np.array(["a"] * 10 + ["b"] * 2 + ["c"] * 10)
    prepared = prepare_for_resampling(as_dataset(noise(22), labels))
    assert prepared.outcome.classes == ("a", "c")
    assert prepared.outcome.values.tolist() == [0] * 10 + [1] * 10
    assert "'b' (2 of 22 rows)" in prepared.notes[-1]


def test_a_class_is_as_large_as_its_number_of_units():
    labels = np.array(["a"] * 10 + ["b"] * 10)
    with pytest.raises(InputError, match="these have fewer: 'b'"):
        prepare_for_resampling(as_dataset(noise(20), labels, units=np.r_[np.arange(10), [10] * 10]))


def test_a_number_needs_a_few_independent_samples():
    with pytest.raises(InputError, match="there are 5"):
        prepare_for_resampling(
            as_dataset(noise(30), np.linspace(0, 1, 30), units=np.arange(30) % 5)
        )
