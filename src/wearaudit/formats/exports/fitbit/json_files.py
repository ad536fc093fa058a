"""The JSON files: series of `dateTime` and `value`, and logs of sleep, exercise and weight."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec
import numpy as np
import polars as pl

from wearaudit.data.arrays import Floats
from wearaudit.data.errors import InputError
from wearaudit.data.study import DAY, HOUR
from wearaudit.formats import names
from wearaudit.formats.exports.fitbit import readings
from wearaudit.formats.exports.fitbit.readings import Readings
from wearaudit.formats.identifiers import finds, rules
from wearaudit.formats.notes import Log
from wearaudit.formats.storage.entries import FileEntry
from wearaudit.formats.storage.text import decode

Item = dict[str, Any]
_UNITS = {"distance": 1e5, "altitude": 1 / 0.3048}  # centimetres in a kilometre, and feet in a metre
_ON_THE_WEARERS_CLOCK = ("calories", "altitude")  # though they are stamped like the series in UTC
_MAIN = {"heart_rate": "bpm", "resting_heart_rate": "value"}
_SLEEP = {
    "minutesAsleep": "sleep_minutes",
    "timeInBed": "bed_minutes",
    "minutesAwake": "awake_minutes",
    "minutesToFallAsleep": "falling_asleep_minutes",
    "minutesAfterWakeup": "after_wakeup_minutes",
} | {f"levels.summary.{stage}.minutes": f"{stage}_minutes" for stage in ("deep", "light", "rem", "restless")}
_EXERCISE = {
    "calories": "exercise_calories",
    "steps": "exercise_steps",
    "averageHeartRate": "exercise_heart_rate",
}
_DEEPEST = 8  # levels of nesting; a sleep's summary has four
_BLANK: tuple[object, ...] = (None, "", [], {})
# For each kind of record: the fields that are read or only keep the books, and Fitbit's others. Those repeat the
# series by the minute or are worked out from them.
_FIELDS = {
    "series": ("dateTime value date confidence error", ""),
    "sleep": (
        f"dateOfSleep startTime efficiency infoCode logType type {' '.join(_SLEEP)}",
        "endTime duration mainSleep isMainSleep levels",
    ),
    "exercise": (
        f"startTime duration logType lastModified hasGps shouldFetchDetails distanceUnit {' '.join(_EXERCISE)}",
        "activityName activityTypeId activityLevel activeDuration activeZoneMinutes hasActiveZoneMinutes distance "
        "elevationGain heartRateZones manualValuesSpecified originalDuration originalStartTime pace source speed "
        "swimLengths poolLength poolLengthUnit vo2Max intervalWorkoutData customHeartRateZones tcxLink "
        "heartRateLink caloriesLink",
    ),
    "weight": ("date weight bmi fat source", "time"),
}


def load(entry: FileEntry, log: Log) -> list[Item]:
    """The file's records. Its identifiers are reported."""
    text = decode(entry.read())
    try:
        items = msgspec.json.decode(text, type=list[Item])
    except (msgspec.DecodeError, RecursionError) as error:
        cause = f"is not a list of records in JSON ({error})" if entry.size() else "is empty"
        raise InputError(f"{entry} {cause}. Export it again.") from error
    if not items:
        raise InputError(f"{entry} holds no records. Export it again, or remove it.")
    # Series have the same two keys a million times over, and only others can hold an identifier.
    cells = defaultdict(list)
    for item in (item for item in items if len(item) != 2 or "dateTime" not in item):
        for key, value in _flat(item):
            cells[key.rpartition(".")[2]].append(value)
    for key, values in cells.items():
        kind = rules.by_name(key)
        # A bare "name" is that of a zone or a device.
        if kind and not (names.key(key) == "name" and not any(key in item for item in items)):
            log.finds.add(kind, key, [str(value) for value in values if value is not None], [str(entry)])
    log.finds.add("e-mail address", finds.HEADER + "JSON", _addresses(text), [str(entry)])
    return items


def leave_others(kind: str, items: list[Item], entry: FileEntry, log: Log) -> None:
    """Account for the fields that records of this `kind` have beside those that are read."""
    read, details = (set(listed.split()) for listed in _FIELDS[kind])
    present = set().union(*items)
    examples = {
        key: next((item[key] for item in items if item.get(key) not in _BLANK), None) for key in present
    }
    if kind == "series" and isinstance(items[0]["value"], dict):
        examples |= _unread_in_values(items)
    others = {
        key
        for key, value in examples.items()
        if key not in read and value is not None and not _is_identifier(key, value)
    }
    log.details("Fitbit", others & details, str(entry))
    log.unread("Fitbit", others - details, str(entry))


def _is_identifier(key: str, value: object) -> bool:
    """Whether `load` has reported the field."""
    return bool(rules.by_name(key) or (isinstance(value, str) and _addresses(value)))


def _unread_in_values(items: list[Item]) -> Item:
    """An example of each field within a series' values that gives no measure."""
    values = [value for item in items if isinstance(value := item.get("value"), dict)]
    examples = {key: next(value[key] for value in values if key in value) for key in set().union(*values)}
    if main := examples.keys() & _MAIN.values():
        return {key: value for key, value in examples.items() if key not in main}
    return {key: value for key, value in _flat(examples) if isinstance(value, str)}


