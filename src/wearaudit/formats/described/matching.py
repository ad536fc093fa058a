"""Gives a file's tables their English column names, and finds the layouts that describe them."""

import re
from dataclasses import replace

from wearaudit.formats import names
from wearaudit.formats.described import loading
from wearaudit.formats.described.columns import places_of, split_unit
from wearaudit.formats.described.description import Vendor, VendorLayout
from wearaudit.formats.sheets.sheet import Sheet
from wearaudit.formats.storage.entries import FileEntry

# A header is English if it has this many of the first English names. "Date" alone is French as well.
_TELLING = 2


def tables(vendor: Vendor, entry: FileEntry, parsed: Sheet | None = None) -> list[Sheet]:
    """The file's tables, in the words of the description. A small one may be `parsed` already."""
    if parsed:
        written = [parsed]
    elif vendor.load:
        written = vendor.load(entry)
    else:
        written = loading.tables(entry, vendor.prefixes)
    sheets = [replace(sheet, header=_in_english(vendor, sheet)) for sheet in written]
    return [loading.with_records_unpacked(sheet) for sheet in sheets]


def layouts(vendor: Vendor, sheet: Sheet) -> list[tuple[int, str]]:
    """The places of the layouts that read a table, each with the name that goes before its other columns."""
    fitting = []
    path = _path(sheet)
    for place, layout in enumerate(vendor.layouts):
        named = re.search(layout.file, path)
        if named and all(places_of(sheet.header, column) for column in _needed(layout)):
            fitting.append((place, "_".join(names.words(named.groupdict().get("name") or layout.name))))
    described = [(place, name) for place, name in fitting if not vendor.layouts[place].fallback]
    return described or fitting[:1]


def _needed(layout: VendorLayout) -> list[str]:
    return [*layout.has, *layout.channels.values(), *([layout.time.columns] if layout.time else [])]


def _path(sheet: Sheet) -> str:
    """The text in which a layout's `file` is sought. A file with several tables counts as a folder of them."""
    assert sheet.source.path is not None
    path = "/".join(["", sheet.source.path.as_posix().lstrip("/"), *filter(None, [sheet.source.tab])])
    return path.lower()


def _in_english(vendor: Vendor, sheet: Sheet) -> tuple[str, ...]:
    header = sheet.header
    english = list(header)
    for name, translated in vendor.translations.items():
        for place in places_of(header, translated)[:1] if not places_of(header, name) else ():
            english[place] = _with_unit(name, header[place])
    return _by_position(vendor, _path(sheet), tuple(english))


def _by_position(vendor: Vendor, path: str, header: tuple[str, ...]) -> tuple[str, ...]:
    """The English header that a translated one stands for. One that is English already goes by its names."""
    named = [layout for layout in vendor.layouts if layout.header and re.search(layout.file, path)]
    headers = [layout.header.split(",") for layout in named]
    if any(all(places_of(header, name) for name in english[:_TELLING]) for english in headers):
        return header
    fitting = [english for english in headers if _could_translate(header, english)]
    longest = max(fitting, key=len, default=[])
    return (*map(_with_unit, longest, header), *header[len(longest) :])


def _with_unit(english: str, written: str) -> str:
    """The English name, with the unit that the file states: weights are in kg for one user and lb for another."""
    unit = split_unit(written)[1]
    return f"{english} ({unit})" if unit and not split_unit(english)[1] else english


def _could_translate(header: tuple[str, ...], english: list[str]) -> bool:
    """Whether the header has room for the English one, with its percentages in the same places."""
    pairs = zip(english, header, strict=False)
    return len(header) >= len(english) and all(("%" in name) == ("%" in written) for name, written in pairs)
