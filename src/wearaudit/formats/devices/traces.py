"""What EDF and WFDB share: series of samples with a label and a unit, which become channels."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from wearaudit.data.arrays import Floats
from wearaudit.data.recording import UNITS, Signal
from wearaudit.formats import names
from wearaudit.formats.identifiers import fields
from wearaudit.formats.notes import Log
from wearaudit.formats.signals import channels, grid, signal_columns
from wearaudit.formats.signals.signal_columns import Channel

# The size of a long trace's values is judged from this many stretches of so many samples, from all over it.
_STRETCHES, _STRETCH = 100, 100


@dataclass(frozen=True)
class Trace:
    """`between(first, stop)` decodes those of its `length` samples."""

    label: str
    unit: str
    rate: float
    length: int
    between: Callable[[int, int], Floats]


def to_channels(traces: Sequence[Trace], where: str, log: Log) -> list[Channel]:
    """The channels, each with its places among the traces and the conversion to its unit."""
    usable = [i for i, trace in enumerate(traces) if trace.length > 1 and 0 < trace.rate < np.inf]
    labels = fields.without_identifiers([traces[i].label or "unnamed" for i in usable], where, log)
    found = {}
    for name, numbers in _groups(labels, [traces[i].rate for i in usable]).items():
        places = tuple(usable[number] for number in numbers)
        unit = traces[places[0]].unit
        if name in UNITS:
            stated = Channel(name, places, names.key(unit.replace("²", "2")))
            some = np.column_stack([_some_values(traces[i]) for i in places])
            found[name] = signal_columns.with_unit(stated, some, where, log)
        else:
            found[name] = Channel(name, places, unit)
    return [found[name] for name in channels.ordered(found)]


def _groups(labels: Sequence[str], rates: Sequence[float]) -> dict[str, list[int]]:
    """Each channel's name, and which labels it stands for: three axes of one rate, or a single one."""
    axes: dict[tuple[str, float], dict[str, int]] = defaultdict(dict)
    for i, label in enumerate(labels):
        if axis := channels.axis_of(label):
            axes[axis[0] or "acc", rates[i]].setdefault(axis[1], i)
    groups = {
        name: [places_of_axes[axis] for axis in "xyz"]
        for (name, _), places_of_axes in axes.items()
        if len(places_of_axes) == 3
    }
    for i, label in enumerate(labels):
        if not any(i in group for group in groups.values()):
            name = channels.canonical(label)
            if name is None or name in groups or name in channels.AXES:
                name = f"{label}_" if label in UNITS else label
            if name in groups:
                name = f"{name}_{i + 1}"
            groups[name] = [i]
    return groups


def _some_values(trace: Trace) -> Floats:
    if trace.length <= grid.CHUNK:
        return trace.between(0, trace.length).astype(np.float32)
    firsts = np.linspace(0, trace.length - _STRETCH, _STRETCHES, dtype=int).tolist()
    return np.concatenate([trace.between(first, first + _STRETCH) for first in firsts], dtype=np.float32)


def to_signals(
    traces: Sequence[Trace], found: Sequence[Channel], start: float, most: int | None = None
) -> dict[str, Signal]:
    """The channels' samples, or the first `most` of each."""
    signals = {}
    for channel in found:
        axes = [traces[i] for i in channel.places]
        length = axes[0].length if most is None else min(axes[0].length, most)
        values = np.empty((length, len(axes)), np.float32)
        for first in range(0, length, grid.CHUNK):
            chunk = values[first : first + grid.CHUNK]
            for column, axis in enumerate(axes):
                chunk[:, column] = axis.between(first, first + len(chunk))
            channel.convert(chunk)
        signals[channel.name] = Signal(
            values if len(axes) > 1 else values[:, 0], axes[0].rate, start, channel.unit
        )
    return signals
