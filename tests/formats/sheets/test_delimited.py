import gzip
import io
from pathlib import Path
from unittest import mock

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wearaudit.data.errors import InputError
from wearaudit.formats import names
from wearaudit.formats.sheets import cells, delimited
from wearaudit.formats.storage import limits
from wearaudit.formats.storage.entries import FileEntry

CLEAN = "id,date,steps,km\na,2024-01-30,12345,8.5\na,2024-01-31,987,0.25\n"
ROWS = [("a", "2024-01-30", 12345, 8.5), ("a", "2024-01-31", 987, 0.25)]
SAVED = {
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "decimal comma": CLEAN.replace(",", ";").replace(".", ","),
    "thousands points": "id;date;steps;km\na;30.01.2024;12.345;8,5\na;31.01.2024;987;0,25\n",
    "thousands commas": CLEAN.replace("12345", '"12,345"'),
    "thousands spaces": CLEAN.replace("12345", "12\u00a0345"),
    "padding": CLEAN.replace(",", " , "),
    "padded quotes": CLEAN.replace(",12345,", ', "12,345" ,'),
    "titles": "sep=,\nMy study, wave 1\nExported,2024-02-01\n\n" + CLEAN,
    "group names": "who,,activity,\n" + CLEAN,
    "units": CLEAN.replace("km\n", "km\n,yyyy-mm-dd,count,km\n"),
    "totals": CLEAN + "Total,,13332,8.75\n",
    "empty rows and columns": "\n" + "".join(f",{line},\n,,,,,\n  \n" for line in CLEAN.splitlines()),
    "separator after data only": CLEAN.replace("5\n", "5,\n"),
    "files joined": CLEAN + CLEAN,
    "padded with nul": CLEAN.replace("a,", "a\0\0,"),
    "r row names": '"id","date","steps","km"\n"1","a",2024-01-30,12345,8.5\n"2","a",2024-01-31,987,0.25\n',
    "row numbers": ",id,date,steps,km\n0,a,2024-01-30,12345,8.5\n1,a,2024-01-31,987,0.25\n",
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(rows, text):
    assert rows(text) == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "a,2024-02-01,1,2,5\n", "line 4 has 5 cells"),
        (CLEAN + 'a,"2024-02-01,1,2\na,2024-02-02,1,2\n', "line 4 is damaged"),
        (b"\0" * 100, "not a text table"),
        (CLEAN.partition("\n")[2], "no header row"),
    ],
)
def test_damage_is_named(study, content, message):
    with pytest.raises(InputError, match=rf"bad\.csv.*{message}"):
        study({"good.csv": CLEAN, "bad.csv": content})


@pytest.mark.parametrize(("last", "value"), [("7", 7), ("NA", None), ('"1,234"', 1234), ("inf", None)])
def test_the_end_of_a_large_file_counts_as_much_as_its_start(study, last, value):
    body = "".join(f"{1000 + i},2024-01-31,{i}\n" for i in range(60_000))
    frame = study(f"\ufeffTitle\r\n\nid,date,steps\n{body}007,2024-01-31,{last}\n").tables[0].frame
    assert frame.height == 60_001
    assert (frame["person"][0], frame["steps"][0]) == ("007", value)
    assert frame["steps"][1:].sum() == sum(range(60_000))


