"""Choose a recipe: the most faithful that meets the limit or, for real records, the safest that is still sound.

The choice is made here, whole. What is reported is measured afterwards on other draws, once, so that trying one
recipe after another cannot flatter it. The price is that a recipe must pass here with room to spare.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from wearaudit.data.errors import InputError
from wearaudit.data.protection import Trial
from wearaudit.data.results import Remark
from wearaudit.parallel import Progress, run_tasks
from wearaudit.scenarios.options import Options
from wearaudit.workflows.protect.plan import Plan
from wearaudit.workflows.protect.trials import Recipe, Workshop

# Shares of the limit. A rate near it moves by about a fifth from one set of draws to the next, so one that is
# under `CLEAR` is taken as it is, and another is measured again and must average under `ROOM`.
CLEAR, ROOM = 0.5, 0.75
# Real records are changed further only for a fall in the mean rate that is more than the draws' own noise.
LEAST_GAIN = 0.02


@dataclass(frozen=True)
class Choice:
    """The recipe to write. `tried` are in the order of their numbers, and empty where there was nothing to choose."""

    recipe: Recipe
    tried: tuple[Trial, ...] = ()
    shortlist: tuple[Trial, ...] = ()
    remarks: tuple[Remark, ...] = ()


def make_choice(
    workshop: Workshop, plan: Plan, options: Options, progress: Progress | None, *, dry_run: bool
) -> Choice:
    recipes = _recipes(workshop, plan, options.max_risk)
    if len(recipes) == 1:
        only = (workshop.try_recipe(recipes[0], plan, options),) if dry_run else ()
        return Choice(recipes[0], only, only)
    tried, remarks = _try_all(workshop, recipes, plan, options, progress)
    by_number = {recipe.number: recipe for recipe in recipes}

    def again(trial: Trial) -> Trial:
        return workshop.try_recipe(by_number[trial.number], plan, replace(options, seed=options.seed + 2))

    chosen = safest_sound(tried) if plan.real else most_faithful_safe(tried, options.max_risk, again)
    return Choice(by_number[chosen.number], tried, _shortlist(tried, chosen, options.max_risk), remarks)


def most_faithful_safe(tried: Sequence[Trial], limit: float, again: Callable[[Trial], Trial]) -> Trial:
    """The most faithful recipe that passes with room to spare or, if there is none, the safest."""
    passing = [trial for trial in _most_faithful_first(tried) if trial.risk <= limit]
    risks = {trial.number: trial.risk for trial in tried}
    for trial in passing:
        if trial.risk <= CLEAR * limit or len(passing) == 1:
            return trial
        risks[trial.number] = (trial.risk + again(trial).risk) / 2
        if risks[trial.number] <= ROOM * limit:
            return trial
    return min(tried, key=lambda trial: (risks[trial.number], trial.loss))


def safest_sound(tried: Sequence[Trial]) -> Trial:
    """Among the recipes that leave the analyses sound, the first that is about as safe as any.

    Those are the analyses that were asked for or, if none was, all that the first and mildest recipe leaves sound.
    """
    mildest = tried[0]
    asked = {analysis.name for analysis in mildest.analyses if analysis.requested}
    needed = asked or {analysis.name for analysis in mildest.analyses if analysis.sound}
    sound = [trial for trial in tried if needed <= {a.name for a in trial.analyses if a.sound}] or [mildest]
    lowest = min(trial.mean_risk or 0 for trial in sound)
    return next(trial for trial in sound if (trial.mean_risk or 0) <= lowest + LEAST_GAIN)


def _recipes(workshop: Workshop, plan: Plan, max_risk: float) -> list[Recipe]:
    """The user's recipe, or the row that they picked, or all the candidates."""
    if plan.recipe is not None:
        workshop.maker.check(plan.recipe)
        return [Recipe("your recipe", plan.recipe)]
    families = workshop.maker.candidates(max_risk)
    listed = [(family, steps) for family, recipes in families.items() for steps in recipes]
    recipes = [Recipe(family, steps, number) for number, (family, steps) in enumerate(listed, 1)]
    if plan.pick is None:
        return recipes
    if not 1 <= plan.pick <= len(recipes):
        raise InputError(
            f"--pick must be a row from 1 to {len(recipes)}; got {plan.pick}. --dry-run, with the same options, "
            "lists them."
        )
    return [recipes[plan.pick - 1]]


def _try_all(
    workshop: Workshop, recipes: Sequence[Recipe], plan: Plan, options: Options, progress: Progress | None
) -> tuple[tuple[Trial, ...], tuple[Remark, ...]]:
    """Every candidate that could be made, in order, and a remark on each that could not."""
    alone = replace(options, jobs=1, seed=options.seed + 1)
    tasks = {n: partial(workshop.try_recipe, recipe, plan, alone) for n, recipe in enumerate(recipes)}
    tried, remarks = [], []
    for n, result in sorted(run_tasks("Trying recipes", tasks, options.jobs, progress).items()):
        if isinstance(result, InputError):
            remarks.append(
                Remark("left out", f"A recipe of the family {recipes[n].family} was not tried: {result}")
            )
        elif isinstance(result, Exception):
            raise result
        else:
            tried.append(result)
    if not tried:
        raise InputError(
            f"No recipe suits these data. {remarks[0].text} Write one, and give it with --recipe."
        )
    return tuple(tried), tuple(dict.fromkeys(remarks))


def _shortlist(tried: Sequence[Trial], chosen: Trial, max_risk: float, count: int = 3) -> tuple[Trial, ...]:
    """The `chosen` recipe, and the most promising of each of the next most promising families."""
    best = {chosen.family: chosen}
    for trial in sorted(tried, key=lambda trial: (max(trial.risk, max_risk), trial.loss)):
        best.setdefault(trial.family, trial)
    return tuple(best.values())[:count]


def _most_faithful_first(tried: Sequence[Trial]) -> list[Trial]:
    """By loss, which within a family is taken never to fall from a milder recipe to a stronger one."""
    highest: dict[str, float] = {}
    losses = []
    for trial in tried:
        highest[trial.family] = max(highest.get(trial.family, 0.0), trial.loss)
        losses.append(highest[trial.family])
    return [tried[n] for n in sorted(range(len(tried)), key=losses.__getitem__)]
