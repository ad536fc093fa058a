"""Where a person's id stands in a path."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from wearaudit.data.account import PERSON_MARK
from wearaudit.formats import names
from wearaudit.formats.identifiers import vocabulary
from wearaudit.formats.persons import ids
from wearaudit.formats.storage import files

_WORD = re.compile(r"[^\W_]+")
_LONGEST_ID = 6  # words


def relative(path: Path, root: Path) -> str:
    return "/".join(files.below(files.absolute(path), root))


def pattern_of(path: str, person: str | None, mask: Callable[[str], str]) -> str:
    """The path with a mark wherever it spells the id, or a part of one such as "north/01"."""
    if person is not None:
        for part in [person] if person in path and "/" not in person else person.split("/"):
            path = _mark(path, part)
    return PERSON_MARK.join(map(mask, path.split(PERSON_MARK)))


def _mark(path: str, person: str) -> str:
    words = list(_WORD.finditer(path))
    runs = [
        (first.start(), last.end())
        for i, first in enumerate(words)
        for last in words[i : i + _LONGEST_ID]
        if "/" not in path[first.start() : last.end()]
    ]
    same = [run for run in runs if names.key(path[slice(*run)]) == names.key(person)]
    # A file called subject_01 holds the person whom a column calls 1.
    alike = (run for run in runs if ids.links({path[slice(*run)]}, {person}))
    found = same or list(alike)[-1:]
    if names.key(person).isdigit():
        found = _likeliest(path, found)
    for start, end in reversed(found):
        path = path[:start] + PERSON_MARK + path[end:]
    return path


def _likeliest(path: str, runs: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """A number may be an id by chance, as 1 is in wave_1 or in a date."""
    periods = [match.span() for match in vocabulary.NUMBERED.finditer(path)]
    runs = list(runs)
    return [run for run in runs if not any(start <= run[0] < end for start, end in periods)] or runs
