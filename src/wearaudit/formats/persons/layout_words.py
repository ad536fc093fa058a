"""What the names of folders, files and sheets can mean."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from wearaudit.formats import names
from wearaudit.formats.identifiers import rules
from wearaudit.formats.signals import channels
from wearaudit.formats.storage import files

Names = tuple[str, ...]  # a path below the study's folder
Slot = tuple[int, int]  # a word's level in its path, and its place in that name

TOKEN = re.compile(r"[^\W_]+")
DEVICE = re.compile(rules.EMPATICA_E4)
# A suffix marks a part only after a numbered id: in "p_a" or "group_a" the letter may be all the id there is.
PART = re.compile(r"(?P<whole>.*\d)[-_ ](?:[a-z]|(?:part|pt)[-_ ]?(?:\d+|[a-z]))", re.IGNORECASE)
_WORD = r"(?<![^\W_])(?:{})(?![^\W_])"
_STAMP = re.compile(
    _WORD.format(
        rf"1\d{{9}}(?:\d{{3}})?(?:_{DEVICE.pattern})?|{DEVICE.pattern}_\d{{6}}-\d{{6}}|{rules.EVERION}"
        r"|(?:19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d(?:[-_ T]\d\d[-_.:h]?\d\d(?:[-_.:]?\d\d)?)?"
    )
)
_MONTHS = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    "|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_PERIOD = re.compile(
    r"\(\d\)|"
    + _WORD.format(
        r"(?:19|20)\d\d[-_.](?:0[1-9]|1[0-2])(?:[-_.][0-3]\d)?|(?:19|20)\d\d[01]\d[0-3]\d"
        r"|\d{1,2}[-.]\d{1,2}[-.](?:20)?\d\d"
        r"|(?:week|wk|wave|visit|part|session|ses|period|phase|month|day|year|round|run|batch|sheet|tabelle)"
        r"[-_ ]?(?:\d+|(?<=[-_ ])[a-z])|\d+(?:min|sec|hz)"
        rf"|(?:{_MONTHS})[-_ ]?(?:20\d\d)?|pre|post|baseline|follow[-_ ]?up|spring|summer|autumn|fall|winter|copy"
    ),
    re.IGNORECASE,
)
_UNMISTAKABLE = re.compile(rf"{rules.EMAIL}|[0-9a-fA-F]{{8}}(?:-[0-9a-fA-F]{{4}}){{3}}-[0-9a-fA-F]{{12}}")
_FILLER = re.compile(_WORD.format("e4|empatica|data|raw|export|signals?|csv|unzipped"), re.IGNORECASE)
_OCCASION = re.compile(
    _WORD.format(
        r"(?:trial|task|rec|recording|night|sess|block|cond|condition|test|exp|study)[-_ ]?\d*|[tvdw]\d"
        "|rest|stress|exercise|sleep|walk|walking|run|running|recovery|morning|evening|left|right|wrist|lab|home"
    ),
    re.IGNORECASE,
)
_PERSON = rf"(?:{names.ANY_PERSON}|sub|pt|pp|p|id)(?:[-_ ]?id)?[-_ ]?\d+"
_NUMBERED = re.compile(_WORD.format(rf"(?P<person>{_PERSON})|[^\W_]*\d[^\W_]*"), re.IGNORECASE)
_GROUP = re.compile(
    _WORD.format(
        r"(?:site|cohort|group|arm|cent(?:er|re)|control|clinic|treat|case|intervention)(?:s|ment|ed)?"
        r"(?:[-_ ]?\d+|[-_ ]?[a-z])?"
    ),
    re.IGNORECASE,
)
_LETTER = re.compile(r"(?<=\0)[-_ ][a-zA-Z]$")

# Ranks: how much a word looks like a person's id: "ann", "3", "S3" or "03", "S03", "participant3".
PLAIN, DIGIT, SHORT, CODE, STATED = range(5)


@dataclass(frozen=True)
class PathWord:
    """A possible id, from the name at `level` of a path. `nth` is odd for numbered words, even between them."""

    text: str
    level: int
    nth: int
    rank: int

    @property
    def slot(self) -> Slot:
        return self.level, self.nth

    @property
    def is_whole_id(self) -> bool:
        return self.rank == STATED or re.fullmatch(r"(?!20[0-3]\d$)\D{0,3}\d{1,4}", self.text) is not None


def names_below(place: Path, root: Path) -> Names:
    return tuple(map(files.without_zip, files.below(place, root)))


def words(path: Names, ignored: Collection[str] = ()) -> list[PathWord]:
    """The words of a path that name no time, occasion, group, sensor or device."""
    found = []
    for level, name in enumerate(path):
        if address := _UNMISTAKABLE.search(name):
            return [PathWord(address[0], level, 1, STATED)]
        name = _without(_blank(name, _STAMP, _PERIOD, _OCCASION, _GROUP, _FILLER), ignored)
        for nth, match in enumerate(_NUMBERED.finditer(name)):
            rank = STATED if match["person"] else _rank(match[0])
            found.append(PathWord(match[0], level, 2 * nth + 1, rank))
        for nth, between in enumerate(_LETTER.sub("", _NUMBERED.sub("\0", name)).split("\0")):
            if any(map(str.isalpha, plain := channels.without_channels(between))):
                found.append(PathWord(plain, level, 2 * nth, PLAIN))
    # A device's id, or the number of a download, says whose a file is only where nothing else does.
    serials = re.findall(r"(?:export|download)[-_ ](\d+)", "/".join(path), re.IGNORECASE)
    return [word for word in found if not (DEVICE.fullmatch(word.text) or word.text in serials)] or found


@lru_cache(maxsize=2**14)
def undated(path: Names, ignored: frozenset[str] = frozenset()) -> Names:
    """The names of a path without what tells when a file is from and what it holds."""
    return tuple(
        channels.without_channels(_without(_blank(name, _PERIOD, _FILLER), ignored)) for name in path
    )


def beside(path: Names, word: PathWord, ignored: frozenset[str]) -> set[str]:
    """The other words of the name that holds `word`, less those for times, occasions, groups and contents."""
    (name,) = undated((path[word.level].replace(word.text, " ", 1),), ignored)
    return set(TOKEN.findall(_blank(name, _OCCASION, _GROUP)))


def groups(path: Names) -> tuple[str, ...]:
    """The sites, cohorts and arms that a path names."""
    return tuple(names.key(match[0]) for name in path for match in _GROUP.finditer(name))


def occasion(name: str, person: str) -> str:
    """What a name says beside the person. Times and device ids go too, since reports name sessions."""
    name = re.sub(_WORD.format(rf"{re.escape(person)}(?:[-_ ][a-z]$)?"), "", name, flags=re.IGNORECASE)
    return channels.without_channels(_blank(name, _STAMP, DEVICE, _FILLER))


def _rank(word: str) -> int:
    if len(word) == 1:
        return DIGIT
    has_several_digits = sum(map(str.isdigit, word)) > 1
    return CODE if has_several_digits and not word.isdigit() else SHORT


def _without(name: str, ignored: Collection[str]) -> str:
    return TOKEN.sub(lambda word: "" if names.fold(word[0]) in ignored else word[0], name)


def _blank(name: str, *patterns: re.Pattern[str]) -> str:
    name = unicodedata.normalize("NFC", name)
    for pattern in patterns:
        name = pattern.sub("", name)
    return name
