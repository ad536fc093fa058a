"""Text and numbers to instants, in microseconds on the wearer's clock. Callers pass distinct values."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from wearaudit.data.arrays import Bools, Floats, slices
from wearaudit.data.study import DAY, HOUR, MINUTE
from wearaudit.formats.sheets.sheet import Ints

ORDERS = ("dmy", "mdy", "ymd")
SECOND = 1_000_000
YEARS = (1900, 2200)  # A date lies in the first or after it, and before the second.

# How the months begin in English, German, Dutch, French, Spanish, Portuguese, Italian and Swedish.
_MONTHS = (
    "jan|jän|ene|gen",
    "feb|fév|fev",
    "mar|mär|maer|mrz|maa|mrt",
    "apr|avr|abr",
    "may|mai|mei|mag|maj",
    "jun|juin|giu",
    "jul|juil|lug",
    "aug|aoû|aou|ago",
    "sep|sett|sete",
    "oct|okt|ott|outu",
    "nov",
    "dec|dez|déc|dic",
)
_MONTH_NUMBERS = {start: i for i, starts in enumerate(_MONTHS, 1) for start in starts.split("|")}
_MONTH = f"(?:{'|'.join(_MONTHS)})[a-zçûé]*"
_CLOCK = (
    r"(?P<hour>[0-9]{1,2})(?:[:.](?P<minute>[0-9]{2})(?:[:.](?P<second>[0-9]{2}(?:[.,][0-9]+)?))?)?"
    r"\s*(?:(?P<half>[ap])\.?m\.?)?\s*(?P<zone>z|(?:utc|gmt)?\s*[-+][0-9]{1,2}(?::?[0-9]{2})?|[a-z]{2,4}t|utc|[ce-p][sd]?t)?"
)
_DATE = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+)?"
    rf"(?P<a>[0-9]{{1,4}}|{_MONTH})(?:st|nd|rd|th)?[-/.\s]+(?P<b>[0-9]{{1,2}}|{_MONTH})(?:st|nd|rd|th)?[-/.,\s]+"
    r"(?P<c>[0-9]{1,4})\.?"
)
_STAMP = rf"{_DATE}(?:(?:t|_|,?\s+){_CLOCK})?$"
# Other spellings, and how to bring each to one that `_STAMP` knows.
_RESPELLINGS = (
    (r"^([12][0-9]{3})([01][0-9])([0-3][0-9])[t _]([0-9]{2}):?([0-9]{2}):?([0-9]{2})", "$1-$2-$3 $4:$5:$6"),
    (rf"^([0-9]{{1,4}})({_MONTH})([0-9]{{1,4}})(?:[: ]|$)", "$1 $2 $3 "),  # Stata and SAS: 15jan2024
    (
        rf"^(?:[a-z]{{3}} )?({_MONTH}) +([0-9]{{1,2}}) ([0-9:]{{8}})(?: [a-z]{{3,4}})? ([0-9]{{4}})$",
        "$1 $2 $4 $3",
    ),
    (r"^([0-9]{1,2}) de (\S+) de ", "$1 $2 "),
    (r"^([0-9]{4}) ?[年년] ?([0-9]{1,2}) ?[月월] ?([0-9]{1,2}) ?[日일]", "$1-$2-$3"),
)
_TIDY = pl.first().str.normalize("NFKC").str.strip_chars().str.to_lowercase()
# Every spelling of a date has three numbers, or eight digits, or the name of a month.
_MAY_BE_DATED = r"[0-9][^0-9]+[0-9]+[^0-9]+[0-9]|[0-9]{8}|[a-zäéû]{3}"
SERIAL_DAYS = (20_000, 80_000)  # a spreadsheet's numbers for the years 1954 to 2119
SERIAL_1970 = 25_569
UNIX_SECONDS = (1e8, 5e9)  # 1973 to 2128


def on_grid(instants: Ints, step: int) -> bool:
    """Whether all instants begin a period of `step` seconds."""
    blocks = (instants[rows] for rows in slices(len(instants), 2**15))
    return all(np.array_equal(block // (step * SECOND) * (step * SECOND), block) for block in blocks)


def tidy(text: pl.Series) -> pl.Series:
    """In lower case, without padding, and with full-width letters and digits as plain ones."""
    return text.to_frame().select(_TIDY).to_series()


def readings(text: pl.Series) -> pl.DataFrame:
    """Each value under each of `ORDERS`, null where it is no date, and whether it names a `zone`.

    A value that begins with its year or spells its month is the same under every order.
    """
    parts = _respell(tidy(text)).str.extract_groups(_STAMP).struct.unnest()
    clock, zone = parts.select(clock=_clock(), zone=pl.col("zone").is_not_null())
    a, b, c = (_Field.of(parts[name]) for name in "abc")
    free = {"dmy": _days(c, b, a), "mdy": _days(c, a, b), "ymd": _days(a, b, c)}
    spelled = [a.is_full_year, a.is_name, b.is_name]
    fixed = [free["ymd"], free["mdy"], free["dmy"]]
    days = {order: pl.Series(np.select(spelled, fixed, free[order]), nan_to_null=True) for order in ORDERS}
    instants = {order: days[order].cast(pl.Int64) * (DAY * SECOND) + clock for order in ORDERS}
    return pl.DataFrame({**instants, "zone": zone})


def one_reading(text: str) -> int | None:
    """The instant of one value, unless it is no date, or its day and month could be swapped."""
    found = set(readings(pl.Series([text])).select("dmy", "mdy").row(0)) - {None}
    return found.pop() if len(found) == 1 else None


def offset_seconds(text: pl.Series, pattern: str) -> pl.Series:
    """Offsets from UTC, null where there is none. The groups of `pattern` are the sign, hours and minutes."""
    sign, hours, minutes = text.str.extract_groups(pattern).struct.unnest()
    size = hours.cast(pl.Float64) * HOUR + minutes.cast(pl.Float64).fill_null(0) * MINUTE
    return (-size).zip_with((sign == "-").fill_null(False), size)


def looks_dated(text: pl.Series) -> pl.Series:
    """Whether each value has the form of a date. Spreadsheets store a bare time of day as one in 1899."""
    text = tidy(text)
    if not (maybe := text.str.contains(_MAY_BE_DATED)).any():
        return maybe
    text = _respell(text)
    return (text.str.contains(_STAMP) | text.str.contains("^[0-9]{8}[t _][0-9]{2}")) & ~looks_clock(text)


def is_date_alone(text: pl.Series) -> pl.Series:
    """Whether each value has the form of a date without a time of day."""
    return tidy(text).str.contains(f"{_DATE}$")


def looks_clock(text: pl.Series) -> pl.Series:
    return _bare_clock(text).str.contains(r"^[0-9]{1,2}(:[0-9]{2}|\s*[ap]m$)")


def clocks(text: pl.Series) -> pl.Series:
    """Times of day, or whole hours, since midnight; null where a value is neither."""
    return clock_readings(_bare_clock(text).str.replace(r"^([0-9]+)\.0$", "$1"))["clock"]


def clock_readings(text: pl.Series) -> pl.DataFrame:
    """Each value as a `clock` time since midnight, null where it is none, and whether it names a `zone`."""
    parts = tidy(text).str.extract_groups(f"^{_CLOCK}$").struct.unnest()
    return parts.select(
        clock=pl.when(pl.col("hour").is_not_null()).then(_clock()), zone=pl.col("zone").is_not_null()
    )


def from_numbers(numbers: pl.Series) -> tuple[pl.Series, str]:
    """Instants from numbers, null where one does not fit the others, and what the numbers are."""
    middle = numbers.abs().median()
    size = middle if isinstance(middle, float) else 0.0
    x = pl.col("x")
    if 1900_01_01 <= size <= 2100_12_31:
        text = x.cast(pl.Int64, strict=False).cast(pl.String)
        micros, kind = text.str.to_date("%Y%m%d", strict=False).dt.epoch("us"), "dates without separators"
    elif size >= UNIX_SECONDS[0]:
        scale = next((10.0**power for power in (0, 3, 6) if size < 10.0 ** (10 + power)), 1e9)
        micros = pl.when((x / scale).is_between(*UNIX_SECONDS)).then(x * (SECOND / scale))
        kind = "Unix times, which are in UTC and may not be the wearer's clock"
    elif SERIAL_DAYS[0] <= size <= SERIAL_DAYS[1]:
        micros = pl.when(x.is_between(*SERIAL_DAYS)).then(((x - SERIAL_1970) * DAY).round() * SECOND)
        kind = "spreadsheet dates"
    else:
        micros = pl.when((x == x.round()) & (x.abs() < SERIAL_DAYS[0])).then(x * DAY * SECOND)
        kind = "day numbers"
    return numbers.to_frame("x").select(micros.cast(pl.Int64, strict=False)).to_series(), kind


def as_numbers(text: pl.Series) -> pl.Series:
    """Times that are written as numbers, such as "45322,5" or "Day 3"; null for any other."""
    text = tidy(text).str.replace(r"^day[\s_]*", "").str.replace(",", ".", literal=True)
    return text.cast(pl.Float64, strict=False).fill_nan(None)


def _respell(text: pl.Series) -> pl.Series:
    if not text.str.contains(r"^[0-9]{8}.|^[0-9 :]*\p{L}").any():
        return text
    for pattern, spelling in _RESPELLINGS:
        text = text.str.replace(pattern, spelling)
    return text.str.strip_chars()


def _bare_clock(text: pl.Series) -> pl.Series:
    return tidy(text).str.replace(r"^(1899-12-3[01]|1904-01-01) ", "")


@dataclass(frozen=True)
class _Field:
    """One of a date's three fields, as each thing that it could be, and NaN where it cannot."""

    year: Floats
    month: Floats
    day: Floats
    is_full_year: Bools
    is_name: Bools

    @classmethod
    def of(cls, text: pl.Series) -> "_Field":
        number, size = text.cast(pl.Float64, strict=False).to_numpy(), text.str.len_bytes().to_numpy()
        is_name = np.isnan(number) & (size > 0)
        # As in POSIX, the years 69 to 99 are of the last century.
        year = np.where(size == 2, number + np.where(number < 69, 2000, 1900), number)
        short = np.where(size <= 2, number, np.nan)
        month = short
        if is_name.any():
            start = text.str.extract(f"^({'|'.join(_MONTHS)})")
            named = start.replace_strict(_MONTH_NUMBERS, default=None, return_dtype=pl.Float64)
            month = np.where(is_name, named.to_numpy(), short)
        return cls(year, month, short, (size == 4) & ~is_name, is_name)


