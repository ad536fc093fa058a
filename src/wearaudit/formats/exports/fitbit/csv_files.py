"""Takeout's CSV files: series with a `timestamp` and a `data source`, sleeps, and the profile."""

import re

import numpy as np
import polars as pl

from wearaudit.data.arrays import Floats
from wearaudit.data.study import DAY, MINUTE
from wearaudit.formats import names
from wearaudit.formats.clock import Zone
from wearaudit.formats.exports.fitbit import readings
from wearaudit.formats.exports.fitbit.readings import PHONE, TRACKER, Readings
from wearaudit.formats.identifiers import fields
from wearaudit.formats.notes import Log
from wearaudit.formats.sheets.sheet import Sheet
from wearaudit.formats.tables import dates, known
from wearaudit.formats.tables.attributes import Traits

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


def series(kind: str, sheet: Sheet, order: str | None, log: Log) -> list[Readings]:
    cells = known.KnownColumns(sheet, log, "timestamp", order)
    seconds, bare = cells.seconds, kind.removeprefix("daily_")
    daily = kind.startswith("daily_") or readings.are_days(names.canonical(bare) or bare, seconds)
    seconds = seconds // DAY * DAY if daily else _in_utc(cells, "timestamp", seconds)
    source = (
        cells.text("datasource").fill_null("") if "datasource" in cells else pl.Series([""] * len(seconds))
    )
    keys = cells.others(["timestamp", "datasource"])
    measured = {key: cells.measure(key) for key in keys}
    result, labels = [], []
    for key, column in measured.items():
        if column.dtype == pl.Float64:
            continue
        levels = column.drop_nulls().unique().sort()
        if len(levels) > _MOST_LABELS or not levels.str.contains(_CONSTANT).all():
            labels.append(f"{kind}: {cells.name(key)}")
            continue
        for level in levels:
            times = seconds[(column == level).fill_null(False).to_numpy()]
            name = f"{bare}_{level.lower()}_count"
            result.append(readings.collect(name, times, np.ones(len(times)), utc=True, daily=daily))
    log.lose(
        "Fitbit columns of labels, which are not read: {columns}.",
        n=len(labels),
        columns=labels,
        where=[str(sheet.source)],
    )
    numbers = {key: column.to_numpy() for key, column in measured.items() if column.dtype == pl.Float64}
    for key, values in numbers.items():
        name, factor = f"{bare}_{'_'.join(names.words(cells.name(key)))}", 1.0
        if len(numbers) == 1 or key == names.key(bare):
            name, factor = _UNITS.get(key) or _UNITS.get(bare) or (names.canonical(bare) or bare, 1.0)
        for each in source.unique().sort():
            rows = (source == each).to_numpy()
            rank = (PHONE if re.search(_PHONE, each) else TRACKER, each)
            result.append(
                readings.collect(name, seconds[rows], values[rows] * factor, utc=True, daily=daily, rank=rank)
            )
    return result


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
    return as_written - _offsets(cells.text(key), _AFTER_CLOCK)


def _offsets(text: pl.Series, before: str) -> Floats:
    """The seconds of an offset such as -04:00 at the end of each cell, or 0."""
    if not text.str.contains(r"[-+]\d\d?:?\d\d$").any():
        return np.zeros(len(text))
    return dates.offset_seconds(text, before + r"([-+])(\d\d?):?(\d\d)$").fill_null(0).to_numpy()
