import datetime as dt
import io

import pytest
import xlsxwriter


def wide(header, labels, keys, value=lambda row, slot: 100 * row + slot):
    lines = [[header, *keys]] + [
        [label, *(value(r, s) for s in range(len(keys)))] for r, label in enumerate(labels)
    ]
    return "".join(",".join(map(str, line)) + "\n" for line in lines)


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%d/%m/%Y", "%d-%b-%y", "%Y%m%d", "X%Y.%m.%d", "steps_%Y_%m_%d", "%m/%d/%Y steps"]
)
def test_a_column_for_each_date_reads_as_the_long_table(study, form):
    days = [dt.date(2024, 1, day) for day in (14, 15, 16)]
    text = wide("person", "ab", [f"{day:{form}}" for day in days], lambda r, s: "" if r == s else 100 * r + s)
    long = "".join(
        f"{p},{day},{100 * r + s}\n" for r, p in enumerate("ab") for s, day in enumerate(days) if r != s
    )
    found = study({"steps.csv": "My study\n" + text})
    assert found.tables[0].frame.equals(study({"steps.csv": "person,date,steps\n" + long}).tables[0].frame)
    assert not [note for note in found.notes if note.lost]


def test_a_spreadsheets_day_numbers_as_names(rows):
    assert rows({"steps.csv": wide("id", "a", [45305, 45306, 45307])})[1] == ("a", "2024-01-15", 1)


def test_several_measures_by_date_or_by_day_number(rows):
    keys = [f"{measure}_day{day}" for measure in ("steps", "hr") for day in range(1, 6)]
    assert rows(wide("id", "a", keys))[1] == ("a", "1970-01-03", 1, 6)
    text = wide("id,variable", ["a,steps", "a,calories"], ["2024-01-14", "2024-01-15"])
    assert rows(text) == [("a", "2024-01-14", 0, 100), ("a", "2024-01-15", 1, 101)]


@pytest.mark.parametrize(
    ("keys", "minutes"),
    [
        ([f"{hour:02}:00" for hour in range(24)], 60),
        ([f"steps_{hour}:{minute}" for hour in range(6, 22) for minute in ("00", "30")], 30),
        ([f"h{hour}" for hour in range(24)], 60),
        ([f"{hour}" for hour in range(24)], 60),
        ([f"steps_hour_{hour}" for hour in range(1, 25)], 60),
        ([f"t{hour:02}{minute:02}" for hour in range(24) for minute in range(0, 60, 15)], 15),
        ([f"MIN{minute}" for minute in range(1, 1441)], 1),
    ],
    ids=lambda value: value[1] if isinstance(value, list) else None,
)
def test_a_column_for_each_slot_is_the_finer_table_and_the_rest_stay_daily(study, keys, minutes):
    found = study({"steps.csv": wide("id,date,mood", ["a,2024-01-14,3", "a,2024-01-15,5"], keys)})
    daily, fine = found.tables
    assert (daily.frame["mood"].to_list(), fine.step, fine.measures) == ([3, 5], 60 * minutes, ["steps"])
    first = dt.datetime(2024, 1, 15, 6 if minutes == 30 else 0)
    assert fine.frame.row(len(keys) + 2) == ("a", first + dt.timedelta(minutes=2 * minutes), 102)
    assert not [note for note in found.notes if note.lost]


@pytest.mark.parametrize("keys", [[f"q{n}" for n in range(1, 25)], [f"zone{n}" for n in range(1, 6)]])
def test_numbered_items_are_no_slots(study, keys):
    (table,) = study(wide("id,date", ["a,2024-01-14", "a,2024-01-15"], keys)).tables
    assert sorted(table.measures) == sorted(keys)


def test_a_workbooks_own_dates_and_times_as_names(study):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"default_date_format": "dd/mm/yyyy hh:mm"}) as book:
        by_date, by_slot = book.add_worksheet("calories"), book.add_worksheet("steps")
        by_date.write_row(0, 0, ["id", dt.date(2024, 1, 2), dt.date(2024, 1, 3)])
        by_date.write_row(1, 0, ["a", 2000, 2100])
        by_slot.write_row(0, 0, ["id", "date", *(dt.time(hour) for hour in range(24))])
        by_slot.write_row(1, 0, ["a", dt.date(2024, 1, 2), *range(24)])
    daily, hourly = study({"book.xlsx": data.getvalue()}).tables
    assert daily.frame.row(1) == ("a", dt.datetime(2024, 1, 3), 2100)
    assert hourly.frame.row(5) == ("a", dt.datetime(2024, 1, 2, 5), 5)
