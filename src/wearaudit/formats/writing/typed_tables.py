"""A written table as a data frame, under its own headers."""

from pathlib import Path

import polars as pl

from wearaudit.data.spreadsheets import unescape
from wearaudit.formats.sheets import general
from wearaudit.formats.storage.entries import TEXT_TABLES, FileEntry
from wearaudit.formats.writing.files import Dialect, Field, File
from wearaudit.formats.writing.table_formats import distinct_headers

_TIMES = {"date": pl.Date(), "datetime": pl.Datetime("us"), "time": pl.Time()}


def typed_table(folder: Path, file: File) -> pl.DataFrame:
    path, headers = folder / file.path, distinct_headers(file.fields)
    if path.suffix == ".parquet":
        return pl.read_parquet(path, glob=False)
    if path.suffix.lower() not in TEXT_TABLES:
        frame = general.read_sheets(FileEntry(path), lambda name: False)[0].frame
        return frame.rename(dict(zip(frame.columns, headers, strict=False)))
    schema = {str(place): pl.String for place in range(len(headers))}
    dialect = file.dialect
    cells = pl.scan_csv(
        path,
        glob=False,
        has_header=False,
        skip_rows=1,
        schema=schema,
        separator=dialect.separator,
        null_values=dialect.missing,
    )
    named = zip(schema, file.fields, headers, strict=True)
    typed = cells.select(
        _typed(pl.col(place), field, dialect).alias(header) for place, field, header in named
    )
    return typed.collect(engine="streaming")


def _typed(text: pl.Expr, field: Field, dialect: Dialect) -> pl.Expr:
    if field.type in _TIMES:
        return text.str.strptime(_TIMES[field.type], field.pattern.replace(".%f", "%.f"))
    if field.type == "boolean":
        return text == field.flags[0]
    if field.type == "string":
        return unescape(text)
    if field.type == "integer":
        return text.cast(pl.Int64)
    return text.str.replace(dialect.decimal, ".", literal=True).cast(pl.Float64)
