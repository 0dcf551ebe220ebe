import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pleached import InputError, read
from pleached.dataset.labels import cells_of
from pleached.readers import body, builder, delimited
from pleached.readers.contents import TextOptions
from pleached.readers.delimited import read_lists
from pleached.runtime import memory

RANDOM = np.random.default_rng(0)
CLEAN = pd.DataFrame(
    {
        "dose": RANDOM.normal(size=30).round(3),
        "site": RANDOM.choice(["North wing", "South, east"], 30),
        "age": RANDOM.integers(20, 80, 30).astype(float),
        "y": RANDOM.normal(size=30).round(3),
    }
)
CLEAN.loc[4, "dose"] = np.nan
TEXT = CLEAN.to_csv(index=False, lineterminator="\n")
HEADER, BODY = TEXT.split("\n", 1)


def saved(**options):
    return CLEAN.to_csv(**{"index": False, "lineterminator": "\n"} | options)


VARIANTS = {
    "tabs": saved(sep="\t"),
    "bars": saved(sep="|"),
    "semicolons and decimal commas": saved(sep=";", decimal=","),
    "quoted decimal commas": saved(decimal=","),
    "spaces": saved(sep=" ", na_rep="NA"),
    "spaces and decimal commas": saved(sep=" ", na_rep="NA", decimal=","),
    "aligned": saved(sep="|", na_rep=".", quoting=csv.QUOTE_NONNUMERIC).replace("|", "   "),
    "all quoted": saved(quoting=csv.QUOTE_ALL),
    "byte-order mark": "\ufeff" + TEXT,
    "Windows": TEXT.replace("\n", "\r\n"),
    "old Mac": TEXT.replace("\n", "\r"),
    "no last line end": TEXT.rstrip(),
    "comments": f'# a 5" plate, one\n## two\n{TEXT}# end\n',
    "rows commented out": f"{TEXT}# 1,North wing,3,4\n#1,North wing,3,4\n",
    "header in a comment": f"# {TEXT}",
    "titles": f"Table S1,,,\nExported,today,,\n,,,\n{TEXT}",
    "bare title": f"Table S1\n\n{TEXT}",
    "Excel's hint": "sep=;\n" + saved(sep=";"),
    "blank rows": f"{HEADER}\n\n{BODY},,,\n  \n",
    "units": f"{HEADER}\nmg,,years,mg\n{BODY}",
    "two files joined": TEXT.replace(BODY.splitlines()[9], f"{HEADER}\n{BODY.splitlines()[9]}"),
    "totals": f"{TEXT}Total,,1500,3.2\n",
    "delimiter ends each line": TEXT.replace("\n", ",\n"),
    "delimiter ends each row": f"{HEADER}\n" + BODY.replace("\n", ",\n"),
    "R's short header": saved(index=True, index_label=False, sep="\t"),
    "pandas' index": saved(index=True),
    **{f"missing as {blank}": saved(na_rep=blank) for blank in ("NA", "#N/A", "?", "null", "-")},
}


def read_text(folder, text, target="y", **options):
    path = folder / "table.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read(path, target, **options)


def assert_clean(dataset):
    pd.testing.assert_frame_equal(dataset.X.astype({"site": str}), CLEAN.drop(columns="y"))
    pd.testing.assert_series_equal(dataset.y, CLEAN["y"])


@pytest.fixture(params=["line by line", "by column", "as one column"])
def parser(request, monkeypatch):
    """Sends a small file down each of the routes that files take by their size and shape."""
    if request.param != "line by line":
        for name, size in ("_FIRST_RUN", 1), ("_FEW_CELLS", 0), ("_RUN", 150), ("_WIDE_RUN", 150):
            monkeypatch.setattr(body, name, size)
    if request.param == "as one column":
        monkeypatch.setattr(builder, "_WIDE", 0)


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_reads_as_the_clean_table(tmp_path, parser, variant):
    assert_clean(read_text(tmp_path, VARIANTS[variant]))


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_file_of_many_runs_loses_no_row(tmp_path, monkeypatch, line_end):
    monkeypatch.setattr(body, "_RUN", 100_000)
    rows = (f"{row / 7:.3f},{row % 5}.5" for row in range(60_000))
    assert read_text(tmp_path, line_end.join(["x,y", *rows])).n_samples == 60_000


