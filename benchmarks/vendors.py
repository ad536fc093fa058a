"""Time `wearaudit.formats.read` on a large simulated export of each main kind, beside bare decoding.

python benchmarks/vendors.py [--scale 1] [NAME ...]

Bare decoding is the usual library's call alone: for text, pandas' read_csv and to_datetime. Times are the
processor's, the shortest of three, without imports. Each export has over 50 MB or 2,000 small files.
"""

import argparse
import gzip
import json
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import wfdb

from wearaudit.formats import read

START = 1_700_000_040


def times(rows, seconds):
    return pl.from_epoch(START + pl.int_range(rows, eager=True) * seconds)


def counts(rows, high=200):
    return np.random.default_rng(0).integers(0, high, rows)


def labfront(folder, rows):
    when = times(rows, 15)
    table = {
        "dailySummaryId": "x4a83fca-63b2ff80-15180-6",
        "timezoneOffsetInMs": 0,
        "unixTimestampInMs": when.dt.epoch("ms"),
        "isoDate": when.dt.to_string("%FT%T.000+00:00"),
        "beatsPerMinute": 50 + counts(rows, 90),
    }
    path = folder / "garmin-connect-daily-heart-rate" / "0_garmin-connect-daily-heart-rate.csv"
    path.parent.mkdir()
    header = "Header Length,5\nPowered by Labfront\n\nprojectId,participantInsignia\na,P01\n\n"
    path.write_text(header + pl.DataFrame(table).write_csv())
    return lambda: pd.to_datetime(pd.read_csv(path, skiprows=6)["isoDate"], format="ISO8601")


def radar(folder, rows):
    key = {"key.projectId": "study", "key.userId": "5c0e2ec7", "key.sourceId": "9f0cb48e"}
    when = START + np.arange(rows) * 3.6
    frame = pl.DataFrame(
        key | {"value.time": when, "value.timeReceived": when, "value.steps": counts(rows, 5)}
    )
    for hour, part in enumerate(frame.iter_slices(1_000)):
        (folder / f"{hour}.csv.gz").write_bytes(gzip.compress(part.write_csv().encode()))
    return lambda: pd.to_datetime(pd.concat(map(pd.read_csv, folder.iterdir()))["value.time"], unit="s")


def google_fit(folder, rows):
    """A file of quarter hours for each day."""
    starts = times(96, 900).dt.truncate("15m").sort()
    clock = {"Start time": starts, "End time": starts.dt.offset_by("15m")}
    quarters = pl.DataFrame(clock).select(pl.all().dt.to_string("%H:%M:00.000+01:00"))
    measures = ("Move Minutes count", "Calories (kcal)", "Distance (m)", "Step count")
    for day, values in enumerate(counts(4 * rows, 15).reshape(-1, 4, 96)):
        table = quarters.with_columns(**dict(zip(measures, values, strict=True)))
        table.write_csv(folder / f"{np.datetime64('2018-01-01') + day}.csv")

    def decode():
        frame = pd.concat({path.stem: pd.read_csv(path) for path in folder.iterdir()}, names=["day"])
        return pd.to_datetime(
            frame.index.get_level_values("day") + "T" + frame["Start time"], format="ISO8601"
        )

    return decode


def actiware(folder, rows):
    when = times(rows, 30)
    table = {"Line": np.arange(rows), "Date": when.dt.to_string("%m/%d/%Y"), "Time": when.dt.to_string("%r")}
    table |= {"Activity": counts(rows), "White Light": counts(rows, 9_000) / 100, "Interval Status": "ACTIVE"}
    header = '"Actiware Export File  (Version 05.00 )"\n"------ Epoch-by-Epoch Data ------"\n'
    (folder / "P01.csv").write_text(header + pl.DataFrame(table).write_csv(quote_style="always"))

    def decode():
        frame = pd.read_csv(folder / "P01.csv", skiprows=2)
        return pd.to_datetime(frame["Date"] + " " + frame["Time"], format="%m/%d/%Y %I:%M:%S %p")

    return decode


