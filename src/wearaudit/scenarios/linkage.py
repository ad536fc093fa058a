"""The attacks with data from another time, which `other-days`, `everyone` and `known-attributes` share."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from wearaudit.attacks.base import Attack
from wearaudit.attacks.descriptions import LookAlikes
from wearaudit.attacks.registry import default_attacks
from wearaudit.data.arrays import Floats, Ints
from wearaudit.data.results import Attempt, Skipped
from wearaudit.data.samples import Split, Track
from wearaudit.data.study import MINUTE
from wearaudit.parallel import Progress, Workers
from wearaudit.risk.estimates import MATCHED
from wearaudit.risk.linking import ALL, FEW_PEOPLE, Amount, Linked, days, is_large, rank_targets
from wearaudit.scenarios.case import Case
from wearaudit.scenarios.ledger import Ledger
from wearaudit.scenarios.options import DEFAULT_SPLITS, Options
from wearaudit.scenarios.pairing import Attacker, Owners, Pairing

CURVE_DAYS = (1, 2, 3, 5, 7, 10, 14, 21, 28)
FEWER_DAYS = (1, 3, 7, 28)
CURVE_SECONDS = (10, 20, 30, 60, 120, 300, 600, 1_200)
KNOWLEDGE = ("1 episode", "1 minute", "1 day", "7 days", "all")  # from the least
NOT_SPLIT = "nobody has enough data to be split as the chosen attacks and splits need"


@dataclass(frozen=True)
class Fit:
    """One fit of one attack on a track of this `step`, and the amounts of knowledge that it is reported for."""

    attack: str
    split: str
    resolution: str
    step: float
    amounts: tuple[Amount, ...]

    @property
    def last(self) -> int:
        """The days that are held out."""
        return self.amounts[0].length if self.split == "holdout" else 0

    def describe(self) -> str:
        known = f" with {self.amounts[0].label} known" if self.split == "holdout" else ""
        return f"the {self.attack} attack on {self.split}{known}"


@dataclass(frozen=True)
class Run:
    """What one attacker achieved with one fit. `alike` are the records that fit each target's attributes."""

    fit: Fit
    attacker: Attacker
    linked: Linked
    records: list[str]
    owners: Owners
    alike: LookAlikes | None
    curve: dict[int, Amount]  # by the days or seconds that they last

    def attempt(self, known: str, hits: Floats) -> Attempt:
        """From each target's `hits`."""
        fit = self.fit
        return Attempt(
            attack=fit.attack,
            attacker=self.attacker,
            split=fit.split,
            known=known,
            resolution=fit.resolution,
            eligible=min(self.linked.eligible(hits), len(self.owners.people)),
            **self.owners.estimate(self.owners.hits(self.linked.targets, hits), matched=known == MATCHED),
        )

    def hits(self, *, narrowed: bool = False) -> Iterator[tuple[str, Floats]]:
        """Each target's hits, for each amount of knowledge that at least one of them allows."""
        targets = self.linked.targets
        for amount in self.fit.amounts:
            hits = self.linked.hits(replace(amount, narrowed=narrowed))
            if narrowed and self.alike:
                hits = hits * self.alike.in_group()[np.searchsorted(self.alike.record, targets)]
            if not np.isnan(hits).all():
                yield amount.label, hits


def amounts(track: Track) -> tuple[Amount, ...]:
    """A little, some, and all."""
    if track.signals:
        some = [Amount("1 minute", round(MINUTE / track.step))] if track.step < MINUTE else []
        return Amount("1 episode", 1), *some, ALL
    least = [Amount("1 minute", 1)] if track.step == MINUTE else []
    return *least, days(1), days(7), ALL


def splits_for(track: Track, options: Options) -> list[str]:
    """`holdout` is for tables. On them `days` is `halves` again, and runs only in its place."""
    needless = ""
    if track.signals:
        needless = "holdout"
    elif "halves" in options.splits:
        needless = "days"
    return [split for split in options.splits if split != needless]


def whole_splits(track: Track, options: Options) -> list[str]:
    """The splits that leave the attacker more than a few days."""
    return [split for split in splits_for(track, options) if split != "holdout"] or ["halves"]


def lead_attack(track: Track, options: Options) -> str:
    """The first chosen attack that takes any of the track's columns."""
    general = ("sensors", "linear") if track.kind == "episodes" else ("likelihood", "knn")
    return next((name for name in general if name in options.attacks), general[0])


