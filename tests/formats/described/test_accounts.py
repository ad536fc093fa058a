"""Whole exports of accounts, built from the vendors' layouts, with the traps that each is known for."""

import json

import numpy as np
import pytest

import wearaudit
from wearaudit.data.errors import InputError


def lost_texts(study):
    return [note.text for note in study.notes if note.lost]


def fates(study):
    return {file.path.rpartition("/")[2]: file.fate for file in study.account.files}


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


WITHINGS = {
    "README.txt": "aggregates_steps.csv: Steps data regrouped by days\n",
    "aggregates_steps.csv": "date,value\n2020-01-06,9000\n2020-01-05,11\n",
    "aggregates_distance.csv": "date,value\n2020-01-05,4116.5\n",
    "aggregates_calories_earned.csv": "date,value\n2020-01-05,300\n",
    "aggregates_elevation.csv": "date,value\n",
    "raw_tracker_steps.csv": "start,duration,value\n"
    '2020-01-05T23:59:00+01:00,"[60,60]","[1,2]"\n2020-01-05T11:49:00+01:00,"[60,120,60]","[6,5,4]"\n',
    "raw_hr_hr.csv": "start,duration,value\n2020-01-05T11:49:10+01:00,[10],[60]\n2020-01-05T11:49:40+01:00,[10],[70]\n",
    "raw_tracker_latitude.csv": "start,duration,value\n2020-01-05T11:49:00+01:00,[1],[48.85012]\n",
    "sleep.csv": "von,bis,leicht (s),tief (s),rem (s),wach (s),Aufwachen\n"
    "2020-01-05T14:00:00+01:00,2020-01-05T14:30:00+01:00,1800,0,0,0,0\n"
    "2020-01-04T23:30:00+01:00,2020-01-05T07:30:00+01:00,14400,7200,5400,1800,2\n",
    "weight.csv": 'Datum,"Gewicht (lb)","Fettmasse (lb)","Knochenmasse (lb)","Muskelmasse (lb)","Hydration (lb)",'
    'Kommentare\n"2020-01-05 08:00:00",200,,,,,\n',
    "height.csv": 'Date,"Height (m)",Comments\n"2019-01-05 08:00:00",1.80,\n',
    "bp.csv": 'Date,"Heart rate",Systolic,Diastolic,Comments\n"2020-01-05 08:00:00",66,,,\n',
    "activities.csv": 'from,to,"from (manual)","to (manual)",Timezone,"Activity type",Data,GPS,Modified\n'
    "2020-01-05T18:00:00+01:00,2020-01-05T18:10:00+01:00,,,Europe/Paris,Running,"
    '"{""calories"":180,""steps"":1900,""distance"":2000}",,2020-01-09T10:00:00+01:00\n',
    "other.csv": 'type,date,value\nFAT_PERCENT,"2020-01-05 08:00:00",23\nWATER_PERCENT,"2020-01-05 08:00:00",52\n',
    "signal.csv": "date,type,frequency,duration,wearposition,signal\n",
    "note.csv": "date,value\n",
    "user.csv": "First Name,Last Name,Gender,Email\nTesty,Testerson,Female,testy@example.org\n",
}


def test_withings(study, zipped, values, marked):
    found = study({"p01/data_TES_1700000000.zip": zipped(WITHINGS), **under("p02", WITHINGS)})
    assert (found.people, lost_texts(found)) == (["p01", "p02"], [])
    assert values(found, "steps") == {"2020-01-05": 11, "2020-01-06": 9000}
    assert values(found, "steps", 60) == {
        "2020-01-05 11:49": 6,
        "2020-01-05 11:50": 5,
        "2020-01-05 11:52": 4,
        "2020-01-05 23:59": 1,
        "2020-01-06": 2,
    }
    assert values(found, "heart_rate", 60) == {"2020-01-05 11:49": 65}
    expected = {"distance": 4.1165, "sleep_minutes": 480, "sleep_start_hour": -0.5, "weight_kg": 90.718474}
    expected |= {"workout_minutes": 10, "workout_distance": 2, "active_calories": 300, "fat_percent": 23}
    assert {name: values(found, name)["2020-01-05"] for name in expected} == pytest.approx(expected)
    assert found.attributes.row(0, named=True) == {"person": "p01", "height_cm": 180, "sex": "female"}
    assert set(marked(found, "Testerson", "testy@").values()) >= {"place", "name", "e-mail address"}
    assert (fates(found)["raw_tracker_latitude.csv"], fates(found)["note.csv"]) == ("identifier", "harmless")


