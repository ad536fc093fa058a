"""The scenarios about attributes and sensitive columns: `known-attributes`, `attributes`, and what is disclosed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from wearaudit.attacks.took_part import look_alikes
from wearaudit.data.arrays import Floats
from wearaudit.data.errors import InputError
from wearaudit.data.results import Attempt, Attributes, Disclosure, Skipped
from wearaudit.data.samples import Track
from wearaudit.risk.estimates import estimate, worst
from wearaudit.risk.linking import ALL
from wearaudit.samples.attributes import look_alike_groups
from wearaudit.workflows.audit import inference, singling_out
from wearaudit.workflows.audit.inference import Secret
from wearaudit.workflows.audit.ledger import Ledger
from wearaudit.workflows.audit.other_days import KNOWLEDGE, Run

MAX_SECRETS = 40  # attributes that are guessed; sensitive columns come first


@dataclass(frozen=True)
class Sides:
    """The study, divided into what an attacker may know and what they are after."""

    tracks: list[Track]
    attributes: pl.DataFrame | None
    sensitive: list[Secret]
    others: list[Secret]  # the attributes that are not sensitive


def take_sides(tracks: list[Track], attributes: pl.DataFrame | None, sensitive: list[str]) -> Sides:
    named = attributes.columns[1:] if attributes is not None else []
    daily = tracks[0].columns if tracks[0].kind == "days" else []
    secrets = []
    for column in sensitive:
        if attributes is not None and column in named:
            secrets.append(inference.attribute_secret(attributes, column))
        elif any(f.name == column for f in tracks[0].samples.features) and column in daily:
            secrets.append(inference.daily_secret(tracks[0], column))
        else:
            raise InputError(
                f"--sensitive takes attributes and columns with a value for each day; {column!r} is neither."
            )
    known = [name for name in named if name not in sensitive]
    others = (
        [inference.attribute_secret(attributes, name) for name in known] if attributes is not None else []
    )
    if sensitive:
        kept = (replace(t, samples=t.samples.of_columns(set(t.columns) - set(sensitive))) for t in tracks)
        tracks = [track for track in kept if track.columns or track.kind == "days"]
        if not any(track.columns for track in tracks):
            raise InputError("--sensitive names every column, which leaves the attacker nothing to know.")
    quasi = attributes.select("person", *known) if attributes is not None and known else None
    return Sides(tracks, quasi, secrets, others)


def known_attributes(ledger: Ledger, sides: Sides, ids: list[str], runs: list[Run]) -> Attributes | None:
    """An attacker who knows the target's attributes: alone, and to narrow down the attacks on other days."""
    if sides.attributes is None:
        return None
    name, groups = "known-attributes", look_alike_groups(sides.attributes, ids)
    sizes = np.bincount(groups)[groups]
    if name in ledger.options.scenarios:
        ledger.expose(name, ids, 1 / sizes)
        narrowed = [run.attempt(known, hits) for run in runs for known, hits in run.hits(narrowed=True)]
        alone = Attempt(attack="attributes", known="attributes", **estimate(1 / sizes, len(ids)))
        narrowed.sort(key=lambda attempt: KNOWLEDGE.index(attempt.known))
        ledger.conclude(name, [alone, *(replace(a, known=f"attributes and {a.known}") for a in narrowed)], "")
    return Attributes(tuple(sides.attributes.columns[1:]), int(np.sum(sizes == 1)), int(np.sum(sizes < 5)))


def guess_attributes(ledger: Ledger, sides: Sides) -> None:
    name, secrets = "attributes", [*sides.sensitive, *sides.others]
    if name not in ledger.options.scenarios or not secrets:
        return
    if secrets[MAX_SECRETS:]:
        reason = f"only {MAX_SECRETS} are guessed; put the ones that matter in --sensitive"
        ledger.skipped.append(
            Skipped(name, "not measured", reason, f"{len(secrets) - MAX_SECRETS} attributes")
        )
    tasks = {
        (secret.usual.column, track.kind): partial(inference.guess, track, secret, ledger.options.seed)
        for secret in secrets[:MAX_SECRETS]
        for track in sides.tracks
        if track.kind == "days" or (track.kind == "episodes" and secret.halved)
    }
    found = ledger.run("Guessing attributes", [name], tasks, lambda key: f"guessing {key[0]}")
    if attempts := [attempt for pair in found for attempt in pair]:
        # Columns have different baselines, so the worst is the one guessed furthest above its own.
        column = max(attempts, key=lambda attempt: attempt.rate - attempt.chance).column
        scenario = worst(
            [attempt for attempt in attempts if attempt.column == column], None, among=len(attempts)
        )
        ledger.scenarios[name] = replace(scenario, attempts=tuple(attempts))


def disclosures(ledger: Ledger, sides: Sides, runs: list[Run]) -> Iterator[Disclosure]:
    """For each sensitive column and scenario, the attack whose match most often has the target's value."""
    for secret in sides.sensitive:
        found: dict[str, Disclosure] = {}
        for scenario, known, chances in _matches(ledger, sides, runs, secret):
            for row in inference.disclosure(secret.usual, scenario, known, *chances):
                found[scenario] = max(found.get(scenario, row), row, key=lambda row: row.rate)
        yield from found.values()


def _matches(
    ledger: Ledger, sides: Sides, runs: list[Run], secret: Secret
) -> Iterator[tuple[str, str, tuple[Floats, Floats]]]:
    label, ran = secret.usual, ledger.scenarios
    for run in runs:
        if "other-days" in ran and ALL in run.plan.amounts:
            yield (
                "other-days",
                "all",
                inference.among_top(run.linked.totals, run.linked.targets, label.of(run.ids)),
            )
    for track in sides.tracks:
        values = label.of(track.ids)
        if "known-days" in ran and track.kind == "days":
            yield (
                "known-days",
                singling_out.MOST,
                singling_out.learn(track.samples, values, ledger.options.seed),
            )
        if "took-part" in ran and track.kind in ("days", "episodes"):
            for known, groups in look_alikes(track.samples).items():
                yield "took-part", known, inference.among_equals(groups, values)
        if "known-attributes" in ran and sides.attributes is not None and track.kind in ("days", "episodes"):
            groups = look_alike_groups(sides.attributes, track.ids)
            yield "known-attributes", "attributes", inference.among_equals(groups, values)
