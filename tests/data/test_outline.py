from datetime import datetime, timedelta

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

import wearaudit
from wearaudit.data.outline import outline
from wearaudit.data.study import DAY, Study, Table

numbers = st.none() | st.integers(-3, 9).map(float)
rows = st.tuples(st.sampled_from("abc"), numbers, numbers, st.sampled_from([None, "x", "y", "z"]))


def study_of(rows):
    dated = [
        (person, datetime(2024, 1, 1) + timedelta(days=n), *values)
        for n, (person, *values) in enumerate(sorted(rows, key=lambda row: row[0]))
    ]
    schema = {"person": pl.String, "time": pl.Datetime, "steps": float, "code": float, "mood": pl.String}
    return Study((Table(pl.DataFrame(dated, schema, orient="row"), DAY),))


def held(study):
    found = {}
    for person, _, steps, code, mood in study.tables[0].frame.rows():
        for name, value in ("steps", steps), ("code", code), ("mood", mood):
            found.setdefault((person, name), set()).add(value)
    found = {key: values - {None} for key, values in found.items()}
    return {
        key: (min(values), max(values)) if key[1] == "steps" and values else values
        for key, values in found.items()
    }


@given(st.lists(rows, min_size=1, max_size=40))
def test_each_person_keeps_their_extremes_categories_and_codes(rows):
    study = study_of(rows)
    assert held(outline(study, codes=["code"])) == held(study)


@given(st.lists(rows, min_size=1, max_size=40))
def test_the_rows_with_a_named_gap_stay(rows):
    study = study_of(rows)
    frames = [
        one.tables[0].frame.filter(pl.col("steps").is_null())
        for one in (study, outline(study, gaps=["steps"]))
    ]
    assert frames[0].equals(frames[1])


def test_the_size_follows_the_people_and_not_their_days():
    assert outline(wearaudit.simulate(10, 400)).tables[0].frame.height <= 10 * 5
