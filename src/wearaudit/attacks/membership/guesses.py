"""The attacker learns from the release's records what the rest of a person's data say about a sensitive column."""

from collections.abc import Callable

import numpy as np

from wearaudit.attacks.inference import ridge
from wearaudit.attacks.membership.profiles import Inquiry, Profiles, squared_distances
from wearaudit.data.arrays import Floats, Ints


def nearest_record(inquiry: Inquiry, classes: Ints) -> Ints:
    labelled = classes >= 0
    apart = squared_distances(_described(inquiry.targets), _described(inquiry.release)[labelled])
    return classes[labelled][apart.argmin(axis=1)]


def regression(inquiry: Inquiry, classes: Ints) -> Ints:
    labelled = classes >= 0
    return ridge(_described(inquiry.release)[labelled], classes[labelled], _described(inquiry.targets), 0)


def _described(profiles: Profiles) -> Floats:
    return np.hstack([profiles.summary, np.nan_to_num(profiles.attributes), np.zeros((profiles.people, 1))])


# Each takes the class of each record, -1 where it has none, and gives one for each target.
GUESSES: dict[str, Callable[[Inquiry, Ints], Ints]] = {"nearest record": nearest_record, "ridge": regression}
