"""Real files, each against a reading of it that shares no code with wearaudit's."""

import csv
import gzip
import sqlite3
import struct
import zipfile
from collections import defaultdict
from datetime import UTC, date, datetime, timedelta
from statistics import mean
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

from wearaudit.formats import read
from wearaudit.formats.sheets import general
from wearaudit.formats.storage.entries import FileEntry


@pytest.fixture
def samples(public):
    return public / "more-formats"


def whole(path, **options):
    study = read([path], **options)
    assert [note.text for note in study.notes if note.lost] == []
    assert len(study.people) == 1
    return study


def by_minute(pairs, combine=sum):
    minutes = defaultdict(list)
    for time, value in pairs:
        minutes[f"{time:%Y-%m-%d %H:%M}".removesuffix(" 00:00")].append(value)
    return pytest.approx({minute: combine(found) for minute, found in minutes.items()})


def unpacked(path):
    return gzip.decompress(path.read_bytes()).decode().splitlines()


def kinds(study):
    return {found.kind for found in study.identifiers}


def test_labfront(samples, values):
    study = whole(samples / "labfront")

    def table(kind):
        (path,) = (samples / "labfront").glob(f"*/garmin-{kind}/*.csv")
        for row in csv.DictReader(path.read_text().splitlines()[6:]):
            yield datetime.fromtimestamp(int(row["unixTimestampInMs"]) / 1000, ZoneInfo("Asia/Taipei")), row

    days = {row["calendarDate"]: row for _, row in table("connect-daily-summary")}
    assert values(study, "steps") == {day: int(row["steps"]) for day, row in days.items()}
    assert values(study, "distance") == {
        day: int(row["distanceInMeters"]) / 1000 for day, row in days.items()
    }
    assert (values(study, "calories")["2023-01-03"], values(study, "resting_heart_rate")["2023-01-03"]) == (
        2320,
        70,
    )
    assert values(study, "stress") == {
        "2023-01-03": 20,
        "2023-01-04": 25,
        "2023-01-31": 17,
        "2023-02-01": 12,
        "2023-02-03": 20,
    }
    assert values(study, "steps", 900) == by_minute(
        (t, int(row["steps"])) for t, row in table("connect-epoch")
    )
    assert values(study, "steps", 60) == by_minute((t, int(row["steps"])) for t, row in table("device-step"))
    beats = ((t, int(row["beatsPerMinute"])) for t, row in table("connect-daily-heart-rate"))
    assert values(study, "heart_rate", 60) == by_minute(beats, mean)
    assert (study.people, kinds(study)) == (["user-01"], {"device serial", "subject field"})


def test_radar(samples, values):
    study = whole(samples / "radar", timezone="Europe/London")
    rows = [row for path in (samples / "radar").rglob("*.gz") for row in csv.DictReader(unpacked(path))]
    zone = ZoneInfo("Europe/London")
    steps = (
        (datetime.fromtimestamp(float(row["value.time"]), zone), int(row["value.steps"])) for row in rows
    )
    assert values(study, "steps", 60) == by_minute(steps)
    assert (study.people, kinds(study)) == ([rows[0]["key.userId"]], {"device serial"})


def test_actiware_in_dutch(samples, values):
    path = samples / "actiwatch" / "Actiwatch.csv"
    study, rows = whole(path), list(csv.reader(path.read_text().splitlines()))
    epochs = [row for row in rows[149:] if row[0].isdigit() and row[4] != "NaN"]
    counts = ((datetime.strptime(row[1] + row[2], "%d/%m/%Y%H:%M:%S"), int(row[4])) for row in epochs)
    assert values(study, "activity_counts", 60) == by_minute(counts)
    nights = {f"{datetime.strptime(row[5], '%d/%m/%Y'):%F}": row for row in rows if row[0] == "SLAAP"}
    assert values(study, "sleep_minutes") == {
        day: float(row[28].replace(",", ".")) for day, row in nights.items()
    }
    assert values(study, "bed_minutes")["2019-11-24"] == 683.25
    assert values(study, "sleep_start_hour")["2019-11-24"] == pytest.approx(-3 - 15 / 3600)
    # The name and the address are "Niet ingevuld", which is no name and no address.
    assert kinds(study) == {"device serial", "subject field"}


