"""`maybe-absent`: as `other-days`, but half of the targets are not in the release."""

from dataclasses import replace
from functools import partial

import numpy as np

from wearaudit.attacks.base import Attack, Refitter, Scorer
from wearaudit.attacks.registry import ATTACKS
from wearaudit.data.arrays import Floats, Ints
from wearaudit.data.errors import NotApplicableError
from wearaudit.data.results import Attempt
from wearaudit.data.samples import Samples, Split
from wearaudit.risk.absence import decide, rehearse_threshold
from wearaudit.risk.estimates import EstimateFields, estimate, worst
from wearaudit.risk.linking import sample_people, score_people
from wearaudit.samples.splits import halves
from wearaudit.scenarios.case import Case
from wearaudit.scenarios.ledger import Ledger
from wearaudit.scenarios.linkage import lead_attack, whole_splits

FOLDS = 5
MAX_PEOPLE = 200
PROFILED = 80  # samples of a person: more hardly steady their mean scores


def measure(case: Case, ledger: Ledger) -> None:
    name, options = "maybe-absent", case.options
    measured = []
    for whole in case.main_pairings:
        with ledger.trying([name]):
            pairing = case.rehearsal(whole, whole_splits(whole.track, options)[0])
            split, cohorts = folds(pairing.split(next(iter(pairing.known))), options.seed)
            # Ten more fits of `sensors` would take most of an audit's time.
            attack = "linear" if whole.track.kind == "episodes" else lead_attack(whole.track, options)
            fit = ATTACKS[attack].fit
            tasks = {n: partial(guess, fit, split, cohort, options.seed) for n, cohort in enumerate(cohorts)}
            right = list(ledger.run(f"Trying {name}", [name], tasks).values())
            if len(right) == len(cohorts):
                attempt = partial(Attempt, attack=attack, split=split.name, resolution=whole.track.resolution)
                measured.append(
                    [attempt(known=known, **rate) for known, rate in successes(cohorts, right).items()]
                )
    if measured:
        scenario = worst([attempts[0] for attempts in measured], None)
        ledger.scenarios[name] = replace(
            scenario, attempts=tuple(a for attempts in measured for a in attempts)
        )


def folds(split: Split, seed: int) -> tuple[Split, list[Ints]]:
    """The split among the targets alone, and the cohorts that each leave out another fifth of them."""
    people = sample_people(np.flatnonzero(split.known.counts), MAX_PEOPLE, seed)
    if len(people) < FOLDS:
        raise NotApplicableError(f"it needs {FOLDS} people with enough data to be split in two")
    order = np.random.default_rng(seed).permutation(len(people))
    cohorts: list[Ints] = [np.setdiff1d(order, absent) for absent in np.array_split(order, FOLDS)]
    return split.of_people(people), cohorts


def guess(attack: Attack, split: Split, cohort: Ints, seed: int) -> Floats:
    """Release `cohort` alone, and return whether the attacker is right about each person, in it or not.

    The attack and its threshold are fitted on that release, so an absent person has had no part in them.
    """
    release = split.release.of_people(cohort)
    scorer, inner = attack(release, seed=seed), halves(release)
    rehearsed = np.flatnonzero(inner.known.counts)
    threshold = np.inf
    if len(rehearsed):
        early = (
            scorer.refit(inner.release) if isinstance(scorer, Refitter) else attack(inner.release, seed=seed)
        )
        later, earlier = _profiles(early, len(cohort), inner.known.of_people(rehearsed), inner.release)
        threshold = rehearse_threshold(later, earlier, rehearsed)
    known, released = _profiles(scorer, len(cohort), split.known, release)
    owners = np.full(split.known.people, -1)
    owners[cohort] = np.arange(len(cohort))
    return decide(known, released, threshold, owners).astype(float)


def successes(cohorts: list[Ints], right: list[Floats]) -> dict[str, EstimateFields]:
    """Estimates of the balanced accuracy, and of being right about targets who are present and absent."""
    inside = np.array([np.isin(np.arange(len(right[0])), cohort) for cohort in cohorts])
    present, absent = np.mean(right, axis=0, where=inside), np.mean(right, axis=0, where=~inside)
    size = len(cohorts[0])
    return {
        "all": estimate((present + absent) / 2, size, 0.5),
        "all, target present": estimate(present, size, 1 / (size + 1)),
        "all, target absent": estimate(absent, size, 1 / (size + 1)),
    }


def _profiles(scorer: Scorer, candidates: int, first: Samples, second: Samples) -> list[Floats]:
    """The mean scores of each person in two groups. They are scored together, since each call has its cost."""
    both = first.thinned(PROFILED, 0).followed_by(second.thinned(PROFILED, 0))
    means = np.array([scores.mean(axis=0) for scores in score_people(scorer, both, candidates)])
    return np.split(means, [first.people])
