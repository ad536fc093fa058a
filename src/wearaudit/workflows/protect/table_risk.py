"""The risk left in protected daily data, to an attacker who holds clean data and knows the recipe.

Every scenario is run unaware and adapted. A hit is worth what `Truth.credit` says, and people with no data in
the release are not targets, so that neither mixing, splitting nor suppressing can win by bookkeeping.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from wearaudit.attacks.centroid import centroid
from wearaudit.attacks.known_days import DayMatcher, draw_trials
from wearaudit.attacks.registry import ATTACKS
from wearaudit.attacks.took_part import KNOWLEDGE
from wearaudit.data.arrays import Floats, Ints
from wearaudit.data.errors import InputError
from wearaudit.data.panel import Panel, Truth
from wearaudit.data.results import Attempt
from wearaudit.protections.base import TableStep, system_random
from wearaudit.protections.values import tidy
from wearaudit.risk.estimates import MATCHED, estimate
from wearaudit.risk.linking import MAX_TARGETS, sample_people, score_people
from wearaudit.risk.ranks import assignments, top_credit
from wearaudit.workflows.protect.subject import Attempts, Steps

DRAWS = 3  # of the protection, over which the final figures for other days are averaged
FITS = {"likelihood": ATTACKS["likelihood"].fit, "centroid": centroid, "knn": ATTACKS["knn"].fit}


def protected(panel: Panel, steps: Steps) -> Panel:
    """The recipe applied with the system's randomness."""
    rng = system_random()

    def take(panel: Panel, step: TableStep) -> Panel:
        if not len((panel := step.apply(panel, rng)).day):
            raise InputError(f"No row is left after this step of the recipe: {step.describe()}")
        return panel

    return tidy(reduce(take, steps, panel))


def attackers(clean: Panel, steps: Steps, *, noisy: bool) -> Iterator[tuple[str, Panel]]:
    """The attacker's data as they are, and treated as far as the attacker can follow the recipe."""
    yield "unaware", tidy(clean)
    repeated = tuple(step for step in steps if step.attacker == "repeats")
    imitated = tuple(step for step in steps if step.attacker != "skips")
    for name, own, differs in (
        ("adapted", repeated, repeated),
        ("adapted with noise", imitated, noisy and imitated != repeated),
    ):
        if differs:
            try:
                yield name, protected(clean, own)
            except InputError:  # nothing of their data is left, which teaches them nothing
                continue


@dataclass(frozen=True)
class _Key:
    scenario: str
    attack: str
    attacker: str
    known: str
    split: str | None = None


