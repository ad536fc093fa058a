import random
import string
from unittest import mock

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wearaudit.formats import read, read_frame
from wearaudit.formats.identifiers import personal

PEOPLE, DAYS = 24, 10
WORDS = [
    a + b for a in ("Quux", "Zorb", "Flim", "Wump") for b in ("ley", "aton", "berg", "ova", "sen", "ini")
]


def cohort(**columns):
    """Each column is a function of the person's number and the day's."""
    rows = [(p, d) for p in range(PEOPLE) for d in range(DAYS)]
    made = {name: [value(p, d) for p, d in rows] for name, value in columns.items()}
    plain = {"id": [f"ZQ{100 + p}" for p, _ in rows], "day": [d for _, d in rows], "steps": range(len(rows))}
    return pl.DataFrame(plain | made)


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("name", lambda p, d: f"Anna {WORDS[p]}'s {'iPhone' if d % 3 else 'Apple Watch'}"),
        ("name", lambda p, d: f"Anna {WORDS[p]}'s iPhone" if p == 3 else "iPhone"),
        ("name", lambda p, d: f"{'Anna' if d else 'Ana'} {WORDS[p]}"),
        ("subject field", lambda p, d: f"{WORDS[p].lower()}{p}" if d else None),
        ("subject field", lambda p, d: 4_100_000 + 7_919 * p + (d == 4)),
        ("subject field", lambda p, d: 100 + p),
    ],
)
def test_what_stays_with_one_person_is_an_identifier_whatever_its_name(marked, kind, value):
    study = read_frame(cohort(source=value))
    assert marked(study, "quux", "4100000") == {"source": kind}
    assert study.columns == ["steps"]
    assert study.account.tables[0].columns[-1].fate == "identifier"


@pytest.mark.parametrize("name", ["account", "sleep_tracker", "activation"])
def test_a_long_code_is_no_quantity_for_sharing_a_word_with_one(marked, name):
    assert marked(read_frame(cohort(**{name: lambda p, d: 4_100_000 + 7_919 * p}))) == {name: "subject field"}


def test_quantities_and_shared_categories_stay():
    frame = cohort(
        Age=lambda p, d: 20 + p,
        height=lambda p, d: 150 + 2 * p,
        WeightLbs=lambda p, d: 120 + 3 * p,
        step_goal=lambda p, d: 5_000 + 250 * p,
        household_income=lambda p, d: 31_000 + 977 * p,
        band=lambda p, d: f"{p}-{p + 4}",
        site=lambda p, d: WORDS[p % 4],
        enrolled=lambda p, d: f"2024-01-{p + 1:02}",
        xq=lambda p, d: 1_000 * p + 37 * d,
        yq=lambda p, d: p % 7,
        zq=lambda p, d: 14 + np.sin(p) * 1.5,
        wq=lambda p, d: np.cos(p),
    )
    study = read_frame(frame)
    assert (study.identifiers, len(study.columns)) == ((), frame.width - 2)


def test_codes_in_files_of_their_own_and_among_attributes(study, marked):
    frame = cohort(ref=lambda p, d: f"k{p}x")
    files = {
        f"{person}/week{week}.csv": rows.drop("id")[5 * week : 5 * week + 5].write_csv()
        for (person,), rows in frame.group_by("id")
        for week in (0, 1)
    }
    files["people.csv"] = "id,age,card\n" + "".join(
        f"ZQ{100 + p},{20 + p},{81_234 + 911 * p}\n" for p in range(PEOPLE)
    )
    found = study(files)
    assert marked(found, "k1x", "81234") == {"ref": "subject field", "card": "subject field"}
    assert found.attributes.columns == ["person", "age"]


@pytest.mark.parametrize(
    "labels",
    [("Low latitude (deg)", "High longitude (deg)"), ("home_lat_wgs84", "home_long_wgs84"), ("u", "v")],
)
@pytest.mark.parametrize("roaming", [0, 0.003])
def test_coordinates_however_they_are_labelled(marked, labels, roaming):
    rng = np.random.default_rng(0)
    homes = rng.normal([51.5, -0.1], 0.2, (PEOPLE, 2))
    degrees = {
        label: lambda p, d, i=i: round(homes[p, i] + rng.normal(0, roaming), 5)
        for i, label in enumerate(labels)
    }
    study = read_frame(
        cohort(**degrees, wq=lambda p, d: rng.normal(36.5, 0.4), sleep_lat=lambda p, d: rng.random())
    )
    assert marked(study) == dict.fromkeys(labels, "place")


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("people", [6, 300])
def test_random_ids_are_not_names(seed, people):
    draw = random.Random(seed)
    ids = ["".join(draw.choices(string.ascii_letters, k=8)) for _ in range(people)]
    assert (
        read_frame(pl.DataFrame({"id": ids * 2, "day": [1] * people + [2] * people, "steps": 5})).identifiers
        == ()
    )


def test_ids_and_names_in_the_names_of_columns_are_masked(marked):
    daily = {
        "floors (zq101 excluded)": lambda p, d: d,
        "naps_Quuxley": lambda p, d: d,
        "hr_p95": lambda p, d: d,
    }
    study = read_frame(cohort(surname=lambda p, d: WORDS[p], **daily))
    marked(study, "zq101", "quuxley")
    assert study.columns == ["steps", "floors (*** excluded)", "hr_p95", "naps_***"]
    assert [c.header for c in study.account.tables[0].columns[4:]] == [
        "floors (*** excluded)",
        "naps_***",
        "hr_p95",
    ]


@pytest.mark.parametrize("name", ["lifesnaps", "melidos", "pmdata"])
def test_public_data_lose_no_column_or_value(public, name):
    study = read([public / name])
    assert {found.kind for found in study.identifiers} <= {"time code"}
    assert not [note for note in study.notes if note.lost or "missing" in note.text]


@pytest.mark.parametrize("suffix", ["a", "xq", " b", "m"])
def test_a_code_that_ends_in_letters_is_no_amount(study, suffix):
    rows = (
        f"p{p},2024-01-{day},{day * p},{4001 + 37 * p}{suffix},{60 + p}kg\n"
        for p in range(8)
        for day in (13, 14)
    )
    found = study("id,date,steps,locker,load\n" + "".join(rows))
    assert [identifier.field for identifier in found.identifiers] == ["locker"]
    assert found.columns == ["steps", "load"]


@given(st.lists(st.tuples(st.integers(1, 60), st.integers(0, 12)), min_size=1, max_size=8))
def test_the_quick_look_dismisses_no_column_whose_values_stay_with_people(people):
    values = [np.append(np.arange(usual) % 3, 10 + np.arange(strays)) for usual, strays in people]
    person = np.repeat(np.arange(len(people)), [len(own) for own in values])
    pairs = pl.DataFrame({"person": person, "value": np.concatenate(values)})
    quick = personal._usual(pairs)
    with mock.patch.object(personal, "_vary_widely", return_value=False):
        assert (personal._usual(pairs) is None) == (quick is None)
