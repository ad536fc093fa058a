import os
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wearaudit.data.errors import InputError
from wearaudit.data.spreadsheets import escape, unescape
from wearaudit.formats.writing import read_key, write_private

STORED = Path(__file__).parents[2] / "stored"


def test_a_key_comes_back_as_it_was_written(tmp_path):
    people = ["007", "=A1", "'=A1", "1e5", "a,b", "-3", "NA"]
    key = pl.DataFrame({"pseudonym": list("BCDFGHJ"), "person": people, "days_moved": range(-21, 28, 7)})
    write_private(tmp_path / "private", key, "version = 1\n")
    assert read_key(tmp_path / "private/key.csv").equals(key)
    assert ",=" not in (tmp_path / "private/key.csv").read_text()
    if os.name == "posix":
        assert not any(path.stat().st_mode & 0o077 for path in tmp_path.rglob("*"))


@given(st.lists(st.text("'=+-@1.a\t", max_size=4), min_size=1))
def test_escaping_can_be_undone(texts):
    frame = pl.DataFrame({"text": texts})
    assert frame.select(escape(pl.all())).select(unescape(pl.all())).equals(frame)


def test_the_keys_of_the_first_version_open():
    tables, signals = read_key(STORED / "key-1.csv"), read_key(STORED / "key-signals-1.csv")
    assert tables.columns == ["pseudonym", "person", "own_share", "days_moved"]
    assert signals.columns == ["pseudonym", "person", "recording", "seconds_moved"]
    assert (tables["days_moved"] % 7 == 0).all()
    assert signals["recording"].str.ends_with("part-1").all()


def test_a_key_that_a_spreadsheet_saved_opens(tmp_path):
    (tmp_path / "key.csv").write_text("\ufeffPseudonym;Person;Days moved\r\nBB;01;-7,0\r\n;;\r\n", "utf-8")
    assert read_key(tmp_path / "key.csv").rows() == [("BB", "01", -7)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,steps\na,1\n", "no column pseudonym"),
        ("pseudonym,person\nB,a\nB,b\n", "several people"),
        ("pseudonym,person\n,a\nB,b\n", "no pseudonym"),
        ("pseudonym,person,days_moved\nB,a,1.5\n", "not a whole number"),
        ("pseudonym,person,days_moved\nB,a,soon\n", "not a whole number"),
    ],
)
def test_a_bad_key_is_refused(tmp_path, text, message):
    (tmp_path / "key.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_key(tmp_path / "key.csv")
