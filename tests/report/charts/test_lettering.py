from hypothesis import given
from hypothesis import strategies as st

from pleached.report.charts.axes import fitted, short_number, width_of


def test_a_long_name_keeps_both_ends():
    assert fitted("housing_median_age", 200) == "housing_median_age"
    assert fitted("ENSG00000141510_transcript_2", 90) == "ENSG0…cript_2"


@given(st.text(max_size=300), st.integers(12, 300))
def test_any_name_fits(name, room):
    assert width_of(fitted(name, room)) <= room + 1e-9


def test_short_numbers():
    numbers = [0.2549, -12.54, 999.7, 254_900, 2e6, -0.0]
    assert list(map(short_number, numbers)) == ["0.255", "−12.5", "1k", "255k", "2M", "0"]
