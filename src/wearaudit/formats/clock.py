"""From UTC to the wearer's clock."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

import numpy as np
import polars as pl

from wearaudit.data.errors import InputError
from wearaudit.data.study import HOUR
from wearaudit.formats.notes import Log
from wearaudit.formats.sheets.sheet import Ints

# A zone's name, or the seconds that are added to UTC.
Zone = str | int
_FURTHEST_OFFSET = 18 * HOUR  # No place is more than 14 hours from UTC.


@dataclass(frozen=True)
class Clock:
    """Each of `zones` holds from its time in `since`, and the first also before."""

    since: tuple[int, ...] = (0,)
    zones: tuple[Zone, ...] = (0,)

    def local(self, seconds: Ints) -> Ints:
        """Seconds since 1970 on the wearer's clock, from those in UTC."""
        distinct = list(dict.fromkeys(self.zones))
        if len(distinct) == 1:
            return _shift(seconds, distinct[0])
        codes = np.array([distinct.index(zone) for zone in self.zones], dtype=np.int16)
        code = codes[np.maximum(np.searchsorted(self.since, seconds, side="right") - 1, 0)]
        result = np.empty_like(seconds)
        for i, zone in enumerate(distinct):
            result[code == i] = _shift(seconds[code == i], zone)
        return result

    def offset(self, instant: float) -> int:
        return int(self.local(np.array([int(instant)]))[0]) - int(instant)


def stated(changes: Iterable[tuple[int, Zone]]) -> Clock | None:
    """The clock that a file's own marks give, if any of them is a zone."""
    known = sorted({mark for mark in changes if is_zone(mark[1])}, key=lambda mark: (mark[0], str(mark[1])))
    firsts = [next(marks) for _, marks in groupby(known, key=lambda mark: mark[1])]
    if not firsts:
        return None
    return Clock(since=tuple(since for since, _ in firsts), zones=tuple(zone for _, zone in firsts))


def choose(in_files: Clock | None, given: str | None, what: str, where: str, log: Log) -> Clock:
    """The clock that the files state, or else the zone that the user gave, or else UTC. `what` names the format."""
    if in_files:
        log.add(
            "chosen", f"{what} times are put on the wearer's clock by the zone in the files.", where=[where]
        )
    elif given:
        log.add("chosen", f"{what} times are put on the clock that --timezone gives.", where=[where])
    else:
        text = f"{what} times with no stated zone stay in UTC, which may not be the wearer's clock; give --timezone."
        log.add("chosen", text, where=[where])
    return in_files or Clock(zones=(given or 0,))


def check_zone(name: str | None) -> str | None:
    if name is not None and not is_zone(name.strip()):
        raise InputError(f"--timezone must be a name such as Europe/Oslo or America/Chicago; got {name!r}.")
    return name and name.strip()


@lru_cache(maxsize=1_024)
def is_zone(zone: Zone) -> bool:
    if isinstance(zone, int):
        return abs(zone) <= _FURTHEST_OFFSET
    try:
        _shift(np.zeros(1, dtype=np.int64), zone)
    except pl.exceptions.PolarsError:
        return False
    return bool(zone)


def _shift(seconds: Ints, zone: Zone) -> Ints:
    if isinstance(zone, int):
        return seconds + zone
    utc = pl.Series(seconds * 1_000).cast(pl.Datetime("ms", "UTC"))
    return utc.dt.convert_time_zone(zone).dt.replace_time_zone(None).dt.epoch("s").to_numpy()
