"""The formats in which a release's tables can be written."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from wearaudit.data.errors import check_choice
from wearaudit.data.spreadsheets import escape, safe_headers
from wearaudit.formats.writing import statistical
from wearaudit.formats.writing.files import Dialect, Field, File

_CELLS_AT_ONCE = 1 << 22  # as text, which takes more memory than the values do


@dataclass(frozen=True)
class TableFormat:
    """`write` takes a frame, the field of each of its columns, the dialect and the path.

    The frame's columns go by position, since headers may repeat. They are String, Int64, Float32, Float64, Boolean,
    Date, Datetime or Time. A format that is not `text` must keep these types, and can pass over the dialect.
    """

    suffix: str
    write: Callable[[pl.DataFrame, Sequence[Field], Dialect, Path], None]
    text: bool = False


def _write_csv(frame: pl.DataFrame, fields: Sequence[Field], dialect: Dialect, path: Path) -> None:
    spelled = [_spelled(column, field, dialect) for column, field in zip(frame, fields, strict=True)]
    headers = safe_headers([field.header for field in fields])
    with path.open("xb") as file:
        header_row = pl.DataFrame([[header or None for header in headers]], orient="row")
        header_row.write_csv(file, include_header=False, separator=dialect.separator)
        for rows in frame.iter_slices(_CELLS_AT_ONCE // frame.width + 1):
            rows.select(spelled).write_csv(
                file,
                include_header=False,
                separator=dialect.separator,
                null_value=dialect.missing,
                decimal_comma=dialect.decimal == ",",
            )


def _spelled(values: pl.Series, field: Field, dialect: Dialect) -> pl.Expr:
    column, kind = pl.col(values.name), values.dtype
    if kind == pl.String:
        return escape(column)
    if kind == pl.Boolean:
        return column.replace_strict([True, False], field.flags, return_dtype=pl.String)
    if kind.is_temporal():
        # Python writes the point before a fraction of a second itself, and polars as a part of the fraction.
        return column.dt.to_string(field.pattern.replace(".%f", "%.6f"))
    if kind.is_float() and dialect.separator != "," and _looks_like_thousands(values):
        return column.cast(pl.String).str.replace(".", dialect.decimal, literal=True) + "0"
    return column


def _looks_like_thousands(numbers: pl.Series) -> bool:
    """Outside plain CSV, 1.234 may be over a thousand. A column of only such numbers needs a fourth decimal."""
    return bool(numbers.unique().cast(pl.String).str.contains(r"^-?[1-9][0-9]{0,2}\.[0-9]{3}$").all())


def _write_parquet(frame: pl.DataFrame, fields: Sequence[Field], dialect: Dialect, path: Path) -> None:
    frame.rename(dict(zip(frame.columns, distinct_headers(fields), strict=True))).write_parquet(path)


def distinct_headers(fields: Sequence[Field]) -> list[str]:
    """The headers for a format in which none may be empty or repeat."""
    headers: list[str] = []
    for field in fields:
        header = stem = field.header or "unnamed"
        copy = 1
        while header in headers:
            copy += 1
            header = f"{stem}_{copy}"
        headers.append(header)
    return headers


FORMATS = {
    "csv": TableFormat(".csv", _write_csv, text=True),
    "parquet": TableFormat(".parquet", _write_parquet),
    "spss": TableFormat(".sav", statistical.SPSS.write),
    "stata": TableFormat(".dta", statistical.STATA.write),
    "sas": TableFormat(".xpt", statistical.SAS.write),
}


def table_format(name: str) -> TableFormat:
    return FORMATS[check_choice("--format", name, tuple(FORMATS))]


def write_table(file: File, frame: pl.DataFrame, folder: Path, file_format: TableFormat) -> File:
    """Write a table whose path has no suffix yet, and return the file as it was written."""
    suffix = file.text_suffix if file_format.text and file.text_suffix else file_format.suffix
    empty = [field.header for field, cells in zip(file.fields, frame, strict=True) if not cells.count()]
    file = replace(file, path=file.path + suffix, empty=tuple(empty))
    (folder / file.path).parent.mkdir(parents=True, exist_ok=True)
    file_format.write(frame, file.fields, file.dialect, folder / file.path)
    return file
