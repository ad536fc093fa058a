"""The attacks of the `other-days` scenario, by name."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import get_args

from wearaudit.attacks import episodes, votes
from wearaudit.attacks.base import Attack
from wearaudit.attacks.centroid import centroid
from wearaudit.attacks.deep import DEEP_ATTACKS
from wearaudit.attacks.intraday import intraday
from wearaudit.attacks.likelihood import likelihood
from wearaudit.data.errors import InputError
from wearaudit.data.samples import Kind


@dataclass(frozen=True)
class NamedAttack:
    """An attack that links other data of a person to their record, with what wearaudit needs to run it.

    Attributes:
        name: What results and the `attack` option call it: lower-case letters, digits and hyphens.
        fit: `fit(release, seed=seed)` learns from the released `Samples`, and returns a `Scorer`.
        takes: Its kind of samples: "days", "rows" of a finer table, or "episodes" or "clips" of signals.
        default: Whether it runs without being named. It then guards releases too.
    """

    name: str
    fit: Attack
    takes: Kind = "days"
    default: bool = True

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z0-9-]+", self.name):
            raise InputError(
                f"An attack's name has lower-case letters, digits and hyphens; got {self.name!r}."
            )
        if self.takes not in get_args(Kind):
            raise InputError(f"An attack takes one of {', '.join(get_args(Kind))}; got {self.takes!r}.")


ATTACKS = {
    attack.name: attack
    for attack in (
        NamedAttack("likelihood", likelihood),
        NamedAttack("knn", votes.knn),
        NamedAttack("centroid", centroid, default=False),
        NamedAttack("forest", votes.forest, default=False),
        NamedAttack("svm", votes.svm, default=False),
        NamedAttack("kde", votes.kde, default=False),
        NamedAttack("intraday", intraday, "rows"),
        NamedAttack("sensors", episodes.sensors, "episodes"),
        NamedAttack("pulse", episodes.pulse, "episodes"),
        NamedAttack("linear", episodes.linear, "episodes", default=False),
        *(NamedAttack(name, fit, "clips", default=False) for name, fit in DEEP_ATTACKS.items()),
    )
}


def available_attacks(outside: Iterable[NamedAttack]) -> dict[str, NamedAttack]:
    """wearaudit's attacks, and then those from `outside`."""
    return ATTACKS | {attack.name: attack for attack in outside}


def default_attacks(outside: Iterable[NamedAttack]) -> tuple[str, ...]:
    return tuple(name for name, attack in available_attacks(outside).items() if attack.default)


def release_attacks(outside: Iterable[NamedAttack]) -> tuple[str, ...]:
    """Those that guard a release: the default ones, and the nearest mean, which sees through added noise."""
    return *default_attacks(outside), "centroid"
