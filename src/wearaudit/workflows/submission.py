"""What is given to `verify`, read."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import polars as pl

from wearaudit.data.errors import InputError
from wearaudit.data.reading_options import PathLike, ReadingOptions
from wearaudit.data.study import Study
from wearaudit.formats import Format
from wearaudit.formats.descriptor import origin_of
from wearaudit.formats.writing import checksums, read_key, read_release
from wearaudit.workflows.sources import DataFrameLike, Source, read_source, source_paths


@dataclass(frozen=True)
class Submission:
    release: Study
    original: Study
    key: pl.DataFrame | None
    outsiders: Study | None
    checksums: dict[str, str]


def read_submission(
    release: Source,
    original: Source,
    key: PathLike | DataFrameLike | None,
    outsiders: Source | None,
    reading: ReadingOptions,
    outside: Sequence[Format],
) -> Submission:
    """Files may be in one of the `outside` formats."""
    # How the original's files are laid out says nothing about a release's, unless it keeps their columns.
    shared = reading.copy()
    shared.pop("columns", None)
    shared.pop("manifest", None)
    paths = source_paths(release)
    sums = {}
    if len(paths) == 1 and paths[0].is_dir():
        folder = paths[0]
        if (folder / "release").is_dir() and (folder / "results.json").is_file():  # all that `protect` wrote
            folder = folder / "release"
        made_up = key is None and origin_of(folder) is None
        released = read_release(folder, formats=outside, made_up=made_up, **shared)
        sums = checksums(folder)
    else:
        released = _read(release, shared, outside, made_up=key is None)
        sums = {name: digest for path in paths for name, digest in checksums(path).items()}
    others = None if outsiders is None else _read(outsiders, shared, outside)
    return Submission(released, _read(original, reading, outside), _key(key), others, sums)


def _read(
    source: Source, reading: ReadingOptions, outside: Sequence[Format], *, made_up: bool = False
) -> Study:
    """The options are for those of the sources that are still to be read."""
    if isinstance(source, Study):
        reading = ReadingOptions(columns=reading.get("columns"))
    return read_source(source, reading, outside, made_up=made_up)


def _key(key: PathLike | DataFrameLike | None) -> pl.DataFrame | None:
    if key is None:
        return None
    if isinstance(key, str | os.PathLike):
        return read_key(Path(key))
    if not {"pseudonym", "person"} <= set(getattr(key, "columns", ())):
        raise InputError("The key must be a file or a data frame with the columns pseudonym and person.")
    return pl.DataFrame(cast(pl.DataFrame, key)).with_columns(pl.col("pseudonym", "person").cast(pl.String))
