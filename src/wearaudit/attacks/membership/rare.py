"""Does the release show values that, as far as the attacker can tell, only the target has?"""

import numpy as np

from wearaudit.attacks.membership.profiles import Evidence, Profiles
from wearaudit.data.arrays import Floats, Ints

CLOSE = 0.02  # standard deviations within which an extreme of the release is taken for the target's


def exact_values(evidence: Evidence) -> Floats:
    """How many more of the target's values recur exactly in the release than outsiders' values do."""
    score = np.zeros(evidence.targets.people)
    for released, known, everyone in zip(
        evidence.release.derived(_distinct),
        evidence.targets.derived(_distinct),
        evidence.population.derived(_distinct),
        strict=True,
    ):
        found, tried = _recurring(known, released[0], evidence.targets.people)
        others_found, others_tried = (
            evidence.sum_of_others(counts)[evidence.unseen]
            for counts in _recurring(everyone, released[0], evidence.population.people)
        )
        usual = (others_found + 0.5) / (others_tried + 1)
        excess = (found - tried * usual) / np.sqrt(tried * usual * (1 - usual) + 1)
        score += np.maximum(excess, 0) ** 2
    return score


def extremes(evidence: Evidence) -> Floats:
    """In how many columns the release reaches just as far as the target, who is beyond every outsider."""
    known = evidence.targets.derived(_reach)
    released = evidence.release.derived(_reach).max(axis=0)
    outside = evidence.population.derived(_reach)[evidence.outsiders]
    second, first = np.sort(outside, axis=0)[-2:]
    others = np.where(outside == first, second, first)[evidence.unseen]
    lead = np.clip(known - others, 0, 1)
    return np.sum(lead / (1 + ((known - released) / CLOSE) ** 2), axis=1)


def _distinct(profiles: Profiles) -> list[tuple[Floats, Ints]]:
    """For each coordinate, the values that people have, sorted, and who has each."""
    columns = []
    for values in profiles.points.T:
        present = np.flatnonzero(~np.isnan(values))
        rows = present[np.argsort(values[present], kind="stable")]
        value, person = values[rows], profiles.samples.person[rows]
        new = (np.diff(value, prepend=-np.inf) != 0) | (np.diff(person, prepend=-1) != 0)
        columns.append((value[new], person[new]))
    return columns


def _recurring(held: tuple[Floats, Ints], released: Floats, people: int) -> tuple[Floats, Floats]:
    """How many of each person's values are among those `released`, and how many they have."""
    values, person = held
    found = np.searchsorted(released, values, "right") > np.searchsorted(released, values, "left")
    return np.bincount(person[found], minlength=people).astype(float), np.bincount(
        person, minlength=people
    ).astype(float)


def _reach(profiles: Profiles) -> Floats:
    """Each person's highest of each coordinate, and the negative of their lowest; 0 where they have none."""
    starts = profiles.samples.bounds[:-1]
    highest, lowest = np.fmax.reduceat(profiles.points, starts), np.fmin.reduceat(profiles.points, starts)
    return np.nan_to_num(np.hstack([highest, -lowest]))
