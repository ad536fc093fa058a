from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from wearaudit.data.errors import InputError
from wearaudit.data.study import DAY, HOUR, Study, Table
from wearaudit.papers.fitness_days import default_min_days, paper_days


def table(rows, step=DAY):
    """From (person, periods since the start, steps, calories)."""
    dated = [(p, datetime(2024, 1, 1) + timedelta(seconds=t * step), s, c) for p, t, s, c in rows]
    schema = {"person": pl.String, "time": pl.Datetime("us"), "steps": pl.Float64, "calories": pl.Float64}
    return Table(pl.DataFrame(dated, schema=schema, orient="row"), step)


def steady(people, periods, start=0):
    return [(person, start + t, 10, 80) for person in people for t in range(periods)]


@pytest.mark.parametrize(
    ("counts", "expected"), [([5, 100, 120], 80), ([3, 14, 14], 7), ([0, 0, 0, 9], 5), ([1, 1], 2), ([0], 2)]
)
def test_the_default_cut_off(counts, expected):
    assert default_min_days(np.array(counts)) == expected


def test_days_with_a_zero_or_a_gap_go_first_and_then_people_with_too_few():
    rows = [*steady("ab", 3), ("c", 0, 0, 80), ("c", 1, 10, None), ("c", 2, 10, 80), ("c", 3, 10, 80)]
    days = paper_days(Study((table(rows),)), min_days=3)
    assert (days.samples.counts.tolist(), days.left_out, days.notes) == ([3, 3], 1, ())


def test_hourly_rows_are_summed_only_when_they_give_more_days():
    hourly = table(steady("ab", 72), HOUR)
    summed = paper_days(Study((table(steady("ab", 2)), hourly)))
    assert summed.samples.values.tolist() == [[240, 1920]] * 6
    assert "rows by hour" in summed.notes[0].text
    assert paper_days(Study((table(steady("ab", 3)), hourly))).samples.values.tolist() == [[10, 80]] * 6


def test_pooling_groups_from_separate_years_is_pointed_out():
    days = paper_days(Study((table(steady("ab", 4) + steady("cd", 4, start=900)),)))
    assert "a path of its own" in days.notes[0].text


@pytest.mark.parametrize(
    ("rows", "min_days", "message"),
    [
        (steady("ab", 3), 4, "Lower --min-days"),
        (steady("a", 3), None, "two people"),
        ([("a", 0, 0, 80), ("b", 0, 0, 80)], None, "found 0"),
    ],
)
def test_too_little_data_is_explained(rows, min_days, message):
    with pytest.raises(InputError, match=message):
        paper_days(Study((table(rows),)), min_days)


def test_a_missing_column_is_explained():
    with pytest.raises(InputError, match="columns found are steps"):
        paper_days(Study((Table(table(steady("ab", 3)).frame.drop("calories"), DAY),)))
