from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from wearaudit.data.errors import InputError
from wearaudit.formats import read, read_frame

START = 1_700_000_000


def table(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"


def clock(seconds):
    return datetime(2023, 11, 14, 22, 13, 20) + timedelta(seconds=seconds)


@pytest.mark.parametrize(
    ("name", "spell", "start"),
    [
        ("time", lambda t: START + t, START),
        ("timestamp", lambda t: int((START + t) * 1e3), START),
        ("ts", lambda t: int((START + t) * 1e6), START),
        ("unix_ns", lambda t: int((START + t) * 4) * 250_000_000, START),
        ("t", lambda t: t, 0),
        ("Time [ms]", lambda t: int(t * 1e3), 0),
        ("datetime", clock, START),
        ("datetime", lambda t: f"{clock(t).isoformat()}+02:00", START),
        ("time", lambda t: f"{clock(t):%d.%m.%Y %H:%M:%S.%f}", START),
        ("time", lambda t: f"{clock(t):%H:%M:%S.%f}", 80_000),
        ("time", lambda t: int(START + t), START),
    ],
)
def test_spellings_of_time(study, name, spell, start):
    (recording,) = study(table(f"GSR,{name}", ((i, spell(i / 4)) for i in range(40)))).recordings
    eda = recording.load()["eda"]
    assert (eda.rate, eda.start, eda.values.tolist()) == (4, start, list(range(40)))


def test_a_step_without_a_unit_is_asked_about(study):
    with pytest.raises(InputError, match="time_ms"):
        study(table("time,eda", ((250 * i, 1.5) for i in range(200))))


@pytest.mark.parametrize(
    ("name", "header", "step"),
    [
        ("a.csv", "id,time,eda", 60),
        ("a.csv", "id,time,hr", 5),
        ("heartrate_seconds_merged.csv", "Id,Time,Value", 1),
    ],
)
def test_slower_rows_and_fitabase_stay_tables(study, name, header, step):
    found = study({name: table(header, (("a", clock(i * step), 60) for i in range(130)))})
    assert ([t.step for t in found.tables], found.recordings) == ([60], ())


def test_day_numbers_stay_days(study):
    assert study(table("id,time,hr", (("a", i, 60) for i in range(200)))).tables[0].step == 86_400


@pytest.mark.parametrize(
    ("header", "one"),
    [("x,y,z", 1), ("accX,accY,accZ", 9.80665), ("ax,ay,az", 1_000), ("X (mg),Y (mg),Z (mg)", 1_000)],
)
def test_acceleration_comes_in_g(study, texts, header, one):
    found = study(table(f"time,{header}", ((START + i / 8, 0, 0.6 * one, -0.8 * one) for i in range(16))))
    np.testing.assert_allclose(found.recordings[0].load()["acc"].values, [[0, 0.6, -0.8]] * 16, rtol=1e-6)
    assert ("acc is converted" in texts(found, "repaired")) == (one != 1)


def test_a_bad_channel_leaves_the_good_ones(study, texts):
    rows = (
        (START + i / 4, 0, 0, 300, i + 0.5, "broken" if i % 9 == 8 else i, i % 7, "sit") for i in range(99)
    )
    found = study(table("time,x,y,z,eda,temp,Lux,posture", rows))
    assert found.channels == list(found.recordings[0].load()) == ["eda", "Lux"]
    assert "unknown unit: acc, temp." in texts(found, "left out")


@pytest.mark.parametrize("levels", [3, 1_000])
def test_one_cell_of_text_is_one_missing_sample(study, texts, levels):
    found = study(
        table("time,eda", ((START + i / 4, "ERR" if i == 70 else i % levels + 0.5) for i in range(99)))
    )
    values = found.recordings[0].load()["eda"].values
    assert np.delete(values, 70).tolist() == [i % levels + 0.5 for i in range(99) if i != 70]
    assert "1 cell of text" in texts(found, "repaired")
    assert not [note for note in found.notes if note.lost]


def test_short_gaps_are_missing_and_long_ones_part_recordings(study):
    times = [*range(10), *range(13, 20), *range(1_000, 1_010)]
    first, second = study(table("time,hr", ((START + t, 60 + t % 50) for t in times))).recordings
    np.testing.assert_array_equal(first.load()["hr"].values, [*range(60, 70), *[np.nan] * 3, *range(73, 80)])
    assert (second.start, second.load()["hr"].values.tolist()) == (START + 1_000, list(range(60, 70)))


def test_files_of_one_channel_make_one_recording(study, zipped):
    contents = {
        f"{person}_{channel}.csv": table("value,time", ((seed, START + i / rate) for i in range(5 * rate)))
        for seed, person in enumerate(["ann", "bob"])
        for channel, rate in [("bvp", 64), ("temp", 4)]
    }
    found = study({"all.zip": zipped(contents)})
    assert [(r.person, {k: s.rate for k, s in r.load().items()}) for r in found.recordings] == [
        (person, {"ppg": 64, "temp": 4}) for person in ["ann", "bob"]
    ]


@pytest.mark.parametrize("name", ["subject", "wearer"])
def test_people_in_one_table_in_any_order(study, name):
    rows = [(p, START + i / 4, i + k, 30 + k) for i in range(20) for k, p in enumerate(["a", "b"])]
    found = study(table(f"{name},time,eda,temp", np.random.default_rng(0).permutation(rows)))
    assert [(r.person, r.load()["eda"].values.tolist()) for r in found.recordings] == [
        ("a", list(range(20))),
        ("b", list(range(1, 21))),
    ]


def test_a_clock_that_starts_again_needs_a_session(study):
    rows = [(session, i / 4, i + 100 * session) for session in (1, 2) for i in range(20)]
    assert [r.session for r in study(table("session,time,eda", rows)).recordings] == ["1", "2"]
    with pytest.raises(InputError, match="time of an earlier row"):
        study(table("time,eda", (row[1:] for row in rows)))


def test_a_data_frame_of_signals():
    frame = pl.DataFrame({"id": "a", "time": [clock(i / 2) for i in range(10)], "eda": range(10)})
    (recording,) = read_frame(frame).recordings
    assert (recording.person, recording.load()["eda"].values.tolist()) == ("a", list(range(10)))


def test_real_files_agree_with_numpy(public):
    path = public / "cogwear" / "pilot" / "3" / "baseline"
    signals = read([path]).recordings[0].load()
    for name, file, rate in [("ppg", "bvp", 64), ("eda", "eda", 4)]:
        values, times = np.loadtxt(path / f"empatica_{file}.csv", delimiter=",", skiprows=1).T
        assert (signals[name].start, signals[name].rate) == (times[0], rate)
        np.testing.assert_array_equal(signals[name].values, values.astype(np.float32))


def test_rounded_stamps_leave_real_samples_as_they_are(public):
    path = public / "bidmc" / "bidmc_01_Signals.csv"
    ppg = read([path]).recordings[0].load()["ppg"]
    assert ppg.rate == 125
    np.testing.assert_array_equal(ppg.values, np.loadtxt(path, "f4", delimiter=",", skiprows=1, usecols=2))
