"""What columns are called: the names of people, times and measures across their spellings."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

_SPELLINGS = {
    "steps": "totalsteps steptotal stepstotal stepcount stepcounts stepscount dailysteps numsteps nsteps "
    "schritte schrittzahl stappen pasos passos passi steg skridt skritt askeleet kroki nombredepas",
    "calories": "totalcalories caloriesout caloriesburned caloriesburnt kcal calorie kalorien calorías calorias "
    "calorieën kalorier",
    "distance": "totaldistance",
    "floors": "floorsclimbed flightsclimbed",
    "active_calories": "activitycalories activeenergyburned activeenergy",
    "heart_rate": "hr bpm heartratevalue heartratebpm beatsperminute pulse pulserate pulseratebpm",
    "resting_heart_rate": "restinghr rhr restinghrbpm",
    "hrv": "heartratevariability",
    "breathing_rate": "respiratoryrate respirationrate resp",
    "skin_temperature": "skintemp",
    "sleep_minutes": "totalminutesasleep minutesasleep minuteasleep totalsleepminutes",
    "bed_minutes": "totaltimeinbed timeinbed minutesinbed",
    "very_active_minutes": "minutesveryactive",
    "fairly_active_minutes": "moderatelyactiveminutes minutesfairlyactive",
    "lightly_active_minutes": "minuteslightlyactive",
    "sedentary_minutes": "minutessedentary",
    "intensity": "totalintensity",
    "mets": "met",
    "weight_kg": "",
    "bmi": "bodymassindex",
}
MEASURES = tuple(_SPELLINGS)
_CANONICAL = {
    spelling: (name, rank)
    for name, others in _SPELLINGS.items()
    for rank, spelling in enumerate([name.replace("_", ""), *others.split()])
}

PERSON_WORDS = (
    "person participant subject subj patient user respondent volunteer individual athlete teilnehmer proband"
)
ANY_PERSON = PERSON_WORDS.replace(" ", "|")  # the same, for use in a pattern
_PERSON = re.compile(
    f"({ANY_PERSON})(full)?(id|code|number|no|nr|num|key|name|identifier)?"
    "|pid|ppid|uid|eid|seqn|usubjid|pseudonym|id|recordid|studyid|identifier|name|fullname"
)
_TIME = re.compile(
    "(activity|sleep|calendar|local|record|summary|measurement|study|wear|unix|utc)?"
    "(date|datetime|timestamp|time|day|epoch)(local|utc|iso|unix|ms|s|number|no|num|index|ofsleep|ofstudy)?"
    "|activityhour|activityminute|ts|datum|zeitstempel|fecha|relativeday"
)
_TOTALS = {"steps", "calories", "distance", "floors", "minutes", "count", "counts", "duration"}
_NOT_TOTALS = {"avg", "average", "mean", "median", "max", "min", "per", "goal", "rate", "ratio", "percent"}


@lru_cache(maxsize=2**14)
def fold(name: str) -> str:
    """A name without its letter case, padding or form of accents."""
    return unicodedata.normalize("NFC", name).strip().casefold()


@lru_cache(maxsize=2**14)
def key(name: str) -> str:
    """The letters and digits of a name, to compare with known spellings."""
    return re.sub(r"[\W_]+", "", fold(name).removesuffix(".value"))


def words(name: str) -> list[str]:
    """The words of a name in lower case, also those of "totalSteps"."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def canonical(name: str) -> str | None:
    """wearaudit's name for a measure that it knows under this spelling."""
    return _CANONICAL.get(key(name), (None,))[0]


@lru_cache(maxsize=2**14)
def is_person(name: str) -> bool:
    return _PERSON.fullmatch(key(name)) is not None


def is_email(name: str) -> bool:
    return key(name).removesuffix("address").endswith("email")


@lru_cache(maxsize=2**14)
def is_time(name: str) -> bool:
    return _TIME.fullmatch(key(name)) is not None


@lru_cache(maxsize=2**14)
def is_total(name: str) -> bool:
    """Whether readings of this measure add up over time, as steps do and heart rate does not."""
    parts = set(words(name))
    return bool(parts & _TOTALS) and not parts & _NOT_TOTALS


def safe(name: str) -> str:
    """A name that polars takes literally and that a table's own two columns do not have."""
    name = unicodedata.normalize("NFC", name).strip()
    special = fold(name) in ("person", "time", "*") or (name.startswith("^") and name.endswith("$"))
    return f"{name}_" if special else name or "unnamed"


def measure_names(header: Sequence[str]) -> list[str]:
    """A distinct name for each column. Of two spellings of one measure, the plainer takes its name."""
    result = [safe(name) for name in header]
    known = [(*_CANONICAL[key(name)], name, place) for place, name in enumerate(header) if canonical(name)]
    plainest: dict[str, int] = {}
    for measure, _, _, place in sorted(known):
        plainest.setdefault(measure, place)
    for measure, place in plainest.items():
        result[place] = measure
    taken = set(plainest)
    for place in sorted(set(range(len(header))) - set(plainest.values())):
        name, copy = result[place], 1
        while fold(result[place]) in taken:
            copy += 1
            result[place] = f"{name}_{copy}"
        taken.add(fold(result[place]))
    return result


def order(name: str) -> tuple[int, str]:
    """Sort key of measures: the known ones first, so that the order of files and columns plays no part."""
    return (MEASURES.index(name) if name in MEASURES else len(MEASURES), fold(name))
