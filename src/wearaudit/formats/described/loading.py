"""A vendor's file to its tables: text tables, and JSON records laid out flat."""

import csv
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import msgspec
import polars as pl

from wearaudit.data.errors import InputError
from wearaudit.formats.sheets import delimited
from wearaudit.formats.sheets.sheet import Sheet, SheetSource, positional
from wearaudit.formats.storage import limits
from wearaudit.formats.storage.entries import FileEntry
from wearaudit.formats.tables import dates

# The name of the table that holds the fields of a file's header, in one row.
HEADER = "header"
# Garmin's records, the deepest of all, nest four levels.
_DEEPEST = 8
_HEADER_WITHIN = 2**16  # characters


def tables(entry: FileEntry, prefixes: str = "") -> list[Sheet]:
    """The table of a JSON or text file. There is none if the file has no rows."""
    if entry.path.suffix.lower() == ".json":
        return _json_table(entry)
    return text_table(entry, without_prefixes(delimited.text_of(entry), prefixes))


def small_tables(entries: Sequence[FileEntry], prefixes: str) -> dict[FileEntry, Sheet]:
    """What `tables` gives for those of the files that can be parsed together."""
    return delimited.read_small(entries, lambda name: True, lambda text: without_prefixes(text, prefixes))


def text_table(entry: FileEntry, text: str, lines_above: int = 0, name: str | None = None) -> list[Sheet]:
    """The table in a part of a file, with its cells as text."""
    sheets = delimited.read_text(entry.path, text, lambda name: True, lines_above)
    if not sheets and sum(bool(line.strip(" ,;\t")) for line in text[:4_096].splitlines()) > 1:
        raise InputError(f"{entry} has no header row that names its columns. Export it again.")
    return [replace(sheet, source=replace(sheet.source, tab=name)) for sheet in sheets if sheet.frame.height]


def without_prefixes(text: str, prefix: str) -> str:
    """A table's text, without what the vendor puts before the names of its columns."""
    first = prefix and re.search(rf"(?<![\w.])(?:{prefix}).*", text[:_HEADER_WITHIN], re.IGNORECASE)
    if not first:
        return text
    header = re.sub(rf"(?<![\w.])(?:{prefix})", "", first[0], flags=re.IGNORECASE)
    return text[: first.start()] + header + text[first.end() :]


def cells(line: str, separator: str) -> list[str]:
    """The cells of one line of a file's header."""
    return [
        cell.strip() for cell in next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator), [])
    ]


def from_columns(entry: FileEntry, columns: Mapping[str, pl.Series], name: str | None = None) -> Sheet:
    return Sheet(SheetSource(entry.path, tab=name), tuple(columns), positional(columns.values()))


def header_table(entry: FileEntry, fields: Mapping[str, str]) -> list[Sheet]:
    """The filled fields of a file's header, as a table of one row."""
    filled = {name: pl.Series([value]) for name, value in fields.items() if value}
    return [from_columns(entry, filled, HEADER)] if filled else []


def with_column(sheet: Sheet, name: str, values: pl.Series | str) -> Sheet:
    """The sheet with one more column, such as what only the file's name says."""
    column = pl.Series([values]).new_from_index(0, sheet.frame.height) if isinstance(values, str) else values
    frame = sheet.frame.hstack([column.alias(str(sheet.frame.width))])
    return replace(sheet, header=(*sheet.header, name), frame=frame)


def evenly_spaced(entry: FileEntry, start: str, seconds: int, count: int) -> pl.Series:
    """The times of rows that have none, from the start and the epoch that the file's header gives."""
    first = dates.one_reading(start)
    if first is None:
        raise InputError(f"{entry} has no start that reads in one way. Write it like 01-Oct-2009 17:00.")
    return (pl.int_range(count, eager=True) * seconds * dates.SECOND + first).cast(pl.Datetime("us"))


def with_records_unpacked(sheet: Sheet) -> Sheet:
    """The sheet with a column for each field of the JSON records that some exports keep in a cell."""
    first = sheet.frame.row(0)
    if None in first:
        first = sheet.frame.select(pl.all().drop_nulls().first()).row(0)
    packed = [i for i, cell in enumerate(first) if isinstance(cell, str) and cell.startswith('{"')]
    if not packed:
        return sheet
    header: list[str] = []
    columns: list[pl.Series] = []
    for place, (name, column) in enumerate(zip(sheet.header, sheet.frame, strict=True)):
        unpacked = {name: column}
        if place in packed:
            where = f"{sheet.source}, column {name!r},"
            unpacked = flat_columns([{name: _decode(cell or "null", where)} for cell in column], where)
        header += unpacked
        columns += unpacked.values()
    return replace(sheet, header=tuple(header), frame=positional(columns))


def flat_columns(records: Iterable[Mapping[str, object]], where: str) -> dict[str, pl.Series]:
    """A column for each path of keys, as in `bodyBattery.chargedValue`."""
    rows: list[dict[str, object]] = []
    for record in records:
        rows.append({})
        _flatten(record, "", rows[-1], 0)
    header = list(dict.fromkeys(name for row in rows for name in row))
    limits.check_shape(where, len(rows), len(header))
    return {name: to_series([row.get(name) for row in rows]) for name in header}


def _json_table(entry: FileEntry) -> list[Sheet]:
    content = _decode(delimited.text_of(entry), str(entry))
    records = content if isinstance(content, list) else [content]
    if len(records) == 1 and isinstance(records[0], dict) and len(records[0]) == 1:
        # The records are wrapped in an object that only names them.
        (inner,) = records[0].values()
        records = inner if isinstance(inner, list) else records
    objects = [record if isinstance(record, dict) else {"value": record} for record in records]
    columns = flat_columns(objects, str(entry))
    if not columns:
        return []
    sheet = from_columns(entry, columns)
    return [replace(sheet, source=replace(sheet.source, line_word="record"))]


def _decode(text: str, where: str) -> object:
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{where} is cut short or is not JSON. Export it again.") from error


def _flatten(record: Mapping[str, object], path: str, flat: dict[str, object], depth: int) -> None:
    for key, value in record.items():
        if value is None:
            continue
        if not isinstance(value, dict | list):
            flat[path + key] = value
        elif depth < _DEEPEST and (inner := _as_record(value)) is not None:
            _flatten(inner, f"{path}{key}.", flat, depth + 1)
        else:
            flat[path + key] = json.dumps(value, ensure_ascii=False)


def _as_record(value: dict[str, object] | list[object]) -> Mapping[str, object] | None:
    """A list is a record if each of its items says of which type it is, and no type comes twice."""
    if isinstance(value, dict):
        return value
    record: dict[str, object] = {}
    for item in value:
        if not isinstance(item, dict):
            return None
        label = next((key for key in item if key.lower().endswith("type")), None)
        if label is None or str(item[label]) in record:
            return None
        record[str(item[label])] = {key: inner for key, inner in item.items() if key != label}
    return record


def to_series(values: Sequence[object]) -> pl.Series:
    """Numbers if all are, and else text."""
    if set(map(type, values)) <= {int, float, type(None)}:
        return pl.Series(values, dtype=pl.Float64, strict=False)
    text = [
        cell if cell is None or isinstance(cell, str) else json.dumps(cell, default=str) for cell in values
    ]
    return pl.Series(text, dtype=pl.String)
