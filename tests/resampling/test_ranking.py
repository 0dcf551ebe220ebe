import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency, f_oneway, norm
from scipy.stats.contingency import crosstab

from pleached.dataset.table import Column, Kind, Table
from pleached.resampling.splits import interleave
from pleached.resampling.study import Ranker, strongest_first


def table(values, kind=Kind.NUMERIC, n_levels=0):
    levels = tuple(map(str, range(n_levels)))
    return Table.from_values(values, [Column(j, kind, levels) for j in range(values.shape[1])])


@given(st.integers(0, 99), st.integers(2, 4), st.sampled_from([0, 1e7]))
def test_numbers_are_ordered_by_the_f_test_on_the_training_rows(seed, n_classes, offset):
    values, labels = np.random.default_rng(seed).normal(size=(50, 600)), np.arange(50) % n_classes
    f = f_oneway(*(values[:40][labels[:40] == label] for label in range(n_classes))).statistic
    ranking = strongest_first(
        Ranker(table(values + offset)).evidence(np.arange(40), labels), 10_000
    )
    assert ranking[:20].tolist() == np.argsort(-f)[:20].tolist()


def test_genotypes_with_missing_calls_are_ranked_as_the_same_numbers_are():
    rng = np.random.default_rng(0)
    values, labels = rng.choice([0, 1, 2, np.nan], (80, 30)), np.arange(80) % 2
    as_calls, as_numbers = (
        Ranker(each).evidence(np.arange(80), labels)
        for each in (table(values, Kind.GENOTYPE, 3), table(values))
    )
    present = np.flatnonzero(~np.isnan(values[:, 0]))
    assert as_calls == pytest.approx(as_numbers)
    assert as_numbers[0] == pytest.approx(Ranker(table(values)).evidence(present, labels)[0])


def test_a_nominal_features_evidence_is_the_normal_score_of_its_chi_square():
    values = np.random.default_rng(0).choice([0, 1, 2, 3, np.nan], (300, 10))
    labels = np.arange(300) % 3
    expected = [
        norm.isf(chi2_contingency(crosstab(column[seen], labels[seen]).count).pvalue)
        for column, seen in zip(values.T, ~np.isnan(values.T), strict=True)
    ]
    found = Ranker(table(values, Kind.NOMINAL, 6)).evidence(np.arange(300), labels)
    assert found == pytest.approx(expected, abs=0.05)


def test_constant_and_empty_columns_come_last():
    values = np.column_stack([np.full(20, 0.1), np.full(20, np.nan), np.arange(20.0)])
    assert Ranker(table(values)).evidence(np.arange(20), np.arange(20) % 2).argmax() == 2


def test_any_beginning_of_the_training_rows_has_every_class_in_proportion():
    labels = np.repeat([0, 1, 2], [7000, 2997, 3])
    order = interleave(labels, seed=0)
    assert sorted(order) == list(range(10_000))
    assert np.bincount(labels[order[:100]]) == pytest.approx([70, 30, 1], abs=1)
