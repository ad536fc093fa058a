"""For devices that write a recording into one file: from its decoded signals to a track."""

import re
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from wearaudit.data.errors import InputError
from wearaudit.data.recording import Signal
from wearaudit.formats import names
from wearaudit.formats.found import FoundData
from wearaudit.formats.identifiers import fields
from wearaudit.formats.notes import Log
from wearaudit.formats.signals import channels, kept
from wearaudit.formats.signals.track import Loader, SignalTrack
from wearaudit.formats.storage import files
from wearaudit.formats.storage.entries import FileEntry
from wearaudit.formats.tables.attributes import Traits

# What devices' software adds to the name that the user gave.
_ADDED = re.compile(r" ?\(\d{4}-\d\d-\d\d\).*|(?<=\d)raw$|\d{1,2}sec(?:datatable)?$", re.IGNORECASE)
DIGESTED = 100_000  # samples at the start of each channel, by which a copy is known


@dataclass(frozen=True)
class Decoded:
    """Times are on the wearer's clock unless `utc`. `serial` is the device's, which is no id of a person."""

    signals: dict[str, Signal]
    serial: str = ""
    traits: Traits = field(default_factory=dict)
    tags: tuple[float, ...] = ()
    dated: bool = True
    utc: bool = False


Decoder = Callable[[FileEntry, Log], Decoded]


def find(
    entries: Sequence[FileEntry],
    found: FoundData,
    what: str,
    is_ours: Callable[[FileEntry], bool],
    decode: Decoder,
) -> list[FileEntry]:
    """Decode each file once to check and describe it. It is decoded again on use, unless its samples were kept."""
    rest = []
    for entry in entries:
        if is_ours(entry):
            with found.attempt(what, entry):
                add(entry, decode, found)
        else:
            rest.append(entry)
    return rest


def add(
    entry: FileEntry,
    decode: Decoder,
    found: FoundData,
    place: Path | None = None,
    decoded: Decoded | None = None,
    beside: Sequence[FileEntry] = (),
) -> None:
    """Add the file's track. A reader that has `decoded` it already gives that. Its samples may lie `beside` it."""
    decoded = decoded or decode(entry, found.log)
    signals = _in_order(decoded.signals)
    sources = [source.file for source in (entry, *beside)]
    again = partial(_load, decode, entry.light())
    load = kept.until_loaded(signals, kept.size_of(signals.values()), again, sources)
    stop = max((signal.start + signal.seconds for signal in signals.values()), default=0.0)
    add_track(entry, decoded, stop, load, found, place)


def add_track(
    entry: FileEntry, decoded: Decoded, stop: float, load: Loader, found: FoundData, place: Path | None = None
) -> None:
    """Add a track that lasts until `stop`. Of each signal, only the first `DIGESTED` samples need be `decoded`."""
    signals = decoded.signals
    if not signals:
        raise InputError(f"{entry} holds no samples. Download it from the device again.")
    found.tracks.append(
        SignalTrack(
            place=place or place_of(entry, decoded.serial),
            files=(entry.path,),
            start=min(signal.start for signal in signals.values()),
            stop=stop,
            channels=channels.ordered(signals),
            load=load,
            digest=digest(signals),
            dated=decoded.dated,
            tags=decoded.tags,
            utc=decoded.utc,
        )
    )
    found.profiles.append((entry.path, decoded.traits))


def digest(signals: Mapping[str, Signal]) -> int:
    return sum(zlib.crc32(signal.values[:DIGESTED].tobytes()) for signal in signals.values())


def place_of(entry: FileEntry, serial: str) -> Path:
    """The file's path without what the software added. A serial stays only where it is the whole name."""
    stem = files.stem(entry.path.name)
    name = _ADDED.sub("", stem) or stem
    if len(serial) > 3:
        name = re.sub(rf"(?<![^\W_])0*{re.escape(serial)}(?![^\W_]).*", "", name).strip("_- ") or serial
    return files.absolute(entry.path).parent / name


def traits(header: Mapping[str, object]) -> Traits:
    """The attributes among a header's fields. Their units are those that the devices' software asks for."""
    known = {
        "sex": "sex",
        "age": "age",
        "race": "race",
        "handednesscode": "handedness",
        "dominance": "handedness",
    }
    known |= {"height": "height_cm", "weight": "weight_kg", "mass": "weight_kg"}
    result: dict[str, str | float] = {}
    for name, value in header.items():
        if (text := fields.clean(value)) and names.key(name) in known:
            number = re.fullmatch(r"\d+([.,]\d+)?", text)
            result[known[names.key(name)]] = float(text.replace(",", ".")) if number else text
    return {name: value for name, value in result.items() if value}


def _load(decode: Decoder, entry: FileEntry) -> dict[str, Signal]:
    try:
        return _in_order(decode(entry, Log()).signals)
    except InputError:  # The file has changed since it was first read.
        return {}


def _in_order(signals: Mapping[str, Signal]) -> dict[str, Signal]:
    return {name: signals[name] for name in channels.ordered(signals)}