def withings(folder, rows):
    lists = [json.dumps(row, separators=",:") for row in counts(rows).reshape(-1, 10).tolist()]
    table = {
        "start": times(len(lists), 600).dt.to_string("%FT%T+01:00"),
        "duration": str([60] * 10),
        "value": lists,
    }
    pl.DataFrame(table).write_csv(folder / "raw_tracker_steps.csv")

    def decode():
        frame = pd.read_csv(folder / "raw_tracker_steps.csv", converters=dict.fromkeys([1, 2], json.loads))
        return pd.to_datetime(frame["start"]), frame.explode(["duration", "value"])

    return decode


def garmin(folder, rows):
    fields = {f"measure{i}": i for i in range(100)}
    stress = [
        {"type": kind, "averageStressLevel": 30, "restDuration": 900} for kind in ("TOTAL", "AWAKE", "ASLEEP")
    ]
    days = times(rows // 50, 86_400).dt.to_string("%F")
    records = [
        {"calendarDate": day, "totalSteps": 1, **fields, "allDayStress": {"aggregatorList": stress}}
        for day in days
    ]
    (folder / "UDSFile_1.json").write_text(json.dumps(records))
    return lambda: pd.json_normalize(json.loads((folder / "UDSFile_1.json").read_text()))


def agd(folder, rows):
    ticks = (times(rows, 10).dt.epoch("s") + 62_135_596_800) * 10**7
    with closing(sqlite3.connect(folder / "P01.agd")) as database:
        database.execute("CREATE TABLE settings AS SELECT 'epochlength' settingName, '10' settingValue")
        database.execute(
            "CREATE TABLE data (dataTimestamp INTEGER, axis1 REAL, axis2 REAL, axis3 REAL, steps REAL)"
        )
        database.executemany(
            "INSERT INTO data VALUES (?, ?, ?, ?, ?)", zip(ticks, *[counts(rows).tolist()] * 4, strict=True)
        )
        database.commit()

    def decode():
        with closing(sqlite3.connect(folder / "P01.agd")) as database:
            return pd.read_sql("SELECT * FROM data", database)

    return decode


def spss(folder, rows):
    day = np.arange(rows)
    table = {"id": day // 365, "date": pl.from_epoch(pl.Series(19_000 + day % 365), "d")}
    pyreadstat.write_sav(
        pl.DataFrame(table | {name: counts(rows) for name in ("steps", "a", "b", "c")}), folder / "a.sav"
    )
    return lambda: pyreadstat.read_sav(folder / "a.sav")


def physionet(folder, rows):
    counts(80 * rows).astype("<i2").tofile(folder / "P01.dat")
    leads = "".join(f"P01.dat 16 200/mV 16 0 0 0 0 {lead}\n" for lead in ("I", "II"))
    (folder / "P01.hea").write_text(f"P01 2 250 {40 * rows}\n{leads}")
    return lambda: wfdb.read_record(folder / "P01", layout="uniform")


ROWS = {
    labfront: 700_000,
    radar: 2_000_000,
    google_fit: 2_000 * 96,
    actiware: 900_000,
    withings: 5_000_000,
    garmin: 1_400_000,
    agd: 2_000_000,
    spss: 1_100_000,
    physionet: 330_000,
}
KINDS = {make.__name__: make for make in ROWS}


def processor_seconds(function):
    spent = []
    for _ in range(3):
        start = time.process_time()
        function()
        spent.append(time.process_time() - start)
    return min(spent)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(KINDS))
    parser.add_argument("--scale", type=float, default=1, help="what each export's size is multiplied by")
    options = parser.parse_args()
    print("| Kind | MB | Bare decoding, s | wearaudit, s | Ratio |\n|---|---|---|---|---|")
    for name in options.names:
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary, "P01")
            folder.mkdir()
            # Whole days of quarter hours, and whole lists of ten.
            rows = max(round(ROWS[KINDS[name]] * options.scale / 480), 1) * 480
            bare = processor_seconds(KINDS[name](folder, rows))
            ours = processor_seconds(lambda folder=folder: read([folder]))
            size = sum(path.stat().st_size for path in folder.rglob("*")) / 1e6
            print(f"| {name} | {size:.0f} | {bare:.2f} | {ours:.2f} | {ours / bare:.1f} |", flush=True)


if __name__ == "__main__":
    main()
