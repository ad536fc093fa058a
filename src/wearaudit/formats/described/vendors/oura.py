"""Oura: the trends that its website gives as one table, and the export of an account."""

from wearaudit.data.study import MINUTE
from wearaudit.formats.described.description import Mark, Time, Vendor, VendorColumn, VendorLayout

_DAY, _INSTANT = Time("day"), Time("timestamp", utc=True)
_NIGHT: dict[str, str | VendorColumn] = {
    "sleep_minutes": VendorColumn("Total Sleep Duration|Total Sleep Time", "s"),
    "bed_minutes": VendorColumn("Total Bedtime|time_in_bed", "s"),
    **{
        f"{stage}_minutes": VendorColumn(f"{stage} Sleep Duration|{stage} Sleep Time", "s")
        for stage in ("deep", "light", "rem")
    },
    "awake_minutes": VendorColumn("Awake Time", "s"),
    "falling_asleep_minutes": VendorColumn("Sleep Latency|latency", "s"),
    "resting_heart_rate": "Lowest Resting Heart Rate|lowest_heart_rate",
    "sleep_heart_rate": "Average Resting Heart Rate|average_heart_rate",
    "hrv": "Average HRV",
    "breathing_rate": "Respiratory Rate|average_breath",
}
_MOVEMENT: dict[str, str | VendorColumn] = {
    "steps": "Steps",
    "calories": "Total Burn|total_calories",
    "active_calories": "Activity Burn|active_calories",
    "equivalent_distance": VendorColumn("Daily Movement|Equivalent Walking Distance", "m"),
    # The trends gave these in minutes at first, and later in seconds. Either way they fill a day.
    **{
        f"{name}_minutes": VendorColumn(written, "part of a day")
        for name, written in {
            "sedentary": "Inactive Time|sedentary_time",
            "rest": "Rest Time|resting_time",
            "lightly_active": "Low Activity Time",
            "fairly_active": "Medium Activity Time",
            "very_active": "High Activity Time",
            "non_wear": "Non-wear Time",
        }.items()
    },
}
_ACCOUNT = r"dailyactivity|dailysleep|dailyreadiness|sleepmodel"

VENDOR = Vendor(
    "Oura",
    marks=(
        Mark(r"oura_[^/]*trends[^/]*\.csv$"),
        Mark(
            text=r"\A(?=(.*\n){0,4}.*\bdate\b)(.*\n){0,4}.*(Total Burn|Lowest Resting Heart Rate|Total Bedtime)",
            weak=True,
        ),
        Mark(rf"/app data/({_ACCOUNT})\.csv$"),
        Mark(
            rf"({_ACCOUNT})[^/]*\.csv$",
            r"^(?=.*\bday\b).*\b(contributors|bedtime_start|total_calories|score)\b",
        ),
    ),
    folders="app data|subscriptions",
    stems=rf"oura_[\d_-]*trends|(oura_)?({_ACCOUNT}|daily\w+|heartrate|workout)([\d_-]{{20,}})?",
    ignore="*algorithm_version|period|ring_id",
    sequences="*_5_min|*_30_sec",
    layouts=(
        VendorLayout(
            time=Time("date"),
            start=Time("Bedtime Start"),
            end=Time("Bedtime End"),
            episode="sleep",
            measures=_MOVEMENT | _NIGHT | {"temperature_deviation": "Temperature Deviation"},
        ),
        VendorLayout(
            "activity",
            file="dailyactivity[^/]*$",
            time=_DAY,
            measures=_MOVEMENT,
            ignore="id|timestamp|interval",
        ),
        VendorLayout(
            "sleep",
            file="sleepmodel[^/]*$",
            time=_DAY,
            start=Time("bedtime_start"),
            end=Time("bedtime_end"),
            episode="sleep",
            rows="episode",
            skip={"type": "rest|deleted"},
            measures=_NIGHT,
            ignore="id|timestamp|interval",
        ),
        VendorLayout(
            "readiness",
            file="dailyreadiness[^/]*$",
            time=_DAY,
            ignore="id|timestamp",
            measures={
                "temperature_deviation": "temperature_deviation",
                "resting_heart_rate_score": "contributors.resting_heart_rate",
            },
        ),
        VendorLayout(
            "workout",
            file=r"workout\.csv",
            time=_DAY,
            start=Time("start_datetime"),
            end=Time("end_datetime"),
            episode="workout",
            rows="episode",
            length="workout_minutes",
            count="workout_count",
            measures={"workout_distance": VendorColumn("distance", "m")},
            ignore="id",
        ),
        VendorLayout(
            file=r"heartrate\.csv",
            time=_INSTANT,
            step=MINUTE,
            rows="reading",
            measures={"heart_rate": "bpm"},
            ignore="source",
        ),
        VendorLayout(
            file=r"daily(?P<name>[a-z0-9]+)[^/]*\.csv$",
            fallback=True,
            time=_DAY,
            versions=True,
            ignore="id|timestamp",
        ),
        VendorLayout(
            file=r"(?<=app data/)(?P<name>[a-z0-9]+)\.csv$",
            fallback=True,
            time=Time("day|start_day"),
            rows="reading",
            ignore="id|timestamp",
        ),
        VendorLayout(
            file=r"(?<=app data/)(?P<name>temperature|daytimestress)\.csv$",
            time=_INSTANT,
            step=MINUTE,
            rows="reading",
            measures={"skin_temperature": "skin_temp"},
        ),
        VendorLayout(
            file=r"(?<=app data/)(?P<name>[a-z0-9]+)\.csv$", fallback=True, time=_INSTANT, rows="reading"
        ),
        VendorLayout(
            file=r"/subscriptions/|(personalinfo|configuration|settings?)\.csv$",
            fallback=True,
            traits={
                "sex": "biological_sex",
                "age": "age",
                "height_cm": VendorColumn("height", "m"),
                "weight_kg": "weight",
            },
        ),
    ),
)
