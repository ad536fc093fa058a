"""A table that says whose each file or folder is."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from wearaudit.data.errors import InputError
from wearaudit.formats import names
from wearaudit.formats.persons.ids import clean_id
from wearaudit.formats.sheets import general
from wearaudit.formats.storage import files
from wearaudit.formats.storage.entries import FileEntry

_PATH = ("path", "file", "folder", "filename", "filepath", "directory")


@dataclass(frozen=True)
class Manifest:
    """The person and session of each listed path. Paths are absolute, with no `.zip` in them."""

    path: Path
    rows: dict[tuple[str, ...], tuple[str, str]]

    def find(self, file: Path) -> tuple[str, str] | None:
        """The row of the file itself, or else of the nearest folder or zip that holds it."""
        key = _key(file)
        return next((self.rows[key[:n]] for n in range(len(key), 0, -1) if key[:n] in self.rows), None)


def read_manifest(path: Path, root: Path, found: list[Path]) -> Manifest:
    """Its paths lead from the study's folder `root`, or else from its own, to some of the files `found`."""
    sheets = general.read_sheets(FileEntry(path), lambda name: True) if general.format_of(path) else []
    keys = [names.key(name) for name in sheets[0].header] if sheets else []
    places = (
        next((keys.index(key) for key in _PATH if key in keys), None),
        next((i for i, key in enumerate(keys) if names.is_person(key)), None),
        keys.index("session") if "session" in keys else None,
    )
    if None in places[:2]:
        raise InputError(
            f"{path} is no manifest. Give a table with the columns path, person and, if wanted, session."
        )
    frame, source = sheets[0].frame, sheets[0].source
    columns = [[None] * frame.height if i is None else frame.to_series(i).cast(pl.String) for i in places]
    existing = {key[:n] for key in map(_key, found) for n in range(1, len(key) + 1)}
    rows: dict[tuple[str, ...], tuple[str, str]] = {}
    for line, cells in enumerate(zip(*columns, strict=True), source.first_line):
        listed, person, session = (clean_id(cell or "", source) for cell in cells)
        if not (listed or person):
            continue
        where = f"{path}, {source.line_word} {line}"
        if not (listed and person):
            raise InputError(f"{where} lacks a {'person' if listed else 'path'}. Fill it in.")
        options = [_key(base / listed.replace("\\", "/")) for base in (root, path.parent, Path())]
        key = next((key for key in options if key in existing), options[0])
        if rows.setdefault(key, (person, session)) != (person, session):
            raise InputError(f"{where} lists {listed!r} again, with another person or session. Keep one row.")
    return Manifest(path, rows)


def _key(path: Path) -> tuple[str, ...]:
    return tuple(map(files.without_zip, files.absolute(path).parts))
