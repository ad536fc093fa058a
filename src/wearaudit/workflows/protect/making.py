"""What the search needs of a study's tables, or of its recordings."""

import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

from wearaudit.data.protection import Fate
from wearaudit.data.release import Release
from wearaudit.data.samples import Track
from wearaudit.data.study import SIMULATED, Study
from wearaudit.scenarios.pairing import Attacker

Steps = tuple[Any, ...]  # all for tables, or all for signals

LETTERS = "BCDFGHJKLMNPQRSTVWXZ"  # so that no pseudonym can spell a word or hold a numeric id
PSEUDONYM_LENGTH = 10


@dataclass(frozen=True)
class Made:
    """A release not yet written. A synthetic one says which `rules` it keeps, and what was `shrunk` to zero."""

    release: Release
    rules: tuple[str, ...] = ()
    shrunk: tuple[str, ...] = ()


class Maker(Protocol):
    def candidates(self, max_risk: float) -> dict[str, list[Steps]]:
        """The recipes to try, by family, each family from the mildest on."""

    def check(self, steps: Steps) -> None:
        """Raise an `InputError` if a user's recipe does not suit the data."""

    def make(self, steps: Steps, part: Track | None = None) -> Made:
        """Apply a recipe with fresh draws, to the study or to a `part` of it."""

    def imitate(self, steps: Steps, part: Track) -> dict[Attacker, Study]:
        """A `part` of the study, treated as far as an attacker can follow the recipe."""

    def fates(self, release: Study, steps: Steps) -> Iterator[Fate]:
        """What became of each of the study's columns."""


def pseudonyms(count: int, *, simulated: bool) -> list[str]:
    """All different, and from the system's randomness."""
    prefix = SIMULATED if simulated else ""
    letters = bytes(ord(LETTERS[byte % len(LETTERS)]) for byte in range(256))
    names: dict[str, None] = {}
    while len(names) < count:
        names[prefix + secrets.token_bytes(PSEUDONYM_LENGTH).translate(letters).decode()] = None
    return list(names)
