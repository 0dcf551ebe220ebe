import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks.tables.screens import drug_screen, planted
from pleached.report.folder import redraw


def write_screen(n_blocks, n_planted, **names):
    excess = planted(n_blocks, n_planted, 20)
    table = drug_screen(np.random.default_rng(0), n_blocks, 2, excess, noise=3)
    table.assign(**names).to_csv("screen.csv", index=False)


def test_the_folder_is_complete_and_can_be_drawn_again(pleached_command):
    write_screen(60, 2)
    run = pleached_command("synergy", "screen.csv", "--out", "out")
    assert "Confirmed, of 60 blocks tested: synergy in 2." in run.out
    assert len(run.out.splitlines()) < 30
    for name, text in redraw(Path("out/results.json")).items():
        assert Path("out", name).read_text(encoding="utf-8") == text
    table = pd.read_csv("out/synergy.tsv", sep="\t")
    assert table.direction.notna().tolist() == table.confirmed.tolist() == [True] * 2 + [False] * 58
    wells = pd.read_csv("out/wells.tsv", sep="\t").groupby("block", sort=False)
    assert wells.bliss.mean().tolist() == pytest.approx(table.bliss.tolist(), abs=1e-3)
    for figure in ("curves", "surface"):
        assert "(uM)" in Path(f"out/figures/block-1-{figure}.svg").read_text(encoding="utf-8")


def test_nothing_unconfirmed_is_called_synergy(pleached_command):
    write_screen(3, 0)
    run = pleached_command("synergy", "screen.csv", "--out", "out")
    assert "None confirmed" in run.out
    findings = Path("out/report.html").read_text(encoding="utf-8").partition('id="reading"')[0]
    for text in (run.out, findings, Path("out/synergy.tsv").read_text(encoding="utf-8")):
        assert "synergy" not in text.lower()
        assert "antagonism" not in text.lower()


def test_inspect_and_analyze_lead_here(pleached_command):
    write_screen(2, 1)
    advice = pleached_command("inspect", "screen.csv").out.partition("Next: ")[2]
    assert shlex.split(advice) == ["pleached", "synergy", "screen.csv"]
    direct, handed_over = (
        json.loads(pleached_command(*words, "screen.csv", "--json").out)["synergy"]
        for words in (["synergy"], ["analyze", "--target", "response"])
    )
    assert handed_over == direct


def test_a_matrix_is_read_on_the_bliss_scale_too(pleached_command):
    table = drug_screen(np.random.default_rng(0), 1, 1, 20, noise=1)
    grid = table.pivot(index="conc1", columns="conc2", values="response").rename_axis(None)
    Path("grid.csv").write_text("Drug1:,alpha\nDrug2:,beta\nConcUnit:,uM\n" + grid.to_csv())
    run = pleached_command("interactions", "grid.csv", "--scale", "bliss", "--json")
    (group,) = json.loads(run.out)["interactions"]["groups"]
    assert (group["features"], group["direction"]) == (["alpha", "beta"], "synergy")
    assert "1 block of 2 drugs (alpha, beta)" in pleached_command("inspect", "grid.csv").out


def test_names_stay_text(pleached_command):
    write_screen(1, 1, drug1="=1+1", drug2="<b>x</b>", cell_line="<i>\x1b[2J", conc_unit="<u>")
    assert "\x1b" not in pleached_command("synergy", "screen.csv", "--out", "out").out
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert not any(text in page for text in ("<b>x", "<i>", "<u>", "\x1b"))
    assert "\t'=1+1 + <b>x</b>\t" in Path("out/synergy.tsv").read_text(encoding="utf-8")
