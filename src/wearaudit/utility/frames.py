"""A study's tables as an analyst would load them: by day, by hour and by person."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from wearaudit.data.study import DAY, HOUR, Study, Table
from wearaudit.samples.columns import is_additive
from wearaudit.samples.panels import DAY_NUMBERS

# Beyond this many values a random sample of people is checked, which bounds time and memory. A sample so large
# has standard errors near or under the least that the checks allow for.
MOST_VALUES = 4_000_000
FEWEST_SAMPLED = 500  # people


@dataclass(frozen=True)
class Frames:
    """`days` and `hours` begin with `person`, a place in `ids`, and `time`, in days or hours since 1970.

    Both are sorted by those two. `attributes` has `person` and a row for each id.
    """

    ids: list[str]
    days: pl.DataFrame
    hours: pl.DataFrame
    attributes: pl.DataFrame
    sampled: bool = False

    @property
    def dated(self) -> bool:
        return bool((self.days["time"] > DAY_NUMBERS).any())

    def joined(self) -> pl.DataFrame:
        """The days, with each person's attributes beside them."""
        attributes = self.attributes.drop(self.days.columns[2:], strict=False)
        return self.days.join(attributes, on="person", how="left", maintain_order="left")


def frames_of(study: Study, seed: int) -> Frames:
    everyone = Study(study.tables).people
    ids = _sample(everyone, study.tables, seed)
    places = pl.DataFrame({"person": ids, "time": range(len(ids))}, {"person": pl.String, "time": pl.Int64})
    tables = [Table(_numbered(table.frame, places), table.step) for table in study.tables]
    attributes = places.select(person="time")
    if study.attributes is not None:
        known = _numbered(study.attributes, places)
        attributes = attributes.join(known, on="person", how="left", maintain_order="left")
    by_hour = [Table(t.frame.select(pl.exclude(pl.String)), t.step) for t in tables if t.step <= HOUR]
    return Frames(
        ids, _by_period(tables, DAY), _by_period(by_hour, HOUR), attributes, len(ids) < len(everyone)
    )


def shaped_like(frames: Frames, model: Frames) -> Frames:
    """With the model's columns in the model's places, empty where they are absent.

    A column that changes within people on one side can be constant, and so an attribute, on the other.
    """
    days = frames.joined()
    as_attributes = [name for name in model.attributes.columns[1:] if name in frames.days.columns]
    moved = frames.days.group_by("person").agg(pl.col(name).drop_nulls().first() for name in as_attributes)
    moved = moved.drop(frames.attributes.columns[1:], strict=False)
    attributes = frames.attributes.join(moved, on="person", how="left", maintain_order="left")

    def shaped(frame: pl.DataFrame, like: pl.DataFrame) -> pl.DataFrame:
        absent = [pl.lit(None, kind).alias(name) for name, kind in like.schema.items() if name not in frame]
        return frame.with_columns(absent).select(like.columns)

    return Frames(
        frames.ids,
        shaped(days, model.days),
        shaped(frames.hours, model.hours),
        shaped(attributes, model.attributes),
        frames.sampled,
    )


def _sample(ids: list[str], tables: tuple[Table, ...], seed: int) -> list[str]:
    values = sum(t.frame.height * len(t.measures) * min(t.step / HOUR, 1) for t in tables)
    wanted = max(int(len(ids) * MOST_VALUES / max(values, 1)), FEWEST_SAMPLED)
    if wanted >= len(ids):
        return ids
    return [ids[place] for place in np.sort(np.random.default_rng(seed).choice(len(ids), wanted, False))]


def _numbered(frame: pl.DataFrame, places: pl.DataFrame) -> pl.DataFrame:
    place = pl.col("person").replace_strict(
        places["person"], places["time"], default=None, return_dtype=pl.Int64
    )
    return frame.with_columns(place).drop_nulls("person")


def _by_period(tables: list[Table], seconds: int) -> pl.DataFrame:
    """Each measure from the coarsest table that has any of it."""
    keys = ["person", "time"]
    merged = pl.DataFrame(schema=dict.fromkeys(keys, pl.Int64))
    for table in tables:
        new = [name for name in table.measures if name not in merged and table.frame[name].count()]
        if not new:
            continue
        frame = table.frame.select("person", pl.col("time").dt.epoch("s") // seconds, *new)
        if table.step < seconds:
            frame = frame.group_by(keys).agg(_summary(table.frame[name]) for name in new)
        merged = merged.join(frame, on=keys, how="full", coalesce=True) if merged.width > 2 else frame
    return merged.sort(keys)


def _summary(column: pl.Series) -> pl.Expr:
    values = pl.col(column.name)
    if column.dtype == pl.String:
        return values.drop_nulls().mode().min()
    if is_additive(column.name):
        return pl.when(values.count() > 0).then(values.sum())
    return values.mean()
