"""A measure's cells to numbers or categories."""

import math
import re
from dataclasses import replace

import numpy as np
import polars as pl

from wearaudit.data.arrays import slices
from wearaudit.data.errors import InputError
from wearaudit.data.study import HOUR, MINUTE
from wearaudit.formats import names
from wearaudit.formats.notes import Log
from wearaudit.formats.sheets.sheet import USUALLY_MISSING, Stack, factorize
from wearaudit.formats.tables import dates

MISSING = ["", "na", "n/a", "n.a.", "nan", "null", "<na>", "#n/a", "\\n"]
# Among numbers these mean "missing" too; among categories "none" is an answer.
_NO_NUMBER = [*MISSING, "none", "nil", "missing", "no data", "-", "--", "\u2013", "\u2014", ".", "?"]
_SHEET_ERROR = r"^#[a-z/0]+[!?]$"
_BOOLEANS = {"true": 1.0, "false": 0.0}
_BOUND = r"^(?:[<>]=?|[≤≥])\s*|\+$"
_FEW_LEVELS = 32  # more than any rating scale or set of bands has
_FIRST_ROWS, _GLANCE = 10, 200  # rows
_COMMON_UNIT = re.compile(
    r"%|°.*|.+/.+|[kcm]?m|mi|ft|in|[km]?g|lbs?|st|oz|m?l|k?cal|kj|w|m?s|secs?|seconds|mins?|minutes|h|hrs?|hours"
    r"|d|days|y|yrs?|years|bpm|hz|mmhg|lux|db|steps"
)

_DIGITS = r"[-+]?(?:[0-9]+|[1-9][0-9]{0,2}(?:[G '\u2019][0-9]{3})+)?(?:D[0-9]*)?(?:e[-+]?[0-9]+)?"
_FORMS = {
    ".": "^" + _DIGITS.replace("G", ",").replace("D", r"\.") + "$",
    ",": "^" + _DIGITS.replace("G", r"\.").replace("D", ",") + "$",
}
_THOUSANDS = r"^[-+]?[1-9][0-9]{0,2}\.[0-9]{3}$"


def convert(stack: Stack, measures: dict[str, int], log: Log) -> list[pl.Series]:
    """The named columns as Float64 or String, with null where a value is missing."""
    stack = without_codes(stack, measures, log)
    plain = {name: plain_numbers(stack.columns[place]) for name, place in measures.items()}
    texts = {name: _TextColumn(stack, name, place) for name, place in measures.items() if plain[name] is None}
    # The decimal marks that the table's columns prove, for those whose own values leave it open.
    proven = {text.mark for text in texts.values() if text.mark}
    from_text = (plain[name] for name, place in measures.items() if stack.columns[place].dtype == pl.String)
    if texts and any(numbers is not None and not are_whole(numbers) for numbers in from_text):
        proven.add(".")
    result = []
    for name, place in measures.items():
        column = plain[name]
        if column is None:
            column = texts[name].as_stated(proven, log)
        elif stack.meaning(place).type == "text":
            column = _as_labels(stack.columns[place], column)
        result.append(_finite(column.alias(name), log))
    return result


def _finite(column: pl.Series, log: Log) -> pl.Series:
    if column.dtype != pl.Float64 or math.isfinite(column.sum()):
        return column
    text = "{n} infinite value(s) became missing, in {columns}."
    log.add("repaired", text, n=int(column.is_infinite().sum()), columns=[column.name])
    return column.set((~column.is_finite()).fill_null(False), None)


def are_whole(numbers: pl.Series) -> bool:
    """Whether no number has a fraction. The first rows mostly show if some have."""
    for some in (numbers.head(_GLANCE), numbers):
        values = some.drop_nulls().to_numpy()
        if any(np.any(values[rows] > np.floor(values[rows])) for rows in slices(len(values))):
            return False
    return True


def check_numbers(stack: Stack, place: int, column: pl.Series) -> None:
    """Refuse a converted column of a known export that should have been numbers."""
    if column.dtype != pl.Float64:
        is_text = column.is_not_null() & column.cast(pl.Float64, strict=False).is_null()
        where = stack.place(int(is_text.arg_max() or 0))
        raise InputError(f"{where}: column {stack.header[place]!r} holds no number. Export it again.")


def without_codes(stack: Stack, measures: dict[str, int], log: Log) -> Stack:
    """Empty the cells that hold one of the missing-value codes that are stated for their column."""
    columns = list(stack.columns)
    for name, place in measures.items():
        column, codes = columns[place], stack.meaning(place).missing_codes
        if not codes or not (column.dtype == pl.String or column.dtype.is_numeric()):
            continue
        wanted = pl.Series(codes)
        numbers = wanted.cast(pl.Float64, strict=False).drop_nulls().to_list()
        if column.dtype == pl.String:
            text = _with_plain_minus(dates.tidy(column))
            coded = text.is_in(dates.tidy(wanted).to_list())
            for mark in ".,":
                if numbers:
                    coded |= _numbers(text, mark).is_in(numbers).fill_null(False)
        else:
            coded = column.cast(pl.Float64).is_in(numbers)
        note = "{n} value(s) with a stated missing-value code became missing, in {columns}."
        log.add("repaired", note, n=int(coded.sum()), columns=[name])
        columns[place] = column.set(coded.fill_null(False), None)
    return replace(stack, columns=tuple(columns))


