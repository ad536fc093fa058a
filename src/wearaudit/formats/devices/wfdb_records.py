"""PhysioNet's WFDB records, through its library: a `.hea` header and the files of samples that it names.

The library can fetch from the network, and takes some paths for addresses. So it is never given a path of the
user's: the record is copied to a private folder, once each name in its headers is known to be a plain one.
"""

import re
import shutil
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from functools import partial
from pathlib import Path

from wearaudit.data.arrays import Floats
from wearaudit.data.errors import InputError
from wearaudit.formats import names
from wearaudit.formats.devices import decoded, traces
from wearaudit.formats.found import FoundData
from wearaudit.formats.identifiers import fields
from wearaudit.formats.notes import Log
from wearaudit.formats.storage import limits
from wearaudit.formats.storage.entries import FileEntry
from wearaudit.formats.storage.libraries import library
from wearaudit.formats.tables.attributes import Traits

_RECORD_LINE = re.compile(r"[-\w]+(?P<segments>/\d+)?\s+(?P<signals>\d+)(\s+\S+\s+(?P<length>\d+))?")
_PLAIN_NAME = re.compile(r"[-\w]+(\.\w+)?")
_NO_FILE = "~"
_ANNOTATORS = {".atr", ".qrs", ".qrsc", ".ecg", ".ari", ".apn", ".st", ".hyp", ".breath", ".trigger", ".ann"}
_LISTS = {"RECORDS", "ANNOTATORS"}
_FIELD = re.compile(r"<([^<>]+)>:?\s*([^<]*)")
_CLINICAL = re.compile("diagnos[ei]s|medications?|reasonforadmission")


@dataclass(frozen=True)
class _Record:
    """The files of a record by name, with its header first, and the annotations beside it."""

    files: Mapping[str, FileEntry]
    annotations: tuple[FileEntry, ...]


def find(entries: Sequence[FileEntry], found: FoundData) -> list[FileEntry]:
    headers = [entry for entry in entries if entry.path.suffix == ".hea"]
    if not headers:
        return list(entries)
    folders: dict[Path, dict[str, FileEntry]] = defaultdict(dict)
    for entry in entries:
        folders[entry.path.parent][entry.path.name] = entry
    taken = set(headers)
    # A record in segments comes first, since its segments have headers too and are no records of their own.
    read: set[FileEntry] = set()
    for header in sorted(headers, key=lambda header: not re.search(r"(?m)^[-\w]+/\d", header.opening)):
        if header in read:
            continue
        with found.attempt("WFDB", header):
            record = _gather(header, folders[header.path.parent])
            parts = [*record.files.values(), *record.annotations]
            read.update(parts)
            with found.attempt("WFDB", *parts):
                decoded.add(header, partial(_decode, record), found, beside=parts)
    for entry in entries:
        if entry.path.name in _LISTS:
            found.log.harmless("{n} list(s) of WFDB records.", entry.path)
            taken.add(entry)
    return [entry for entry in entries if entry not in taken and entry not in read]


def _gather(header: FileEntry, beside: Mapping[str, FileEntry]) -> _Record:
    files = {header.path.name: header.light()}
    segmented, named = _named_in(header)
    for name in named if segmented else []:
        segment = _beside(f"{name}.hea", header, beside)
        files[f"{name}.hea"] = segment
        within, samples = _named_in(segment)
        if within:
            raise InputError(f"{segment} is a segment that has segments. Download the record again.")
        files |= {name: _beside(name, segment, beside) for name in samples}
    for name in [] if segmented else named:
        files[name] = _beside(name, header, beside)
    notes = [
        beside[name].light()
        for suffix in sorted(_ANNOTATORS)
        if (name := header.path.stem + suffix) in beside
    ]
    return _Record(files, tuple(entry for entry in notes if entry.path.name not in files))


