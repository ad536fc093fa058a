"""Keeps identifiers out of what a study shows."""

from dataclasses import replace
from functools import partial

import polars as pl

from wearaudit.data.recording import Recording, Signal
from wearaudit.data.study import Study, Table
from wearaudit.formats import names
from wearaudit.formats.identifiers import finds
from wearaudit.formats.notes import Log
from wearaudit.formats.signals.track import Loader
from wearaudit.formats.study_columns import attribute_names


def mask_names(study: Study, log: Log) -> tuple[Study, dict[str, str]]:
    """The study with no id or identifier in a column's name, nor an identifier in a session's or a file's.

    With it come the new names of the columns that were masked.
    """
    log.finds.hide_in_names(study.people)
    mask = log.finds.mask
    columns = study.columns + study.channels + attribute_names(study)
    revealing = [name for name in dict.fromkeys(columns) if log.finds.mask_name(name) != name]
    if identifying := [name for name in revealing if log.finds.mask_name(name, people=False) != name]:
        log.finds.report("name", finds.COLUMN_NAME, pl.Series(identifying))
    kept = [name for name in columns if name not in revealing]
    masked = names.measure_names([*kept, *map(log.finds.mask_name, revealing)])[len(kept) :]
    renamed = dict(zip(revealing, masked, strict=True))
    text = "Ids and identifiers in the names of columns are masked: {columns}."
    log.add("repaired", text, n=len(renamed), columns=renamed.values())

    def rename(frame: pl.DataFrame) -> pl.DataFrame:
        return frame.rename(renamed, strict=False) if renamed else frame

    def relabel(recording: Recording) -> Recording:
        recording = replace(recording, session=mask(recording.session), source=mask(recording.source))
        if renamed.keys().isdisjoint(recording.channels):
            return recording
        channels = tuple(renamed.get(name, name) for name in recording.channels)
        return replace(recording, channels=channels, load=partial(_load_renamed, recording.load, renamed))

    masked_study = replace(
        study,
        tables=tuple(Table(rename(table.frame), table.step) for table in study.tables),
        recordings=tuple(map(relabel, study.recordings)),
        attributes=None if study.attributes is None else rename(study.attributes),
    )
    return masked_study, renamed


def _load_renamed(load: Loader, renamed: dict[str, str]) -> dict[str, Signal]:
    return {renamed.get(name, name): signal for name, signal in load().items()}


def shown_ids(study: Study) -> dict[str, str]:
    """What to call each person on a terminal: their id or, if ids identify people, its place in sorted order."""
    hidden = any(identifier.field == finds.PERSON_ID for identifier in study.identifiers)
    return {person: f"person #{i}" if hidden else person for i, person in enumerate(study.people, 1)}
