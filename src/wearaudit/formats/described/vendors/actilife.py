"""ActiGraph: the epochs in an `.agd` file, and the tables that ActiLife's scoring exports for a batch of them."""

import sqlite3
from contextlib import closing
from operator import itemgetter

import polars as pl

from wearaudit.data.errors import InputError
from wearaudit.data.study import HOUR
from wearaudit.formats.described import loading
from wearaudit.formats.described.description import Mark, Other, Time, Vendor, VendorColumn, VendorLayout
from wearaudit.formats.sheets.sheet import Sheet
from wearaudit.formats.storage.entries import FileEntry

# Times count tenths of a microsecond from the year 1, on the wearer's clock.
_TICKS_TO_1970 = 621_355_968_000_000_000
# Bytes 18 and 19 of a database say that it has no write-ahead log, as one in memory cannot.
_NO_LOG = b"\x01\x01"


def _load_agd(entry: FileEntry) -> list[Sheet]:
    """The tables that have rows. The database is a read-only copy in memory, so the file is never written to."""
    content = entry.read()
    try:
        with closing(sqlite3.connect(":memory:")) as database:
            database.deserialize(content[:18] + _NO_LOG + content[20:])
            database.executescript("PRAGMA query_only = ON; PRAGMA trusted_schema = OFF")
            # Views and virtual tables are programs, and are never run.
            listed = database.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0")
            tables = {name: _table(database, name) for (name,) in listed.fetchall() if isinstance(name, str)}
    except (sqlite3.Error, UnicodeDecodeError) as error:
        raise InputError(f"{entry} is not an AGD database, or is damaged. Export it again.") from error
    settings = tables.pop("settings", {})
    if not tables.get("data") or not {"settingName", "settingValue"} <= settings.keys():
        raise InputError(f"{entry} has no epochs or no settings. Export it again.")
    fields = dict(
        zip(*(settings[name].cast(pl.String) for name in ("settingName", "settingValue")), strict=True)
    )
    sheets = [loading.from_columns(entry, columns, name) for name, columns in tables.items() if columns]
    return sheets + loading.header_table(entry, fields)


def _table(database: sqlite3.Connection, name: str) -> dict[str, pl.Series]:
    quoted = name.replace('"', '""')
    cursor = database.execute(f'SELECT * FROM "{quoted}"')
    columns = {}
    rows = cursor.fetchall()
    for place, (column, *_) in enumerate(cursor.description if rows else ()):
        cells = list(map(itemgetter(place), rows))
        if "timestamp" in column.lower():
            ticks = pl.Series(cells, dtype=pl.Int64, strict=False)
            columns[column] = ((ticks - _TICKS_TO_1970) // 10).cast(pl.Datetime("us"))
        else:
            columns[column] = loading.to_series(cells)
    return columns


_COUNTS: dict[str, str | VendorColumn] = {
    f"axis{axis}_counts": f"Axis {axis} Counts|axis{axis}" for axis in "123"
}
_IN_BED, _UP = Time("inBedTimestamp"), Time("outBedTimestamp")

AGD = Vendor(
    "ActiGraph AGD",
    marks=(Mark(r"\.agd$"),),
    alone=True,
    load=_load_agd,
    identifiers={
        "deviceserial|serialNumber": "device serial",
        "subjectname|machinename": "subject field",
        "dateOfBirth": "birth date",
        "notes": "free text",
    },
    ignore="id|sleepID|softwarename|devicename|culturename|*algorithmname",
    layouts=(
        VendorLayout(
            file="/header$",
            traits={
                "sex": "sex",
                "age": "age",
                "height_cm": "height",
                "weight_kg": "mass",
                "race": "race",
                "handedness": "dominance",
            },
        ),
        VendorLayout(
            file="/data$",
            time=Time("dataTimestamp"),
            step=None,
            rows="reading",
            measures=_COUNTS
            | {
                f"{posture}_duration": f"incline{posture}"
                for posture in ("off", "standing", "sitting", "lying")
            }
            | {"steps": "steps", "lux": "lux", "heart_rate": "hr"},
        ),
        VendorLayout(
            "sleep",
            file="/sleep$",
            time=_UP,
            start=_IN_BED,
            end=_UP,
            episode="sleep",
            rows="episode",
            length="bed_minutes",
            measures={"sleep_minutes": "timeAsleep", "awake_minutes": "timeAwake"},
        ),
        VendorLayout("wear_sensor", file="/capsense$", time=Time("timeStamp"), step=None, rows="reading"),
        # These are worked out from the epochs, or are the log of ActiLife.
        VendorLayout(file=r"/(awakenings|filter\w*|crouter\w+|wtv\w*|logevent\w+|sqlite_\w+)$"),
    ),
)

_SCORES: dict[str, str | VendorColumn] = _COUNTS | {
    "steps": "Steps Counts|Steps",
    "active_calories": "kcals",
    "mets": "METs",
    "vector_counts": "Vector Magnitude Counts",
    "sedentary_minutes": "Sedentary",
    "lightly_active_minutes": "Light",
    "fairly_active_minutes": "Moderate",
    "very_active_minutes": "Vigorous + Very Vigorous",
    "wear_minutes": "Time",
}
_TRAITS: dict[str, str | VendorColumn] = {
    "sex": "Gender",
    "age": "Age",
    "weight_kg": VendorColumn("Weight", "lbs"),
}
_BATCH = (
    r"(?:daily|hourly)(?:detailed|totals)|summary|variables|bouts?|sedentaryanalysis|weartimevalidation\w*"
)
_TO_BED = Time("In Bed Date", "In Bed Time", otherwise=Time("In Bed Time"))
_OUT_OF_BED = Time("Out Bed Date", "Out Bed Time", otherwise=Time("Out Bed Time"))

BATCH = Vendor(
    "ActiLife batch",
    marks=(
        Mark(r"(daily|hourly)detailed[^/]*\.csv$", r"\bSubject\b"),
        Mark(text=r"\A\W*Subject\W+File ?name\W+Epoch\b"),
        Mark(text=r"Subject Name\W+File Name\W.*Sleep Algorithm"),
    ),
    stems=".*",
    person="Subject|Subject Name",
    recording="Filename",
    identifiers={"Serial Number": "device serial"},
    ignore="Epoch|Epoch Length|Day of Week*|Calendar Days|Sleep*Algorithm",
    others=(Other(r"_variables\.csv$", "harmless", "scoring settings"),),
    layouts=(
        VendorLayout(has=("Hour",), time=Time("Date", "Hour"), step=HOUR, measures=_SCORES, traits=_TRAITS),
        VendorLayout(
            "sleep",
            has=("Total Sleep Time*",),
            time=Time("Out Bed Date|Out Bed Time"),
            start=_TO_BED,
            end=_OUT_OF_BED,
            episode="sleep",
            rows="episode",
            ignore="Onset*",
            measures={"sleep_minutes": "Total Sleep Time*", "bed_minutes": "Total Minutes in Bed"},
            traits=_TRAITS,
        ),
        VendorLayout(fallback=True, time=Time("Date"), measures=_SCORES, traits=_TRAITS),
        VendorLayout(
            "bout",
            fallback=True,
            time=Time("*Bout Start"),
            rows="reading",
            count="bout_count",
            traits=_TRAITS,
        ),
        # A row for each recording, which sums up its days.
        VendorLayout(file=rf"_(?:{_BATCH})\.csv$", fallback=True, traits=_TRAITS),
    ),
)