def _as_labels(cells: pl.Series, numbers: pl.Series) -> pl.Series:
    """Numbers that stand for categories, as they are written: 007 stays so, and 1.0 is 1."""
    text = (cells if cells.dtype == pl.String else numbers).cast(pl.String)
    return text.str.strip_suffix(".0").set(numbers.is_nan().fill_null(True), None)


def plain_numbers(column: pl.Series) -> pl.Series | None:
    """The numbers, if the column holds nothing else and they can be read in only one way."""
    if column.dtype == pl.Float64:
        return column
    if column.dtype == pl.Duration:
        return column.dt.total_microseconds() / (MINUTE * dates.SECOND)
    if column.dtype == pl.Datetime:
        return None
    if column.dtype != pl.String:
        return column.cast(pl.Float64, strict=False)
    # Whole numbers are quicker to parse, and have no point that could part thousands.
    pointed = _with_points(column, _FIRST_ROWS) or _with_points(column, _GLANCE)
    if not pointed:
        whole = column.cast(pl.Int64, strict=False)
        if _lose_nothing(column, whole):
            return whole.cast(pl.Float64)
    numbers = column.cast(pl.Float64, strict=False)
    if not _lose_nothing(column, numbers):
        return None
    # The first rows mostly show that a point is a decimal mark.
    if any(not re.match(_THOUSANDS, cell) for cell in pointed):
        return numbers
    all_pointed = column.filter(column.str.contains(".", literal=True))
    return None if len(all_pointed) and all_pointed.str.contains(_THOUSANDS).all() else numbers


def _with_points(text: pl.Series, rows: int) -> list[str]:
    return [cell for cell in text.head(rows).to_list() if cell and "." in cell]


def _lose_nothing(cells: pl.Series, numbers: pl.Series) -> bool:
    """Whether each cell that gave no number is empty, or says that there is none as R and SQL do."""
    if numbers.null_count() == cells.null_count():
        return True
    return numbers.count() > 0 and cells.filter(numbers.is_null()).is_in(USUALLY_MISSING).all()


def _with_plain_minus(text: pl.Series) -> pl.Series:
    """Spreadsheets also write -99 with a true minus sign, as (99) and as 99-."""
    text = text.str.replace("\u2212", "-", literal=True)
    return text.str.replace(r"^\(([0-9][0-9.,' ]*)\)$|^([0-9][0-9.,' ]*)-$", "-${1}${2}")


def _without_unit(name: str, text: pl.Series) -> pl.Series:
    """Values such as "8.5 km" or "93%" without their unit, if the column has only one. "101a" is a code."""
    text = _with_plain_minus(text)
    units = text.str.extract(r"^[-+0-9.,' ]*[0-9]\s*(%|°?[a-z][a-z/]*)$").drop_nulls()
    if units.n_unique() != 1 or len(units) != text.str.contains("[0-9]").sum():
        return text
    is_amount = name in names.MEASURES or text.str.contains(r"[0-9][.,][0-9]|[0-9]\s[a-z]{2}").any()
    if not (is_amount or _COMMON_UNIT.fullmatch(units[0])):
        return text
    return text.str.replace(rf"([0-9])\s*{re.escape(units[0])}$", "$1")


def _proven_mark(text: pl.Series) -> str | None:
    """The decimal mark that most of the values allow and the other mark does not."""
    point, comma = (text.str.contains(_FORMS[mark]) & text.str.contains("[0-9]") for mark in ".,")
    points, commas = (point & ~comma).sum(), (comma & ~point).sum()
    return None if points == commas else "." if points > commas else ","


def _counts_in_thousands(name: str, text: pl.Series, mark: str) -> bool:
    """Whether values such as 9.557 are whole: they count steps or calories, or follow on from 857 and 990."""
    if any(names.canonical(word) in ("steps", "calories") for word in (name, *names.words(name))):
        return names.is_total(name) or not {"per", "pro", "mean", "avg"} & set(names.words(name))
    plain = text.filter(~text.str.contains(mark, literal=True)).cast(pl.Float64, strict=False).drop_nulls()
    marked = (
        text.filter(text.str.contains(mark, literal=True))
        .str.replace(",", ".")
        .cast(pl.Float64, strict=False)
    )
    return len(plain) > 2 and 2 * (plain > (marked.max() or 0)).sum() > len(plain)


def _numbers(text: pl.Series, mark: str) -> pl.Series:
    thousands = "," if mark == "." else "."
    bare = text.str.replace_all(f"[ '\u2019{thousands}]", "").str.replace(",", ".")
    valid = text.str.contains(_FORMS[mark]) | text.str.contains("^[-+]?inf(inity)?$")
    return bare.cast(pl.Float64, strict=False).set(~valid, None)


