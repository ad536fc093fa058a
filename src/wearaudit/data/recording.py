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
    """Evenly spaced `values` (samples, or samples x axes; NaN where missing) at `rate` Hz.

    Sample i was taken `i / rate` seconds after `start`, which is in seconds since 1970. Intervals between
    heartbeats also keep the `beats` that they were sampled from: each one's seconds after `start`, and its interval.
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
        first, last = (
            min(max(round((t - self.start) * self.rate), 0), len(self.values)) for t in (start, stop)
        )
        skipped = first / self.rate
        beats = None if self.beats is None else self.beats - (skipped, 0)
        return replace(self, values=self.values[first:last], start=self.start + skipped, beats=beats)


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
