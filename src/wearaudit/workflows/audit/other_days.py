"""`other-days` and `everyone`: the attacker holds records of the same people from another time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from wearaudit.attacks.registry import ATTACKS
from wearaudit.data.arrays import Floats
from wearaudit.data.results import Attempt, Curve, Point, Spread
from wearaudit.data.samples import Track
from wearaudit.data.study import MINUTE
from wearaudit.risk.estimates import MATCHED, estimate
from wearaudit.risk.linking import ALL, FEW_PEOPLE, Amount, Linked, days, is_large, link
from wearaudit.risk.ranks import among, match_one_to_one
from wearaudit.samples.attributes import look_alike_groups
from wearaudit.workflows.options import Options
from wearaudit.workflows.tracks import divide

CURVE_DAYS = (1, 2, 3, 5, 7, 10, 14, 21, 28)
FEWER_DAYS = (1, 3, 7, 28)
CURVE_SECONDS = (10, 20, 30, 60, 120, 300, 600, 1_200)
KNOWLEDGE = ("1 episode", "1 minute", "1 day", "7 days", "all")  # from the least


@dataclass(frozen=True)
class Plan:
    """One fit of one attack, and the amounts of knowledge that it is reported for."""

    attack: str
    split: str
    resolution: str
    amounts: tuple[Amount, ...]


@dataclass(frozen=True)
class Run:
    plan: Plan
    linked: Linked
    ids: list[str]  # of the candidates
    curve: dict[int, Amount]  # by the days or seconds that they last

    def attempt(self, known: str, hits: Floats) -> Attempt:
        plan, rate = self.plan, estimate(hits, self.linked.people, matched=known == MATCHED)
        rate["eligible"] = self.linked.eligible(hits)
        return Attempt(attack=plan.attack, split=plan.split, known=known, resolution=plan.resolution, **rate)

    def hits(self, *, narrowed: bool = False) -> Iterator[tuple[str, Floats]]:
        """The targets' hits, for each amount of knowledge that at least one of them allows."""
        for amount in self.plan.amounts:
            if not np.isnan(hits := self.linked.hits(replace(amount, narrowed=narrowed))).all():
                yield amount.label, hits


def amounts(track: Track) -> tuple[Amount, ...]:
    """A little, some, and all."""
    if track.signals:
        return (
            Amount("1 episode", 1),
            *[Amount("1 minute", round(MINUTE / track.step))] * (track.step < MINUTE),
            ALL,
        )
    return *[Amount("1 minute", 1)] * (track.step == MINUTE), days(1), days(7), ALL


def splits_for(track: Track, options: Options) -> list[str]:
    """`holdout` is for tables. On them `days` is `halves` again, and runs only in its place."""
    needless = "holdout" if track.signals else "days" if "halves" in options.splits else ""
    return [split for split in options.splits if split != needless]


def plan_runs(track: Track, options: Options) -> Iterator[Plan]:
    for attack in options.attacks:
        if ATTACKS[attack].takes == track.kind:
            for split in splits_for(track, options):
                for known in [(days(1),), (days(7),)] if split == "holdout" else [amounts(track)]:
                    yield Plan(attack, split, track.resolution, known)


def carry_out(plan: Plan, track: Track, options: Options, attributes: pl.DataFrame | None = None) -> Run:
    split, ids = divide(track, plan.split, options, last=plan.amounts[0].length)
    curve = {}
    if track.signals:
        curve = {
            seconds: Amount("", round(seconds / track.step))
            for seconds in CURVE_SECONDS
            if seconds % track.step == 0
        }
    elif track.kind == "days" and ALL in plan.amounts:
        curve = {count: days(count) for count in (FEWER_DAYS if is_large(split) else CURVE_DAYS)}
    known, groups = [*plan.amounts, *curve.values()], None
    if attributes is not None:
        groups = look_alike_groups(attributes, ids)
        known += [replace(amount, narrowed=True) for amount in plan.amounts]
    linked = link(
        ATTACKS[plan.attack].fit,
        split,
        known,
        options.seed,
        groups,
        options.jobs if len(ids) > 2 * FEW_PEOPLE else 1,
    )
    return Run(plan, linked, ids, curve)


def linkage(runs: list[Run]) -> list[Attempt]:
    attempts = [run.attempt(known, hits) for run in runs for known, hits in run.hits()]
    return sorted(attempts, key=lambda attempt: KNOWLEDGE.index(attempt.known))


def everyone(runs: list[Run], seed: int) -> list[Attempt]:
    """Match the targets one by one, and all at once: an attacker with a second release may do either."""
    attempts = []
    for run in runs:
        if ALL in run.plan.amounts:
            matched = match_one_to_one(run.linked.totals, run.linked.targets, seed)
            attempts += [run.attempt("all", run.linked.hits(ALL)), run.attempt(MATCHED, matched)]
    return attempts


def main_run(runs: list[Run]) -> Run | None:
    """The run that speaks for other cohort sizes. Votes cannot: they depend on who else is enrolled."""
    main = (run for run in runs if run.curve and run.plan.attack in ("likelihood", "sensors"))
    return next((run for run in main if run.linked.people > 2), None)


def curves(runs: list[Run]) -> Iterator[Curve]:
    """The rate against how much is known for each attack, and against cohort size for the main one."""
    curved = [run for run in runs if run.curve]
    for run in curved:
        linked, plan = run.linked, run.plan
        usable = {at: amount for at, amount in run.curve.items() if linked.common(amount)}
        points = tuple(
            Point(at=at, **estimate(linked.hits(amount), linked.people)) for at, amount in usable.items()
        )
        yield Curve("days" if plan.resolution == "day" else "seconds", f"{plan.attack}, {plan.split}", points)
    if main := main_run(runs):
        linked = main.linked
        sizes = [int(size) for size in np.unique(np.geomspace(2, linked.people, 14).round())]
        for amount in filter(linked.common, main.plan.amounts):
            hits = {size: among(linked.ranks[amount], linked.people, size) for size in sizes}
            yield Curve("people", amount.label, tuple(Point(at=n, **estimate(hits[n], n)) for n in sizes))


def spread(runs: list[Run]) -> Spread | None:
    """How the strongest attack's hits fall on people, with a week or a minute known if most have one."""
    if not (curved := [run for run in runs if run.curve]):
        return None
    first = curved[0]
    little, some = first.plan.amounts[0], first.plan.amounts[-2]
    amount = some if first.linked.common(some) else little
    alike = [
        run
        for run in curved
        if (run.plan.split, run.plan.resolution) == (first.plan.split, first.plan.resolution)
    ]
    hits = max((run.linked.hits(amount) for run in alike), key=np.nanmean)
    counts = np.histogram(hits[~np.isnan(hits)].clip(0, 1), bins=5, range=(0, 1))[0]
    return Spread(amount.label, first.plan.split, tuple(map(int, counts)))
