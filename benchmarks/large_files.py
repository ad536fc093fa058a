"""A file of a chosen size in each format, with the call that only decodes it."""

import json
import os
import sqlite3
import struct
import zipfile
from contextlib import closing
from datetime import time
from xml.etree import ElementTree

import actfast
import edfio
import fastavro
import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import wfdb
from wide_tables import wide_table

START = 1_706_608_800  # 2024-01-30 10:00 in UTC
rng = np.random.default_rng(0)


def times(rows, seconds):
    return pl.Series((START + np.arange(rows) * seconds) * 1e6).cast(pl.Int64).cast(pl.Datetime("us"))


def acceleration(rows):
    return rng.normal([0, 0, 1], 0.2, (rows, 3))


def days(rows):
    people = rows // 365
    person = pl.Series([f"p{i}" for i in range(people)]).gather(np.repeat(np.arange(people), 365))
    date = np.tile(np.datetime64("2023-01-01") + np.arange(365), people)
    measures = {name: rng.gamma(4, 20, len(date)).round(4) for name in ("distance", "hrv", "load", "strain")}
    return pl.DataFrame({"person": person, "date": date, **measures})


def parquet(folder, size):
    days(size // 16).write_parquet(folder / "days.parquet")


def excel(folder, size):
    """A sheet holds a million rows, so it takes more columns to reach 50 MB."""
    frame = days(min(size // 68, 2**20 - 1))
    more = {f"score_{number}": rng.gamma(4, 20, frame.height).round(4) for number in range(4)}
    frame.with_columns(**more).write_excel(folder / "days.xlsx")


def spss(folder, size):
    pyreadstat.write_sav(days(size // 48), folder / "days.sav")


def long_table(folder, size):
    days(size // 120).unpivot(index=["person", "date"]).write_csv(folder / "long.csv")


def gappy_long_table(folder, size):
    """A tenth of the rows are missing, and a day's measures lie together."""
    long = days(size // 108).unpivot(index=["person", "date"]).sort("person", "date", maintain_order=True)
    long.filter(rng.random(long.height) > 0.1).write_csv(folder / "long.csv")


def small_signal_tables(folder, size):
    """2,000 files in 52 MB, each of 14 seconds."""
    rows = 720
    for number in range(size // 26_000):
        frame = pl.DataFrame(acceleration(rows).round(4), ["acc_x", "acc_y", "acc_z"])
        stamps = START + 3_600 * number + np.arange(rows) / 50
        frame.with_columns(timestamp=stamps).write_csv(folder / f"p{number // 20}_{number % 20}.csv")


def signal_table(folder, size):
    rows = size // 36
    frame = pl.DataFrame(acceleration(rows).round(4), ["acc_x", "acc_y", "acc_z"])
    frame.with_columns(timestamp=START + np.arange(rows) / 50).write_csv(folder / "p01.csv")


def fitabase(folder, size):
    minutes = size // 35 // 20
    stamps = times(minutes, 60).dt.to_string("%-m/%-d/%Y %-I:%M:%S %p")
    people = [
        pl.DataFrame({"Id": 1_503_960_366 + i, "ActivityMinute": stamps, "Steps": rng.poisson(8, minutes)})
        for i in range(20)
    ]
    pl.concat(people).write_csv(folder / "minuteStepsNarrow_merged.csv")


def fitbit_json(folder, size):
    a_day = 86_400 // 8
    stamps = times(size // 100, 8).dt.to_string("%m/%d/%y %H:%M:%S").to_list()
    for day, first in enumerate(range(0, len(stamps), a_day)):
        pairs = zip(stamps[first : first + a_day], rng.integers(50, 120, a_day).tolist(), strict=False)
        items = [{"dateTime": stamp, "value": {"bpm": bpm, "confidence": 2}} for stamp, bpm in pairs]
        (folder / f"heart_rate-{np.datetime64('2024-01-30') + day}.json").write_text(
            json.dumps(items, indent=2)
        )


def fitbit_csv(folder, size):
    rows = size // 33
    frame = pl.DataFrame(
        {
            "timestamp": times(rows, 5).dt.to_string("%Y-%m-%dT%H:%M:%SZ"),
            "beats per minute": rng.integers(50, 120, rows),
            "data source": "Charge 6",
        }
    )
    for day, part in enumerate(frame.iter_slices(86_400 // 5)):
        part.write_csv(folder / f"heart_rate_{np.datetime64('2024-01-30') + day}.csv")


def apple(folder, size):
    stamps = times(size // 230, 60).dt.to_string("%Y-%m-%d %H:%M:%S +0100")
    records = (
        f'<Record type="HKQuantityTypeIdentifierHeartRate" sourceName="Watch" sourceVersion="10.2" unit="count/min" '
        f'creationDate="{stamp}" startDate="{stamp}" endDate="{stamp}" value="{60 + i % 50}"/>\n'
        for i, stamp in enumerate(stamps)
    )
    (folder / "export.xml").write_text(f"<HealthData>\n{''.join(records)}</HealthData>")


def everion(folder, size):
    seconds = size // 29 // 4
    count = np.repeat(np.arange(seconds), 4)
    frame = pl.DataFrame(
        {"count": count, "streamType": 2, "tag": np.tile([6, 7, 11, 12], seconds), "time": START + count}
    )
    values = pl.Series(rng.integers(50, 99, len(count))).cast(pl.String) + ".0;90"
    frame.with_columns(values=values).write_csv(folder / "CsvData_signals.csv")


def embraceplus(folder, size):
    def record(name, **fields):
        return {"type": "record", "name": name, "fields": [{"name": k, "type": v} for k, v in fields.items()]}

    scale = {"physicalMin": -16, "physicalMax": 16, "digitalMin": -32768, "digitalMax": 32768}
    enrollment = {"studyID": "1", "siteID": "1", "participantID": "P01"}
    axes = {axis: {"type": "array", "items": "int"} for axis in "xyz"}
    imu = record("P", **dict.fromkeys(scale, "int"))
    sensor = record("A", timestampStart="long", samplingFrequency="float", imuParams=imu, **axes)
    who = record("E", **dict.fromkeys(enrollment, "string"))
    schema = record("Session", enrollment=who, rawData=record("R", accelerometer=sensor))
    samples = 64 * 1_800
    for number in range(size // (6 * samples) + 1):
        counts = dict(zip("xyz", (acceleration(samples) * 2048).astype(int).T.tolist(), strict=True))
        stream = {
            "timestampStart": (START + 1_800 * number) * 10**6,
            "samplingFrequency": 64,
            "imuParams": scale,
        }
        with (folder / f"{number}.avro").open("wb") as file:
            fastavro.writer(
                file, schema, [{"enrollment": enrollment, "rawData": {"accelerometer": stream | counts}}]
            )


def gt3x(folder, size):
    """In the 12-bit records that actfast reads too."""
    rate, seconds = 100, size // 459
    log = np.zeros((seconds, 459), np.uint8)
    log[:, :8] = np.frombuffer(struct.pack("<BBIH", 0x1E, 0, 0, 450), np.uint8)
    log[:, 2:6] = (START + np.arange(seconds)).astype("<u4").view(np.uint8).reshape(-1, 4)
    log[:, 8:-1] = rng.integers(0, 256, (seconds, 450), np.uint8)
    log[:, -1] = ~np.bitwise_xor.reduce(log, axis=1)
    first, last = ((START + second + 62_135_596_800) * 10**7 for second in (0, seconds))
    info = f"Sample Rate: {rate}\nAcceleration Scale: 256.0\nStart Date: {first}\nLast Sample Time: {last}\n"
    with zipfile.ZipFile(folder / "p01.gt3x", "w") as archive:
        archive.writestr("info.txt", info)
        archive.writestr("log.bin", log.tobytes())


def actilife_csv(folder, size):
    header = (
        "--- Data File Created By ActiGraph GT3X+ ActiLife v6 date format M/d/yyyy at 100 Hz ---\n"
        f"Start Time 10:00:00\nStart Date 1/30/2024\nEpoch Period (hh:mm:ss) 00:00:00\n{'-' * 50}\n"
    )
    frame = pl.DataFrame(acceleration(size // 18).round(3), [f"Accelerometer {axis}" for axis in "XYZ"])
    (folder / "p01.csv").write_text(header + frame.write_csv())


def actilife_counts(folder, size):
    header = (
        "--- Data File Created By ActiGraph GT3X+ ActiLife v6 date format M/d/yyyy Filter Normal ---\n"
        f"Start Time 10:00:00\nStart Date 1/30/2024\nEpoch Period (hh:mm:ss) 00:00:01\n{'-' * 50}\n"
    )
    rows = size // 13
    counts = {f"Axis{axis}": rng.integers(0, 300, rows) for axis in (1, 2, 3)}
    (folder / "p01.csv").write_text(
        header + pl.DataFrame(counts | {"Steps": rng.integers(0, 3, rows)}).write_csv()
    )


def agd(folder, size):
    rows = size // 24
    ticks = (START + 62_135_596_800 + 10 * np.arange(rows)) * 10**7
    with closing(sqlite3.connect(folder / "p01.agd")) as database, database:
        database.execute("create table settings (settingID, settingName, settingValue)")
        database.execute("insert into settings values (1, 'epochlength', '10')")
        database.execute("create table data (dataTimestamp, axis1, axis2, axis3, steps)")
        counts = rng.integers(2, 200, (4, rows)).tolist()
        database.executemany(
            "insert into data values (?, ?, ?, ?, ?)", zip(ticks.tolist(), *counts, strict=True)
        )


def cwa(folder, size):
    header = bytearray(b"MD" + struct.pack("<H", 1020) + bytes(1020))
    header[36] = 0x49
    samples = (acceleration(50) * 256).astype("<i2").tobytes().ljust(480, b"\0")
    blocks = []
    for number, at in enumerate(times(size // 512, 1)):
        stamp = (
            (at.year - 2000) << 26
            | at.month << 22
            | at.day << 17
            | at.hour << 12
            | at.minute << 6
            | at.second
        )
        block = struct.pack(
            "<2sHHIIIHHBBBBhH", b"AX", 508, 0, 0, number, stamp, 0, 0, 0, 0, 0x49, 0x32, 0, 50
        )
        block += samples
        blocks.append(block + struct.pack("<H", -sum(struct.unpack("<255H", block)) % 2**16))
    (folder / "p01.cwa").write_bytes(bytes(header) + b"".join(blocks))


def geneactiv(folder, size):
    pages = size // 3_800
    calibration = "".join(f"{axis} gain:25600\n{axis} offset:0\n" for axis in "xyz")
    text = (
        "Device Identity\nDevice Unique Serial Code:000001\n\nConfiguration Info\nMeasurement Frequency:50 Hz\n\n"
        f"Calibration Data\n{calibration}Volts:300\nLux:800\n\nMemory Status\nNumber of Pages:{pages}\n"
    )
    text += "\n" * (59 - text.count("\n"))
    digits = "".join(
        f"{int(count) & 0xFFF:03X}" for sample in acceleration(300) * 256 for count in (*sample, 0)
    )
    text += "".join(
        f"Recorded Data\nDevice Unique Serial Code:000001\nSequence Number:{page}\nPage Time:{at}:000\nUnassigned:\n"
        f"Temperature:21.5\nBattery voltage:4.1\nDevice Status:Recording\nMeasurement Frequency:50.0\n{digits}\n"
        for page, at in enumerate(times(pages, 6))
    )
    (folder / "p01.bin").write_bytes(text.replace("\n", "\r\n").encode())


def edf(folder, size, annotations=None):
    axes = acceleration(size // 600 * 100).T
    signals = [
        edfio.EdfSignal(axis, 100, label=f"Accel {name}", physical_dimension="g")
        for name, axis in zip("XYZ", axes, strict=True)
    ]
    edfio.Edf(signals, starttime=time(10), annotations=annotations).write(folder / "p01.edf")


def edf_plus(folder, size):
    """Each second's record then begins with its time, as text."""
    edf(folder, size, [edfio.EdfAnnotation(second, None, "button") for second in range(0, size // 600, 600)])


def read_edf(path):
    file = edfio.read_edf(path)
    return [signal.data for signal in file.signals], file.annotations


def wfdb_record(folder, size):
    counts = (acceleration(size // 6) * 1_000).astype(np.int16)
    counts.astype("<i2").tofile(folder / "p01.dat")
    lines = [f"p01.dat 16 1000/g 16 0 0 0 0 Accel {name}" for name in "XYZ"]
    (folder / "p01.hea").write_text("\n".join([f"p01 3 100 {len(counts)}", *lines, ""]))


def read_wfdb(path):
    """The header leads to the samples, so their own file needs no call."""
    return (
        wfdb.read_record(path.with_suffix(""), layout="expanded", resolution=32)
        if path.suffix == ".hea"
        else None
    )


def minute_table(folder, size):
    """No two rows share a timestamp."""
    rows = size // 29
    measures = {"steps": rng.poisson(8, rows), "heart_rate": rng.integers(50, 120, rows)}
    frame = pl.DataFrame({"person": np.arange(rows) // 40_000, "time": times(rows, 60), **measures})
    frame.write_csv(folder / "minutes.csv", datetime_format="%F %T")


def wide_csv(folder, size):
    wide_table(size // 585_000 + 2, 1_100, 96, gaps=0.1).write_csv(folder / "wide.csv")


def small_fitbit_files(folder, size):
    """A file of 26 kB for each day: 2,000 of them in 52 MB."""
    a_day = 800
    stamps = times(size // 26_000 * a_day, 86_400 // a_day).dt.to_string("%Y-%m-%dT%H:%M:%SZ")
    rates = rng.integers(50, 120, len(stamps))
    frame = pl.DataFrame({"timestamp": stamps, "beats per minute": rates, "data source": "Charge 6"})
    for day, part in enumerate(frame.iter_slices(a_day)):
        part.write_csv(folder / f"heart_rate_{np.datetime64('2024-01-30') + day}.csv")


def read_avro(path):
    with path.open("rb") as file:
        return list(fastavro.reader(file))


def read_agd(path):
    with closing(sqlite3.connect(path)) as database:
        return database.execute("select * from data").fetchall()


# What writes each format, and the name and call of the library that only decodes its files.
FORMATS = {
    "Parquet": (parquet, "pandas", pd.read_parquet),
    "Excel": (excel, "fastexcel", pl.read_excel),
    "SPSS": (spss, "pyreadstat", lambda path: pyreadstat.read_sav(os.fspath(path))),
    "Long table": (long_table, "pandas", pd.read_csv),
    "Long table with gaps": (gappy_long_table, "pandas", pd.read_csv),
    "Signals as CSV": (signal_table, "pandas", pd.read_csv),
    "Signals, small files": (small_signal_tables, "pandas", pd.read_csv),
    "Fitabase": (fitabase, "pandas", pd.read_csv),
    "Fitbit JSON": (fitbit_json, "json", lambda path: json.loads(path.read_bytes())),
    "Fitbit CSV": (fitbit_csv, "pandas", pd.read_csv),
    "Apple Health": (apple, "ElementTree", ElementTree.parse),
    "Everion": (everion, "pandas", pd.read_csv),
    "EmbracePlus": (embraceplus, "fastavro", read_avro),
    "ActiGraph gt3x": (gt3x, "actfast", actfast.read),
    "ActiGraph CSV": (actilife_csv, "pandas", lambda path: pd.read_csv(path, skiprows=5)),
    "ActiGraph counts": (actilife_counts, "pandas", lambda path: pd.read_csv(path, skiprows=5)),
    "ActiGraph AGD": (agd, "sqlite3", read_agd),
    "Axivity": (cwa, "actfast", actfast.read),
    "GENEActiv": (geneactiv, "actfast", actfast.read),
    "EDF": (edf, "edfio", read_edf),
    "EDF+": (edf_plus, "edfio", read_edf),
    "WFDB": (wfdb_record, "wfdb", read_wfdb),
    "Minute table": (minute_table, "pandas", pd.read_csv),
    "Wide table": (wide_csv, "pandas", pd.read_csv),
    "Fitbit, small files": (small_fitbit_files, "pandas", pd.read_csv),
}
