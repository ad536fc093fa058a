"""What Apple's types of record are called here, in which unit, and how they combine."""

import re
from dataclasses import dataclass
from functools import lru_cache

from wearaudit.data.study import DAY, HOUR, MINUTE

_NAMES = {
    "StepCount": ("steps", MINUTE),
    "DistanceWalkingRunning": ("distance", MINUTE),
    "ActiveEnergyBurned": ("active_calories", MINUTE),
    "HeartRate": ("heart_rate", MINUTE),
    "BasalEnergyBurned": ("basal_calories", HOUR),
    "FlightsClimbed": ("floors", HOUR),
    "AppleExerciseTime": ("exercise_minutes", HOUR),
    "AppleStandTime": ("stand_minutes", HOUR),
    "HeartRateVariabilitySDNN": ("hrv", DAY),
    "RespiratoryRate": ("breathing_rate", DAY),
    "AppleSleepingWristTemperature": ("skin_temperature", DAY),
    "BodyMass": ("weight_kg", DAY),
    "BodyMassIndex": ("bmi", DAY),
    "Height": ("height_cm", DAY),
}
# The types that Apple's HKTypeIdentifiers.h marks as cumulative.
_TOTAL = re.compile(
    r"^(Distance|Dietary|NumberOf|Flights|TimeIn)|Count$|EnergyBurned$|^Apple\w+Time$"
    r"|^(InhalerUsage|InsulinDelivery|NikeFuel)$"
)
_PREFIX = re.compile(r"^HK(Quantity|Category|Data)Type(Identifier)?")
_CM = {"cm": 1, "mm": 0.1, "m": 100, "km": 1e5, "in": 2.54, "ft": 30.48, "yd": 91.44, "mi": 160_934.4}
_KG = {"kg": 1, "g": 1e-3, "lb": 0.45359237, "st": 6.35029318, "oz": 0.028349523125}
# Apple's "Cal" is the large calorie, and its percentages are fractions.
_OTHERS = {
    "Cal": ("kcal", 1),
    "kJ": ("kcal", 1 / 4.184),
    "hr": ("min", 60),
    "s": ("min", 1 / 60),
    "mi/hr": ("km/hr", 1.609344),
    "%": ("%", 100),
}
_SLEEP = {"InBed": "bed", "Awake": "awake", "AsleepCore": "light", "AsleepDeep": "deep", "AsleepREM": "rem"}


@dataclass(frozen=True, order=True)
class RecordKind:
    """`combine` is "total", "mean" or "sleep". `step` is the resolution at which the measure is kept."""

    name: str
    unit: str
    combine: str
    step: int = DAY


@lru_cache(maxsize=4_096)
def quantity(type_: str, unit: str) -> tuple[RecordKind, float, float]:
    """The measure, and the factor and addend that bring a value to its unit."""
    bare = _PREFIX.sub("", type_)
    name, step = _NAMES.get(bare, (_snake(bare), DAY))
    factor, addend = 1.0, 0.0
    if unit in _CM:
        unit, factor = ("km", _CM[unit] / 1e5) if bare.startswith("Distance") else ("cm", _CM[unit])
    elif unit in _KG and bare.endswith("Mass"):
        unit, factor = "kg", _KG[unit]
    elif unit == "degF":
        unit, factor, addend = "degC", 5 / 9, -160 / 9
    elif unit in _OTHERS:
        unit, factor = _OTHERS[unit]
    return RecordKind(name, unit, "total" if _TOTAL.search(bare) else "mean", step), factor, addend


def category(type_: str, value: str) -> RecordKind:
    """Sleep by its stage; any other event is counted."""
    if not type_.endswith("SleepAnalysis"):
        idle = "idle_" if value.endswith("Idle") else ""
        return RecordKind(f"{_snake(_PREFIX.sub('', type_))}_{idle}count", "", "total")
    return RecordKind(_SLEEP.get(value.removeprefix("HKCategoryValueSleepAnalysis"), "asleep"), "", "sleep")


def _snake(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|\W+", "_", name).lower()
