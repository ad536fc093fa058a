"""ActiLife's CSV: ten lines of header, then counts by epoch or raw acceleration, with or without names and times."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from wearaudit.data.arrays import Floats
from wearaudit.data.errors import InputError
from wearaudit.data.recording import Signal
from wearaudit.data.study import DAY, MINUTE
from wearaudit.formats import names
from wearaudit.formats.devices import decoded
from wearaudit.formats.found import FoundData
from wearaudit.formats.identifiers import fields
from wearaudit.formats.notes import Log
from wearaudit.formats.sheets import delimited
from wearaudit.formats.sheets.cells import of_stream
from wearaudit.formats.sheets.sheet import Sheet
from wearaudit.formats.signals import channels, grid
from wearaudit.formats.signals.stray_text import without_stray_text
from wearaudit.formats.storage.entries import FileEntry
from wearaudit.formats.storage.text import decode
from wearaudit.formats.tables import dates, known

_MARK = re.compile(r"Created By Acti[Gg]raph", re.IGNORECASE)
_RULE = re.compile(r'^[ "]*-{20,}[ ",;|\t]*$', re.MULTILINE)
_DATA = re.compile(r'(?:^|[,;|\t])[ "]*-?\d')
_POSTURES = [f"Inclinometer {posture}" for posture in ("Off", "Standing", "Sitting", "Lying")]
# The bits of the mode say which columns follow the first axis.
_MODES = ((4, ["axis2"]), (8, ["axis3"]), (1, ["steps"]), (2, ["hr"]), (16, ["lux"]), (32, _POSTURES))
_TIME_COLUMNS = {0: (), 1: ("timestamp",), 2: ("date", "time")}
_NAMES = {f"axis{i}": f"axis{i}_counts" for i in (1, 2, 3)} | {
    "activity": "axis1_counts",
    "vm": "vector_counts",
    "vectormagnitude": "vector_counts",
    **{names.key(name): f"{name.split()[1].lower()}_duration" for name in _POSTURES},
}
_AMOUNTS = {*_NAMES, "steps", "lux"}  # beside the axes of acceleration
_HEADER_ENDS_WITHIN = 2**13  # characters
_BEGINNING = 2**16  # bytes that hold the header and enough rows to show their layout


@dataclass(frozen=True)
class _ActiLifeFile:
    """`epoch` is 0 for raw acceleration. `seconds` is each row's time on the wearer's clock."""

    cells: known.KnownColumns
    seconds: Floats
    used: list[str]
    epoch: int
    rate: float
    serial: str


def find(entries: Sequence[FileEntry], found: FoundData) -> list[FileEntry]:
    rest = []
    for entry in entries:
        opening = entry.table_opening
        if "Epoch Period" not in opening or not _MARK.search(opening):
            rest.append(entry)
            continue
        with found.attempt("ActiGraph", entry):
            if _epoch(opening, entry):
                found.sheets.append(_counts(entry, found))
            else:
                decoded.add(entry, partial(_decode, found.hints.order), found)
    return rest


def _counts(entry: FileEntry, found: FoundData) -> Sheet:
    file = _read(entry, found.hints.order, found.log)
    cells = file.cells
    keys = cells.others(file.used)
    named = {
        _NAMES.get(key, cells.name(key)): cells.numbers(key) if key in _NAMES else cells.measure(key)
        for key in keys
    }
    source = replace(cells.stack.sources[0], place=decoded.place_of(entry, file.serial))
    step = file.epoch if file.epoch % MINUTE == 0 and DAY % file.epoch == 0 else MINUTE
    return known.to_sheet(source, {"time": known.as_time(file.seconds), **named}, step)


def _decode(order: str | None, entry: FileEntry, log: Log) -> decoded.Decoded:
    file = _read(entry, order, log)
    axes = {
        axis[1]: key
        for key in file.cells.places
        if (axis := channels.axis_of(key)) and axis[0] in ("", "acc")
    }
    file.cells.leave_others("ActiGraph", [*file.used, *axes.values()], details=("vm", "vectormagnitude"))
    if len(axes) != 3:
        raise InputError(f"{entry} lacks the columns Accelerometer X, Y and Z. Export it again as raw CSV.")
    x, y, z = (file.cells.numbers(axes[axis]).cast(pl.Float32).to_numpy() for axis in "xyz")
    values = np.column_stack([x, y, z])
    # ActiLife writes zeros where the device recorded nothing.
    values[(x == 0) & (y == 0) & (z == 0)] = np.nan
    if abs(file.seconds[-1] - file.seconds[0] - (len(values) - 1) / file.rate) < 1:
        signal: Signal | None = Signal(values, file.rate, float(file.seconds[0]), "g")
    else:
        signal = grid.follow(file.seconds, values, "g")
    return decoded.Decoded({"acc": signal} if signal else {}, file.serial)


def _field(header: str, name: str, pattern: str, entry: FileEntry) -> str:
    if not (found := re.search(rf'{name}[ :=",;\t]*({pattern})', header)):
        raise InputError(
            f"{entry} has no readable {name.replace(chr(92), '')!r} in its header. Export it again."
        )
    return found[1]


def _epoch(header: str, entry: FileEntry) -> int:
    hours, minutes, seconds = map(
        int, _field(header, r"Epoch Period \(hh:mm:ss\)", r"\d\d?:\d\d:\d\d", entry).split(":")
    )
    return (hours * 60 + minutes) * 60 + seconds


def _read(entry: FileEntry, order: str | None, log: Log) -> _ActiLifeFile:
    beginning = _beginning(entry)
    text = beginning or delimited.text_of(entry)
    header = _header(text, entry)
    epoch = _epoch(header, entry)
    rate = 1 / epoch if epoch else float(_field(header, " at", r"[1-9]\d{0,3}(?= ?Hz)", entry))
    serial = re.search(r'Serial Number[ :",;\t]*(\w*)', header)
    fields.in_field("Serial Number", serial and serial[1], str(entry), log)
    fields.in_titles(
        (re.split("[,;\t]", line) for line in header.splitlines() if "Serial" not in line), str(entry), log
    )
    sheet = _below(header, text, entry)
    if beginning:
        sheet = _with_all_rows(sheet, entry) or _below(header, delimited.text_of(entry), entry)
    keys = [names.key(name) for name in sheet.header]
    used: list[str] = [key for key in ("timestamp", "time", "date") if key in keys]
    for i in (i for i, key in enumerate(keys) if channels.axis_of(key)):
        axis = without_stray_text(sheet.frame.to_series(i), "acc", str(entry), log)
        sheet = replace(sheet, frame=sheet.frame.with_columns(axis))
    order, start = _start(header, order, entry, log)
    if used:
        cells = known.KnownColumns(sheet, log, used[0], order)
        seconds = cells.seconds
    else:
        # ActiLife writes every epoch, so a row with no digit was added later and stands for no time.
        keep = _has_digit(sheet.frame)
        if not keep.all():
            sheet = replace(sheet, frame=sheet.frame.filter(keep), rows=np.flatnonzero(keep))
        cells = known.KnownColumns(sheet, log)
        seconds = start + np.arange(sheet.frame.height, dtype=float) * (epoch or 1 / rate)
    return _ActiLifeFile(cells, seconds, used, epoch, rate, serial[1] if serial else "")


def _beginning(entry: FileEntry) -> str:
    """The first lines of a long file that is not gzipped, and "" for any other."""
    if entry.lower_path.endswith(".gz") or entry.size() <= _BEGINNING:
        return ""
    with entry.open() as stream:
        text = decode(stream.read(_BEGINNING))
    return re.sub("\r\n?", "\n", text).rpartition("\n")[0]


def _header(text: str, entry: FileEntry) -> str:
    rule = _RULE.search(text, 0, _HEADER_ENDS_WITHIN)
    if not rule:
        raise InputError(f"{entry} lacks the line of dashes that ends ActiLife's header. Export it again.")
    return text[: rule.start()]


def _below(header: str, text: str, entry: FileEntry) -> Sheet:
    """The table that follows the header and its line of dashes, with its cells as text."""
    body = text[len(header) :].partition("\n")[2].lstrip("\n")
    skip = text.count("\n", 0, len(text) - len(body))
    lines = body[:_BEGINNING].split("\n", 20)[:20]
    first = next((i for i, line in enumerate(lines) if _DATA.search(line)), 0)
    widths = [len(re.findall(r"[^,;|\t]*\w[^,;|\t]*", line)) for line in lines]
    if _DATA.search(lines[first]) and max(widths[:first], default=0) < min(widths[first], 2):
        row_of_names = _names(lines[first], header, _epoch(header, entry), entry)
        body = row_of_names + "\n" + body.split("\n", first)[-1]
        skip += first - 1
    sheets = delimited.read_text(entry.path, body, lambda name: True, skip)
    if not sheets or sheets[0].frame.is_empty():
        raise InputError(f"{entry} has no rows below its header. Export it again.")
    return sheets[0]


def _with_all_rows(beginning: Sheet, entry: FileEntry) -> Sheet | None:
    """The whole table with its amounts as numbers, if they are all plain ones, as ActiLife writes them."""
    # Only where commas part the cells is a point sure to be the decimal mark.
    if beginning.separator != ",":
        return None
    keys = map(names.key, beginning.header)
    types = [pl.Float64 if key in _AMOUNTS or channels.axis_of(key) else pl.String for key in keys]
    with entry.open() as stream:
        frame = of_stream(stream, beginning.separator, beginning.source.first_line - 1, types)
    return None if frame is None else replace(beginning, frame=frame)


def _has_digit(frame: pl.DataFrame) -> pl.Series:
    """Which rows have a digit. The first column mostly shows that all have."""
    found = pl.repeat(False, frame.height, eager=True)
    for column in frame:
        filled = column.str.contains("[0-9]") if column.dtype == pl.String else column.is_finite()
        found |= filled.fill_null(False)
        if found.all():
            break
    return found


def _names(row: str, header: str, epoch: int, entry: FileEntry) -> str:
    """The row of names that the file lacks."""
    separator = next((separator for separator in ";\t|" if separator in row), ",")
    stamps = [cell for cell in row.split(separator)[:2] if re.search(r"\d[-/:.]\d+[-/:.]\d", cell)]
    columns = list(_TIME_COLUMNS[len(stamps)])
    if not epoch:
        return separator.join([*columns, "x", "y", "z"])
    mode = int(_field(header, "Mode", r"\d{1,3}", entry))
    columns += ["axis1", *(name for bit, some in _MODES if mode & bit for name in some)]
    width = len(row.rstrip(separator + " ").split(separator))
    if mode & 32 and width == len(columns) - 3:
        columns[-4:] = ["inclinometer"]
    if width == len(columns) + 1:
        columns.append("vm")
    if len(columns) == 1:
        columns.append("")  # Only a separator shows that the file is a table.
    return separator.join(columns)


def _start(header: str, given: str | None, entry: FileEntry, log: Log) -> tuple[str, float]:
    """The order of dates and the first row's time. The declared order counts only if the header's dates fit it."""
    clock = _field(header, "Start Time", r"\d\d?:\d\d(?::\d\d)?(?: ?[AP]M)?", entry)
    written = re.findall(r'(?:Start|Download) Date[ :",;\t]*(\d+[-/.]\w+[-/.]\d+)', header)
    _field(header, "Start Date", r"\d+[-/.]\w+[-/.]\d+", entry)
    table = dates.readings(pl.Series([f"{date} {clock}" for date in written]))
    fits = [o for o in dates.ORDERS if not table[o].null_count() and table[o][0] <= table[o][-1]]
    declared = re.search("date format ([dMy])", header)
    stated = {"d": "dmy", "M": "mdy", "y": "ymd"}[declared[1]] if declared else None
    order = next((order for order in (stated, given) if order in fits), None)
    if order is None:
        fits = [order for order in fits if order != "ymd"] or fits
        if len({table[order][0] for order in fits}) != 1:
            raise InputError(
                f"{entry}: the Start Date {written[0]!r} fits no one date format. Give --date-order."
            )
        order = fits[0]
        text = "Dates are not in the format that the header declares, in {n} ActiGraph file(s)."
        log.add("repaired", text, where=[str(entry)])
    return order, table[order][0] / dates.SECOND
