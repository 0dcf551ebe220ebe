from pathlib import Path

from pleached.report.folder import load_document


def test_the_demo_runs_every_analysis_and_finds_what_was_planted(pleached_command):
    run = pleached_command("demo")
    *_, table, last = run.out.split("\n\n")
    title, *rows = table.splitlines()
    assert title == "Found beside planted"
    assert [row.split()[-1] for row in rows] == ["found"] * 3
    document = load_document(Path(last.split()[-1]).with_name("results.json"))
    assert document["comparison"]["selected"]["error"] < document["comparison"]["baseline"]["error"]
    assert document["signature"]["features"][0]["name"] == "marker1"
