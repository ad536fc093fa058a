"""What a release's columns hold, in words."""

from dataclasses import replace

from wearaudit.data.study import Study
from wearaudit.formats.writing.files import Field, File

# The unit and description of the measures and channels that the readers know by name. A unit is given only where
# every source agrees on it: distance comes in metres, kilometres and miles.
_KNOWN = {
    "steps": ("steps", "Steps taken"),
    "calories": ("kcal", "Energy spent"),
    "active_calories": ("kcal", "Energy spent in activity"),
    "distance": ("", "Distance covered"),
    "floors": ("floors", "Floors climbed"),
    "heart_rate": ("bpm", "Heart rate"),
    "resting_heart_rate": ("bpm", "Resting heart rate"),
    "hrv": ("ms", "Heart-rate variability"),
    "breathing_rate": ("breaths a minute", "Breathing rate"),
    "skin_temperature": ("", "Skin temperature"),
    "sleep_minutes": ("minutes", "Time asleep"),
    "bed_minutes": ("minutes", "Time in bed"),
    "very_active_minutes": ("minutes", "Time very active"),
    "fairly_active_minutes": ("minutes", "Time fairly active"),
    "lightly_active_minutes": ("minutes", "Time lightly active"),
    "sedentary_minutes": ("minutes", "Time sedentary"),
    "weight_kg": ("kg", "Body weight"),
    "bmi": ("kg/m²", "Body mass index"),
}
_KNOWN_CHANNELS = {
    "acc": ("g", "Acceleration"),
    "gyro": ("rad/s", "Angular velocity"),
    "mag": ("µT", "Magnetic field"),
    "ppg": ("", "Pulse wave"),
    "eda": ("µS", "Skin conductance"),
    "temp": ("°C", "Skin temperature"),
    "hr": ("bpm", "Heart rate"),
    "ibi": ("s", "Interval between heartbeats"),
    "hrv": ("ms", "Heart-rate variability, as the root mean square of successive differences"),
    "activity": ("g", "Activity level, as the standard deviation of acceleration's length"),
    "responses": ("a minute", "Skin conductance responses"),
}
_BY_ROLE = {
    "person": "A random pseudonym",
    "time": "The start of the row's period, on the wearer's clock",
    "session": "The name of the session",
    "variable": "Which measure the row holds",
    "value": "The measure's value",
    "unit": "The value's unit",
}


def describe(field: Field, source: Study) -> tuple[str, str]:
    """A column's unit and description: as the user or the source stated them, or else as the readers know them."""
    known = _KNOWN_CHANNELS if field.role == "signal" else _KNOWN
    unit, description = known.get(field.name, ("", _BY_ROLE.get(field.role, "")))
    if field.role != "signal" and (column := source.account.column(field.name)):
        unit = column.stated.unit or column.unit or unit
        description = column.stated.description or description
    return field.unit or unit, field.meaning or description


def described(file: File, source: Study) -> File:
    """The file with the units, descriptions and value labels of its fields, for a format that holds them."""
    fields = []
    for field in file.fields:
        unit, meaning = describe(field, source)
        column = source.account.column(field.name)
        fields.append(
            replace(field, unit=unit, meaning=meaning, labels=column.stated.labels if column else ())
        )
    return replace(file, fields=tuple(fields))
