import numpy as np
import pandas as pd
import pyreadstat
import pytest

import pleached

LABELS = {"status": {0: "Alive", 1: "Dead"}, "arm": {1: "Placebo", 2: "Low", 3: "High"}}
LABELS["pain"] = {1: "none", 7: "worst"}


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    columns = {"months": (1, 90), "status": (0, 2), "arm": (1, 4), "pain": (1, 8), "age": (40, 80)}
    return pd.DataFrame({name: rng.integers(*span, 40) for name, span in columns.items()})


@pytest.mark.parametrize("name", ["a.sav", "a.zsav", "a.dta"])
def test_codes_take_their_labels_and_missing_codes_are_missing(tmp_path, frame, name):
    path, given = tmp_path / name, frame.astype({"age": object if name == "a.dta" else float})
    given.loc[:2, "age"] = "a" if name == "a.dta" else 77.5
    if name == "a.dta":
        pyreadstat.write_dta(
            given, path, variable_value_labels=LABELS, missing_user_values={"age": ["a"]}
        )
    else:
        missing, is_packed = {"age": [77.5]}, name == "a.zsav"
        pyreadstat.write_sav(
            given, path, variable_value_labels=LABELS, missing_ranges=missing, compress=is_packed
        )
    dataset = pleached.read(path, "status", time="months")
    assert dataset.outcome.coding.event == "Dead"
    assert dataset.outcome.events.tolist() == (frame.status == 1).tolist()
    assert dataset.X.arm.tolist() == frame.arm.map(LABELS["arm"]).tolist()
    assert dataset.X.pain.tolist() == frame.pain.tolist()
    assert dataset.X.age.isna().tolist() == [True] * 3 + [False] * 37


@pytest.mark.parametrize("version", [114, 117, 118])
def test_stata_files_from_another_writer_open(tmp_path, frame, version):
    frame.to_stata(tmp_path / "a.dta", version=version, write_index=False, value_labels=LABELS)
    assert set(pleached.read(tmp_path / "a.dta", "age").X.arm) == {"Placebo", "Low", "High"}


@pytest.mark.parametrize("version", [5, 8])
def test_a_sas_transport_file_opens(tmp_path, frame, version):
    pyreadstat.write_xport(frame, tmp_path / "a.xpt", file_format_version=version)
    dataset = pleached.read(tmp_path / "a.xpt", "status", time="months")
    assert dataset.outcome.values.tolist() == frame.months.tolist()


@pytest.mark.parametrize("writer", ["sav", "dta"])
def test_a_file_that_is_cut_short_gets_one_sentence(tmp_path, frame, writer):
    path = tmp_path / f"a.{writer}"
    getattr(pyreadstat, f"write_{writer}")(frame, path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 4 // 5])
    with pytest.raises(pleached.InputError, match=path.name):
        pleached.read(path, "age")