def series(kind: str, items: list[Item], entry: FileEntry) -> list[Readings]:
    seconds, utc = _times(items, "dateTime", entry)
    name, given = names.canonical(kind) or kind, [item.get("value") for item in items]
    if name in _ON_THE_WEARERS_CLOCK:
        utc = str(items[0]["dateTime"]).endswith("Z")
    if not any(isinstance(value, dict) for value in given):
        columns = {name: given}
    elif name in _MAIN:
        columns = {name: [value.get(_MAIN[name]) if isinstance(value, dict) else value for value in given]}
    else:
        flat = [dict(_flat(value)) if isinstance(value, dict) else {} for value in given]
        keys = {key for row in flat for key, value in row.items() if isinstance(value, int | float)}
        columns = {_nested_name(name, key): [row.get(key) for row in flat] for key in sorted(keys)}
    result = []
    for column, cells in columns.items():
        values = _numbers(cells, "value", entry)
        if name in _MAIN:
            values[values == 0] = np.nan
        values /= _UNITS.get(name, 1)
        result.append(
            readings.collect(column, seconds, values, utc=utc, daily=readings.are_days(name, seconds))
        )
    if all(value is None for value in given):
        raise InputError(f"{entry} has dates but no values. Export it again.")
    return result


def sleep(items: list[Item], entry: FileEntry) -> pl.DataFrame:
    """A row for each log, on the wearer's clock as the logs are."""
    flat = [dict(_flat(item)) for item in items]
    numbers = {name: _numbers([row.get(key) for row in flat], key, entry) for key, name in _SLEEP.items()}
    return pl.DataFrame(
        {
            "day": _times(items, "dateOfSleep", entry)[0],
            "start": _times(items, "startTime", entry)[0],
            "sleep_efficiency": _numbers([item.get("efficiency") for item in items], "efficiency", entry),
            **numbers,
        },
        nan_to_null=True,
    )


def nights(logs: Sequence[pl.DataFrame], rank: int) -> list[Readings]:
    """Logs by the day of waking: minutes are added, and the rest is the longest sleep's."""
    frame = pl.concat(logs).sort("bed_minutes", "sleep_minutes", descending=True, nulls_last=True)
    frame = frame.unique("start", keep="first", maintain_order=True)
    totals = [name for name in frame.columns if name.endswith("_minutes")]
    days = frame.group_by("day").agg(
        *(pl.when(pl.col(name).count() > 0).then(pl.col(name).sum()) for name in totals),
        *(pl.col(name).first() for name in frame.columns if name == "sleep_efficiency"),
        sleep_start_hour=((pl.col("start") - pl.col("day")) / HOUR).first(),
        sleep_count=pl.len(),
    )
    day = days["day"].to_numpy() // DAY * DAY
    return [
        readings.collect(
            name, day, days[name].cast(pl.Float64).to_numpy(), utc=False, daily=True, rank=(rank, "")
        )
        for name in days.columns[1:]
    ]


def exercise(items: list[Item], entry: FileEntry) -> list[Readings]:
    seconds, utc = _times(items, "startTime", entry)
    columns = {
        name: _numbers([item.get(key) for item in items], key, entry) for key, name in _EXERCISE.items()
    }
    columns["exercise_minutes"] = (
        _numbers([item.get("duration") for item in items], "duration", entry) / 60_000
    )
    return [readings.collect(name, seconds, values, utc=utc, daily=False) for name, values in columns.items()]


def weight(items: list[Item], entry: FileEntry) -> list[Readings]:
    """The file does not say in which unit `weight` is, so it keeps that name."""
    days = _times(items, "date", entry)[0]
    return [
        readings.collect(
            key, days, _numbers([item.get(key) for item in items], key, entry), utc=False, daily=True
        )
        for key in ("weight", "bmi", "fat")
    ]


def _flat(item: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in item.items():
        if isinstance(value, dict) and prefix.count(".") < _DEEPEST:
            yield from _flat(value, f"{prefix}{key}.")
        elif not isinstance(value, list | dict):
            yield prefix + key, value


def _addresses(text: str) -> list[str]:
    if "@" not in text:  # far quicker to tell than with a pattern
        return []
    near = (text[max(at.start() - 64, 0) : at.start() + 256] for at in re.finditer("@", text))
    return [found for piece in near for found in re.findall(rules.EMAIL, piece)[:1]]


def _nested_name(kind: str, key: str) -> str:
    last = "_".join(names.words(key.rpartition(".")[2]))
    if kind == "time_in_heart_rate_zones":
        return f"minutes_{last}"
    return kind if last == "value" else f"{kind}_{last}"


def _times(items: list[Item], key: str, entry: FileEntry) -> tuple[Floats, bool]:
    """Seconds since 1970, and whether they are in UTC: Fitbit's MM/DD/YY stamps are, and its ISO ones are not."""
    text = pl.Series([str(item.get(key)) for item in items]).str.strip_chars()
    american = "/" in text[0]
    plain = text.str.replace("T", " ", literal=True)
    if not plain.str.contains(" ", literal=True).all():  # a date alone
        plain = plain.str.replace(r"^(\S+)$", "$1 00:00:00")
    form = "%m/%d/%y %H:%M:%S" if american else "%Y-%m-%d %H:%M:%S%.f"
    seconds = plain.str.strip_suffix("Z").str.to_datetime(form, strict=False, cache=False).dt.epoch("s")
    if (wrong := ~seconds.is_between(0, 2**32).fill_null(False)).any():
        row = int(wrong.arg_max() or 0)
        raise InputError(
            f"{entry}, record {row + 1}: {key} is {text[row][:40]!r}, not a time like 01/31/24 13:45:00 or "
            "2024-01-31 13:45:00. Export it again."
        )
    return seconds.to_numpy().astype(float), american or text[0].endswith("Z")


def _numbers(cells: list[Any], key: str, entry: FileEntry) -> Floats:
    try:
        values = np.array([np.nan if cell in (None, "") else float(cell) for cell in cells])
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{entry}: a {key} is not a number ({str(error)[:80]}). Export it again.") from error
    return np.where(np.abs(values) < 1e18, values, np.nan)
