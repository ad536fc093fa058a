"""A table's columns to channels, in the units that the signal processing expects."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import polars as pl

from wearaudit.data.arrays import Floats, median
from wearaudit.data.errors import InputError
from wearaudit.data.recording import UNITS
from wearaudit.formats import names
from wearaudit.formats.notes import Log
from wearaudit.formats.sheets.sheet import Sheet, Stack
from wearaudit.formats.signals import channels, signal_times
from wearaudit.formats.signals.stray_text import without_stray_text
from wearaudit.formats.storage import files
from wearaudit.formats.tables import measures, values

_HUGE = 1e15  # beyond any reading, and its square still fits 32 bits
_GRAVITY = 9.80665
_ONE_G = {"g": 1.0, "m/s²": _GRAVITY, "1/64 g": 64.0, "milli-g": 1_000.0}
# A moving wrist's median magnitude stays within these, and no two units' ranges meet.
_LEAST_G, _MOST_G = 0.7, 2
_LONGEST_BEAT = 100  # A larger interval is in milliseconds, since none lasts so many seconds.
_STATED = {"g": "g", "ms2": "m/s²", "mss": "m/s²", "mg": "milli-g", "millig": "milli-g"}
_LABELS = {"label", "class", "activity", "condition", "event", "marker", "tag", "sample", "counter", "date"}


@dataclass(frozen=True)
class Channel:
    """Where a channel lies in its table. `(value - offset) * scale` brings it to its unit."""

    name: str
    places: tuple[int, ...]
    unit: str
    scale: float = 1.0
    offset: float = 0.0

    def convert(self, values: Floats) -> None:
        """Bring values to the channel's unit, in place."""
        if (self.offset, self.scale) != (0, 1):
            values -= self.offset
            values *= self.scale


def find_channels(sheet: Sheet, skip: Collection[int]) -> list[Channel]:
    """The channels that the names promise, with the units that they state."""
    path = sheet.source.path
    of_file = path and (
        channels.named_by(sheet.source.tab or path.name) or channels.named_by(path.parent.name)
    )
    of_file = of_file if of_file in UNITS else None
    places = [i for i, name in enumerate(sheet.header) if i not in skip and not _is_label(name)]
    bare = {i: channels.split_unit(sheet.header[i]) for i in places}
    axes: dict[str, dict[str, int]] = defaultdict(dict)
    for i in places:
        if found := channels.axis_of(bare[i][0]):
            sensor, axis = found
            sensor = sensor or (of_file if of_file in channels.AXES else "acc")
            axes[sensor].setdefault(axis, i)
    result = {
        name: Channel(name, (found["x"], found["y"], found["z"]), bare[found["x"]][1])
        for name, found in axes.items()
        if len(found) == 3
    }
    rest = [i for i in places if not any(i in channel.places for channel in result.values())]
    for i in sorted(rest, key=lambda i: (names.key(bare[i][0]) not in UNITS, sheet.header[i])):
        name = channels.canonical(bare[i][0])
        if names.key(bare[i][0]) in ("value", "values"):
            name = of_file or (None if path is None else channels.canonical(files.stem(path.name)))
        if name is None or name in result or name in channels.AXES:
            name = sheet.header[i]
            if name in result or name in UNITS:
                name += "_"
        if not measures.is_counter(name) or names.key(name) == "x":
            result.setdefault(name, Channel(name, (i,), bare[i][1]))
    return [result[name] for name in channels.ordered(result)]


@lru_cache(maxsize=2**10)
def may_be_raw(header: tuple[str, ...]) -> bool:
    """Whether `find_channels` could find a channel that only signals have, whatever the file is called."""
    bare = [channels.split_unit(name)[0] for name in header]
    return any(
        channels.axis_of(name)
        or channels.canonical(name) in channels.RAW
        or names.key(name) in ("value", "values")
        for name in bare
    )


@lru_cache(maxsize=2**10)
def _is_label(name: str) -> bool:
    ends_in_id = names.words(name)[-1:] == ["id"]
    return ends_in_id or names.key(name) in _LABELS or names.is_person(name) or signal_times.is_time(name)


def read_values(stack: Stack, channel: Channel, log: Log) -> Floats | None:
    """Rows x axes as the file has them, or None if they are not numbers."""
    cells = list(stack.columns)
    for i in channel.places:
        cells[i] = without_stray_text(cells[i], channel.name, stack.where[0], log)
    stack = replace(stack, columns=tuple(cells))
    columns = values.convert(stack, {stack.header[i] + " " * n: i for n, i in enumerate(channel.places)}, log)
    if not all(column.dtype == pl.Float64 and column.count() > 1 for column in columns):
        return None
    return np.column_stack([column.to_numpy() for column in columns])


def with_unit(channel: Channel, found: Floats, source: str, log: Log) -> Channel:
    """The channel with its conversion, from the unit that its name states or else the size of its values."""
    name, unit = channel.name, channel.unit
    old_unit, scale, offset = "", 1.0, 0.0
    some = found[:: len(found) // 10_000 + 1]
    sizes = np.linalg.norm(np.clip(some, -_HUGE, _HUGE), axis=1)
    sizes = sizes[sizes > 0]
    size = median(sizes, otherwise=0.0)
    if name == "acc":
        # Gravity is always there, so the usual magnitude is 1 g. Below that it has been taken out.
        fits = [
            unit
            for unit, one in _ONE_G.items()
            if size < _MOST_G * one and (unit == "g" or size >= _LEAST_G * one)
        ]
        if unit not in _STATED and not fits:
            raise InputError(
                f"{source}: the acceleration is about {size:.3g}, which is not 1 g in g, m/s² or milli-g. "
                "Convert it, or put the unit in the column names, as in acc_x_mg."
            )
        old_unit = _STATED.get(unit) or fits[0]
        scale = 1 / _ONE_G[old_unit]
    elif name == "gyro" and (unit == "dps" or unit == "s" or unit.startswith("deg")):
        old_unit, scale = "degrees a second", np.pi / 180
    elif name == "temp" and unit in ("f", "degf"):
        old_unit, scale, offset = "°F", 5 / 9, 32.0
    elif name == "ibi" and size > _LONGEST_BEAT:
        old_unit, scale = "milliseconds", 1e-3
    if scale != 1:
        text = f"{{columns}} is converted from {old_unit} to {UNITS[name]} in {{n}} table(s)."
        log.add("repaired", text, columns=[name], where=[source])
    return Channel(name, channel.places, UNITS.get(name, unit), scale, offset)
