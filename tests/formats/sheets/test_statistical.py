import sys
from datetime import date, datetime

import pandas as pd
import polars as pl
import pyreadstat
import pytest

from wearaudit.data.errors import InputError
from wearaudit.formats import read

DAYS = pl.DataFrame(
    {"id": [7.0, 7.0, 8.0], "date": [date(2024, 1, 30), date(2024, 1, 31), date(2024, 1, 30)]}
)


def test_labels_and_missing_codes_of_spss(tmp_path):
    frame = DAYS.with_columns(
        v1=pl.Series([1200.0, 4321, 900]), mood=pl.Series([1.0, 2, 5]), pain=pl.Series([0.0, 3, 10])
    )
    pyreadstat.write_sav(
        frame,
        tmp_path / "a.sav",
        column_labels={"v1": "Steps in the day"},
        missing_ranges={"v1": [4321], "mood": [{"lo": 4, "hi": 6}]},
        variable_value_labels={"mood": {1: "low", 2: "high", 5: "refused"}, "pain": {0: "none", 10: "worst"}},
    )
    study = read([tmp_path / "a.sav"])
    assert study.tables[0].frame.drop("time").rows() == [
        ("7", "low", 0, 1200),
        ("7", "high", 3, None),
        ("8", None, 10, 900),
    ]
    stated = study.account.column("v1").stated
    assert (stated.description, stated.missing_codes) == ("Steps in the day", ("4321",))
    assert study.account.column("pain").stated.labels == (("0", "none"), ("10", "worst"))


@pytest.mark.parametrize("display", ["%td", "%tdDD/NN/CCYY", "%9.0g"])
def test_stata_counts_days_from_1960_whatever_the_display(tmp_path, display):
    frame = pl.DataFrame({"id": ["a", "a"], "date": [23_405.0, 23_406.0], "steps": [1.0, 2.0]})
    pyreadstat.write_dta(frame, tmp_path / "a.dta", variable_format={"date": display})
    assert read([tmp_path / "a.dta"]).tables[0].frame["time"][0] == datetime(2024, 1, 30)


def test_a_file_from_another_writer_in_a_zip(tmp_path, study, zipped):
    times = pd.to_datetime(["2024-01-30 10:00", "2024-01-30 10:01", "2024-01-30 10:02"])
    frame = pd.DataFrame({"id": pd.Categorical(["P01"] * 3), "time": times, "steps": [5, None, 7]})
    frame.to_stata(tmp_path / "a.dta", write_index=False, convert_dates={"time": "tc"})
    found = study({"all.zip": zipped({"a.dta": (tmp_path / "a.dta").read_bytes()})})
    assert found.tables[0].frame.drop_nulls().rows() == [("P01", times[0], 5), ("P01", times[2], 7)]


def test_notes_and_unused_labels_are_searched(tmp_path, marked):
    frame = DAYS.with_columns(steps=pl.Series([1.0, 2, 3]))
    labels = {"steps": {99: "ask testy@example.org"}}
    pyreadstat.write_sav(
        frame, tmp_path / "a.sav", note="Phone: +47 912 34 567", variable_value_labels=labels
    )
    study = read([tmp_path / "a.sav"])
    assert set(marked(study, "testy@", "912").values()) == {"e-mail address", "phone number"}
    assert "testy@" not in str(study.account.column("steps"))


def test_a_missing_library_is_named_with_the_remedy(study, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(InputError, match=r'pip install ".\[statistics\]"'):
        study({"a.sav": b"$FL2"})
