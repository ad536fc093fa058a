"""Research platforms and actigraphy, in the forms of which there is no real file."""

import gzip
import re
import sqlite3
import textwrap
from functools import partial
from pathlib import Path

import pytest

from wearaudit.data.errors import InputError
from wearaudit.formats import registry
from wearaudit.formats.described import description, reading

KEY = "key.projectId,key.userId,key.sourceId"
NOON = 1_706_616_000  # 30 January 2024, in UTC


def actiware(dates, fields=""):
    rows = "".join(
        f'"1","{date}","{time}","5","1.50",\r\n' for date in dates for time in ("11:59:00 PM", "11:59:30 PM")
    )
    return (
        f'"Actiware Export File  (Version 05.00 )"\r\n\r\n"------- Subject Properties-------"\r\n{fields}\r\n'
        '"------- Epoch-by-Epoch Data -------"\r\n"Column Title","Notes"\r\n"Line:","Line Number"\r\n\r\n'
        f'"Line","Date","Time","Activity","White Light",\r\n\r\n{rows}'
    )


def test_actiware_gives_identifiers_and_attributes(study, values, marked):
    fields = (
        '"Full Name:","Testy Testerson"\r\n"Street Address:","Not Entered"\r\n"Gender:","Female"\r\n'
        '"Date of Birth:","7/1/1980"\r\n"Age (at export file creation):","44","years"\r\n'
        '"Age (at start of data collection):","43","years"\r\n'
    )
    found = study({"P01_1_30_2024_11_59_00_PM_New_Analysis.csv": actiware(["1/30/2024"], fields)})
    assert marked(found, "Testerson", "1980") == {
        "header: Full Name": "name",
        "header: Date of Birth": "birth date",
    }
    assert found.attributes.rows() == [("P01", 43, "female")]
    assert (values(found, "activity_counts", 60), values(found, "lux", 60)) == (
        {"2024-01-30 23:59": 10},
        {"2024-01-30 23:59": 1.5},
    )


@pytest.mark.parametrize("dates", [["2/1/2024", "2/2/2024"], ["01/02/2024", "02/02/2024"]])
def test_days_that_follow_one_another_settle_the_order_of_day_and_month(study, values, dates):
    assert list(values(study({"P01.csv": actiware(dates)}), "lux", 60)) == [
        "2024-02-01 23:59",
        "2024-02-02 23:59",
    ]


def test_a_date_with_two_readings_is_a_question_and_no_damage(study, values):
    files = {"P01.csv": actiware(["1/30/2024"]), "P02.csv": actiware(["2/1/2024"])}
    with pytest.raises(InputError, match=r"P02.*--date-order"):
        study(files)
    assert "2024-02-01 23:59" in values(study(files, date_order="mdy"), "lux", 60)


def test_radar_takes_each_users_zone_and_never_adds_two_devices(study):
    def topic(user, name, columns, *rows):
        text = f"{KEY},{columns}\n" + "".join(f"study,{user},{row}\n" for row in rows)
        return {f"study/{user}/{name}/20240130_1200.csv.gz": gzip.compress(text.encode())}

    phone = ("android_phone_step_count", "value.time,value.steps")
    found = study(
        topic("u1", *phone, f"old,{NOON},3", f"old,{NOON + 9},4", f"old,{NOON + 9},4", f"new,{NOON + 1},5")
        | topic("u1", "application_time_zone", "value.time,value.offset", f"old,{NOON - 99},-18000")
        | topic("u2", *phone, f"one,{NOON},30", f"one,{NOON + 60},31")
        | topic(
            "u2",
            "connect_fitbit_intraday_steps",
            "value.time,value.timeInterval,value.steps",
            f"two,{NOON},60,20",
        )
    )
    rows = [(person, f"{time:%H:%M}", steps) for person, time, steps in found.tables[0].frame.rows()]
    assert rows == [("u1", "07:00", 7), ("u2", "12:00", 20), ("u2", "12:01", 31)]
    assert {file.fate for file in found.account.files} == {"audited"}


def test_one_damaged_file_among_many_alike_is_all_that_is_lost(study, values, lost):
    files = {
        f"u1/steps/20240130_{hour}00.csv": f"{KEY},value.time,value.steps\ns,u1,a,{time},7\ns,u1,a,"
        f"{NOON + hour * 60},1\n"
        for hour, time in enumerate([NOON + 600, NOON + 1200, "noon", NOON + 1800])
    }
    found = study(files)
    assert sum(values(found, "steps", 60).values()) == 24
    assert [file.path[-12:] for file in found.account.files if file.fate == "unseen"] == ["0130_200.csv"]


def test_labfronts_beats_are_a_signal(study):
    rows = "".join(f"Europe/Oslo,{NOON * 1000 + 800 * beat},800\n" for beat in range(200))
    header = "Header Length,5\nPowered by Labfront\nprojectId,participantId,participantInsignia\na,6732ab82,P01\n\n"
    found = study(
        {
            "P01_6732ab82/garmin-device-bbi/0_garmin-device-bbi.csv": f"{header}timezone,unixTimestampInMs,bbi\n{rows}"
        }
    )
    ibi = found.recordings[0].load()["ibi"]
    assert (found.people, ibi.values[9]) == (["P01"], pytest.approx(0.8))
    assert abs(ibi.start - (NOON + 3600)) < 2


