"""What a signal format hands over: signals that are yet to be loaded and given to a person."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from wearaudit.data.recording import Signal

Loader = Callable[[], dict[str, Signal]]


@dataclass(frozen=True)
class SignalTrack:
    """Channels that were recorded together, without a long gap.

    `place` is the path whose names say whose it is: a folder, or a file without its suffix and the words for
    its channels. `start` and `stop` are in seconds since 1970, or since the recording began if not `dated`;
    `stop` may be an estimate. `load` can be pickled, and leaves out a channel that it finds damaged.
    `digest` is the same for two copies. `person` and `session` are set if the file's content states them.
    `utc`: the times are in UTC, and the file does not say where the wearer was.
    """

    place: Path
    files: tuple[Path, ...]
    start: float
    stop: float
    channels: tuple[str, ...]
    load: Loader
    digest: int
    dated: bool = True
    tags: tuple[float, ...] = ()
    utc_offset: float = 0.0
    utc: bool = False
    person: str = ""
    session: str = ""

    def overlap(self, other: "SignalTrack") -> float:
        return min(self.stop, other.stop) - max(self.start, other.start)

    def is_copy(self, other: "SignalTrack") -> bool:
        return (self.digest, self.start, self.channels) == (other.digest, other.start, other.channels)

    def clashes(self, other: "SignalTrack") -> bool:
        """Whether the two measure the same thing at the same time, as one device cannot."""
        return (
            self.dated
            and not self.is_copy(other)
            and not set(self.channels).isdisjoint(other.channels)
            and 2 * self.overlap(other) > max(self.stop - self.start, other.stop - other.start)
        )