class _TextColumn:
    """One column of text: its distinct values as written and tidied, and each row's place among them."""

    def __init__(self, stack: Stack, name: str, place: int) -> None:
        self.stack, self.name, self.place = stack, name, place
        self.values, codes = factorize(stack.columns[place])
        self.codes = pl.Series(codes)
        self.text = _without_unit(name, dates.tidy(self.values))
        self.mark = _proven_mark(self.text)

    def as_stated(self, proven: set[str], log: Log) -> pl.Series:
        """The column in the type that a codebook states, or else in the one that its values show."""
        stated = self.stack.meaning(self.place).type
        if stated == "text":
            return self.categories()
        column = self.convert(self.mark, proven, log)
        if stated in ("integer", "float") and column.dtype == pl.String and column.count():
            stray = ~self.text.is_in(_NO_NUMBER) & _numbers(self.text, self.mark or ".").is_null()
            raise self.error(stray, "is not a number, as the codebook says. List it among the missing codes.")
        return column

    def convert(self, mark: str | None, proven: set[str], log: Log) -> pl.Series:
        text, name = self.text, self.name
        errors = text.str.contains(_SHEET_ERROR)
        filled = ~text.is_in(_NO_NUMBER) & ~errors
        log.add(
            "repaired",
            "{n} spreadsheet error(s) became missing, in {columns}.",
            n=self.rows(errors),
            columns=[name],
        )
        if text.filter(filled).is_in(list(_BOOLEANS)).all() and (filled.any() or text.is_in(MISSING).all()):
            return text.replace_strict(_BOOLEANS, default=None, return_dtype=pl.Float64).gather(self.codes)
        if filled.any() and dates.looks_clock(text.filter(filled)).all():
            hours = dates.clocks(text) / (HOUR * dates.SECOND)
            if hours.count() == filled.sum():
                log.add(
                    "chosen", "Times of day and durations are read as hours, in {columns}.", columns=[name]
                )
                return hours.gather(self.codes)

        numbers = _numbers(text, mark or ".")
        stray = filled & numbers.is_null()
        readable, unreadable = self.rows(numbers.is_not_null()), self.rows(stray)
        known = name in names.MEASURES
        if not readable or (readable < unreadable and not (known and names.is_total(name))):
            return self.categories() if unreadable or not known else numbers.gather(self.codes)
        if mark is None:
            mark = self.guess_mark(proven, log)
            numbers = _numbers(text, mark)
        if not unreadable:
            return numbers.gather(self.codes)

        bounds = _numbers(text.str.replace(_BOUND, ""), mark)
        wrong = stray & bounds.is_null()
        levels = int(filled.sum())
        if levels <= min(_FEW_LEVELS, (readable + unreadable) / 2) and not (known and wrong.any()):
            log.add(
                "chosen", "A few numbers and labels are read as categories, in {columns}.", columns=[name]
            )
            return self.categories()
        if wrong.any():
            raise self.error(wrong, "is not a number, unlike the other values. Correct it or empty the cell.")
        text_of_note = "{n} value(s) given as a bound became that bound, in {columns}."
        log.add("repaired", text_of_note, n=unreadable, columns=[name])
        return bounds.gather(self.codes)

    def guess_mark(self, proven: set[str], log: Log) -> str:
        """The decimal mark of a column whose values, such as 1,234, allow both."""
        marked = self.text.str.contains("[0-9][.,][0-9]")
        if not marked.any():
            return "."
        if len(proven) == 1:
            return next(iter(proven))
        seen = "," if self.text.filter(marked).str.contains(",").any() else "."
        separator = self.stack.like.separator
        # Where commas part the cells, the point is the decimal mark.
        if (seen, separator) != (".", ",") and _counts_in_thousands(self.name, self.text, seen):
            log.add(
                "chosen", f'"{seen}" is read as a thousands separator in {{columns}}.', columns=[self.name]
            )
            return "." if seen == "," else ","
        if separator == "," or (seen == "." and separator != ";"):
            return "."
        raise self.error(
            marked,
            "could have a decimal mark or a thousands separator. Save the file without thousands "
            "separators, and with a number of decimals other than three.",
        )

    def categories(self) -> pl.Series:
        labels = self.values.str.normalize("NFC").str.strip_chars()
        return labels.set(self.text.is_in(MISSING) | self.text.str.contains(_SHEET_ERROR), None).gather(
            self.codes
        )

    def rows(self, flags: pl.Series) -> int:
        return int(flags.gather(self.codes).sum()) if flags.any() else 0

    def error(self, flags: pl.Series, cause: str) -> InputError:
        row = flags.gather(self.codes).arg_true()[0]
        value, column = self.values[self.codes[row]][:60], self.stack.header[self.place]
        return InputError(f"{self.stack.place(row)}: {value!r} in column {column!r} {cause}")
