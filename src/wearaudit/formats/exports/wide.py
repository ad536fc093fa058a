"""Wide tables, with a column for each date or for each slot of a day or an hour."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from wearaudit.data.study import DAY, HOUR, MINUTE
from wearaudit.formats import names
from wearaudit.formats.notes import Log
from wearaudit.formats.sheets.sheet import Sheet, positional
from wearaudit.formats.tables import dates, time_column
from wearaudit.formats.tables.times import SLOT

_DATE = (
    r"(?:\d{1,4}[-/._]\d{1,2}[-/._]\d{1,4}|\d{1,2}[- ]?[a-z]{3,9}\.?[- ]?\d{2,4}|[a-z]{3,9} \d{1,2},? \d{4}"
    r"|(?:19|20)\d\d[01]\d[0-3]\d)(?:[ t]\d\d?:\d\d(?::\d\d)?)?"
)
_CLOCK = r"(?:1899-12-3[01] )?\d\d?(?:[:.]\d\d(?::00)?(?: ?[ap]m)?| ?[ap]m)"
# The key is at either end of the name, and the measure, if it is named, at the other.
_KEYED = r"(?P<before>\D*?)(?P<key>{})(?P<after>\D*)"
_SLOT_WORDS = re.compile(r"(?:^|[\W_])(?:x|t|h|m|hour|min|minute|slot|epoch|bin|time)$", re.IGNORECASE)
# Slots that are only numbered, by how many there are. A questionnaire may have 24 or 48 items too, but not more.
_STEPS = {
    24: HOUR,
    48: 30 * MINUTE,
    96: 15 * MINUTE,
    144: 10 * MINUTE,
    288: 5 * MINUTE,
    1_440: MINUTE,
    60: MINUTE,
}
_MOST_ITEMS = 144  # of a questionnaire
_FEWEST_SLOTS = 4  # as for night, morning, afternoon and evening
_FEWEST_DAYS = 5  # numbered days in a row; fewer are as likely a score at a few visits

Families = dict[str, dict[str, int]]  # each measure's columns, by the date or slot in their names


@dataclass(frozen=True)
class WideLayout:
    """`column` tells when the values of each of `keys` were measured. `step` is set for slots."""

    families: Families
    keys: list[str]
    name: str
    column: pl.Series
    step: int | None = None


def find_layout(sheet: Sheet) -> WideLayout | None:
    if sum(bool(re.search(r"\d", name)) for name in sheet.header) < 2:
        return None
    return _by_date(sheet) or _by_slot(sheet) or _by_day_number(sheet)


def adapt(sheet: Sheet, log: Log) -> list[Sheet]:
    """The long table that a wide one stands for, and one of whatever else its rows say of the whole day."""
    layout = find_layout(sheet)
    if layout is None:
        return [sheet]
    text = "A column for each date or time slot is read as a row for each, in {n} table(s)."
    log.add("chosen", text, where=[str(sheet.source)])
    spread = {place for family in layout.families.values() for place in family.values()}
    others = [place for place in range(len(sheet.header)) if place not in spread]
    if layout.step is None:
        return [_unfold(sheet, layout, others)]
    labels = [place for place in others if place == 0 or _is_label(sheet, place)]
    if labels == others:
        return [_unfold(sheet, layout, labels)]
    header = tuple(sheet.header[place] for place in others)
    rest = replace(sheet, header=header, frame=positional(map(sheet.frame.to_series, others)))
    return [_unfold(sheet, layout, labels), rest]


def _unfold(sheet: Sheet, layout: WideLayout, kept: Sequence[int]) -> Sheet:
    rows, slots = np.divmod(np.arange(sheet.frame.height * len(layout.keys)), len(layout.keys))
    measures, empty = [], pl.Series([None] * sheet.frame.height)
    for family in layout.families.values():
        cells = [sheet.frame.to_series(family[key]) if key in family else empty for key in layout.keys]
        kinds = {column.dtype for column in cells} - {pl.Null()}
        kind = kinds.pop() if len(kinds) == 1 else pl.String()
        whole = [column.cast(kind) for column in cells]
        measures.append(pl.concat(whole).gather(slots * sheet.frame.height + rows))
    filled = np.any([column.is_not_null().to_numpy() for column in measures], axis=0)
    rows, slots = rows[filled], slots[filled]
    columns = [sheet.frame.to_series(place).gather(rows) for place in kept]
    return replace(
        sheet,
        header=(*(sheet.header[place] for place in kept), layout.name, *layout.families),
        frame=positional([*columns, layout.column.gather(slots), *(m.filter(filled) for m in measures)]),
        step=layout.step,
        rows=rows if sheet.rows is None else sheet.rows[rows],
    )


def _is_label(sheet: Sheet, place: int) -> bool:
    """Whether a column may say whose a row is or when it is from."""
    name, column = sheet.header[place], sheet.frame.to_series(place)
    is_text = column.dtype == pl.String and not time_column.sample(column).str.contains(r"^[-\d.,]+$").any()
    return (
        names.is_person(name)
        or names.is_time(name)
        or names.key(name) in ("hour", "year", "month")
        or is_text
    )


def _families(header: Sequence[str], key: str) -> Families:
    families: Families = defaultdict(dict)
    for place, name in enumerate(header):
        if found := re.fullmatch(_KEYED.format(key), name, re.IGNORECASE):
            families[(found["before"] + found["after"]).strip("_-. ()")][found["key"].lower()] = place
    return families


def _named(families: Families) -> Families:
    """The families under their measures' names. Without one, the file's name may say what the value is."""
    return {_SLOT_WORDS.sub("", stem) or "value": family for stem, family in families.items()}


def _keys(families: Families) -> list[str]:
    return list(dict.fromkeys(key for family in families.values() for key in family))


def _by_date(sheet: Sheet) -> WideLayout | None:
    families = {stem: found for stem, found in _families(sheet.header, _DATE).items() if len(found) > 1}
    if not (keys := _keys(families)):
        return None
    text = pl.Series(keys, dtype=pl.String).str.replace_all("_", "-")
    if not (dates.looks_dated(text) | text.str.contains(r"^\d{8}$")).all():
        return None
    return WideLayout(_named(families), keys, "date", text)


def _by_day_number(sheet: Sheet) -> WideLayout | None:
    families = {}
    for stem, found in _families(sheet.header, r"\d{1,4}").items():
        word = re.search(r"(?:^|[\W_])d$|[\W_]?day$", stem, re.IGNORECASE)
        if word and len(found) >= _FEWEST_DAYS and _are_consecutive(found):
            families[stem[: word.start()]] = found
    if not families or any(map(time_column.is_dated, sheet.frame)):
        return None
    keys = _keys(families)
    return WideLayout(_named(families), keys, "day", pl.Series(keys))


def _by_slot(sheet: Sheet) -> WideLayout | None:
    if len(sheet.header) <= _FEWEST_SLOTS or not any(map(names.is_time, sheet.header)):
        return None
    for pattern, read in ((_CLOCK, _clock_seconds), (r"\d{1,4}", _numbered_seconds)):
        found = {
            stem: family
            for stem, family in _families(sheet.header, pattern).items()
            if len(family) >= _FEWEST_SLOTS
        }
        seconds = {stem: read(stem, list(family)) for stem, family in found.items()}
        slots = max(seconds.values(), key=len, default=[])
        step = int(np.gcd.reduce([*slots, DAY]))
        if slots and step % MINUTE == 0:
            families = {
                stem: dict(zip(map(str, seconds[stem]), family.values(), strict=True))
                for stem, family in found.items()
                if sorted(seconds[stem]) == sorted(slots)
            }
            offsets = (pl.Series(sorted(slots)) * dates.SECOND).cast(pl.Duration("us"))
            return WideLayout(_named(families), list(map(str, sorted(slots))), SLOT, offsets, step)
    return None


def _clock_seconds(stem: str, keys: list[str]) -> list[int]:
    """The times of day that the keys spell, if they are evenly spaced, as those of a few visits or cut-offs are not."""
    seconds = dates.clocks(pl.Series(keys)) // dates.SECOND
    even = not seconds.has_nulls() and seconds.sort().diff().drop_nulls().n_unique() == 1
    return seconds.to_list() if even and (len(keys) >= 12 or all(":" in key for key in keys)) else []


def _numbered_seconds(stem: str, keys: list[str]) -> list[int]:
    """When each slot begins: 0 to 23 or 1 to 24 are hours, 0000 to 2345 a clock's, and 00 to 59 an hour's minutes."""
    numbers, step = list(map(int, keys)), _STEPS.get(len(keys))
    measure = _SLOT_WORDS.sub("", stem)
    timed = measure != stem or not stem or names.canonical(measure) or len(keys) > _MOST_ITEMS
    if step is None or not (timed or "00" in keys):
        return []
    if _are_consecutive(keys) and min(numbers) <= 1:
        return [(number - min(numbers)) * step for number in numbers]
    clock = [number // 100 * HOUR + number % 100 * MINUTE for number in numbers]
    return clock if sorted(clock) == list(range(0, DAY, step)) else []


def _are_consecutive(keys: Sequence[str] | dict[str, int]) -> bool:
    numbers = sorted(map(int, keys))
    return numbers == list(range(numbers[0], numbers[0] + len(numbers)))
