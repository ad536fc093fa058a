"""The contract that every format keeps."""

import gzip
from datetime import date, datetime

import polars as pl
import pyreadstat
import pytest

from wearaudit.data.errors import InputError
from wearaudit.formats import read
from wearaudit.formats.sheets.general import FORMATS

SAMPLE = pl.DataFrame(
    {
        "Participant": ["b", "007", "007"],
        "Date": [date(2024, 1, 2), date(2024, 1, 3), date(2024, 1, 2)],
        "mood": ["so, so", None, "très bien"],
        "TotalSteps": [0, None, 1200],
        "ratio": [1.234, 0.000012345678, 2.5],
        "worn": [True, False, None],
    }
)
WRITERS = {
    "CSV": {
        ".csv": pl.DataFrame.write_csv,
        ".TSV": lambda frame, path: frame.write_csv(path, separator="\t"),
        ".txt": lambda frame, path: frame.write_csv(path, separator="|"),
        ".csv.gz": lambda frame, path: path.write_bytes(gzip.compress(frame.write_csv().encode())),
    },
    "Excel": {".xlsx": pl.DataFrame.write_excel},
    "Parquet": {".parquet": pl.DataFrame.write_parquet},
    "SPSS": {
        ".sav": pyreadstat.write_sav,
        ".zsav": lambda frame, path: pyreadstat.write_sav(frame, path, compress=True),
    },
    "Stata": {".dta": pyreadstat.write_dta},
    "SAS": {".xpt": pyreadstat.write_xport},
}


@pytest.fixture(params=[(known.name, suffix) for known in FORMATS for suffix in WRITERS[known.name]], ids=str)
def write(request, tmp_path):
    name, suffix = request.param

    def to_file(frame, stem="[a] table"):
        WRITERS[name][suffix](frame, tmp_path / f"{stem}{suffix}")
        return tmp_path / f"{stem}{suffix}"

    return to_file


def test_gives_the_table_that_a_study_promises(write):
    (table,) = read([write(SAMPLE)]).tables
    assert table.step == 86_400
    assert table.frame.schema == {
        "person": pl.String,
        "time": pl.Datetime("us"),
        "steps": pl.Float64,
        "mood": pl.String,
        "ratio": pl.Float64,
        "worn": pl.Float64,
    }
    assert table.frame.rows() == [
        ("007", datetime(2024, 1, 2), 1200, "très bien", 2.5, None),
        ("007", datetime(2024, 1, 3), None, None, 0.000012345678, 0),
        ("b", datetime(2024, 1, 2), 0, "so, so", 1.234, 1),
    ]


def test_a_file_without_rows_does_not_end_the_job(write):
    empty = write(SAMPLE.clear(), "empty")
    study = read([write(SAMPLE), empty])
    assert study.people == ["007", "b"]
    assert [note.where for note in study.notes if note.kind == "left out"] == [(str(empty),)]
    with pytest.raises(InputError, match="no table with data rows"):
        read([empty])


def test_a_damaged_file_ends_the_job_and_is_named(write):
    broken = write(SAMPLE, "broken")
    broken.write_bytes(broken.read_bytes()[:60] + b"\xff\xfe\x00")
    with pytest.raises(InputError, match="broken"):
        read([write(SAMPLE).parent])
