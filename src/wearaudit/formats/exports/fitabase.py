"""Fitabase exports, where the file's name says what a column holds and, without `Id`, whose it is."""

import re
from dataclasses import replace

from wearaudit.data.study import DAY, HOUR, MINUTE
from wearaudit.formats import names
from wearaudit.formats.notes import Log
from wearaudit.formats.sheets.sheet import Sheet
from wearaudit.formats.storage import files

_NAME = re.compile(
    r"(?:(?P<person>.+?)_)??(?P<type>(?:daily|hourly|minute)[a-z]+|heartrate_(?:seconds|\d+min)"
    r"|sleep(?:Stages)?Day|(?:weight|sleep)LogInfo|30secondSleepStages|syncEvents)"
    r"(?:_merged|(?P<dates>_\d{8}_\d{8}))?",
    re.IGNORECASE,
)
_STEPS = {"activityhour": HOUR, "activityminute": MINUTE, "activitydate": DAY, "activityday": DAY}
_VALUES = {"minutesleep": "sleep_state"}
_TYPES = {"heartrate_seconds": MINUTE, "minutesleep": MINUTE, "weightloginfo": DAY, "syncevents": DAY}


def adapt(sheet: Sheet, log: Log) -> list[Sheet]:
    keys = [names.key(name) for name in sheet.header]
    has_narrow_mets = {"activityminute", "mets"} <= set(keys)
    has_wide_mets = "activityhour" in keys and ("met00" in keys or "mets00" in keys)
    if has_narrow_mets or has_wide_mets:
        sheet = replace(sheet, divisors=(("mets", 10),))
    step = next((_STEPS[key] for key in keys if key in _STEPS), None)
    match = _NAME.fullmatch(files.stem(sheet.source.path.name)) if sheet.source.path else None
    if match is None:
        return [sheet]
    kind = match["type"].lower()
    value = "heart_rate" if kind.startswith("heartrate") else _VALUES.get(kind)
    header = tuple(
        value if value and key == "value" else n for n, key in zip(sheet.header, keys, strict=True)
    )
    person = match["person"] if match["dates"] and "id" not in keys else None
    source = replace(sheet.source, person=person)
    return [replace(sheet, header=header, source=source, step=_TYPES.get(kind, step))]
