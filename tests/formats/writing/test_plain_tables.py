from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from wearaudit.data.study import DAY, HOUR, Study, Table
from wearaudit.formats.writing import table_formats, write_release


def table(step, first=datetime(2024, 1, 1), rows=6, **columns):
    times = [first + timedelta(seconds=step * n) for n in range(rows)]
    keys = {"person": np.repeat(["BBB", "CCC"], rows), "time": times * 2}
    return Table(pl.DataFrame(keys | columns), step)


def assert_comes_back(study, folder, file_format="csv", **options):
    found = write_release(study, Study(()), folder, file_format, **options).read()
    assert [one.step for one in found.tables] == [one.step for one in study.tables]
    for back, wanted in zip(found.tables, study.tables, strict=True):
        assert_frame_equal(back.frame, wanted.frame, check_exact=True, check_column_order=False)
    if study.attributes is not None:
        assert_frame_equal(found.attributes, study.attributes, check_exact=True, check_column_order=False)


def test_a_table_written_in_slices_is_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(table_formats, "_CELLS_AT_ONCE", 16)
    assert_comes_back(Study((table(DAY, steps=np.arange(12.0), mood=["low", "glad"] * 6),)), tmp_path)


@pytest.mark.parametrize("file_format", ["csv", "parquet", "spss", "stata", "sas"])
@pytest.mark.parametrize("dated", [True, False])
def test_every_resolution_and_the_attributes_come_back(tmp_path, file_format, dated):
    first = datetime(2024, 1, 1) if dated else datetime(1970, 1, 2)
    steps = [1.0, None, 3, 4, 5, 6] * 2
    labels = ["=good", "-", "a, b", None, "good", "good"] * 2
    daily = table(DAY, first, steps=steps, mood=labels, grade=["1", "2"] * 6, **{"=x": [1.234, 2.345] * 6})
    people = pl.DataFrame({"person": ["BBB", "CCC"], "age": ["30-39", None], "height": [170.5, 180.0]})
    study = Study((daily, table(HOUR, first, steps=steps)), attributes=people)
    assert_comes_back(study, tmp_path, file_format, dated=dated)
    if file_format == "csv":
        header, row = (tmp_path / "daily.csv").read_text().splitlines()[:2]
        assert header == f"person,{'date' if dated else 'day'},steps,mood,grade,'=x"
        assert row == f"BBB,{'2024-01-01' if dated else 1},1,'=good,1,1.234"


@settings(max_examples=15)
@given(st.lists(st.floats(-1e4, 1e4), min_size=12, max_size=12))
def test_any_numbers_come_back_exactly(tmp_path_factory, numbers):
    assert_comes_back(Study((table(DAY, score=numbers),)), tmp_path_factory.mktemp("release"))
