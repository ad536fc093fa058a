"""Axivity AX3 and AX6: `.cwa` files."""

from collections.abc import Sequence
from urllib.parse import parse_qsl

from wearaudit.data.study import IdentifierKind
from wearaudit.formats.devices import accelerometers, decoded
from wearaudit.formats.found import FoundData
from wearaudit.formats.identifiers import fields
from wearaudit.formats.notes import Log
from wearaudit.formats.storage.entries import FileEntry

_IDENTIFIERS: dict[str, tuple[str, IdentifierKind]] = {
    "_sc": ("subject code", "subject field"),
    "_sn": ("subject notes", "free text"),
    "_n": ("study notes", "free text"),
}
_TRAITS = {"_se": "sex", "_h": "height", "_w": "weight", "_ha": "handedness code"}


def find(entries: Sequence[FileEntry], found: FoundData) -> list[FileEntry]:
    return decoded.find(entries, found, "Axivity", lambda entry: entry.path.suffix.lower() == ".cwa", _decode)


def _decode(entry: FileEntry, log: Log) -> decoded.Decoded:
    signals, header = accelerometers.read(entry, log)
    serial = header.get("device", {}).get("device_id", "")
    fields.in_field("device id", serial, str(entry), log, "device serial")
    notes = dict(parse_qsl(header.get("session", {}).get("annotation", "")))
    for key, value in notes.items():
        name, kind = _IDENTIFIERS.get(key, ("annotation", None))
        fields.in_field(name, value, str(entry), log, kind)
    return decoded.Decoded(
        signals, serial, decoded.traits({name: notes.get(key) for key, name in _TRAITS.items()})
    )
