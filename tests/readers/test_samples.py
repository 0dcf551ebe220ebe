import numpy as np
import pandas as pd
import pytest
from bed_reader import to_bed

from pleached import InputError, read
from pleached.readers.samples import match_names


def test_unmatched_samples_are_counted_and_named(study):
    sheet = study.table[["state"]].rename(index={"s3": "other"})[::-1]
    dataset = read(study.matrix(), "state", samples=study.write("part.csv", sheet.to_csv()))
    pd.testing.assert_frame_equal(dataset.X, study.frame.drop(index="s3").astype(float))
    notes = " ".join(dataset.notes)
    assert "only in 'matrix.tsv' (1): 's3'" in notes
    assert "only in 'part.csv' (1): 'other'" in notes


def test_samples_in_rows_are_joined_and_the_sheets_columns_are_not_features(study):
    data = study.write("rows.csv", study.frame.to_csv())
    sheet = study.table[["state"]].assign(age=np.arange(12.0) ** 2)[::-1]
    sheet = study.write("ages.csv", sheet.to_csv())
    assert read(data, "state", samples=sheet).features.names == study.features
    dataset = read(data, "state", samples=sheet, keep="age")
    assert dataset.y.tolist() == study.labels
    np.testing.assert_array_equal(dataset.X["age"], np.arange(12) ** 2)


def test_rows_that_match_one_sample_are_one_unit(study):
    visits = pd.DataFrame({"tube": study.names * 30, "x": np.arange(360) ** 0.5})
    dataset = read(
        study.write("visits.csv", visits.to_csv(index=False)), "state", samples=study.sheet
    )
    assert dataset.features.names == ["x"]
    assert np.bincount(dataset.units).tolist() == [30] * 12


def test_row_numbers_never_match_two_files(study):
    data = study.write("numbered.csv", study.frame.reset_index(drop=True).to_csv())
    sheet = study.write("other.csv", study.table[["state"]].reset_index().to_csv())
    with pytest.raises(InputError, match=r"No samples of 'numbered\.csv'"):
        read(data, "state", samples=sheet)


def test_a_sample_listed_twice_is_refused(study):
    sheet = study.write("twice.csv", study.sheet.read_text() + "s0,well\n")
    with pytest.raises(InputError, match="more than one row for 's0'"):
        read(study.matrix(), "state", samples=sheet)


@pytest.mark.parametrize("transpose", [None, True])
@pytest.mark.parametrize("order", [[0, 1, 2, 3, 4], [4, 0, 1, 2, 3]])
def test_the_outcome_can_be_any_row(study, transpose, order):
    path = study.write("turned.csv", study.table.T.iloc[order].to_csv())
    dataset = read(path, "state", transpose=transpose)
    np.testing.assert_array_equal(dataset.X, study.values)
    assert dataset.y.tolist() == study.labels


@pytest.mark.parametrize("decimal", [".", ","])
def test_words_in_a_matrix_stay_with_their_features(study, decimal):
    values = study.frame + np.arange(12)[:, None] / 8
    cells = values.astype(str).map(lambda cell: cell.replace(".", decimal))
    cells.iloc[2, 1], cells.iloc[5, 3], cells.iloc[2, 0] = "n.d.", "<1", "NA"
    values.iloc[2, 1], values.iloc[5, 3], values.iloc[2, 0] = np.nan, 1, np.nan
    dataset = read(study.write("m.csv", cells.T.to_csv(sep=";")), "state", samples=study.sheet)
    pd.testing.assert_frame_equal(dataset.X, values)
    assert "In 'rs2', 'n.d.' (1 of 12 entries) counted as missing." in dataset.notes


@pytest.mark.parametrize(
    ("names", "known", "matches"),
    [
        (["bam/S1.sorted.bam", "bam/S10.sorted.bam"], ["S10", "S1"], [1, 0]),
        (["X1.a", "wt.2"], ["WT-2", "1-a"], [1, 0]),
        (["S1_L1.bam", "S1_L2.bam"], ["S1"], [-1, -1]),
        (["run_1.bam", "a_b_1.bam"], ["1", "a_b", "a_b_1"], [-1, 2]),
        (["a", "A"], ["A", "a"], [1, 0]),
    ],
)
def test_a_loose_match_must_be_the_only_one(names, known, matches):
    assert match_names(names, known, loosely=True).tolist() == matches


@pytest.fixture
def counts(study):
    random = np.random.default_rng(0)
    means = random.lognormal(3, 2, (400, 1)) * random.uniform(1, 5, 12)
    return pd.DataFrame(random.poisson(means), columns=study.names).add_prefix("g", axis=0)