def _days(years: _Field, months: _Field, days: _Field) -> Floats:
    """The days since 1970, NaN for a date that does not exist."""
    year, month, day = years.year, months.month, days.day
    valid = (year >= YEARS[0]) & (year < YEARS[1]) & (month >= 1) & (month <= 12) & (day >= 1)
    start = np.where(valid, (year - 1970) * 12 + month - 1, 0).astype(np.int64).astype("datetime64[M]")
    first, following = (edge.astype("datetime64[D]").astype(np.int64) for edge in (start, start + 1))
    return np.where(valid & (day <= following - first), first + day - 1, np.nan)


def _clock() -> pl.Expr:
    hour, minute = (pl.col(name).cast(pl.Int64).fill_null(0) for name in ("hour", "minute"))
    second = pl.col("second").str.replace(",", ".", literal=True).cast(pl.Float64).fill_null(0)
    half = pl.col("half")
    of_24 = half.is_null() | (hour > 12)
    hour = pl.when(of_24).then(hour).when(half == "p").then(hour % 12 + 12).otherwise(hour % 12)
    seconds = hour * HOUR + minute * MINUTE + second
    valid = (seconds <= DAY) & (minute < 60) & (second < 61)
    return pl.when(valid).then((seconds * SECOND).round().cast(pl.Int64))
