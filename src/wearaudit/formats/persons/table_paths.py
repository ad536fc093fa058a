"""Gives a person to each table that has no person column."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from wearaudit.data.errors import InputError
from wearaudit.formats import names
from wearaudit.formats.persons import layout, layout_words
from wearaudit.formats.persons.ids import loose
from wearaudit.formats.persons.layout import DataPath
from wearaudit.formats.sheets.sheet import SheetSource
from wearaudit.formats.storage import files

_COMMON_WORDS = (
    "participants subjects merged daily hourly minute minutes intraday summary activity sleep heart rate weight "
    "score log fitbit garmin oura json"
)


def place_of(
    source: SheetSource, root: Path, measures: Collection[str], first: float, last: float
) -> DataPath:
    """A table's folders, its file without the suffix and its sheet, ignoring the words for what it holds."""
    assert source.path is not None
    *folders, name = layout_words.names_below(files.absolute(source.path), root)
    path = (*folders, files.stem(name), *filter(None, [source.tab]))
    common = _common_words(tuple(measures))
    words = [word for word in layout_words.TOKEN.findall("/".join(path)) if not word.isdigit()]
    ignored = [word for word in words if names.canonical(word) or common.issuperset(names.words(word))]
    return DataPath(
        path, frozenset(map(names.fold, measures)), first, last, frozenset(map(names.fold, ignored))
    )


@lru_cache(maxsize=2**8)
def _common_words(measures: tuple[str, ...]) -> frozenset[str]:
    return frozenset(names.words(" ".join([_COMMON_WORDS, *measures])))


def find_people(places: Sequence[DataPath], root: Path, known: Collection[str]) -> list[str | None]:
    """Each table's person, or None for a table that is nobody's. `known` are the ids in other tables."""
    words = {place: _words(place) for place in places}
    alike, names_with_measure = defaultdict(list), defaultdict(set)
    for place, some in words.items():
        alike[place.holds].append(set(map(names.fold, some)))
        for measure in place.holds:
            names_with_measure[measure].add(some)
    # A word that every table of the same measures has, such as a device's name, tells their kind.
    kind_words = {holds: {w for w in set.intersection(*sets) if w.isalpha()} for holds, sets in alike.items()}
    kind_words = {
        holds: shared for holds, shared in kind_words.items() if all(some - shared for some in alike[holds])
    }
    # A table with no number and no counterpart, such as weather.csv, does not make a new person.
    personal = {
        place: replace(place, ignored=place.ignored.union(kind_words.get(place.holds, ())))
        for place, some in words.items()
        if re.search(r"\d", "".join(some))
        or any(len(names_with_measure[measure]) > 1 for measure in place.holds)
    }
    reading = layout.find_people(list(personal.values()), root, tables=True)
    chosen = {path: word.text for path, word in reading.items()}
    ids = {loose(label): label for label in (*chosen.values(), *known)}
    stated = {loose(label) for label in known}
    yearless = {"_".join(w for w in some if not re.fullmatch(r"20[0-3]\d", w)) for some in words.values()}
    people: list[str | None] = []
    for place in places:
        label, undated = chosen.get(place.path), layout_words.undated(place.path, place.ignored)
        if label:
            fuller = [name for name in undated if label in name and loose(name) in stated]
            people.append(label if loose(label) in stated or not fuller else ids[loose(fuller[0])])
        elif found := [name for name in (*undated[::-1], *words[place], root.name) if loose(name) in ids]:
            people.append(ids[loose(found[0])])
        elif not ids and len(yearless) == 1:
            people.append(min(yearless) or (place.path[-1] if len(places) == 1 else root.name or "1"))
        elif place in personal and any(len(names_with_measure[measure]) > 1 for measure in place.holds):
            raise InputError(
                f"{root.joinpath(*place.path)} has no person column, and its name does not say whose it is. Say "
                "where the person is with a pattern, such as --person '{person}', '*/{person}' or '{person}_*'."
            )
        else:
            people.append(None)
    return people


def _words(place: DataPath) -> tuple[str, ...]:
    return tuple(layout_words.TOKEN.findall("/".join(layout_words.undated(place.path, place.ignored))))