class TableRisk:
    """Collects each person's hits over the attempts and draws of one recipe."""

    def __init__(self, clean: Panel, steps: Steps, seed: int, *, thorough: bool) -> None:
        self.clean, self.steps, self.seed, self.thorough = clean, steps, seed, thorough
        self.hits: dict[_Key, list[Floats]] = defaultdict(list)
        self.chance: dict[_Key, tuple[int, float]] = {}

    def attempts(self, release: Panel) -> Attempts:
        """`release` is the whole study protected, as it would be written."""
        truth = release.truth()
        for attacker, known in attackers(self.clean, self.steps, noisy=False):
            known = self._targets(known, truth)
            self._known_days(attacker, known, release, truth)
            self._describing(attacker, known, release, truth)
        position, count = self.clean.position, self.clean.counts[self.clean.record]
        splits: list[tuple[str, Ints, tuple[int, ...]]] = [("halves", count // 2, (1, 7, 0))]
        if self.thorough:
            splits += [("holdout", count - last, (last,)) for last in (1, 7)]
        drawn = any(step.attacker != "repeats" for step in self.steps)
        for name, first_known, lengths in splits:
            if (known_rows := (position >= first_known) & (first_known > 0)).any():
                for _ in range(DRAWS if self.thorough and drawn and name == "halves" else 1):
                    self._other_days(name, self.clean.rows(~known_rows), self.clean.rows(known_rows), lengths)
        found: Attempts = defaultdict(list)
        for key, draws in self.hits.items():
            tried = np.sum(~np.isnan(draws), axis=0)
            if tried.any():
                hits = np.nansum(draws, axis=0) / np.where(tried > 0, tried, np.nan)
                rate = estimate(hits, *self.chance[key], matched=key.known == MATCHED)
                attack = f"{key.attack}, {key.attacker}"
                found[key.scenario].append(
                    Attempt(attack=attack, known=key.known, split=key.split, resolution="day", **rate)
                )
        return dict(found)

    def _targets(self, known: Panel, truth: Truth) -> Panel:
        present = np.flatnonzero(truth.released[known.owner])
        return known.rows(
            np.isin(known.record, sample_people(present, MAX_TARGETS if self.thorough else 300, self.seed))
        )

    def _note(self, key: _Key, known: Panel, hits: Floats, truth: Truth) -> None:
        spread = np.full(self.clean.records, np.nan)
        spread[known.owner] = hits
        self.hits[key].append(spread)
        records = truth.shares.shape[1]
        self.chance[key] = records, float(truth.credit[known.owner].sum() / known.records / records)

    def _other_days(self, split: str, earlier: Panel, later: Panel, lengths: tuple[int, ...]) -> None:
        release = protected(earlier, self.steps)
        truth = release.truth()
        views = [
            (name, known)
            for name, view in attackers(later, self.steps, noisy=True)
            if len((known := self._targets(view, truth)).day)
        ]
        for attack in list(FITS)[: 3 if self.thorough else 2]:
            scorer = FITS[attack](release.samples(), seed=self.seed)
            for attacker, known in views:
                credit = truth.credit[known.owner].toarray()
                hits, totals = np.full((len(lengths), known.records), np.nan), np.empty(credit.shape)
                for t, scores in enumerate(
                    score_people(scorer, known.samples(release.columns), release.records)
                ):
                    sums = np.vstack([np.zeros(release.records), scores.cumsum(axis=0, dtype=float)])
                    totals[t] = sums[-1]
                    for n, length in enumerate(length or len(scores) for length in lengths):
                        if length <= len(scores):
                            hits[n, t] = top_credit(sums[length:] - sums[:-length], credit[t]).mean()
                key = _Key("other-days", attack, attacker, "", split)
                for length, own in zip(lengths, hits, strict=True):
                    self._note(
                        replace(key, known={0: "all", 1: "1 day", 7: "7 days"}[length]), known, own, truth
                    )
                if 0 not in lengths:
                    continue
                matched = np.mean(
                    [
                        np.where(given >= 0, credit[np.arange(len(given)), given], 0)
                        for given in assignments(totals, self.seed)
                    ],
                    axis=0,
                )
                self._note(replace(key, scenario="everyone", known=MATCHED), known, matched, truth)
                if (agreement := _agreement(known, release)) is not None:
                    narrowed = np.where(
                        agreement == agreement.max(axis=1, keepdims=True), totals, totals.min() - 1
                    )
                    key = replace(key, scenario="known-attributes", known="attributes and all")
                    self._note(key, known, top_credit(narrowed, credit), truth)

    def _known_days(self, attacker: str, known: Panel, release: Panel, truth: Truth) -> None:
        matcher, samples = DayMatcher(release.samples()), known.samples(release.columns)
        credit = truth.credit[known.owner].toarray()
        kinds = [(7, True, False), (7, True, True)]
        if self.thorough:
            kinds = [
                (days, run, dated)
                for days in (1, 3, 7)
                for run in {days == 1, True}
                for dated in (False, True)
            ]
        for days, consecutive, dated in kinds:
            draws = max(1, (1_000 if self.thorough else 300) // known.records)
            trials = draw_trials(
                samples, np.arange(known.records), days, draws, consecutive=consecutive, seed=self.seed
            )
            distances = matcher.distances(samples, trials, dated=dated, consecutive=consecutive)
            won = top_credit(-distances, credit[trials.owner], tie=1e-9)
            held = "1 day" if days == 1 else f"{days} {'consecutive' if consecutive else 'scattered'} days"
            key = _Key(
                "known-days", "nearest", attacker, f"{held}, exact, {'with' if dated else 'without'} dates"
            )
            self._note(key, known, np.bincount(trials.owner, won) / np.bincount(trials.owner), truth)

    def _describing(self, attacker: str, known: Panel, release: Panel, truth: Truth) -> None:
        """`took-part` and `known-attributes`: the records nearest to what is known about the target."""
        credit = truth.credit[known.owner].toarray()

        def facts(panel: Panel) -> tuple[Ints, Ints, Floats]:
            first, last = panel.day[panel.bounds[:-1]], panel.day[panel.bounds[1:] - 1]
            return first, last - first, ~np.isnan(panel.means(panel.samples(release.columns).values)) * 1.0

        (start, length, has), (starts, lengths, have) = facts(known), facts(release)
        apart = {
            "start": np.abs(start[:, None] - starts) * (known.dated == release.dated),
            "length": np.abs(length[:, None] - lengths),
            "measures": 7 * (has @ (1 - have).T + (1 - has) @ have.T),
        }
        for knowledge, parts in KNOWLEDGE.items():
            nearest = top_credit(-np.sum([apart[part] for part in parts], axis=0, dtype=float), credit, tie=0)
            self._note(_Key("took-part", "calendar", attacker, knowledge), known, nearest, truth)
        if (agreement := _agreement(known, release)) is not None:
            self._note(
                _Key("known-attributes", "attributes", attacker, "attributes"),
                known,
                top_credit(agreement, credit),
                truth,
            )


def _agreement(known: Panel, release: Panel) -> Floats | None:
    """In how many attributes each target agrees with each record; None if none can be compared."""
    shared = [
        (known.attributes.index(column), j)
        for j, column in enumerate(release.attributes)
        if column in known.attributes
    ]
    ours, theirs = np.nan_to_num(known.traits, nan=np.inf), np.nan_to_num(release.traits, nan=np.inf)
    return reduce(np.add, (1.0 * (ours[:, [i]] == theirs[:, j]) for i, j in shared)) if shared else None
