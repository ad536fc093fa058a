import struct
import zipfile
from datetime import date, datetime, time

import pytest
import xlsxwriter

from wearaudit.data.errors import InputError
from wearaudit.formats import read
from wearaudit.formats.sheets import first_rows
from wearaudit.formats.sheets.header import ROWS


def workbook(path, tabs, corner=(0, 0)):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yy hh:mm"}) as book:
        for name, grid in tabs.items():
            tab = book.add_worksheet(name)
            for i, row in enumerate(grid):
                tab.write_row(corner[0] + i, corner[1], row)
    return read([path])


def test_every_sheet_with_a_table_is_read(tmp_path):
    day = date(2024, 1, 2)
    tabs = {
        "Notes": [["Made by the lab"]],
        "Blank": [],
        "Steps": [["Wave 1"], [], ["ID", "Date", "Value"], [7, day, 10]],
        "Sleep": [["ID", "Date", "Minutes asleep"], ["7", day, 400.125]],
    }
    study = workbook(tmp_path / "a.xlsx", tabs, corner=(2, 1))
    assert study.columns == ["steps", "sleep_minutes"]
    assert study.tables[0].frame.rows() == [("7", datetime(2024, 1, 2), 10, 400.125)]


def test_a_sheet_for_each_person_with_times_of_day(tmp_path):
    grid = [["Date", "Time", "HR"], *([date(2024, 1, 2), time(hour), 60 + hour] for hour in range(3))]
    (table,) = workbook(tmp_path / "a.xlsx", {"ann": grid, "bob": grid}).tables
    assert table.step == 3_600
    assert table.frame.rows() == [
        (p, datetime(2024, 1, 2, h), 60 + h) for p in ("ann", "bob") for h in range(3)
    ]


def test_messages_give_the_row_as_excel_numbers_it(tmp_path):
    grid = [["id", "date", "steps"], ["a", "2024-01-01", 1], ["a", "2024-01-02", "lots"]]
    with pytest.raises(InputError, match="row 5: 'lots'"):
        workbook(tmp_path / "a.xlsx", {"A": grid}, corner=(2, 0))


def test_a_stray_cell_far_away_is_refused_before_it_fills_memory(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        tab = book.add_worksheet()
        tab.write("A1", "id")
        tab.write("XFD1048576", "x")
    with pytest.raises(InputError, match="XFD1048576"):
        read([tmp_path / "a.xlsx"])


def commented(path, cell, text):
    with xlsxwriter.Workbook(path) as book:
        tab = book.add_worksheet()
        for i, row in enumerate(
            [["id", "date", "steps"], ["ZQ101", "2024-01-13", 1], ["ZQ102", "2024-01-13", 2]]
        ):
            tab.write_row(i, 0, row)
        tab.write_comment(cell, text)
    return read([path])


def test_comments_are_searched_and_those_on_records_are_unseen(tmp_path, marked, lost):
    found = commented(tmp_path / "a.xlsx", "C2", "Write to her at testy@example.org")
    assert list(marked(found, "testy@example.org").values()) == ["e-mail address"]
    assert lost(commented(tmp_path / "b.xlsx", "C3", "In hospital that day"))
    assert not lost(commented(tmp_path / "c.xlsx", "C1", "As the tracker counted them"))


def binary_workbook(path, grid, last_row=None):
    """The least that MS-XLSB requires of a workbook with one sheet."""

    def record(kind, payload=b""):
        number = [kind] if kind < 128 else [kind & 127 | 128, kind >> 7]
        return bytes([*number, len(payload)]) + payload

    def text(value):
        return struct.pack("<I", len(value)) + value.encode("utf-16-le")

    cells = b""
    for i, row in enumerate(grid):
        cells += record(0, struct.pack("<I", i) + bytes(13))
        for j, cell in enumerate(row):
            where = struct.pack("<II", j, 0)
            cells += (
                record(6, where + text(cell))
                if isinstance(cell, str)
                else record(5, where + struct.pack("<d", cell))
            )
    extent = struct.pack("<4I", 0, last_row or len(grid) - 1, 0, 16_383 if last_row else len(grid[0]) - 1)
    sheet = record(0x9C, struct.pack("<II", 0, 1) + text("rId1") + text("Days"))
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("xl/workbook.bin", record(0x83) + record(0x8F) + sheet + record(0x90) + record(0x84))
        archive.writestr(
            "xl/_rels/workbook.bin.rels",
            '<Relationships><Relationship Id="rId1" Target="worksheets/sheet1.bin" '
            'Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet"/></Relationships>',
        )
        archive.writestr(
            "xl/worksheets/sheet1.bin",
            record(0x81) + record(0x94, extent) + record(0x91) + cells + record(0x92) + record(0x82),
        )
    return path


def test_a_binary_workbook_is_read_and_held_to_the_limit(tmp_path, lost):
    grid = [["id", "date", "steps", "ratio"], ["007", 45_322, 1_200, 1.234]]
    path = binary_workbook(tmp_path / "a.xlsb", grid)
    assert read([path]).tables[0].frame.rows() == [("007", datetime(2024, 1, 31), 1_200, 1.234)]
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("xl/comments1.bin", b"")
    assert lost(read([path]))
    with pytest.raises(InputError, match="row 1048576 and column 16384"):
        read([binary_workbook(tmp_path / "b.xlsb", grid, last_row=1_048_575)])


@pytest.mark.parametrize(
    ("last", "expected"),
    [
        ([None, "z", "2024-01-31", 1.234, 1 / 3], (1.234, 1 / 3)),
        ([None, "z", "2024-01-31", "NA", "2.5"], (None, 2.5)),
        (["left", "z", "2024-01-31", 7, 0.5], (7, 0.5)),
    ],
    ids=["the first fraction", "text among numbers", "a further column"],
)
def test_the_last_row_of_a_long_sheet_counts_as_much_as_the_first(tmp_path, monkeypatch, last, expected):
    monkeypatch.setattr(first_rows, "_LONG", 2**15)
    grid = [
        [None, "id", "date", "km", "load"],
        *([None, i, "2024-01-31", i, i / 7] for i in range(400)),
        last,
    ]
    frame = workbook(tmp_path / "a.xlsx", {"A": grid}).tables[0].frame
    assert (frame.height, frame.select("km", "load").row(-1)) == (401, expected)
    assert first_rows.of_workbook((tmp_path / "a.xlsx").read_bytes()).count(b"</row>") == ROWS


def test_a_sheet_with_a_header_alone_is_passed_over(tmp_path):
    header = ["id", "date", "steps"]
    study = workbook(tmp_path / "a.xlsx", {"A": [header], "B": [header, ["a", "2024-01-31", 5]]})
    assert study.tables[0].frame["steps"].to_list() == [5]
