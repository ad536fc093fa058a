"""Tells by name and content which of a table's columns are direct identifiers."""

import re
from collections.abc import Collection, Iterable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit.data.study import DAY, IdentifierKind
from wearaudit.formats import names
from wearaudit.formats.identifiers import rules
from wearaudit.formats.notes import Log
from wearaudit.formats.sheets.sheet import Ints, Stack
from wearaudit.formats.tables import dates, time_column
from wearaudit.formats.tables.values import MISSING

DROPPED = "Columns that the codebook drops, and which must not be shared: {columns}."
QUANTITIES = ("measure", "attribute", "sensitive")  # the roles that say that a column is no identifier
_GLANCE = 200  # cells that show what a column holds
_EIGHT_DIGITS = 10**7  # as a date has, and a Unix time has more
_SHORTEST_ADDRESS = len("a@b.cd")
_MOST = 0.8  # of a column's cells, which leaves room for blanks, slips and exceptions
_SECOND_VALUES = 1.1  # values for each person, if one in ten has a misspelt second
_LONGER_THAN_A_STUDY = 10 * 365 * DAY * dates.SECOND
# Such columns hold a vocabulary, however long or capitalised its entries are.
_VOCABULARY = re.compile(
    "question|item|label|type|categor|class|level|status|source|device|model|activity|zone|occupation|job"
    "|diagnos|condition|medic|drug|countr|ethnic|race|educat|site|group|sport|variable|measure"
)


def take(
    stack: Stack, places: Iterable[int], log: Log, person: NDArray[np.uint32], time: Ints | None = None
) -> set[int]:
    """Report the columns among `places` that are identifiers, and return them with those that a codebook drops.

    `person` numbers each row's person, and `time` is the rows' time in microseconds, if they have one.
    """
    found = set()
    for place in places:
        name, column = stack.header[place], stack.columns[place]
        if not column.count():
            continue
        role = stack.meaning(place).role
        if role in QUANTITIES:
            kind = _by_form(_filled(column)) if column.dtype == pl.String else None
        else:
            kind = _by_name(name, column, stack.header) or _by_content(name, column, person, time)
        cells = _filled(column) if column.dtype == pl.String and (kind or role) else column
        if role == "drop":
            _drop(stack, place, kind, cells, log)
        elif kind or role == "identifier":
            log.finds.add(kind or "subject field", names.safe(name), cells, stack.where)
            log.fates.column(stack, place, "identifier", "identifier")
        else:
            continue
        found.add(place)
    return found


def search_cells(stack: Stack, log: Log) -> None:
    """Report the addresses, phone numbers and serials in rows that are about to be left out."""
    for name, column in zip(stack.header, stack.columns, strict=True):
        if column.dtype != pl.String:
            continue
        for kind, form in rules.FORMS.items():
            for cell in column.filter(column.str.contains(form)).unique():
                found = [value for each, value in rules.in_text(cell) if each == kind]
                log.finds.add(kind, names.safe(name), found, stack.where)


def _drop(stack: Stack, place: int, kind: IdentifierKind | None, cells: pl.Series, log: Log) -> None:
    """A column that will not be shared counts for nothing, but a release must still not hold its identifiers."""
    log.fates.column(stack, place, "excluded", "drop", reason="The codebook drops it.")
    log.add("left out", DROPPED, columns=[names.safe(stack.header[place])])
    if kind:
        log.finds.keep_secret(kind, cells)


def _by_form(text: pl.Series) -> IdentifierKind | None:
    return next((kind for kind, form in rules.FORMS.items() if text.str.contains(form).any()), None)


def _filled(column: pl.Series) -> pl.Series:
    text = column.drop_nulls().unique(maintain_order=True).cast(pl.String).str.strip_chars()
    return text.filter(~text.str.to_lowercase().is_in(MISSING))


def _by_name(name: str, column: pl.Series, header: Collection[str]) -> IdentifierKind | None:
    """A name is believed if the values can be of its kind: `email` may as well count the day's messages."""
    kind = rules.by_name(name)
    if kind is None and _is_coordinate(name, column, header):
        kind = "place"
    if kind is None or column.dtype == pl.Boolean:
        return None
    text = _filled(column.drop_nulls().head(50 * _GLANCE))
    text = text.filter(~text.str.to_lowercase().is_in(["0", "1", "0.0", "1.0", "true", "false", "yes", "no"]))
    needs = {
        "name": r"\p{L}",
        "e-mail address": "@",
        "phone number": r"(\d\D{0,2}){7}",
        "birth date": r"\d\D+\d|\d{5}|\p{L}{3}",
        "free text": r"\p{L}",
        "time code": r"\d{5}",
    }
    return kind if text.str.contains(needs.get(kind, ".")).any() else None


def _is_coordinate(name: str, column: pl.Series, header: Collection[str]) -> bool:
    """A "lat" may be a latency and a "long" a length, so each needs the other, or else degrees with decimals."""
    words = set(names.words(name))
    latitude = {"lat", "lats", "latitude", "latitud", "breite"}
    longitude = {"lon", "long", "lng", "longitud", "länge"}
    if not words & (latitude | longitude):
        return False
    rest = words - latitude - longitude
    partner = longitude if words & latitude else latitude
    if any(partner & (others := set(names.words(other))) and others - partner == rest for other in header):
        return True
    degrees = column.head(_GLANCE).cast(pl.Float64, strict=False).drop_nulls()
    fine = 2 * (degrees != degrees.round(2)).sum() > len(degrees) and (degrees.abs() <= 180).all()
    return bool(fine and words & {"lat", "lon", "lng"} and not words & {"sleep", "rem", "onset", "flexion"})


