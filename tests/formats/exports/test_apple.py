from collections import Counter
from datetime import datetime, timedelta
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wearaudit.data.errors import InputError
from wearaudit.formats import read
from wearaudit.formats.exports.apple import overlaps, tags
from wearaudit.formats.exports.apple.records import RECORD


def walk(start, end, count, source="Watch", inside=""):
    return ("StepCount", "count", f"2024-01-30 {start}", f"2024-01-30 {end}", count, source, inside)


def test_each_minute_comes_from_the_best_source_that_covers_it(study, health, values):
    watch = walk("10:00:30", "10:02:00", 90)
    export = health(
        walk("10:00:00", "10:04:00", 400, "iPhone"), watch, watch, walk("10:03:00", "10:05:00", 8, "App")
    )
    assert list(values(study({"p1.xml": export}), "steps", 60).values()) == [30, 60, 100, 100, 4]


@given(
    st.lists(
        st.tuples(st.integers(-400, 400), st.integers(0, 400), st.integers(0, 2), st.integers(0, 999)),
        min_size=1,
        max_size=8,
        unique=True,
    )
)
def test_overlaps_agree_with_a_count_by_the_second(rows):
    edge = 400 * overlaps.BLOCK * 60
    sources = [Counter(), Counter(), Counter()]
    for start, length, source, value in rows:
        for second in range(edge + start, edge + start + max(length, 1)):
            sources[source][second // 60 * 60] += value / max(length, 1)
    records = np.array(
        [(edge + start, edge + start + length, *rest) for start, length, *rest in rows], RECORD
    )
    found = {t: v for block in overlaps.by_minute(records, [0, 1, 2]) for t, v in zip(*block, strict=True)}
    assert found == pytest.approx({**sources[2], **sources[1], **sources[0]}, abs=1e-6)


def test_days_are_the_wearers_and_not_the_exports(study, health, values):
    def export(inside=""):
        return {"p1.xml": health(walk("00:30:00 +0200", "00:30:30 +0200", 5, "Watch", inside))}

    stated = export('<MetadataEntry key="HKTimeZone" value="Europe/Amsterdam"/>')
    assert values(study(stated, timezone="Asia/Tokyo"), "steps", 60) == {"2024-01-29 23:30": 5}
    assert values(study(export(), timezone="Asia/Tokyo"), "steps", 60) == {"2024-01-30 07:30": 5}
    assert values(study(export()), "steps", 60) == {"2024-01-30 00:30": 5}


def test_units(study, health):
    at = ("2024-01-30 10:00:00",) * 2
    given = [
        ("DistanceWalkingRunning", "mi", 2),
        ("ActiveEnergyBurned", "kJ", 41.84),
        ("BodyMass", "lb", 100),
    ]
    given += [("OxygenSaturation", "%", 0.97), ("Height", "ft", 6), ("BodyTemperature", "degF", 98.6)]
    found = study({"p1.xml": health(*((kind, unit, *at, value) for kind, unit, value in given))})
    assert {name: table.frame[name][0] for table in found.tables for name in table.measures} == pytest.approx(
        {
            "distance": 3.218688,
            "active_calories": 10,
            "weight_kg": 45.359237,
            "oxygen_saturation": 97,
            "body_temperature": 37,
        }
    )
    assert found.attributes["height_cm"][0] == 182.88


def test_a_night_counts_once_on_the_day_of_waking(study, health, values):
    stages = [
        ("InBed", "29 22:00", "30 06:00"),
        ("AsleepCore", "29 22:30", "29 23:30"),
        ("AsleepDeep", "30 01:00", "30 02:00"),
        ("Asleep", "30 01:30", "30 02:30"),
    ]
    export = health(
        *(
            (
                "SleepAnalysis",
                "",
                f"2024-01-{a}:00",
                f"2024-01-{b}:00",
                f"HKCategoryValueSleepAnalysis{stage}",
            )
            for stage, a, b in stages
        )
    )
    found = study({"p1.xml": export})
    assert [values(found, f"{name}_minutes") for name in ("sleep", "bed", "deep")] == [
        {"2024-01-30": n} for n in (150, 480, 60)
    ]


@pytest.mark.parametrize("batch", [37, 2**20])
def test_what_strict_parsers_reject_and_what_does_not_count(study, health, values, lost, monkeypatch, batch):
    monkeypatch.setattr(tags, "BATCH", batch)
    ghost = health(walk("11:00:00", "11:00:30", 7)).splitlines()[2]
    export = health(
        walk("10:00:00", "10:00:30", 5, "Wät\x0bch!"),
        f"<!-- {ghost} -->",
        f'<Correlation type="x">{ghost}</Correlation>',
        '<WorkoutStatistics startDate="a" startDate="b"/>',
        before="<!DOCTYPE HealthData [\n<!ATTLIST broken\n]>\n",
    )
    found = study({"p1.xml": export})
    assert (values(found, "steps", 60), lost(found)) == ({"2024-01-30 10:00": 5}, "")


def test_entities_are_never_expanded(study, health, values, texts):
    before = '<!DOCTYPE HealthData [<!ENTITY a "9"><!ENTITY b "&a;&a;">]>'
    found = study(
        {
            "p1.xml": health(
                walk("10:00:00", "10:00:30", 5), walk("11:00:00", "11:00:30", "&b;"), before=before
            )
        }
    )
    assert values(found, "steps", 60) == {"2024-01-30 10:00": 5}
    assert "1 Apple Health record with unreadable" in texts(found, "left out")


def test_a_cut_export_is_read_as_far_as_it_goes(study, health, values, lost):
    found = study(
        {"p1.xml": health(walk("10:00:00", "10:00:30", 5), walk("11:00:00", "11:00:30", 777))[:-27]}
    )
    assert (values(found, "steps", 60), lost(found)[-6:]) == ({"2024-01-30 10:00": 5}, "p1.xml")
    with pytest.raises(InputError, match="holds no record"):
        study({"p1.xml": health('<Record type="x" source="y" startDate="20150616071820-0700" value="1"/>')})


def test_identifiers(study, health, zipped, marked):
    export = health(
        '<Me HKCharacteristicTypeIdentifierDateOfBirth="1971-02-13" '
        'HKCharacteristicTypeIdentifierBiologicalSex="HKBiologicalSexFemale"/>',
        walk(
            "10:00:00",
            "10:00:30",
            5,
            "Testy&apos;s Apple Watch",
            '<MetadataEntry key="Withings User Identifier" value="4471999"/>',
        ),
    )
    members = {
        "export.xml": export,
        "workout-routes/route.gpx": "<gpx/>",
        "electrocardiograms/ecg_1.csv": "Name,Testy McFakeface\n",
    }
    found = study(
        {"p1/export.zip": zipped({f"apple_health_export/{name}": text for name, text in members.items()})}
    )
    assert sorted(marked(found, "testy", "1971", "4471999").values()) == [
        "birth date",
        "name",
        "name",
        "place",
        "subject field",
    ]
    assert found.attributes.rows() == [("p1", "Female")]


def test_real_samples(public, values):
    path = public / "formats/apple_health/export_v3_with_dtd.xml"
    study, root = read([path]), ElementTree.parse(path).getroot()
    for name, kind in {"steps": "StepCount", "distance": "DistanceWalkingRunning"}.items():
        expected = Counter()
        for record in root.findall(f"Record[@type='HKQuantityTypeIdentifier{kind}']"):
            start, end = (datetime.fromisoformat(record.get(key)[:19]) for key in ("startDate", "endDate"))
            for second in range((end - start).seconds):
                expected[f"{start + timedelta(seconds=second):%Y-%m-%d %H:%M}"] += (
                    float(record.get("value")) / (end - start).seconds
                )
        assert values(study, name, 60) == pytest.approx(dict(expected))
    assert values(study, "ring_calories") == {"2016-04-14": 700.698, "2016-04-15": 56.609}
    # A summer export: 01:01 +0200 in January was 00:01 in Amsterdam.
    study = read([path.with_name("export_2024_no_dtd.xml")])
    assert values(study, "heart_rate", 60) == {"2024-01-01 00:01": 74.5}
    assert [found.kind for found in study.identifiers] == ["birth date", "name"]


def test_cumulative_types_are_added_and_discrete_ones_averaged(study, health, values):
    kinds = {"InsulinDelivery": 10, "InhalerUsage": 10, "NikeFuel": 10, "UVExposure": 5}
    times = {"2024-01-30 08:00:00": 4, "2024-01-30 18:00:00": 6}
    found = study({"p1.xml": health(*((kind, "count", t, t, n) for kind in kinds for t, n in times.items()))})
    assert sorted(found.tables[0].frame.drop("person", "time").row(0)) == sorted(kinds.values())
    assert values(found, "insulin_delivery") == {"2024-01-30": 10}


def test_a_night_that_two_sources_scored_lasts_once_and_has_its_temperature(study, health):
    def stage(name, start, end, source):
        return ("SleepAnalysis", "", start, end, f"HKCategoryValueSleepAnalysisAsleep{name}", source)

    bed, flat, up = "2024-01-30 23:00:00", "2024-01-31 05:00:00", "2024-01-31 07:00:00"
    night = [stage("Core", bed, flat, "Watch"), stage("Deep", bed, up, "Ring")]
    found = study({"p1.xml": health(*night, ("AppleSleepingWristTemperature", "degC", bed, up, 35.5))})
    assert found.tables[0].frame.drop("person").to_dicts() == [
        {
            "time": datetime(2024, 1, 31),
            "skin_temperature": 35.5,
            "sleep_minutes": 480,
            "deep_minutes": 120,
            "light_minutes": 360,
        }
    ]


@pytest.mark.parametrize(
    ("stated", "minutes"),
    [('duration="40" durationUnit="min"', 40), ('duration="1800" durationUnit="s"', 30), ("", 60)],
)
def test_a_workout_lasts_its_duration_without_pauses(study, health, values, stated, minutes):
    times = 'startDate="2024-01-30 10:00:00 +0000" endDate="2024-01-30 11:00:00 +0000"'
    found = study({"p1.xml": health(f'<Workout workoutActivityType="Run" {stated} sourceName="W" {times}/>')})
    assert values(found, "workout_minutes") == {"2024-01-30": pytest.approx(minutes)}