CYCLE = "Cycle start time,Cycle end time,Cycle timezone"
SLEEP = (
    "Sleep onset,Wake onset,Sleep performance %,Respiratory rate (rpm),Asleep duration (min),In bed duration (min),"
    "Light sleep duration (min),Deep (SWS) duration (min),REM duration (min),Awake duration (min),Sleep need (min),"
    "Sleep debt (min),Sleep efficiency %,Sleep consistency %"
)
EFFORT = "Energy burned (cal),Max HR (bpm),Average HR (bpm)"
LATE, EARLY = "2024-06-03 22:24:00,,UTC-04:00", "2024-06-03 00:10:00,2024-06-03 22:24:00,UTC-04:00"
NIGHTS = (
    "2024-06-03 22:24:00,2024-06-04 06:24:00,88,13.8,466,480,277,88,101,14,560,52,97,87",
    "2024-06-03 00:10:00,2024-06-03 07:40:00,86,14.0,427,450,239,110,78,23,508,49,95,81",
)
WHOOP = {
    "physiological_cycles.csv": f"{CYCLE},Recovery score %,Resting heart rate (bpm),Heart rate variability (ms),"
    f"Skin temp (celsius),Blood oxygen %,Day Strain,{EFFORT},{SLEEP}\n"
    f"{LATE},41,59,42,33.8,97.4,,,,,{NIGHTS[0]}\n{EARLY},76,53,54,33.9,97.6,17.8,2725,183,75,{NIGHTS[1]}\n",
    "sleeps.csv": f"{CYCLE},{SLEEP},Nap\n{LATE},{NIGHTS[0]},false\n{EARLY},{NIGHTS[1]},false\n"
    f"{EARLY},2024-06-03 14:00:00,2024-06-03 14:25:00,30,15.0,22,25,10,12,0,3,500,35,88,,true\n",
    "workouts.csv": f"{CYCLE},Workout start time,Workout end time,Duration (min),Activity name,"
    f"Activity Strain,{EFFORT},"
    "HR Zone 1 %,HR Zone 2 %,HR Zone 3 %,HR Zone 4 %,HR Zone 5 %,GPS enabled\n"
    f"{EARLY},2024-06-03 20:00:00,2024-06-03 20:30:00,30,Yoga,1.0,63,100,90,0,0,0,0,0,false\n"
    f"{EARLY},2024-06-03 17:00:00,2024-06-03 18:37:00,97,Cycling,17.1,1137,181,147,17,16,42,23,1,false\n",
    "journal_entries.csv": f"{CYCLE},Question text,Answered yes,Notes\n"
    f"{LATE},Have any caffeine?,true,With Testy at the lake\n{LATE},Read in bed?,false,\n",
}


@pytest.mark.parametrize("translated", [False, True])
def test_whoop(study, values, marked, translated):
    files = WHOOP
    if translated:
        german = ("physiologische_zyklen.csv", "Schlaf.csv", "Trainings.csv", "logbuch_eintraege.csv")
        files = {}
        for name, text in zip(german, WHOOP.values(), strict=True):
            header, _, rows = text.partition("\n")
            names = (
                f"Spalte {chr(65 + i)}{' %' * ('%' in english)}"
                for i, english in enumerate(header.split(","))
            )
            files[name] = ",".join(names) + "\n" + rows
    found = study(under("p01/my_whoop_data_2024_06_04", files))
    assert (found.people, lost_texts(found)) == (["p01"], [])
    assert values(found, "sleep_minutes") == {"2024-06-03": 427, "2024-06-04": 466}
    assert values(found, "resting_heart_rate") == {"2024-06-03": 53, "2024-06-04": 59}
    expected = {"calories": 2725, "max_heart_rate": 183, "workout_calories": 1200, "workout_count": 2}
    expected |= {"workout_type": "Cycling", "workout_max_heart_rate": 181, "nap_minutes": 22}
    assert {name: values(found, name)["2024-06-03"] for name in expected} == expected
    assert values(found, "journal_have_any_caffeine") == {"2024-06-04": 1}
    assert marked(found, "Testy") == {"Notes": "free text"}


