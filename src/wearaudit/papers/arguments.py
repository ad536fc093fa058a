"""What both reproductions are given: data sets, and options with a least value."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from wearaudit.data.errors import InputError

PathLike = str | os.PathLike[str]


def check_least(*options: tuple[str, int | None, int]) -> None:
    """Each option is its name, its value if one was given, and its least."""
    for option, given, least in options:
        if given is not None and given < least:
            raise InputError(f"{option} must be at least {least}; got {given}.")


def data_sets(paths: PathLike | Iterable[PathLike], wanted: str) -> list[Path]:
    sources = [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]
    if not sources:
        raise InputError(f"No data set was given. Name {wanted}.")
    return sources


def labels(paths: Sequence[Path]) -> list[str]:
    """Each path's last part, numbered where two are the same."""
    names = [path.resolve().name if path.is_dir() else path.stem for path in paths]
    return [f"{name} ({i})" if names.count(name) > 1 else name for i, name in enumerate(names, 1)]
