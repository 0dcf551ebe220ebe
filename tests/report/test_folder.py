import errno
from pathlib import Path

import pytest

from pleached import InputError, ResourceError
from pleached.report.folder import check_folder, next_free_folder, write_folder
from pleached.report.sections import file_names, files

CONTENTS = {"a.tsv": "α\n", "figures/b.svg": "<svg/>"}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def everything_in(folder):
    found = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes().decode() for path in found}


@pytest.mark.parametrize("name", ["a.b.csv", "a.b.csv.gz", "a.b.txt.XZ", "a.b.vcf.bgz", "a.b.bed"])
def test_the_folder_is_named_after_the_data(name):
    assert next_free_folder(name) == Path("a.b.pleached")


def test_a_name_that_is_taken_is_passed_over():
    Path("a.pleached").mkdir()
    Path("a-2.pleached").symlink_to("nowhere")
    assert next_free_folder("a.csv") == Path("a-3.pleached")


@pytest.mark.parametrize("place", ["notes.txt", "notes.txt/results"])
def test_a_file_is_never_taken_for_a_folder(place):
    Path("notes.txt").write_text("mine")
    with pytest.raises(InputError, match="is a file, not a folder"):
        check_folder(Path(place), force=True)


@pytest.mark.parametrize("exists", [False, True])
def test_a_new_or_empty_folder_is_filled(exists):
    folder = Path("deep/out")
    if exists:
        folder.mkdir(parents=True)
    write_folder(folder, CONTENTS, force=False)
    assert everything_in(".") == {f"deep/out/{name}": text for name, text in CONTENTS.items()}
    assert folder.stat().st_mode == folder.parent.stat().st_mode


def test_a_folder_that_holds_files_is_refused():
    write_folder(Path("out"), CONTENTS, force=False)
    with pytest.raises(InputError, match="--force"):
        write_folder(Path("out"), {"a.tsv": "new"}, force=False)
    assert everything_in("out") == CONTENTS


def test_force_leaves_nothing_of_an_earlier_run_and_everything_else(stored):
    mine = {"notes.txt": "mine", "figures/roc-edited.svg": "mine", "predictions.tsv": "mine"}
    write_folder(Path("out"), files(stored("classes")) | mine, force=False)
    write_folder(Path("out"), files(stored("doses")), force=True)
    assert everything_in("out") == files(stored("doses")) | mine


def test_force_removes_nothing_on_the_word_of_another_programs_results():
    theirs = {"results.json": '{"format_version": 1}', "signature.tsv": "theirs"}
    write_folder(Path("out"), theirs, force=False)
    write_folder(Path("out"), CONTENTS, force=True)
    assert everything_in("out") == theirs | CONTENTS


@pytest.mark.parametrize("folder", ["old", "new/out"])
def test_an_interruption_leaves_no_trace(folder, monkeypatch, stored):
    write_folder(Path("old"), earlier := files(stored("doses")), force=False)
    write_bytes = Path.write_bytes

    def interrupted(path, data):
        write_bytes(path, data[:1])
        if path.suffix == ".svg":
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "write_bytes", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_folder(Path(folder), files(stored("classes")), force=True)
    assert [path.name for path in Path().iterdir()] == ["old"]
    assert not list(Path().rglob(".*"))
    assert everything_in("old") == earlier


@pytest.mark.parametrize("name", ["report.html", "results.json", "figures/roc.svg", "rule.tsv"])
def test_force_replaces_nothing_of_the_users(stored, name):
    write_folder(Path("out"), {name: "mine"}, force=False)
    with pytest.raises(InputError, match=f"{name}' would be overwritten"):
        write_folder(Path("out"), files(stored("classes")), force=True)
    assert everything_in("out") == {name: "mine"}


@pytest.mark.parametrize("example", ["classes", "doses", "predictions"])
def test_a_runs_files_are_known_before_it_starts(stored, example):
    document = stored(example)
    sections = {"interactions", "comparison", "predictions", "signature"} & document.keys()
    sections |= {"interactions"} if "blocks" in document else set()
    assert {name for name in files(document) if "/" not in name} <= set(file_names(sections))


def test_what_a_killed_run_left_does_not_block_the_next():
    Path("out/.pleached-abc/output").mkdir(parents=True)
    write_folder(Path("out"), CONTENTS, force=False)
    assert everything_in("out") == CONTENTS


def test_a_full_disk_is_told_with_the_folder(monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(ResourceError, match=r"written to 'somewhere' \(No space left"):
        write_folder(Path("somewhere"), CONTENTS, force=False)
    assert not list(Path().iterdir())
