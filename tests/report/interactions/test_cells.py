from itertools import product

import pytest

from pleached.report.charts.model import DEPARTURE, NO_DATA, Label
from pleached.report.interactions.cells import CellGrid, cells_chart


def chart_of(axes, observed, expected, counts, odds_ratios=None):
    cells = {
        "axes": [{"feature": name, "labels": labels} for name, labels in axes.items()],
        "measure": "yield",
        "counts": counts,
        "observed": observed,
        "expected": expected,
        "odds_ratios": odds_ratios,
    }
    return cells_chart(CellGrid.of_cells(cells))


def written(chart, panel):
    """What each cell says, by the names on its column and its row."""
    first = chart.panels[0]
    columns, rows = (dict(axis.ticks) for axis in (chart.panels[-3].x, first.y))
    cells = {}
    for label in chart.panels[panel].marks[1:]:
        cells.setdefault((columns[label.x], rows[round(label.y)]), []).append(label.text)
    return cells


def test_each_value_stands_under_its_own_labels():
    chart = chart_of(
        {"sex": ["f", "m"], "snp": ["AA", "AG", "GG"]},
        observed=[0.1, 0.2, 0.3, 0.4, 0.5, 0.9],
        expected=[0.1, 0.2, 0.45, 0.4, 0.5, 0.6],
        counts=[11, 12, 13, 14, 15, 16],
        odds_ratios=[1] * 6,
    )
    assert written(chart, 0)["AG", "m"] == ["50%", "15"]
    assert written(chart, 1)["GG", "f"] == ["45%"]
    differences = written(chart, 2)
    assert [differences["GG", sex] for sex in "fm"] == [["−15"], ["+30"]]
    assert chart.panels[2].marks[0].colours[1][2] == DEPARTURE[-1]


def test_a_cell_of_a_few_samples_is_grey_and_does_not_set_the_range():
    axes = {"a": ["0", "1"], "b": ["0", "1"]}
    chart = chart_of(axes, [1, 2, None, 900], [1, 3, None, 2], [50, 50, 0, 2])
    assert [row[1] for row in chart.panels[0].marks[0].colours] == [NO_DATA, NO_DATA]
    assert [tick.text for tick in chart.panels[-2].x.ticks] == ["1", "3"]


def test_ranges_are_marked_at_their_cuts():
    axes = {"age": ["≤ -1.5", "-1.5 to 60", "> 60"], "b": ["0", "1"]}
    chart = chart_of(axes, range(6), range(6), [9] * 6)
    assert list(chart.panels[0].x.ticks) == [(0.5, "−1.5"), (1.5, "60")]


def test_a_triple_has_a_row_for_each_level_of_its_coarsest_member():
    axes = {"sex": ["f", "m"], "a": ["0", "1", "2"], "b": ["0", "1", "2"]}
    chart = chart_of(axes, range(10, 28), [0] * 18, [9] * 18)
    headings = [note.text for note in chart.notes if isinstance(note, Label)]
    assert headings == ["Observed", "Expected", "Difference", "sex: f", "sex: m"]
    assert written(chart, 3)["1", "2"] == ["24", "9"]


@pytest.mark.parametrize(
    "doses", [list(product(range(1, 41), repeat=3)), [(n, n) for n in range(999)]]
)
def test_a_large_dose_grid_is_thinned_with_each_well_in_its_place(doses):
    totals = [sum(well) for well in doses]
    names = list("abc")[: len(doses[0])]
    grid = CellGrid.of_wells(
        {"features": names, "doses": doses, "observed": totals, "expected": totals}
    )
    assert grid.observed.size <= 24 * 24 * 4
    corner = (-1,) * len(names)
    assert grid.observed[corner] == sum(float(labels[-1]) for labels in grid.labels)