def _named_in(header: FileEntry) -> tuple[bool, list[str]]:
    """Whether the header lists segments, and the names of those or else of its files of samples."""
    # Split as the library splits, at every kind of line end, so that no line escapes the check.
    lines = [line.strip() for line in header.read().decode("utf-8-sig", errors="replace").splitlines()]
    first, *rest = [line for line in lines if line and not line.startswith("#")] or [""]
    record = _RECORD_LINE.match(first)
    if not record or not rest:
        raise InputError(f"{header} is no WFDB header of signals. Download the record again.")
    lengths = [record["length"] or "0", *(line.split()[-1] for line in rest if record["segments"])]
    frames = max(int(length) for length in lengths if length.isdecimal() and len(length) < 100)
    limits.check_shape(str(header), frames, int(record["signals"]))
    named = [line.split()[0] for line in rest]
    if not all(name == _NO_FILE or _PLAIN_NAME.fullmatch(name) for name in named):
        raise InputError(f"{header} names a file outside its folder. Only files beside the header are read.")
    return bool(record["segments"]), [name for name in dict.fromkeys(named) if name != _NO_FILE]


def _beside(name: str, header: FileEntry, beside: Mapping[str, FileEntry]) -> FileEntry:
    if name not in beside:
        raise InputError(f"{header} needs {name}, which was not given. Give the folder that holds both.")
    return beside[name].light()


def _decode(record: _Record, header: FileEntry, log: Log) -> decoded.Decoded:
    wfdb = library("wfdb", header, "physionet")
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # The header's own name is the user's, so it is replaced too.
        top = Path(folder, "_record")
        copies = {top.with_suffix(".hea"): header} | {
            top.with_suffix(e.path.suffix): e for e in record.annotations
        }
        copies |= {Path(folder, name): entry for name, entry in record.files.items() if entry != header}
        for path, entry in copies.items():
            with entry.open() as stream, path.open("wb") as copy:
                shutil.copyfileobj(stream, copy)
        try:
            content = wfdb.read_record(top, layout="expanded", resolution=32)
            marks = [
                wfdb.read_annotations(top, annotator=entry.path.suffix[1:]) for entry in record.annotations
            ]
        # The library checks little, so damage surfaces as almost any error.
        except Exception as error:
            cause = str(error).replace(folder, "")[:100]
            raise InputError(f"{header} cannot be decoded ({cause}). Download the record again.") from error
    where = str(header)
    for text in {text for mark in marks for text in mark.aux_note or []}:
        fields.in_field("annotations", text, where, log)
    about, samples = content.metadata, content.signals
    start = datetime.combine(about.base_date or date(1970, 1, 1), about.base_time or time(), UTC)
    found = [
        traces.Trace(
            (signal.name or "").rstrip(", "),
            signal.units or "",
            float(about.fs * each),
            len(values),
            partial(_between, values),
        )
        for signal, each, values in zip(about.signals, samples.samples_per_frame, samples.values, strict=True)
    ]
    signals = traces.to_signals(found, traces.to_channels(found, where, log), start.timestamp())
    return decoded.Decoded(
        signals, traits=_comments(about.comments or (), where, log), dated=bool(about.base_date)
    )


def _between(values: Floats, first: int, stop: int) -> Floats:
    return values[first:stop]


def _comments(comments: Sequence[str], where: str, log: Log) -> Traits:
    """Search the header's comments, and return the age, sex and diagnoses that they often hold."""
    labelled: dict[str, str] = {}
    for comment in comments:
        pairs = _FIELD.findall(comment) or re.findall(r"^([^:]+):(.*)", comment)
        labelled |= {label.strip(): value.strip() for label, value in pairs}
        fields.in_titles([[f"{label}: {value}"] for label, value in pairs] or [[comment]], where, log)
    clinical = {
        label.lower(): value
        for label, value in labelled.items()
        if _CLINICAL.fullmatch(names.key(label)) and fields.clean(value)
    }
    return {**decoded.traits(labelled), **clinical}
