import json

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import pleached
from pleached.report.folder import redraw


@pytest.fixture(scope="module")
def study():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(300, 4)), columns=["a", "b", "c", "<d>"])
    is_case = 3 * frame.a * frame.b + 3 * frame["<d>"] > rng.logistic(size=300)
    return frame.assign(status=np.where(is_case, "case", "control"))


@pytest.fixture(scope="module")
def result(study):
    return pleached.analyze(study, "status", models="lda", random_state=3)


def test_each_part_is_what_its_own_function_gives(study, result):
    alone = [
        pleached.find_interactions(study, "status", random_state=3),
        pleached.compare_classifiers(study, "status", models="lda", random_state=3),
        pleached.find_signature(study, "status", random_state=3),
    ]
    for name, part in zip(("interactions", "comparison", "signature"), alone, strict=True):
        assert result.document[name] == part.document[name]
        pd.testing.assert_frame_equal(getattr(result, name).table, part.table)
    assert result.interactions.groups == [("a", "b")]
    assert result.left_out == {}


def test_the_saved_results_alone_give_every_saved_file(result, tmp_path):
    folder = result.save(tmp_path / "out")
    paths = [path for path in folder.rglob("*") if path.is_file()]
    saved = {path.relative_to(folder).as_posix(): path.read_bytes().decode() for path in paths}
    assert saved == redraw(folder / "results.json")
    assert json.loads(saved["results.json"]) == result.document


def test_plot_gives_the_reports_figures_in_the_datas_units(result, tmp_path):
    figures = {figure.get_label(): figure for figure in result.plot()}
    plt.close("all")
    assert all(isinstance(figure, Figure) for figure in figures.values())
    assert figures.keys() == {path.stem for path in result.save(tmp_path).glob("figures/*.svg")}
    dots = [line for line in figures["errors"].axes[0].lines if line.get_marker() == "o"]
    assert dots[0].get_xdata()[0] == result.comparison.selected.error


def test_a_notebook_shows_tables(result):
    shown = result._repr_html_()
    assert shown.count("<table>") == 5
    assert "a × b" in shown
    assert "&lt;d&gt;" in shown
    assert "a × b" in repr(result)


def test_families_that_do_not_suit_a_number_leave_out_only_the_comparison(study):
    result = pleached.analyze(
        study[["a", "b", "c"]], study.a * study.b + study["<d>"], models="lda"
    )
    assert result.interactions.groups == [("a", "b")]
    assert (result.comparison, result.signature.features) == (None, [])
    assert "does not suit" in result.left_out["comparison"]
    assert "comparison" not in result.document


def test_blocks_get_interactions_alone(study):
    result = pleached.analyze(study, "status", by=np.arange(300) % 2)
    assert len(result.document["blocks"]) == 2
    assert "--by does not apply" in result.left_out["comparison"]


def test_a_class_too_small_to_resample_is_left_out_of_the_classifiers_only(study, tmp_path):
    labels = study.status.mask(study.index < 2, "a rare one")
    result = pleached.analyze(study.drop(columns="status"), labels, models="lda")
    data = result.document["data"]
    assert (data["n_samples"], len(data["classes"])) == (300, 3)
    assert sum("leave out 'a rare one'" in note for note in data["notes"]) == 1
    heat_map = (result.save(tmp_path) / "figures/signature-samples.svg").read_text()
    assert ">control<" in heat_map
    assert "rare" not in heat_map


@pytest.mark.parametrize("option", [{"models": "ldaa"}, {"max_features": 0}, {"fdr": 5}])
def test_a_wrong_option_is_an_error_before_any_work(study, option):
    stages = []
    with pytest.raises(pleached.InputError):
        pleached.analyze(study, "status", progress=lambda *stage: stages.append(stage), **option)
    assert stages == []


def test_a_column_of_a_multiindex_is_one_name(study, tmp_path):
    X = pd.concat({"mean": study[["a", "b", "c"]]}, axis=1)
    result = pleached.analyze(X, study.a * study.b + study["<d>"])
    assert result.interactions.groups == [(("mean", "a"), ("mean", "b"))]
    assert (
        "('mean', 'a') × ('mean', 'b')"
        in redraw(result.save(tmp_path) / "results.json")["interactions.tsv"]
    )
