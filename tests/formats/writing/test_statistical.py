from datetime import date, datetime

import pandas as pd
import polars as pl
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from wearaudit.data.errors import InputError
from wearaudit.data.study import DAY, Study, Table
from wearaudit.formats import read
from wearaudit.formats.writing import write_release

each_package = pytest.mark.parametrize("package", ["spss", "stata", "sas"])
KEYS = {"person": ["BBB", "BBB", "CCC"], "time": [datetime(2024, 1, day) for day in (30, 31, 30)]}


def written(columns, folder, package):
    study = Study((Table(pl.DataFrame(KEYS | columns), DAY),))
    write_release(study, Study(()), folder, package)
    return study.tables[0].frame


@each_package
def test_names_that_the_package_forbids_come_back(tmp_path, package):
    names = ["Größe (cm)", "2 km", "if", "睡眠", "a b", "a-b", "x" * 40, "x" * 41]
    columns = {name: [1.5 + i, None, 3.0] for i, name in enumerate(names)} | {
        "mood": ["très bien", None, "睡"]
    }
    frame = written(columns, tmp_path, package)
    assert_frame_equal(read([tmp_path]).tables[0].frame, frame, check_exact=True, check_column_order=False)


@each_package
@settings(max_examples=10)
@given(st.lists(st.floats(1e-9, 1e9) | st.floats(-1e9, -1e-9) | st.just(0.0), min_size=3, max_size=3))
def test_any_numbers_come_back_exactly(tmp_path_factory, package, numbers):
    folder = tmp_path_factory.mktemp("release")
    written({"score": numbers}, folder, package)
    assert read([folder]).tables[0].frame["score"].to_list() == numbers


def test_another_parser_reads_the_dates_and_labels(tmp_path):
    written({"steps": [1.0, None, 3.0]}, tmp_path, "stata")
    with pd.read_stata(tmp_path / "daily.dta", iterator=True) as reader:
        labels, frame = reader.variable_labels(), reader.read()
    assert frame["date"].dt.date.to_list() == [date(2024, 1, 30), date(2024, 1, 31), date(2024, 1, 30)]
    assert frame["steps"].isna().to_list() == [False, True, False]
    assert "step" in labels["steps"].lower()


def test_a_name_that_no_label_can_hold_is_refused(tmp_path):
    with pytest.raises(InputError, match="too long for Stata"):
        written({"x" * 90: [1.0, 2.0, 3.0]}, tmp_path, "stata")


@pytest.mark.parametrize("package", ["spss", "stata"])
def test_categories_get_the_sources_codes_and_only_their_own_labels(tmp_path, under_pseudonyms, package):
    frame = pl.DataFrame(KEYS | {"mood": [1.0, None, 2.0]})
    labels = {"mood": {1: "low", 2: "high", 3: "never given"}}
    pyreadstat.write_sav(
        frame, tmp_path / "a.sav", column_labels={"mood": "Mood"}, variable_value_labels=labels
    )
    source = read([tmp_path / "a.sav"])
    release, key = under_pseudonyms(source)
    result = write_release(release, source, tmp_path / "out", package, key=key)
    (file,) = result.files
    decode = pyreadstat.read_sav if package == "spss" else pyreadstat.read_dta
    _, about = decode(tmp_path / "out" / file.path)
    assert (about.variable_value_labels, about.column_names_to_labels["mood"]) == (
        {"mood": {1: "low", 2: "high"}},
        "Mood",
    )
    assert_frame_equal(result.read().tables[0].frame, release.tables[0].frame)
