"""A field of an export that its reader does not know is unseen, and the vendor's own fields are not."""

import io
import json
import struct
import zipfile
from functools import reduce
from operator import xor

import pytest

START = 1_706_608_800


def gt3x(*extra):
    records = [
        (kind, START + i, payload) for i in range(5) for kind, payload in ((0x1A, b"\1\0" * 90), *extra)
    ]
    packed = [struct.pack("<BBIH", 0x1E, kind, second, len(data)) + data for kind, second, data in records]
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr("info.txt", "Sample Rate: 30\nAcceleration Scale: 256.0\n")
        archive.writestr("log.bin", b"".join(one + bytes([reduce(xor, one, 0xFF)]) for one in packed))
    return {"p01.gt3x": out.getvalue()}


def raw_csv(name, cell):
    return {
        "p01.csv": "--- Data File Created By ActiGraph date format M/d/yyyy at 30 Hz ---\nStart Time 10:00:00\n"
        f"Start Date 1/30/2024\nEpoch Period (hh:mm:ss) 00:00:00\n{'-' * 50}\n"
        f"Accelerometer X,Accelerometer Y,Accelerometer Z,{name}\n" + f"0,0,1,{cell}\n" * 60
    }


def everion(tag, name="", cell=""):
    rows = "".join(f"{i},16,{t},{START + i // 50},{i},{cell}\n" for i in range(200) for t in (80, tag))
    return {"p01/CsvData_sensor_data.csv": f"count,streamType,tag,time,values,{name}\n{rows}"}


def fitbit(kind, **record):
    return {f"p01/{kind}-2024-01-30.json": json.dumps([record])}


def heart_rate(**inner):
    return fitbit("heart_rate", dateTime="01/30/24 10:00:00", value={"bpm": 60, "confidence": 2, **inner})


def sleep(**more):
    known = {"endTime": "2024-01-30T07:00:00.000", "levels": {"data": [{"level": "rem"}]}, "mainSleep": True}
    return fitbit(
        "sleep",
        dateOfSleep="2024-01-30",
        startTime="2024-01-29T23:00:00.000",
        minutesAsleep=400,
        **known,
        **more,
    )


def sleeps(name, cell):
    return {
        "p01/UserSleeps_1.csv": "minutes_asleep,minutes_awake,"
        f"start_utc_offset,sleep_start,end_utc_offset,sleep_end,{name}\n"
        f"400,20,+01:00,2024-01-29 23:00:00+0000,+01:00,2024-01-30 06:00:00+0000,{cell}\n"
    }


def profile(name, cell):
    return heart_rate() | {"p01/Profile.csv": f"gender,timezone,{name}\nFEMALE,Europe/Oslo,{cell}\n"}


def apple(element):
    when = 'startDate="2024-01-30 10:00:00 +0000" endDate="2024-01-30 10:00:30 +0000"'
    record = f'<Record type="HKQuantityTypeIdentifierStepCount" unit="count" {when} value="9">'
    return {"p01/export.xml": f"<HealthData>{record}{element}</Record></HealthData>"}


def embrace(name, cell):
    return {
        "1-1-007_metadata.csv": f"time_offset,timezone_location,{name}\n3600,Europe/Oslo,{cell}\n",
        "pulse.csv": f"timestamp_unix,participant_full_id,pulse_rate_bpm\n{START}000,9-1-1-007,60\n",
    }


CASES = {
    "heart rate": (gt3x((0x02, b"\1\2")), gt3x((0x04, b"\x3c"))),
    "Temperature": (raw_csv("Vector Magnitude", 1), raw_csv("Temperature", 31)),
    "tag 99": (everion(88), everion(99)),
    "pain": (everion(88), everion(88, "pain", 3)),
    "mood": (heart_rate(), heart_rate(mood=3)),
    "snoring": (sleep(), sleep(snoring=12)),
    "apnoeas": (sleeps("minutes_to_fall_asleep", 5), sleeps("apnoeas", 5)),
    "diagnosis": (profile("weight_unit", "METRIC"), profile("diagnosis", "asthma")),
    "StateOfMind": (apple('<InstantaneousBeatsPerMinute bpm="60"/>'), apple('<StateOfMind valence="1"/>')),
    "Pregnant": (apple('<Me Pregnant="NotSet"/>'), apple('<Me Pregnant="Yes"/>')),
    "ward": (embrace("firmware_version", "3.1.4"), embrace("ward", "B")),
}


@pytest.mark.parametrize("field", CASES)
def test_an_intact_export_has_nothing_unseen(study, lost, field):
    assert lost(study(CASES[field][0])) == ""


@pytest.mark.parametrize("field", CASES)
def test_an_unknown_field_is_unseen_and_named(study, field):
    (note,) = (note for note in study(CASES[field][1]).notes if note.lost)
    assert note.text.endswith(f"not read: {field}.")


def test_details_that_are_not_audited_apart_are_named(study, texts):
    assert "endTime, levels, mainSleep" in texts(study(sleep()), "left out")


def test_an_actigraphs_light_is_a_channel(study):
    (recording,) = study(gt3x((0x05, struct.pack("<H", 300)))).recordings
    assert recording.load()["light"].values.tolist() == [300] * 5