def samsung(table, header, *rows):
    table = f"com.samsung.{table}"
    return {
        f"{table}.20240301120000.csv": f"\ufeff{table},6302001,4\n{header}\n"
        + "".join(f"{r},\n" for r in rows)
    }


def test_samsung(study, values, marked):
    upload, sleep, beat = (
        "2024-02-20 09:00:00.000",
        "com.samsung.health.sleep.",
        "com.samsung.health.heart_rate.",
    )
    files = (
        samsung(
            "shealth.step_daily_trend",
            "binning_data,update_time,create_time,source_type,count,distance,calorie,deviceuuid,day_time",
            f"a.json,{upload},{upload},0,9500,7000.5,310.5,Cv7sHe0hQ1,1706572800000",
            f"b.json,{upload},{upload},-2,9000,6500.5,300.5,VfS0qUERdZ,1706572800000",
            f"c.json,{upload},{upload},0,4000,3000.5,100.5,Cv7sHe0hQ1,1706659200000",
            f"d.json,{upload},{upload},0,5000,3500.5,120.5,1kGlEKqwGK,1706659200000",
        )
        | samsung(
            "shealth.tracker.pedometer_day_summary",
            "step_count,create_time,day_time",
            f"9700,{upload},2024-01-30 00:00:00.000",
            f"777,{upload},2024-02-01 00:00:00.000",
        )
        | samsung(
            "shealth.sleep",
            f"sleep_duration,{sleep}start_time,{sleep}create_time,{sleep}time_offset,{sleep}end_time",
            f"400,2024-01-31 03:30:00.000,{upload},UTC-0500,2024-01-31 11:00:00.000",
            f"200,2024-01-31 04:30:00.000,{upload},UTC-0500,2024-01-31 08:00:00.000",
        )
        | samsung(
            "shealth.tracker.heart_rate",
            f"{beat}start_time,{beat}update_time,{beat}time_offset,{beat}heart_rate",
            f"2024-01-31 02:00:00.000,{upload},UTC-0500,62.0",
        )
        | samsung("shealth.stress", "start_time,score,time_offset", "2024-01-31 02:00:00.000,44.0,UTC-0500")
        | samsung(
            "health.user_profile",
            "text_value,float_value,create_time,key",
            f"19800701,,{upload},birth_date",
            f"F,,{upload},gender",
            f",175.0,{upload},height",
            f"Testerson,,{upload},name",
        )
        | samsung("shealth.preferences", "text_value,create_time,pkg_name", f"dark,{upload},com.sec.android")
        | samsung("health.weight", "start_time,weight,time_offset")
    )
    found = study(under("p01/Samsung Health/samsunghealth_testy.t_20240301120000", files))
    assert (found.people, lost_texts(found)) == (["p01"], [])
    assert values(found, "steps") == {"2024-01-30": 9000, "2024-01-31": 5000, "2024-02-01": 777}
    assert values(found, "distance")["2024-01-30"] == 6.5005
    assert (values(found, "sleep_minutes"), values(found, "sleep_start_hour")) == (
        {"2024-01-31": 400},
        {"2024-01-31": -1.5},
    )
    assert values(found, "heart_rate", 60) == {"2024-01-30 21:00": 62}
    assert values(found, "stress_score") == {"2024-01-30": 44}
    assert found.attributes.rows() == [("p01", 175, "female")]
    kinds = set(marked(found, "Testerson", "19800701", "Cv7sHe0hQ1", "testy.t").values())
    assert kinds == {"name", "birth date", "device serial", "subject field"}


