"""Write a release, and read it back."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from wearaudit.data.outline import outline
from wearaudit.data.study import Note, Study
from wearaudit.formats.tables.timestamps import on_same_clocks
from wearaudit.formats.writing import reading_back
from wearaudit.formats.writing.files import File
from wearaudit.formats.writing.meanings import described
from wearaudit.formats.writing.paths import path_part
from wearaudit.formats.writing.recordings import write_recordings
from wearaudit.formats.writing.source_layout import lay_out
from wearaudit.formats.writing.table_formats import table_format, write_table
from wearaudit.formats.writing.typed_tables import typed_table


@dataclass(frozen=True)
class Written:
    """A release on disk. `release` outlines what was to be written, and `source` is the study that it was made from.

    `remarks` say how the layout differs from the source's. If it `reveals_shifts`, the true dates can be worked out.
    """

    folder: Path
    files: tuple[File, ...]
    release: Study
    source: Study
    dated: bool
    remarks: tuple[str, ...] = ()
    reveals_shifts: bool = False

    def read(self) -> Study:
        """The files as the ordinary reader finds them, under the source's names for measures and sessions.

        Whatever was written and is not found again gets a note that is `lost`, since it cannot be judged.
        """
        tables = [file for file in self.files if file.kind in ("table", "people")]
        signals = [self.folder / file.path for file in self.files if file.kind not in ("table", "people")]
        recorded, _ = reading_back.read_recordings(self.folder, signals)
        sessions = {path_part(one.session): one.session for one in self.release.recordings}
        named = (replace(one, session=sessions.get(one.session, one.session)) for one in recorded.recordings)
        study = reading_back.read_tables(self.folder, tables, recorded.people)
        study = reading_back.with_recordings(study, replace(recorded, recordings=tuple(named)))
        study = on_same_clocks(study, self.source)
        if missed := list(dict.fromkeys(self._missed(study))):
            text = f"Written, but not found again by the reader, and so not judged: {', '.join(missed)}."
            study = replace(study, notes=(*study.notes, Note("left out", text, lost=True)))
        return study

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        """Every table but those of raw signals, as it is on disk and with its columns' types, by its bare path."""
        tabled = (file for file in self.files if file.kind not in ("e4", "signal"))
        return {file.path.rpartition(".")[0]: typed_table(self.folder, file) for file in tabled}

    def values(self, name: str) -> pl.Series | None:
        """Released values of a measure or attribute: all that differ, if it has labels."""
        frames = [*(table.frame for table in self.release.tables), self.release.attributes]
        return next((frame[name] for frame in frames if frame is not None and name in frame.columns), None)

    def _missed(self, found: Study) -> Iterator[str]:
        held = {
            *found.columns,
            *found.channels,
            *(() if found.attributes is None else found.attributes.columns),
        }
        for file in self.files:
            fields = [field for field in (*file.fields, *file.variables) if field.header not in file.empty]
            yield from (field.name for field in fields if field.name and field.name not in held)
        steps = {table.step for table in found.tables}
        for table in self.release.tables:
            if table.step not in steps and any(column.count() for column in table.frame[:, 2:]):
                yield f"the values by {table.resolution}"


def layout_source(source: Study, attributes: Collection[str]) -> Study:
    """All that `write_release` needs of the source: its outline, and which rows lack one of its `attributes`."""
    return outline(source, gaps=attributes)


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

    Unless it is `dated`, its times count from 2 January 1970 as day 1, and are written as day numbers. Real records
    come with their `key`, by which each row goes back into the file that it came from.
    """
    chosen = table_format(file_format)
    folder.mkdir(parents=True, exist_ok=True)
    layout = lay_out(release, source, key, dated=dated, text=chosen.text)
    files = [write_table(described(file, source), frame, folder, chosen) for file, frame in layout.laid]
    files += write_recordings(release.recordings, folder, chosen)
    labelled = [name for column in source.account.columns() if column.stated.labels for name in column.names]
    outlined = outline(release, codes=labelled)
    return Written(
        folder, tuple(files), outlined, source, dated, tuple(layout.remarks), layout.reveals_shifts
    )
