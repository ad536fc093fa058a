"""A study's tables in the plain layout: one for each resolution, and one of people, under the study's names."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import polars as pl

from wearaudit.data.study import DAY, HOUR, Table
from wearaudit.formats import names
from wearaudit.formats.sheets.frames import without_nan
from wearaudit.formats.writing.files import Cells, Field, File, Role

DATE, CLOCK = "%Y-%m-%d", "%H:%M:%S"
PERSON = Field("person", "person", "string")
_LARGEST_EXACT = 2**53

Laid = tuple[File, pl.DataFrame]  # the file's path has no suffix yet


def plain_stem(step: int | None) -> str:
    """The name of a table of this resolution, or of people."""
    if step is None:
        return "people"
    return {DAY: "daily", HOUR: "hourly"}.get(step) or "by_" + Table(pl.DataFrame(), step).resolution.replace(
        " ", "_"
    )


def plain_table(table: Table, *, dated: bool) -> Laid:
    frame = table.frame
    keys = [(PERSON, frame["person"]), *time_columns(frame["time"], table.step, dated=dated)]
    columns = [*keys, *_values(frame, table.measures, "measure", [field.header for field, _ in keys])]
    return assemble(File(plain_stem(table.step), "table", (), table.step), columns)


def plain_people(attributes: pl.DataFrame) -> Laid:
    frame = attributes.sort("person")
    columns = [(PERSON, frame["person"]), *_values(frame, frame.columns[1:], "attribute", ["person"])]
    return assemble(File(plain_stem(None), "people", ()), columns)


def time_columns(time: pl.Series, step: int, *, dated: bool) -> list[Cells]:
    if dated and step == DAY:
        return [(Field("date", "time", "date", pattern=DATE), time.dt.date())]
    if dated:
        return [(Field("time", "time", "datetime", pattern=f"{DATE} {CLOCK}"), time)]
    day = (Field("day", "time", "integer", meaning="The day's number"), time.dt.epoch("d").cast(pl.Int64))
    clock = (Field("time_of_day", "time", "time", pattern=CLOCK), time.dt.time())
    return [day] if step == DAY else [day, clock]


def is_whole(numbers: pl.Series) -> bool:
    return bool(((numbers == numbers.round()) & (numbers.abs() < _LARGEST_EXACT)).all())


def typed(header: str, role: Role, values: pl.Series) -> Cells:
    """A column in the plainest type that holds its values."""
    if values.dtype == pl.String:
        return Field(header, role, "string", values.name), values
    values = without_nan(values)
    if is_whole(values):
        return Field(header, role, "integer", values.name), values.cast(pl.Int64)
    return Field(header, role, "number", values.name), values


def assemble(file: File, columns: list[Cells]) -> Laid:
    frame = pl.DataFrame([values.alias(str(place)) for place, (_, values) in enumerate(columns)])
    return replace(file, fields=tuple(field for field, _ in columns)), frame


def _values(frame: pl.DataFrame, wanted: list[str], role: Role, taken: Collection[str]) -> Iterator[Cells]:
    for name in wanted:
        header = f"{name}_value" if names.fold(name) in taken else name
        yield typed(header, role, frame[name])