@pytest.mark.parametrize("argument", ["path", "samples"])
def test_a_table_in_place_of_a_path_is_explained(tmp_path, argument):
    with pytest.raises(InputError, match=f"{argument} must be the path of a file, not a DataFrame"):
        read(**{"path": tmp_path, argument: CLEAN})


def test_compression_is_told_by_content(tmp_path):
    assert_clean(read_text(tmp_path, gzip.compress(TEXT.encode())))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(tmp_path, encoding):
    data = f"# µg\n{TEXT}".encode(encoding)
    with pytest.raises(InputError, match=r"not UTF-8 text.* --encoding"):
        read_text(tmp_path, data)
    assert_clean(read_text(tmp_path, data, encoding=encoding))


def test_an_ambiguous_comma_is_not_guessed(tmp_path):
    text = 'n,y\n"1,234",0\n"2,500",1\n"7,100",0\n'
    with pytest.raises(InputError, match=r"'1,234' could mark decimals or thousands"):
        read_text(tmp_path, text)
    assert read_text(tmp_path, text, decimal="point").X["n"].tolist() == [1234, 2500, 7100]
    assert read_text(tmp_path, text, decimal="comma").X["n"].tolist() == [1.234, 2.5, 7.1]


@pytest.mark.parametrize("row", ["1,North wing", "1,North wing,3,4,5"])
def test_a_ragged_line_is_named(tmp_path, parser, row):
    with pytest.raises(
        InputError, match=r"Line 32 of 'table.csv' does not have the header's 4 cells"
    ):
        read_text(tmp_path, f"{TEXT}{row}\n{BODY}")


def test_a_late_word_among_numbers_loses_none_of_them(tmp_path, parser):
    dataset = read_text(tmp_path, VARIANTS["semicolons and decimal commas"] + "<0,1;x;3;4\n")
    np.testing.assert_array_equal(dataset.X["dose"], [*CLEAN["dose"], 0.1])


def test_words_and_blanks_that_start_at_any_row_lose_no_number(tmp_path, parser):
    values = np.random.default_rng(0).normal(5, 1, (90, 8)).round(2)
    cells = values.astype(str)
    for column, word in enumerate(["<0.1", "NA", "n.d.", "null", "<0.1", "failed", " 7 "]):
        rows = [10 * column + 3, 10 * column + 6, 85]
        cells[rows, column], values[rows, column] = word, {"<0.1": 0.1, " 7 ": 7}.get(word, np.nan)
    text = pd.DataFrame(cells, columns=list("abcdefgy")).to_csv(index=False)
    np.testing.assert_array_equal(read_text(tmp_path, text).X, values[:, :-1])


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("a,a,a__2\n", ["a", "a__3", "a__2"]),
        ("0,1,2\n", ["0", "1", "2"]),
        ("y,400,410\n", ["y", "400", "410"]),
        ("y,1,1\n", ["y", "1", "1__2"]),
        ("", ["V1", "V2", "V3"]),
    ],
)
def test_names_that_repeat_are_numbers_or_are_absent(tmp_path, header, names):
    dataset = read_text(tmp_path, header + "1.5,7,3\n2.5,9,8\n0.5,4,1\n3.5,5,4\n", names[0])
    assert (dataset.features.names, dataset.n_samples) == (names[1:], 4)


def test_a_word_in_the_first_row_does_not_make_it_a_header(tmp_path):
    rows = "".join(f"{row * 0.7:.1f},{'uv'[row % 3 > 0]},{'ab'[row % 2]}\n" for row in range(30))
    assert read_text(tmp_path, "x,g,y\nhigh,u,a\n" + rows).n_samples == 31


