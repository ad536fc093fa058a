"""GENEActiv: `.bin` files, which are text."""

from collections.abc import Sequence

from wearaudit.formats.devices import accelerometers, decoded
from wearaudit.formats.found import FoundData
from wearaudit.formats.identifiers import fields
from wearaudit.formats.notes import Log
from wearaudit.formats.storage.entries import FileEntry

_SERIAL = "Device Unique Serial Code"
# The software writes one of these years where no date of birth was entered.
_NO_BIRTH = ("1800-", "1900-")


def find(entries: Sequence[FileEntry], found: FoundData) -> list[FileEntry]:
    return decoded.find(entries, found, "GENEActiv", _is_ours, _decode)


def _is_ours(entry: FileEntry) -> bool:
    return entry.path.suffix.lower() == ".bin" and "Device Identity" in entry.opening


def _decode(entry: FileEntry, log: Log) -> decoded.Decoded:
    signals, sections = accelerometers.read(entry, log)
    header = {name: value for section in sections.values() for name, value in section.items()}
    for name, value in header.items():
        if not value.startswith(_NO_BIRTH):
            fields.in_field(name, value, str(entry), log)
    return decoded.Decoded(signals, fields.clean(header.get(_SERIAL)), decoded.traits(header))
