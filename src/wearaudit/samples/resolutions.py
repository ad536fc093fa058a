"""A study's tables at no finer a resolution than was asked for."""

from dataclasses import replace

import polars as pl

from wearaudit.data.study import DAY, HOUR, MINUTE, Study, Table
from wearaudit.samples.columns import is_additive

RESOLUTIONS = {"day": DAY, "hour": HOUR, "minute": MINUTE}


def at_resolution(study: Study, step: int) -> Study:
    """Without the tables finer than `step`. A number that only they have at that step is summed or averaged to it."""
    finer = [table for table in study.tables if table.step < step]
    if not finer:
        return study
    frame = next((table.frame for table in study.tables if table.step == step), None)
    for table in finer:
        held = [] if frame is None else frame.columns
        numbers = [
            name for name in table.measures if name not in held and table.frame.schema[name] != pl.String
        ]
        if numbers:
            period = pl.col("time").dt.truncate(f"{step}s")
            pooled = table.frame.group_by("person", period).agg(map(_pooled, numbers))
            keys = ["person", "time"]
            frame = pooled if frame is None else frame.join(pooled, on=keys, how="full", coalesce=True)
    coarser = [table for table in study.tables if table.step > step]
    at_step = [] if frame is None else [Table(frame.sort("person", "time"), step)]
    return replace(study, tables=(*coarser, *at_step))


def _pooled(name: str) -> pl.Expr:
    values = pl.col(name)
    return pl.when(values.count() > 0).then(values.sum() if is_additive(name) else values.mean())
