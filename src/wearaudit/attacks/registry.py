"""The attacks of the `other-days` scenario, by name."""

from dataclasses import dataclass

from wearaudit.attacks import episodes, votes
from wearaudit.attacks.base import Attack
from wearaudit.attacks.centroid import centroid
from wearaudit.attacks.deep import DEEP_ATTACKS
from wearaudit.attacks.intraday import intraday
from wearaudit.attacks.likelihood import likelihood
from wearaudit.data.samples import Kind


@dataclass(frozen=True)
class Entry:
    fit: Attack
    takes: Kind
    default: bool = False


ATTACKS = {
    "likelihood": Entry(likelihood, "days", default=True),
    "knn": Entry(votes.knn, "days", default=True),
    "centroid": Entry(centroid, "days"),
    "forest": Entry(votes.forest, "days"),
    "svm": Entry(votes.svm, "days"),
    "kde": Entry(votes.kde, "days"),
    "intraday": Entry(intraday, "rows", default=True),
    "sensors": Entry(episodes.sensors, "episodes", default=True),
    "pulse": Entry(episodes.pulse, "episodes", default=True),
    "linear": Entry(episodes.linear, "episodes"),
    **{name: Entry(fit, "clips") for name, fit in DEEP_ATTACKS.items()},
}


def default_attacks() -> tuple[str, ...]:
    return tuple(name for name, entry in ATTACKS.items() if entry.default)


def release_attacks() -> tuple[str, ...]:
    """Those that guard a release: the default ones, and the nearest mean, which sees through added noise."""
    return *default_attacks(), "centroid"
