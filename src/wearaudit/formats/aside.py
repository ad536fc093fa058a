"""Files that are not a study's data: hidden ones, paperwork, and what wearaudit wrote earlier."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from wearaudit.formats import names
from wearaudit.formats.notes import Log
from wearaudit.formats.sheets import general
from wearaudit.formats.storage import files
from wearaudit.formats.storage.entries import FileEntry

_RELEASE_MARKS = {
    "datapackage.json": re.compile(r'"wearaudit":\s*\{\s*"synthetic"'),
    "README.md": re.compile(r"^These wearable data were changed by wearaudit to make", re.MULTILINE),
}
_REPORT_MARKS = {
    "report.html": re.compile('<meta name="generator" content="wearaudit'),
    "results.json": re.compile(r'\A\s*\{\s*"schema":\s*\d+,.*"(verdict|data)"', re.DOTALL),
}
_RELEASE_PAPERS = ("README.md", "codebook.csv")
_MANIFEST = re.compile("(file)?path|file(name)?|folder|directory|session")
_PRIVATE = ("key.csv", "recipe.toml")


@dataclass
class Aside:
    """Files that are yet to be searched, once the study's people are known.

    The `published` were written for anyone to read, as a licence is, so their addresses are their authors'.
    `remarks` are the lines of a workbook's sheets that hold no table.
    """

    paperwork: list[FileEntry] = field(default_factory=list)
    published: list[FileEntry] = field(default_factory=list)
    hidden: list[FileEntry] = field(default_factory=list)
    remarks: dict[FileEntry, list[str]] = field(default_factory=dict)


def set_aside(entries: Sequence[FileEntry], given: Sequence[Path], aside: Aside, log: Log) -> list[FileEntry]:
    """The entries that may be data. The others get their fate, or go to `aside`."""
    named, rest = set(given), []
    for entry in entries:
        below = _below_given(entry.path, named)
        if any(map(files.is_litter, below)):
            log.fates.file(entry.path, "harmless", "An operating system or an editor left it.")
        elif below and files.is_tool_folder(below[-1]):
            text = (
                "{n} folder(s) of version control or other tools, which may hold earlier copies of the data. "
                "Share the files without them."
            )
            log.lose(text, where=[str(entry)])
        elif _is_marked(entry, _REPORT_MARKS):
            log.fates.file(
                entry.path, "harmless", "It is a report of wearaudit's, which holds no id or value."
            )
        elif not all(map(files.may_be_data, below)):
            aside.hidden.append(entry)
        else:
            rest.append(entry)
    return _without_releases(rest, entries, aside, log)


def _below_given(path: Path, named: set[Path]) -> tuple[str, ...]:
    """The names that the user did not type: a hidden file that is named is data."""
    if all(map(files.may_be_data, path.parts)):
        return ()
    nearest = next((folder for folder in (path, *path.parents) if folder in named), Path())
    return path.parts[len(nearest.parts) :]


def _is_marked(entry: FileEntry, marks: dict[str, re.Pattern[str]]) -> bool:
    return entry.path.name in marks and marks[entry.path.name].search(entry.opening) is not None


def _without_releases(
    rest: list[FileEntry], entries: Sequence[FileEntry], aside: Aside, log: Log
) -> list[FileEntry]:
    """A release beside other data is not more people. A release that is all there is, is the study."""
    folders = {entry.path.parent for entry in rest if _is_marked(entry, _RELEASE_MARKS)}
    if not folders:
        return rest
    results = {entry.path.parent: entry for entry in entries if entry.path.name == "results.json"}
    listed = {folder: _listed(results.get(folder.parent)) for folder in folders}

    def is_released(entry: FileEntry) -> bool:
        folder = next((folder for folder in entry.path.parents if folder in folders), None)
        # A file that was put there later is no part of it.
        return folder is not None and (
            not listed[folder] or entry.path.relative_to(folder).as_posix() in listed[folder]
        )

    keys = {folder.parent / "private" / name for folder in folders for name in _PRIVATE}
    released = set(filter(is_released, rest))
    private = {entry for entry in rest if entry.path in keys}
    others = [entry for entry in rest if entry not in released and entry not in private]
    if not all(files.is_paperwork(entry.path.name) for entry in others):
        text = "{n} earlier release(s) in the study's folder, which must not be shared along with the study."
        log.add("left out", text, n=len(folders), where=map(str, folders))
        for entry in released | private:
            log.fates.file(entry.path, "excluded", "It belongs to an earlier release.")
        return others
    text = "{n} private file(s) of the release, which lead back to its people and must not be shared."
    log.lose(text, n=len(private), where=map(str, private))
    papers = {
        entry for entry in released if entry.path.parent in folders and files.is_paperwork(entry.path.name)
    }
    for entry in papers:
        if entry.path.name in _RELEASE_PAPERS:
            aside.published.append(entry)
        elif entry.path.name in _RELEASE_MARKS:
            log.fates.file(entry.path, "harmless", "It describes the release's files.")
        else:
            aside.paperwork.append(entry)
    return [entry for entry in rest if entry not in private and entry not in papers]


def _listed(results: FileEntry | None) -> set[str]:
    """The files of a release, if its results say."""
    with suppress(ValueError, RecursionError):
        stored = json.loads(results.read()) if results else None
        if isinstance(stored, dict) and isinstance(checksums := stored.get("checksums"), dict):
            return set(checksums)
    return set()


def note_manifest(entry: FileEntry, log: Log) -> None:
    """A manifest in the study's folder holds the study's own paths and ids. Any other column of it is unseen."""
    header = general.read_table(entry).header
    others = [
        name
        for name in header
        if name and not (names.is_person(name) or _MANIFEST.fullmatch(names.key(name)))
    ]
    log.lose(
        "Columns of the manifest that are not audited: {columns}.",
        n=len(others),
        columns=others,
        where=[str(entry)],
    )
    log.fates.file(entry.path, "harmless", "It says whose each file is.")