def linked_runs(case: Case, ledger: Ledger) -> list[Run]:
    """Every chosen attack on every split, made when a scenario first asks."""
    if ledger.runs is not None:
        return ledger.runs
    options = case.options
    wanted: list[str] = [name for name in ("other-days", "everyone") if name in options.scenarios]
    if "known-attributes" in options.scenarios and any(whole.by_attributes for whole in case.pairings):
        wanted.append("known-attributes")
    fits: dict[Fit, Pairing] = {}
    for whole in case.pairings:
        ledger.skipped += _not_chosen(whole.track, options, wanted[0])
        fits |= {
            fit: whole
            for fit in _fits(whole.track, options)
            if fit.attack != "pulse" or "ppg" in whole.track.columns
        }
    # A large study's splits would not all fit in memory, so its fits take turns and share out their own work.
    large = any(len(whole.track.ids) > 2 * FEW_PEOPLE for whole in case.pairings)
    batches = [{fit: whole} for fit, whole in fits.items()] if large else [fits]
    ledger.runs = [run for batch in batches for run in _run_batch(case, ledger, batch, wanted, in_turn=large)]
    return ledger.runs


def _fits(track: Track, options: Options) -> Iterator[Fit]:
    for attack in options.attacks:
        if options.available[attack].takes == track.kind:
            for split in splits_for(track, options):
                for known in [(days(1),), (days(7),)] if split == "holdout" else [amounts(track)]:
                    yield Fit(attack, split, track.resolution, track.step, known)


def _not_chosen(track: Track, options: Options, scenario: str) -> Iterator[Skipped]:
    defaults = replace(options, attacks=default_attacks(options.outside_attacks), splits=DEFAULT_SPLITS)
    for fit in _fits(track, defaults):
        if fit.attack not in options.attacks:
            yield Skipped(scenario, "not chosen", "left out by --attack", f"the {fit.attack} attack")
        elif fit.split not in options.splits:
            yield Skipped(scenario, "not chosen", "left out by --split", f"the {fit.split} split")


def _run_batch(
    case: Case, ledger: Ledger, fits: dict[Fit, Pairing], wanted: list[str], *, in_turn: bool
) -> Iterator[Run]:
    options = case.options
    rehearsals: dict[tuple[int, str, int], Pairing] = {}
    tasks, pairings, curves = {}, {}, {}
    for fit, whole in fits.items():
        with ledger.trying(wanted, fit.describe()):
            key = id(whole), fit.split, fit.last
            pairing = rehearsals[key] = rehearsals.get(key) or case.rehearsal(whole, fit.split, fit.last)
            splits = {attacker: pairing.split(attacker) for attacker in pairing.known}
            splits = {attacker: split for attacker, split in splits.items() if len(split.known)}
            if splits:
                curves[fit] = {} if case.release else _curve(fit, pairing.track, splits[None])
                groups: dict[Attacker, Ints] = {
                    attacker: alike.group for attacker, alike in pairing.by_attributes.items()
                }
                jobs, progress = (options.jobs, ledger.progress) if in_turn else (1, None)
                attack = options.available[fit.attack].fit
                tasks[fit] = partial(
                    _link,
                    attack,
                    fit,
                    splits,
                    groups,
                    tuple(curves[fit].values()),
                    options.seed,
                    jobs,
                    progress,
                )
                pairings[fit] = pairing
    for fit, linked in ledger.run("Linking other days", wanted, tasks, Fit.describe, in_turn=in_turn).items():
        pairing = pairings[fit]
        for attacker, found in linked.items():
            alike = pairing.by_attributes.get(attacker)
            yield Run(fit, attacker, found, pairing.track.ids, pairing.owners, alike, curves[fit])


def _curve(fit: Fit, track: Track, split: Split) -> dict[int, Amount]:
    if track.signals:
        lengths = [seconds for seconds in CURVE_SECONDS if seconds % track.step == 0]
        return {seconds: Amount("", round(seconds / track.step)) for seconds in lengths}
    if track.kind == "days" and ALL in fit.amounts:
        return {count: days(count) for count in (FEWER_DAYS if is_large(split) else CURVE_DAYS)}
    return {}


def _link(
    attack: Attack,
    fit: Fit,
    splits: dict[Attacker, Split],
    groups: dict[Attacker, Ints],
    curve: tuple[Amount, ...],
    seed: int,
    jobs: Workers,
    progress: Progress | None,
) -> dict[Attacker, Linked]:
    scorer = attack(next(iter(splits.values())).release, seed=seed)
    linked, label = {}, f"Scoring {fit.describe()}"
    for attacker, split in splits.items():
        known = [*fit.amounts, *curve]
        if attacker in groups:
            known += [replace(amount, narrowed=True) for amount in fit.amounts]
        linked[attacker] = rank_targets(
            scorer, split, known, seed, groups.get(attacker), jobs, label, progress
        )
    return linked
