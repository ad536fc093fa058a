"""Values in a release that only a few real people hold, or come near."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from wearaudit.data.outline import outline
from wearaudit.data.protection import RareValues
from wearaudit.data.release import FEWEST_HOLDERS
from wearaudit.data.study import DAY, Study
from wearaudit.samples.days import table_tracks
from wearaudit.samples.panels import panel_study, study_panel

_ROUNDING = 1e-9  # the relative change that writing a number and reading it back may make


def real_values(original: Study) -> Study:
    """Each person's categories and extremes. A day that only a finer table has is a real day too."""
    if finer := [table for table in original.tables if table.step < DAY]:
        days = table_tracks(original)[0][0]
        daily = panel_study(replace(study_panel(original, days), finer=()), days.ids)
        original = replace(original, tables=(*daily.tables, *finer))
    return outline(original)


def rare_values(release: Study, held_by_people: Study, *, synthetic: bool) -> tuple[RareValues, ...]:
    """The columns that show a rare category or, in a `synthetic` release, go beyond the fifth most extreme person.

    `held_by_people` are the original's `real_values`.
    """
    real = dict(_frames(held_by_people))
    found = []
    for step, frame in _frames(release):
        if step not in real:
            continue
        for name in frame.columns:
            if name in ("person", "time") or real[step].schema.get(name) != frame[name].dtype:
                continue
            held = real[step].select("person", value=name).drop_nulls()
            released = frame[name].drop_nulls()
            if released.dtype == pl.String:
                rare = held.unique().group_by("value").len().filter(pl.col("len") < FEWEST_HOLDERS)
                if released.is_in(rare["value"].implode()).any():
                    found.append(RareValues(name, "category"))
            elif synthetic and _goes_beyond(released, held):
                found.append(RareValues(name, "extreme"))
    return tuple(dict.fromkeys(found))


def _frames(study: Study) -> Iterator[tuple[int | None, pl.DataFrame]]:
    yield from ((table.step, table.frame) for table in study.tables)
    if study.attributes is not None:
        yield None, study.attributes


def _goes_beyond(released: pl.Series, held: pl.DataFrame) -> bool:
    people = held.group_by("person").agg(low=pl.col("value").min(), high=pl.col("value").max())
    if people.height < FEWEST_HOLDERS:
        return len(released) > 0
    fifth_lowest = people["low"].sort()[FEWEST_HOLDERS - 1]
    fifth_highest = people["high"].sort()[-FEWEST_HOLDERS]
    low, high = sorted((fifth_lowest, fifth_highest))  # in a small study they can cross
    return not released.is_between(low - _ROUNDING * abs(low), high + _ROUNDING * abs(high)).all()
