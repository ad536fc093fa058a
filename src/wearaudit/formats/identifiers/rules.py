"""What direct identifiers are called, and what they look like. The patterns suit both `re` and polars."""

import re
from functools import lru_cache

from wearaudit.data.study import IdentifierKind
from wearaudit.formats import names

EMPATICA_E4 = r"A0[0-9A-F]{4}"
EVERION = r"EV-[0-9A-F]{4}-[0-9A-F]{4}-[0-9A-F]{4}"
ACTIGRAPH = r"(?:TAS|MOS|CLE|NEO|MRA|CPW|STM)\d[A-Z]\d{7,8}"
SERIAL = rf"{EMPATICA_E4}|{EVERION}|{ACTIGRAPH}|3YK[0-9A-Z]{{7}}|(?:[0-9A-Fa-f]{{2}}:){{5}}[0-9A-Fa-f]{{2}}"
# Unicode's \w, repeated, is more than polars will compile.
_LETTER = "A-Za-z0-9À-ɏ"
EMAIL = rf"[{_LETTER}_.+'-]{{1,64}}@[{_LETTER}-]{{1,63}}(?:\.[A-Za-z0-9-]{{1,63}}){{0,4}}\.[A-Za-z]{{2,24}}"
PHONE = (
    r"\+[1-9]\d{0,2}(?:[ -]?\(\d{1,4}\))?(?:[ -]?\d){7,12}|\(\d{2,5}\) ?\d{3,4}[ .-]?\d{3,4}"
    r"|\b\d{3}[.-]\d{3}[.-]\d{4}\b|\b0\d{2,4} \d{3,4} ?\d{3,4}\b"
)
PLACE = (
    r"-?\d{1,2}\.\d{4,} ?[,; ] ?-?\d{1,3}\.\d{4,}|\b[A-Z]{1,2}\d[A-Z\d]? \d[ABD-HJLNP-UW-Z]{2}\b"
    r"|\b\d{1,5}[a-z]?,? (?:[A-Z][\w']+ ){1,3}(?:Street|St|Road|Rd|Avenue|Ave|Lane|Ln|Drive|Boulevard|Blvd|Way)\b"
    r"|\d{1,2}° ?\d{1,2}['\u2032.][^NS]{0,12}[NS]\b"
    r"|(?i:\w(?:stra(?:ss|ß)e|str\.|straat|gatan?|veien) \d)"
)
_DEVICE = (
    r"(?:Apple\s?Watch|iPhone|iPad|iPod|Watch|Phone|Fitbit|Galaxy|Pixel|Garmin|Oura|Ring|Band|AirPods|Mac)"
)
# A device that is called after its owner, as phones are when they are set up.
OWNED_DEVICE = (
    rf"(?i:\S['\u2019]s?\s(?:\S+\s)?{_DEVICE}\b)|{_DEVICE}\s(?:von|de|di|van|do|da|od|of)\s[A-ZÀ-Þ]"
)
# Forms that give an identifier away wherever they stand.
FORMS: dict[IdentifierKind, str] = {
    "e-mail address": EMAIL,
    "phone number": PHONE,
    "device serial": rf"(?:^|[\W_])({SERIAL})(?:$|[\W_])",
}
_COMPILED = {kind: re.compile(form) for kind, form in FORMS.items()}
_SHORTEST_FORM = len("a@b.cd")

