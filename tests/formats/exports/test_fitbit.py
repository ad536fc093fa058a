import json
from collections import Counter, defaultdict
from datetime import datetime
from statistics import mean

import pytest

from wearaudit.formats import read

JSON, CSV = "Takeout/Fitbit/Global Export Data", "Takeout/Fitbit/Physical Activity_GoogleData"
PROFILE = (
    "id,full_name,email_address,date_of_birth,city,timezone,gender,height,weight\n"
    "ZZ9ZZZ,Testy McFakeface,testy@example.org,1971-02-13,null,America/New_York,FEMALE,170.0,0.0\n"
)


def series(*pairs):
    return json.dumps([{"dateTime": time, "value": value} for time, value in pairs])


def test_minutes_move_to_the_profiles_zone_and_days_do_not(study, values, marked):
    resting = [
        (f"01/{day}/24 00:00:00", {"value": value, "error": 6.0}) for day, value in ((30, 55.5), (31, 0.0))
    ]
    found = study(
        {
            f"Testy McFakeface/{JSON}/distance-2024-01-01.json": series(
                ("01/31/24 02:00:00", "8000"), ("07/31/24 02:00:00", "100")
            ),
            f"Testy McFakeface/{JSON}/resting_heart_rate-2024-01-01.json": series(*resting),
            "Testy McFakeface/Takeout/Fitbit/Your Profile/Profile.csv": PROFILE,
        }
    )
    assert values(found, "distance", 60) == {"2024-01-30 21:00": 0.08, "2024-07-30 22:00": 0.001}
    assert values(found, "resting_heart_rate") == {"2024-01-30": 55.5}
    kinds = marked(found, "testy", "1971", "ZZ9ZZZ")
    assert set(kinds.values()) == {"name", "e-mail address", "birth date", "subject field"}
    assert found.attributes.drop("person").rows() == [(170, "FEMALE")]


def test_a_minute_is_never_added_up_over_files_or_sources(study, values):
    rows = [("10:00:00", 11, "Charge"), ("10:01:00", 99, "Phone Health Connect"), ("10:01:00", 20, "Charge")]
    rows += [("10:02:10.5", 3, "MobileTrack"), ("10:02:40", 4, "MobileTrack")]
    text = "timestamp,steps,data source\n" + "".join(f"2024-01-30T{t}Z,{n},{s}\n" for t, n, s in rows)
    files = {
        f"p1/{JSON}/steps-2024-01-01.json": series(("01/30/24 10:00:00", "10")),
        f"p1/{CSV}/steps_2024-01-01.csv": text,
    }
    assert list(values(study(files), "steps", 60).values()) == [10, 20, 7]


def test_sleeps_give_the_zone_and_count_once(study, values, marked):
    sleeps = (
        "sleep_id,minutes_asleep,minutes_awake,start_utc_offset,sleep_start,end_utc_offset,sleep_end\n"
        + "".join(
            f"{i},{n},10,-04:00,2024-04-11 {start}:00+0000,-04:00,2024-04-12 03:00:00+0000\n"
            for i, n, start in ((1, 200, "23:00"), (2, 180, "23:30"))
        )
    )
    found = study(
        {
            "p1/Takeout/Fitbit/Health Fitness Data_GoogleData/UserSleeps_2024-04-01.csv": sleeps,
            f"p1/{CSV}/weight.csv": "timestamp,weight grams,data source\n2024-04-12T01:00:00Z,70500,Aria\n",
            f"p1/{CSV}/gps_location_2024-04-12.csv": "timestamp,latitude,longitude\n2024-04-12T01:00:00Z,1.5,2.5\n",
        }
    )
    assert [values(found, name) for name in ("sleep_minutes", "weight_kg")] == [
        {"2024-04-11": 200},
        {"2024-04-11": 70.5},
    ]
    assert marked(found) == {"latitude": "place", "longitude": "place"}


