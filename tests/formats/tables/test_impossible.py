from unittest import mock

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wearaudit.data.account import Meaning
from wearaudit.formats import read_frame
from wearaudit.formats.tables import impossible

RNG = np.random.default_rng(0)
STEPS = RNG.integers(2_000, 25_000, 400).tolist()
RATINGS = RNG.integers(1, 6, 400).tolist()


def read_column(name, values):
    frame = pl.DataFrame({"id": "a", "day": range(len(values)), name: pl.Series(values, dtype=pl.Float64)})
    return read_frame(frame)


@pytest.mark.parametrize(
    ("name", "ordinary", "odd", "said"),
    [
        ("steps", STEPS, [99_999] * 80, "80 values of 99999 in steps"),
        ("steps", STEPS, [9_999] * 40, "of 9999 in steps"),
        ("steps", STEPS, [-1], "of -1 in steps"),
        ("steps", STEPS, [1.5e9], "1 impossible value"),
        ("steps", STEPS, [-350], "1 impossible value"),
        ("heart_rate", [60 + i % 40 for i in range(400)], [999, 999, 412], "1 impossible value"),
        ("mood", RATINGS, [99, 88, -9], "of 88 in mood"),
        ("change", RNG.normal(0, 3, 400).tolist(), [-99] * 3, "of -99 in change"),
        ("xq", STEPS, [7.3e12], "1 impossible value"),
    ],
)
def test_codes_and_impossible_values_are_named_and_missing(texts, name, ordinary, odd, said):
    study = read_column(name, ordinary + odd)
    assert study.tables[0].frame[name].to_list() == ordinary + [None] * len(odd)
    assert said in texts(study, "repaired")


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("steps", [*STEPS, 9_999, 8_888, 999, 77, 0, 0, 61_000]),
        ("spo2", [*range(90, 101), *[99] * 50]),
        ("age", [*range(18, 91), 99]),
        ("rating", [-1, 0, 1] * 20),
        ("change", [*range(-120, 120)]),
        ("step_goal", [4_999, 7_999, 9_999, 14_999] * 30),
        ("lux", np.exp(RNG.normal(2, 3, 2_000)).tolist()),
        ("calories", [1_000 * step for step in STEPS]),
        ("steps", RNG.normal(1_000, 2_000, 400).round(2).tolist()),
    ],
)
def test_real_values_stay(name, values):
    assert read_column(name, values).tables[0].frame[name].to_list() == values


def test_a_code_is_judged_over_all_files_and_among_attributes(study):
    files = {
        f"p{p}.csv": "day,mood\n" + "".join(f"{d},{99 if p == 0 else d % 5}\n" for d in range(9))
        for p in range(4)
    }
    found = study(files | {"people.csv": "id,age\np1,31\np2,-99\np3,40\n"})
    assert (found.tables[0].frame["mood"].max(), found.attributes["age"].min()) == (4, 31)
    assert found.account.column("mood").missing_codes == (99,)


@given(st.lists(st.none() | st.sampled_from([0, 1, 99, 2**17 - 1, 2**17, -1, 0.5, 1e300]), max_size=6))
def test_values_are_tallied_as_numpy_does(cells):
    column = pl.Series(cells, dtype=pl.Float64, strict=False)
    tally = impossible._tally(column)
    values, counts = np.unique(column.drop_nulls().to_numpy(), return_counts=True)
    assert (tally.values.tolist(), tally.counts.tolist()) == (values.tolist(), counts.tolist())


@given(
    st.sampled_from(["heart_rate", "distance", "score"]),
    st.lists(st.sampled_from([0.001, 0.5, 3, 60, 61.5, 120, 280, 310, 998.5, 1_500]), min_size=1, max_size=4),
    st.lists(st.sampled_from([-9, -1, 0, 77, 99, 255, 888, 900, 999, 2_000]), max_size=30),
    st.sampled_from([1, 20, 300]),
)
def test_a_column_that_is_not_sorted_is_judged_as_if_it_were(name, levels, odd, repeats):
    spread = np.repeat(levels, repeats) * np.linspace(1, 1.1, len(levels) * repeats)
    column = pl.Series([*spread, *odd, None], dtype=pl.Float64)
    quick = impossible.find(name, column, Meaning())
    with mock.patch.object(impossible, "_is_plain", return_value=False):
        assert impossible.find(name, column, Meaning()) == quick
