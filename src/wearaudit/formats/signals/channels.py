"""What signals are called, in column names and file names."""

import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from wearaudit.data.recording import UNITS
from wearaudit.formats import names
from wearaudit.formats.storage import files

_SPELLINGS = {
    "acc": "accel accelerometer acceleration accelerometry",
    "gyro": "gyr gyroscope",
    "mag": "magn magnetometer",
    "ppg": "bvp pleth bloodvolumepulse photoplethysmogram",
    "eda": "gsr skinconductance electrodermalactivity",
    "temp": "temperature skintemp skintemperature",
    "hr": "heartrate",
    "ibi": "interbeatinterval",
}
_CHANNELS = {word: name for name, others in _SPELLINGS.items() for word in (name, *others.split())}
_ANY = "|".join("[-_ ]?".join(word) for word in sorted(_CHANNELS, key=len, reverse=True))
_IN_NAME = re.compile(rf"(?<![^\W_])(?:{_ANY}|tags)(?![^\W_])", re.IGNORECASE)
_AXIS = re.compile(r"(?P<before>.*?)(?:axis)?(?P<axis>[xyz])(?:axis)?(?P<after>|acc.*|gyr.*|mag.*)")
_UNIT = re.compile(
    r"\s*[\[(](?P<a>[^\])]*)[\])]\s*$|[_ ](?P<b>m?g|m/?s\^?2|dps|rads|[unμµm]?s|sec|seconds|c|f|bpm|ut)$",
    re.IGNORECASE,
)
AXES = ("acc", "gyro", "mag")
# These are only of use at a second or less a sample, whereas heart rate and temperature also come by the day.
RAW = (*AXES, "ppg", "eda")


@lru_cache(maxsize=2**10)
def split_unit(name: str) -> tuple[str, str]:
    """A column's name without its unit, and the unit's letters and digits.

    >>> split_unit("Acc X (m/s²)"), split_unit("time_ms")
    (('Acc X', 'ms2'), ('time', 'ms'))
    """
    found = _UNIT.search(name)
    if not found or not found.start():
        return name, ""
    unit = (found["a"] or found["b"] or "").replace("²", "2")
    return name[: found.start()], names.key(unit).replace("μ", "u")


def canonical(name: str) -> str | None:
    return _CHANNELS.get(names.key(name)) or ("hr" if names.canonical(name) == "heart_rate" else None)


@lru_cache(maxsize=2**10)
def axis_of(name: str) -> tuple[str, str] | None:
    """The sensor and axis of a column such as `acc_x`. The sensor is "" for a bare `x`."""
    found = _AXIS.fullmatch(names.key(name))
    if not found:
        return None
    sensor = found["before"] + found["after"]
    sensor = {"a": "acc", "g": "gyro", "m": "mag"}.get(sensor) or _CHANNELS.get(sensor, sensor)
    return (sensor, found["axis"]) if sensor in ("", *AXES) else None


def named_by(name: str) -> str | None:
    """The one channel that a file or folder is named after, or "tags"."""
    found = {_CHANNELS.get(names.key(word), "tags") for word in _IN_NAME.findall(files.stem(name))}
    return found.pop() if len(found) == 1 else None


def without_channels(name: str) -> str:
    return _IN_NAME.sub("", name).replace("__", "_").strip("_-. ")


def place_of(path: Path) -> Path:
    """The path that the files of one recording's channels have in common."""
    rest = without_channels(files.stem(path.name))
    return files.absolute(path).parent / rest


def ordered(channels: Iterable[str]) -> tuple[str, ...]:
    known = list(UNITS)
    return tuple(
        sorted(channels, key=lambda name: (known.index(name) if name in known else len(known), name))
    )
