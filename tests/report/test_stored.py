import json
from functools import reduce
from operator import getitem
from pathlib import Path
from random import Random

import pytest
from jsonschema import Draft202012Validator

from pleached import InputError
from pleached.report.document import FORMAT_VERSION
from pleached.report.folder import load_document, redraw, schema


@pytest.fixture
def saved(tmp_path):
    def save(document):
        (tmp_path / "results.json").write_text(json.dumps(document))
        return tmp_path / "results.json"

    return save


def test_the_schema_is_one():
    Draft202012Validator.check_schema(schema())


def test_each_format_version_has_stored_files():
    folders = {folder.name for folder in (Path(__file__).parent / "stored").iterdir()}
    assert folders == {f"version-{number}" for number in range(1, FORMAT_VERSION + 1)}


def test_a_stored_file_is_drawn_and_written_back_unchanged(stored_file):
    contents = redraw(stored_file)
    assert contents["results.json"] == stored_file.read_text(encoding="utf-8")
    assert "<svg" in contents["report.html"]


def test_a_newer_file_is_refused_for_that_reason(saved):
    with pytest.raises(InputError, match=rf"version {FORMAT_VERSION + 1}.*upgrade pleached"):
        load_document(saved({"format_version": FORMAT_VERSION + 1, "something": "new"}))


@pytest.mark.parametrize(
    "text", [b"", b"[]", b'{"format_version": 1, "da', b"\xff\x00", b"[" * 10**5]
)
def test_another_kind_of_file_is_refused(tmp_path, text):
    (tmp_path / "results.json").write_bytes(text)
    with pytest.raises(InputError, match="of pleached, or was cut short"):
        load_document(tmp_path / "results.json")


def test_the_place_of_the_damage_is_named(saved, stored):
    document = stored("classes")
    document["interactions"]["groups"][1]["effect"] = "<b>large</b>"
    with pytest.raises(InputError, match=r"damaged at interactions\.groups\.1\.effect"):
        load_document(saved(document))


def test_parts_that_disagree_are_refused(saved, stored):
    document = stored("classes")
    document["figures"]["interactions"]["cells"][0]["counts"].pop()
    with pytest.raises(InputError, match="its parts do not agree"):
        redraw(saved(document))


def test_added_keys_are_allowed(saved, stored):
    document = stored("array") | {"comment": "second cohort"}
    assert load_document(saved(document)) == document


def places(value, route=()):
    """The route to every value, but to only the first of a list's items."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(min(len(value), 1)):
            yield (*route, key)
            yield from places(value[key], (*route, key))


def test_any_edit_gives_a_page_of_text_or_one_sentence(stored_file, saved):
    random, outcomes = Random(0), set()
    edits = [None, "<script>", -1, 0, 1e308, 10**400, float("nan"), [], {}, True, "\ud800"]
    for *route, key in random.sample(list(places(json.loads(stored_file.read_bytes()))), 25):
        document = json.loads(stored_file.read_bytes())
        reduce(getitem, route, document)[key] = random.choice(edits)
        try:
            page = redraw(saved(document))["report.html"]
        except InputError as error:
            outcomes.add(len(str(error).splitlines()))
        else:
            assert "<script" not in page
    assert outcomes == {1}
