"""Joins and stacks the parts of a study into one table for each resolution."""

from collections import defaultdict
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from wearaudit.data.arrays import Ints, ranges
from wearaudit.data.study import Table
from wearaudit.formats import names
from wearaudit.formats.notes import Log
from wearaudit.formats.tables import labels, resolution
from wearaudit.formats.tables.part import Part


def to_tables(parts: list[Part], log: Log) -> tuple[Table, ...]:
    """One table for each step, the coarsest first. The parts share their `ids`, and are used up."""
    ids = pl.Series("person", parts[0].ids, dtype=pl.String)
    frames = _by_step(parts, log)
    parts.clear()
    tables = []
    for step in sorted(frames, reverse=True):
        frame = pl.concat(_side_by_side(frames.pop(step), step), how="diagonal")
        measures = sorted((name for name in frame.columns[2:] if frame[name].count()), key=names.order)
        if measures:
            frame = frame.select("person", "time", *measures)
            frame = _one_row_each(frame, step, log)
            time = frame["time"].cast(pl.Datetime("us"))
            tables.append(Table(frame.with_columns(ids.gather(frame["person"]), time), step))
    return tuple(tables)


def _by_step(parts: list[Part], log: Log) -> dict[int, list[pl.DataFrame]]:
    frames = defaultdict(list)
    for part in _with_one_spelling_of_labels(_align(parts, log), log):
        for step, frame in resolution.by_step(part, log):
            frames[step].append(frame)
    return frames


def _side_by_side(frames: list[pl.DataFrame], step: int) -> list[pl.DataFrame]:
    """One frame, if each has its own measures and no row twice. A long table's variables mostly do."""
    measures = [name for frame in frames for name in frame.columns[2:]]
    if len(frames) == 1 or len(set(measures)) < len(measures):
        return frames
    rows = [(frame["person"].to_numpy(), frame["time"].to_numpy()) for frame in frames]
    if not all(resolution.in_order(person, time) for person, time in rows):
        return frames
    if all(frame[:, :2].equals(frames[0][:, :2]) for frame in frames[1:]):
        return [frames[0].hstack([column for frame in frames[1:] for column in frame[:, 2:]])]
    keys = [resolution.sort_keys(person, time, step) for person, time in rows]
    # Asked for the first rows too, NumPy sorts by merging the runs that are in order already.
    merged, _, ranks = np.unique(np.concatenate(keys), return_index=True, return_inverse=True)
    all_places = np.split(ranks, np.cumsum([frame.height for frame in frames[:-1]]))
    people, times = np.empty(len(merged), np.uint32), np.empty(len(merged), np.int64)
    columns = []
    for frame, (person, time), places in zip(frames, rows, all_places, strict=True):
        people[places], times[places] = person, time
        row = np.full(len(merged), frame.height)
        row[places] = np.arange(frame.height)
        columns += [_taken(column.extend_constant(None, 1), row) for column in frame[:, 2:]]
    return [pl.DataFrame({"person": people, "time": times}).hstack(columns)]


def _align(parts: list[Part], log: Log) -> list[Part]:
    """Give each measure one spelling and one type in all parts."""
    spelling: dict[str, str] = {}
    kinds = defaultdict(set)
    for part in parts:
        for column in part.values:
            folded = names.fold(column.name)
            spelling[folded] = max(column.name, spelling.get(folded, ""))
            if column.count():
                kinds[folded].add(column.dtype)
    empty = [name for folded, name in spelling.items() if folded not in kinds]
    log.add("left out", "Columns with no values: {columns}.", n=len(empty), columns=empty)
    mixed = [spelling[folded] for folded, found in kinds.items() if len(found) > 1]
    text = "Columns with numbers in one table and labels in another are read as categories: {columns}."
    log.add("chosen", text, n=len(mixed), columns=mixed)
    aligned = []
    for part in parts:
        columns = [
            column.alias(spelling[names.fold(column.name)]) for column in part.values if column.count()
        ]
        columns = [
            c.cast(pl.String).str.strip_suffix(".0") if c.name in mixed and c.dtype != pl.String else c
            for c in columns
        ]
        if columns:
            aligned.append(replace(part, values=pl.DataFrame(columns)))
    return aligned


