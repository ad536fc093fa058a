"""The plain tables of a release, whose names give a resolution that sparse rows would not show."""

import re
from dataclasses import replace

from wearaudit.data.study import HOUR, MINUTE
from wearaudit.formats.notes import Log
from wearaudit.formats.sheets.sheet import Sheet
from wearaudit.formats.storage import files

_NAME = re.compile(r"(?:(?P<hourly>hourly)|by_(?:(?P<count>[1-9]\d{0,2})_)?(?P<unit>minute|hour)s?)(?:_\d+)?")
_KEYS = (("person", "time"), ("person", "day", "time_of_day"))


def adapt(sheet: Sheet, log: Log) -> list[Sheet]:
    match = _NAME.fullmatch(files.stem(sheet.source.path.name)) if sheet.source.path else None
    if match is None or not any(sheet.header[: len(keys)] == keys for keys in _KEYS):
        return [sheet]
    unit = MINUTE if match["unit"] == "minute" else HOUR
    return [replace(sheet, step=int(match["count"] or 1) * unit)]
