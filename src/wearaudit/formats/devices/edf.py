"""EDF, EDF+ and BDF, through edfio. The header says how long a file is, so listing it decodes few samples."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, date, datetime
from functools import partial
from typing import Any

import numpy as np

from wearaudit.data.arrays import Floats
from wearaudit.data.errors import InputError
from wearaudit.data.recording import Signal
from wearaudit.formats.devices import decoded, traces
from wearaudit.formats.found import FoundData
from wearaudit.formats.identifiers import fields, finds
from wearaudit.formats.notes import Log
from wearaudit.formats.signals import kept
from wearaudit.formats.signals.signal_columns import Channel
from wearaudit.formats.signals.track import Loader
from wearaudit.formats.storage.entries import FileEntry
from wearaudit.formats.storage.libraries import library

_EDF, _BDF = b"0 ", b"\xffBIOSEMI"  # how the files begin
_PLUS = re.compile(r"(\S+) ([MFX]) (X|\d\d-[A-Za-z]{3}-\d{4}) (\S+)(.*)")
_SERIAL = re.compile(r"(?:SER|SN|serial)[=:]([A-Za-z0-9-]+)", re.IGNORECASE)


def find(entries: Sequence[FileEntry], found: FoundData) -> list[FileEntry]:
    rest = []
    for entry in entries:
        if entry.path.suffix.lower() in (".edf", ".bdf"):
            with found.attempt("EDF", entry):
                _add(entry, found)
        else:
            rest.append(entry)
    return rest


def _add(entry: FileEntry, found: FoundData) -> None:
    where, log = str(entry), found.log
    with _decoding(entry) as caught:
        edf, in_file = _open(entry)
        start, dated = _start(edf, entry)
        annotations, continuous = edf.annotations, edf.is_continuous
    serial, sex = _identify(edf.local_patient_identification, edf.local_recording_identification, where, log)
    if not continuous:
        raise InputError(f"{entry} is EDF+D with gaps, which is not read. Convert it to continuous files.")
    texts = {note.text for note in annotations}
    log.finds.add(
        "free text", finds.HEADER + "annotations", [t for t in texts if len(t.split()) > 3], [where]
    )
    for text in texts:
        fields.in_field("annotations", text, where, log)
    tags = tuple(start + note.onset for note in annotations)
    with _decoding(entry) as caught_in_samples:
        listed = traces.to_channels(in_file, where, log)
        beginnings = traces.to_signals(in_file, listed, start, decoded.DIGESTED)
    if faults := caught + caught_in_samples:
        log.lose(
            "Parts of {n} EDF file(s), which are cut or damaged.", where=[f"{entry}: {faults[0].message}"]
        )
    used = [in_file[channel.places[0]] for channel in listed]
    stop = start + max((trace.length / trace.rate for trace in used), default=0.0)
    described = decoded.Decoded(beginnings, serial, {"sex": sex}, tags, dated)
    load: Loader = partial(_load, entry.light(), listed, start)
    if all(trace.length <= decoded.DIGESTED for trace in used):
        load = kept.until_loaded(beginnings, kept.size_of(beginnings.values()), load, [entry.file])
    decoded.add_track(entry, described, stop, load, found)


def _load(entry: FileEntry, listed: list[Channel], start: float) -> dict[str, Signal]:
    try:
        with _decoding(entry):
            _, in_file = _open(entry)
            return traces.to_signals(in_file, listed, start)
    except InputError:  # The file has changed since it was first read.
        return {}


@contextmanager
def _decoding(entry: FileEntry) -> Iterator[list[warnings.WarningMessage]]:
    """Gathers edfio's warnings, and turns its errors into ours."""
    with warnings.catch_warnings(record=True) as caught, np.errstate(all="ignore"):
        warnings.simplefilter("always")
        try:
            yield caught
        except (InputError, MemoryError):
            raise
        # edfio checks little, so a damaged header surfaces as almost any error.
        except Exception as error:
            raise InputError(
                f"{entry} has a damaged header ({str(error)[:100]}). Export it again."
            ) from error


def _open(entry: FileEntry) -> tuple[Any, list[traces.Trace]]:
    edfio = library("edfio", entry)
    with entry.open() as stream:
        head = stream.read(len(_BDF))
    if not head.startswith((_EDF, _BDF)):
        raise InputError(f"{entry} {'is not an EDF file' if head else 'is empty'}. Export it again.")
    read = edfio.read_edf if head.startswith(_EDF) else edfio.read_bdf
    # Given a path, edfio reads only the samples that are asked for.
    edf = read(entry.read() if entry.members else entry.file.absolute(), header_encoding="latin-1")
    in_file = [
        traces.Trace(
            signal.label,
            signal.physical_dimension,
            signal.sampling_frequency,
            signal.samples_per_data_record * edf.num_data_records,
            partial(_between, signal),
        )
        for signal in edf.signals
    ]
    return edf, in_file


def _between(signal: Any, first: int, stop: int) -> Floats:
    values: Floats = signal.get_data_slice(
        first / signal.sampling_frequency, stop / signal.sampling_frequency
    )
    return values


def _start(edf: Any, entry: FileEntry) -> tuple[float, bool]:
    edfio = library("edfio", entry)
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
