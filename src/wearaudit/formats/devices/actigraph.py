"""ActiGraph `.gt3x`: a zip of `info.txt` and a log of records.

actfast is not used, since it passes over the 16-bit records that newer devices write.
"""

import json
import struct
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from wearaudit.data.errors import InputError
from wearaudit.data.recording import Signal
from wearaudit.formats.devices import decoded
from wearaudit.formats.found import FoundData
from wearaudit.formats.identifiers import fields
from wearaudit.formats.notes import Log
from wearaudit.formats.signals import grid
from wearaudit.formats.storage.entries import FileEntry, members
from wearaudit.formats.storage.text import decode

_LogRecords = dict[int, list[tuple[int, bytes]]]
# A separator, the type, the second and the payload's length. The payload and a checksum follow.
_RECORD = struct.Struct("<BBIH")
_SEPARATOR = 0x1E
_PACKED, _LUX, _METADATA, _ACTIVITY = 0x00, 0x05, 0x06, 0x1A
# The battery, events, the wear sensor, faults, parameters and a schema; and counts, which follow from the rest.
_HARMLESS = {0x02, 0x03, 0x07, 0x0D, 0x13, 0x14, 0x15, 0x18, 0x09, 0x0C, 0x0F, 0x10}
_UNREAD = {0x04: "heart rate", 0x0B: "heart rate", 0x0E: "heart rate", 0x19: "IMU sensors"}


def find(entries: Sequence[FileEntry], found: FoundData) -> list[FileEntry]:
    return decoded.find(
        entries, found, "ActiGraph", lambda entry: entry.path.suffix.lower() == ".gt3x", _decode
    )


def _decode(entry: FileEntry, log: Log) -> decoded.Decoded:
    parts = {part.path.name: part for part in members(entry)}
    if not {"info.txt", "log.bin"} <= set(parts):
        raise InputError(
            f"{entry} lacks info.txt or log.bin, as files of firmware 2.5 do. Export it as raw CSV."
        )
    lines = decode(parts["info.txt"].read()).splitlines()
    header = {name.strip(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
    records, damaged = _records(parts["log.bin"].read())
    log.lose("Damaged parts of {n} accelerometer file(s).", n=int(damaged), where=[str(entry)])
    for _, payload in records[_METADATA]:
        with suppress(ValueError, AttributeError, RecursionError):
            bio = json.loads(payload)
            header |= {name: str(v) for name, v in bio.items() if v and bio.get("MetadataType") == "Bio"}
    for name, value in header.items():
        if value != "0":
            name = "Subject Name" if name == "SubjectName" else name
            fields.in_field(name, value, str(entry), log)
    others = records.keys() - {_PACKED, _LUX, _METADATA, _ACTIVITY} - _HARMLESS
    log.unread("ActiGraph", {_UNREAD.get(kind, f"record type {kind}") for kind in others}, str(entry))
    signals = _acceleration(records, header, entry)
    if signals and (light := _light(records[_LUX])):
        signals["light"] = light
    return decoded.Decoded(signals, header.get("Serial Number", ""), decoded.traits(header))


def _records(data: bytes) -> tuple[_LogRecords, bool]:
    """The second and payload of the records, by type, and whether any is damaged."""
    found: _LogRecords = defaultdict(list)
    # With this, the XOR of any stretch takes two look-ups. That of a whole record is 0xFF.
    running = np.bitwise_xor.accumulate(np.frombuffer(data, np.uint8)).data
    at, damaged = 0, False
    while (start := data.find(_SEPARATOR, at)) >= 0 and start + _RECORD.size < len(data):
        _, kind, second, size = _RECORD.unpack_from(data, start)
        end = start + _RECORD.size + size + 1
        if start > at and data[at:start].strip(b"\0"):
            damaged = True
        if end > len(data) or running[end - 1] ^ running[start] ^ _SEPARATOR != 0xFF:
            at, damaged = start + 1, True
            continue
        # An activity record of one byte marks a connection by USB.
        if size > 1 or kind not in (_PACKED, _ACTIVITY):
            found[kind].append((second, data[start + _RECORD.size : end - 1]))
        at = end
    return found, damaged or bool(data[at:].strip(b"\0"))


def _acceleration(records: _LogRecords, header: dict[str, str], entry: FileEntry) -> dict[str, Signal]:
    """A device in idle sleep writes nothing, and those seconds are missing."""
    try:
        rate, scale = int(header["Sample Rate"]), float(header["Acceleration Scale"].replace(",", "."))
    except (KeyError, ValueError):
        rate, scale = 0, 0.0
    if not (0 < rate < 2**14 and 1 <= scale < 2**16):
        raise InputError(f"{entry} does not state its Sample Rate and Acceleration Scale. Download it again.")
    kind, size = (_PACKED, -(-9 * rate // 2)) if records[_PACKED] else (_ACTIVITY, 6 * rate)
    whole = [(second, payload) for second, payload in records[kind] if len(payload) == size]
    sound = grid.sound_stamps(np.array([second for second, _ in whole], float))
    whole = list(compress(whole, sound.tolist()))
    if len(whole) * rate < 2:
        return {}
    start = whole[0][0]
    seconds = whole[-1][0] - start + 1
    if not grid.fits_in_memory(seconds * rate, len(whole) * rate):
        return {}
    values = np.empty((seconds, 3 * rate), np.float32)
    is_asleep = np.ones(seconds, dtype=bool)
    at_once = grid.CHUNK // (3 * rate)
    for first in range(0, len(whole), at_once):
        stamps, payloads = zip(*whole[first : first + at_once], strict=True)
        data = np.frombuffer(b"".join(payloads), np.uint8).reshape(-1, size)
        counts = _unpack(data, rate) if kind == _PACKED else data.view("<i2")
        rows = np.array(stamps) - start
        values[rows] = counts / np.float32(scale)
        is_asleep[rows] = False
    values[is_asleep] = np.nan
    return {"acc": Signal(values.reshape(-1, 3), float(rate), float(start), "g")}


def _light(records: list[tuple[int, bytes]]) -> Signal | None:
    """One reading a second, in the sensor's units."""
    seconds = np.array([second for second, _ in records], float)
    readings = np.array([int.from_bytes(payload[:2], "little") for _, payload in records], np.float32)
    return grid.follow(seconds, readings, "")


def _unpack(data: NDArray[np.uint8], rate: int) -> NDArray[np.int16]:
    """Seconds x bytes of 12-bit numbers in the order y, x, z, to seconds x numbers in the order x, y, z."""
    place = np.arange(3 * rate).reshape(rate, 3)[:, [1, 0, 2]].ravel()
    first = place * 3 // 2
    pairs = (data.take(first, axis=1).astype(np.uint16) << 8) | data.take(first + 1, axis=1)
    # Every other number begins in the middle of a byte.
    pairs <<= (4 * (place % 2)).astype(np.uint16)
    return pairs.view(np.int16) >> 4
