"""Withings' export: a flat folder of tables, whose headers are translated while their order stays."""

from dataclasses import replace

import polars as pl

from wearaudit.data.errors import InputError
from wearaudit.data.study import MINUTE
from wearaudit.formats.described import loading
from wearaudit.formats.described.description import Mark, Other, Time, Vendor, VendorColumn, VendorLayout
from wearaudit.formats.sheets.sheet import Sheet, positional
from wearaudit.formats.storage.entries import FileEntry


def _load(entry: FileEntry) -> list[Sheet]:
    return [_unfold(sheet) if "raw_" in entry.path.name.lower() else sheet for sheet in loading.tables(entry)]


def _unfold(sheet: Sheet) -> Sheet:
    """A row of `start,"[60,60]","[6,5]"` is two readings, the second 60 seconds after the start."""
    lists = sheet.frame.select(pl.all().cast(pl.String).str.starts_with("[").any()).row(0)
    if sum(lists) != 2:
        raise InputError(f"{sheet.source} lacks its lists of durations and values. Export it again.")
    keys = [name.lower() for name in sheet.header]
    duration, value = (str(place) for place, is_list in enumerate(lists) if is_list)
    if keys[int(duration)] == "value":
        duration, value = value, duration
    frame = sheet.frame.with_row_index("row").with_columns(
        pl.col(duration, value).str.strip_chars("[] ").str.split(",")
    )
    uneven = frame.filter(pl.col(duration).list.len().ne_missing(pl.col(value).list.len()))["row"]
    if len(uneven):
        line = sheet.source.first_line + uneven[0]
        raise InputError(f"{sheet.source}, line {line} has not one duration for each value. Export it again.")
    frame = frame.explode(duration, value)
    seconds = pl.col(duration).str.strip_chars().cast(pl.Float64, strict=False).fill_null(0)
    before = seconds.cum_sum() - seconds
    first = pl.col("row") != pl.col("row").shift(fill_value=None)
    elapsed = before - pl.when(first.fill_null(True)).then(before).forward_fill()
    frame = frame.with_columns(elapsed.alias(duration))
    header = (
        "start" if place == 0 and "start" not in keys else name for place, name in enumerate(sheet.header)
    )
    named = {int(duration): "elapsed", int(value): "value"}
    return replace(
        sheet,
        header=tuple(named.get(place, name) for place, name in enumerate(header)),
        frame=positional(frame.drop("row")),
        rows=frame["row"].to_numpy().astype("intp"),
    )


def _daily(file: str, name: str, unit: str = "") -> VendorLayout:
    measures = {name: VendorColumn("value", unit)}
    return VendorLayout(
        file=rf"aggregates_{file}\.", header="date,value", time=Time("date"), measures=measures
    )


def _raw(file: str, name: str, unit: str = "") -> VendorLayout:
    return VendorLayout(
        file=rf"raw_{file}\.",
        time=Time("start", after="elapsed"),
        step=MINUTE,
        rows="reading",
        measures={name: VendorColumn("value", unit)},
    )


_FILES = "aggregates_.*|raw_.*|sleep|weight|height|bp|activities|notes?|user|account|devices|manual_.*|other|signal"
"|pwv|body_temperature|user_survey"
_MASSES = ("Fat mass", "Bone mass", "Muscle mass", "Hydration")

