from datetime import datetime

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wearaudit.data.errors import InputError
from wearaudit.formats import read_frame


def table(*times, name="date"):
    return f"id,{name},steps\n" + "".join(f'a,"{time}",{i}\n' for i, time in enumerate(times))


@pytest.mark.parametrize(
    "times",
    [
        ("2024-01-05", "2024/1/31"),
        ("05.01.24", "31.01.24"),
        ("24-01-05", "24-01-31"),
        ("1/5/2024 12:00:00 AM", "1/31/2024 0:00"),
        ("5 Jan 2024", "31-JAN-24"),
        ("Friday, January 5, 2024", "Jan 31st 2024"),
        ("20240105", "20240131"),
        ("45296", "45322"),
        ("1704412800", "1706659200"),
        ("1704412800000", "1706659200000"),
        ("2024-01-05T23:30:00-08:00", "2024-01-31 00:30:00 +1300"),
        ("2024-01-05 10:00 CEST", "20240131T101500Z"),
    ],
)
def test_spellings(rows, times):
    assert [row[:3] for row in rows(table(*times))] == [("a", "2024-01-05", 0), ("a", "2024-01-31", 1)]


@given(
    st.datetimes(datetime(1990, 1, 1), datetime(2060, 1, 1)),
    st.sampled_from([("%d/%m/%Y %H:%M", "dmy"), ("%m-%d-%y %I:%M:%S %p", "mdy"), ("%y.%m.%d %H:%M", "ymd")]),
)
def test_any_instant_survives_its_spelling(instant, spelling):
    frame = pl.DataFrame({"id": ["a"], "date": [f"{instant:{spelling[0]}}"], "steps": [1]})
    assert read_frame(frame, date_order=spelling[1]).tables[0].frame["time"].dt.date()[0] == instant.date()


def test_day_numbers_keep_their_gaps(rows):
    assert [row[1] for row in rows(table(1, 2, 10, name="day"))] == ["1970-01-02", "1970-01-03", "1970-01-11"]


def test_day_and_month_are_never_guessed(rows):
    unclear = table("01/02/2024", "01/03/2024")
    with pytest.raises(InputError, match=r"line 2: '01/02/2024'.*--date-order"):
        rows(unclear)
    assert rows(unclear, date_order="DMY")[0][1] == "2024-02-01"
    assert rows({"table.csv": unclear, "more.csv": "id,day,hr\nb,1/31/2024,60\n"})[0][1] == "2024-01-02"


def test_each_file_may_have_its_own_order(rows):
    found = rows({"x.csv": table("31/01/2024"), "y.csv": table("02/28/2024")})
    assert [row[1] for row in found] == ["2024-01-31", "2024-02-28"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (table("2024-01-30", "2024-01-31", "2024-02-31"), {}, "line 4: '2024-02-31'"),
        (table("2024-01-30", "2024-01-31", "soon"), {}, "line 4: 'soon'"),
        (table("30/01/2024", "31/01/2024", "02/13/2024"), {}, "line 4: '02/13/2024' has day and month"),
        (table("31/01/2024"), {"date_order": "mdy"}, "not a date under --date-order mdy"),
        (table("31/01/2024"), {"date_order": "dym"}, "must be one of dmy, mdy, ymd"),
        (table("2024-01-31"), {"time": "when"}, "--time names 'when'.*id, date, steps"),
        ("id,sent,seen,steps\na,2024-01-01,2024-02-02,1\n", {}, "sent, seen. Name one with --time"),
        (table("2024-01-31", "", "", "", ""), {}, "line 3 has no time"),
    ],
)
def test_faults(study, text, options, message):
    with pytest.raises(InputError, match=message):
        study(text, **options)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Date,Time", "2024-01-31,{}:00 PM"),
        ("date,hour", "2024-01-31,1{}.0"),
        ("year,month,day,hour", "2024,1,31,1{}"),
        ("date,timestamp", "2024-01-31,2024-01-31T1{}:00"),
    ],
)
def test_date_and_time_of_day_combine(rows, header, row):
    first = 1 if "PM" in row else 3
    text = f"id,{header},steps\n" + "".join(f"a,{row.format(first + i)},{i}\n" for i in range(2))
    assert rows(text) == [("a", "2024-01-31 13:00", 0), ("a", "2024-01-31 14:00", 1)]


def test_a_date_of_birth_is_no_measure_and_a_second_date_is(study):
    text = "id,dob,date,synced,steps\na,1980-05-06,2024-01-01,2024-01-03,1\n"
    text += "a,1980-05-06,2024-01-02,2024-01-09,2\n"
    (table,) = study(text).tables
    assert table.frame.drop("person", "time").to_dict(as_series=False) == {"steps": [1, 2], "synced": [2, 7]}


@pytest.mark.parametrize(
    "cell",
    [
        "15jan2024",
        "15JAN24",
        "15jan2024 00:00:00",
        "15JAN2024:00:00:00",
        "2024Jan15",
        "15. Januar 2024",
        "15 janv. 2024",
        "15 de enero de 2024",
        "Mon Jan 15 00:00:00 CET 2024",
        "2024年1月15日",
    ],
)
def test_spellings_of_statistics_packages_and_other_languages(rows, cell):
    assert rows(table(cell))[0][1] == "2024-01-15"
