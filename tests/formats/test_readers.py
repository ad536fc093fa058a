"""The contract that every reader of an export or a device's files keeps."""

import io
import json
import pickle
import sqlite3
import struct
import sys
import tempfile
import zipfile
from contextlib import closing, suppress
from datetime import UTC, datetime, time, timedelta
from functools import cache, reduce
from operator import xor
from pathlib import Path

import actfast
import edfio
import fastavro
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wearaudit
from wearaudit.data.errors import InputError
from wearaudit.data.study import DAY
from wearaudit.formats import read
from wearaudit.formats.registry import READERS

BEGIN = datetime(2024, 1, 30, 10, tzinfo=UTC)
START, RATE, SAMPLES = int(BEGIN.timestamp()), 50, 600
SECRET = "testy@example.org"


def acceleration(seed):
    return np.random.default_rng(seed).integers(-9, 9, (SAMPLES, 3)) / 64 + [0, 0, 1]


def steps(seed, step=60):
    first = BEGIN.replace(hour=0 if step == DAY else 10, tzinfo=None)
    return [(first + timedelta(seconds=step * row), 100 * seed + row) for row in range(3)]


def lines(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def e4(seed):
    rows = [[f"Contact: {SECRET}"], [START] * 3, [RATE] * 3, *(acceleration(seed) * 64).astype(int)]
    return "ACC.csv", lines(rows)


def avro(seed):
    def record(name, **fields):
        return {"type": "record", "name": name, "fields": [{"name": k, "type": v} for k, v in fields.items()]}

    scale = {"physicalMin": -16, "physicalMax": 16, "digitalMin": -32768, "digitalMax": 32768}
    enrollment = {"studyID": "1", "siteID": "1", "participantID": f"P0{seed}"}
    axes = {axis: {"type": "array", "items": "int"} for axis in "xyz"}
    imu = record("P", **dict.fromkeys(scale, "int"))
    sensor = record("A", timestampStart="long", samplingFrequency="float", imuParams=imu, **axes)
    schema = record(
        "Session",
        deviceSn="string",
        enrollment=record("E", **dict.fromkeys(enrollment, "string")),
        rawData=record("R", accelerometer=sensor),
    )
    counts = dict(zip("xyz", (acceleration(seed) * 2048).astype(int).T.tolist(), strict=True))
    stream = {"timestampStart": START * 10**6, "samplingFrequency": RATE, "imuParams": scale, **counts}
    out = io.BytesIO()
    session = {"deviceSn": SECRET, "enrollment": enrollment, "rawData": {"accelerometer": stream}}
    fastavro.writer(out, schema, [session], sync_marker=bytes(16))
    return "data.avro", out.getvalue()


def biomarkers(seed):
    header = "timestamp_unix,timestamp_iso,participant_full_id,step_counts,missing_value_reason,contact\n"
    rows = [
        (START * 1000 + t.minute * 60_000, f"{t.isoformat()}Z", f"9-1-1-P0{seed}", n, "", SECRET)
        for t, n in steps(seed)
    ]
    return "step-counts.csv", header + lines(rows)


def everion(seed):
    rows = [
        (i, 16, 84 + axis, START + i // RATE, value * 4096, SECRET)
        for i, sample in enumerate(acceleration(seed))
        for axis, value in enumerate(sample)
    ]
    return "CsvData_sensor_data_EV-0000-0000-0000.csv", "count,streamType,tag,time,values,by\n" + lines(
        rows[::-1]
    )


def gt3x(seed, packed=False):
    log = b""
    for second, block in enumerate((acceleration(seed) * 256).astype("<i2").reshape(-1, RATE, 3)):
        digits = "".join(f"{int(count) & 0xFFF:03x}" for count in block[:, [1, 0, 2]].ravel())
        payload = bytes.fromhex(digits) if packed else block.tobytes()
        record = struct.pack("<BBIH", 0x1E, 0 if packed else 0x1A, START + second, len(payload)) + payload
        log += record + bytes([reduce(xor, record, 0xFF)])
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        info = f"Sample Rate: {RATE}\nAcceleration Scale: 256.0\nSubject Name: {SECRET}\n"
        archive.writestr(zipfile.ZipInfo("info.txt"), info)
        archive.writestr(zipfile.ZipInfo("log.bin"), log)
    return "data.gt3x", out.getvalue()


def actilife(epoch, body):
    return "data.csv", (
        f"--- Data File Created By ActiGraph GT3X+ ActiLife v6 date format M/d/yyyy at {RATE} Hz ---\n"
        f"Serial Number: MOS2D00000001\nSubject: {SECRET}\nStart Time 10:00:00\nStart Date 1/30/2024\n"
        f"Epoch Period (hh:mm:ss) {epoch}\nCurrent Battery Voltage: 4.03     Mode = 13\n{'-' * 50}\n{body}"
    )


def cwa(seed):
    header = bytearray(b"MD" + struct.pack("<H", 1020) + bytes(1020))
    header[36] = 0x49
    header[64:512] = f"_sc={SECRET}".encode().ljust(448)
    blocks = []
    for second, samples in enumerate((acceleration(seed) * 256).astype("<i2").reshape(-1, RATE, 3)):
        stamp = 24 << 26 | 1 << 22 | 30 << 17 | 10 << 12 | second
        block = struct.pack(
            "<2sHHIIIHHBBBBhH", b"AX", 508, 0, 0, second, stamp, 0, 0, 0, 0, 0x49, 0x32, 0, RATE
        )
        block += samples.tobytes().ljust(480, b"\0")
        blocks.append(block + struct.pack("<H", -sum(struct.unpack("<255H", block)) % 2**16))
    return "data.cwa", bytes(header) + b"".join(blocks)


def geneactiv(seed):
    calibration = "".join(f"{axis} gain:25600\n{axis} offset:0\n" for axis in "xyz")
    text = (
        f"Device Identity\nDevice Unique Serial Code:000001\n\nConfiguration Info\nMeasurement Frequency:{RATE} Hz\n\n"
        f"Subject Info\nSex:female\nHeight:170\nSubject Notes:{SECRET}\n\nCalibration Data\n{calibration}"
        "Volts:300\nLux:800\n\nMemory Status\nNumber of Pages:2\n"
    )
    text += "\n" * (59 - text.count("\n"))
    for page, samples in enumerate((acceleration(seed) * 256).astype(int).reshape(-1, 300, 3)):
        digits = "".join(f"{int(count) & 0xFFF:03X}" for sample in samples for count in (*sample, 0))
        text += (
            f"Recorded Data\nDevice Unique Serial Code:000001\nSequence Number:{page}\n"
            f"Page Time:2024-01-30 10:00:{6 * page:02}:000\nUnassigned:\nTemperature:21.5\nBattery voltage:4.1\n"
            f"Device Status:Recording\nMeasurement Frequency:{RATE}.0\n{digits}\n"
        )
    return "data.bin", text.replace("\n", "\r\n")


def edf(seed):
    ranges = {"physical_range": (-2000, 2000), "digital_range": (-128, 128), "physical_dimension": "mg"}
    signals = [
        edfio.EdfSignal(axis * 1000, RATE, label=f"Accel {name}", **ranges)
        for name, axis in zip("XYZ", acceleration(seed).T, strict=True)
    ]
    about = {"patient": edfio.Patient(code=SECRET), "recording": edfio.Recording(startdate=BEGIN.date())}
    return "data.edf", edfio.Edf(signals, starttime=time(10), **about).to_bytes()


def apple(seed):
    records = "".join(
        f'<Record type="HKQuantityTypeIdentifierStepCount" sourceName="{SECRET}" unit="count" '
        f'startDate="{t} +0100" endDate="{t.replace(second=30)} +0100" value="{n}"/>\n'
        for t, n in steps(seed)
    )
    return "apple_health_export/eksport.xml", f"<HealthData>\n{records}</HealthData>"


def fitbit(seed):
    items = [{"dateTime": f"{t:%m/%d/%y %H:%M:%S}", "value": str(n), "by": SECRET} for t, n in steps(seed)]
    return "Takeout/Fitbit/Global Export Data/steps-2024-01-30.json", json.dumps(items)


def takeout(seed):
    rows = lines((f"{t.isoformat()}Z", n, "Charge", SECRET) for t, n in steps(seed))
    return (
        "Takeout/Fitbit/Physical Activity_GoogleData/steps_2024-01-01.csv",
        "timestamp,steps,data source,by\n" + rows,
    )


def labfront(seed):
    rows = lines(
        (f"{t.isoformat()}.000+01:00", START * 1000 + t.minute * 60_000, n, SECRET) for t, n in steps(seed)
    )
    return "garmin-device-step/000000_garmin-device-step.csv", (
        "Header Length,5\nPowered by Labfront\nDocumentation,none\nprojectId,participantId,participantInsignia\n"
        f"a1,b{seed}c3d4,P0{seed}\n\nisoDate,unixTimestampInMs,steps,by\n{rows}"
    )


def radar(seed, raw=False):
    key, header = ("study", f"P0{seed}", SECRET), "key.projectId,key.userId,key.sourceId,value.time,"
    if raw:
        rows = [(*key, START + i / RATE, *sample) for i, sample in enumerate(acceleration(seed))]
        return (
            "android_phone_acceleration/20240130_1000.csv",
            f"{header}value.x,value.y,value.z\n{lines(rows)}",
        )
    rows = [(*key, START + 60.5 * t.minute, n) for t, n in steps(seed)]
    return "android_phone_step_count/20240130_1000.csv", f"{header}value.steps\n{lines(rows)}"


def actiware(seed):
    rows = "".join(f'"{i}","{t:%m/%d/%Y}","{t:%I:%M:%S %p}","{n}",\n' for i, (t, n) in enumerate(steps(seed)))
    return "data.csv", (
        f'"Actiware Export File  (Version 05.00 )"\n\n"------ Subject Properties------"\n"Identity:","{SECRET}"\n'
        f'\n"------ Epoch-by-Epoch Data ------"\n\n"Line","Date","Time","Activity",\n\n{rows}'
    )


def awd(seed):
    return "data.AWD", f"{SECRET}\n30-Jan-2024\n10:00\n 4 \n40\nV012345\nF\n" + lines(
        [n] for _, n in steps(seed)
    )


def actical(seed):
    rows = lines((i, f"{t:%d-%b-%y}", f"{t:%H:%M}", 7, n) for i, (t, n) in enumerate(steps(seed)))
    return "data.csv", (
        f"Actical List Export File  (Version 03.00)\n------ Subject and Device Settings ------\nIdentity:,{SECRET}\n"
        f"------ Epoch-by-Epoch Data ------\nEpoch#,Date,Time,Activity,Steps\n,,,Counts,\n{rows}"
    )


def agd(seed):
    ticks = [((START + 62_135_596_800 + 60 * t.minute) * 10**7, n) for t, n in steps(seed)]
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(
            "CREATE TABLE settings (settingName, settingValue); CREATE TABLE data (dataTimestamp, steps)"
        )
        database.execute("INSERT INTO settings VALUES ('subjectname', ?)", [SECRET])
        database.executemany("INSERT INTO data VALUES (?, ?)", ticks)
        return "data.agd", database.serialize()


def batch(seed):
    rows = lines((f"P0{seed}", "a.agd", 60, f"{t:%m/%d/%Y}", n, SECRET) for t, n in steps(seed, DAY))
    return "x_DailyDetailed.csv", f"Subject,Filename,Epoch,Date,Steps Counts,by\n{rows}"


def ggir(seed):
    rows = lines((f"P0{seed}.cwa", f"{t:%Y-%m-%d}", 24, n, SECRET) for t, n in steps(seed, DAY))
    return "part2_daysummary.csv", f"filename,calendar_date,N valid hours,mean_ENMO_mg_0-24hr,by\n{rows}"


def biobank(seed):
    title = (
        "acceleration (mg) - 2024-01-30 10:00:00 - 2024-01-30 10:02:30 - sampleRate = 30 seconds,imputed,by\n"
    )
    return "data.csv", title + lines((n + half, 0, SECRET) for _, n in steps(seed) for half in (-1, 1))


def axivity_csv(seed):
    return "000001_A00204.csv", lines(
        (f"{START + i / RATE:.2f}", *row) for i, row in enumerate(acceleration(seed))
    )


def garmin(seed):
    days = [{"calendarDate": f"{t:%Y-%m-%d}", "totalSteps": n, "by": SECRET} for t, n in steps(seed, DAY)]
    return "DI_CONNECT/DI-Connect-Aggregator/UDSFile_2024-01-01_2024-04-10.json", json.dumps(days)


def days(name, header):
    """A writer of a table with a date, a number and an address."""
    return lambda seed: (
        name,
        header + "\n" + lines((f"{t:%Y-%m-%d}", n, SECRET) for t, n in steps(seed, DAY)),
    )


def withings_raw(seed):
    row = f'2024-01-30T10:00:00+01:00,"[60,60,60]","{[n for _, n in steps(seed)]}",{SECRET}\n'
    return "raw_tracker_steps.csv", f"start,duration,value,by\n{row}"


def whoop(seed):
    rows = lines((t - timedelta(hours=1), "", "UTC-04:00", 50, n, SECRET) for t, n in steps(seed, DAY))
    header = "Cycle start time,Cycle end time,Cycle timezone,Recovery score %,Energy burned (cal),by\n"
    return "physiological_cycles.csv", header + rows


def samsung(seed):
    rows = lines((int(t.replace(tzinfo=UTC).timestamp()) * 1000, n, SECRET, "") for t, n in steps(seed, DAY))
    table = "com.samsung.shealth.step_daily_trend"
    return f"{table}.20240301120000.csv", f"\ufeff{table},6302001,4\nday_time,count,deviceuuid\n{rows}"


def wfdb(seed):
    """The samples are in a second file, which `files_of` adds."""
    signals = "".join(f"data.dat 16 64/g 16 0 0 0 0 ACC {axis}\n" for axis in "XYZ")
    return "data.hea", f"data 3 {RATE} {SAMPLES} 10:00:00 30/01/2024\n{signals}# Contact: {SECRET}\n"


WRITERS = {
    "Labfront": [labfront],
    "RADAR-base": [radar, lambda seed: radar(seed, raw=True)],
    "Actiwatch": [actiware],
    "Actiwatch AWD": [awd],
    "Actical": [actical],
    "ActiGraph AGD": [agd],
    "ActiLife batch": [batch],
    "GGIR": [ggir],
    "UK Biobank": [biobank],
    "Axivity CSV": [axivity_csv],
    "Garmin Connect": [garmin],
    "Oura": [
        days("oura_2024-01-30_2024-02-01_trends.csv", "date,Steps,by"),
        days("App Data/dailyactivity.csv", "day,steps,by"),
    ],
    "Withings": [days("aggregates_steps.csv", "date,value,by"), withings_raw],
    "Whoop": [whoop],
    "Google Fit": [
        days("Takeout/Fit/Daily activity metrics/Daily activity metrics.csv", "Date,Step count,by")
    ],
    "Samsung Health": [samsung],
    "WFDB": [wfdb],
    "Empatica E4": [e4],
    "EmbracePlus": [avro, biomarkers],
    "Everion": [everion],
    "ActiGraph gt3x": [gt3x, lambda seed: gt3x(seed, packed=True)],
    "ActiGraph CSV": [
        lambda seed: actilife("00:00:00", lines(acceleration(seed))),
        lambda seed: actilife("00:01:00", lines((1, 2, 3, n) for _, n in steps(seed))),
    ],
    "Axivity": [cwa],
    "GENEActiv": [geneactiv],
    "EDF": [edf],
    "Apple Health": [apple],
    "Fitbit": [fitbit, takeout],
}
# The step and the measure, for the tables that hold no steps by the minute.
GIVES = {
    ("Actiwatch", 0): (60, "activity_counts"),
    ("Actiwatch AWD", 0): (60, "activity_counts"),
    ("UK Biobank", 0): (60, "enmo_mg"),
    ("GGIR", 0): (DAY, "enmo_mg"),
    ("Whoop", 0): (DAY, "calories"),
    ("Oura", 1): (DAY, "steps"),
} | {
    (name, 0): (DAY, "steps")
    for name in ("ActiLife batch", "Garmin Connect", "Oura", "Withings", "Google Fit", "Samsung Health")
}
each_format = pytest.mark.parametrize(
    "key", [(r.name, i) for r in READERS for i in range(len(WRITERS[r.name]))], ids=str
)


@cache
def written(key, seed):
    name, content = WRITERS[key[0]][key[1]](seed)
    return name, content.encode() if isinstance(content, str) else content


def files_of(key, seed, folder="", content=None):
    """All the files of an export, under a folder's name, with `content` in place of the main one's."""
    name, whole = written(key, seed)
    files = {name: whole if content is None else content}
    if key[0] == "WFDB":
        files["data.dat"] = (acceleration(seed) * 64).astype("<i2").tobytes()
    return {f"{folder}{name}": content for name, content in files.items()}


@each_format
@pytest.mark.parametrize("packed", [False, True])
def test_a_folder_of_one_export_for_each_person_is_a_study(study, zipped, marked, lost, key, packed):
    found = study(
        {f"P0{seed}.zip": zipped(files_of(key, seed)) for seed in (1, 2)}
        if packed
        else files_of(key, 1, "P01/") | files_of(key, 2, "P02/")
    )
    assert (found.people, lost(found)) == (["P01", "P02"], "")
    assert marked(found, SECRET)
    assert {file.fate for file in found.account.files} == {"audited"}
    assert not any("P0" in note.text for note in found.notes)
    step, measure = GIVES.get(key, (60, "steps"))
    for table in found.tables:
        frame = table.frame.select("person", "time", measure)
        assert (table.step, frame.dtypes) == (step, [pl.String, pl.Datetime("us"), pl.Float64])
        assert frame.rows() == [(f"P0{seed}", *row) for seed in (1, 2) for row in steps(seed, step)]
    assert len(found.recordings) == (0 if found.tables else 2)
    for seed, recording in enumerate(pickle.loads(pickle.dumps(found.recordings)), 1):
        signals = recording.load()
        assert tuple(signals) == recording.channels
        acc = signals["acc"]
        assert (acc.rate, acc.start, acc.unit, acc.values.dtype) == (RATE, START, "g", np.float32)
        np.testing.assert_allclose(acc.values, acceleration(seed), atol=1e-6)


@each_format
@pytest.mark.parametrize("length", [0, 30])
def test_an_empty_or_cut_file_is_named_and_lost(study, lost, key, length):
    cut = written(key, 2)[1][:length]
    # A table that is cut between two digits is still a table, so a short header is cut where it ends.
    cut = cut.partition(b"\n")[0] if key in GIVES else cut
    found = study(files_of(key, 1, "P01/") | files_of(key, 2, "P02/", cut))
    assert found.people == ["P01"]
    assert "P02" in lost(found)


@each_format
@settings(max_examples=12)
@given(
    st.floats(0, 1),
    st.integers(0, 40),
    st.binary(max_size=3) | st.sampled_from([b",", b'"', b"\n", b"9" * 12]),
)
def test_any_damage_reads_or_gives_an_input_error(key, where, removed, added):
    content = written(key, 1)[1]
    at = int(where**3 * len(content))
    with tempfile.TemporaryDirectory() as folder, suppress(InputError):
        for name, file in files_of(key, 1, "P01/", content[:at] + added + content[at + removed :]).items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(file)
        for recording in read([Path(folder)]).recordings:
            recording.load()


@pytest.mark.parametrize(
    ("library", "name", "extra"),
    [
        ("actfast", "Axivity", "devices"),
        ("edfio", "EDF", "devices"),
        ("fastavro", "EmbracePlus", "devices"),
        ("wfdb", "WFDB", "physionet"),
    ],
)
def test_a_missing_library_stops_the_job_with_the_remedy(study, monkeypatch, library, name, extra):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(InputError, match=rf'pip install ".\[{extra}\]"'):
        study({"daily.csv": "id,day,steps\na,1,1\n", **files_of((name, 0), 1)})


def test_actfast_agrees_on_packed_records(folder):
    path = folder(dict([written(("ActiGraph gt3x", 1), 1)])) / "data.gt3x"
    theirs = actfast.read(path)["timeseries"]["acceleration"]["acceleration"]
    ours = read([path]).recordings[0].load()["acc"].values
    # actfast takes the scale from a record of parameters, which this file lacks.
    np.testing.assert_array_equal(ours, theirs * (ours[0, 2] / theirs[0, 2]))


def test_headers_give_attributes(study):
    assert study({"P01.bin": written(("GENEActiv", 0), 1)[1]}).attributes.rows() == [("P01", 170, "female")]


def test_the_timezone_sets_the_clock_of_recordings_in_utc(study):
    files = dict([written(("Everion", 0), 1)])
    assert study(files, timezone="America/Chicago").recordings[0].utc_offset == -6 * 3600
    with pytest.raises(InputError, match="--timezone must be"):
        study(files, timezone="Mars/Base")


def test_exports_are_audited_as_they_are(folder):
    rng = np.random.default_rng(0)
    files = {
        f"p{person}/fitbit/steps.json": json.dumps(
            [
                {"dateTime": f"2024-01-{day:02} 00:00:00", "value": int(rng.normal(3000 * person, 50))}
                for day in range(1, 21)
            ]
        )
        for person in range(1, 7)
    }
    assert (
        wearaudit.audit(folder(files), scenario="other-days", attack="knn", jobs=1).verdict.outcome
        == "exceeds"
    )


@pytest.mark.parametrize(
    ("codec", "cause"), [("deflate", "expands to more than"), ("bzip2", "compressed in a way")]
)
def test_an_avro_file_may_not_expand_without_bound(tmp_path, monkeypatch, codec, cause):
    monkeypatch.setattr("wearaudit.formats.storage.limits.ALWAYS_UNPACKED", 2**20)
    with (tmp_path / "data.avro").open("wb") as file:
        fastavro.writer(file, "bytes", [bytes(2**19)] * 3, codec=codec)
    with pytest.raises(InputError, match=cause):
        read([tmp_path / "data.avro"])
