"""What a Takeout holds beside the measurements: placeholders, settings, routes and pictures."""

import re

from wearaudit.formats import names
from wearaudit.formats.exports.fitbit import json_files
from wearaudit.formats.identifiers import fields, finds
from wearaudit.formats.notes import Log
from wearaudit.formats.sheets import general
from wearaudit.formats.storage.entries import HEAD, FileEntry

_INTERNAL = ("useractivityprobabilities", "usersensorcompressiontoken")
_PICTURES = (".png", ".jpg", ".jpeg")
# By the letters of the folder's and the file's names. Settings for a cycle, and alerts, tell of the wearer's health.
_SETTINGS = re.compile(r"setting|configuration|preference|subscription|paireddevices|notificationsprofile")
_HEALTH = re.compile("menstrual|alert")
_SETTINGS_ROWS = 1_000  # searched in each table; the longest list the apps that may send a notification


def is_placeholder(entry: FileEntry) -> bool:
    """Whether the file is what Fitbit writes for a type that the wearer never used."""
    text = entry.opening.strip()
    if not text or entry.size() >= HEAD:
        return False
    # A file that was cut within its header lacks the line's end.
    header_alone = entry.path.suffix.lower() == ".csv" and re.fullmatch(r"[^@\r\n]+[\r\n]+", entry.opening)
    return (
        text.lower() == "no data"
        or "".join(text.split()) in ("[]", "{}")
        or bool(header_alone and "," in text)
    )


def is_settings(entry: FileEntry) -> bool:
    name = names.key(entry.path.parent.name + entry.path.name)
    readable = entry.path.suffix.lower() in (".csv", ".json")
    return readable and bool(_SETTINGS.search(name)) and not _HEALTH.search(name)


def set_aside(entry: FileEntry, log: Log) -> bool:
    """Give a file that holds no measurements its fate, and say whether it is one."""
    path = entry.path
    if is_placeholder(entry):
        log.harmless("{n} Fitbit file(s) for types with no data.", path)
    elif names.key(path.name).startswith(_INTERNAL):
        log.harmless("{n} file(s) of Fitbit's internal model outputs.", path)
    elif path.suffix.lower() in (".tcx", ".gpx"):
        log.finds.add("place", finds.HEADER + "workout route", [str(entry)], [str(path.parent)])
        log.fates.file(path, "identifier")
    elif path.suffix.lower() in _PICTURES:
        log.finds.add("subject field", finds.HEADER + "picture", [str(entry)], [str(path.parent)])
        log.fates.file(path, "identifier")
    elif is_settings(entry):
        _search_settings(entry, log)
    else:
        return False
    return True


def _search_settings(entry: FileEntry, log: Log) -> None:
    found = Log()
    if entry.path.suffix.lower() == ".json":
        json_files.load(entry, found)
    for sheet in general.read_sheets(entry, lambda name: True):
        for name, column in zip(sheet.header, sheet.frame, strict=True):
            # A bare name in these tables is that of an app or a setting.
            label = "setting" if names.key(name) == "name" else name
            for cell in column.drop_nulls().unique(maintain_order=True).head(_SETTINGS_ROWS):
                fields.in_field(label, cell, str(entry), found)
    log.extend(found)
    if found.finds.fields():
        log.fates.file(entry.path, "identifier")
    else:
        log.harmless("{n} file(s) of Fitbit's settings.", entry.path)
