"""Choose a recipe: the most faithful that meets the limit or, for real records, the safest that is still sound.

The choice is made here, whole. What is reported is measured afterwards on other draws, once, so that trying one
recipe after another cannot flatter it. The price is that a recipe must pass here with room to spare.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

from wearaudit.data.errors import InputError
from wearaudit.data.protection import Trial
from wearaudit.data.results import Remark
from wearaudit.parallel import Progress, run_tasks
from wearaudit.risk.linking import FEW_PEOPLE
from wearaudit.scenarios.options import Options
from wearaudit.workflows.protect.candidates import ONLY_IF_PICKED
from wearaudit.workflows.protect.offers import is_useful
from wearaudit.workflows.protect.plan import Plan
from wearaudit.workflows.protect.trials import Recipe, Workshop

# Shares of the limit. A rate near it moves by about a fifth from one set of draws to the next, so one that is
# under `CLEAR` is taken as it is, and another is measured again and must average under `ROOM`.
CLEAR, ROOM = 0.6, 0.75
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
    search = _Search(
        workshop.for_search(options.seed + 1), plan, replace(options, seed=options.seed + 1), progress
    )
    if plan.real or dry_run:
        search.try_all(recipes)
    passing = [] if plan.real else search.safe_of_each_family(recipes, dry_run=dry_run)
    tried = tuple(search.tried[number] for number in sorted(search.tried))
    if not tried:
        raise InputError(
            f"No recipe suits these data. {search.remarks[-1].text} Write one, and give it with --recipe."
        )
    if plan.real:
        chosen = safest_sound(tried)
    elif passing:
        chosen = min(passing, key=lambda trial: trial.loss)
    else:
        chosen = min(tried, key=lambda trial: (trial.risk, trial.loss))
    recipe = next(recipe for recipe in recipes if recipe.number == chosen.number)
    return Choice(
        recipe, tried, _shortlist(tried, chosen, options.max_risk), tuple(dict.fromkeys(search.remarks))
    )


class _Search:
    """The recipes that have been `tried`, by number, and a remark on each that could not be made."""

    def __init__(self, workshop: Workshop, plan: Plan, options: Options, progress: Progress | None) -> None:
        self.workshop, self.plan, self.options, self.progress = workshop, plan, options, progress
        self.tried: dict[int, Trial] = {}
        self.remarks: list[Remark] = []
        if workshop.people:
            text = (
                f"The recipes were compared on a random {len(workshop.original.ids):,} of the {workshop.people:,} "
                "people, among whom each stands out more than in the whole study."
            )
            self.remarks.append(Remark("chosen", text))
        self._begun: set[int | None] = set()

    def try_all(self, recipes: Sequence[Recipe]) -> None:
        """Several are shared among the workers. One alone shares out its own work, and shows its progress."""
        recipes = [recipe for recipe in recipes if recipe.number not in self._begun]
        self._begun.update(recipe.number for recipe in recipes)
        options, jobs, progress = self.options, self.options.jobs, None
        if len(recipes) == 1:
            jobs, progress = 1, self.progress
        else:
            options = replace(options, jobs=1)
        trying = self.workshop.try_recipe
        tasks = {n: partial(trying, recipe, self.plan, options, progress) for n, recipe in enumerate(recipes)}
        for n, result in run_tasks("Trying recipes", tasks, jobs, self.progress).items():
            if isinstance(result, InputError):
                text = f"A recipe of the family {recipes[n].family} was not tried: {result}"
                self.remarks.append(Remark("left out", text))
            elif isinstance(result, Exception):
                raise result
            else:
                self.tried[recipes[n].number or 0] = result

    def safe_of_each_family(self, recipes: Sequence[Recipe], *, dry_run: bool) -> list[Trial]:
        """In a large study each recipe costs an audit or more, so the first family to give a useful one is the last."""
        is_large = len(self.workshop.original.ids) > FEW_PEOPLE
        passing = []
        for family in _families(recipes):
            if trial := self.first_safe(family):
                passing.append(trial)
                if is_large and not dry_run and is_useful(trial):
                    break
        return passing

    def first_safe(self, family: Sequence[Recipe]) -> Trial | None:
        """The mildest of a family that passes with room to spare. The stronger ones are then not needed."""
        limit = self.options.max_risk
        for recipe in family:
            self.try_all([recipe])
            trial = self.tried.get(recipe.number or 0)
            if trial is None or trial.risk > limit:
                continue
            if trial.risk <= CLEAR * limit:
                return trial
            other_draws = replace(self.options, seed=self.options.seed + 1)
            again = self.workshop.try_recipe(recipe, self.plan, other_draws, self.progress)
            trial = self.tried[recipe.number or 0] = replace(trial, risk=(trial.risk + again.risk) / 2)
            if trial.risk <= ROOM * limit:
                return trial
        return None


def _families(recipes: Sequence[Recipe]) -> list[list[Recipe]]:
    return [list(family) for _, family in groupby(recipes, lambda recipe: recipe.family)]


def safest_sound(tried: Sequence[Trial]) -> Trial:
    """Among the recipes that leave the analyses sound, the first that is about as safe as any.

    Those are the analyses that were asked for, of which not one estimate more may fail than under the first and
    mildest recipe. If none was, they are all that this recipe leaves sound.
    """
    mildest = tried[0]
    asked = {analysis.name: analysis.failed for analysis in mildest.analyses if analysis.requested}
    needed = set(asked) or {analysis.name for analysis in mildest.analyses if analysis.sound}

    def costs_nothing(trial: Trial) -> bool:
        held = {a.name for a in trial.analyses if a.sound and a.failed <= asked.get(a.name, a.failed)}
        return needed <= held and trial.family != ONLY_IF_PICKED

    sound = [trial for trial in tried if costs_nothing(trial)] or [mildest]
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


def _shortlist(tried: Sequence[Trial], chosen: Trial, max_risk: float, count: int = 3) -> tuple[Trial, ...]:
    """The `chosen` recipe, and the most promising of each of the next most promising families."""
    best = {chosen.family: chosen}
    for trial in sorted(tried, key=lambda trial: (max(trial.risk, max_risk), trial.loss)):
        best.setdefault(trial.family, trial)
    return tuple(best.values())[:count]
