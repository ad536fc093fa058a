"""Takeout's CSV files: series with a `timestamp` and a `data source`, sleeps, and the profile."""

import re
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit.data.arrays import Bools, Floats
from wearaudit.data.study import DAY, MINUTE
from wearaudit.formats import names
from wearaudit.formats.clock import Zone
from wearaudit.formats.exports.fitbit import readings
from wearaudit.formats.exports.fitbit.readings import PHONE, TRACKER, Readings
from wearaudit.formats.identifiers import fields
from wearaudit.formats.notes import Log
from wearaudit.formats.sheets.sheet import Sheet, Stack, factorize
from wearaudit.formats.tables import dates, known
from wearaudit.formats.tables.attributes import Traits
from wearaudit.formats.tables.part import distinct_codes

# Distance comes in metres, and altitude in millimetres.
_UNITS = {"distance": ("distance", 1e-3), "weightgrams": ("weight_kg", 1e-3), "altitude": ("altitude", 1e-3)}
_CONSTANT = r"^[A-Z][A-Z_]*$"  # how Fitbit spells its own labels, unlike anything that a wearer typed
_MOST_LABELS = 12  # Each becomes a column; Fitbit's levels and zones have about five.
_STAGES = {
    "DEEP": "deep_minutes",
    "LIGHT": "light_minutes",
    "REM": "rem_minutes",
    "RESTLESS": "restless_minutes",
}
_AFTER_CLOCK = r"\d:\d\d\S*?\s?"
_PHONE = "(?i)phone|mobile|health ?(connect|kit)|app$"
_SLEEP_FIELD = re.compile(
    "sleep(stage)?(id|type|start|end|created|lastupdated)|(start|end)utcoffset|datasource|algorithmversion"
    "|minutes(asleep|awake|insleepperiod|afterwakeup|tofallasleep|longestawakening|topersistentsleep)"
)
_PROFILE_SETTING = re.compile(
    ".*(unit|setting|format|locale)|timezone|startofweek|sleeptracking|child|membersince|stridelength.*"
)
_TRAITS = {
    "gender": "sex",
    "height": "height_cm",
    "weight": "weight_kg",
    "country": "country",
    "state": "state",
}


def series(kind: str, stack: Stack, order: str | None, log: Log) -> list[Readings]:
    """The readings of files of one kind. Their cells are converted at once, but each file counts by itself."""
    cells = known.KnownColumns(stack, log, "timestamp", order)
    bare = kind.removeprefix("daily_")
    in_utc = _in_utc(cells, "timestamp", cells.seconds)
    measured = {key: cells.measure(key) for key in cells.others(["timestamp", "datasource"])}
    numbers = _numbers(bare, cells, {k: c for k, c in measured.items() if c.dtype == pl.Float64})
    labels = {key: _Labels.of(column) for key, column in measured.items() if column.dtype != pl.Float64}
    ranks, source = _sources(cells)
    result = []
    for rows in cells.files():
        written = cells.seconds[rows]
        daily = kind.startswith("daily_") or readings.are_days(names.canonical(bare) or bare, written)
        seconds = written // DAY * DAY if daily else in_utc[rows]
        collect = partial(readings.collect, utc=True, daily=daily)
        for key, column in labels.items():
            levels = column.levels(rows)
            if levels is None:
                text = "Fitbit columns of labels, which are not read: {columns}."
                where = str(cells.stack.sources[cells.stack.origin[rows.start]])
                log.lose(text, columns=[f"{kind}: {cells.name(key)}"], where=[where])
            for level, has_it in (levels or {}).items():
                result.append(
                    collect(f"{bare}_{level.lower()}_count", seconds[has_it], np.ones(has_it.sum()))
                )
        codes = distinct_codes(source[rows]) if len(ranks) > 1 else [0]
        for code in codes:
            its = source[rows] == code if len(codes) > 1 else slice(None)
            result += [
                collect(name, seconds[its], values[rows][its], rank=ranks[code]) for name, values in numbers
            ]
    return result


@dataclass(frozen=True)
class _Labels:
    """A column's distinct labels, whether each is one of Fitbit's own, and each row's place among them."""

    labels: list[str]
    is_fitbits: list[bool]
    codes: NDArray[np.uint32]

    @classmethod
    def of(cls, column: pl.Series) -> "_Labels":
        labels, codes = factorize(column)
        return cls(labels.to_list(), labels.str.contains(_CONSTANT).to_list(), codes)

    def levels(self, rows: slice) -> dict[str, Bools] | None:
        """Which of these rows have each label. None unless the labels are a few of Fitbit's."""
        codes = self.codes[rows]
        present = [code for code in np.unique(codes).tolist() if self.labels[code]]
        if len(present) > _MOST_LABELS or not all(self.is_fitbits[code] for code in present):
            return None
        return {self.labels[code]: codes == code for code in present}


def _numbers(bare: str, cells: known.KnownColumns, columns: dict[str, pl.Series]) -> list[tuple[str, Floats]]:
    """Each column's name as a measure, and its values in that measure's unit."""
    result = []
    for key, column in columns.items():
        name, factor = f"{bare}_{'_'.join(names.words(cells.name(key)))}", 1.0
        if len(columns) == 1 or key == names.key(bare):
            name, factor = _UNITS.get(key) or _UNITS.get(bare) or (names.canonical(bare) or bare, 1.0)
        result.append((name, column.to_numpy() if factor == 1 else column.to_numpy() * factor))
    return result


