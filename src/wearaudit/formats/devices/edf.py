"""EDF, EDF+ and BDF, through edfio."""

import re
import warnings
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, date, datetime
from typing import Any

import numpy as np

from wearaudit.data.errors import InputError
from wearaudit.data.recording import UNITS, Signal
from wearaudit.formats import names
from wearaudit.formats.devices import decoded
from wearaudit.formats.found import FoundData
from wearaudit.formats.identifiers import fields, finds
from wearaudit.formats.notes import Log
from wearaudit.formats.signals import channels, signal_columns
from wearaudit.formats.storage.entries import FileEntry
from wearaudit.formats.storage.libraries import library

_PLUS = re.compile(r"(\S+) ([MFX]) (X|\d\d-[A-Za-z]{3}-\d{4}) (\S+)(.*)")
_SERIAL = re.compile(r"(?:SER|SN|serial)[=:]([A-Za-z0-9-]+)", re.IGNORECASE)


def find(entries: Sequence[FileEntry], found: FoundData) -> list[FileEntry]:
    return decoded.find(
        entries, found, "EDF", lambda entry: entry.path.suffix.lower() in (".edf", ".bdf"), _decode
    )


def _decode(entry: FileEntry, log: Log) -> decoded.Decoded:
    edfio, data, where = library("edfio", entry), entry.read(), str(entry)
    if not data.startswith((b"0 ", b"\xffBIOSEMI")):
        raise InputError(f"{entry} {'is not an EDF file' if data else 'is empty'}. Export it again.")
    with warnings.catch_warnings(record=True) as caught, np.errstate(all="ignore"):
        warnings.simplefilter("always")
        try:
            read = edfio.read_edf if data.startswith(b"0") else edfio.read_bdf
            edf = read(data, header_encoding="latin-1")
            found = [
                (s.label, s.physical_dimension, s.sampling_frequency, s.data.astype(np.float32))
                for s in edf.signals
            ]
            start, dated = _start(edf, edfio)
            annotations, continuous = edf.annotations, edf.is_continuous
        # edfio checks little, so a damaged header surfaces as almost any error.
        except Exception as error:
            raise InputError(
                f"{entry} has a damaged header ({str(error)[:100]}). Export it again."
            ) from error
    serial, sex = _identify(edf.local_patient_identification, edf.local_recording_identification, where, log)
    if not continuous:
        raise InputError(f"{entry} is EDF+D with gaps, which is not read. Convert it to continuous files.")
    if caught:
        log.lose(
            "Parts of {n} EDF file(s), which are cut or damaged.", where=[f"{entry}: {caught[0].message}"]
        )
    texts = {note.text for note in annotations}
    log.finds.add(
        "free text", finds.HEADER + "annotations", [t for t in texts if len(t.split()) > 3], [where]
    )
    for text in texts:
        fields.in_field("annotations", text, where, log)
    tags = tuple(start + note.onset for note in annotations)
    return decoded.Decoded(to_signals(found, start, where, log), serial, {"sex": sex}, tags, dated)


def _start(edf: Any, edfio: Any) -> tuple[float, bool]:
    try:
        day, dated = edf.startdate, True
    except edfio.AnonymizedDateError:
        day, dated = date(1970, 1, 1), False
    return datetime.combine(day, edf.starttime, UTC).timestamp(), dated


def _identify(patient: str, recording: str, where: str, log: Log) -> tuple[str, str]:
    """Report the identifiers in the two free fields, and return the serial and the sex."""
    plus = _PLUS.fullmatch(patient.strip())
    code, sex, born, name, rest = plus.groups() if plus else (patient, "", "", "", "")
    fields.in_field("patient", code, where, log, "subject field")
    fields.in_field("patient's birth date", born, where, log, "birth date")
    fields.in_field("patient's name", name.replace("_", " "), where, log, "name")
    fields.in_field("patient's remarks", rest, where, log, "free text")
    serial = _SERIAL.search(recording)
    fields.in_field("equipment", serial and serial[1], where, log, "device serial")
    words = recording.split()
    admission = "".join(words[2:3]) if words[:1] == ["Startdate"] else recording
    fields.in_field("recording", admission, where, log, "subject field")
    fields.in_field("recording", recording, where, log)
    return serial[1] if serial else "", fields.clean(sex)


def to_signals(
    found: list[tuple[str, str, float, np.ndarray]], start: float, where: str, log: Log
) -> dict[str, Signal]:
    """Channels from signals that each have a label, a unit, a rate and values."""
    found = [one for one in found if len(one[3]) > 1 and 0 < one[2] < np.inf]
    labels = fields.without_identifiers([label or "unnamed" for label, *_ in found], where, log)
    axes: dict[tuple[str, float], dict[str, int]] = defaultdict(dict)
    for i, label in enumerate(labels):
        if axis := channels.axis_of(label):
            axes[axis[0] or "acc", found[i][2]].setdefault(axis[1], i)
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
    signals = {}
    for name, places in groups.items():
        _, unit, rate, _ = found[places[0]]
        values = np.column_stack([found[i][3] for i in places])
        stated = names.key(unit.replace("²", "2")) if name in UNITS else unit
        channel = signal_columns.with_unit(signal_columns.Channel(name, (), stated), values, where, log)
        values = (values - np.float32(channel.offset)) * np.float32(channel.scale)
        signals[name] = Signal(values if len(places) > 1 else values[:, 0], rate, start, channel.unit)
    return signals
