"""`attributes`: from other people's labelled data, the attacker guesses an attribute or a sensitive column."""

from dataclasses import replace
from functools import partial

import numpy as np

from wearaudit.attacks.inference import (
    FOLDS,
    GUESSERS,
    best_constant,
    encode_samples,
    held_out_accuracy,
    summarise_people,
)
from wearaudit.data.arrays import Ints
from wearaudit.data.errors import NotApplicableError
from wearaudit.data.results import Attempt, Skipped
from wearaudit.data.samples import Samples, Track
from wearaudit.risk.estimates import estimate, worst
from wearaudit.risk.linking import sample_people
from wearaudit.samples.attributes import classes
from wearaudit.scenarios.case import Case
from wearaudit.scenarios.ledger import Ledger
from wearaudit.scenarios.secrets import Secret, find_secret

MAX_SECRETS = 40  # attributes that are guessed; sensitive columns come first
MAX_PEOPLE = 2_000
MAX_ROWS = 10_000
FEWEST_PEOPLE = 2 * FOLDS


def measure(case: Case, ledger: Ledger) -> None:
    name, released = "attributes", case.released
    attributes = [] if released.attributes is None else released.attributes.columns[1:]
    columns = dict.fromkeys([*case.options.sensitive, *attributes])
    secrets = [secret for column in columns if (secret := find_secret(released, column))]
    if secrets[MAX_SECRETS:]:
        reason = f"only {MAX_SECRETS} are guessed; put the ones that matter in --sensitive"
        ledger.skipped.append(
            Skipped(name, "not measured", reason, f"{len(secrets) - MAX_SECRETS} attributes")
        )
    tasks = {
        (secret.usual.column, whole.track.kind): partial(guess, whole.track, secret, case.options.seed)
        for secret in secrets[:MAX_SECRETS]
        for whole in case.main_pairings
        if whole.track.kind == "days" or secret.halved
    }
    found = ledger.run("Guessing attributes", [name], tasks, lambda key: f"guessing {key[0]}")
    if attempts := [attempt for pair in found.values() for attempt in pair]:
        # Columns have different baselines, so the worst is the one guessed furthest above its own.
        column = max(attempts, key=lambda attempt: attempt.rate - attempt.chance).column
        scenario = worst(
            [attempt for attempt in attempts if attempt.column == column], None, among=len(attempts)
        )
        ledger.scenarios[name] = replace(scenario, attempts=tuple(attempts))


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


def _enough(samples: Samples, people: Ints) -> Samples:
    if len(people) < FEWEST_PEOPLE:
        raise NotApplicableError(f"fewer than {FEWEST_PEOPLE} people have a value")
    return samples.of_people(people)
