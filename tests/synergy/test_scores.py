from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.tables.screens import DOSES, drug_screen, planted
from pleached import find_synergy
from pleached.synergy.noise import moderate
from pleached.synergy.regions import combined


def screen(*arguments, seed=0, **design):
    return drug_screen(np.random.default_rng(seed), *arguments, **design)


def numbers(result):
    return sorted(int(block.block) for block in result.findings)


def test_a_block_worked_by_hand():
    # Against untreated wells of 200, the drugs leave 0.8 and 0.5 alone, and 0.25 together.
    frame = pd.DataFrame({"a": [0, 1, 0, 1] * 2, "b": [0, 0, 2, 2] * 2})
    frame["signal"] = np.add([200, 160, 100, 50] * 2, [1] * 4 + [-1] * 4)
    (block,) = find_synergy(frame).blocks
    assert block.excess == pytest.approx({"bliss": 15, "hsa": 25, "loewe": None, "zip": None})
    # Each mean has the error 0.5 points, and the slopes are 1, 0.5, 0.8 and 2 × 0.4 − 0.25.
    error = 0.5 * np.linalg.norm([1, 0.5, 0.8, 0.55])
    low, high = block.intervals["bliss"]
    assert 2.77 < (high - low) / 2 / error < 3.2  # Student's t with 3 to 4 degrees of freedom


@pytest.mark.parametrize("file", ["drug_pairs_oneil.csv", "drug_pairs_oneil_matrix.csv"])
def test_the_oneil_blocks_agree_with_the_package_synergy(public_data, file):
    first, second = find_synergy(next(public_data.rglob(file))).findings
    assert (first.drugs, first.direction) == (("MK-1775", "Niraparib"), "synergy")
    assert (second.drugs[0], second.direction) == ("Paclitaxel", "antagonism")
    assert list(first.excess.values()) == pytest.approx([35.3, 40.9, 37.4, 35.2], abs=1)
    assert list(second.excess.values()) == pytest.approx([-77.7, -71.8, -74.0, -77.9], abs=1)


@pytest.mark.parametrize("replicates", [1, 3])
def test_null_p_values_are_not_too_small(replicates):
    table = screen(400, replicates, plate_spread=0.05, noise_kind="grows with the signal")
    result = find_synergy(table).table
    assert 0.01 < (result.p_value < 0.05).mean() < 0.06
    assert 0.93 < ((result.bliss_low < 0) & (result.bliss_high > 0)).mean() < 0.99
    assert result.confirmed.sum() <= 1


def test_planted_blocks_are_found_and_ranked_first():
    result = find_synergy(screen(100, 3, planted(100, 10, 15) - planted(100, 3, 30)))
    assert numbers(result) == list(range(1, 11))
    assert [b.direction for b in result.blocks[:11]] == ["synergy"] * 7 + ["antagonism"] * 3 + [
        None
    ]


def test_synergy_is_found_where_antagonism_cancels_the_mean():
    excess = np.zeros((5, 5))
    excess[:2, :2], excess[3:, 3:] = 25, -25
    (block,) = find_synergy(screen(1, 3, excess, noise=2)).findings
    assert (block.direction, block.excess["bliss"]) == ("mixed", pytest.approx(0, abs=2))
    assert [region.doses for region in block.regions] == [[(0.1, 0.3)] * 2, [(3, 10)] * 2]


def test_a_block_without_replicates_borrows_the_noise():
    small = screen(1, 1, 25, noise=2, doses=DOSES[[0, 3]]).assign(block_id=0)
    assert "too few wells" in find_synergy(small).blocks[0].not_tested
    first = find_synergy(pd.concat([small, screen(20, 3, noise=2, seed=1)])).blocks[0]
    assert (first.block, first.direction) == ("0", "synergy")


@pytest.mark.parametrize("noise", [0, 3])
def test_a_drug_with_itself_has_no_loewe_synergy(noise):
    table = screen(40, 3, null="loewe", noise=noise)
    result = find_synergy(table, reference="loewe")
    assert result.findings == []
    assert result.table.loewe.abs().mean() < 0.05 + noise / 2
    assert result.table.drugs.str.fullmatch(r"(.*) \+ \1").all()
    assert len(find_synergy(table, reference="hsa").findings) > 3


