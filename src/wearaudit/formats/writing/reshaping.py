"""Back to the shape of a long table, with a row for each variable, or a wide one, with a column for each time."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import polars as pl

from wearaudit.data.account import SourceTable
from wearaudit.data.study import DAY, HOUR
from wearaudit.formats.exports import long, wide
from wearaudit.formats.sheets.sheet import Sheet, SheetSource
from wearaudit.formats.tables.times import SLOT
from wearaudit.formats.writing.cells import in_columns
from wearaudit.formats.writing.files import Cells, Field

Filled = tuple[SourceTable, pl.DataFrame]  # a table of the source, and the release's rows that go into it


def is_long(table: SourceTable) -> bool:
    return (
        table.shape == "reshaped"
        and not is_wide(table)
        and long.find_columns(table.source_header) is not None
    )


def is_wide(table: SourceTable) -> bool:
    return table.shape == "reshaped" and _wide_layout(table.source_header) is not None


def can_be_wide(table: SourceTable, *, dated: bool) -> bool:
    """Whether this is the part of a wide table that was spread over columns, and those need no date that is gone."""
    layout = _wide_layout(table.source_header) if table.shape == "reshaped" else None
    if layout is None or len(table.columns) <= len(layout.families):
        return False
    return table.columns[-len(layout.families) - 1].header == layout.name and (dated or layout.name == "day")


def to_long(filled: Sequence[Filled], *, dated: bool, text: bool) -> tuple[list[Cells], list[Field]]:
    """The file's columns, and a field for each of its variables."""
    header = filled[0][0].source_header
    variable, value, unit = long.find_columns(header) or (0, 0, None)
    fields = {header[variable]: Field(header[variable], "variable", "string")}
    variables, frames = [], []
    for table, rows in filled:
        cells = in_columns(table, rows, dated=dated, text=text)
        shared = [
            (field, values) for field, values in cells if field.header in header or field.role == "time"
        ]
        fields |= {field.header: field for field, _ in shared}
        frame = pl.DataFrame({field.header: values for field, values in shared})
        frame = frame.with_columns(rows["person"].alias(" person"), rows["time"].alias(" time"))
        for field, values in cells:
            if field.header not in frame.columns:
                variables.append(field)
                column = next(column for column in table.columns if column.header == field.header)
                label = field.header.removesuffix(f" ({column.stated.unit})")
                added: dict[str, pl.Expr | pl.Series] = {
                    header[variable]: pl.lit(label),
                    header[value]: _as_text(field, values),
                }
                if unit is not None:
                    fields[header[unit]] = Field(header[unit], "unit", "string")
                    added[header[unit]] = pl.lit(column.stated.unit or None, dtype=pl.String)
                frames.append(frame.with_columns(**added).drop_nulls(header[value]))
    if not frames:
        return [], []
    whole = pl.concat(frames, how="diagonal_relaxed").sort(" person", " time", maintain_order=True)
    numeric = all(field.type in ("integer", "number") for field in variables)
    fields[header[value]] = Field(header[value], "value", "number" if numeric else "string")
    if numeric and not text:
        whole = whole.with_columns(whole[header[value]].cast(pl.Float64))
    order = sorted(fields, key=lambda name: header.index(name) if name in header else len(header))
    return [(fields[name], whole[name]) for name in order], variables


def to_wide(table: SourceTable, rows: pl.DataFrame, whole_days: Filled | None, *, text: bool) -> list[Cells]:
    """`whole_days` is what a table with a column for each slot of the day says of the day as a whole."""
    layout = _wide_layout(table.source_header)
    assert layout is not None
    count = len(layout.families)
    spread = [c for c in table.columns[-count:] if c.name in rows.columns]
    families = {
        c.name: family for c, family in zip(table.columns[-count:], layout.families.values(), strict=True)
    }
    fixed = replace(table, columns=table.columns[: -count - 1])
    if layout.step is None:
        rows = rows.with_columns(pl.lit(0).alias(" period"))
        (_, slots), *_ = in_columns(
            replace(table, columns=table.columns[-count - 1 : -count]), rows, dated=True, text=True
        )
    else:
        period = "1h" if int(layout.keys[-1]) < HOUR and table.step != DAY else "1d"
        rows = rows.with_columns(pl.col("time").dt.truncate(period).alias(" period"))
        slots = (rows["time"] - rows[" period"]).dt.total_seconds()
    rows = rows.with_columns(slots.cast(pl.String).alias(SLOT))
    keys = (
        rows.sort("time")[SLOT].unique(maintain_order=True).to_list() if layout.step is None else layout.keys
    )

    lines = rows.group_by("person", " period", maintain_order=True).first()
    if layout.step is not None:
        lines = lines.with_columns(time=pl.col(" period"))
    if whole_days and layout.step is not None:
        fixed, days = whole_days
        lines = lines.select("person", "time", " period").join(
            days, on=["person", "time"], how="full", coalesce=True
        )
        lines = lines.with_columns(pl.col("time").alias(" period")).sort("person", "time")
    header = table.source_header
    placed = [(_place_of(c[0], header), c) for c in in_columns(fixed, lines, dated=True, text=text)]
    for field, values in in_columns(replace(table, columns=tuple(spread)), rows, dated=True, text=text):
        cells = rows.select("person", " period", SLOT, values.alias(" value"))
        pivoted = cells.pivot(SLOT, on_columns=keys, index=["person", " period"], values=" value")
        pivoted = lines.select("person", " period").join(
            pivoted, on=["person", " period"], how="left", maintain_order="left"
        )
        family = families[field.name]
        for key in keys:
            place = family[key] if layout.step else min(family.values())
            name = header[place] if layout.step else _with_key(header, family, key)
            placed.append((place, (replace(field, header=name), pivoted[key])))
    return [cells for _, cells in sorted(placed, key=lambda pair: pair[0])]


@lru_cache(maxsize=64)
def _wide_layout(header: tuple[str, ...]) -> wide.WideLayout | None:
    return wide.find_layout(Sheet(SheetSource(None), header, pl.DataFrame()))


def _as_text(field: Field, values: pl.Series) -> pl.Series:
    if field.type == "boolean":
        return values.replace_strict([True, False], field.flags, return_dtype=pl.String)
    return values.cast(pl.String)


def _place_of(field: Field, header: tuple[str, ...]) -> int:
    return header.index(field.header) if field.header in header else len(header)


def _with_key(header: tuple[str, ...], family: dict[str, int], key: str) -> str:
    """A header like those of the family, for another date or day."""
    old, place = next(iter(family.items()))
    start = header[place].lower().index(old)
    return header[place][:start] + key + header[place][start + len(old) :]
