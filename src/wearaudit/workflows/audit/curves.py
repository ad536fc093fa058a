"""How the risk from other days grows with what is known, falls with the cohort's size, and is spread over people."""

from collections.abc import Iterator

import numpy as np

from wearaudit.data.results import Curve, Point, Spread
from wearaudit.risk.estimates import estimate
from wearaudit.risk.ranks import among
from wearaudit.scenarios.linkage import Run


def main_run(runs: list[Run]) -> Run | None:
    """The run that speaks for other cohort sizes. Votes cannot: they depend on who else is enrolled."""
    main = (run for run in runs if run.curve and run.fit.attack in ("likelihood", "sensors"))
    return next((run for run in main if run.linked.people > 2), None)


def curves(runs: list[Run]) -> Iterator[Curve]:
    """The rate against how much is known for each attack, and against cohort size for the main one."""
    curved = [run for run in runs if run.curve]
    for run in curved:
        linked, fit = run.linked, run.fit
        usable = {at: amount for at, amount in run.curve.items() if linked.common(amount)}
        points = tuple(
            Point(at=at, **estimate(linked.hits(amount), linked.people)) for at, amount in usable.items()
        )
        yield Curve("days" if fit.resolution == "day" else "seconds", f"{fit.attack}, {fit.split}", points)
    if main := main_run(runs):
        linked = main.linked
        sizes = [int(size) for size in np.unique(np.geomspace(2, linked.people, 14).round())]
        for amount in filter(linked.common, main.fit.amounts):
            hits = {size: among(linked.ranks[amount], linked.people, size) for size in sizes}
            yield Curve("people", amount.label, tuple(Point(at=n, **estimate(hits[n], n)) for n in sizes))


def spread(runs: list[Run]) -> Spread | None:
    """How the strongest attack's hits fall on people, with a week or a minute known if most have one."""
    if not (curved := [run for run in runs if run.curve]):
        return None
    first = curved[0]
    little, some = first.fit.amounts[0], first.fit.amounts[-2]
    amount = some if first.linked.common(some) else little
    alike = [
        run
        for run in curved
        if (run.fit.split, run.fit.resolution) == (first.fit.split, first.fit.resolution)
    ]
    hits = max((run.linked.hits(amount) for run in alike), key=np.nanmean)
    counts = np.histogram(hits[~np.isnan(hits)].clip(0, 1), bins=5, range=(0, 1))[0]
    return Spread(amount.label, first.fit.split, tuple(map(int, counts)))
