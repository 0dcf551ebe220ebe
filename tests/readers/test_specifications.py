"""What each format's specification allows, and what people put round a table."""

import csv
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from openpyxl.styles import Font

from pleached import InputError, read

RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame(RANDOM.normal(10, 1, (40, 3)).round(3), columns=list("aby"))


def arff(study, kind, rows):
    head = f"@relation r % about\n@attribute a numeric % mg\n@attribute class {kind}\n@data\n"
    return study.write("a.arff", head + "\n".join(rows))


@pytest.mark.parametrize(
    "row",
    ["{},{} % checked, twice", "{}\t{}", "{}  '{}'", "{},{}, {{2}}", "{{0 {}, 1 {}}}, {{0.5}} % x"],
)
def test_arff_rows_in_every_form(study, row):
    labels = ["yes", "no"] * 20
    dataset = read(arff(study, "{yes,no} % 100%", map(row.format, TABLE.a, labels)))
    assert (dataset.X.a.tolist(), dataset.y.tolist()) == (TABLE.a.tolist(), labels)


@pytest.mark.parametrize(
    "labels", [(1, 2, 3, 5, 6, 7), tuple(range(1, 13)), ("AS", "EU", "NA"), ("A", "a", "null")]
)
def test_arff_classes_are_as_declared(study, labels):
    rows = map("{},{}".format, TABLE.a, np.resize(labels, 40))
    assert read(arff(study, "{" + ",".join(map(str, labels)) + "}", rows)).outcome.classes == labels


def test_an_arff_number_is_a_number_and_an_undeclared_label_is_refused(study):
    rows = list(map("{},{}".format, TABLE.a, np.arange(40) % 4))
    assert not read(arff(study, "numeric", rows)).outcome.classes
    with pytest.raises(InputError, match="has '3', which its @attribute line does not list"):
        read(arff(study, "{0,1,2}", rows))


def test_an_arff_attribute_with_one_label_and_gaps_has_two_levels(study):
    rows = "".join(f"{'t?'[n % 2]},{'t?'[n % 3 > 0]},{'ab'[n % 5 > 1]}\n" for n in range(40))
    head = "@relation r\n@attribute tea {t}\n@attribute jam {t}\n@attribute total {a,b}\n@data\n"
    assert read(study.write("b.arff", head + rows)).X.nunique().tolist() == [2, 2]


@pytest.mark.parametrize("remark", ["height: 5'7\"", 'note: the "old" kit, 2" tube'])
def test_a_quotation_mark_shifts_no_characteristic(study, remark):
    path = study.geo()
    cells = "\t".join([f'"{remark}"', *['"sex: F"'] * 11])
    path.write_text(
        path.read_text()
        .replace('"state: ill"', f'"{remark}"', 1)
        .replace(
            "\n\n!series_matrix_table_begin",
            f"\n!Sample_characteristics_ch1\t{cells}\n!series_matrix_table_begin",
        )
    )
    assert read(path, "state").y.to_dict() == dict(
        zip(study.names[1:], study.labels[1:], strict=True)
    )


@pytest.mark.parametrize("extra", ["", "\tGene title"])
def test_a_geo_dataset_has_its_subsets_as_outcomes(study, extra):
    names = [f"GSM{number}" for number in range(12)]
    subsets = "".join(
        f"^SUBSET = GDS1_{n}\n!subset_description = {state}\n!subset_sample_id = "
        f"{','.join(names[n::2])}\n!subset_type = disease state\n"
        for n, state in enumerate(["ill", "well"])
    )
    table = "\t".join(["ID_REF", "IDENTIFIER", *names]) + "\n" + study.rows("GENE")
    table = table.replace("\n", f"{extra}\n")
    text = (
        f"^DATABASE = Geo\n^DATASET = GDS1\n{subsets}^DATASET = GDS1\n!dataset_table_begin\n{table}"
    )
    dataset = read(study.write("GDS1.soft", f"{text}!dataset_table_end\n"), "disease state")
    np.testing.assert_array_equal(dataset.X, study.values)
    assert dataset.y.tolist() == study.labels
    with pytest.raises(InputError, match="cut short"):
        read(study.write("GDS1.soft", text), "disease state")


@pytest.mark.parametrize(
    ("marks", "first", "sentence"),
    [
        ("1 0", "WT", "'WT' to those marked 1 (samples 1, 3, 5 and 3 more)"),
        ("2 1", "MUT", "'MUT' to those marked 2 (samples 1, 3, 5 and 3 more)"),
        ("0 1", "MUT", None),
    ],
)
def test_cls_says_which_samples_got_which_class_if_that_is_in_doubt(study, marks, first, sentence):
    dataset = read(
        study.gct(), samples=study.write("c.cls", f"12 2 1\n# MUT WT\n{f'{marks} ' * 6}")
    )
    notes = [note for note in dataset.notes if "GSEA" in note]
    assert dataset.y.iloc[0] == first
    assert [sentence in note for note in notes] == ([True] if sentence else [])