VENDOR = Vendor(
    "Withings",
    marks=(
        Mark(r"aggregates_(steps|distance|elevation|calories_(earned|passive))\.csv$"),
        Mark(r"raw_[^/]+\.csv$", r"\[[-\d., ]+\]|start\W+duration\W+value"),
        Mark(r"weight\.csv$", r"(\((kg|lb)\)[^\n(]*){5}"),
        Mark(r"sleep\.csv$", r"(?s)(\(s\)[^\n(]*){4}.*:\d\d[-+]\d\d:\d\d"),
    ),
    download=r"data_(?P<account>[^_]+)_\d{10}",
    stems=f"(?:{_FILES})$",
    load=_load,
    identifiers={"GPS": "place", "MAC*|device*id": "device serial", "user*id|nickname": "subject field"},
    ignore="Modified|Timezone|from manual|to manual|*startdate|*enddate",
    others=(
        Other(r"raw_[^/]*(latitude|longitude)\.csv$", "place", "GPS track"),
        Other(r"user_survey\.csv$", "unseen", "answers to surveys"),
        Other(r"signal\.csv$", "unseen", "electrocardiograms"),
    ),
    layouts=(
        _daily("steps", "steps"),
        _daily("distance", "distance", "m"),
        _daily("elevation", "floors"),
        _daily("calories_earned", "active_calories"),
        _daily("calories_passive", "basal_calories"),
        _raw("tracker_steps", "steps"),
        _raw("tracker_distance", "distance", "m"),
        _raw("tracker_calories-earned", "active_calories"),
        _raw("(tracker|hr)_hr", "heart_rate"),
        _raw("(bed|sleep-monitor)_hr", "heart_rate"),
        _raw("[^/]*respiratory.rate", "breathing_rate"),
        _raw("[^/]*_spo2", "oxygen_saturation"),
        VendorLayout(
            "sleep",
            file=r"sleep\.csv$",
            header="from,to,light (s),deep (s),rem (s),awake (s),wake up",
            time=Time("to"),
            start=Time("from"),
            end=Time("to"),
            episode="sleep",
            rows="episode",
            length="bed_minutes",
            measures={
                "sleep_minutes": VendorColumn("light|lightsleep* + deep|deepsleep* + rem|remsleep*", "s"),
                **{
                    f"{stage}_minutes": VendorColumn(f"{stage}|{stage}sleep*", "s")
                    for stage in ("deep", "light", "rem", "awake")
                },
                "awakening_count": "wake up",
                "sleep_heart_rate": "Average heart rate",
            },
        ),
        VendorLayout(
            "body",
            file=r"weight\.csv$",
            header=f"Date,Weight,{','.join(_MASSES)},Comments",
            time=Time("Date"),
            rows="reading",
            measures={
                f"{name.lower().replace(' ', '_')}_kg": VendorColumn(name, "kg")
                for name in ("Weight", *_MASSES)
            },
        ),
        VendorLayout(
            file=r"height\.csv$",
            header="Date,Height,Comments",
            traits={"height_cm": VendorColumn("Height", "m")},
        ),
        VendorLayout(
            "pressure",
            file=r"bp\.csv$",
            header="Date,Heart rate,Systolic,Diastolic,Comments",
            time=Time("Date"),
            rows="reading",
            measures={"systolic": "Systolic", "diastolic": "Diastolic", "spot_heart_rate": "Heart rate"},
        ),
        VendorLayout(
            "workout",
            file=r"activities\.csv$",
            header="from,to,from manual,to manual,Timezone,Activity type,Data,GPS,Modified",
            time=Time("from"),
            start=Time("from"),
            end=Time("to"),
            episode="workout",
            rows="episode",
            length="workout_minutes",
            count="workout_count",
            measures={"workout_distance": VendorColumn("Data.distance", "m")},
        ),
        VendorLayout(
            file=r"other\.csv$",
            header="type,date,value",
            time=Time("date"),
            rows="reading",
            by="type",
            measures={"{}": VendorColumn("value", combine="mean")},
        ),
        VendorLayout(file=r"(user|account|devices)\.csv$", traits={"sex": "Gender|Sex"}),
        VendorLayout(
            file=r"raw_(?P<name>[^/]+)\.csv$",
            fallback=True,
            time=Time("start", after="elapsed"),
            step=MINUTE,
            rows="reading",
        ),
        VendorLayout(
            file=r"(?P<name>aggregates_[^/]+|manual_[^/]+|notes?|pwv|body_temperature)\.csv$",
            fallback=True,
            time=Time("date"),
            rows="reading",
        ),
    ),
)