def test_raw_counts_become_log_counts_per_million(study, counts):
    path = study.write("counts.csv", counts.to_csv())
    dataset = read(path, "state", samples=study.sheet)
    expected = np.log2(1 + 1e6 * counts / counts.sum()).T
    np.testing.assert_allclose(dataset.X, expected[dataset.X.columns])
    assert any("--no-log-cpm" in note for note in dataset.notes)
    raw = read(path, "state", samples=study.sheet, log_cpm=False).X
    np.testing.assert_array_equal(raw, counts.T[raw.columns])


@pytest.mark.parametrize(("mark", "decimal"), [(" ", None), (",", "point"), (".", "comma")])
def test_counts_with_thousands_marked_are_still_counts(study, counts, mark, decimal):
    clean = read(study.write("counts.csv", counts.to_csv()), "state", samples=study.sheet)
    marked = counts.map(lambda count: f"{count:,}".replace(",", mark))
    path = study.write("marked.csv", marked.to_csv(sep=";"))
    dataset = read(path, "state", samples=study.sheet, decimal=decimal)
    pd.testing.assert_frame_equal(dataset.X, clean.X)
    if decimal:
        with pytest.raises(InputError, match="decimals or thousands"):
            read(path, "state", samples=study.sheet)


def test_the_features_names_need_not_come_first(study):
    path = study.write("last.csv", study.frame.T.assign(gene=study.features).to_csv(index=False))
    pd.testing.assert_frame_equal(read(path, "state", samples=study.sheet).X, study.frame * 1.0)


def test_whole_numbers_that_are_not_counts_are_left(study):
    scores = pd.DataFrame(np.random.default_rng(0).integers(0, 100, (12, 400))).add_prefix("q")
    path = study.write("scores.csv", scores.assign(state=study.labels).to_csv(index=False))
    np.testing.assert_array_equal(read(path, "state").X, scores)


def test_new_counts_are_turned_and_scaled_as_the_old(read_like, study, counts):
    dataset = read(study.write("counts.csv", counts.to_csv()), "state", samples=study.sheet)
    new = read_like(study.write("new.csv", (3 * counts[["s5", "s2"]][::-1]).to_csv()), dataset)
    assert new.names == ["s5", "s2"]
    np.testing.assert_allclose(new.table.values(), dataset.X.loc[new.names])


def test_new_genotypes_count_the_allele_that_training_counted(read_like, study):
    dataset = read(study.bed())
    path = study.vcf()
    swapped = path.read_text().replace("\tA\tG\t", "\tG\tA\t")
    assert read_like(path, dataset).table.genotypes.tolist() == study.values.tolist()
    new = read_like(study.write("swapped.vcf", swapped), dataset)
    assert new.table.genotypes.tolist() == (2 - study.values).tolist()


@pytest.mark.parametrize(
    ("counted", "other", "copies"),
    [
        ("0", "A", 0),  # nobody has training's allele, so PLINK names none
        ("0", "G", 2),
        ("T", "A", 0),
        ("C", "T", np.nan),  # the other strand
    ],
)
def test_new_samples_with_one_genotype_keep_it(read_like, study, tmp_path, counted, other, copies):
    facts = {"sid": study.features, "allele_1": [counted] * 4, "allele_2": [other] * 4}
    to_bed(tmp_path / "new.bed", np.zeros((3, 4), np.int8), facts)
    new = read_like(tmp_path / "new.bed", read(study.bed()))
    np.testing.assert_array_equal(new.table.values(), np.full((3, 4), copies))
    assert bool(new.notes) == np.isnan(copies)


def test_counts_stored_as_integers_are_not_rounded_on_their_log_scale(study, counts):
    counts.T.assign(y=[0, 1] * 6).to_parquet(study.folder / "counts.parquet", index=False)
    features = read(study.folder / "counts.parquet", "y").X
    expected = np.log2(1 + 1e6 * counts / counts.sum()).T
    np.testing.assert_allclose(features, expected[features.columns])


def test_a_sheet_without_a_header_loses_no_sample(study):
    sheet = study.write("bare.csv", study.table[["state"]].to_csv(header=False))
    with pytest.raises(InputError, match=r"'bare\.csv' starts with the sample 's0'"):
        read(study.matrix(), "ill", samples=sheet)


def test_a_matrix_without_its_sheet_asks_for_one(study):
    with pytest.raises(InputError, match="give a sheet of samples with --samples"):
        read(study.vcf(), "state")


def test_letters_can_be_predicted_from_a_raw_file(read_like, study):
    letters = study.frame.map(["AA", "GA", "GG"].__getitem__)
    new = read_like(study.write("letters.csv", letters.to_csv()), read(study.raw()))
    assert new.table.genotypes.tolist() == study.values.tolist()
