"""Which of a study's files make up each export of a vendor."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from wearaudit.formats import names
from wearaudit.formats.described.description import Mark, Vendor
from wearaudit.formats.devices import decoded
from wearaudit.formats.found import FoundData
from wearaudit.formats.identifiers import finds
from wearaudit.formats.storage import files
from wearaudit.formats.storage.entries import FileEntry

_CELL_ENDS = str.maketrans(",;\t|", "\n" * 4)


@dataclass
class Export:
    """`place` is the path whose names say whose it is."""

    place: Path
    entries: list[FileEntry] = field(default_factory=list)


def claim(
    vendor: Vendor, entries: Sequence[FileEntry], found: FoundData
) -> tuple[list[Export], list[FileEntry]]:
    """The vendor's exports, and the files that are in none of them."""
    marked = {entry for mark in vendor.marks for entry in _bearing(mark, entries)}
    if not marked:
        return [], list(entries)
    owners: dict[Path, set[str]] = defaultdict(set)
    for entry in marked:
        owners[_home(vendor, _folder(entry))].add(_owner(vendor, entry))
    places = _places(vendor, sorted(owners), found)
    exports: dict[object, Export] = {}
    rest = []
    for entry in entries:
        if entry in marked:
            whose = _home(vendor, _folder(entry)), _owner(vendor, entry)
        elif beside := _beside(vendor, entry, owners):
            whose = beside
        else:
            rest.append(entry)
            continue
        home, owner = whose
        export = Export(found.root if vendor.pooled else places[home] / owner)
        exports.setdefault(entry if vendor.alone else export.place, export).entries.append(entry)
    return list(exports.values()), rest


def matches(pattern: str, path: Path) -> re.Match[str] | None:
    """Where a description's pattern for files occurs in a path."""
    return re.search(pattern, path.as_posix().lower())


def _bearing(mark: Mark, entries: Sequence[FileEntry]) -> Sequence[FileEntry]:
    """The files that bear a mark."""
    if mark.file:
        in_path = re.compile(mark.file).search
        entries = [entry for entry in entries if in_path(entry.lower_path)]
    if not mark.text:
        return entries
    in_text = re.compile(mark.text, re.IGNORECASE | re.MULTILINE).search
    entries = [entry for entry in entries if in_text(entry.opening if mark.file else entry.heading)]
    if mark.weak:
        return [entry for entry in entries if not _names_a_person(entry.opening)]
    return entries


def _names_a_person(text: str) -> bool:
    return any(map(names.is_person, set(text.translate(_CELL_ENDS).split("\n"))))


def _folder(entry: FileEntry) -> Path:
    return files.absolute(entry.path).parent


def _home(vendor: Vendor, folder: Path) -> Path:
    """The folder above those that the vendor makes."""
    made = vendor.folders and matches(rf"/(?:{vendor.folders})(?:\.zip)?$", folder)
    return folder.parents[made[0].count("/") - 1] if made else folder


def _owner(vendor: Vendor, entry: FileEntry) -> str:
    """What a user has added to the file's name, as in p01_sleeps.csv."""
    if vendor.folders and _home(vendor, _folder(entry)) != _folder(entry):
        return ""
    stem = files.stem(entry.path.name)
    if vendor.stems:
        stem = re.sub(vendor.stems, "", stem, flags=re.IGNORECASE).strip("_-. ")
    return decoded.place_of(FileEntry(Path(f"{stem}.x")), "").name if stem and vendor.alone else stem


def _beside(vendor: Vendor, entry: FileEntry, owners: dict[Path, set[str]]) -> tuple[Path, str] | None:
    """The home and owner of the export that a file without a mark belongs to."""
    if vendor.alone or files.is_paperwork(entry.path.name):
        return None
    folder = _folder(entry)
    for above in (folder, *folder.parents):
        home = _home(vendor, above)
        if "" in owners.get(home, ()) and (home != above or (home == folder and _download(vendor, home))):
            return home, ""
    patterns = [layout.file for layout in vendor.layouts] + [other.file for other in vendor.others]
    if folder in owners and any(
        matches(pattern, Path("/", entry.path.name)) for pattern in filter(None, patterns)
    ):
        owner = _owner(vendor, entry)
        if owner in owners[folder]:
            return folder, owner
    return None


def _download(vendor: Vendor, home: Path) -> re.Match[str] | None:
    if not vendor.download:
        return None
    return re.fullmatch(vendor.download, files.without_zip(home.name), re.IGNORECASE)


def _places(vendor: Vendor, homes: list[Path], found: FoundData) -> dict[Path, Path]:
    """A download's name says whose it is only where the folder around it does not."""
    around = {home: home for home in homes}
    for home in homes:
        while download := _download(vendor, around[home]):
            if account := download.groupdict().get("account"):
                found.log.finds.add("subject field", finds.PATH, [account], [str(home)])
            around[home] = around[home].parent
    outer = [found.place(around[home]) for home in homes]
    return {
        home: place if place != found.root and outer.count(place) == 1 else found.place(home)
        for home, place in zip(homes, outer, strict=True)
    }
