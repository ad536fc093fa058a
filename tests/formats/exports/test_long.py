from datetime import datetime

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wearaudit.data.errors import InputError
from wearaudit.formats import read_frame

CELLS = st.tuples(st.sampled_from("ab"), st.integers(1, 5), st.sampled_from(["steps", "mood", "time_"]))


@settings(max_examples=20)
@given(st.dictionaries(CELLS, st.integers(0, 999), min_size=1))
def test_every_value_lands_in_its_cell(cells):
    rows = [(person, datetime(2024, 1, day), name, value) for (person, day, name), value in cells.items()]
    (table,) = read_frame(pl.DataFrame(rows, ["person", "date", "variable", "value"], orient="row")).tables
    assert set(table.frame.unpivot(index=["person", "time"]).drop_nulls().rows()) == set(rows)


def test_each_variable_keeps_its_type_resolution_and_unit(study, values, marked):
    rows = [f"a,2024-01-30 0{hour}:00,hr,6{hour},bpm" for hour in range(1, 5)]
    rows += [
        "a,2024-01-30,mood,fine,",
        "a,2024-01-30,email,a@example.org,",
        "a,2024-01-30,w,70,kg",
        "a,2024-01-31,w,150,lb",
    ]
    found = study("id,time,metric,value,unit\n" + "\n".join(rows))
    assert [(table.step, table.measures) for table in found.tables] == [
        (86_400, ["mood", "w (kg)", "w (lb)"]),
        (3_600, ["heart_rate"]),
    ]
    assert marked(found, "example.org") == {"email": "e-mail address"}


def test_an_error_gives_the_line_in_the_file(study):
    with pytest.raises(InputError, match="line 5: 'x1'"):
        study("id,day,variable,value\na,1,hr,60\na,1,steps,5\na,2,steps,6\na,3,steps,x1\n")


def test_the_axes_of_a_sensor_are_one_channel(study):
    rows = "".join(
        f"{1_700_000_000 + i / 4},acc_{axis},{int(axis == 'z')}\n" for i in range(20) for axis in "xyz"
    )
    assert (
        study({"p1.csv": "time,channel,value\n" + rows}).recordings[0].load()["acc"].values.tolist()
        == [[0, 0, 1]] * 20
    )


@pytest.mark.parametrize("share", [1, 0.6])
@pytest.mark.parametrize("variables", [3, 12])
def test_variables_in_any_order_and_with_gaps_give_the_wide_table(study, share, variables):
    rng = np.random.default_rng(0)
    days = {"id": np.repeat(["p10", "p2", "p1"], 9), "date": [f"2024-01-{10 + i}" for i in range(9)] * 3}
    measures = ["steps", "hrv", *(f"load_{number}" for number in range(variables - 2))]
    wide = pl.DataFrame(days | {name: rng.integers(100, 200, 27) for name in measures})
    long = wide.unpivot(index=["id", "date"]).filter(rng.random(27 * variables) < share).sort("id", "date")
    expected = study(long.pivot("variable", index=["id", "date"]).write_csv()).tables[0].frame
    assert study(long.write_csv()).tables[0].frame.equals(expected)
