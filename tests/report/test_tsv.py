import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pleached.report.text import to_tsv


def cells_of(text):
    return list(csv.reader(io.StringIO(text, newline=""), delimiter="\t"))


def test_columns_are_chosen_and_numbers_keep_every_digit():
    rows = [{"a": -0.1 - 0.2, "b": None, "c": True, "unused": 1}]
    assert to_tsv(["c", "a", "b"], rows) == "c\ta\tb\nTrue\t-0.30000000000000004\t\n"


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1", "\t=A1", "＝A1"])
def test_a_formula_is_marked_as_text_in_cells_and_in_the_header(text):
    assert cells_of(to_tsv([text], [{text: text}])) == [[f"'{text}"], [f"'{text}"]]


@pytest.mark.parametrize("text", ["-1", "+1", "-0.5", "a=b", 'say "no"', "a\tb", "a\nb", "ген"])
def test_other_text_comes_back_as_it_was(text):
    assert cells_of(to_tsv(["x"], [{"x": text}])) == [["x"], [text]]


@given(st.text('a="\t\r\n ', min_size=1))
def test_no_text_can_start_a_cell_or_a_record_of_its_own(text):
    _, (first, second) = cells_of(to_tsv(["x", "y"], [{"x": text, "y": "end"}]))
    assert second == "end"
    assert not first.lstrip().startswith("=")
