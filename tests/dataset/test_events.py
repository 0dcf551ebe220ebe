import numpy as np
import pandas as pd
import pytest

import pleached
from pleached.dataset.prepare import as_dataset

N = 60


def cohort(**columns):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"age": rng.normal(60, 9, N).round(), "crp": rng.normal(size=N).round(2)})
    return frame.assign(
        time=rng.integers(1, 2000, N), **{k: np.resize(v, N) for k, v in columns.items()}
    )


def read(tmp_path, frame, target="status", **options):
    frame.to_csv(tmp_path / "cohort.csv", index=False)
    return pleached.read(tmp_path / "cohort.csv", target, **options)


@pytest.mark.parametrize(
    ("censored", "event"),
    [
        (0, 1),
        (1, 2),
        (False, True),
        ("no", "Yes"),
        ("Alive", "Dead"),
        ("0:LIVING", "1:DECEASED"),
        ("0:DiseaseFree", "1:Recurred/Progressed"),
        ("censored", "stroke"),
        ("no event", "event"),
        ("event-free", "relapse"),
        ("in remission", "died"),
        ("alive with relapse", "died, free of disease"),
    ],
)
def test_the_event_is_told_from_censoring(tmp_path, censored, event):
    dataset = read(tmp_path, cohort(status=[event, censored, censored]), time="time")
    assert dataset.outcome.events.tolist() == [True, False, False] * (N // 3)
    assert dataset.features.names == ["age", "crp"]
    assert not dataset.outcome.coding.is_cause_specific


@pytest.mark.parametrize(
    ("name", "labels"),
    [("status", [0, 1, 2]), ("status", ["a", "b"]), ("censored", [0, 1]), ("alive", ["yes", "no"])],
)
def test_an_event_that_is_not_evident_must_be_named(tmp_path, name, labels):
    frame = cohort(**{name: labels})
    with pytest.raises(pleached.InputError, match="say with --positive"):
        read(tmp_path, frame, name, time="time")
    dataset = read(tmp_path, frame, name, time="time", positive=labels[-1])
    assert dataset.outcome.events.tolist() == (frame[name] == labels[-1]).tolist()
    assert any("cause-specific" in note for note in dataset.notes) == (len(labels) == 3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"time": np.arange(N) - 3.0}, "negative for sample 1"),
        ({"status": 0}, "holds no event"),
        ({"status": "alive"}, "holds no event"),
        ({"time": 5}, "is 5 for every sample"),
        ({"time": np.resize(["long", "short"], N)}, "'time'"),
        ({"time": pd.date_range("2020-01-01", periods=N)}, "holds dates"),
        ({"status": np.arange(N) / 7}, "says whether the event happened"),
    ],
)
def test_a_follow_up_that_makes_no_sense_gets_one_sentence(tmp_path, change, message):
    with pytest.raises(pleached.InputError, match=message):
        read(tmp_path, cohort(status=[0, 1]).assign(**change), time="time")


def test_rows_without_a_time_or_a_status_are_left_out(tmp_path):
    frame = cohort(status=[0.0, 1.0]).astype(float)
    frame.loc[0, "time"] = frame.loc[1, "status"] = np.nan
    assert read(tmp_path, frame, time="time").outcome.values.tolist() == frame.time[2:].tolist()


@pytest.mark.parametrize(
    ("status", "time"), [("status", "time"), ("OS_STATUS", "OS_MONTHS"), ("DEATH_EVENT", "futime")]
)
def test_a_status_or_its_time_is_not_analysed_alone_unasked(tmp_path, status, time):
    frame = cohort(**{status: [0, 1]}).rename(columns={"time": time})
    for target, task in (status, "classification"), (time, "regression"):
        with pytest.raises(pleached.InputError, match=f"--target {status} --time {time}"):
            read(tmp_path, frame, target)
        assert read(tmp_path, frame, target, task=task).features.names == ["age", "crp"]
    assert read(tmp_path, frame, status, drop=[time]).outcome.classes == (0, 1)


@pytest.mark.parametrize(
    ("target", "labels", "time"),
    [
        ("Status", ["good", "bad"], "Time"),
        ("er_status", [0, 1], "time"),
        ("death", [0, 1], "age_years"),
    ],
)
def test_other_columns_are_not_taken_for_a_follow_up(tmp_path, target, labels, time):
    frame = cohort(**{target: labels}).rename(columns={"time": time})
    assert time in read(tmp_path, frame, target).features.names


def test_what_gives_away_the_event_or_the_time_is_set_aside():
    frame = cohort(death=np.random.default_rng(1).integers(2, size=N))
    frame = frame.assign(
        years=frame.time / 365.25,
        cause=np.where(frame.death, np.resize(["heart", "lung", "other"], N), None),
        relapse=np.arange(N) % 3 == 0,
        relapse_time=np.where(np.arange(N) % 3 == 0, frame.time // 2, frame.time),
    )
    assert as_dataset(frame, "death", time="time").features.names == ["age", "crp"]


def test_a_structured_array_is_the_same_as_two_columns():
    frame = cohort(status=[0, 1, 1])
    named = as_dataset(frame, "status", time="time")
    for y in named.y, named.y[["time", "status"]]:
        outcome = as_dataset(named.X, y).outcome
        assert (outcome.name, outcome.time_name) == ("status", "time")
        assert outcome.events.tolist() == (frame.status == 1).tolist()
        assert outcome.values.tolist() == frame.time.tolist()
