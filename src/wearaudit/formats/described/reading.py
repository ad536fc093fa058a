"""Reads any vendor's exports by its description, and gives each of their files a fate."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from wearaudit.data.errors import InputError
from wearaudit.formats import names, unread_formats
from wearaudit.formats.described import assembling, claiming, loading, matching, rows, searching, signals
from wearaudit.formats.described.assembling import TableKind
from wearaudit.formats.described.columns import Columns
from wearaudit.formats.described.description import Other, Vendor, VendorLayout
from wearaudit.formats.described.stamps import UndecidedError
from wearaudit.formats.found import FoundData
from wearaudit.formats.identifiers import finds
from wearaudit.formats.sheets.sheet import Sheet, SheetSource, stack_alike
from wearaudit.formats.signals.track import SignalTrack
from wearaudit.formats.storage.entries import HEAD, FileEntry

_TABLES = r"\.(csv|tsv|txt|json)(\.gz)?$"


def find(vendor: Vendor, entries: Sequence[FileEntry], found: FoundData) -> list[FileEntry]:
    """Add the vendor's exports among these files to `found`, and return the other files."""
    exports, rest = claiming.claim(vendor, entries, found)
    for export in exports:
        _read(vendor, export, found)
    return rest


def _read(vendor: Vendor, export: claiming.Export, found: FoundData) -> None:
    earlier = len(found.tracks)
    tables: dict[TableKind, list[tuple[FileEntry, Sheet]]] = defaultdict(list)
    empty = []
    small = {} if vendor.load else loading.small_tables(export.entries, vendor.prefixes)
    for entry in export.entries:
        with found.attempt(vendor.name, entry):
            if _is_set_aside(vendor, entry, found):
                continue
            sheets = matching.tables(vendor, entry, small.pop(entry, None)) if entry.size() else []
            for sheet in sheets:
                for kind in _kinds(vendor, entry, sheet, found):
                    tables[kind].append((entry, sheet))
            if not sheets:
                empty.append(entry)
    dated = [some[0][0] for (place, _), some in sorted(tables.items()) if vendor.layouts[place].time]
    kinds = {kind: _rows(vendor, kind, tables.pop(kind), found) for kind in list(tables)}
    tracks = found.tracks[earlier:]
    _declare_settings(vendor, [read for some in kinds.values() for read in some], tracks, found)
    for entry in empty:
        # Exports have a file for each kind of data that was never recorded, but not only such files.
        if dated or tracks:
            found.log.harmless(f"{{n}} {vendor.name} file(s) for kinds of data with no rows.", entry.path)
        else:
            _lose(
                f"{{n}} {vendor.name} file(s) with no rows, in an export with no measurements.", entry, found
            )
    source = SheetSource((dated or export.entries)[0].path, place=export.place)
    found.sheets += assembling.to_sheets(vendor, kinds, source, found)


def _kinds(vendor: Vendor, entry: FileEntry, sheet: Sheet, found: FoundData) -> list[TableKind]:
    """The layouts that are yet to read a table. One of signals is read at once."""
    found.signal_columns.update(map(names.fold, sheet.header))
    kinds = matching.layouts(vendor, sheet)
    if not kinds:
        searching.search(Columns(stack_alike([sheet])[0], found.log), vendor, VendorLayout())
        _lose(f"{{n}} {vendor.name} table(s) of a kind that is not read.", entry, found)
    for layout in (vendor.layouts[place] for place, _ in kinds):
        if layout.channels and not signals.add(vendor, layout, entry, sheet, found):
            _lose(f"{{n}} {vendor.name} file(s) with too few samples to be a signal.", entry, found)
    return [kind for kind in kinds if not vendor.layouts[kind[0]].channels]


def _is_set_aside(vendor: Vendor, entry: FileEntry, found: FoundData) -> bool:
    """Give a file that is not read as tables its fate, and say whether it is one."""
    if entry.path.suffix.lower() == ".csv" and "\n" not in entry.opening.strip() and entry.size() < HEAD:
        return False  # It has no rows, whatever it would have held.
    if other := next((other for other in vendor.others if claiming.matches(other.file, entry.path)), None):
        _declare_other(vendor, other, entry, found)
    elif not vendor.alone and not claiming.matches(_TABLES, entry.path):
        _lose(unread_formats.describe(entry, found.log), entry, found)
    else:
        return False
    return True


def _lose(text: str, entry: FileEntry, found: FoundData) -> None:
    found.log.lose(text, where=[str(entry)])
    found.log.fates.file(entry.path, "unseen", "It is not read.")


def _declare_settings(
    vendor: Vendor, tables: list[rows.VendorRows], tracks: list[SignalTrack], found: FoundData
) -> None:
    """A file that gives neither measures nor attributes is an identifier if it holds one, and else harmless."""
    audited, identifying, others = set[Path | None](), set[Path | None](), set[Path | None]()
    for read in tables:
        gives = read.frame is not None or read.traits.height or read.offsets.height
        paths = audited if gives else identifying if read.identifying else others
        paths.update(source.path for source in read.sources)
    audited.update(track.files[0] for track in tracks)
    for path in filter(None, (identifying | others) - audited):
        if path in identifying:
            found.log.fates.file(path, "identifier")
        else:
            found.log.harmless(
                f"{{n}} {vendor.name} file(s) of settings or totals, with no identifier.", path
            )


def _declare_other(vendor: Vendor, other: Other, entry: FileEntry, found: FoundData) -> None:
    log, files = found.log, f"{{n}} {vendor.name} file(s) of {other.what}"
    identifying = searching.search_text(entry, log) if claiming.matches(_TABLES, entry.path) else False
    if other.fate == "harmless" and identifying:
        log.fates.file(entry.path, "identifier")
    elif other.fate == "harmless":
        log.harmless(f"{files}.", entry.path)
    elif other.fate == "repeated":
        log.add("left out", f"{files}, whose measurements are read from other files.", where=[str(entry)])
    elif other.fate == "unseen":
        _lose(f"{files}, which are not read. Remove them before sharing.", entry, found)
    else:
        log.finds.add(other.fate, finds.HEADER + other.what, [str(entry)], [str(entry.path.parent)])
        log.fates.file(entry.path, "identifier")


def _rows(
    vendor: Vendor, kind: TableKind, tables: list[tuple[FileEntry, Sheet]], found: FoundData
) -> list[rows.VendorRows]:
    """Tables that are alike are read as one. If that fails they are halved, until only the damaged one is lost."""
    layout = vendor.layouts[kind[0]]
    try:
        stacks = stack_alike(sheet for _, sheet in tables)
        return [rows.read(stack, vendor, layout, kind[1], found.hints, found.log) for stack in stacks]
    except UndecidedError:
        raise
    except InputError:
        if len(tables) == 1:
            with found.attempt(vendor.name, tables[0][0]):
                raise
            return []
    half = len(tables) // 2
    return _rows(vendor, kind, tables[:half], found) + _rows(vendor, kind, tables[half:], found)
