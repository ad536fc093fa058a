"""The files of SPSS, Stata and SAS, through pyreadstat, with what they say of their variables."""

import io
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from wearaudit.data.account import Meaning
from wearaudit.data.errors import InputError
from wearaudit.data.study import DAY
from wearaudit.formats import names
from wearaudit.formats.identifiers import finds
from wearaudit.formats.sheets import frames
from wearaudit.formats.sheets.sheet import Sheet, SheetSource
from wearaudit.formats.storage import limits
from wearaudit.formats.storage.entries import FileEntry
from wearaudit.formats.storage.libraries import library

SPSS, STATA, SAS = (".sav", ".zsav", ".por"), (".dta",), (".sas7bdat", ".xpt")
# The label of a file that wearaudit wrote. Its variables' labels begin with the names that the package forbids.
RELEASE_LABEL = "Written by wearaudit"
NAME_ENDS = " ::"
_READERS = {
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}
# Seconds from each package's day 0 to 1970: 14 October 1582 for SPSS, and 1 January 1960 for the others.
SPSS_EPOCH, EPOCH_1960 = 141_428 * DAY, 3_653 * DAY
# The display formats of times, with the seconds in one of their units. A clock is a time of day or a duration.
_CLOCK = r"%-?t[cC][Hh]+[:.MSsaApm_]*|[DM]?TIME(AMPM)?[\d.]*|(HHMM|HOUR|MMSS|TOD|[BE]8601TM|NLTIME)[\d.]*"
_STATA_TIMES = {r"%-?t[cC].*": 1e-3, r"%-?t?d.*": DAY}
_SPSS_TIMES = {r"([AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR)[\d.]*": 1}
_SAS_TIMES = {
    r"(DATETIME|DATEAMPM|DTDATE|MDYAMPM|NLDATM\w*|([BE]|IS)8601D[TNZX]|ANYDTDTM)[\d.]*": 1,
    r"(DATE|(DDMMYY|MMDDYY|YYMMDD)[BCDNPS]?|WEEKDAT[EX]|WORDDAT[EX]|MONYY|YYMON|JULIAN|NLDATE\w*|EURDF\w+"
    r"|([BE]|IS)8601DA|ANYDTDTE)[\d.]*": DAY,
}
# As days from 1960 these are 1987 to 2047. As a spreadsheet's dates they would be older than any wearable.
_BARE_DAYS = (10_000, 32_000)
_FARTHEST = 2_000 * 365 * DAY  # from 1970, beyond which a number is no date


def read(entry: FileEntry, is_label: Callable[[str], bool]) -> list[Sheet]:
    """The file's one table. Values that it declares missing are missing, and categories have their labels."""
    suffix = entry.path.suffix.lower()
    frame, about, declared = _decode(entry, suffix)
    is_release = about.file_label == RELEASE_LABEL
    header, columns, stated = [], [], []
    # Whatever else is written in the file would be shared with it, so it is searched as a title is.
    texts = [about.file_label, *(about.notes or [])]
    for column in frame:
        name, description = column.name, about.column_names_to_labels.get(column.name) or ""
        if is_release and NAME_ENDS in description:
            name, _, description = (part.strip() for part in description.rpartition(NAME_ENDS))
        labels = about.variable_value_labels.get(column.name, {})
        column = column.fill_nan(None) if column.dtype.is_float() else column
        display = about.original_variable_types.get(column.name) or ""
        column = _as_time(column, display, suffix, may_be_bare=not is_release and suffix not in SPSS)
        header.append(name)
        columns.append(_labelled(column, labels))
        spelled = tuple((_spelled(value), str(label)) for value, label in labels.items())
        codes = _missing_codes(declared.get(column.name, []))
        texts += [description, *(label for _, label in spelled)]
        masked = tuple((value, finds.mask_forms(label)) for value, label in spelled)
        stated.append(Meaning(description=finds.mask_forms(description), labels=masked, missing_codes=codes))
    sheet = frames.from_columns(SheetSource(entry.path), header, columns)
    titles = tuple((text,) for text in dict.fromkeys(texts) if text)
    return [replace(sheet, titles=titles, stated=tuple(stated))]


def _decode(
    entry: FileEntry, suffix: str
) -> tuple[pl.DataFrame, Any, Mapping[str, list[Mapping[str, object]]]]:
    """The values, what the file says of itself, and the ranges that SPSS declares missing."""
    pyreadstat = library("pyreadstat", entry, "statistics")
    decode, content = getattr(pyreadstat, _READERS[suffix]), entry.read()
    try:
        codes = {"user_missing": True} if suffix in (".sav", ".zsav") else {}
        _, outline = decode(io.BytesIO(content), metadataonly=True, output_format="dict", **codes)
        rows, width = outline.number_rows or 0, outline.number_columns
        limits.check_shape(str(entry), rows, width)
        # No package stores a cell in under a byte, unless it compresses.
        limits.check_unpacked(str(entry), len(content), rows * width)
        frame, about = decode(io.BytesIO(content), disable_datetime_conversion=True, output_format="polars")
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeDecodeError) as error:
        raise InputError(
            f"{entry} is damaged, or no {suffix} file ({str(error)[:100]}). Save it again."
        ) from error
    return frame, about, outline.missing_ranges or {}


def _as_time(column: pl.Series, display: str, suffix: str, *, may_be_bare: bool) -> pl.Series:
    """Numbers as the dates or times that their display format says. Dates that `may_be_bare` need none."""
    if not column.dtype.is_numeric() or not column.count():
        return column
    numbers = column.cast(pl.Float64)
    if re.fullmatch(_CLOCK, display):
        seconds = numbers / 1_000 if suffix in STATA else numbers
        if seconds.is_between(0, DAY, closed="left").all():
            return (seconds * 1e9).round().cast(pl.Int64).cast(pl.Time)
        if suffix not in STATA:
            return (seconds * 1e6).round().cast(pl.Int64, strict=False).cast(pl.Duration("us"))
    formats = _SPSS_TIMES if suffix in SPSS else _STATA_TIMES if suffix in STATA else _SAS_TIMES
    unit = next((unit for pattern, unit in formats.items() if re.fullmatch(pattern, display)), None)
    bare_days = may_be_bare and names.is_time(column.name) and numbers.is_between(*_BARE_DAYS).all()
    if unit is None and not bare_days:
        return column
    seconds = numbers * (unit or DAY) - (SPSS_EPOCH if suffix in SPSS else EPOCH_1960)
    # A double this large is exact to the millisecond, and no further.
    instants = (seconds.set(seconds.abs() > _FARTHEST, None) * 1e3).round().cast(pl.Int64) * 1_000
    return instants.cast(pl.Datetime("us"))


def _labelled(column: pl.Series, labels: Mapping[object, str]) -> pl.Series:
    """Categories, if each value has a label of its own. A scale with labels at its ends stays numbers."""
    if column.dtype == pl.String:
        column = column.replace("", None)
    present = column.drop_nulls().unique().to_list() if labels else []
    if not present or not all(value in labels for value in present):
        return column
    words = [str(labels[value]) for value in present]
    if len(set(words)) < len(words):
        return column
    return column.replace_strict(present, words, default=None, return_dtype=pl.String)


def _missing_codes(ranges: list[Mapping[str, object]]) -> tuple[str, ...] | None:
    """The declared codes. A range is listed by its ends."""
    ends = dict.fromkeys(_spelled(declared[end]) for declared in ranges for end in ("lo", "hi"))
    return tuple(end for end in ends if "inf" not in end) or None


def _spelled(value: object) -> str:
    return f"{value:.15g}" if isinstance(value, float) else str(value)
