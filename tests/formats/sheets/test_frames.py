import subprocess
import sys
from datetime import date, datetime, timedelta

import pandas as pd
import polars as pl
import pytest

from wearaudit.data.errors import InputError
from wearaudit.formats import read_frame


def test_pandas_index_zone_and_missing_values():
    frame = pd.DataFrame(
        {
            "id": [7.0, 7.0],
            "when": pd.to_datetime(["2024-01-01 23:30", "2024-01-02 23:30"]).tz_localize("America/Denver"),
            "steps": pd.array([5, None], dtype="Int64"),
            "mood": pd.Categorical([None, "good"]),
            "tags": [["a"], None],
            "worn": pd.array([True, None], dtype="boolean"),
            3: [1.5, float("inf")],
        }
    )
    expected = [
        ("7", datetime(2024, 1, 1), 5, 1.5, None, "['a']", 1),
        ("7", datetime(2024, 1, 2), None, None, "good", None, None),
    ]
    for indexed in (frame, frame.set_index(["id", "when"]), frame.set_index("when").rename_axis(None)):
        assert read_frame(indexed).tables[0].frame.rows() == expected


def test_pandas_needs_no_pyarrow():
    code = (
        "import sys; sys.modules['pyarrow'] = None\n"
        "import pandas as pd; from wearaudit.formats import read_frame\n"
        "print(read_frame(pd.DataFrame({'id': ['a'], 'date': ['2024-01-31'], 'steps': [1]})))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "<study of 1 people: steps>"


def test_odd_names_and_types_are_safe():
    odd = {"^x$": [1], "*": [2], "time": [3], "person": [4], "a [b] {c}": [5], "nap": [timedelta(hours=1)]}
    frame = pl.DataFrame({"who": ["a"], "date": [date(2024, 1, 1)], **odd})
    (table,) = read_frame(frame.lazy(), person="WHO").tables
    assert table.frame.select(table.measures).row(0, named=True) == {
        "^x$_": 1,
        "*_": 2,
        "time_": 3,
        "person_": 4,
        "a [b] {c}": 5,
        "nap": 60,
    }
    assert read_frame(frame, person="who", columns=["^x$", "Time"]).columns == ["^x$_", "time_"]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        ([1, 2], "got list"),
        (pl.DataFrame(), "no rows"),
        (pl.DataFrame({"date": ["2024-01-31"], "steps": [1]}), "--person"),
        (pl.DataFrame({"id": ["a"], "steps": [1]}), "--time"),
        (pl.DataFrame({"id": ["a"], "date": ["2024-01-31"]}), "no values"),
    ],
)
def test_unusable_frames(frame, message):
    with pytest.raises(InputError, match=message):
        read_frame(frame)


@pytest.mark.parametrize(
    "dates",
    [
        pl.Series([19_000, 2**31 - 1], dtype=pl.Int32).cast(pl.Date),
        pl.Series([19_000, 2_932_897], dtype=pl.Int32).cast(pl.Date),
        pl.Series([0, 2**63 - 1]).cast(pl.Datetime("ms")),
        pl.Series([0, 2**63 - 1]).cast(pl.Datetime("us", "UTC")),
        pl.Series([0, -(2**63) + 1]).cast(pl.Datetime("us")),
    ],
)
def test_a_date_beyond_the_calendar_is_refused_by_its_row(dates):
    with pytest.raises(InputError, match="row 2: the date in column 'day' lies outside the years 1 to 9999"):
        read_frame(pl.DataFrame({"id": "a", "day": dates, "steps": [1, 2]}))
