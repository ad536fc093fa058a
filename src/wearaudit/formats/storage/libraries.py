"""The optional libraries that some formats need."""

import importlib
from typing import Any

from wearaudit.data.errors import InputError
from wearaudit.formats.storage.entries import FileEntry


class MissingExtraError(InputError):
    """A library is not installed. Nothing is wrong with the file, so it must not be passed over as damaged."""


def library(name: str, entry: FileEntry | str, extra: str = "devices") -> Any:
    """The library that a file needs. `extra` is the part of wearaudit that installs it."""
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise MissingExtraError(
            f'{entry} needs {name}, which is not installed. Install it with: pip install ".[{extra}]"'
        ) from error
