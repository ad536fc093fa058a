"""Which columns of numbers are known, by their names or a codebook, to measure something."""

import re

from wearaudit.data.account import SourceColumn
from wearaudit.formats import names

# Stems, which may stand anywhere in a name.
_STEMS = re.compile(
    "step|calori|energy|distan|floor|elevat|altitud|height|weight|waist|stride|length|heart|pulse|breath|resp|sleep"
    "|wake|activ|sedent|intens|minute|second|hour|duration|latenc|score|goal|target|total|(?<!ac)count(?!r|y)|mean|median"
    "|average|percent|ratio|index|level|income|salary|wage|cost|price|year|month|birth|pressure|systol|diastol|glucos"
    "|cholest|triglyc|insulin|creatin|globin|platelet|ferritin|vitamin|cortisol|temp|volume|speed|power|strength"
    "|grip|vo2|spo2|hba1c|baseline|dose|intake|light|stress|fatigue|mood|variab|limit|threshold|amount|frequen"
    "|stature|yob|größe|groesse|gewicht|taille|poids|altura|peso|edad|lengte|leeftijd"
)
# Words and units, which must stand alone.
_WORDS = re.compile(
    "age|alter|âge|bmi|bmr|rmr|tdee|hr|hrv|hrmax|maxhr|rhr|bp|sbp|dbp|ldl|hdl|crp|egfr|fev|fev1|fvc|iq"
    "|mmse|moca|phq|gad|psqi|ess|bdi|mvpa|met|mets|eda|rmssd|sdnn|fat|mass|hip|rate|sum|avg|sd|std|max|min"
    "|low|high|day|days|week|weeks|time|kg|lb|lbs|g|mg|cm|mm|m|km|ft|in|mi|ms|s|sec|h|hrs|bpm|kcal|kj|mmhg"
    "|mmol|ml|l|w|watts|lux|pct|ht|wt"
)
# Whatever else its name says, a number of seven digits is a code unless it is money, a time or a sum.
_HUGE = 1_000_000
_MAY_BE_HUGE = re.compile(
    "income|salary|wage|cost|price|duration|milli|ms\\b|total|sum|counts|dose|steps", re.I
)
_CODE_WORDS = {"id", "code", "no", "nr", "number", "num", "ref", "reference", "key", "pin", "token", "tag"}


def is_called_code(name: str) -> bool:
    """Whether the name ends as those of codes do, like `tracker_no` and unlike `number_of_naps`."""
    words = names.words(name)
    return bool(words) and words[-1] in _CODE_WORDS


def is_quantity(name: str, source: SourceColumn, size: float = 0) -> bool:
    """`size` is that of the column's usual value.

    >>> [is_quantity(name, SourceColumn(name)) for name in ("Max heart rate", "x (mmol/l)", "locker", "sleep_lab_no")]
    [True, True, False, False]
    """
    stated = source.stated
    # One letter after a number, as in 4711m, may as well end a code.
    has_unit = len(source.unit) > 1 or source.unit == "%"
    if has_unit or stated.unit or stated.labels or stated.limits or source.time_format:
        return True
    if is_called_code(name) or (size >= _HUGE and not _MAY_BE_HUGE.search(name)):
        return False
    words = {re.sub(r"\d+$", "", word) for word in names.words(name)}
    counts = bool(re.match(r"(n|num|number|no)[ _.]", name, re.IGNORECASE))
    return bool(
        names.canonical(name) or counts or any(map(_WORDS.fullmatch, words)) or _STEMS.search(names.key(name))
    )
