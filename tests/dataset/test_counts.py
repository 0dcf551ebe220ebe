"""In a table of raw counts, only the genes are counts."""

import numpy as np
import pandas as pd
import pytest

from pleached import read

N = 60


@pytest.fixture
def genes(rng):
    means = np.exp(rng.normal(4, 1.5, 300) + rng.normal(0, 0.5, (N, 1))) * rng.gamma(
        10, 0.1, (N, 300)
    )
    return pd.DataFrame(rng.poisson(means)).add_prefix("ENSG").rename(index="s{}".format)


def log_cpm(counts):
    return np.log2(1 + 1e6 * counts.div(counts.sum(axis=1), axis=0))


@pytest.mark.parametrize("is_turned", [False, True])
@pytest.mark.parametrize(
    "names",
    [
        ["N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"],
        ["__no_feature", "__too_low_aQual"],
        ["Unassigned_NoFeatures", "*"],
    ],
)
def test_a_programs_tallies_are_set_aside(genes, rng, saved, names, is_turned):
    table = pd.DataFrame(rng.integers(1000, 9000, (N, len(names))), genes.index, names).join(genes)
    sheet = saved(pd.DataFrame({"y": [0, 1] * 30}, genes.index), "sheet.csv", index=True)
    dataset = read(saved(table.T if is_turned else table, index=True), "y", samples=sheet)
    assert [entry.column for entry in dataset.set_aside][: len(names)] == names
    np.testing.assert_allclose(dataset.X, log_cpm(genes))


def test_a_total_is_known_by_its_values(genes, saved):
    dataset = read(saved(genes.assign(ENSGX0=genes.sum(axis=1), y=[0, 1] * 30)), "y")
    np.testing.assert_allclose(dataset.X, log_cpm(genes))


@pytest.mark.parametrize("symbols", [False, True])
def test_facts_beside_counts_are_left_as_they_are(genes, rng, saved, symbols):
    if symbols:
        genes.columns = ["".join(rng.choice(list("BCDFGHKLP"), 7)) for _ in genes]
    facts = {
        "AGE": rng.integers(40, 70, N),
        "sex": rng.integers(0, 2, N),
        "SBP1": rng.integers(100, 160, N),
    }
    dataset = read(saved(genes.assign(**facts, y=[0, 1] * 30)), "y")
    np.testing.assert_array_equal(dataset.X[list(facts)], pd.DataFrame(facts))
    np.testing.assert_allclose(dataset.X[genes.columns], log_cpm(genes))
    assert any("left as they are: 'AGE'" in note for note in dataset.notes)