def test_downloads_in_parts_and_odd_tables_within_them(study, zipped, lost):
    def part(kind):
        return zipped({f"{JSON}/{kind}-2024-01-01.json": series(("01/30/24 10:00:00", "10"))})

    odd = zipped(
        {
            "Takeout/Fitbit/Stress/log.csv": "date,score\n2024-01-29,1\n2024-01-30,1\n2024-01-31,1\n2024-13-45,2\n"
        }
    )
    name = "takeout-20240201T101010Z-00"
    found = study(
        {
            f"ann/{name}1.zip": part("steps"),
            f"ann/{name}2.zip": part("calories"),
            f"bob/{name}1.zip": part("steps"),
            f"bob/{name}2.zip": odd,
        }
    )
    assert [row[0] for row in found.tables[0].frame.rows()] == ["ann", "bob"]
    assert "log.csv, line 5" in lost(found)


def test_files_side_by_side_are_named_after_their_person(study):
    steps = series(("01/30/24 10:00:00", "10"))
    found = study(
        {
            "fitbit/ann_steps.json": steps,
            "fitbit/bob_steps.json": steps,
            "fitbit/about.csv": "id,age\nann,31\nbob,32\n",
        }
    )
    assert (found.columns, found.attributes.rows()) == (["steps"], [("ann", 31), ("bob", 32)])


def test_real_takeout(public, values):
    folder = public / "formats/fitbit_takeout"
    study = read([folder])
    for name in ("steps", "calories", "heart_rate"):
        expected = defaultdict(dict)
        for item in json.loads(next(folder.glob(f"{name}-*.json")).read_text()):
            time = datetime.strptime(item["dateTime"], "%m/%d/%y %H:%M:%S")
            expected[f"{time:%Y-%m-%d %H:%M}"][time] = (
                item["value"]["bpm"] if name == "heart_rate" else float(item["value"])
            )
        assert values(study, name, 60) == pytest.approx(
            {time: mean(some.values()) for time, some in expected.items()}
        )
    assert values(study, "resting_heart_rate")["2024-02-29"] == 53.2727746963501
    assert (values(study, "sleep_minutes")["1995-07-11"], values(study, "deep_minutes")["1995-07-11"]) == (
        236,
        59,
    )


def test_pmdata(public, lost):
    folder = public / "pmdata/fitbit-json"
    study = read([folder])
    asleep, active = Counter(), {}
    for own in folder.glob("p??/fitbit"):
        logs = json.loads((own / "sleep.json").read_text())
        for log in {datetime.fromisoformat(log["startTime"]): log for log in logs}.values():
            asleep[own.parent.name, datetime.fromisoformat(log["dateOfSleep"])] += log["minutesAsleep"]
        for item in json.loads((own / "very_active_minutes.json").read_text()):
            active[own.parent.name, datetime.fromisoformat(item["dateTime"])] = float(item["value"])
    for name, expected in (("sleep_minutes", dict(asleep)), ("very_active_minutes", active)):
        assert {
            row[:2]: row[2]
            for row in study.tables[0].frame.select("person", "time", name).drop_nulls().rows()
        } == expected
    assert study.attributes.select("person", "Age", "Gender").row(5) == ("p06", 42, "male")
    assert ({found.kind for found in study.identifiers}, lost(study)) == ({"time code"}, "")


def test_calories_and_altitude_are_on_the_wearers_clock_and_in_one_unit(study, values):
    files = {
        f"p1/{JSON}/steps-2024-01-01.json": series(("01/30/24 15:00:00", "100")),
        f"p1/{JSON}/calories-2024-01-01.json": series(("01/30/24 10:00:00", "6.5")),
        f"p1/{JSON}/altitude-2024-01-01.json": series(("01/30/24 10:00:00", "10")),
        f"p1/{CSV}/altitude_2024-01-01.csv": "timestamp,gain,data source\n2024-01-30T15:01:00Z,3048,Charge\n",
    }
    found = study(files, timezone="America/New_York")
    assert values(found, "steps", 60).keys() == values(found, "calories", 60).keys() == {"2024-01-30 10:00"}
    assert values(found, "altitude", 60) == pytest.approx(
        {"2024-01-30 10:00": 3.048, "2024-01-30 10:01": 3.048}
    )


