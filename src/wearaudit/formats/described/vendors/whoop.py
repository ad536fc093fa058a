"""Whoop's export: four tables, whose files and headers are translated while the order of columns stays."""

from wearaudit.data.study import HOUR
from wearaudit.formats.described.description import Mark, Time, Vendor, VendorColumn, VendorLayout

_CYCLE = "Cycle start time,Cycle end time,Cycle timezone"
_SLEEP = (
    "Sleep onset,Wake onset,Sleep performance %,Respiratory rate (rpm),Asleep duration (min),"
    "In bed duration (min),Light sleep duration (min),Deep (SWS) duration (min),REM duration (min),"
    "Awake duration (min),Sleep need (min),Sleep debt (min),Sleep efficiency %,Sleep consistency %"
)
_EFFORT = "Energy burned (cal),Max HR (bpm),Average HR (bpm)"
# A cycle begins with falling asleep, before or after midnight, and its day is that of waking.
_MORNING = Time("Cycle start time", shift=12 * HOUR)
_WAKING = Time("Wake onset", otherwise=_MORNING)
_NIGHT = {
    "sleep_minutes": "Asleep duration",
    "bed_minutes": "In bed duration",
    "light_minutes": "Light sleep duration",
    "deep_minutes": "Deep (SWS) duration",
    "rem_minutes": "REM duration",
    "awake_minutes": "Awake duration",
    "breathing_rate": "Respiratory rate",
}
_IS_NAP = {"Nap": "true|yes|ja|oui|sí|sim|wahr|vrai|1"}

VENDOR = Vendor(
    "Whoop",
    marks=(
        Mark(text=r"Cycle start time.*Cycle timezone"),
        Mark(
            text=r"\A(.*\n){1,4}\W*\d{4}-\d\d-\d\d [\d:]+\W+(\d{4}-\d\d-\d\d [\d:]+\W+)?UTC(Z|[-+]\d\d:\d\d)\b"
        ),
        Mark(r"(physiological_cycles|journal_entries)\.csv$"),
    ),
    download=r"my_whoop_data[\d_-]*",
    stems=r"physiolog\w+_(cycles|zyklen)|c[iy]cl\w+_[fp]\w+|sleeps|schlaf|sue\w+|sommeil|sonos|sonn\w+|workouts"
    r"|trainings|entr[ae]\w+|treinos|allenamenti|(journal|logbuch|voci)_\w+",
    identifiers={"Notes": "free text"},
    ignore="Cycle *",
    layouts=(
        VendorLayout(
            has=("Recovery score",),
            header=f"{_CYCLE},Recovery score %,Resting heart rate (bpm),Heart rate variability (ms),"
            f"Skin temp (celsius),Blood oxygen %,Day Strain,{_EFFORT},{_SLEEP}",
            time=_WAKING,
            start=Time("Sleep onset"),
            end=Time("Wake onset"),
            episode="sleep",
            measures={
                "calories": "Energy burned",
                "resting_heart_rate": "Resting heart rate",
                "average_heart_rate": "Average HR",
                "max_heart_rate": "Max HR",
                "hrv": "Heart rate variability",
                "skin_temperature": "Skin temp",
                "oxygen_saturation": "Blood oxygen",
                **_NIGHT,
            },
        ),
        VendorLayout(
            has=("Nap",),
            header=f"{_CYCLE},{_SLEEP},Nap",
            only={"Nap": "false|no|nein|non|não|falsch|faux|0"},
            time=_WAKING,
            start=Time("Sleep onset"),
            end=Time("Wake onset"),
            episode="sleep",
            measures=_NIGHT,
        ),
        VendorLayout(
            "nap",
            has=("Nap",),
            only=_IS_NAP,
            time=_WAKING,
            start=Time("Sleep onset"),
            end=Time("Wake onset"),
            episode="nap",
            rows="episode",
            measures={"nap_minutes": "Asleep duration"},
        ),
        VendorLayout(
            "workout",
            header=f"{_CYCLE},Workout start time,Workout end time,Duration (min),Activity name,Activity Strain,"
            f"{_EFFORT},{','.join(f'HR Zone {zone} %' for zone in range(1, 6))},GPS enabled",
            time=Time("Workout start time"),
            start=Time("Workout start time"),
            end=Time("Workout end time"),
            episode="workout",
            rows="episode",
            count="workout_count",
            measures={
                "workout_minutes": "Duration",
                "workout_calories": "Energy burned",
                "workout_distance": VendorColumn("Distance", "m"),
                "workout_heart_rate": "Average HR",
                "workout_max_heart_rate": "Max HR",
                "workout_type": "Activity name",
            },
        ),
        VendorLayout(
            "journal",
            has=("Question text",),
            header=f"{_CYCLE},Question text,Answered yes,Notes",
            time=_MORNING,
            rows="reading",
            by="Question text",
            measures={"journal_{}": VendorColumn("Answered yes", combine="max")},
        ),
    ),
)
