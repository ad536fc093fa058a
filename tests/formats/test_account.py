import contextlib
from dataclasses import replace
from datetime import datetime

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from wearaudit.data.errors import InputError
from wearaudit.formats import read_frame, registry
from wearaudit.formats.tables import measures
from wearaudit.formats.tables.spelling import write_times

DAILY = "date,steps\n2024-01-30,4321\n2024-01-31,8765\n"
TWO = {"p1.csv": DAILY, "p2.csv": DAILY}


def fates(study):
    return {file.path: file.fate for file in study.account.files}


def unseen(study):
    return " ".join(note.text for note in study.notes if note.lost)


def test_every_file_has_a_fate(study):
    found = study(
        TWO | {"LICENSE": "Use it.", "photo.png": b"\x89PNG", "key.csv": "name,phone\nA Bc,5550100199\n"}
    )
    assert fates(found) == {
        "LICENSE": "harmless",
        "key.csv": "unseen",
        "p1.csv": "audited",
        "p2.csv": "audited",
        "photo.png": "unseen",
    }


def test_a_file_that_a_reader_forgets_is_unseen(study, monkeypatch, lost):
    def swallow(entries, found):
        return [entry for entry in entries if entry.path.name != "p3.csv"]

    monkeypatch.setattr(registry, "READERS", (registry.Reader("Careless", swallow),))
    found = study(TWO | {"p3.csv": DAILY})
    assert fates(found)["p3.csv"] == "unseen"
    assert lost(found).endswith("p3.csv")


@pytest.mark.parametrize(
    ("forget", "said"),
    [
        (lambda part: replace(part, values=part.values.drop("mood")), "shown to be harmless: mood."),
        (
            lambda p: replace(
                p, origin=p.origin[1:], person=p.person[1:], time=p.time[1:], values=p.values[1:]
            ),
            "1 row that",
        ),
    ],
)
def test_a_column_or_row_that_is_forgotten_is_unseen(study, monkeypatch, forget, said):
    text = "id,date,steps,mood\na,2024-01-30,1,2\na,2024-01-31,3,4\n"
    assert unseen(study(text)) == ""
    to_part = measures.to_part
    monkeypatch.setattr(measures, "to_part", lambda *given: forget(to_part(*given)))
    assert said in unseen(study(text))


def test_a_plain_table_is_described_column_by_column(study):
    text = (
        "n;Subject;Tag;Date;TotalSteps;km;worn;email;empty\n"
        "1;a;x;30.01.2024;10;1,5;TRUE;a@example.org;\n2;a;y;31.01.2024;NA;2,25;FALSE;a@example.org;\n"
    )
    (table,) = study({"raw/days.csv": text, "LICENSE": "Use it."}).account.tables
    assert (table.pattern, table.shape, table.step, table.rows) == (
        "raw/days.csv",
        "plain",
        86_400,
        {"audited": 2},
    )
    assert (table.people, table.first, table.separator) == (("a",), datetime(2024, 1, 30), ";")
    assert [(c.header, c.fate, c.role, c.name) for c in table.columns] == [
        ("n", "harmless", "drop", None),
        ("Subject", "audited", "person", "person"),
        ("Tag", "audited", "measure", "Tag"),
        ("Date", "audited", "time", "time"),
        ("TotalSteps", "audited", "measure", "steps"),
        ("km", "audited", "measure", "km"),
        ("worn", "audited", "measure", "worn"),
        ("email", "identifier", "identifier", None),
        ("empty", "harmless", None, None),
    ]
    tag, date, steps, km, worn = table.columns[2:7]
    assert (tag.type, steps.type, km.type, worn.type) == ("text", "integer", "float", "boolean")
    assert (date.time_format, steps.missing_marker, km.decimal_mark) == ("%d.%m.%Y", "NA", ",")
    assert worn.booleans == ("FALSE", "TRUE")


@pytest.mark.parametrize(
    ("paths", "pattern"),
    [
        (["p01/daily.csv", "p02/daily.csv"], "{person}/daily.csv"),
        (["wave_1/subject_1.csv", "wave_1/subject_2.csv"], "wave_1/subject_{person}.csv"),
        (["Ann Quux/Ann_Quux.csv", "Bo Zorb/Bo_Zorb.csv"], "{person}/{person}.csv"),
    ],
)
def test_where_the_id_is_in_a_path(study, paths, pattern):
    assert {table.pattern for table in study(dict.fromkeys(paths, DAILY)).account.tables} == {pattern}


def test_an_id_in_the_name_of_a_file_that_also_has_a_column(study):
    found = study({f"sub-0{i}.csv": f"id,date,steps\n{i},2024-01-30,1\n{i},2024-01-31,1\n" for i in (1, 2)})
    assert {table.pattern for table in found.account.tables} == {"sub-{person}.csv"}


