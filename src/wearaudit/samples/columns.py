"""What the study's columns are: their numbers, whether they add up, and which belong together."""

import re
from collections.abc import Iterable

import polars as pl

from wearaudit.data.arrays import Floats

# The first theme whose pattern a name matches is its theme.
THEMES = {
    "Personal details": r"\b(age|gender|sex|birth\w*|ethnic\w*)\b",
    "Body size": r"\b(weight|height|bmi|fat)\b",
    "Goals and badges": r"\b(goal|badge)",
    "Heart and breathing": r"heart|\b(hrv?|bpm|pulse|blood|rmssd|nremhr|spo ?2|resp\w*|breath\w*|zone)\b|vo ?2",
    "Sleep": r"sleep|wake|\bbed\b|\brem\b",
    "Skin and temperature": r"\b(temp|temperature|eda|scl|gsr|skin|galvanic)\b",
    "Energy": r"calori|energy|\b(kcal|mets?)\b",
    "Steps and distance": r"step|distance|floor|elevation",
    "Activity levels": r"activ|sedentary|intensit|exert",
}
OTHER_COLUMNS = "Other columns"
_NOT_WEARABLE = {"Personal details", "Body size", "Goals and badges", OTHER_COLUMNS}
SENSORS = {
    "acc": "Movement",
    "gyro": "Rotation",
    "mag": "Magnetic field",
    "ppg": "Pulse wave",
    "eda": "Skin conductance",
    "temp": "Skin temperature",
    "hr": "Heart rate",
    "ibi": "Beat intervals",
}
ADDITIVE = r"step|calori|distance|floor|elevation|\b(kcal|minutes|total|counts?)\b"


def encode(column: pl.Series) -> Floats:
    """Numbers as they are and categories as codes from 0, NaN where missing."""
    if column.dtype == pl.String:
        column = column.rank("dense") - 1
    return column.cast(pl.Float64).to_numpy()


def levels(column: pl.Series) -> tuple[str, ...]:
    """The categories that `encode` numbers, in its order; none for numbers."""
    if column.dtype != pl.String:
        return ()
    return tuple(column.drop_nulls().unique().sort())


def is_additive(name: str) -> bool:
    """Whether a day's value is the sum of its rows, rather than their mean."""
    return re.search(ADDITIVE, _words(name)) is not None


def is_wearable(name: str) -> bool:
    """Whether the name is that of something that a device measures."""
    return _theme(name) not in _NOT_WEARABLE


def group_columns(names: Iterable[str]) -> dict[str, tuple[str, ...]]:
    """Sort columns into themes by their names."""
    groups: dict[str, tuple[str, ...]] = {}
    for name in names:
        theme = _theme(name)
        groups[theme] = (*groups.get(theme, ()), name)
    return groups


def _theme(name: str) -> str:
    words = _words(name)
    return next((theme for theme, pattern in THEMES.items() if re.search(pattern, words)), OTHER_COLUMNS)


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).lower()
