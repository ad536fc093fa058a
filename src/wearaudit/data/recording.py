"""Raw signals, and the recordings that hold them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

from wearaudit.data.arrays import Floats

# The channels that the signal processing knows, with their units. Any other keeps its name from the file.
UNITS = {
    "acc": "g",
    "gyro": "rad/s",
    "mag": "µT",
    "ppg": "",
    "eda": "µS",
    "temp": "°C",
    "hr": "bpm",
    "ibi": "s",
}


@dataclass(frozen=True)
class Signal:
    """One channel of evenly spaced samples.

    Attributes:
        values: (samples,) or (samples, axes), NaN where missing.
        rate: Samples a second. Sample i was taken `i / rate` seconds after `start`.
        start: In seconds since 1970.
        unit: Such as "g" or "µS"; "" if there is none, or it is unknown.
        beats: Only for intervals between heartbeats: the beats that they were sampled from, as each one's seconds
            after `start` and its interval.

    Examples:
        >>> import numpy as np
        >>> Signal(np.full(240, 33.0), rate=4, start=0, unit="°C").between(10, 40).seconds
        30.0
    """

    values: Floats
    rate: float
    start: float
    unit: str
    beats: Floats | None = field(default=None, repr=False)

    @property
    def seconds(self) -> float:
        return len(self.values) / self.rate

    def between(self, start: float, stop: float) -> Self:
        """The part that lies between two times."""
        first, last = self._index(start), self._index(stop)
        skipped = first / self.rate
        beats = None if self.beats is None else self.beats - (skipped, 0)
        return replace(self, values=self.values[first:last], start=self.start + skipped, beats=beats)

    def _index(self, time: float) -> int:
        """The nearest sample to a time, from 0 to the number of samples."""
        nearest = round((time - self.start) * self.rate)
        return min(max(nearest, 0), len(self.values))


@dataclass(frozen=True)
class Recording:
    """One unbroken stretch of one person's signals. `load()` reads them, and nothing is held until then.

    `session` is the study's name for the occasion, or "". `start` and the event `tags` are in seconds since
    1970. `utc_offset` is added to them for the wearer's clock; it is 0 where they are on that clock already
    or the zone is unknown. `source` names the files, for the user's own terminal.
    """

    person: str
    session: str
    start: float
    channels: tuple[str, ...]
    load: Callable[[], dict[str, Signal]] = field(repr=False, compare=False)
    tags: tuple[float, ...] = ()
    utc_offset: float = 0.0
    source: str = ""
