from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pytest

from wearaudit.data.recording import Recording, Signal
from wearaudit.data.study import Study
from wearaudit.formats import read
from wearaudit.formats.signals.grid import hold_intervals
from wearaudit.formats.writing import read_release, write_release

START = 1_700_000_000.0


def recording(signals, person="BCDFG", session="rest", **fields):
    start = min(signal.start for signal in signals.values())
    return Recording(person, session, start, tuple(signals), partial(dict, signals), **fields)


def noise(rate, *axes, seconds=20, start=START):
    values = np.random.default_rng(0).normal(1, 0.3, (round(seconds * rate), *axes))
    return Signal(values.astype(np.float32), rate, start, "")


def beats():
    intervals = np.array([0.8125, 0.8125, 0.8125, 0.375, 0.375, 0.90625, 1.015625])
    ends = 1.109375 + np.cumsum(intervals) + [0, 0, 0, 0, 0, 5, 5]
    return ends, intervals, hold_intervals(START + ends, intervals, [noise(4)])


def write(recordings, folder, file_format="csv"):
    study = Study((), recordings=tuple(recordings))
    return write_release(study, study, folder, file_format)


def assert_same(found, wanted):
    assert set(found) == set(wanted)
    for name, signal in wanted.items():
        assert found[name].rate == pytest.approx(signal.rate)
        assert found[name].start == pytest.approx(signal.start, abs=1e-6)
        np.testing.assert_array_equal(found[name].values, signal.values, err_msg=name)


@pytest.mark.parametrize("file_format", ["csv", "parquet", "spss"])
@pytest.mark.parametrize("start", [START, 0.0])
def test_every_channel_comes_back_exactly(tmp_path, file_format, start):
    at = partial(noise, start=start)
    signals = {"acc": at(32, 3), "ppg": at(64), "eda": at(2.5), "gyro": at(50, 3), "light/lux": at(1)}
    signals["ppg"].values[:700] = np.nan
    written = write([recording(signals, tags=(start + 3.25,))], tmp_path, file_format)
    (found,) = written.read().recordings
    assert_same(found.load(), signals)
    assert (found.person, found.session, found.tags) == ("BCDFG", "rest", (start + 3.25,))
    assert {file.path: file.blank for file in written.files if file.blank} == {
        "BCDFG/rest/part-1/BVP.csv": 700
    }


def test_the_devices_own_beats_are_written(tmp_path):
    ends, intervals, ibi = beats()
    written = write([recording({"eda": noise(4), "ibi": ibi})], tmp_path)
    rows = np.loadtxt(tmp_path / "BCDFG/rest/part-1/IBI.csv", delimiter=",", skiprows=1)
    np.testing.assert_array_equal(rows, np.column_stack([ends, intervals]))
    np.testing.assert_array_equal(written.read().recordings[0].load()["ibi"].values, ibi.values)


def test_beats_that_a_step_changed_or_blanked_are_not_written(tmp_path):
    _, intervals, ibi = beats()
    blanked = replace(ibi, values=np.where(np.arange(len(ibi.values)) < 24, np.nan, ibi.values))
    changed = replace(ibi, values=ibi.values + np.float32(0.125))
    write(
        [recording({"eda": noise(4), "ibi": one}, who) for who, one in (("B", blanked), ("C", changed))],
        tmp_path,
    )
    found = [np.loadtxt(path, delimiter=",", skiprows=1)[:, 1] for path in sorted(tmp_path.rglob("IBI.csv"))]
    assert list(found[0]) == list(intervals[5:])
    assert set(found[1]) == set(intervals + 0.125)


@pytest.mark.parametrize("file_format", ["csv", "parquet", "spss"])
def test_summaries_are_one_table_and_become_recordings_again(tmp_path, file_format):
    def minutes(start):
        values = np.array([np.nan, 61.123456789, 1.234, np.nan])
        return {"hr": Signal(values, 1 / 60, start, ""), "activity": Signal(values / 7, 1 / 60, start, "")}

    given = [
        recording(minutes(START), "B", "rest", tags=(START + 5,)),
        recording(minutes(START + 3600.5), "B", "rest", tags=(START + 3700,)),
        recording(minutes(START), "C", ""),
    ]
    written = write(given, tmp_path, file_format)
    assert sorted(path.stem for path in tmp_path.iterdir()) == ["events", "summaries"]
    for study in (written.read(), read_release(tmp_path)):
        assert not study.tables
        for found, wanted in zip(study.recordings, given, strict=True):
            assert (found.person, found.session, found.tags) == (wanted.person, wanted.session, wanted.tags)
            assert_same(found.load(), wanted.load())


def test_a_sessions_name_cannot_leave_the_folder_and_the_zone_is_not_told(tmp_path):
    given = recording({"eda": noise(4)}, session="../../x", utc_offset=3600.0)
    (found,) = write([given], tmp_path / "out").read().recordings
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert (found.session, found.start, found.utc_offset) == ("../../x", START + 3600, 0)


@pytest.mark.parametrize("folders", [("hongn/AEROBIC/S01", "hongn/AEROBIC/S02"), ("stress-predict/S02",)])
def test_real_recordings_come_back_bit_for_bit(public, under_pseudonyms, tmp_path, folders):
    source = read([public / folder for folder in folders])
    release, _ = under_pseudonyms(source)
    write_release(release, source, tmp_path)
    found = {one.person: one for one in read([tmp_path], person="{person}/part-1").recordings}
    for wanted in release.recordings:
        signals = found[wanted.person].load()
        assert_same(signals, wanted.load())
        assert found[wanted.person].tags == wanted.tags
        np.testing.assert_array_equal(signals["ibi"].beats, wanted.load()["ibi"].beats)


def test_the_ordinary_reader_takes_a_sessions_parts_for_one_session(tmp_path):
    starts = {("BBBBBBBBBB", "rest"): [0, 600], ("BBBBBBBBBB", "walk"): [9_000]}
    starts |= {
        (letter * 10, session): [n * 50_000]
        for n, (letter, session) in enumerate(product("CD", ["rest", "walk"]), 1)
    }
    write(
        [recording({"eda": noise(4, start=START + s)}, *key) for key, own in starts.items() for s in own],
        tmp_path,
    )
    assert {(one.person, one.session) for one in read([tmp_path]).recordings} == set(starts)
