"""Each person's hits to a rate, its interval, and the verdict.

The unit is the person, whose hits are a share from 0 to 1 (NaN for one who was no target). The interval is
Clopper and Pearson's on the sum of those shares. Shares vary no more than coin flips with the same mean,
so it errs on the wide side.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypedDict

import numpy as np
from scipy.special import betaincinv

from wearaudit.data.arrays import Floats
from wearaudit.data.results import Attempt, Outcome, Scenario, Verdict

TAIL = 0.025
MATCHED = "all, matched one to one"
SEVERITY: tuple[Outcome, ...] = ("below", "inconclusive", "exceeds")


class EstimateFields(TypedDict):
    """Those of an `Estimate`, from which each kind of estimate is made."""

    people: int
    targets: int
    chance: float
    rate: float
    low: float
    high: float


def lower_limit(rate: float, targets: float, tail: float = TAIL) -> float:
    hits = rate * targets
    return float(betaincinv(hits, targets - hits + 1, tail)) if hits > 1e-9 else 0.0


def upper_limit(rate: float, targets: float) -> float:
    return 1 - lower_limit(1 - rate, targets)


def effective(rate: float, targets: int, matched: bool) -> float:
    """How many independent targets these are worth. Matched one to one, each miss displaces other people."""
    return targets / (1 + 2 * rate) if matched else targets


def estimate(
    hits: Floats, people: int, chance: float | None = None, *, matched: bool = False
) -> EstimateFields:
    """The fields of an `Estimate`, for hits among `people` candidates."""
    hits = hits[~np.isnan(hits)]
    rate = float(np.clip(hits.mean(), 0, 1))
    return {
        "people": people,
        "targets": len(hits),
        "chance": 1 / people if chance is None else chance,
        "rate": rate,
        "low": lower_limit(rate, effective(rate, len(hits), matched)),
        "high": upper_limit(rate, effective(rate, len(hits), matched)),
    }


def worst(
    attempts: Sequence[Attempt], max_risk: float | None, *, complete: bool = True, among: int = 0
) -> Scenario:
    """The scenario that these attempts make up; without `max_risk` it has no verdict.

    `among` is the number of attempts that these were picked from, where there were more.

    The best of many attempts may be lucky, so each lower limit gets only its share of the tail. The upper
    limit needs no such care: the highest is at least that of the attempt which truly is the strongest.

    An attempt that few people have the data for counts for no more than their share of the people whom
    the other attempts cover: what 2 of 120 could suffer is at most 2 of 120.
    """
    covered = max(attempt.eligible or attempt.people for attempt in attempts)

    def capped(attempt: Attempt, rate: float) -> float:
        return min(rate, (attempt.eligible or covered) / covered)

    tail = TAIL / (among or len(attempts))
    low = max(
        capped(a, lower_limit(a.rate, effective(a.rate, a.targets, a.known == MATCHED), tail))
        for a in attempts
    )
    high = max(capped(attempt, attempt.high) for attempt in attempts)
    outcome = outcome_of(low, high, max_risk, complete=complete)
    # Among equals the first is named, so attempts are listed from the least that an attacker knows.
    strongest = max(attempts, key=lambda attempt: round(capped(attempt, attempt.rate), 12))
    scenario = Scenario(**vars(strongest), outcome=outcome, attempts=tuple(attempts))
    return replace(scenario, rate=capped(strongest, strongest.rate), low=low, high=high)


def outcome_of(low: float, high: float, max_risk: float | None, *, complete: bool) -> Outcome | None:
    if max_risk is None:
        return None
    if low > max_risk:
        return "exceeds"
    return "below" if high <= max_risk and complete else "inconclusive"


def overall(scenarios: Iterable[Scenario], max_risk: float, people: int, *, complete: bool) -> Verdict:
    """The worst outcome. With nothing measured, or a measurement missing, it cannot be `below`."""
    outcomes = [scenario.outcome for scenario in scenarios if scenario.outcome]
    if not (outcomes and complete):
        outcomes.append("inconclusive")
    return Verdict(max(outcomes, key=SEVERITY.index), max_risk, upper_limit(0, people))