def test_limits(study, monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED", 2**20)
    with pytest.raises(InputError, match="expands to more than"):
        study({"a.csv.gz": gzip.compress((CLEAN + "\n" * 2**22).encode())})
    with pytest.raises(InputError, match="the limit is 5,000"):
        study({"a.csv": "id,date" + ",x" * 5_000 + "\na,2024-01-31\n"})


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("days", [2, 40_000], ids=["small", "an accent after the first megabyte"])
def test_windows_and_unicode_text_reads_as_utf8(study, encoding, days):
    lines = [f"{i // 20},2024-01-{i % 20 + 10},{i},quite well\r\n" for i in range(days)]
    text = "id,date,steps,humeur\r\n" + "".join(lines) + "Zoë,2024-01-30,5,año – Größe °C\r\n"  # noqa: RUF001
    frame = study({"t.csv": text.encode(encoding)}).tables[0].frame
    assert frame.equals(study({"t.csv": text}).tables[0].frame)
    assert frame["person"][-1] == "Zoë"


@pytest.mark.parametrize("third_row", [True, False])
def test_qualtrics(rows, third_row):
    ids = ",".join(f'"{{""ImportId"":""{key}""}}"' for key in ("date", "QID1_TEXT", "QID2")) + "\n"
    text = 'RecordedDate,Q1,Q2\nRecorded Date,Participant ID,"How rested,\nfrom 1 to 5?"\n' + ids * third_row
    found = rows(text + "2024-01-30 08:00:00,a,4\n2024-01-31 08:10:00,a,2\n2024-01-31 09:30:00,b,5\n")
    assert [(person, time[:10], answer) for person, time, answer, _hour in found] == [
        ("a", "2024-01-30", 4),
        ("a", "2024-01-31", 2),
        ("b", "2024-01-31", 5),
    ]


@pytest.mark.parametrize(
    "settings",
    [
        "Variable,Value\nDrop Time:,0,Minutes\nCut Points\nLow,0,to,99\n",
        "Start,2024-01-30\nEpoch,60\nAxes,3\n",
    ],
)
def test_a_list_of_settings_does_not_stop_the_run(rows, settings):
    assert rows({"daily.csv": CLEAN, "x_Variables.csv": settings}) == ROWS


CELLS = ["", "1", "2024-01-31", "1706659200", " a", "b ", "1;5"]
QUOTED = ['"a,b"', '"a\nb"', '"a""b"', '""', '"', '5"', '"a" ']


def bodies(choices):
    lines = st.lists(st.sampled_from(choices), max_size=4).map(",".join)
    full = st.lists(st.sampled_from(choices), min_size=3, max_size=3).map(",".join)
    return st.lists(lines | full, max_size=4).map("\n".join)


def slowly(body):
    return cells._parse_loosely(Path("t.csv"), body, ",", 0, 3, 0)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.sampled_from(["id,date,steps", ",date,steps", '"","date","a,b"']), bodies(CELLS + QUOTED[:3]))
def test_the_shortcuts_for_small_tables_agree_with_the_general_way(header, body):
    text = f"{header}\n{body}"
    if (quick := cells._split(text, ",", 1, 3)) is not None:
        assert quick.equals(slowly(body))
    if plain := delimited._plain_layout(text):
        assert plain[:2] == delimited._layout(Path("t.csv"), text)[:2]


@settings(max_examples=500, derandomize=True, deadline=None)
@given(st.lists(bodies(CELLS + QUOTED).filter(bool), min_size=1, max_size=3))
def test_tables_that_are_parsed_together_keep_their_own_rows(some):
    if frames := cells.of_bodies(some, ",", 3):
        assert [frame.rows() for frame in frames] == [slowly(body).rows() for body in some]


@settings(max_examples=500, derandomize=True, deadline=None)
@given(bodies(["", "1", "b ", '"a,b"', '"a\nb"', '"a""b"']), st.integers(1, 20))
def test_where_a_block_ends_plays_no_part(body, size):
    with mock.patch.object(cells, "BLOCK", size):
        frame = cells.of_stream(io.BytesIO(body.encode()), ",", 0, [pl.String] * 3)
    assert frame is None or frame.rows() == slowly(body).rows()


@pytest.mark.parametrize("last", ["a\0\0,2024-01-31,5", 'a, "2024-01-31",5', "a,2024-01-31,5,"])
@pytest.mark.parametrize("packed", [False, True])
def test_an_irregular_line_far_down_a_long_file_is_read(rows, zipped, last, packed):
    files = {"t.csv": "id,date,steps\n" + "".join(f"{i},2024-01-31,{i}\n" for i in range(9_000)) + last}
    found = rows({"study.zip": zipped(files)} if packed else files)
    assert (len(found), found[-1]) == (9_001, ("a", "2024-01-31", 5))


@pytest.mark.parametrize("marker", ["NA", "NULL", ""])
def test_a_large_file_keeps_its_word_for_a_missing_number(study, marker):
    body = "".join(f"{i},2024-01-31,{i if i % 3 else marker}\n" for i in range(60_000))
    found = study(f"id,date,steps\n{body}")
    assert found.tables[0].frame["steps"].count() == 40_000
    assert found.account.tables[0].columns[2].missing_marker == marker


def test_small_files_as_r_writes_them_are_parsed_together(folder):
    text = '"","date","mood"\n"1","2024-01-30","so,so"\n"2","2024-01-31",""\n'
    entries = [FileEntry(path) for path in folder({"a.csv": text, "b.csv": text}).iterdir()]
    sheets = delimited.read_small(entries, names.is_time)
    for entry in entries:
        assert sheets[entry].header == ("", "date", "mood")
        assert sheets[entry].frame.rows() == [("1", "2024-01-30", "so,so"), ("2", "2024-01-31", None)]