def test_every_file_of_an_intact_takeout_has_a_fate_and_none_is_lost(study, values, marked):
    home = "Takeout/Fitbit"
    stages = "sleep_id,sleep_stage_id,sleep_stage_type,start_utc_offset,"
    stages += "sleep_stage_start,end_utc_offset,sleep_stage_end\n"
    stages += "7,1,LIGHT,+09:00,2024-01-30 14:00:00+0000,+09:00,2024-01-30 16:00:00+0000\n"
    stages += "7,2,DEEP,+09:00,2024-01-30 16:00:00+0000,+09:00,2024-01-30 17:30:00+0000\n"
    levels = "".join(
        f"2024-01-30T10:0{i}:00Z,{level},Charge\n" for i, level in enumerate(["LOW", "LOW", "HIGH"])
    )
    files = {
        f"{JSON}/steps-2024-01-01.json": (series(("01/30/24 15:00:00", "100")), "audited"),
        f"{JSON}/sleep-2024-01-01.json": ("[]", "harmless"),
        f"{JSON}/badge.json": ("[ ]\n", "harmless"),
        f"{CSV}/weight.csv": ("timestamp,weight grams,data source\n", "harmless"),
        f"{CSV}/activity_level_2024-01-01.csv": ("timestamp,level,data source\n" + levels, "audited"),
        f"{home}/Health Fitness Data_GoogleData/UserSleepStages_2024-01-01.csv": (stages, "audited"),
        f"{home}/Oxygen Saturation (SpO2)/Minute SpO2 - 2024-01-31.csv": (
            "timestamp,value\n2024-01-30T16:00:30Z,95\n2024-01-30T16:01:30Z,97\n",
            "audited",
        ),
        f"{home}/Biometrics/Glucose 200706.csv": ("no data", "harmless"),
        f"{home}/Your Profile/Media_Avatar Photo.png": (b"\x89PNG\r\n\x1a\n\0\0", "identifier"),
        f"{home}/Paired Devices/Trackers.csv": (
            "date_added,batt_level,clock_face\n2023-05-01,80,2\n",
            "harmless",
        ),
        f"{home}/Paired Devices/iOS App Notification Settings.csv": (
            "user_id,mobile_app_name,is_app_enabled,created_on\nQQ7QQQ,Mail,true,2023-05-01\n",
            "identifier",
        ),
    }
    found = study({f"p1/{name}": content for name, (content, _) in files.items()}, timezone="Asia/Tokyo")
    assert {file.path: file.fate for file in found.account.files} == {
        f"p1/{k}": v for k, (_, v) in files.items()
    }
    assert (found.people, [note.text for note in found.notes if note.lost]) == (["p1"], [])
    assert marked(found, "QQ7QQQ") == {"header: user_id": "subject field", "header: picture": "subject field"}
    assert values(found, "deep_minutes") == {"2024-01-31": 90}
    assert values(found, "oxygen_saturation") == {"2024-01-31": 96}
    assert values(found, "activity_level_low_count") == {"2024-01-30": 2}
    assert not {"batt_level", "clock_face", "is_app_enabled"} & set(found.columns)


def daily_files(*days):
    header = "timestamp,steps,data source\n"
    return {f"P01/steps_2024-01-{10 + i}.csv": header + rows for i, rows in enumerate(days)}


def test_a_damaged_day_is_the_only_one_lost(study, values, lost):
    days = [
        f"2024-01-{10 + i}T08:00:00Z,{i + 1},Charge 6\n2024-01-{10 + i}T08:00:30Z,10,Charge 6\n"
        for i in range(5)
    ]
    days[3] += "2024-01-13T25:00:00Z,1,Charge 6\n"
    found = study(daily_files(*days))
    assert values(found, "steps", 60) == {f"2024-01-{10 + i} 08:00": 11 + i for i in (0, 1, 2, 4)}
    assert "steps_2024-01-13.csv, line 4" in lost(found)
    assert [file.fate for file in found.account.files] == [*["audited"] * 3, "unseen", "audited"]


def test_a_minute_in_two_files_that_are_read_together_is_not_added_up(study, values):
    first = "2024-01-10T23:58:00Z,1,Charge 6\n2024-01-10T23:59:00Z,5,Charge 6\n"
    second = "2024-01-10T23:59:30Z,7,Charge 6\n2024-01-11T00:01:00Z,2,Charge 6\n"
    assert list(values(study(daily_files(first, second)), "steps", 60).values()) == [1, 5, 2]