def _with_one_spelling_of_labels(parts: list[Part], log: Log) -> list[Part]:
    categories = defaultdict(list)
    for part in parts:
        for column in part.values:
            if column.dtype == pl.String:
                categories[column.name].append(column)
    for name, columns in categories.items():
        if respelled := labels.respellings(columns, log):
            respell = partial(pl.Series.replace, old=respelled)
            parts = [part.changed(names.fold(name), respell) for part in parts]
    return parts


def _sort_people(frame: pl.DataFrame) -> pl.DataFrame:
    """Sort rows that are already together and in order for each person, by moving whole people."""
    if frame["person"].is_sorted():
        return frame
    person = frame["person"].to_numpy()
    starts = np.append(0, np.flatnonzero(person[1:] != person[:-1]) + 1)
    lengths = np.diff(starts, append=len(person))
    by_id = np.argsort(person[starts])
    return _reordered(frame, ranges(starts[by_id], lengths[by_id]))


def _reordered(frame: pl.DataFrame, order: Ints) -> pl.DataFrame:
    """It empties `frame` column by column, so that the table is never held twice."""
    return pl.DataFrame([_taken(frame.drop_in_place(name), order) for name in frame.columns])


def _taken(column: pl.Series, rows: Ints) -> pl.Series:
    """Numbers go by way of NumPy, whose memory comes in larger pages and so is filled sooner."""
    if column.dtype == pl.String:
        return column.rechunk().gather(rows)
    return pl.Series(column.name, column.to_numpy().take(rows), nan_to_null=column.has_nulls())


def _one_row_each(frame: pl.DataFrame, step: int, log: Log) -> pl.DataFrame:
    """Sort, and merge the rows of each person and time. `frame` is used up.

    Where they disagree, the row with the highest totals wins, since the usual cause is an export made
    before the day was over. Other rows only fill its gaps.
    """
    person, time = frame["person"].to_numpy(), frame["time"].to_numpy()
    if resolution.in_order(person, time):
        del person, time
        return _sort_people(frame)
    keys = resolution.sort_keys(person, time, step)
    order = np.argsort(keys, kind="stable")
    keys.sort(kind="stable")
    first = np.append(True, keys[1:] != keys[:-1])
    frame = _reordered(frame, order)
    if first.all():
        return frame

    measures = frame.columns[2:]
    group = np.cumsum(first) - 1
    merged = frame.select("person", "time").filter(first)
    repeated, disputed = np.zeros((2, merged.height), dtype=bool)
    disputed_in = []
    for name in measures:
        rows = frame[name].is_not_null().arg_true()
        values, groups = frame[name].gather(rows), group[rows.to_numpy()]
        again = groups[1:] == groups[:-1]
        differs = again & (values[1:] != values[:-1]).to_numpy()
        repeated[groups[1:][again]] = True
        disputed[groups[1:][differs]] = True
        if differs.any():
            disputed_in.append(name)
        place = np.full(merged.height, len(values))
        place[groups] = np.arange(len(values))
        merged = merged.with_columns(values.extend_constant(None, 1).gather(place))
    log.add("repaired", resolution.REPEATS, n=int(np.sum(repeated & ~disputed)))
    if not disputed_in:
        return merged

    text = (
        "{n} record(s) given twice with different values; the one with the higher totals is kept ({columns})."
    )
    log.add("repaired", text, n=int(disputed.sum()), columns=disputed_in)
    ranking = sorted(measures, key=lambda name: not names.is_total(name))
    winners = (
        frame.filter(disputed[group])
        .sort(ranking, descending=True, nulls_last=True)
        .group_by("person", "time")
        .agg(pl.col(name).drop_nulls().first() for name in measures)
    )
    return pl.concat([merged.filter(~disputed), winners]).sort("person", "time")