def test_garmin(study, zipped, values, marked):
    def day(date, steps, **more):
        midnight = {
            "wellnessStartTimeGmt": f"{date}T05:00:00.0",
            "wellnessStartTimeLocal": f"{date}T00:00:00.0",
        }
        return {"userProfilePK": 90906086, "calendarDate": date, "totalSteps": steps, **midnight, **more}

    stress = [{"type": "AWAKE", "averageStressLevel": 50}, {"type": "TOTAL", "averageStressLevel": 33}]
    days = [
        day("2024-01-30", 8000, totalDistanceMeters=6100, restingHeartRate=57, currentDayRestingHeartRate=54)
        | {"allDayStress": {"aggregatorList": stress}, "highlyActiveSeconds": 600},
        day("2024-01-31", 0, includesWellnessData=False),
        day(
            "2024-02-01", 100, allDayStress={"aggregatorList": [{"type": "TOTAL", "averageStressLevel": -1}]}
        ),
        {"hydration": {"userProfilePK": 90906086, "calendarDate": "2024-02-02"}},
    ]
    night = {
        "calendarDate": "2024-01-30",
        "deepSleepSeconds": 3600,
        "lightSleepSeconds": 18000,
        "awakeSleepSeconds": 600,
    }
    night |= {
        "sleepStartTimestampGMT": "2024-01-30T04:00:00.0",
        "sleepEndTimestampGMT": "2024-01-30T10:10:00.0",
    }
    run = {"activityId": 1, "name": "Testville Running", "startTimeLocal": 1706637600000.0, "duration": 1.8e6}
    run |= {"distance": 5e5, "startLatitude": 59.91273}
    files = {
        "DI-Connect-Aggregator/UDSFile_2024-01-01_2024-04-10.json": days,
        "DI-Connect-User/UDSFile_2019-01-01_2019-04-10.json": [
            {"calendarDate": {"date": "Jan 4, 2019 12:00:00 AM"}, "totalSteps": 7}
        ],
        "DI-Connect-Wellness/2024-01-01_2024-04-10_90906086_sleepData.json": [{"retro": False}, night],
        "DI-Connect-Fitness/testy@example.org_0_summarizedActivities.json": [
            {"summarizedActivitiesExport": [run]}
        ],
        "DI-Connect-Metrics/MetricsMaxMetData_20240101_20240410_90906086.json": [
            {"calendarDate": "2024-01-30", "maxMet": 13.5, "updateTimestamp": "2024-02-09T10:00:00.0"}
        ],
        "DI-Connect-User/user_profile.json": {
            "firstName": "Testy",
            "gender": "MALE",
            "birthDate": "1980-07-01",
        },
        "DI-Connect-User/user_settings.json": {"preferredLocale": "en", "measurementSystem": "metric"},
        "DI-Connect-Wellness/90906086_AbnormalHrEvents.json": [],
    }
    files = {f"DI_CONNECT/{name}": json.dumps(content) for name, content in files.items()}
    files["DI_CONNECT/DI-Connect-Uploaded-Files/UploadedFiles_0-_Part1.zip"] = zipped(
        {"1.fit": b"\x0e\x10.FIT"}
    )
    found = study({"p01/642bffa2-69d5-466c-9599-eb82c5e5124b_1.zip": zipped(files)})
    assert found.people == ["p01"]
    assert values(found, "steps") == {"2019-01-04": 7, "2024-01-30": 8000, "2024-02-01": 100}
    expected = {"distance": 6.1, "resting_heart_rate": 54, "sleep_minutes": 360, "sleep_start_hour": -1}
    expected |= {
        "highly_active_minutes": 10,
        "workout_minutes": 30,
        "workout_distance": 5,
        "workout_start_hour": 18,
    }
    assert {name: values(found, name)["2024-01-30"] for name in expected} == expected
    assert values(found, "stress") == {"2024-01-30": 33}
    assert values(found, "metricsmaxmetdata_max_met") == {"2024-01-30": 13.5}
    assert {"place", "birth date", "name"} <= set(
        marked(found, "testy", "90906086", "Testville", "59.9").values()
    )
    (unread,) = lost_texts(found)
    assert "Garmin FIT" in unread
    assert fates(found)["user_settings.json"] == "harmless"


