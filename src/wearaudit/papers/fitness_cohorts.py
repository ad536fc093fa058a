"""The voting attacks of `votes`, against many cohorts drawn from one release.

Each cohort gets the votes of a classifier trained on its members alone. The scaling is the exception: it
is fitted once, on the whole release. Given that, a person's nearest day, a person's density and a pair's
support vector machine do not depend on who else is enrolled, so they are computed once and each cohort
only selects among them. A forest does depend on it, and is grown again for each cohort.
"""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from wearaudit.attacks.neighbours import blocks, tie_limit
from wearaudit.attacks.standardise import standardiser
from wearaudit.attacks.votes import TREES, log_densities, svm_duels, vote
from wearaudit.data.arrays import Bools, Floats
from wearaudit.data.samples import Samples
from wearaudit.data.threads import import_lock


class CohortAttack(Protocol):
    def __call__(self, known: Floats, members: Bools, rng: np.random.Generator, /) -> Floats:
        """Whom the majority of one target's `known` days names in each cohort: cohorts x people.

        `members` is cohorts x people. A row of the result sums to 1, shared among people who tie.
        """


def knn(release: Samples) -> CohortAttack:
    closest = _closest(release)

    def attack(known: Floats, members: Bools, rng: np.random.Generator) -> Floats:
        queries, squared, days = closest(known)

        def votes(inside: Bools) -> Floats:
            among = np.where(inside[:, None, :], squared, np.inf)
            tied = among <= tie_limit(among.min(axis=2), queries)[:, :, None]
            nearest = np.where(tied, days, 0)
            shares: Floats = nearest / nearest.sum(axis=2, keepdims=True)
            return shares

        return _majority(votes, members, len(known))

    return attack


def forest(release: Samples) -> CohortAttack:
    with import_lock():
        from wearaudit.papers.fitness_forest import forest_probabilities

    encode = standardiser(release)
    columns = np.ascontiguousarray(encode(release.values).T)
    order = np.argsort(columns, axis=1, kind="stable")

    def attack(known: Floats, members: Bools, rng: np.random.Generator) -> Floats:
        queries = np.ascontiguousarray(encode(known).T)

        def votes(inside: Bools) -> Floats:
            return vote(forest_probabilities(columns, order, release.person, queries, inside, TREES, rng))

        return _majority(votes, members, len(known))

    return attack


def svm(release: Samples) -> CohortAttack:
    duels = svm_duels(release)

    def attack(known: Floats, members: Bools, rng: np.random.Generator) -> Floats:
        wins = duels(known)

        def votes(inside: Bools) -> Floats:
            wins_against_members = np.tensordot(inside, wins, axes=(1, 2))
            return _vote_among(wins_against_members, inside)

        return _majority(votes, members, len(known))

    return attack


def kde(release: Samples) -> CohortAttack:
    densities = log_densities(release)

    def attack(known: Floats, members: Bools, rng: np.random.Generator) -> Floats:
        logs = densities(known)
        return _majority(lambda inside: _vote_among(logs, inside), members, len(known))

    return attack


def distance_score(release: Samples) -> Callable[[Floats], Floats]:
    """Fit, and return a function from one target's known days to the paper's score for each person.

    The score is 100 times the mean distance from a known day to that person's nearest released day. An
    attacker who is unsure that the target took part accepts a match only if its score is low.
    """
    closest = _closest(release)
    return lambda known: 100 * np.sqrt(closest(known)[1]).mean(axis=0)


def _closest(release: Samples) -> Callable[[Floats], tuple[Floats, Floats, Floats]]:
    """Known days to their points, the squared distance to each person, and how many days lie that near."""
    with import_lock():
        from scipy.spatial.distance import cdist

    encode = standardiser(release)
    points, starts = encode(release.values), release.bounds[:-1]

    def closest(known: Floats) -> tuple[Floats, Floats, Floats]:
        queries = encode(known)
        squared = cdist(queries, points, "sqeuclidean")
        least = np.minimum.reduceat(squared, starts, axis=1)
        tied = squared <= tie_limit(least.T, queries).T[:, release.person]
        return queries, least, np.add.reduceat(tied, starts, axis=1, dtype=np.float64)

    return closest


def _vote_among(merit: Floats, members: Bools) -> Floats:
    return vote(np.where(members[:, None, :], merit, -np.inf))


def _majority(votes: Callable[[Bools], Floats], members: Bools, days: int) -> Floats:
    """Count `votes` (cohorts x known days x people), a block of cohorts at a time."""
    named = np.empty(members.shape)
    for block in blocks(len(members), days * members.shape[1]):
        named[block] = vote(votes(members[block]).sum(axis=1))
    return named
