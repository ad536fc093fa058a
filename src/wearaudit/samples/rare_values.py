"""Values in a release that only a few real people hold, or come near."""

from collections.abc import Iterator

import polars as pl

from wearaudit.data.protection import RareValues
from wearaudit.data.release import FEWEST_HOLDERS
from wearaudit.data.study import Study


def rare_values(release: Study, original: Study, *, synthetic: bool) -> tuple[RareValues, ...]:
    """The columns that show a rare category or, in a `synthetic` release, go beyond the fifth most extreme person."""
    real = dict(_frames(original))
    found = []
    for step, frame in _frames(release):
        for name in frame.columns:
            if (
                name in ("person", "time")
                or step not in real
                or real[step].schema.get(name) != frame[name].dtype
            ):
                continue
            held, released = real[step].select("person", value=name).drop_nulls(), frame[name].drop_nulls()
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
    low, high = sorted((people["low"].sort()[FEWEST_HOLDERS - 1], people["high"].sort()[-FEWEST_HOLDERS]))
    return not released.is_between(low - 1e-9 * abs(low), high + 1e-9 * abs(high)).all()