_WHOSE = f"(?:{names.ANY_PERSON}|owner|wearer|contact|emergencycontact|parent|guardian)?s?"
_NUMBER = "(?:number|no|nr|num)"
_NAMES: dict[IdentifierKind, str] = {
    "e-mail address": r".*emails?(?:address)?\d?|mail|correo|courriel",
    "birth date": ".*(?:dateofbirth|birthdate|birthday)(?:[ymd]{6,8})?|dob|born|geburtsdatum|datedenaissance",
    "name": "(?:full|first|last|middle|given|family|sur|fore|nick|maiden|display|real|legal|f|l)?name"
    "|initials|vorname|nachname|nom|prénom|nombre|apellidos?",
    "phone number": rf"(?:home|work|mobile|cell)?(?:phone|telephone|telefon|tel|mobile|cell|fax){_NUMBER}?\d?",
    "device serial": f".*serial(?:{_NUMBER}|code|id)?|sn|imei|udid|(?:mac|ip)(?:address)?"
    f"|(?:device|watch|tracker|sensor|wire|fitbit|monitor)(?:id|sn|uuid|{_NUMBER})",
    "place": "(?:home|work|gps|start|end|location|position)?(?:lat|latitude|lon|lng|longitude)(?:deg|degrees|e7)?"
    "|.*(?:latitud|longitude|breitengrad|l(?:ä|ae)ngengrad|breedtegraad|lengtegraad|easting|northing|geohash)(?!inal).*"
    "|(?:gps|start|end|position)long|gps|(?:gps|geo)?(?:coordinates|coords)|latlon|latlng|latlong|geolocation"
    r"|(?:home|work|postal|street|mailing)?(?:address(?:line)?\d?|street|city|town|village|zip\d?|zipcode"
    "|postcode|postalcode)|plz|birthplace|placeofbirth|cityofresidence",
    "free text": ".*(?:comments?|remarks?|freetext)|(?:.{3,})?notes?|diary|journal|feedback|aboutme",
    "subject field": "mrn|ssn|(?:redcap)?surveyidentifier"
    "|(?:nhs|medicalrecord|socialsecurity|hospital|insurance|passport|national)"
    f"(?:{_NUMBER}|id)",
    "time code": ".*log(?:entry)?id",
}
_BY_NAME = {kind: re.compile(f"{_WHOSE}(?:{pattern})") for kind, pattern in _NAMES.items()}
_NAME_LETTERS = re.compile(r"(?:[^\W\d]|[ ,.'\u2019-]){5,80}")
_NAME_WORD = re.compile(r"[^\W\d_]+(?:['\u2019][^\W\d_]+)?")
_JOINED_NAME = re.compile(r"(?:(?:Mc|O'?)?[A-ZÀ-Þ][a-zß-ÿ]{2,}){2,3}")
_NO_NAME = frozenset(
    f"{names.PERSON_WORDS} id sub participants subjects people data dataset export raw merged daily hourly minute "
    "intraday summary activity sleep heart rate weight score log fitbit garmin oura apple health watch csv json "
    "simulated group control site cohort arm study table sheet file sample pilot session recording wrist left "
    "right final copy new old all my the of and with for not no unknown default device empatica takeout".split()
)


@lru_cache(maxsize=2**10)
def by_name(name: str) -> IdentifierKind | None:
    """The kind that a column's or field's name promises.

    >>> by_name("Participant E-Mail"), by_name("zone_name"), by_name("HOME")
    ('e-mail address', None, None)
    """
    key = names.key(name)
    return next((kind for kind, pattern in _BY_NAME.items() if pattern.fullmatch(key)), None)


def is_full_name(text: str) -> bool:
    """Whether the text is two to four words of letters, none of which names a role, a file or a measure."""
    if not _NAME_LETTERS.fullmatch(text):
        return False
    words = _NAME_WORD.findall(text)
    # A name is written in one way, whereas "ECG_Resting" and "Wrist_test" are labels.
    if "_" in text and len({(word.islower(), word.isupper()) for word in words if len(word) > 1}) > 1:
        return False
    joined = len(words) == 1 and _JOINED_NAME.fullmatch(text)
    words = names.words(text) if joined else [word.casefold() for word in words]
    # Random letters seldom have a vowel in every word.
    if any(len(word) > 2 and word.isascii() and not re.search("[aeiouy]", word) for word in words):
        return False
    plain = not any(word in _NO_NAME or names.canonical(word) for word in words)
    return plain and len(words) <= 4 and sum(len(word) > 1 for word in words) >= 2


def in_text(text: str) -> list[tuple[IdentifierKind, str]]:
    """The addresses, phone numbers and serials in a text."""
    if len(text) < _SHORTEST_FORM:
        return []
    return [(kind, found) for kind, form in _COMPILED.items() for found in form.findall(text)]
