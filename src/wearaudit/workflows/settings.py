"""The TOML files that users write."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

import msgspec

from wearaudit.data.errors import InputError

T = TypeVar("T")
MAX_TOML_BYTES = 1 << 20


def read_toml(path: Path, layout: type[T], manual: str) -> T:
    """A TOML file that must have this `layout`. `manual` says where the layout is described."""
    try:
        if path.stat().st_size > MAX_TOML_BYTES:
            raise InputError(f"{path} is over 1 MB, too large for a settings file. See {manual}.")
        return msgspec.convert(tomllib.loads(path.read_text(encoding="utf-8-sig")), layout)
    except (OSError, UnicodeError, tomllib.TOMLDecodeError, msgspec.ValidationError, RecursionError) as error:
        raise InputError(
            f"{path} cannot be used: {error}. It must be TOML in UTF-8; see {manual}."
        ) from error


def from_mapping(given: Mapping[str, object], layout: type[T], what: str, manual: str) -> T:
    """The same as `read_toml`, from what the file would hold."""
    try:
        return msgspec.convert(given, layout)
    except (msgspec.ValidationError, RecursionError) as error:
        raise InputError(f"The {what} cannot be used: {error}. See {manual}.") from error
