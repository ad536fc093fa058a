"""Which columns and sensors give people away: the attack again, on a few of them at a time."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from wearaudit.attacks.base import Attack
from wearaudit.attacks.likelihood import telling_pairs
from wearaudit.attacks.registry import ATTACKS
from wearaudit.data.errors import NotApplicableError
from wearaudit.data.results import Leak
from wearaudit.data.samples import Split, Track
from wearaudit.parallel import step
from wearaudit.risk.estimates import estimate
from wearaudit.risk.linking import link, sample_people
from wearaudit.samples.columns import SENSORS, group_columns
from wearaudit.samples.dividing import divide
from wearaudit.scenarios.ledger import Ledger
from wearaudit.scenarios.linkage import amounts, lead_attack, whole_splits

MAX_PEOPLE = 200
MAX_KNOWN = 8_000  # samples, shared among the targets
MAX_PAIRS = 3


@dataclass(frozen=True)
class Suspect:
    kind: Literal["group", "pair", "column", "sensor"]
    name: str
    columns: tuple[str, ...]


def find_leaks(track: Track, ledger: Ledger) -> list[Leak]:
    options = ledger.options
    track = some_people(track, options.seed)
    attack = ATTACKS[lead_attack(track, options)].fit
    tasks: dict[tuple[str, Suspect], partial[Leak]] = {}
    for name in whole_splits(track, options)[: 2 if track.kind == "episodes" else 1]:
        with (
            step("Choosing columns to try", ledger.progress),
            suppress(NotApplicableError),
        ):  # `other-days` has said so
            split = small_enough(
                divide(track, name, options.seed, sessions=options.sessions)[0], options.seed
            )
            for suspect in suspects(track, split):
                tasks[name, suspect] = partial(measure, attack, track, split, suspect, options.seed)
    return list(ledger.run("Trying columns alone", ["columns"], tasks, lambda key: key[1].name).values())


def some_people(track: Track, seed: int) -> Track:
    """A large table's track cut down before it is split, which would otherwise take longer than the attacks."""
    if track.signals or len(track.ids) <= 10 * MAX_PEOPLE:
        return track
    people = sample_people(np.arange(len(track.ids)), 10 * MAX_PEOPLE, seed)
    return track.of_people(people)


def small_enough(split: Split, seed: int) -> Split:
    """At most `MAX_PEOPLE` of the people, taking first those who can be targets."""
    targets = sample_people(np.flatnonzero(split.known.counts), MAX_PEOPLE, seed)
    others = sample_people(np.flatnonzero(split.known.counts == 0), MAX_PEOPLE - len(targets), seed)
    split = split.of_people(np.union1d(targets, others))
    # Whole runs of 14, from all through each person's samples.
    every = -(-len(split.known) // MAX_KNOWN) if split.known.recording is None else 1
    return replace(split, known=split.known.take(split.known.position // 14 % every == 0))


def suspects(track: Track, split: Split) -> list[Suspect]:
    columns = track.columns
    if track.kind == "episodes":
        return [Suspect("sensor", SENSORS.get(name, name), (name,)) for name in columns]
    pairs = telling_pairs(split.release)[:MAX_PAIRS] if len(columns) > 2 else []
    return [
        *(Suspect("group", name, members) for name, members in group_columns(columns).items()),
        *(Suspect("pair", " with ".join(pair), pair) for pair in pairs),
        *(Suspect("column", name, (name,)) for name in columns),
    ]


def measure(attack: Attack, track: Track, split: Split, suspect: Suspect, seed: int) -> Leak:
    """The rate with a week or a minute known, or less where many people lack that."""
    little, some, _ = amounts(track)
    alone = Split(
        split.name, split.release.of_columns(suspect.columns), split.known.of_columns(suspect.columns)
    )
    linked = link(attack, alone, [little, some], seed)
    amount = some if linked.common(some) else little
    rate = estimate(linked.hits(amount), linked.people)
    return Leak(**vars(suspect), known=amount.label, split=split.name, resolution=track.resolution, **rate)
