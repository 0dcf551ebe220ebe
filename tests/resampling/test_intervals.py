import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from pleached.resampling.intervals import error_interval, p_value_worse, wilson_interval
from pleached.resampling.splits import Split, cross_validation


def on_folds(splits, wrong):
    return [wrong[split.test] for split in splits]


@pytest.mark.parametrize("wrong", [0, 1, 17, 50])
def test_the_wilson_interval_is_that_of_statsmodels(wrong):
    interval = wilson_interval(wrong / 50, 50)
    expected = proportion_confint(wrong, 50, method="wilson")
    assert (interval.low, interval.high) == pytest.approx(expected)


def test_one_split_gets_the_binomial_interval():
    split = Split(np.arange(50), np.arange(50, 100))
    interval = error_interval([split], [np.arange(50) < 10])
    assert interval.low == pytest.approx(wilson_interval(0.2, 50).low)


def test_repeating_the_folds_does_not_narrow_the_interval_without_end():
    splits = cross_validation(np.arange(100) % 2, 5, 50)
    interval = error_interval(splits, on_folds(splits, np.arange(100) < 20))
    assert interval.value == pytest.approx(0.2)
    assert interval.high == pytest.approx(wilson_interval(0.2, 50).high)


@pytest.mark.parametrize("n_wrong", [0, 10])
def test_copies_of_a_row_add_no_certainty(n_wrong):
    units = np.repeat(np.arange(50), 4)
    splits = cross_validation(units % 2, 5, 20, units=units)
    interval = error_interval(splits, on_folds(splits, units < n_wrong), units)
    assert interval.high == pytest.approx(wilson_interval(n_wrong / 50, 25).high)


def test_the_paired_test_is_a_t_test_over_rows_with_twice_the_variance():
    rng = np.random.default_rng(0)
    splits = cross_validation(np.arange(200) % 2, 5, 3)
    own = [rng.random(40) < 0.35 for _ in splits]
    rival = [rng.random(40) < 0.25 for _ in splits]
    tested = np.concatenate([split.test for split in splits])
    excess = np.bincount(tested, np.ravel(own) * 1.0 - np.ravel(rival)) / 3
    t = excess.mean() / np.sqrt(2 * excess.var() / 200 + 2 * (excess.mean() / 200) ** 2)
    assert p_value_worse(splits, own, rival) == pytest.approx(stats.t.sf(t, 199))


def test_the_same_mistakes_or_one_more_prove_nothing():
    splits = cross_validation(np.arange(30) % 2, 5, 20)
    none, one = on_folds(splits, np.zeros(30, bool)), on_folds(splits, np.arange(30) == 0)
    assert p_value_worse(splits, one, one) == 1
    assert p_value_worse(splits, one, none) > 0.1


def test_a_balanced_error_is_as_uncertain_as_its_small_class_makes_it():
    labels = (np.arange(1000) < 10).astype(int)
    split = Split(np.arange(0), np.arange(1000))
    weights = 1 / np.bincount(labels)[labels]
    interval = error_interval([split], [np.arange(1000) < 4], weights=weights)
    assert interval.value == pytest.approx(0.2)
    assert interval.high == pytest.approx(wilson_interval(0.2, 4 / (1 / 10 + 1 / 990)).high)
