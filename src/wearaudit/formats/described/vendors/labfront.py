"""Labfront's exports of Garmin data: a folder for each participant, and in it one for each kind of table."""

import re

from wearaudit.data.errors import InputError
from wearaudit.data.study import HOUR, MINUTE
from wearaudit.formats import names
from wearaudit.formats.described import loading
from wearaudit.formats.described.description import Mark, Time, Vendor, VendorColumn, VendorLayout
from wearaudit.formats.sheets import delimited
from wearaudit.formats.sheets.sheet import Sheet
from wearaudit.formats.storage import files
from wearaudit.formats.storage.entries import FileEntry

_KINDS = r"garmin-(?:connect|device)-[a-z0-9-]+|questionnaire|todo"
_ABOUT = re.compile(r"^[^\w\n]*projectId\"?(?P<separator>[,;\t|]).*\n.*", re.MULTILINE)
_COLUMNS = re.compile(r"^.*\bunix.?Timestamp.?In.?Ms\b", re.MULTILINE | re.IGNORECASE)


def _load(entry: FileEntry) -> list[Sheet]:
    """The table, below two lines that describe the participant and, for a questionnaire, its questions."""
    text = delimited.text_of(entry)
    about, header = _ABOUT.search(text), _COLUMNS.search(text)
    if not about or not header:
        raise InputError(f"{entry} lacks the header that Labfront writes. Export it again.")
    labels, values = (loading.cells(line, about["separator"]) for line in about[0].split("\n"))
    fields = dict(zip(labels, values, strict=False))
    sheets = loading.text_table(entry, text[header.start() :], text.count("\n", 0, header.start()))
    person = _participant(entry, fields)
    return [loading.with_column(sheet, "participant", person) for sheet in sheets] + loading.header_table(
        entry, fields
    )


def _participant(entry: FileEntry, fields: dict[str, str]) -> str:
    """The name of the participant's folder, less Labfront's own id, or else the study's id in the header."""
    for folder in files.absolute(entry.path).parents[:2]:
        if re.fullmatch(_KINDS, folder.name):
            whole = files.without_zip(folder.parent.name)
            name, _, suffix = whole.rpartition("_")
            ours = name and len(suffix) > 2 and fields.get("participantId", "").startswith(suffix)
            name = name if ours else whole
            stated = fields.get("participantInsignia", "")
            return stated if names.key(stated) == names.key(name) else name
    return fields.get("participantInsignia") or fields.get("participantId", "")


# The ISO time is there for spreadsheets, which round the Unix time.
_WHEN = Time("isoDate", otherwise=Time("unixTimestampInMs", utc=True, offset="timezoneOffsetInMs|timezone"))
_MOVEMENT: dict[str, str | VendorColumn] = {
    "steps": "steps",
    "distance": VendorColumn("distanceInMeters", "m"),
    "active_calories": "activeKilocalories",
}

VENDOR = Vendor(
    "Labfront",
    marks=(Mark(text=r"^\W*Powered by Labfront"), Mark(text=r"\A\W*Header Length[,;\t]")),
    stems=".*",
    load=_load,
    person="participant",
    identifiers={"garminDeviceId": "device serial", "participantId|*SummaryId": "subject field"},
    ignore="*Id|project*|participantInsignia|*UnixTimestampInMs|isoDate|timezone*|task*|todo*|questionnaire*",
    never_negative="stress|breath|battery",
    layouts=(
        VendorLayout(file="/header$"),
        VendorLayout(
            has=("calendarDate", "steps"),
            time=Time("calendarDate"),
            prefer={"durationInMs": "86400000"},
            versions=True,
            ignore="durationInMs|activityType",
            measures=_MOVEMENT
            | {
                "calories": "activeKilocalories + bmrKilocalories",
                "basal_calories": "bmrKilocalories",
                "floors": "floorsClimbed",
                "active_minutes": VendorColumn("activeTimeInMs", "ms"),
                "fairly_active_minutes": VendorColumn("moderateIntensityDurationInMs", "ms"),
                "very_active_minutes": VendorColumn("vigorousIntensityDurationInMs", "ms"),
                "resting_heart_rate": "restingHeartRateInBeatsPerMinute",
                "average_heart_rate": "averageHeartRateInBeatsPerMinute",
                "min_heart_rate": "minHeartRateInBeatsPerMinute",
                "max_heart_rate": "maxHeartRateInBeatsPerMinute",
                "stress": "averageStressInStressLevel",
                "max_stress": "maxStressInStressLevel",
            },
        ),
        VendorLayout(
            "sleep",
            has=("deepSleepDurationInMs",),
            time=Time("calendarDate"),
            start=_WHEN,
            episode="sleep",
            versions=True,
            measures={
                "sleep_minutes": VendorColumn(
                    "deepSleepDurationInMs + lightSleepDurationInMs + remSleep*InMs", "ms"
                ),
                "deep_minutes": VendorColumn("deepSleepDurationInMs", "ms"),
                "light_minutes": VendorColumn("lightSleepDurationInMs", "ms"),
                "rem_minutes": VendorColumn("remSleep*InMs", "ms"),
                "awake_minutes": VendorColumn("awakeDurationInMs", "ms"),
                "sleep_score": "overallSleepScore",
            },
        ),
        VendorLayout(
            "stage",
            has=("sleepSummaryId", "type"),
            time=Time(_WHEN.column, shift=6 * HOUR),
            rows="reading",
            by="type",
            measures={"level_{}_minutes": VendorColumn("durationInMs", "ms")},
        ),
        # An epoch has a row for each activity in it.
        VendorLayout(
            "epoch",
            has=("activityType", "meanMotionIntensity"),
            time=_WHEN,
            step=15 * MINUTE,
            rows="reading",
            by="activityType",
            ignore="durationInMs",
            measures=_MOVEMENT | {"{}_minutes": VendorColumn("activeTimeInMs", "ms"), "max_mets": "met"},
        ),
        VendorLayout(
            file="garmin-device-bbi", time=_WHEN, channels={"ibi_ms": "bbi"}, ignore="deviceType|confidence"
        ),
        VendorLayout(
            file="garmin-device-accelerometer",
            time=_WHEN,
            channels={"acc_x": "x", "acc_y": "y", "acc_z": "z"},
            ignore="deviceType",
        ),
        *(
            VendorLayout(task, file=f"{task}[^/]*$", time=_WHEN, rows="reading", count=f"{task}_count")
            for task in ("questionnaire", "todo")
        ),
        VendorLayout(
            file="body-composition", time=_WHEN, measures={"weight_kg": VendorColumn("weightInGrams", "g")}
        ),
        *(
            VendorLayout(
                file=rf"garmin-{origin}-(?P<name>[a-z0-9-]+)[^/]*$" if origin else "",
                fallback=True,
                time=_WHEN,
                step=MINUTE,
                rows="reading",
                # totalSteps is the day's running total.
                ignore="durationInMs|totalSteps|deviceType|calendarDate",
                measures={
                    "steps": "steps",
                    "heart_rate": "beatsPerMinute",
                    "breathing_rate": "breathsPerMinute",
                    "oxygen_saturation": "spo2*",
                    "stress": "stressLevel",
                },
            )
            for origin in ("device", "connect", "")
        ),
    ),
)
