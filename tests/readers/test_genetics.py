"""PLINK's identifiers and codes, and a variant's identity from one file to the next."""

import numpy as np
import pandas as pd
import pytest
from bed_reader import to_bed

from pleached import InputError, read

N = 60
RANDOM = np.random.default_rng(0)
CALLS = RANDOM.integers(0, 3, (N, 6)).astype(np.int8)
TRAIT = RANDOM.normal(25, 3, N).round(2)
NUMBERS = np.arange(N)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_bed(families, people):
    facts = {"fid": families, "iid": people, "allele_1": ["A"] * 6, "allele_2": ["G"] * 6}
    to_bed("g.bed", CALLS, facts | {"pheno": [-9] * N})
    return "g.bed"


def write_sheet(columns, **options):
    pd.DataFrame(columns).to_csv("p.pheno", **{"sep": " ", "index": False} | options)
    return "p.pheno"


def write_vcf(name, sites, people=None):
    people = people or [f"I{number}" for number in range(N)]
    lines = [
        "##fileformat=VCFv4.2",
        "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT " + " ".join(people),
    ]
    for site, copies in sites:
        lines.append(f"{site} . PASS . GT " + " ".join(np.array(["0/0", "0/1", "1/1"])[copies]))
    with open(name, "w") as file:  # noqa: PTH123
        file.write("\n".join(lines).replace(" ", "\t") + "\n")
    return name


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize(
    ("families", "people"),
    [
        (NUMBERS // 2 + 1, NUMBERS + 1),
        (NUMBERS // 3 + 1, NUMBERS % 3 + 1),
        (np.array([f"{n // 2:03}" for n in NUMBERS]), np.array(["01", "1"] * 30)),
    ],
)
def test_a_person_is_a_family_and_a_name_within_it(families, people, header):
    rows = NUMBERS[::-3]
    sheet = write_sheet(
        {"FID": families[rows], "IID": people[rows], "Y": TRAIT[rows]}, header=header
    )
    dataset = read(write_bed(families, people), samples=sheet)
    np.testing.assert_array_equal(dataset.y, TRAIT[rows][::-1])
    np.testing.assert_array_equal(dataset.X, CALLS[rows][::-1])


def test_a_file_that_knows_no_families_is_joined_by_name():
    sheet = write_sheet({"FID": NUMBERS[::-1], "IID": NUMBERS, "Y": TRAIT})
    np.testing.assert_array_equal(read(write_bed([0] * N, NUMBERS), "Y", samples=sheet).y, TRAIT)
    with pytest.raises(InputError, match="No FID and IID of the data"):
        read(write_bed(NUMBERS + 100, NUMBERS), "Y", samples=sheet)


def test_two_columns_of_numbers_that_both_fit_must_be_settled():
    vcf = write_vcf("g.vcf", [("1 5 rs1 A G", CALLS[:, 0])], list(map(str, NUMBERS)))
    sheet = write_sheet({"tube_id": NUMBERS[::-1], "well_id": NUMBERS, "y": TRAIT}, sep=",")
    with pytest.raises(InputError, match="--as COL=id"):
        read(vcf, "y", samples=sheet)
    np.testing.assert_array_equal(read(vcf, "y", samples=sheet, types={"well_id": "id"}).y, TRAIT)


@pytest.mark.parametrize("titles", [("FID", "IID"), ("#FID", "IID"), ("#IID",)])
def test_plinks_codes_hold_in_its_phenotype_and_covariate_files(titles):
    people = [f"I{number}" for number in NUMBERS]
    traits = {
        "Z": np.r_[-9, 4 * (TRAIT[1:] - 25)],
        "CC": np.r_[0, -9, [1, 2] * 29],
        "KIDS": np.r_[0, 0, 0, -9, NUMBERS[4:] % 3],
        "ILL": NUMBERS % 2,
    }
    bed, sheet = write_bed(people, people), write_sheet(dict.fromkeys(titles, people) | traits)
    assert read(bed, "Z", samples=sheet).n_samples == N - 1
    dataset = read(bed, "CC", samples=sheet, covariates="KIDS")
    assert dataset.y.tolist() == ["control", "case"] * 29
    np.testing.assert_array_equal(dataset.covariates.column(0)[:3], [0, np.nan, 1])
    assert read(bed, "ILL", samples=sheet).outcome.classes == (0, 1)


@pytest.mark.parametrize(
    ("names", "new_names", "chromosome"),
    [
        ((".", "."), (".", "."), "1"),
        (("rs5", "rs5"), ("rs5", "rs5"), "1"),
        (("rs5", "rs6"), (".", "."), "chr1"),
    ],
)
def test_a_variant_is_its_position_and_both_alleles(read_like, names, new_names, chromosome):
    old = [(f"1 500 {names[0]} A G", CALLS[:, 0]), (f"1 500 {names[1]} A T", CALLS[:, 1])]
    new = [
        (f"{chromosome} 500 {new_names[1]} A T", CALLS[:, 1]),
        (f"{chromosome} 500 {new_names[0]} G A", 2 - CALLS[:, 0]),
    ]
    sheet = write_sheet({"IID": [f"I{number}" for number in NUMBERS], "y": TRAIT})
    dataset = read(write_vcf("old.vcf", old), "y", samples=sheet)
    np.testing.assert_array_equal(
        read_like(write_vcf("new.vcf", new), dataset).table.genotypes, CALLS[:, :2]
    )


def test_an_allele_that_training_did_not_have_is_not_counted(
    read_like,
):
    sheet = write_sheet({"IID": [f"I{number}" for number in NUMBERS], "y": TRAIT})
    dataset = read(write_vcf("old.vcf", [("1 5 rs1 A G", CALLS[:, 0])]), "y", samples=sheet)
    new = read_like(write_vcf("new.vcf", [("1 5 rs1 A T", CALLS[:, 0])]), dataset)
    np.testing.assert_array_equal(new.table.column(0), np.where(CALLS[:, 0], np.nan, 0))
    assert "'rs1'" in new.notes[-1]


@pytest.mark.parametrize(("old", "new"), [("_A(/G)", "_G(/A)"), ("_A", "_G"), ("_A", "_G(/A)")])
def test_dosages_count_trainings_allele(read_like, old, new):
    dosages = pd.DataFrame(np.clip(CALLS + RANDOM.normal(0, 0.05, CALLS.shape), 0, 2).round(3))
    people = pd.DataFrame(
        {"FID": 0, "IID": NUMBERS, "PAT": 0, "MAT": 0, "SEX": 1, "PHENOTYPE": TRAIT}
    )
    for name, suffix, values in (("old.raw", old, dosages), ("new.raw", new, 2 - dosages)):
        people.join(values.add_prefix("rs").add_suffix(suffix)).to_csv(name, sep="\t", index=False)
    np.testing.assert_allclose(
        read_like("new.raw", read("old.raw")).table.values(), dosages, atol=1e-9
    )