def test_ggir_finds_people_in_file_names_and_dates_nights_by_waking(study, values, marked):
    days = "ID,filename,calendar_date,N valid hours,weekday\n" + "".join(
        f"not extracted,{name},2024-01-{day}T00:00:00+0100,20.5,Tuesday\n"
        for name in (
            "P01_left wrist_012345_2024-02-02 10-00-00.bin",
            "P02_left wrist_012346_2024-02-02 11-00-00.bin",
        )
        for day in (30, 31)
    )
    files = {
        "results/part2_daysummary.csv": days,
        "results/part4_nightsummary_sleep_cleaned.csv": "ID,night,SleepDurationInSpt,calendar_date,filename\n"
        "NA,1,7.5,30/1/2024,P02_left wrist_012346_2024-02-02 11-00-00.bin.RData\n",
        "results/part2_summary.csv": "ID,device_sn,filename,start_time\nNA,012345,P01.bin,2024-01-30T00:00:00+0100\n",
        "config.csv": "argument,value,context\nidloc,1,params_general\n",
    }
    found = study({f"output_raw/{name}": text for name, text in files.items()})
    assert (found.people, [note.text for note in found.notes if note.lost]) == (["P01", "P02"], [])
    assert values(found, "wear_minutes") == {"2024-01-30": 1230, "2024-01-31": 1230}
    assert values(found, "sleep_minutes") == {"2024-01-31": 450}
    assert marked(found) == {"device_sn": "device serial"}


def test_actilifes_batch(study, values):
    who, scores = (
        "Subject,Filename,Epoch,Weight (lbs),Age,Gender",
        "Sedentary,% in Sedentary,Steps Counts,Time",
    )
    first, second = "P01,a60sec.agd,60,150,40,F", ",P02 (2024-02-02)60sec.agd,60,0,0,"
    found = study(
        {
            "x_DailyDetailed.csv": f"{who},Date,Day of Week,{scores}\n"
            f"{first},01/30/2024,Tuesday,500,62.50%,7000,800\n{second},01/31/2024,Wednesday,400,50.00%,900,800\n",
            "x_HourlyDetailed.csv": f"{who},Date,Hour,{scores}\n{first},01/30/2024,1:00 PM,30,50.00%,700,60\n",
            "x_Summary.csv": f"{who},{scores}\n{first},500,62.50%,7000,800\n",
            "x_Variables.csv": "Variable,Value\nDrop Time:,0,Minutes\nCut Point Values\n",
        }
    )
    assert (found.people, [note.text for note in found.notes if note.lost]) == (["P01", "P02"], [])
    assert (values(found, "steps"), values(found, "steps", 3600)) == (
        {"2024-01-30": 7000, "2024-01-31": 900},
        {"2024-01-30 13:00": 700},
    )
    assert found.attributes.rows() == [
        ("P01", pytest.approx(68.04, abs=0.01), 40, "female"),
        ("P02", None, None, None),
    ]


def test_an_agd_file_is_never_written_to_and_its_views_never_run(tmp_path, study, values):
    path = tmp_path / "made.agd"
    database = sqlite3.connect(path)
    database.executescript(
        "PRAGMA journal_mode = WAL; CREATE TABLE settings (settingName, settingValue);"
        "INSERT INTO settings VALUES ('dateOfBirth', '624668256000000000'), ('mass', '70');"
        "CREATE TABLE data (dataTimestamp, steps); INSERT INTO data VALUES (638422056000000000, 5);"
        "CREATE VIEW sleep AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"
    )
    database.close()
    found = study({"P01.agd": path.read_bytes()})
    assert (values(found, "steps", 60), found.attributes.rows()) == ({"2024-01-30 10:00": 5}, [("P01", 70)])
    assert [found.kind for found in found.identifiers] == ["birth date"]
    assert [(file.name, file.read_bytes()) for file in (tmp_path / "study").iterdir()] == [
        ("P01.agd", path.read_bytes())
    ]


def test_the_manuals_example_is_a_whole_reader(study, marked, monkeypatch):
    manual = (Path(__file__).parents[3] / "docs" / "vendors.md").read_text(encoding="utf-8")
    scope = dict(vars(description))
    exec(textwrap.dedent(re.search(r"(?ms)^    VENDOR = .*?^    \)$", manual)[0]), scope)
    monkeypatch.setattr(
        registry, "READERS", [registry.Reader("Acme", partial(reading.find, scope["VENDOR"]))]
    )
    found = study({"P01_acme_days.csv": "Date,Step count,Walked,Band ID\n2024-01-30,9000,6100,XY123456\n"})
    assert found.tables[0].frame.drop("time").rows() == [("P01", 9000, 6.1)]
    assert marked(found, "XY123456") == {"Band ID": "device serial"}