def _sources(cells: known.KnownColumns) -> tuple[list[tuple[int, str]], NDArray[np.uint32]]:
    """The rank of each data source, and each row's place among them."""
    if "datasource" not in cells:
        return [(TRACKER, "")], np.zeros(len(cells.seconds), np.uint32)
    written, codes = factorize(cells.cells("datasource"))
    sources, stripped = factorize(written.str.strip_chars())
    ranks = [(PHONE if re.search(_PHONE, each) else TRACKER, each) for each in sources]
    return ranks, codes if sources.equals(written) else stripped.take(codes)


def sleep(sheet: Sheet, order: str | None, log: Log) -> tuple[pl.DataFrame, list[tuple[int, Zone]]]:
    """A row for each sleep on the wearer's clock, and the offsets that the sleeps state."""
    cells = known.KnownColumns(sheet, log, "sleepstart", order)
    _leave_others(cells)
    start = _in_utc(cells, "sleepstart", cells.seconds)
    end = _in_utc(cells, "sleepend", cells.times("sleepend", order))
    before, after = (_offsets(cells.text(f"{edge}utcoffset"), "^") for edge in ("start", "end"))
    frame = pl.DataFrame(
        {
            "day": (np.fmax(end, start) + after) // DAY * DAY,
            "start": start + before,
            "sleep_minutes": cells.numbers("minutesasleep"),
            "awake_minutes": cells.numbers("minutesawake"),
            "bed_minutes": pl.Series((end - start) / MINUTE, nan_to_null=True),
        }
    )
    return frame, [(int(instant), int(offset)) for instant, offset in zip(start, before, strict=True)]


def stages(sheet: Sheet, order: str | None, log: Log) -> pl.DataFrame:
    """A row for each sleep on the wearer's clock, with its minutes in each stage. The file's times are in UTC."""
    cells = known.KnownColumns(sheet, log, "sleepstagestart", order)
    _leave_others(cells)
    start = _in_utc(cells, "sleepstagestart", cells.seconds)
    end = _in_utc(cells, "sleepstageend", cells.times("sleepstageend", order))
    rows = pl.DataFrame(
        {
            "sleep": cells.text("sleepid"),
            "stage": cells.text("sleepstagetype"),
            "start": start + _offsets(cells.text("startutcoffset"), "^"),
            "end": np.fmax(end, start) + _offsets(cells.text("endutcoffset"), "^"),
            "minutes": np.nan_to_num(end - start) / MINUTE,
        }
    ).unique()
    minutes, stage = pl.col("minutes"), pl.col("stage")
    return rows.group_by("sleep").agg(
        day=pl.col("end").max() // DAY * DAY,
        start=pl.col("start").min(),
        bed_minutes=minutes.sum(),
        sleep_minutes=minutes.filter(~stage.is_in(["AWAKE", "RESTLESS"])).sum(),
        **{
            name: pl.when((stage == key).any()).then(minutes.filter(stage == key).sum())
            for key, name in _STAGES.items()
        },
    )


def _leave_others(cells: known.KnownColumns) -> None:
    """Account for the columns of a table of sleeps or stages that give no measure."""
    fitbits = [key for key in cells.places if _SLEEP_FIELD.fullmatch(key)]
    cells.leave_others("Fitbit", fitbits)
    details = [
        key for key in fitbits if key.startswith("minutes") and key not in ("minutesasleep", "minutesawake")
    ]
    cells.log.details("Fitbit", map(cells.name, details), cells.stack.where[0])


def without_overlaps(frame: pl.DataFrame) -> pl.DataFrame:
    """A night that was scored again has a second row. The longer one is kept."""
    reach = (pl.col("start") + pl.col("bed_minutes") * MINUTE).cum_max().shift(1)
    frame = frame.sort("start").with_columns(night=(pl.col("start") >= reach).fill_null(True).cum_sum())
    return frame.sort("bed_minutes", "sleep_minutes").unique("night", keep="last").drop("night")


def profile(sheet: Sheet, log: Log) -> tuple[Traits, str]:
    """The account's attributes and time zone. Height and weight are metric, whatever units the app shows."""
    given = {
        names.key(name): fields.clean(cell)
        for name, cell in zip(sheet.header, sheet.frame.row(0), strict=True)
    }
    for name in sheet.header:
        fields.in_field(name, given[names.key(name)], str(sheet.source), log)
    cells = known.KnownColumns(sheet, log)
    unknown = [
        name
        for name in sheet.header
        if given[key := names.key(name)]
        and key not in _TRAITS
        and not (_PROFILE_SETTING.fullmatch(key) or fields.is_identifier(name, given[key]))
    ]
    log.unread("Fitbit", unknown, str(sheet.source))
    traits = {name: cells.measure(key)[0] for key, name in _TRAITS.items() if given.get(key)}
    return {name: value for name, value in traits.items() if value}, given.get("timezone", "")


def _in_utc(cells: known.KnownColumns, key: str, as_written: Floats) -> Floats:
    if key in cells.zones and len(cells.zones[key]) == 1:
        (offset,) = _offsets(cells.zones[key], "^")
        return as_written - offset if offset else as_written
    return as_written - _offsets(cells.text(key), _AFTER_CLOCK)


def _offsets(text: pl.Series, before: str) -> Floats:
    """The seconds of an offset such as -04:00 at the end of each cell, or 0."""
    if not text.str.contains(r"[-+]\d\d?:?\d\d$").any():
        return np.zeros(len(text))
    return dates.offset_seconds(text, before + r"([-+])(\d\d?):?(\d\d)$").fill_null(0).to_numpy()
