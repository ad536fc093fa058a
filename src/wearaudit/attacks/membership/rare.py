"""Does the release show values that, as far as the attacker can tell, only the target has?"""

import numpy as np

from wearaudit.attacks.membership.profiles import Inquiry, Profiles
from wearaudit.data.arrays import Floats, Ints

CLOSE = 0.02  # standard deviations within which an extreme of the release is taken for the target's


def exact_values(inquiry: Inquiry) -> Floats:
    """How many more of the target's values recur exactly in the release than outsiders' values do."""
    score = np.zeros(inquiry.targets.people)
    for released, known, everyone in zip(
        inquiry.release.derived(_distinct),
        inquiry.targets.derived(_distinct),
        inquiry.population.derived(_distinct),
        strict=True,
    ):
        found, tried = _recurring(known, released[0], inquiry.targets.people)
        others_found, others_tried = (
            inquiry.sum_of_others(counts)[inquiry.unseen]
            for counts in _recurring(everyone, released[0], inquiry.population.people)
        )
        usual = (others_found + 0.5) / (others_tried + 1)
        excess = (found - tried * usual) / np.sqrt(tried * usual * (1 - usual) + 1)
        score += np.maximum(excess, 0) ** 2
    return score


def extremes(inquiry: Inquiry) -> Floats:
    """In how many columns the release reaches just as far as the target, who is beyond every outsider."""
    known = inquiry.targets.derived(_reach)
    released = inquiry.release.derived(_reach).max(axis=0)
    outside = inquiry.population.derived(_reach)[inquiry.outsiders]
    second, first = np.sort(outside, axis=0)[-2:]
    others = np.where(outside == first, second, first)[inquiry.unseen]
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