@pytest.mark.parametrize(
    "columns",
    [
        {"date": ["2024-01-30", "2024-02-01"]},
        {"date": ["1/30/2024 1:00:00 PM", "1/30/2024 2:00:00 PM"]},
        {"date": ["30 Jan 2024", "01 Feb 2024"]},
        {"date": ["20240130", "20240201"]},
        {"date": ["45321", "45322"]},
        {"timestamp": ["1706572800000", "1706659200000"]},
        {"day": ["1", "2"]},
        {"date": ["30.01.24", "30.01.24"], "time": ["09:00", "10:00"]},
        {"year": ["2024", "2024"], "month": ["1", "2"], "day": ["30", "1"]},
        {"week": ["1", "1", "3"], "day": ["1", "7", "2"]},
        {"week": ["1", "2"], "day": ["Monday", "Sunday"]},
        {"visit": ["baseline", "week 2", "week 10"]},
        {"date": ["2024-01-30", "2024-01-31"], "bed": ["2024-01-29 23:10:00", "2024-01-31 00:20:30"]},
        {"date": ["2024-01-30", "2024-01-31"], "wake": ["7:05", "10:30"]},
    ],
)
def test_times_are_written_back_as_they_were_spelled(columns):
    rows = len(next(iter(columns.values())))
    found = read_frame(pl.DataFrame({"participant": ["a"] * rows, **columns, "steps": range(rows)}))
    (table,), frame = found.account.tables, found.tables[0].frame
    written = {
        column.header: write_times(
            table, column, frame["time"], None if column.name == "time" else frame[column.name]
        )
        for column in table.columns
        if column.time_format
    }
    assert {name: cells.to_list() for name, cells in written.items()} == columns


def test_long_tables_and_exports_are_marked(study, health):
    long = "id,date,variable,value\na,2024-01-30,steps,1\na,2024-01-30,mood,2\n"
    export = health(("StepCount", "count", "2024-01-30 10:00:00", "2024-01-30 10:01:00", 5))
    found = study({"long.csv": long, "a/export.xml": export})
    assert {(t.path, t.shape) for t in found.account.tables} == {
        ("long.csv", "reshaped"),
        ("a/export.xml", "export"),
    }
    assert unseen(found) == ""


def test_labels_beside_signals_are_unseen_unless_they_are_not_shared(study):
    rows = "".join(f"{1_700_000_000 + i / 4},{i}.5,{'ab'[i % 2]}\n" for i in range(20))
    files = {"p1.csv": "time,eda,seizure\n" + rows}
    assert "seizure" in unseen(study(files))
    assert unseen(study(files, columns=["eda"])) == ""


def test_an_account_shows_no_path_id_or_identifier(study):
    found = study({"zq01.csv": "date,steps,email\n2024-01-30,1,testy@example.org\n"})
    shown = repr((found.account, found.account.files, found.account.tables))
    assert "zq01" not in shown
    assert "testy" not in shown


HEADERS = ["id", "date", "week", "day", "visit", "steps", "age", "onset", "start_time", "email", "", "x"]
CELLS = [
    "",
    "",
    "a",
    "b",
    "1",
    "2",
    "-99",
    "total",
    "2024-01-30",
    "2024-01-31 23:10",
    "7:05",
    "t@example.org",
]


@settings(max_examples=60, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.sampled_from(HEADERS), min_size=2, max_size=4),
    st.lists(st.lists(st.sampled_from(CELLS), min_size=6, max_size=6), min_size=1, max_size=5),
    st.booleans(),
)
def test_whatever_is_unseen_in_any_table_is_a_lost_note(study, headers, body, dated):
    header = ["id", "date", *headers] if dated else headers
    good = [["a", f"2024-01-2{day}", *"1234"] for day in range(3)] if dated else []
    text = "\n".join(",".join(row[: len(header)]) for row in (header, *good, *body))
    with contextlib.suppress(InputError):
        found = study({"t.csv": text, "daily.csv": "id,date,steps\na,2024-01-01,1\nb,2024-01-01,2\n"})
        tables = found.account.tables
        parts = [*found.account.files, *found.account.columns()]
        is_unseen = any(part.fate == "unseen" for part in parts) or any("unseen" in t.rows for t in tables)
        assert not is_unseen or unseen(found)
        traits = [] if found.attributes is None else found.attributes.columns
        held = {"person", "time", *found.columns, *traits}
        assert {name for column in found.account.columns() for name in column.names} == held
        assert found.identifiers or unseen(found) or "t@example.org" not in text
