from datetime import date, datetime, timedelta

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wearaudit.formats import on_same_clocks, read, read_frame

MINUTES = range(-90, 91, 15)


def nights(middle, spell):
    """A table whose `bed` times lie within 90 minutes of `middle` hours after each row's midnight."""
    days = [datetime(2024, 1, 10) + timedelta(days=i) for i in range(len(MINUTES))]
    bed = [spell(day + timedelta(hours=middle, minutes=m)) for day, m in zip(days, MINUTES, strict=True)]
    return read_frame(pl.DataFrame({"id": "a", "date": [day.date() for day in days], "bed": bed}))


SPELLINGS = [
    lambda t: t,
    lambda t: f"{t:%Y-%m-%dT%H:%M:%S}+01:00",
    lambda t: f"{t:%d/%m/%Y %I:%M %p}",
    lambda t: f"{t:%H:%M}",
    lambda t: f"1970-01-01 {t:%H:%M}",
]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(-12, 35), st.sampled_from(SPELLINGS))
def test_times_of_day_have_no_jump_wherever_midnight_falls(middle, spell):
    hours = nights(middle, spell).tables[0].frame["bed"]
    assert hours.diff().drop_nulls().to_list() == pytest.approx([0.25] * (len(MINUTES) - 1))
    assert (hours.median() - middle + 1) % 24 == pytest.approx(1)


def test_a_release_is_put_on_the_clock_of_its_original():
    original, release = (nights(middle, SPELLINGS[3]) for middle in (23.5, 24.5))
    assert release.tables[0].frame["bed"].median() == pytest.approx(0.5)
    assert on_same_clocks(release, original).tables[0].frame["bed"].median() == pytest.approx(24.5)


def test_unix_times_and_a_time_of_sleep_are_measures_too():
    days = [date(2024, 1, 10), date(2024, 1, 11)]
    frame = pl.DataFrame(
        {"id": "a", "date": days, "sleep_time": [datetime(2024, 1, 10, 23), datetime(2024, 1, 11, 22)]}
    )
    study = read_frame(frame.with_columns(wake_start=pl.col("sleep_time").dt.epoch("ms") + 8 * 3_600_000))
    assert study.tables[0].frame.drop("person", "time").rows() == [(23, 31), (22, 30)]


def test_a_timestamp_that_follows_from_the_rows_own_is_harmless(study, lost):
    rows = "".join(f"a,2024-01-10 1{h}:00,2024-01-10 1{h + 1}:00,{h}\n" for h in range(5))
    found = study("id,time,end,steps\n" + rows)
    assert (found.columns, lost(found)) == (["steps"], "")


def test_a_night_that_is_dated_by_its_start_keeps_that_time(rows):
    text = "".join(f"a,2024-01-1{d} 22:{d}0,2024-01-1{d + 1} 06:05\n" for d in (0, 3))
    found = rows("id,sleep_start,sleep_end\n" + text)
    assert [row[2:] for row in found] == [
        pytest.approx((30 + 5 / 60, 22)),
        pytest.approx((30 + 5 / 60, 22.5)),
    ]


def test_melidos_as_published(public):
    (path,) = (public / "melidos").glob("*.csv")
    source = pl.read_csv(path, try_parse_dates=True).sort("Id", "Date")
    frame = read([path]).tables[0].frame
    timings = [column for column in source if column.dtype == pl.Datetime]
    assert (len(timings), frame["person"].n_unique()) == (9, 154)
    for column in timings:
        apart = (frame[column.name] - column.dt.time().cast(pl.Int64) / 3.6e12 + 1) % 24 - 1
        assert apart.abs().max() < 1e-3
        assert apart.count() == column.count()


def test_a_start_time_beside_a_date_is_a_measure(rows):
    text = "id,date,start_time,minutes\na,2024-01-10,22:30,400\na,2024-01-11,23:00,410\n"
    assert rows(text) == [("a", "2024-01-10", 400, 22.5), ("a", "2024-01-11", 410, 23)]


def diary(measure, clock):
    rows = (f"{p},2024-01-{day} {clock(i)},{day}\n" for i, p in enumerate("ab") for day in range(13, 19))
    return f"id,timestamp,{measure}\n" + "".join(rows)


def test_a_daily_rows_time_of_day_is_audited(study):
    (table,) = study(diary("mood", lambda person: f"0{7 + person}:30")).tables
    assert table.step == 86_400
    assert table.frame["timestamp_hour"].to_list() == [7.5] * 6 + [8.5] * 6


def test_one_time_of_day_for_all_rows_is_no_measure(study):
    assert study(diary("mood", lambda person: "23:59:59")).columns == ["mood"]


def test_each_kind_of_table_keeps_its_own_times_of_day(study):
    tables = {"a.csv": diary("mood", lambda p: f"0{7 + p}:30"), "b.csv": diary("pain", lambda p: f"2{p}:00")}
    frame = study(tables).tables[0].frame
    assert frame.select("timestamp_hour", "timestamp_hour_2").row(0) == (7.5, 20)
