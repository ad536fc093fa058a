"""Which ids and names can be told from ordinary words and numbers, wherever they stand."""

import re

from wearaudit.formats import names

_SHORTEST = 4  # letters and digits
_SHORTEST_NUMBER = 7  # digits: more than a day's measure has
# The numbers in a path that are no one's id: dates, and those that count periods or files.
NUMBERED = re.compile(
    r"(?<![^\W_])(?:\d{4}[-_.]\d\d(?:[-_.]\d\d)?|\d{1,2}[-.]\d{1,2}[-.]\d{2,4}|\d+[-_ ]?(?:min|minutes?|hours?|hz)"
    r"|(?:week|wave|visit|part|session|period|phase|month|day|year|round|run|batch|sheet|recording|table)[-_ ]?\d+"
    r")(?![^\W_])|\(\d\)",
    re.IGNORECASE,
)
# Names that are also English words, and the words of tables, devices and a release's own paperwork.
_ORDINARY = frozenset(
    f"""{names.PERSON_WORDS}
    about above active activity after alpha amber android angel apple
    applewatch galaxywatch pixelwatch ouraring april area art august autumn back
    baker ball band bank banks base baseline bath bed bell below best beta big bill bird bishop black
    blank block blue body bond book both box bridge bright brook brown burn burns bush camp cannot care
    carry case cash chance change charge chase check child church city class clay clear cliff close code
    cohort column control cook copy count crane cross csv cycle daily dark data date dawn day days dean
    deep default delta demo device down drew drive duke early east easy empty english error event example
    export fair faith fall false fast female field fields file final first fish fitbit fitness five flight
    floor ford forest four fox frank free french friend from frost full galaxy gamma garden garmin general
    german glass goal gold golden good grace grade grant gray green grey ground group guy half hall hand
    happy hard have head health heart high hill hold holds home hope hour hours house huawei hunt hunter
    index inspire ipad iphone jan january july june key king lake land lane large last late law left less
    level light line link little lock long love low lower main major male man many march mark marks max
    may mean means median middle mild miles min minute miss missing model month moon more morning much
    name never new night noble none normal north not note null number old omega one only open other oura
    over page park part path peak people phone pilot pixel place plain point polar pool post power price
    prince quick race rain random range rank rate raw ray read real record red reed release rest rice rich
    right ring rise risk river rock rose row run runner sage same sample samsung sand scale score second
    sense series session sharp short side silver simulated site six sleep slow small smart snow some south
    speed spring stage stand star start state step still stone storm story street strong study summer sun
    sunday swift synthetic table tag test text that the their them then there this three time total town
    tracker train trial true two type unit unknown upper value versa very visit wake walk walker walking
    wall ward watch water wave way wear week weeks weight well wells west what when white whole whoop will
    winter wise with withings wood woods work wrist year yellow yes young zero zone
    """.split()
)


def is_ordinary(word: str) -> bool:
    key = names.key(word)
    return key in _ORDINARY or names.canonical(key) is not None


def is_telling(value: str) -> bool:
    """Whether it is no chance if a text holds this id or name as a whole word.

    >>> [is_telling(value) for value in ("ZQ101", "Quuxley", "p01", "1234", "Long", "1e+05")]
    [True, True, False, False, False, False]
    """
    key = names.key(value)
    if re.fullmatch(r"\d+(e\d+)?", key):
        return key.isdigit() and len(key.rstrip("0")) >= _SHORTEST_NUMBER
    return len(key) >= _SHORTEST and not is_ordinary(key)


def telling_words(name: str) -> list[str]:
    """The words of a person's name, without those of a device that is called after them."""
    words = [names.key(word) for word in re.findall(r"[^\W\d_]+", name)]
    parts = [part for word in words for part in names.words(word)] + names.words(name)
    return [word for word in dict.fromkeys(words + parts) if len(word) > 2 and not is_ordinary(word)]
