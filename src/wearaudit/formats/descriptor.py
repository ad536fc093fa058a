"""How a release that wearaudit wrote is known again: by an entry in its datapackage.json."""

from pathlib import Path

import msgspec

DESCRIPTOR = "datapackage.json"
_LARGEST = 2**28  # bytes


class Origin(msgspec.Struct):
    synthetic: bool
    dated: bool = True


class _Descriptor(msgspec.Struct):
    wearaudit: Origin


def is_synthetic_release(path: Path) -> bool:
    """Whether this is a synthetic release that wearaudit wrote, a part of one, or the folder that holds one."""
    path = path.absolute()
    origins = map(origin_of, (path, path / "release", *path.parents))
    return next((origin.synthetic for origin in origins if origin), False)


def origin_of(folder: Path) -> Origin | None:
    """None unless wearaudit wrote this folder."""
    descriptor = folder / DESCRIPTOR
    try:
        if not descriptor.is_file() or descriptor.stat().st_size > _LARGEST:
            return None
        return msgspec.json.decode(descriptor.read_bytes(), type=_Descriptor).wearaudit
    except (OSError, msgspec.DecodeError, RecursionError):  # someone else's data package
        return None