@pytest.mark.parametrize("scale", [1, 60])
def test_oura_trends_in_minutes_or_seconds(study, values, scale):
    times = ",".join(str(minutes * scale) for minutes in (690, 504, 234, 12))
    found = study(
        {
            "p01_oura_2020-03-04_2020-03-05_trends.csv": "date,Total Sleep Time ,Sleep Timing,"
            "Sleep Timing,Bedtime Start,"
            "Temperature Deviation (°C),Total Burn,Steps,Inactive Time,Rest Time,Low Activity Time,"
            "Medium Activity Time\n"
            f"2020-03-04,24690,13170,,2020-03-03T22:15:00-08:00,-0.29,2545,5703,{times}\n"
            f"2020-03-05,None,None,None,None,None,2100,900,{times}\n"
        }
    )
    expected = {"steps": 5703, "calories": 2545, "sleep_minutes": 411.5, "sedentary_minutes": 690}
    expected |= {"temperature_deviation": -0.29, "sleep_start_hour": -1.75}
    assert (found.people, lost_texts(found)) == (["p01"], [])
    assert {name: values(found, name)["2020-03-04"] for name in expected} == expected


@pytest.mark.parametrize("copies", [1, 300])
def test_oura_account(study, values, copies):
    files = {
        "dailyactivity.csv": "\ufeffid;class_5_min;contributors;day;sedentary_time;steps;timestamp\n"
        + '1f;01123;{"stay_active": 80, "recovery_time": 99};2024-01-30;30000;8000;2024-01-30T04:00:00+02:00\n'
        * copies,
        "dailyreadiness.csv": 'id;contributors;day;score\n2f;{"hrv_balance": 70,'
        ' "resting_heart_rate": 93};2024-01-30;81\n',
        "dailysleep.csv": "id;day;score\n3f;2024-01-30;77\n",
        "sleepmodel.csv": "id;bedtime_end;bedtime_start;day;lowest_heart_rate;total_sleep_duration;type\n"
        "4f;2024-01-30T07:00:00.000+02:00;2024-01-29T23:00:00.000+02:00;2024-01-30;48;27000;long_sleep\n"
        "5f;2024-01-30T15:00:00.000+02:00;2024-01-30T14:00:00.000+02:00;2024-01-30;60;900;rest\n",
        "heartrate.csv": "timestamp;bpm;source\n2024-01-30T22:30:10.000Z;61;awake\n",
        "vo2max.csv": "id;day;timestamp;vo2_max\n",
    }
    found = study(under("p01/App Data", files))
    expected = {"steps": 8000, "sedentary_minutes": 500, "sleep_minutes": 450, "resting_heart_rate": 48}
    expected |= {"resting_heart_rate_score": 93, "sleep_score": 77, "activity_contributors_stay_active": 80}
    assert {name: values(found, name)["2024-01-30"] for name in expected} == expected
    assert values(found, "heart_rate", 60) == {"2024-01-31 00:30": 61}
    (unread,) = lost_texts(found)
    assert "class_5_min" in unread


@pytest.mark.parametrize(
    ("inside", "days", "names"),
    [
        (
            "Fit/Daily activity metrics",
            "Daily activity metrics",
            "Date,Start time,End time,Step count,Distance (m),Low latitude (deg)",
        ),
        (
            "Google Fit/Tägliche Aktivitätswerte",
            "Tägliche Aktivitätswerte",
            "Datum,Beginn,Ende,Schrittzahl,Distanz (m),Minimaler Breitengrad (Grad)",
        ),
    ],
)
def test_google_fit(study, values, marked, inside, days, names):
    date, start, end, measures = names.split(",", 3)
    session = {
        "fitnessActivity": "sleep",
        "startTime": "2024-01-29T21:00:00Z",
        "endTime": "2024-01-30T05:00:00Z",
    }
    top = inside.partition("/")[0]
    files = {
        f"{inside}/{days}.csv": f"{date},{measures}\n2024-01-30,6012,3500.5,59.91273\n2024-01-31,,,\n",
        f"{inside}/2024-01-30.csv": f"{start},{end},{measures}\n00:00:00.000+02:00,00:15:00.000+02:00,,,\n"
        "00:15:00.000+02:00,00:30:00.000+02:00,20,12.5,59.91273\n23:45:00.000+02:00,00:00:00.000+02:00,7,4.5,\n",
        f"{top}/All Data/derived_com.google.step_count.delta_com.google.json": '{"Data Source": "a",'
        ' "Data Points": []}',
        f"{top}/All Sessions/2024-01-29T23_00_00+02_00_SLEEP.json": json.dumps(
            session | {"duration": "28800s"}
        ),
    }
    found = study(under("p01/Takeout", files))
    assert (found.people, lost_texts(found)) == (["p01"], [])
    assert (values(found, "steps"), values(found, "distance")) == (
        {"2024-01-30": 6012},
        {"2024-01-30": 3.5005},
    )
    assert values(found, "steps", 900) == {"2024-01-30 00:15": 20, "2024-01-30 23:45": 7}
    assert (values(found, "bed_minutes"), values(found, "sleep_start_hour")) == (
        {"2024-01-30": 480},
        {"2024-01-30": -1},
    )
    assert list(marked(found, "59.91").values()) == ["place"]


