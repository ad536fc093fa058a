"""One file's readings of one measure, and how those of many files combine."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wearaudit.data.arrays import Floats
from wearaudit.data.study import DAY, MINUTE
from wearaudit.formats import names
from wearaudit.formats.clock import Clock
from wearaudit.formats.tables import known
from wearaudit.formats.tables.known import Periods

BY_MINUTE = ("steps", "calories", "distance", "heart_rate", "floors", "altitude", "active_calories")
# The JSON holds what the app showed. Of the CSV's sources, the tracker is worn more than the phone is carried.
JSON, TRACKER, PHONE = range(3)


@dataclass(frozen=True)
class Readings:
    """Values by the minute since 1970. `daily` ones are stamped with their calendar day, which is never shifted."""

    name: str
    minutes: Periods
    utc: bool
    daily: bool
    rank: tuple[int, str]


def is_total(name: str) -> bool:
    return names.is_total(name) or name == "altitude"


def collect(
    name: str, seconds: Floats, values: Floats, *, utc: bool, daily: bool, rank: tuple[int, str] = (JSON, "")
) -> Readings:
    """Readings that are given twice count once."""
    if not np.all(seconds[1:] > seconds[:-1]):
        order = np.lexsort((values, seconds))
        seconds, values = seconds[order], values[order]
        new = np.append(True, (np.diff(seconds) != 0) | (np.diff(values) != 0))
        seconds, values = seconds[new], values[new]
    minutes = known.by_period(seconds.astype(np.int64), values, MINUTE, total=is_total(name))
    return Readings(name, minutes, utc and not daily, daily, rank)


def are_days(name: str, seconds: Floats) -> bool:
    at_midnight = not np.any(seconds[:2] % DAY) and not np.any(seconds % DAY)  # The first mostly settle it.
    return at_midnight and (len(seconds) > 1 or name not in BY_MINUTE)


def combine(found: Sequence[Readings], wearer: Clock) -> dict[int, dict[str, Periods]]:
    """The measures at each step. A minute that several files or sources give is taken from one, never added."""
    groups = defaultdict(list)
    for readings in sorted(found, key=lambda readings: readings.rank):
        groups[readings.name, not readings.daily, readings.utc].append(readings)
    parts: dict[tuple[int, str], list[Periods]] = defaultdict(list)
    for (name, fine, utc), group in sorted(groups.items()):
        minutes, values = _first([readings.minutes for readings in group])
        seconds = minutes.astype(np.int64) * MINUTE
        seconds = wearer.local(seconds) if utc else seconds
        step = MINUTE if fine and name in BY_MINUTE else DAY
        parts[step, name].append(known.by_period(seconds, values, step, total=is_total(name)))
    result: dict[int, dict[str, Periods]] = defaultdict(dict)
    for (step, name), some in parts.items():
        result[step][name] = _first(some)
    return result


def _first(parts: list[Periods]) -> Periods:
    periods, first = np.unique(np.concatenate([periods for periods, _ in parts]), return_index=True)
    return periods, np.concatenate([values for _, values in parts])[first]
