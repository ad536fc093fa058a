"""The codebook: a row for each column of each kind of file."""

from dataclasses import asdict, dataclass

import polars as pl

from wearaudit.formats.codebook.cells import spell_labels
from wearaudit.formats.writing.about import About
from wearaudit.formats.writing.files import Field, File
from wearaudit.formats.writing.release import Written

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


@dataclass(frozen=True)
class Entry:
    """`source_column` is given where the source called the column otherwise."""

    file: str
    column: str
    source_column: str
    role: str
    type: str
    unit: str
    description: str
    labels: str
    treatment: str


def describe(field: Field, written: Written) -> tuple[str, str]:
    """A column's unit and description: as the user or the source stated them, or else as the readers know them."""
    known = _KNOWN_CHANNELS if field.role == "signal" else _KNOWN
    unit, description = known.get(field.name, ("", _BY_ROLE.get(field.role, "")))
    if field.role != "signal" and (column := written.source.account.column(field.name)):
        unit = column.stated.unit or column.unit or unit
        description = column.stated.description or description
    return field.unit or unit, field.meaning or description


def codebook(written: Written, about: About) -> pl.DataFrame:
    treatments = {fate.column: fate.fate for fate in about.fates}
    kinds = {
        (file.pattern, field): file for file in written.files for field in (*file.fields, *file.variables)
    }
    entries = [_entry(file, field, written, treatments) for (_, field), file in kinds.items()]
    frame = pl.DataFrame([asdict(entry) for entry in dict.fromkeys(entries)])
    return frame.select(pl.all().replace("", None))


def _entry(file: File, field: Field, written: Written, treatments: dict[str, str]) -> Entry:
    column = written.source.account.column(field.name) if field.role != "signal" else None
    renamed = column is not None and column.header != field.header
    unit, description = describe(field, written)
    return Entry(
        file=file.pattern,
        column=field.header,
        source_column=column.header if column and renamed and file.source is None else "",
        role="" if field.role == "derived" else field.role,
        type=field.type,
        unit=unit,
        description=description,
        labels=_labels(field, written),
        treatment="replaced by a pseudonym" if field.role == "person" else treatments.get(field.name, ""),
    )


def _labels(field: Field, written: Written) -> str:
    """The labels of the values that the release holds. Those of withheld values would give them away."""
    column = written.source.account.column(field.name)
    values = written.values(field.name)
    if column is None or values is None or not column.stated.labels:
        return ""
    held = set(values.drop_nulls().unique().cast(pl.String).str.strip_suffix(".0"))
    return spell_labels(tuple(pair for pair in column.stated.labels if pair[0] in held))
