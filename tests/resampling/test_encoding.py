import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import StandardScaler

from pleached.resampling.encoding import AS_NUMBER, MAX_INDICATORS, Encoder

NAN = np.nan


@given(st.integers(0, 99), st.sampled_from([0, 1e6]))
def test_numbers_are_encoded_as_scikit_learn_scales_and_imputes_them(seed, offset):
    rng = np.random.default_rng(seed)
    values = rng.normal(offset, 3, (40, 6))
    values[rng.random(values.shape) < 0.15] = NAN
    train, test = np.arange(30), np.arange(30, 40)
    scaler = StandardScaler().fit(values[train])
    imputer = SimpleImputer().fit(scaler.transform(values[train]))
    encoded = Encoder.fit(values[train], np.zeros(6, int)).transform(values[test])
    assert encoded == pytest.approx(imputer.transform(scaler.transform(values[test])), abs=1e-8)


def test_a_nominal_column_gets_an_indicator_for_each_level_seen_in_training():
    values = np.array([[0, 0], [2, 1], [2, 0], [2, 1], [1, 0], [NAN, NAN]])
    encoder = Encoder.fit(values[:4], np.array([3, 2]))
    assert encoder.source.tolist() == [0, 0, 1]
    assert encoder.level.tolist() == [0, 2, AS_NUMBER]
    assert encoder.transform(values[[0, 4, 5]]) == pytest.approx(
        np.array([[0.75, -0.75, -1], [-0.25, -0.75, -1], [0, 0, 0]])
    )


def test_columns_that_say_nothing_in_training_are_zero_everywhere():
    values = np.array([[0.1, NAN, NAN]] * 7 + [[5.0, 2.0, 1.0]])
    encoder = Encoder.fit(values[:7], np.array([0, 0, 4]))
    assert encoder.transform(values).tolist() == [[0, 0, 0]] * 8


def test_only_the_commonest_levels_get_indicators():
    values = np.r_[np.arange(500), np.arange(400, 500)].astype(float)[:, None]
    encoder = Encoder.fit(values, np.array([500]))
    assert encoder.level.tolist() == list(range(500 - MAX_INDICATORS, 500))
