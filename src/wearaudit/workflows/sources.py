"""Whatever the user has at hand, to a `Study`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Protocol

from wearaudit import formats
from wearaudit.data.errors import InputError
from wearaudit.data.reading_options import PathLike, ReadingOptions
from wearaudit.data.study import Note, Study
from wearaudit.formats.descriptor import is_synthetic_release
from wearaudit.workflows.options import listed


class DataFrameLike(Protocol):
    """A polars or pandas data frame."""

    @property
    def columns(self) -> object: ...


Source = Study | PathLike | Sequence[PathLike] | DataFrameLike


def read_source(
    source: Source, reading: ReadingOptions, outside: Sequence[formats.Format], *, made_up: bool = False
) -> Study:
    """Files may be in one of the `outside` formats. Ids that are `made_up` may repeat on a day."""
    columns = reading.get("columns")
    chosen = None if columns is None else listed(columns)
    if chosen == []:
        raise InputError("--columns names no column. Give names with commas between them, or leave it out.")
    if isinstance(source, Study):
        if any(value for name, value in reading.items() if name != "columns"):
            raise InputError("This study has been read already: give the options for reading to read().")
        return formats.select_columns(source, chosen) if chosen else source
    if hasattr(source, "columns"):
        read = partial(formats.read_frame, source)
    elif paths := source_paths(source):
        read = partial(formats.read, paths, manifest=_path(reading.get("manifest")), formats=outside)
    else:
        raise InputError(
            f"Expected a path, a list of paths, a data frame or a Study; got {type(source).__name__}."
        )
    return read(
        person=reading.get("person"),
        time=reading.get("time"),
        columns=chosen,
        date_order=reading.get("date_order"),
        timezone=reading.get("timezone"),
        codebook=_path(reading.get("codebook")),
        made_up=made_up,
    )


def _path(given: PathLike | None) -> Path | None:
    return None if given is None else Path(given)


def noting_synthetic(study: Study, paths: list[Path]) -> Study:
    """With a warning, if the study is one of our synthetic releases."""
    if not any(map(is_synthetic_release, paths)):
        return study
    text = (
        "This is a synthetic release. An audit links its made-up records to themselves, which says nothing about "
        "real people. To judge it, run: wearaudit verify RELEASE --original PATH"
    )
    return replace(study, notes=(*study.notes, Note("suspect", text)))


def source_paths(source: object) -> list[Path]:
    """The paths that `source` gives; none if it is anything else."""
    given = source if isinstance(source, list | tuple | set) else [source]
    paths = [Path(one).expanduser() for one in given if isinstance(one, str | os.PathLike)]
    return paths if len(paths) == len(given) else []
