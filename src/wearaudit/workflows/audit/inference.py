"""What an attacker learns: `attributes` guessed from wearable data, and sensitive values disclosed by a match."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from wearaudit.attacks.inference import (
    FOLDS,
    GUESSERS,
    best_constant,
    encode_samples,
    held_out_accuracy,
    summarise_people,
)
from wearaudit.data.arrays import Floats, Ints
from wearaudit.data.errors import NotApplicableError
from wearaudit.data.results import Attempt, Disclosure
from wearaudit.data.samples import Samples, Track
from wearaudit.risk.estimates import estimate
from wearaudit.risk.linking import sample_people
from wearaudit.risk.ranks import picks
from wearaudit.samples.attributes import Label, attribute_label, classes

MAX_PEOPLE = 2_000
MAX_ROWS = 10_000
FEWEST_PEOPLE = 2 * FOLDS


@dataclass(frozen=True)
class Secret:
    """A column that the attacker is after: a person's one value, or each day's."""

    usual: Label  # with numbers in thirds
    halved: Label | None = None  # an attribute, with numbers in halves
    daily: Floats | None = None  # by the rows of the study's days
    category: bool = False


def attribute_secret(attributes: pl.DataFrame, column: str) -> Secret:
    return Secret(attribute_label(attributes, column, 3), halved=attribute_label(attributes, column, 2))


def daily_secret(days: Track, column: str) -> Secret:
    """A person's usual value is their commonest category, or the third of the cohort that their mean is in."""
    own = days.samples.of_columns([column])
    j = next(j for j, feature in enumerate(own.features) if not feature.context)
    values, category = own.values[:, j], own.features[j].category
    present = ~np.isnan(values)
    people, first = np.unique(own.person[present], return_index=True)
    series = np.split(values[present], first[1:]) if len(people) else []
    usual = np.array([np.bincount(x.astype(int)).argmax() if category else x.mean() for x in series])
    label = Label(column, [days.ids[p] for p in people], classes(usual, category, 3))
    return Secret(label, daily=values, category=category)


def guess(track: Track, secret: Secret, seed: int) -> list[Attempt]:
    """How well each guesser tells the secret from this track's data, for people held out of its training."""
    samples = track.samples
    if secret.halved:
        labels = secret.halved.of(track.ids)
        people = sample_people(np.flatnonzero(labels >= 0), MAX_PEOPLE, seed)
        samples, truth, person = _enough(samples, people), labels[people], np.arange(len(people))
        points = summarise_people(encode_samples(samples), samples.bounds)
    else:
        assert secret.daily is not None
        labelled = ~np.isnan(secret.daily)
        people = sample_people(np.unique(samples.person[labelled]), MAX_PEOPLE, seed)
        values = secret.daily[np.isin(samples.person, people)]
        samples = _enough(samples, people)
        encoded = encode_samples(samples)
        rows = np.flatnonzero(~np.isnan(values))
        owner = samples.person[rows]
        rows = rows[(np.arange(len(rows)) - np.searchsorted(owner, owner)) % -(-len(rows) // MAX_ROWS) == 0]
        truth, person = classes(values[rows], secret.category, 2), samples.person[rows]
        points = np.hstack([np.nan_to_num(encoded[rows]), summarise_people(encoded, samples.bounds)[person]])
    if truth.min() == truth.max() or not points.shape[1]:
        raise NotApplicableError("it has only one value, or there is nothing to guess it from")
    baseline = best_constant(truth, person)
    return [
        Attempt(
            attack=name,
            known="other people's labelled data",
            column=secret.usual.column,
            resolution=track.resolution,
            **estimate(held_out_accuracy(guesser, points, truth, person, seed), len(people), baseline),
        )
        for name, guesser in GUESSERS.items()
    ]


def disclosure(
    label: Label, scenario: str, known: str, right: Floats, learnt: Floats
) -> Iterator[Disclosure]:
    """`right` is each labelled target's share of right matches, and `learnt` of matches with their value."""
    if (measured := ~np.isnan(learnt)).any():
        shares = np.bincount(label.classes) / len(label.classes)
        rate = estimate(learnt, len(label.ids), float(shares.max()))
        look_alikes = float(np.mean((learnt - right)[measured]))
        yield Disclosure(
            column=label.column, scenario=scenario, known=known, by_look_alikes=look_alikes, **rate
        )


def among_equals(groups: Ints, values: Ints) -> tuple[Floats, Floats]:
    """Picking at random within a person's group: the chance of the right record, and of the right value."""
    sizes = np.bincount(groups)[groups]
    _, cell, alike = np.unique(
        np.column_stack([groups, values]), axis=0, return_inverse=True, return_counts=True
    )
    return 1 / sizes, np.where(values >= 0, alike[cell] / sizes, np.nan)


def among_top(totals: Floats, owners: Ints, values: Ints) -> tuple[Floats, Floats]:
    """The same two chances, picking among each target's top-scored candidates."""
    picked = picks(totals).tocoo()
    right, alike = (
        np.bincount(picked.row, picked.data * same, len(owners))
        for same in (picked.col == owners[picked.row], values[picked.col] == values[owners[picked.row]])
    )
    return right.astype(float), np.where(values[owners] >= 0, alike, np.nan)


def _enough(samples: Samples, people: Ints) -> Samples:
    if len(people) < FEWEST_PEOPLE:
        raise NotApplicableError(f"fewer than {FEWEST_PEOPLE} people have a value")
    return samples.of_people(people)
