"""What an attacker who is after `membership` holds, and how they score people against one release."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import polars as pl

from wearaudit.attacks.known_days import draw_trials
from wearaudit.attacks.membership import MEMBERSHIP_ATTACKS
from wearaudit.attacks.membership.guesses import GUESSES
from wearaudit.attacks.membership.profiles import Inquiry, Profiles, point_encoder
from wearaudit.data.arrays import Bools, Floats, Ints
from wearaudit.data.errors import NotApplicableError
from wearaudit.data.samples import Feature, Sampled, Samples, Track
from wearaudit.scenarios.case import series_features
from wearaudit.scenarios.options import Options
from wearaudit.scenarios.pairing import Attacker, Pairing, attribute_facts, shared_attributes
from wearaudit.scenarios.sampler import matching
from wearaudit.scenarios.secrets import usual_values

WEEKS = 4  # of each person, which take turns as the 7 days that are known
ALL, WEEK, OTHER_TIME = "all", "7 days", "another time"

Scores = tuple[Ints, Bools, Floats]  # who was scored, whether they were inside, and their score


@dataclass(frozen=True)
class Key:
    """What some scores are of. With a `column`, they say whether a guess at it was right."""

    attack: str
    attacker: Attacker
    known: str
    split: str
    resolution: str
    column: str | None = None


@dataclass(frozen=True)
class Knowledge:
    """One attacker's data. Each kind of `targets` has its people's numbers in the `population`, and turns."""

    attacker: Attacker
    split: str
    features: tuple[Feature, ...]
    encode: Callable[[Floats], Floats]
    attributes: pl.DataFrame | None
    ids: list[str]
    population: Profiles
    targets: dict[str, tuple[Ints, list[Profiles]]]
    secrets: dict[str, pl.DataFrame]

    def score(self, track: Track, released: Sampled, outsiders: list[str], number: int) -> dict[Key, Scores]:
        """Everyone against the release's `track`, in round `number`."""
        samples = track.samples.with_features(self.features)
        facts = attribute_facts(released.attributes, track.ids, self.attributes)
        release = Profiles.of(samples, track.step, self.encode, facts)
        inside = ~np.isin(self.ids, outsiders)
        others = np.flatnonzero(~inside)
        if len(others) < 2:
            return {}
        unseen = np.random.default_rng(number).integers(len(others), size=len(self.ids))
        unseen[others] = np.arange(len(others))
        scored = {}
        for known, (people, turns) in self.targets.items():
            inquiry = Inquiry(release, turns[number % len(turns)], self.population, others, unseen[people])
            for name, attack in MEMBERSHIP_ATTACKS.items():
                with suppress(NotApplicableError):
                    key = Key(name, self.attacker, known, self.split, track.resolution)
                    scored[key] = people, inside[people], attack(inquiry)
            for name, column, right in self._guesses(inquiry, people, inside[people], track, released):
                key = Key(name, self.attacker, known, self.split, track.resolution, column)
                tried = ~np.isnan(right)
                scored[key] = people[tried], inside[people][tried], right[tried]
        return scored

    def _guesses(
        self, inquiry: Inquiry, people: Ints, inside: Bools, track: Track, released: Sampled
    ) -> Iterator[tuple[str, str, Floats]]:
        for column, truth in self.secrets.items():
            values = usual_values(released, column)
            if values is None or values.schema != truth.schema:
                continue
            classes = _classes(values, track.ids, truth)
            wanted = _classes(truth, self.ids, truth)[people]
            if np.sum(classes >= 0) > 1:
                for name, guess in GUESSES.items():
                    yield name, column, _right_at_equal_odds(guess(inquiry, classes), wanted, inside)


def known_to(
    views: dict[Attacker, Sampled],
    later: dict[Attacker, Sampled] | None,
    whole: Pairing,
    truth: Sampled,
    people: list[str],
    options: Options,
    split: str,
) -> list[Knowledge]:
    """What each attacker holds of these `people`: the data behind the release or, if given, their `later` data."""
    features = series_features(whole.track.samples)
    secrets = {
        name: values for name in options.sensitive if (values := usual_values(truth, name)) is not None
    }
    knowledge = []
    for attacker, view in views.items():
        if not (track := matching(view.tracks, whole.track)):
            continue
        track = track.of_ids(people)
        samples = track.samples.with_features(features)
        encode = point_encoder(samples)
        attributes = shared_attributes(view.attributes, whole.release.attributes)
        facts = attribute_facts(attributes, track.ids, attributes)
        population = Profiles.of(samples, track.step, encode, facts)
        everyone = np.arange(samples.people)
        targets: dict[str, tuple[Ints, list[Profiles]]] = {}
        if later is None:
            if track.kind == "days" and samples.counts.max() > 7:
                weeks = [_week(samples, options.seed + n) for n in range(WEEKS)]
                targets[WEEK] = everyone, [Profiles.of(week, track.step, encode, facts) for week in weeks]
            targets[ALL] = everyone, [population]
        elif attacker in later and (other := matching(later[attacker].tracks, track)):
            other = other.of_ids(track.ids)
            numbers = np.flatnonzero(np.isin(track.ids, other.ids))
            held = Profiles.of(other.samples.with_features(features), track.step, encode, facts[numbers])
            targets[OTHER_TIME] = numbers, [held]
        knowledge.append(
            Knowledge(attacker, split, features, encode, attributes, track.ids, population, targets, secrets)
        )
    return knowledge


def _right_at_equal_odds(guessed: Ints, wanted: Ints, inside: Bools) -> Floats:
    """Whether each guess is right, moved so that luck is the same for participants and outsiders; NaN if unknown.

    Leaving some people out makes their values rarer in the release, so even a blind guess would miss them more.
    """
    luck = np.full(len(wanted), np.nan)
    for side in inside, ~inside:
        known = np.flatnonzero(side & (wanted >= 0))
        if len(known) > 1:
            alike = guessed[known] == wanted[known, None]
            luck[known] = (alike.sum(axis=1) - alike.diagonal()) / (len(known) - 1)  # with another's guess
    if np.isnan(luck).all():
        return luck
    return (guessed == wanted) - luck + np.nanmean(luck)


def _week(samples: Samples, seed: int) -> Samples:
    return samples.take(
        draw_trials(samples, np.arange(samples.people), 7, 1, consecutive=True, seed=seed).rows
    )


def _classes(values: pl.DataFrame, ids: list[str], truth: pl.DataFrame) -> Ints:
    """These people's categories, or their halves of the real people's numbers; -1 where unknown."""
    column = truth.columns[1]
    rows = pl.DataFrame({"person": ids}).join(values, on="person", how="left", maintain_order="left")[column]
    if rows.dtype == pl.String:
        classes = rows.cast(pl.Enum(truth[column].unique().sort()), strict=False).to_physical()
    else:
        real = truth[column].to_numpy()
        # Where most have the highest value, none would be above the median.
        classes = rows > np.median(real) if np.median(real) < real.max() else rows >= real.max()
    return classes.cast(pl.Int64).fill_null(-1).to_numpy()