def _by_content(
    name: str, column: pl.Series, person: NDArray[np.uint32], time: Ints | None
) -> IdentifierKind | None:
    if column.dtype == pl.Datetime:
        return "birth date" if _are_births(name, column, person, time) else None
    if column.dtype != pl.String:
        return "time code" if column.dtype.is_numeric() and _encode_times(name, column, time) else None
    head = column.head(_GLANCE).drop_nulls()
    head = head if len(head) else column.drop_nulls().head(_GLANCE)
    numeric = head.cast(pl.Float64, strict=False).count() == len(head) and not head.str.starts_with("+").all()
    if numeric and not _has_at_sign(column):
        return "time code" if _encode_times(name, column, time) else None
    text = _filled(column)
    if text.is_empty():
        return None
    if time_column.is_dated(column):
        return "birth date" if _are_births(name, column, person, time) else None
    is_free_form = not _VOCABULARY.search(names.key(name))
    sentences = text.str.contains(r"^[^\[{].*\p{L}[,.;:!?]? (\S+ ){2}\S*\p{L}")
    if is_free_form and 2 * sentences.sum() >= len(text) and 2 * len(text) > _occasions(column, person):
        return "free text"
    if kind := _by_form(text):
        return kind
    if text.str.contains(rules.OWNED_DEVICE).any():
        return "name"
    if 2 * text.str.contains(rules.PLACE).sum() >= len(text):
        return "place"
    slips = 1 if len(text) > 2 else 0
    if is_free_form and len(text) > 1 and _are_names(text) and _one_each(column, person, slips):
        return "name"
    return "time code" if _encode_times(name, column, time) else None


def _has_at_sign(text: pl.Series) -> bool:
    """Only cells that are long enough for an address are searched, and most numbers are not."""
    is_long = text.str.len_bytes() >= _SHORTEST_ADDRESS
    return is_long.any() and text.filter(is_long).str.contains("@", literal=True).any()


def _occasions(column: pl.Series, person: NDArray[np.uint32]) -> int:
    """How often a value was given: in each row, or once for each person if theirs never changes."""
    frame = pl.DataFrame({"person": person, "value": column}).drop_nulls()
    people = frame["person"].n_unique()
    return people if people > 1 and frame.n_unique() == people else frame.height


def _one_each(column: pl.Series, person: NDArray[np.uint32], slips: int = 0) -> bool:
    """Whether people keep one value, and hardly any two share theirs."""
    frame = pl.DataFrame({"person": person, "value": column}).drop_nulls().unique()
    # A misspelling gives someone a second value.
    return (
        frame.height <= _SECOND_VALUES * frame["person"].n_unique() + slips
        and frame["value"].n_unique() >= _MOST * frame.height
    )


def _are_names(text: pl.Series) -> bool:
    some = text.head(_GLANCE)
    capitalised = some.filter(some.str.contains(r"^\p{Lu}\S* (\S+ )*\p{Lu}\S*\p{Ll}"))
    return sum(map(rules.is_full_name, capitalised)) >= _MOST * len(some)


def _are_births(name: str, column: pl.Series, person: NDArray[np.uint32], time: Ints | None) -> bool:
    """Whether each person has one date, years before their rows or, without rows, over a generation."""
    if names.is_time(name) or not _one_each(column, person):
        return False
    table = dates.readings(time_column.sample(column))
    days = table.select(pl.coalesce("dmy", "mdy")).to_series().drop_nulls().to_numpy()
    if not len(days):
        return False
    if time is None:
        return bool(np.ptp(days) > _LONGER_THAN_A_STUDY)
    return bool(np.median(days) < time.min() - _LONGER_THAN_A_STUDY)


def _encode_times(name: str, column: pl.Series, time: Ints | None) -> bool:
    """Whether a column that is not called a time holds each row's own, as Unix time or as a date's digits."""
    words = set(names.words(name))
    if time is None or names.is_time(name) or words & {"time", "timestamp", "date", "start", "end", "unix"}:
        return False
    largest = column.max() if column.dtype.is_numeric() else None
    if isinstance(largest, int | float) and largest < _EIGHT_DIGITS:
        return False
    rows = np.arange(0, len(column), len(column) // _GLANCE + 1)
    cells = column.gather(rows)
    text = cells.cast(pl.String)
    if not text.str.contains(r"\d{8}|[eE]\+").any():
        return False
    numbers = text.cast(pl.Float64, strict=False).fill_null(text.str.extract(r"(\d{10,19})").cast(pl.Float64))
    digits = text.str.extract(r"((?:19|20)\d{6})").str.to_date("%Y%m%d", strict=False).dt.epoch("s")
    readings = [numbers.to_numpy() / scale for scale in (1, 1e3, 1e6, 1e9)] + [digits.to_numpy()]
    # Times that count from zero, as day numbers do, lie near any small number.
    seconds = np.where(time[rows] > dates.UNIX_SECONDS[0] * dates.SECOND, time[rows] / dates.SECOND, np.nan)
    return any(np.sum(np.abs(reading - seconds) < 2 * DAY) >= _MOST * cells.count() for reading in readings)
