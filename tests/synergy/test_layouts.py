import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pleached
from benchmarks.tables.screens import drug_screen, planted
from pleached import InputError, find_synergy
from pleached.api.screens import screen_in_table
from pleached.report.sections import files

MEASURES = ["bliss", "hsa", "loewe", "zip", "p_value"]


@pytest.fixture(scope="module")
def wells():
    table = drug_screen(np.random.default_rng(0), 3, 1, planted(3, 1, 25), noise=2)
    return table.astype({"drug1": str, "drug2": str})


def scores(table, **options):
    return find_synergy(table, **options).table[MEASURES].to_numpy()


def assert_same(table, wells, **options):
    assert scores(table, **options) == pytest.approx(scores(wells), rel=1e-3, abs=1e-3)


@pytest.mark.parametrize(
    "header",
    [
        "PairIndex,Drug1,Drug2,Conc1,Conc2,Response,ConcUnit",
        "block_id,drug_row,drug_col,conc_r,conc_c,viability,conc_unit",
        "BlockID,DrugRow,DrugCol,ConcRow,ConcCol,Response,ConcRowUnit",
        "PLATE,Drug A,Drug B,Dose A (µM),Dose B (µM),% Viability,remark",
    ],
)
def test_known_columns_need_no_options(wells, header):
    assert_same(wells.set_axis(header.split(","), axis=1), wells)


@pytest.mark.parametrize("readout", [lambda y: 100 - y, lambda y: 1 - y / 100, lambda y: 173 * y])
def test_every_readout_gives_the_same(wells, readout):
    assert_same(wells.assign(response=readout(wells.response)), wells)


def test_a_plain_table_has_a_column_for_each_drug(wells):
    plain = wells[["conc1", "conc2"]].set_axis(["erlotinib", "repotrectinib"], axis=1)
    plain = plain.assign(cell_line="L" + wells.block_id.astype(str), y=wells.response)
    assert_same(plain, wells)
    (found,) = find_synergy(plain).findings
    assert (found.drugs, found.cell_line) == (("erlotinib", "repotrectinib"), "L1")


def test_a_plain_table_gives_units_in_its_header_or_in_a_column(wells):
    plain = wells.loc[wells.block_id == 1, ["conc1", "conc2", "response"]]
    in_header = plain.set_axis(["x (nM)", "X_uM", "viability"], axis=1)
    in_column = plain.set_axis(["x", "X", "viability"], axis=1).assign(unit="nM")
    for table, units in ((in_header, ("nM", "uM")), (in_column, ("nM", "nM"))):
        (block,) = find_synergy(table).findings
        assert (block.drugs, block.units) == (("x", "X"), units)


def test_a_dataset_is_taken_with_its_levels(wells, tmp_path):
    wells.drop(columns=["drug1", "drug2"]).to_csv(tmp_path / "wells.csv", index=False)
    assert_same(pleached.read(tmp_path / "wells.csv", "response", by="block_id"), wells)


def as_matrices(wells):
    rows = [["My screen"], []]
    for _, block in wells.groupby("block_id"):
        grid = block.pivot(index="conc1", columns="conc2", values="response")
        rows += [["Drug1:", block.drug1.iloc[0]], ["DRUG 2", block.drug2.iloc[0]]]
        rows += [
            ["ConcUnit:", "uM"],
            [None, *grid.columns],
            *grid.reset_index().to_numpy().tolist(),
        ]
        rows.append([])
    return pd.DataFrame(rows, dtype=object)


@pytest.mark.parametrize("form", ["commas", "decimal commas", "tabs", "workbook"])
def test_matrices_are_read_however_they_were_saved(wells, form, tmp_path):
    path, cells = tmp_path / "grids.csv", as_matrices(wells)
    if form == "workbook":
        cells.to_excel(path := tmp_path / "grids.xlsx", header=False, index=False, startcol=1)
    else:
        delimiter = {"commas": ",", "decimal commas": ";", "tabs": "\t"}[form]
        text = cells.to_csv(header=False, index=False, sep=delimiter)
        path.write_text(text.replace(".", ",") if delimiter == ";" else text)
    assert_same(path, wells)
    first = find_synergy(path).blocks[0]
    assert (first.drugs, first.units) == (("drug 0", "drug 1"), ("uM", "uM"))


def test_a_word_in_a_matrix_is_named(wells, tmp_path):
    cells = as_matrices(wells)
    cells.iloc[7, 2] = "bubble"
    cells.to_csv(tmp_path / "grids.csv", header=False, index=False)
    with pytest.raises(InputError, match=r"Row 8 of 'grids.csv' has 'bubble'"):
        find_synergy(tmp_path / "grids.csv")


def test_almanac_lists_drugs_alone_in_rows_of_their_own_and_no_untreated_wells(wells):
    wells = wells.assign(response=wells.response.where(wells.conc1 + wells.conc2 > 0, 100))
    rows = wells[wells.conc1 + wells.conc2 > 0]
    first, second = (rows[name].str[5:].astype(int) + 740 for name in ("drug1", "drug2"))
    is_mixed = rows.conc1 * rows.conc2 > 0
    almanac = pd.DataFrame(
        {
            "PLATE": "P" + rows.block_id.astype(str),
            "NSC1": first.where(rows.conc1 > 0, second),
            "CONCINDEX1": 1,
            "CONC1": 1e-6 * rows.conc1.where(rows.conc1 > 0, rows.conc2),
            "CONCUNIT1": "M",
            "NSC2": second.where(is_mixed),
            "CONC2": 1e-6 * rows.conc2.where(is_mixed),
            "CONCUNIT2": np.where(is_mixed, "M", None),
            "PERCENTGROWTH": 2 * rows.response - 100,
            "PERCENTGROWTHNOTZ": rows.response,
            "EXPECTEDGROWTH": 50,
            "VALID": "Y",
            "CELLNAME": "A549",
        }
    )
    spoiled = almanac.head(3).assign(PERCENTGROWTHNOTZ=0, VALID="N")
    assert_same(pd.concat([almanac, spoiled]), wells)
    assert find_synergy(almanac).findings[0].drugs == ("740", "741")


