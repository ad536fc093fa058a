"""Write a release, and read it back."""

from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from wearaudit.data.spreadsheets import safe_headers, unescape
from wearaudit.data.study import Study, Table
from wearaudit.formats.reading import read
from wearaudit.formats.sheets import general
from wearaudit.formats.storage.entries import Entry
from wearaudit.formats.tables.timestamps import on_same_clocks
from wearaudit.formats.writing import plain_tables, reading_back
from wearaudit.formats.writing.files import File
from wearaudit.formats.writing.paths import path_part
from wearaudit.formats.writing.recordings import write_recordings
from wearaudit.formats.writing.table_formats import table_format, write_table


@dataclass(frozen=True)
class Written:
    """A release on disk. `release` is what was to be written, and `source` the study that it was made from."""

    folder: Path
    files: tuple[File, ...]
    release: Study
    source: Study
    dated: bool
    remarks: tuple[str, ...] = ()  # where the layout differs from the source's
    left_out: tuple[
        tuple[str, str], ...
    ] = ()  # the header, and the study's name, of each column that is gone

    def values(self, name: str) -> pl.Series | None:
        """The released values of a measure or attribute."""
        frames = [*(table.frame for table in self.release.tables), self.release.attributes]
        return next((frame[name] for frame in frames if frame is not None and name in frame.columns), None)

    def read(self) -> Study:
        """The files as the ordinary reader finds them, under the source's names for measures and sessions."""
        tables = [self.folder / file.path for file in self.files if file.kind == "table"]
        people = [self.folder / file.path for file in self.files if file.kind == "people"]
        signals = [self.folder / file.path for file in self.files if file.kind not in ("table", "people")]
        recordings, _ = reading_back.read_recordings(self.folder, signals)
        sessions = {path_part(one.session): one.session for one in self.release.recordings}
        recordings = tuple(replace(one, session=sessions.get(one.session, one.session)) for one in recordings)
        if not tables:
            return Study((), recordings=recordings, attributes=_people(people[0]) if people else None)
        study = read([*tables, *people], person="person")
        study = replace(
            study,
            tables=tuple(Table(self._as_released(table.frame), table.step) for table in study.tables),
            attributes=None if study.attributes is None else self._as_released(study.attributes),
            recordings=recordings,
        )
        return on_same_clocks(study, self.source)

    def _as_released(self, frame: pl.DataFrame) -> pl.DataFrame:
        fields = [field for file in self.files for field in file.fields if field.name]
        headers = [field.header for field in fields]
        if self.files[0].path.endswith(".csv"):
            headers = safe_headers(headers)
        frame = frame.rename(dict(zip(headers, [field.name for field in fields], strict=True)), strict=False)
        labels = {field.name for field in fields if field.type == "string"}
        as_numbers = [name for name, kind in frame.schema.items() if name in labels and kind != pl.String]
        frame = frame.with_columns(pl.col(as_numbers).cast(pl.String).str.strip_suffix(".0"))
        return frame.with_columns(unescape(pl.col(pl.String).exclude("person")))


def _people(path: Path) -> pl.DataFrame:
    sheet = general.read_sheets(Entry(path), lambda name: name == "person")[0]
    frame = sheet.frame.rename(dict(zip(sheet.frame.columns, sheet.header, strict=True)))
    numbers = [column.cast(pl.Float64, strict=False) for column in frame.drop("person")]
    return frame.with_columns(column for column in numbers if column.count() == frame[column.name].count())


def write_release(
    release: Study,
    source: Study,
    folder: Path,
    file_format: str = "csv",
    *,
    dated: bool = True,
    key: pl.DataFrame | None = None,
) -> Written:
    """Write `release`, whose people are pseudonyms, into `folder` in the layout of `source`.

    Unless it is `dated`, its times count from 2 January 1970 as day 1, and are written as day numbers.
    """
    chosen = table_format(file_format)
    folder.mkdir(parents=True, exist_ok=True)
    laid = [plain_tables.plain_table(table, dated=dated) for table in release.tables]
    if release.attributes is not None and release.attributes.width > 1:
        laid.append(plain_tables.plain_people(release.attributes))
    files = [write_table(file, frame, folder, chosen) for file, frame in laid]
    files += write_recordings(release.recordings, folder, chosen)
    return Written(folder, tuple(files), release, source, dated)
