"""What Axivity and GENEActiv share: the actfast library."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from wearaudit.data.errors import InputError
from wearaudit.data.recording import UNITS, Signal
from wearaudit.formats.notes import Log
from wearaudit.formats.signals import grid
from wearaudit.formats.storage.entries import FileEntry
from wearaudit.formats.storage.libraries import library

# actfast gives rotation in degrees a second. The thermometer is inside the case, not on the skin.
_CHANNELS = {
    "acceleration": ("acc", 1.0),
    "gyroscope": ("gyro", np.pi / 180),
    "temperature": ("device_temperature", 1.0),
    "light": ("light", 1.0),
}


def read(entry: FileEntry, log: Log) -> tuple[dict[str, Signal], dict[str, dict[str, str]]]:
    """The signals on the device's own clock, and the sections of the header."""
    actfast = library("actfast", entry)
    with _on_disk(entry) as path:
        try:
            result = actfast.read(path, lenient=True)
        except BaseException as error:
            # A panic in Rust is no Exception, and its class cannot be imported.
            if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
                raise
            cause = str(error) if entry.size() else "it is empty"
            raise InputError(f"{entry} cannot be decoded ({cause[:100]}). Download it again.") from error
    if result["warnings"]:
        log.lose("Damaged parts of {n} accelerometer file(s).", where=[f"{entry}: {result['warnings'][0]}"])
    signals: dict[str, Signal] = {}
    for table in result["timeseries"].values():
        held = {}
        for key, (name, factor) in _CHANNELS.items():
            if key in table:
                unit = UNITS.get(name, "°C" if key == "temperature" else "")
                held[name] = (table[key] if factor == 1 else table[key] * np.float32(factor), unit)
        if held:
            followed = grid.follow_together(table["datetime"] / 1e9, list(held.values()))
            signals.update(zip(held, followed, strict=False))
    return signals if "acc" in signals else {}, result["metadata"]


@contextmanager
def _on_disk(entry: FileEntry) -> Iterator[Path]:
    """actfast takes only a path, so a zip's member is copied to a folder that only the user can read."""
    with entry.open() as stream:
        if not entry.members:
            yield entry.file
            return
        with tempfile.TemporaryDirectory() as folder:
            with (Path(folder) / "recording").open("wb") as copy:
                shutil.copyfileobj(stream, copy)
            yield Path(copy.name)
