"""Choose the recipe that meets the limit at the least cost.

The choice is made here, whole. What is reported is measured afterwards on other draws, once, so that trying one
recipe after another cannot flatter it. The price is that a recipe must pass here with room to spare.
"""

from dataclasses import replace
from functools import partial

from wearaudit.data.errors import InputError
from wearaudit.data.protection import Trial
from wearaudit.data.results import Remark
from wearaudit.parallel import Progress, run_tasks
from wearaudit.scenarios.options import Options
from wearaudit.workflows.protect.trials import Tried, Workshop

# Shares of the limit. A rate near it moves by about a fifth from one set of draws to the next, so one that is
# under `CLEAR` is taken as it is, and another is measured again and must average under `ROOM`.
CLEAR, ROOM = 0.5, 0.75


def search(
    workshop: Workshop, options: Options, progress: Progress | None
) -> tuple[list[Tried], list[Remark]]:
    """Every candidate that could be made, in its family's order, and a remark on each that could not."""
    families = workshop.maker.candidates(options.max_risk)
    recipes = [(family, steps) for family, listed in families.items() for steps in listed]
    alone = replace(options, jobs=1, seed=options.seed + 1)
    tasks = {n: partial(workshop.try_recipe, *recipe, alone) for n, recipe in enumerate(recipes)}
    tried, remarks = [], []
    for n, result in run_tasks("Trying recipes", tasks, options.jobs, progress).items():
        if isinstance(result, InputError):
            remarks.append(
                Remark("left out", f"A recipe of the family {recipes[n][0]} was not tried: {result}")
            )
        elif isinstance(result, Exception):
            raise result
        else:
            tried.append(result)
    if not tried:
        raise InputError("No recipe suits these data. Write one, and give it with --recipe.")
    return tried, list(dict.fromkeys(remarks))


def choose(workshop: Workshop, tried: list[Tried], options: Options) -> Tried:
    """The most faithful recipe that passes with room to spare or, if there is none, the safest."""
    limit = options.max_risk
    passing = [candidate for candidate in _most_faithful_first(tried) if candidate.trial.risk <= limit]
    risks = {id(candidate): candidate.trial.risk for candidate in tried}
    for candidate in passing:
        if candidate.trial.risk <= CLEAR * limit or len(passing) == 1:
            return candidate
        again = workshop.try_recipe(
            candidate.trial.family, candidate.steps, replace(options, seed=options.seed + 2)
        )
        risks[id(candidate)] = (candidate.trial.risk + again.trial.risk) / 2
        if risks[id(candidate)] <= ROOM * limit:
            return candidate
    return min(tried, key=lambda candidate: (risks[id(candidate)], candidate.trial.loss))


def shortlist(tried: list[Tried], chosen: Tried, max_risk: float, count: int = 3) -> list[Trial]:
    """The `chosen` recipe, and the most promising of each of the next most promising families."""
    best = {chosen.trial.family: chosen.trial}
    for candidate in sorted(tried, key=lambda t: (max(t.trial.risk, max_risk), t.trial.loss)):
        best.setdefault(candidate.trial.family, candidate.trial)
    return list(best.values())[:count]


def _most_faithful_first(tried: list[Tried]) -> list[Tried]:
    """By loss, which within a family is taken never to fall from a milder recipe to a stronger one."""
    highest: dict[str, float] = {}
    losses = []
    for candidate in tried:
        family = candidate.trial.family
        highest[family] = max(highest.get(family, 0.0), candidate.trial.loss)
        losses.append(highest[family])
    return [tried[n] for n in sorted(range(len(tried)), key=losses.__getitem__)]