def test_single_drug_wells_are_shared_across_blocks_units_and_plates(wells):
    lender = wells[wells.block_id == 1]
    borrower = lender.assign(block_id=2, drug1="DRUG 0", drug2="other", conc_unit="nM")
    borrower[["conc1", "conc2", "response"]] *= [1000, 1000, 1.2]
    borrower = borrower[(borrower.conc1 == 0) | (borrower.conc2 > 0)]
    first, second = sorted(
        find_synergy(pd.concat([lender, borrower])).blocks, key=lambda b: b.block
    )
    assert second.drugs == ("drug 0", "other")
    assert second.excess == pytest.approx(first.excess, abs=1e-3)
    assert second.intervals["bliss"] != pytest.approx(first.intervals["bliss"])


def test_a_plate_lends_its_untreated_wells(wells):
    is_untreated = wells.conc1 + wells.conc2 == 0
    table = wells.rename(columns={"block_id": "plate"})
    table.loc[is_untreated, ["drug1", "drug2"]] = "DMSO", None
    assert_same(table, wells)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda t: t[t.conc1 + t.conc2 > 0], "it has no untreated wells"),
        (lambda t: t[(t.conc1 == 0) | (t.conc2 > 0)], "drug 2 is not measured alone"),
        (lambda t: t.assign(response=100.5 - t.response), "of the untreated ones"),
        (lambda t: t.assign(response=-t.response), "untreated wells make no sense"),
        (lambda t: t.assign(response=t.response.where(t.conc1 < 10, 9999)), "a well reads"),
        (lambda t: t.assign(response=100), "read the same"),
    ],
)
def test_a_bad_block_is_named_and_left_out(wells, spoil, reason):
    good = wells[wells.block_id != 2]
    result = find_synergy(pd.concat([good, spoil(wells[wells.block_id == 2])]))
    assert [(each.block, reason in each.reason) for each in result.left_out] == [("2", True)]
    assert "drug 2 + drug 3 (block 2)" in repr(result)
    assert result.table[MEASURES].to_numpy() == pytest.approx(scores(good))


def test_the_untreated_level_can_be_stated(wells):
    treated = wells[wells.conc1 + wells.conc2 > 0]
    with pytest.raises(InputError, match="--untreated 100"):
        find_synergy(treated)
    assert [block.block for block in find_synergy(treated, untreated=100).findings] == ["1"]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t.assign(conc1=t.conc1 - 1), {}, "not their logarithms"),
        (lambda t: t[["conc1", "response"]], {}, "at least two drugs"),
        (lambda t: t.drop(columns="response"), {}, "is the response"),
        (lambda t: t[t.conc1 * t.conc2 == 0], {}, "No row holds two drugs"),
        (lambda t: t[["conc1", "conc2", "response"]].assign(age=t.block_id), {}, "'age' is not"),
        (lambda t: t.head(0), {}, "no rows"),
        (lambda t: t, {"reference": "lowe"}, "did you mean 'loewe'"),
        (lambda t: t, {"fdr": 5}, "between 0 and 1"),
    ],
)
def test_bad_input_gets_a_sentence(wells, change, options, message):
    with pytest.raises(InputError, match=message):
        find_synergy(change(wells), **options)


def test_analyze_hands_a_screen_over_and_keeps_other_tables(wells):
    result = pleached.analyze(wells, "response")
    assert (result.interactions, result.synergy.findings[0].block) == (None, "1")
    rng = np.random.default_rng(0)
    patients = pd.DataFrame(rng.exponential(size=(60, 3)), columns=["dose1", "dose2", "response"])
    assert screen_in_table(patients, "response", {}) is None
    assert screen_in_table(wells, "response", {"scale": "log"}) is None


@pytest.mark.filterwarnings("error")
@settings(max_examples=20)
@given(st.integers(0, 10**6))
def test_an_odd_screen_gives_a_result_or_a_sentence(seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(2, 6, rng.integers(2, 5))
    shape[2:] = np.minimum(shape[2:], 3)
    doses = np.indices((rng.integers(1, 4), rng.integers(1, 3), *shape)).reshape(len(shape) + 2, -1)
    table = pd.DataFrame(doses.T, columns=["plate", "rep", *"abcd"[: len(shape)]])
    survival = np.exp(-doses[2:].T @ rng.choice([0, 0.3, 9, -0.1], len(shape)))
    noisy = 100 * survival + rng.normal(0, rng.choice([0, 3, 30]), len(table))
    table["viability"] = np.where(rng.random(len(table)) < rng.choice([0, 0.1, 0.5]), np.nan, noisy)
    table["viability"] = table.viability.clip(lower=rng.choice([-99, 0])).round(rng.choice([-1, 3]))
    try:
        result = find_synergy(table, reference=rng.choice(MEASURES[:4]))
    except InputError as error:
        refusal = str(error)
        assert refusal.endswith(".")
        return
    assert all((b.q_value is None) == bool(b.not_tested) for b in result.blocks)
    assert (result.table.confirmed == (result.table.q_value <= 0.05)).all()
    assert "<svg" in files(result.document)["report.html"]
