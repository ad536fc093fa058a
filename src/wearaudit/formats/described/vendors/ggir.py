"""GGIR's summaries of days and nights."""

from wearaudit.data.study import DAY
from wearaudit.formats.described.description import Mark, Other, Time, Vendor, VendorColumn, VendorLayout

# Early versions misspell the name.
_DATE = "calendar_date|calender_date"
_PART_5 = r"part5_daysummary_(?:full_)?"

VENDOR = Vendor(
    "GGIR",
    marks=(
        Mark(r"/config\.csv$", r"\A\W*argument\W+value\W+context"),
        Mark(r"part[245]_(day|night)summary[^/]*\.csv$", r"\bfilename\b"),
        Mark(
            text=r"\A(?=.*\bfilename\b)(?=.*\bcalend[ae]r.date\b)(?=.*(N.valid.hours|dur_day|SleepDurationInSpt))"
        ),
    ),
    folders=r"output_[^/]+/(?:results(?:/qc)?|meta)",
    stems=".*",
    person="ID",
    recording="filename",
    identifiers={"device_sn": "device serial"},
    ignore="weekday|daytype|measurementday|night|night_number|window_number|page|GGIRversion|filename_dir|foldername",
    others=(
        Other(r"/config\.csv$|/variabledictionary/", "harmless", "settings"),
        Other(r"\.pdf$", "unseen", "plots of each recording"),
    ),
    layouts=(
        VendorLayout(
            has=("N valid hours",),
            time=Time(_DATE),
            measures={"wear_minutes": VendorColumn("N valid hours", "h"), "enmo_mg": "mean_ENMO_mg_0-24hr"},
        ),
        # A night is dated by its evening, and counts on the day of waking.
        VendorLayout(
            "night",
            has=("SleepDurationInSpt",),
            time=Time(_DATE, shift=DAY),
            versions=True,
            measures={
                "sleep_minutes": VendorColumn("SleepDurationInSpt", "h"),
                "sleep_period_minutes": VendorColumn("SptDuration", "h"),
                "awake_minutes": VendorColumn("WASO", "h"),
            },
        ),
        # Days from waking to waking, or from onset to onset, keep the name of their window.
        VendorLayout(file=rf"{_PART_5}(?P<name>ww|oo|segments)", time=Time(_DATE), versions=True),
        # A row for each recording, which sums up its days.
        VendorLayout(file=r"/(part\d_(person)?summary|data_quality_report)[^/]*\.csv$"),
        VendorLayout(
            fallback=True,
            time=Time(_DATE),
            versions=True,
            measures={
                "sedentary_minutes": "dur_day_total_IN_min",
                "lightly_active_minutes": "dur_day_total_LIG_min",
                "fairly_active_minutes": "dur_day_total_MOD_min",
                "very_active_minutes": "dur_day_total_VIG_min",
            },
        ),
    ),
)