def test_a_study_of_several_vendors_is_audited_as_one(folder):
    rng = np.random.default_rng(0)
    files = {}
    for person in range(1, 9):
        days = {f"2024-01-{day:02}": int(rng.normal(3000 * person, 50)) for day in range(1, 21)}
        rows = "".join(f"{day},{steps}\n" for day, steps in days.items())
        name, content = [
            ("aggregates_steps.csv", f"date,value\n{rows}"),
            ("oura_2024-01-01_2024-01-20_trends.csv", f"date,Steps\n{rows}"),
            (
                "DI_CONNECT/DI-Connect-Aggregator/UDSFile_2024-01-01_2024-04-10.json",
                json.dumps([{"calendarDate": day, "totalSteps": steps} for day, steps in days.items()]),
            ),
            (
                "fitbit/steps.json",
                json.dumps([{"dateTime": f"{day} 00:00:00", "value": steps} for day, steps in days.items()]),
            ),
        ][person % 4]
        files[f"p{person}/{name}"] = content
    (table,) = wearaudit.formats.read([folder(files)]).tables
    assert (table.frame.columns, table.frame["steps"].count()) == (["person", "time", "steps"], 160)
    assert table.frame["person"].unique().sort().to_list() == [f"p{person}" for person in range(1, 9)]
    assert (
        wearaudit.audit(folder(files), scenario="other-days", attack="knn", jobs=1).verdict.outcome
        == "exceeds"
    )


def test_downloads_side_by_side_are_different_people(study):
    files = {"aggregates_steps.csv": WITHINGS["aggregates_steps.csv"]}
    assert (
        len(study(under("arm/data_AAA_1700000000", files) | under("arm/data_BBB_1700000500", files)).people)
        == 2
    )


def test_exports_that_were_stacked_keep_their_people(study):
    rows = [
        f"2024-01-{day:02},{2000 + day},{1000 * person + day},{person}\n"
        for person in (1, 2)
        for day in range(1, 9)
    ]
    own_table = study(f"date,Total Burn,Steps,participant\n{''.join(rows)}")
    assert (own_table.people, own_table.account.tables[0].shape) == (["1", "2"], "plain")
    unnamed = f"date,Total Burn,Steps,ring\n{''.join(rows)}"
    with pytest.raises(InputError, match="seems to hold several people"):
        study(unnamed)
    assert study(unnamed, person="ring").people == ["1", "2"]


def test_a_column_of_people_that_was_added_to_an_export_counts(study):
    header, late, early = WHOOP["physiological_cycles.csv"].splitlines()
    found = study({"all.csv": f"participant,{header}\na,{late}\nb,{late}\nb,{early}\n"})
    assert found.tables[0].frame.select("person", "sleep_minutes").rows() == [
        ("a", 466),
        ("b", 427),
        ("b", 466),
    ]


def test_an_id_that_recurs_is_a_person_and_no_record(study):
    rows = "".join(f"{person},2024-01-{day},{day}0,80\n" for person in "ab" for day in (20, 21, 22))
    assert study({"dailyactivity.csv": f"id,day,steps,score\n{rows}"}).people == ["a", "b"]


def test_a_table_that_no_layout_knows_is_searched_and_unseen(study, marked):
    files = samsung("shealth.step_daily_trend", "day_time,count", "1706572800000,9")
    files |= samsung("shealth.medication", "drug,dose,prescriber", "aspirin,100,testy@example.org")
    found = study(files)
    assert marked(found, "testy@") == {"prescriber": "e-mail address"}
    assert lost_texts(found) == ["1 Samsung Health table of a kind that is not read."]
