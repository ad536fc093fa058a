"""What is given to `verify`, read."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from wearaudit.data.errors import InputError
from wearaudit.data.study import Study
from wearaudit.formats.writing import checksums, read_key, read_release
from wearaudit.workflows.sources import read, source_paths

# How the original's files are laid out says nothing about a release's, unless it keeps their columns.
FOR_THE_ORIGINAL_ALONE = ("columns", "manifest")


@dataclass(frozen=True)
class Submission:
    release: Study
    original: Study
    key: pl.DataFrame | None
    outsiders: Study | None
    checksums: dict[str, str]


def read_submission(
    release: Any, original: Any, key: Any, outsiders: Any, reading: dict[str, Any]
) -> Submission:
    given = {name: value for name, value in reading.items() if value is not None}
    shared = {name: value for name, value in given.items() if name not in FOR_THE_ORIGINAL_ALONE}
    paths = source_paths(release)
    sums = {}
    if len(paths) == 1 and paths[0].is_dir():
        folder = paths[0]
        if (folder / "release").is_dir() and (folder / "results.json").is_file():  # all that `protect` wrote
            folder = folder / "release"
        released, sums = read_release(folder, **shared), checksums(folder)
    else:
        released = _read(release, shared)
        sums = {name: digest for path in paths for name, digest in checksums(path).items()}
    others = None if outsiders is None else _read(outsiders, shared)
    return Submission(released, _read(original, given), _key(key), others, sums)


def _read(source: Any, reading: dict[str, Any]) -> Study:
    return (
        read(source, columns=reading.get("columns")) if isinstance(source, Study) else read(source, **reading)
    )


def _key(key: Any) -> pl.DataFrame | None:
    if key is None:
        return None
    if isinstance(key, str | os.PathLike):
        return read_key(Path(key))
    if not {"pseudonym", "person"} <= set(getattr(key, "columns", ())):
        raise InputError("The key must be a file or a data frame with the columns pseudonym and person.")
    return pl.DataFrame(key).with_columns(pl.col("pseudonym", "person").cast(pl.String))