def test_a_first_row_that_names_a_sample_is_data(tmp_path):
    rows = "".join(f"s{row},{row * 0.7:.1f},{row**2 % 17 + 1},{row % 2}\n" for row in range(30))
    assert read_text(tmp_path, rows, "V4").n_samples == 30


def test_genotypes_are_bytes_and_a_late_count_is_not_clipped(tmp_path, parser):
    values = np.random.default_rng(0).integers(0, 3, (40, 70)).astype(float)
    values[-1, 5], values[7, 9] = 300, np.nan
    frame = pd.DataFrame(values).add_prefix("rs").assign(y=np.arange(40) % 2)
    features = read_text(tmp_path, frame.to_csv(index=False)).features
    assert (features.genotypes.shape[1], features.genotypes.dtype) == (69, np.int8)
    np.testing.assert_array_equal(features.values(), values)


def test_counts_that_pass_two_one_by_one_are_not_stored_again_each_time(tmp_path, monkeypatch):
    monkeypatch.setattr(builder, "_BLOCK_CELLS", 0)
    rewrites = []
    monkeypatch.setattr(builder, "row_blocks", lambda *shape: rewrites.append(0) or [slice(None)])
    values = np.random.default_rng(0).integers(0, 3, (60, 200)) + 3 * np.eye(60, 200, dtype=int)
    frame = pd.DataFrame(values).add_prefix("g").assign(y=np.arange(60) % 2)
    np.testing.assert_array_equal(read_text(tmp_path, frame.to_csv(index=False)).X, values)
    assert 0 < len(rewrites) < 10


LABELS = st.text("ab ,;\t\"'\né#", max_size=5).map(lambda text: f"w{text}w")
NUMBERS = st.floats(allow_nan=False, allow_infinity=False)


@given(
    st.lists(st.tuples(NUMBERS, LABELS, NUMBERS), min_size=3, max_size=12),
    st.sampled_from(",;\t"),
    st.booleans(),
)
def test_what_the_csv_module_writes_is_read_back(tmp_path_factory, rows, delimiter, in_bulk):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("p", "q", "r"), *rows])
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(text.getvalue().encode())
    with pytest.MonkeyPatch.context() as patch:
        for name in ("_FIRST_RUN", "_FEW_CELLS") if in_bulk else ():
            patch.setattr(body, name, 1)
        table = delimited.read(path, TextOptions()).table
    assert (
        list(zip(table.column(0), cells_of(table.vector(1)), table.column(2), strict=True)) == rows
    )


def test_a_row_that_starts_with_a_hash_is_kept_or_counted(tmp_path, parser):
    rows = "".join(f"{['left', '#4', 'right', '7'][row % 4]},{row**2}\n" for row in range(40))
    assert read_text(tmp_path, f"well,y\n{rows}").n_samples == 40
    notes = read_text(tmp_path, VARIANTS["rows commented out"]).notes
    assert "Rows that start with # were left out: 2." in notes


def test_a_line_of_a_quoted_cell_may_start_like_a_comment(tmp_path):
    path = tmp_path / "notes.csv"
    path.write_text('p,note,r\n1,a,2\n3,"b\n#c",4\n5,d,6\n', encoding="utf-8")
    assert list(cells_of(delimited.read(path, TextOptions()).table.vector(1))) == [
        "a",
        "b\n#c",
        "d",
    ]


def test_a_file_too_large_is_refused_after_its_first_part(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "free_memory", lambda: 10**9)
    path = tmp_path / "large.csv"
    with path.open("wb") as file:
        file.write(b"x,y\n" + b"0.50000,1.50000\n" * 2**21)
        file.truncate(10**9)  # a hole, which is never read and takes no disk
    with pytest.raises(InputError, match=r"Reading 'large.csv' needs about 2.0 GB of memory"):
        read(path, "y")


def test_lists_of_names_may_be_ragged(tmp_path):
    path = tmp_path / "groups.txt"
    path.write_text('\ufeff# groups\na, b c,d\n\n"e;f",g,\n', encoding="utf-8")
    assert read_lists(path) == [["a", "b c", "d"], ["e;f", "g"]]