def test_awd(samples, values):
    path = samples / "actiwatch" / "Actiwatch.AWD"
    study, lines = whole(path), path.read_text().splitlines()[7:]
    times = [datetime(2009, 10, 1, 17) + timedelta(minutes=i) for i in range(len(lines))]
    assert values(study, "activity_counts", 60) == by_minute(
        zip(times, (int(x.split()[0]) for x in lines), strict=True)
    )
    assert values(study, "marker_count", 60) == by_minute(zip(times, ("M" in x for x in lines), strict=True))
    assert study.attributes["sex"].to_list() == ["male"]


def test_actical(samples, values):
    path = samples / "actical" / "Actical.csv"
    study, rows = whole(path), list(csv.reader(path.read_text().splitlines()[31:]))
    for name, place in (("activity_counts", 5), ("steps", 6)):
        found = ((datetime.strptime(row[3] + row[4], "%d-%b-%y%H:%M"), int(row[place])) for row in rows)
        assert values(study, name, 60) == by_minute(found)


def test_agd(samples, values):
    path = samples / "agd" / "test_sample.agd"
    study = whole(path)
    database = sqlite3.connect(f"file:{path}?immutable=1", uri=True)
    for name, column, combine in (
        ("steps", "steps", sum),
        ("axis2_counts", "axis2", sum),
        ("lux", "lux", mean),
    ):
        rows = database.execute(f"SELECT dataTimestamp, {column} FROM data")
        found = ((datetime(1, 1, 1) + timedelta(seconds=ticks // 10**7), value) for ticks, value in rows)
        assert values(study, name, 60) == by_minute(found, combine)
    database.close()


def test_uk_biobank(samples, values):
    path = samples / "ukbiobank" / "ukbiobank.csv"
    rows = list(csv.reader(path.read_text().splitlines()[1:]))
    found = (
        (datetime(2014, 12, 8, 10) + timedelta(seconds=5 * i), float(row[0])) for i, row in enumerate(rows)
    )
    assert values(whole(path), "enmo_mg", 60) == by_minute(found, mean)


def test_series_of_the_accelerometer_tool(samples, values):
    path = samples / "ukb_accelerometer" / "sample-timeSeries.csv.gz"
    study, rows = whole(path), list(csv.DictReader(unpacked(path)))
    for name, column in (("enmo_mg", "acc"), ("sleep_minutes", "sleep"), ("lightly_active_minutes", "light")):
        found = (
            (datetime.fromisoformat(row["time"][:19]), float(row[column])) for row in rows if row[column]
        )
        assert values(study, name, 60) == by_minute(found, mean)


def test_axivity_csv(samples):
    path = samples / "axivity_csv" / "ax3_testfile_unix_timestamps.csv"
    acc, rows = whole(path).recordings[0].load()["acc"], np.loadtxt(path, delimiter=",")
    assert (acc.start, acc.unit, acc.rate) == (rows[0, 0], "g", pytest.approx(100, rel=0.02))
    # The stamps are uneven, so the samples lie between the rows.
    times = acc.start + np.arange(len(acc.values)) / acc.rate
    expected = np.column_stack([np.interp(times, rows[:, 0], rows[:, axis]) for axis in (1, 2, 3)])
    present = ~np.isnan(acc.values[:, 0])
    assert present.mean() > 0.95
    np.testing.assert_allclose(acc.values[present], expected[present], atol=1e-3)


def test_wfdb(samples):
    study = whole(samples / "wfdb")
    signals = study.recordings[0].load()
    counts = np.fromfile(samples / "wfdb" / "test01_00s.dat", "<i2").reshape(-1, 4)
    for lead in range(4):
        signal = signals[f"ECG {lead + 1}"]
        assert (signal.rate, signal.unit) == (500, "mV")
        np.testing.assert_allclose(signal.values, counts[:, lead] / 100, rtol=1e-6)
    assert study.attributes.select("age", "sex").rows() == [(25, "M")]


@pytest.mark.parametrize("suffix", ["sav", "dta", "xpt"])
def test_statistics_packages_agree_with_pandas(samples, suffix):
    """The three files hold one table. pandas has its own parser for Stata's."""
    theirs = pd.read_stata(samples / "spss_stata_sas" / "sample.dta", convert_dates=False)
    (sheet,) = general.read_sheets(
        FileEntry(samples / "spss_stata_sas" / f"sample.{suffix}"), lambda name: False
    )
    ours = dict(zip(map(str.lower, sheet.header), (column.to_list() for column in sheet.frame), strict=True))
    assert (ours["mychar"], ours["mynum"]) == (list(theirs.mychar), pytest.approx(list(theirs.mynum)))
    day_0 = datetime(1960, 1, 1)
    assert ours["mydate"] == [*(day_0 + timedelta(days) for days in theirs.mydate[:4]), None]
    assert ours["dtime"] == [*(day_0 + timedelta(milliseconds=ms) for ms in theirs.dtime[:4]), None]
    assert (ours["mydate"][0].date(), ours["mytime"][1]) == (date(2018, 5, 6), "23:10:10")
    assert ours["mylabl"] == ([1, 2, 1, 2, 1] if suffix == "xpt" else list(theirs.mylabl))
    assert sheet.stated[4].description == ("" if suffix == "xpt" else "labeled")


def test_gt3x_agrees_with_actilifes_own_export(samples):
    stem = samples / "actigraph" / "TAS1H30182785_2019-09-17"
    theirs = np.loadtxt(unpacked(stem.with_suffix(".csv.gz"))[11:], delimiter=",")
    for suffix in (".gt3x", ".csv.gz"):
        acc = whole(stem.with_suffix(suffix)).recordings[0].load()["acc"]
        assert (acc.rate, acc.start) == (100, datetime(2019, 9, 17, 18, 40, tzinfo=UTC).timestamp())
        # ActiLife fills the time in which the device slept, and rounds to three decimals.
        present = np.flatnonzero(~np.isnan(acc.values[:, 0]))
        assert len(present) > 30_000
        np.testing.assert_allclose(acc.values[present], theirs[present], atol=6e-4)


def test_gt3x_of_12_bits(samples):
    path = samples / "actigraph" / "actigraph_testfile.gt3x"
    log, at, digits = zipfile.ZipFile(path).read("log.bin"), 0, ""
    while at < len(log):
        _, kind, _, size = struct.unpack_from("<BBIH", log, at)
        if kind == 0 and size > 1:
            digits += log[at + 8 : at + 8 + size].hex()
        at += 9 + size
    counts = np.array([(int(digits[i : i + 3], 16) + 2048) % 4096 - 2048 for i in range(0, len(digits), 3)])
    acc = whole(path).recordings[0].load()["acc"].values
    np.testing.assert_array_equal(acc[~np.isnan(acc[:, 0])], counts.reshape(-1, 3)[:, [1, 0, 2]] / 256)


@pytest.mark.parametrize(("name", "width"), [("test_generator.bdf", 3), ("test_subsecond.edf", 2)])
def test_edf_and_bdf(samples, name, width):
    data = (samples / "edf_bdf" / name).read_bytes()
    count = int(data[252:256])

    def field(before, size):
        begin = 256 + before * count
        return [data[begin + size * i : begin + size * (i + 1)].decode().strip() for i in range(count)]

    low, high, least, most, lengths = (
        np.array(field(before, 8), float) for before in (104, 112, 120, 128, 216)
    )
    body = data[256 * (count + 1) :]
    numbers = [int.from_bytes(body[i : i + width], "little", signed=True) for i in range(0, len(body), width)]
    parts = np.split(np.reshape(numbers, (-1, int(lengths.sum()))), lengths.cumsum().astype(int), axis=1)
    signals = whole(samples / "edf_bdf" / name).recordings[0].load()
    # The last signal holds the annotations.
    for i, label in enumerate(field(0, 16)[:-1]):
        expected = low[i] + (parts[i].ravel() - least[i]) * (high[i] - low[i]) / (most[i] - least[i])
        assert signals[label].rate == lengths[i] / float(data[244:252])
        np.testing.assert_allclose(signals[label].values, expected, rtol=1e-5, atol=1e-3)
