"""Whatever the user has at hand, to a `Study`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from wearaudit import formats
from wearaudit.data.errors import InputError
from wearaudit.data.study import Note, Study
from wearaudit.workflows.options import Names, listed


def read(
    source: Any,
    *,
    person: str | None = None,
    time: str | None = None,
    columns: Names = None,
    date_order: str | None = None,
    timezone: str | None = None,
    manifest: str | os.PathLike[str] | None = None,
    codebook: str | os.PathLike[str] | None = None,
) -> Study:
    """Read a file or folder, a list of them, or a polars or pandas frame.

    The person, time and measure columns are found unaided, and `Study.notes` says what was chosen, repaired
    and left out. `person` is a column's name or a path pattern such as "{person}/daily.csv", `time` is a
    column's name, and `date_order` ("dmy", "mdy" or "ymd") settles dates that can be read two ways.
    `manifest` is a table of each recording's path, person and session, and `timezone` is the wearers' zone
    (such as "Europe/Athens") for files that give UTC. `codebook` is a table that says what each column is, as
    `inspect` writes it, or a REDCap data dictionary.
    """
    chosen = None if columns is None else listed(columns)
    if chosen == []:
        raise InputError("--columns names no column. Give names with commas between them, or leave it out.")
    if isinstance(source, Study):
        if person or time or date_order or timezone or manifest or codebook:
            raise InputError("This study has been read already: give the options for reading to read().")
        return formats.select_columns(source, chosen) if chosen else source
    described = None if codebook is None else Path(codebook)
    if hasattr(source, "columns"):
        return formats.read_frame(
            source,
            person=person,
            time=time,
            columns=chosen,
            date_order=date_order,
            timezone=timezone,
            codebook=described,
        )
    if not (found := source_paths(source)):
        raise InputError(
            f"Expected a path, a list of paths, a data frame or a Study; got {type(source).__name__}."
        )
    listing = None if manifest is None else Path(manifest)
    return formats.read(
        found,
        person=person,
        time=time,
        columns=chosen,
        date_order=date_order,
        timezone=timezone,
        manifest=listing,
        codebook=described,
    )


def noting_synthetic(study: Study, paths: list[Path]) -> Study:
    """With a warning, if the study is one of our synthetic releases."""
    from wearaudit.formats.writing import is_synthetic_release

    if not any(map(is_synthetic_release, paths)):
        return study
    text = (
        "This is a synthetic release. An audit links its made-up records to themselves, which says nothing about "
        "real people. To judge it, run: wearaudit verify RELEASE --original PATH"
    )
    return replace(study, notes=(*study.notes, Note("suspect", text)))


def source_paths(source: Any) -> list[Path]:
    """The paths that `source` gives; none if it is anything else."""
    paths = source if isinstance(source, list | tuple | set) else [source]
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        return []
    return [Path(path).expanduser() for path in paths]
