"""Samsung Health's export: a table for each kind of data, below a line that names it."""

import re

import polars as pl

from wearaudit.data.errors import InputError
from wearaudit.data.study import HOUR, MINUTE
from wearaudit.formats.described import loading
from wearaudit.formats.described.description import Mark, Other, Time, Vendor, VendorColumn, VendorLayout
from wearaudit.formats.sheets import delimited
from wearaudit.formats.sheets.sheet import Sheet
from wearaudit.formats.storage.entries import FileEntry

_FIRST_LINE = r'^\W*(?P<table>com\.samsung\.[\w.]+)[" ]*[,;\t|][" ]*\d+\W+\d.*\n'


def _load(entry: FileEntry) -> list[Sheet]:
    text = delimited.text_of(entry)
    first = re.search(_FIRST_LINE, text[:4_096], re.MULTILINE)
    if not first:
        raise InputError(f"{entry} lacks the line that names a table of Samsung Health. Export it again.")
    table = loading.without_prefixes(text[first.end() :], r"com\.samsung\.s?health\.[\w.]+\.")
    sheets = loading.text_table(entry, table, text.count("\n", 0, first.end()), first["table"])
    if sheets and first["table"].endswith("user_profile") and "key" in sheets[0].header:
        return loading.header_table(entry, _profile(sheets[0]))
    return sheets


def _profile(sheet: Sheet) -> dict[str, str]:
    """The profile has a row for each field, with its value in the column for its type."""
    columns = dict(zip(sheet.header, sheet.frame, strict=True))
    values = [column for name, column in columns.items() if name.endswith("value") and "blob" not in name]
    filled = pl.select(pl.coalesce(values)).to_series() if values else pl.Series()
    return {key: value for key, value in zip(columns["key"], filled, strict=False) if key}


# Times are in UTC, beside the offset that held then. `day_time` is only a date, and is never shifted.
_BEGINS = Time("start_time", utc=True, offset="time_offset")
_ENDS = Time("end_time", utc=True, offset="time_offset")
_DAY = Time("day_time")
_MOVEMENT: dict[str, str | VendorColumn] = {
    "steps": "count|step_count",
    "distance": VendorColumn("distance", "m"),
    "active_calories": "calorie",
    "active_minutes": VendorColumn("active_time", "ms"),
}
_TABLE = r"/com\.samsung\.s?health\.(?:tracker\.)?(?P<name>[a-z_.0-9]+)$"

VENDOR = Vendor(
    "Samsung Health",
    marks=(Mark(text=_FIRST_LINE), Mark(r"com\.samsung\.s?health\.[^/]*\.\d{12,14}\.csv$")),
    folders="jsons|files",
    download=r"samsunghealth_(?P<account>.+)_\d{12,14}|samsung health",
    stems=r"com\.samsung\..*",
    load=_load,
    identifiers={"*deviceuuid": "device serial", "birth_date": "birth date", "fixed_name": "free text"},
    # The upload's times are not the measurement's. Columns that end in data name a file in jsons/.
    ignore="create_time|update_time|end_time|time_offset|*uuid|*_id|*_ver|*version*|*pkg_name|*package_name"
    "|*data|*data_internal|custom|achievement|source_info|source_type|tag_id",
    never_negative=".",
    others=(
        Other(r"/jsons/.*location_data[^/]*\.json$", "place", "GPS track"),
        Other(
            r"/jsons/.*(binning|live|raw)_data[^/]*\.json$", "unseen", "finer readings in the folder jsons"
        ),
        Other(r"/jsons/[^/]*(profile|preferences|badge|rewards|insight|goal)[^/]*/", "harmless", "settings"),
        Other(r"/jsons/.*\.json$", "repeated", "details in the folder jsons"),
        Other(r"/files/.*\.(png|jpe?g)$", "subject field", "picture"),
    ),
    layouts=(
        VendorLayout(
            file="/header$",
            traits={"sex": "gender", "height_cm": "height", "weight_kg": "weight", "country": "country"},
        ),
        # There is a row for each device, and one that merges them.
        VendorLayout(
            "step",
            file=r"\.step_daily_trend$",
            time=_DAY,
            prefer={"source_type": "-2"},
            versions=True,
            measures=_MOVEMENT,
        ),
        VendorLayout("step", file=r"\.pedometer_day_summary$", time=_DAY, versions=True, measures=_MOVEMENT),
        VendorLayout(
            "activity",
            file=r"\.activity\.day_summary$",
            time=_DAY,
            versions=True,
            measures=_MOVEMENT | {"floors": "floor_count"},
        ),
        VendorLayout(
            file=r"\.calories_burned\.details$",
            time=_DAY,
            versions=True,
            measures={
                "calories": "rest_calorie + active_calorie + tef_calorie",
                "basal_calories": "rest_calorie",
            },
        ),
        VendorLayout(
            "step",
            file=r"\.pedometer_step_count$",
            time=_BEGINS,
            step=MINUTE,
            rows="reading",
            source="deviceuuid",
            measures=_MOVEMENT,
            ignore="duration|sample_position_type",
        ),
        VendorLayout(
            file=r"\.heart_rate$",
            time=_BEGINS,
            step=MINUTE,
            rows="reading",
            measures={"heart_rate": "heart_rate", "min_heart_rate": "min", "max_heart_rate": "max"},
            ignore="heart_beat_count|source",
        ),
        VendorLayout(
            "sleep",
            file=r"health\.sleep$",
            time=_ENDS,
            start=_BEGINS,
            end=_ENDS,
            episode="sleep",
            rows="episode",
            length="bed_minutes",
            measures={"sleep_minutes": "sleep_duration", "sleep_score": "sleep_score"},
        ),
        VendorLayout(
            "stage",
            file=r"\.sleep_stage$",
            time=Time("start_time", utc=True, offset="time_offset", shift=6 * HOUR),
            start=_BEGINS,
            end=_ENDS,
            rows="reading",
            by="stage",
            labels={"40001": "awake", "40002": "light", "40003": "deep", "40004": "rem"},
            length="{}_minutes",
            source="deviceuuid",
        ),
        VendorLayout(
            "workout",
            file=r"health\.exercise$",
            time=_BEGINS,
            start=_BEGINS,
            end=_ENDS,
            episode="workout",
            rows="episode",
            count="workout_count",
            measures={
                "workout_minutes": VendorColumn("duration", "ms"),
                "workout_distance": VendorColumn("distance", "m"),
                "workout_calories": "calorie",
            },
        ),
        VendorLayout(
            "body", file=r"\.weight$", time=_BEGINS, rows="reading", measures={"weight_kg": "weight"}
        ),
        VendorLayout(file=r"\.height$", traits={"height_cm": "height"}),
        VendorLayout(
            file=r"\.(\w*profile|\w*preferences|badge|rewards|social|insight|permission|program|report)[\w.]*$"
        ),
        VendorLayout(file=_TABLE, fallback=True, time=_DAY, versions=True),
        VendorLayout(file=_TABLE, fallback=True, time=_BEGINS, rows="reading"),
        # The app's goals and lists have only the time of their upload.
        VendorLayout(
            file=r"\.(\w*goal\w*|food_(info|frequent|favorite)|shm_device|exercise\.\w+|\w*config\w*)$",
            fallback=True,
        ),
    ),
)