MARGINS = {
    "total and mean": [["Total", *TABLE.sum()], ["Mean", *TABLE.mean()]],
    "mean and deviation": [["Mean", *TABLE.mean()], ["SD", *TABLE.std()]],
    "total and footnote": [["Total", *TABLE.sum()], ["Source: the lab"]],
    "in German": [["Mittelwert", *TABLE.mean().round(2)], ["Streuung", *TABLE.std().round(2)]],
    "untitled": [[None, *TABLE.sum()]],
    "quantiles": [["Median", *TABLE.median()], ["Min", *TABLE.min()], ["n", 40, 40, 40]],
    "notes": [["Notes:"], ["*fasting"], [None, "values in mg per litre"]],
}


@pytest.mark.parametrize("margin", MARGINS)
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("name", [lambda n: f"s{n}", lambda n: n + 1])
def test_rows_below_a_table_are_left_out(tmp_path, margin, suffix, name):
    rows = [["key", *TABLE], *([name(n), *row] for n, row in enumerate(TABLE.to_numpy().tolist()))]
    rows += MARGINS[margin]
    path = tmp_path / f"table.{suffix}"
    if suffix == "csv":
        with path.open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    else:
        pd.DataFrame(rows).to_excel(path, header=False, index=False)
    dataset = read(path, "y")
    pd.testing.assert_frame_equal(dataset.X.join(dataset.y), TABLE)


@pytest.mark.parametrize("last", ["SD,1,2,0", "MAX,0,0,0", "s9,0.5,0.5,0.5", "s10,,,"])
def test_a_last_row_of_data_stays(study, pleached_command, last):
    rows = "".join(f"s{n}x,{n % 2},{n // 2 % 2},{n // 4 % 2 + n % 3 - 1}\n" for n in range(24))
    run = pleached_command("inspect", study.write("t.csv", f"key,a,b,y\n{rows}{last}\n"), "--json")
    assert json.loads(run.out)["n_samples"] == 25


def test_prose_within_a_table_is_an_error(study):
    text = TABLE.to_csv(index=False)
    with pytest.raises(InputError, match="Line 42 "):
        read(study.write("t.csv", f"{text}the second plate\n1,2,3\n"), "y")


@pytest.mark.parametrize("corner", [(0, 0), (3, 2)])
def test_a_merged_cell_fills_its_range(tmp_path, corner):
    top, left = corner
    mice = TABLE.assign(mouse=[f"m{n // 4}" for n in range(40)], visit=[1, 2, 3, 4] * 10)
    with pd.ExcelWriter(tmp_path / "mice.xlsx") as workbook:
        mice.set_index(["mouse", "visit"]).to_excel(workbook, startrow=top, startcol=left)
        if top:
            workbook.book.active["C1"] = "Table S1"
            workbook.book.active.merge_cells("C1:G1")
    dataset = read(tmp_path / "mice.xlsx", "y", group="mouse")
    assert (dataset.units.tolist(), dataset.X.shape) == ([n // 4 for n in range(40)], (40, 3))


@pytest.mark.parametrize("far", ["formatted", "on another sheet"])
def test_a_cell_far_out_that_is_not_read_costs_nothing(tmp_path, far):
    TABLE.to_excel(tmp_path / "a.xlsx", sheet_name="Data", index=False)
    workbook = openpyxl.load_workbook(tmp_path / "a.xlsx")
    if far == "formatted":
        workbook["Data"]["AMJ1048576"].font = Font(bold=True)
    else:
        workbook.create_sheet("Stray", 0)["AMJ1048576"] = 1
    workbook.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx", "y", sheet="Data").n_samples == 40


@pytest.mark.parametrize("cell", [[1, 2], {"k": 1}])
@pytest.mark.parametrize("drop", [(), "tags"])
def test_a_parquet_column_of_containers_is_set_aside(tmp_path, cell, drop):
    TABLE.assign(tags=[cell] * 40).to_parquet(tmp_path / "a.parquet")
    dataset = read(tmp_path / "a.parquet", "y", drop=drop)
    assert (dataset.features.names, dataset.set_aside[0].column) == (["a", "b"], "tags")


@pytest.mark.parametrize(
    ("name", "first", "outcome", "n_samples"),
    [
        ("feature_1", RANDOM.normal(size=300), "y", 300),
        ("protein", RANDOM.integers(50, 90, 300), "m9", 300),
        ("protein", [f"P{n}" for n in range(300)], "binds", 300),
        ("gene", [f"G{n}" for n in range(300)], None, 4),
    ],
)
def test_inspect_turns_only_what_an_analysis_would(
    study, pleached_command, name, first, outcome, n_samples
):
    table = pd.DataFrame(RANDOM.normal(size=(300, 4))).add_prefix("m")
    table.insert(0, name, first)
    table = table.assign(**{outcome: np.arange(300) % 2}) if outcome else table
    run = pleached_command("inspect", study.write("t.csv", table.to_csv(index=False)), "--json")
    assert json.loads(run.out)["n_samples"] == n_samples


def test_a_long_cell_is_read_and_the_processs_limit_stays(study):
    before = csv.field_size_limit()
    table = TABLE.assign(remark=["x" * 200_000, *["short", "brief", "terse"] * 13])
    assert read(study.write("t.csv", table.to_csv(index=False)), "y").n_samples == 40
    assert csv.field_size_limit() == before < 200_000