@pytest.mark.parametrize("reference", ["hsa", "loewe", "zip"])
def test_each_reference_confirms_its_own_excess(reference):
    null = reference.replace("zip", "bliss")
    table = screen(30, 3, planted(30, 3, 15), null=null, noise=3)
    assert numbers(find_synergy(table, reference=reference)) == [1, 2, 3]


def test_a_curve_that_does_not_fit_is_flagged_and_confirms_nothing():
    table = screen(1, 3, noise=1)
    table.loc[table.conc1.isin([0.3, 3]), "response"] *= 0.3
    result = find_synergy(table, reference="zip")
    assert [curve.fits for curve in result.blocks[0].curves] == [False, True]
    assert result.blocks[0].not_tested == "a single-drug curve does not fit"
    assert "drug 0 in block 1" in repr(result)


@pytest.mark.parametrize("reference", ["bliss", "hsa"])
@pytest.mark.parametrize(("n_drugs", "acting"), [(3, "ab"), (3, "abc"), (4, "abc"), (4, "abcd")])
def test_larger_combinations_are_tested_beyond_their_parts(n_drugs, acting, reference):
    names = list("abcd"[:n_drugs])
    frame = pd.DataFrame(list(product([0, 1, 2, 4], repeat=n_drugs)) * 2, columns=names)
    survival = (1 / (1 + 0.1 * frame)).prod(axis=1) * (1 - 0.4 * frame[list(acting)].all(axis=1))
    frame["viability"] = 100 * survival + np.random.default_rng(1).normal(size=len(frame))
    found = find_synergy(frame, reference=reference, fdr=0.01).findings
    larger = [("".join(b.drugs), b.direction) for b in found if len(b.drugs) >= len(acting)]
    assert (acting, "synergy") in larger
    assert all(len(drugs) == len(acting) for drugs, _ in larger)


def test_a_single_reading_copied_beside_replicates_counts_once():
    table = screen(100, 3)
    is_input = table.conc1 * table.conc2 == 0
    first = table.groupby(["block_id", "conc1", "conc2"]).response.transform("first")
    copied = find_synergy(table.assign(response=table.response.mask(is_input, first))).table
    once = find_synergy(table[~is_input | (table.index < 3600)]).table
    assert copied.p_value.tolist() == pytest.approx(once.p_value.tolist())


@settings(max_examples=10)
@given(st.integers(0, 1000), st.floats(0.001, 1000), st.sampled_from([1, 2]))
def test_order_scale_and_workers_change_nothing(seed, factor, replicates):
    table = screen(4, replicates, 5, seed=seed)
    swapped = {"drug1": "drug2", "drug2": "drug1", "conc1": "conc2", "conc2": "conc1"}
    other = table.sample(frac=1, random_state=seed).rename(columns=swapped)
    other["response"] *= factor
    first, second = (
        find_synergy(each, n_jobs=jobs).table.sort_values("block")[["p_value", "bliss", "zip"]]
        for each, jobs in ((table, 1), (other, 2))
    )
    assert second.to_numpy() == pytest.approx(first.to_numpy(), rel=1e-3, abs=1e-3)


def test_the_prior_of_the_variances_is_recovered():
    rng = np.random.default_rng(0)
    true = 2 * 10 / rng.chisquare(10, 20_000)
    squares = true * rng.chisquare(6, 20_000)
    variances, df = moderate(squares, np.full(20_000, 6.0))
    is_usual = df > 6  # the noisiest keep their own
    assert is_usual.mean() == pytest.approx(0.995, abs=0.003)
    assert df[is_usual] == pytest.approx(16, rel=0.08)
    assert variances[is_usual] == pytest.approx((10 * 2 + squares[is_usual]) / 16, rel=0.08)


def test_regions_are_combined_as_simes_says():
    # The whole block has half the weight, and each of the two others a quarter.
    p_values = np.array([[0.01, 0.5, 0.9], [0.9, 0.01, 0.9], [0.03, 0.02, 0.02]])
    assert combined(p_values, np.ones((3, 3), bool)) == pytest.approx([0.02, 0.04, 0.03])
