"""How far the shortcuts for large studies move each rate, at a size where they can also be done without.

python benchmarks/shortcuts.py [shortlists] [crowds]
"""

import sys
from dataclasses import replace
from unittest import mock

import wearaudit
from wearaudit.data.simulate import MEASURES
from wearaudit.risk import linking
from wearaudit.scenarios import rounds
from wearaudit.scenarios.evaluator import evaluate
from wearaudit.workflows.options import check_options
from wearaudit.workflows.protect import Plan, prepare, read_recipe

STUDIES = (3_000, 80, 2, 1), (3_000, 80, 8, 1), (3_000, 80, 2, 0), (2_000, 365, 2, 1), (6_000, 30, 3, 1.3)
UNDATED = [{"use": "remove-dates"}]
RECIPES = {
    "`redraw`": [{"use": "redraw"}],
    "`microaggregate`, k = 11": [{"use": "microaggregate", "k": 11}],
    "`noise` of 0.3, without dates": [{"use": "noise", "scale": 0.3}, *UNDATED],
    "`noise` of 1, without dates": [{"use": "noise", "scale": 1.0}, *UNDATED],
}


def rates(study):
    result = wearaudit.audit(study, scenario="other-days,everyone")
    return {
        (name, a.attack, a.split, a.known): a.rate for name, s in result.scenarios.items() for a in s.attempts
    }


def shortlists():
    print(
        "| People | Days | Columns | `distinct` | Highest rate | Largest change | In |"
        + "\n"
        + "|---" * 7
        + "|"
    )
    for people, days, columns, distinct in STUDIES:
        study = wearaudit.simulate(people, days, columns=MEASURES[:columns], distinct=distinct, seed=11)
        short = rates(study)
        limits = linking.FULL_CELLS, linking.MAX_TARGETS
        linking.FULL_CELLS = linking.MAX_TARGETS = 1 << 60
        full = rates(study)
        linking.FULL_CELLS, linking.MAX_TARGETS = limits
        worst = max(full, key=lambda key: abs(short[key] - full[key]))
        cells = f"{max(full.values()):.3f} | {short[worst] - full[worst]:+.3f} | {', '.join(worst)}"
        print(f"| {people:,} | {days} | {columns} | {distinct} | {cells} |", flush=True)


def membership(study, steps, seed):
    """As `protect` measures it, without the other scenarios."""
    options = check_options(seed=seed)
    workshop = prepare(study, Plan(), options, None).workshop
    steps = read_recipe({"step": steps}, ())
    options = replace(options, scenarios=("membership",))
    return (
        evaluate(workshop.case(steps, workshop.maker.make(steps).release, options))
        .scenarios["membership"]
        .rate
    )


def crowds(people=12_000, days=21, seeds=(0, 1, 2)):
    study = wearaudit.simulate(people, days, columns=MEASURES[:3], seed=11)
    print(
        f"| Recipe | `membership`, in crowds of {rounds.MAX_RELEASED:,} | Among all {people:,} |\n|---|---|---|"
    )
    for name, steps in RECIPES.items():
        means = []
        for most in rounds.MAX_RELEASED, people:
            with mock.patch.object(rounds, "MAX_RELEASED", most):
                means.append(sum(membership(study, steps, seed) for seed in seeds) / len(seeds))
        print(f"| {name} | {means[0]:.3f} | {means[1]:.3f} |", flush=True)


if __name__ == "__main__":
    parts = {"shortlists": shortlists, "crowds": crowds}
    for name in sys.argv[1:] or parts:
        parts[name]()
