"""The rows of one export to sheets: one for each step, and one of attributes."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from wearaudit.formats import clock
from wearaudit.formats.described import periods
from wearaudit.formats.described.description import Vendor
from wearaudit.formats.described.owners import JOINER, PERSON, RECORDING
from wearaudit.formats.described.periods import PERIOD
from wearaudit.formats.described.rows import END, START, TIME, VendorRows, in_utc
from wearaudit.formats.found import FoundData
from wearaudit.formats.sheets.sheet import Sheet, SheetSource
from wearaudit.formats.tables import known

# The place of a layout among its vendor's, and the name that goes before its other columns.
TableKind = tuple[int, str]


def to_sheets(
    vendor: Vendor, kinds: dict[TableKind, list[VendorRows]], source: SheetSource, found: FoundData
) -> list[Sheet]:
    """`source` names the export, and its `place` says whose the rows without a person are."""
    everything = [rows for some in kinds.values() for rows in some]
    if not everything:
        return []
    offsets = pl.concat([rows.offsets for rows in everything], how="diagonal")
    by_step: dict[int, list[pl.DataFrame]] = defaultdict(list)
    for (place, _), some in sorted(kinds.items()):
        frames = [rows.frame for rows in some if rows.frame is not None and rows.frame.height]
        if not frames:
            continue
        frame = _on_the_clock(pl.concat(frames, how="diagonal_relaxed"), offsets, vendor, source, found)
        combine = {name: how for rows in some for name, how in rows.combine.items()}
        step, frame = periods.to_periods(frame, vendor.layouts[place], combine, str(source.place), found.log)
        by_step[step].append(frame)
    header = next((rows.person_header for rows in everything if rows.person_header), ())
    sheets: list[Sheet] = []
    for step, frames in by_step.items():
        frame = pl.concat(frames, how="diagonal_relaxed")
        keys = [*periods.owner_columns(frame), PERIOD]
        frame = periods.first_filled(frame, keys) if len(frames) > 1 else frame
        sheets += _by_owner(frame.sort(keys), header, source, step)
    traits = pl.concat([rows.traits for rows in everything], how="diagonal_relaxed")
    if sheets and traits.height:
        owners = periods.owner_columns(traits)
        latest = pl.all().drop_nulls().last()
        sheets += _by_owner(
            traits.group_by(owners).agg(latest) if owners else traits.select(latest), header, source
        )
    return sheets


def _on_the_clock(
    frame: pl.DataFrame, offsets: pl.DataFrame, vendor: Vendor, source: SheetSource, found: FoundData
) -> pl.DataFrame:
    """The rows with the local times that they lack, by the offsets that the owner's other rows state."""
    lacking = [
        moment
        for moment in (TIME, START, END)
        if moment in frame.columns and (frame[moment].is_null() & frame[in_utc(moment)].is_not_null()).any()
    ]
    if not lacking:
        return frame
    parts = []
    for part in frame.partition_by(PERSON) if PERSON in frame.columns else [frame]:
        stated = offsets
        if PERSON in offsets.columns and PERSON in part.columns:
            stated = offsets.filter(pl.col(PERSON).eq_missing(part[PERSON][0]))
        marks = stated.select(TIME, "offset").cast(pl.Int64).rows() if stated.height else []
        wearer = clock.choose(
            clock.stated(marks), found.hints.zone, vendor.name, str(source.place), found.log
        )
        for moment in lacking:
            whole = part[in_utc(moment)].fill_null(0).to_numpy().astype(np.int64)
            local = part[in_utc(moment)] + pl.Series(wearer.local(whole) - whole)
            part = part.with_columns(part[moment].fill_null(local))
        parts.append(part)
    return pl.concat(parts)


def _by_owner(
    frame: pl.DataFrame, header: tuple[str, ...], source: SheetSource, step: int | None = None
) -> Iterator[Sheet]:
    """A sheet of the rows that name their person, and one for each place that the others belong to."""
    measures = [name for name in frame.columns if not name.startswith(" ") and frame[name].count()]
    if not measures:
        return
    frame = frame.filter(pl.any_horizontal(pl.col(measures).is_not_null()))
    values = [pl.from_epoch(PERIOD).cast(pl.Datetime("us")).alias("time")] if step else []
    values += map(pl.col, measures)
    if PERSON in frame.columns:
        named = frame.filter(pl.col(PERSON).is_not_null())
        frame = frame.filter(pl.col(PERSON).is_null())
        if named.height:
            parts = (
                named[PERSON].str.splitn(JOINER, len(header)).struct.unnest()
                if header[1:]
                else [named[PERSON]]
            )
            columns = dict(zip(header, parts, strict=True)) | named.select(values).to_dict()
            yield known.to_sheet(SheetSource(source.path), columns, step)
    for part in frame.partition_by(RECORDING) if RECORDING in frame.columns else [frame]:
        if part.height:
            assert source.place is not None
            recording = part[RECORDING][0] if RECORDING in part.columns else None
            whose = replace(source, place=source.place / recording) if recording else source
            yield known.to_sheet(whose, part.select(values).to_dict(), step)
