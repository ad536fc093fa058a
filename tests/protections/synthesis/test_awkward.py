"""Any table gives a release that keeps the rules for rare values, and none gives an error."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wearaudit import InputError
from wearaudit.data.panel import Column, FinerTable
from wearaudit.protections.redraw import Redraw

KINDS = {
    "empty": lambda rng, person, day: np.full(len(day), np.nan),
    "constant": lambda rng, person, day: np.full(len(day), 7.0),
    "normal": lambda rng, person, day: rng.normal(size=len(day)).round(3),
    "levels apart": lambda rng, person, day: 10.0 * person + rng.integers(0, 2, len(day)),
    "skewed": lambda rng, person, day: np.exp(rng.normal(3, 4, len(day))).round(),
    "huge": lambda rng, person, day: rng.normal(1e15, 1e12, len(day)).round(),
    "mostly zero": lambda rng, person, day: rng.poisson(0.1, len(day)) * 5.0,
    "flag": lambda rng, person, day: rng.integers(0, 2, len(day)),
    "category": lambda rng, person, day: rng.choice(list("abcdefgh"), len(day), p=0.5 ** np.r_[1:8, 7]),
    "personal": lambda rng, person, day: rng.integers(50, 99, person.max() + 1)[person],
    "group": lambda rng, person, day: rng.choice(list("xyz"), person.max() + 1)[person],
    "phase": lambda rng, person, day: np.where(day > rng.choice(day, person.max() + 1)[person], "on", "off"),
    "weekend": lambda rng, person, day: ((day + 3) % 7 >= 5).astype(int),
    "date": lambda rng, person, day: day,
}


def awkward_frame(rng, people, most_days, kinds):
    counts = rng.integers(1, most_days + 1, people) if rng.random() < 0.6 else np.full(people, most_days)
    person = np.arange(people).repeat(counts)
    gaps = rng.choice([[1], [1, 1, 1, 2, 30], [7], [80, 95, 101]][rng.integers(4)], len(person))
    starts = 19_000 + rng.integers(0, rng.choice([1, 400]), people)
    day = pd.Series(gaps).groupby(person).cumsum().to_numpy() + starts[person]
    frame = pd.DataFrame({"person": person, "day": day})
    for n, kind in enumerate(kinds):
        missing = rng.random(len(day)) < rng.choice([0, 0, 0.3, 0.95])
        missing |= (rng.random(people) < rng.choice([0, 0, 0.5]))[person]
        column = pd.Series(KINDS[kind](rng, person, day)).mask(missing)
        frame[f"{kind} {n}"] = column if column.count() else np.nan
    return frame


def assert_nothing_rare(before, after, person):
    """The slow and obvious version of the rules for rare values."""
    for name in before:
        released = after[name].dropna()
        if not len(released):
            continue
        if pd.api.types.is_numeric_dtype(before[name]):
            by_person = before[name].groupby(person)
            assert released.max() <= by_person.max().dropna().sort_values().iloc[-5], name
            assert released.min() >= by_person.min().dropna().sort_values().iloc[4], name
        else:
            assert (person.groupby(before[name]).nunique()[released.unique()] >= 5).all(), name


@settings(max_examples=80, deadline=None, derandomize=True)
@given(
    st.integers(0, 10**6),
    st.sampled_from([5, 6, 9, 14, 40]),
    st.sampled_from([1, 2, 9, 30]),
    st.lists(st.sampled_from(list(KINDS)), min_size=1, max_size=6),
    st.sampled_from([0, 1]),
)
def test_any_table(kit, seed, people, most_days, kinds, shrink):
    rng = np.random.default_rng(seed)
    frame = awkward_frame(rng, people, most_days, kinds)
    attributes = [name for name in frame.columns[3:] if rng.random() < 0.3]
    panel = kit.panel(frame, attributes, dated=bool(rng.integers(2)))
    release = Redraw(shrink=shrink).apply(panel, rng)
    assert release.counts.min() > 0
    assert (np.diff(release.day)[np.diff(release.record) == 0] > 0).all()
    before = kit.frame(panel)
    assert_nothing_rare(before.drop(columns=["person", "day"]), kit.frame(release), before["person"])


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.integers(0, 10**6),
    st.sampled_from([5, 12]),
    st.sampled_from([1, 6]),
    st.lists(st.sampled_from(list(KINDS)), min_size=1, max_size=3),
    st.sampled_from([900, 3_600, 21_600]),
    st.sampled_from([0.02, 0.6, 1]),
)
def test_any_finer_table(kit, seed, people, most_days, kinds, step, filled):
    rng = np.random.default_rng(seed)
    panel = kit.panel(awkward_frame(rng, people, most_days, ["normal"]))
    cells = rng.random((len(panel.day), 86_400 // step)) < filled
    cells[:, 0] = True
    row, slot = np.nonzero(cells)
    rows = pd.DataFrame({"person": panel.record[row], "day": panel.day[row]})
    for n, kind in enumerate(kinds):
        column = pd.Series(KINDS[kind](rng, panel.record[row], panel.day[row]))
        rows[f"{kind} {n}"] = column.mask(rng.random(len(row)) < rng.choice([0, 0.3]))
    finer = kit.panel(rows)
    numbers = [column for column in finer.columns if not column.levels]
    sums = rows[[column.name for column in numbers]].groupby(row).sum(min_count=1).to_numpy(float)
    panel = replace(
        panel,
        values=np.hstack([panel.values, sums]),
        columns=(*panel.columns, *(replace(column, from_finer=True, binary=False) for column in numbers)),
        finer=(FinerTable(step, row, slot * step, finer.values, finer.columns),),
    )
    release = Redraw().apply(panel, rng)
    assert release.columns == panel.columns
    for table in release.finer:
        assert len(np.unique(table.row * 86_400 + table.second)) == len(table.row)
        after = kit.frame(
            replace(finer, record=release.record[table.row], day=table.row, values=table.values)
        )
        assert_nothing_rare(rows.drop(columns=["person", "day"]), after, rows["person"])


def test_a_panel_with_no_columns_keeps_its_attributes(kit):
    frame = kit.days(20, 3).assign(age=lambda rows: 20 + rows["person"])
    assert kit.redraw(frame, ["age"])[0]["age"].between(24, 35).all()


def test_an_infinite_value_is_missing(kit, rng):
    panel = kit.panel(kit.days(12, 9).assign(load=rng.normal(size=108)))
    panel.values[::9] = np.inf
    release = Redraw().apply(replace(panel, columns=(Column("load", (), 3, signed=True),)), rng)
    assert not np.isinf(release.values).any()


def test_four_people_are_refused(kit):
    with pytest.raises(InputError, match="at least 5 people"):
        kit.redraw(kit.days(4, 9).assign(steps=1))
