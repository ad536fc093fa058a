"""What every file that is written has in common, whether it is a report or a release."""

import os
from pathlib import Path

from wearaudit.data.errors import InputError


def check_parent(folder: Path, option: str) -> None:
    """Refuse a folder that could not be made or written to."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest} is not a folder that can be written to. Give {option} another place.")


def write_owner_only(path: Path, text: str) -> None:
    """A new file that, on POSIX, only its owner can read."""
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(text.encode())
