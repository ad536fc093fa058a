"""`membership`: can an attacker show that someone took part? In a study of depression, that is the diagnosis.

They know the recipe, and hold the target's attributes and days, and the data of other people from the same
population who are not in the release. They do not hold the other participants' data.
"""

from dataclasses import replace

from wearaudit.data.errors import NotMeasuredError
from wearaudit.data.results import Attempt, Scenario, Skipped
from wearaudit.risk.estimates import TAIL, outcome_of
from wearaudit.risk.membership import Advantage, accusations
from wearaudit.scenarios.case import Case
from wearaudit.scenarios.knowledge import Key
from wearaudit.scenarios.ledger import Ledger
from wearaudit.scenarios.rounds import pooled_rounds

NO_OUTSIDERS = "it needs other people from the same population, given with --outsiders"


def measure(case: Case, ledger: Ledger) -> None:
    name = "membership"
    pooled = pooled_rounds(case, ledger)
    advantages = {key: accusations(*scores, case.options.seed) for key, scores in pooled.scores()}
    if not (case.remake or case.outsiders):
        part = "membership against outsiders" if advantages else None
        ledger.skipped.append(Skipped(name, "not measured", NO_OUTSIDERS, part))
    elif not advantages and ledger.complete([name]):
        raise NotMeasuredError("the release holds too little that can be compared with the original")
    if advantages:
        ledger.scenarios[name] = strongest(
            advantages, case, case.options.max_risk, complete=ledger.complete([name])
        )


def strongest(
    advantages: dict[Key, Advantage], case: Case, max_risk: float | None, *, complete: bool
) -> Scenario:
    """The scenario that these make up. As in the others, its lower limit allows for having picked the highest."""
    attempts = tuple(
        Attempt(
            **vars(key),
            people=len(case.original.ids),
            targets=advantage.targets,
            chance=0.0,
            rate=advantage.rate,
            low=advantage.low(),
            high=advantage.high(),
            participants=advantage.participants,
            outsiders=advantage.outsiders,
        )
        for key, advantage in advantages.items()
    )
    low = max(advantage.low(TAIL / len(attempts)) for advantage in advantages.values())
    high = max(attempt.high for attempt in attempts)
    highest = replace(max(attempts, key=lambda attempt: attempt.rate), low=low, high=high)
    outcome = outcome_of(low, high, max_risk, complete=complete)
    return Scenario(**vars(highest), outcome=outcome, attempts=attempts)
