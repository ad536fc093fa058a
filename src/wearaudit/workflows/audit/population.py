"""`--population`: the risk from other days in a cohort of another size."""

from wearaudit.data.results import Point, Population, Projection
from wearaudit.risk.estimates import estimate
from wearaudit.risk.population import FEWEST_PEOPLE, MAX_BACKTEST_ERROR, MAX_FACTOR, project
from wearaudit.risk.ranks import among
from wearaudit.scenarios.linkage import Run
from wearaudit.workflows.audit.curves import main_run


def population_risk(runs: list[Run], size: int, seed: int) -> Population:
    """Measured up to the study's size, and extrapolated beyond it as far as can be supported."""
    if not (run := main_run(runs)):
        return Population(size, (), "it needs other-days with the likelihood or sensors attack, and 3 people")
    linked = run.linked
    people, amounts = linked.people, list(filter(linked.common, run.fit.amounts))
    if size <= people:
        points = {
            a.label: Point(at=size, **estimate(among(linked.ranks[a], people, size), size)) for a in amounts
        }
        return Population(size, tuple(Projection(known, (point,)) for known, point in points.items()))
    if len(linked.targets) < FEWEST_PEOPLE:
        return Population(size, (), f"extrapolating needs at least {FEWEST_PEOPLE} people with data to split")
    reach = min(size, MAX_FACTOR * people)
    projections = [project(a.label, linked.ranks[a], people, reach, seed) for a in amounts]
    sound = tuple(p for p in projections if (p.backtest_error or 0) <= MAX_BACKTEST_ERROR)
    reasons = []
    if reach < size:
        reasons.append(f"a study supports at most {MAX_FACTOR} times its size, here {reach:,} people")
    if unsound := [p.known for p in projections if p not in sound]:
        reasons.append(
            f"with {' or '.join(unsound)} known, the back-test on this study is off by over {MAX_BACKTEST_ERROR}"
        )
    return Population(size, sound, "; ".join(reasons) or None)
