"""An audit: every scenario that applies, and the verdict."""

import platform
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib.metadata import version

import polars as pl

from wearaudit.attacks.registry import ATTACKS, DEFAULT_ATTACKS
from wearaudit.data.errors import NotApplicableError
from wearaudit.data.results import Attempt, Context, Leak, Results, Sessions, Skipped
from wearaudit.data.samples import Track
from wearaudit.parallel import Progress
from wearaudit.risk.estimates import estimate, overall, worst
from wearaudit.risk.linking import FEW_PEOPLE
from wearaudit.workflows.audit import attributes, leaks, maybe_absent, other_days, singling_out
from wearaudit.workflows.audit.context import in_context
from wearaudit.workflows.audit.ledger import Ledger
from wearaudit.workflows.audit.population import population_risk
from wearaudit.workflows.audit.sampled import Sampled
from wearaudit.workflows.options import DEFAULT_SPLITS, Options
from wearaudit.workflows.tracks import divide, sessions_compared

LIBRARIES = ("wearaudit", "numpy", "scipy", "polars", "numba", "scikit-learn")
ANY_PIECE = "it is for tables, and whoever holds a piece of the very recording can find that recording"


def run_audit(
    sampled: Sampled, options: Options, context: Context | None = None, progress: Progress | None = None
) -> tuple[Results, pl.DataFrame]:
    """The results, which may be shared, and each person's risk, which may not."""
    sides, ids = sampled.sides, sampled.ids
    whole = [track for track in sides.tracks if track.kind in ("days", "episodes") and len(track.ids) > 1]

    ledger = Ledger(ids, options, progress, attributes=bool(sides.sensitive or sides.others))
    runs = _link(ledger, sides)
    _single_out(ledger, whole)
    known_attributes = attributes.known_attributes(ledger, sides, ids, runs)
    if "maybe-absent" in options.scenarios:
        _maybe_absent(ledger, whole)
    attributes.guess_attributes(ledger, sides)
    linked = runs if "other-days" in ledger.scenarios else []
    found = [leak for track in whole if linked for leak in _leaks(ledger, track)]

    # No measurement can show safety while part of the data went unread, or names somebody.
    complete = ledger.complete() and not sampled.identifiers and not any(r.lost for r in sampled.remarks)
    results = Results(
        data=sampled.data,
        verdict=overall(ledger.scenarios.values(), options.max_risk, len(ids), complete=complete),
        scenarios=ledger.scenarios,
        skipped=tuple(dict.fromkeys(ledger.skipped)),
        linkage=ledger.scenarios["other-days"].attempts if linked else (),
        leaks=tuple(sorted(found, key=lambda leak: -leak.rate)),
        curves=tuple(other_days.curves(linked)),
        spread=other_days.spread(linked),
        sessions=_sessions(sides.tracks, runs, options),
        identifiers=sampled.identifiers,
        attributes=known_attributes,
        disclosures=tuple(attributes.disclosures(ledger, sides, runs)),
        population=population_risk(linked, options.population, options.seed) if options.population else None,
        context=context and in_context(context, ledger.scenarios),
        notes=sampled.remarks,
        settings=sampled.settings,
        versions=versions(),
    )
    return results, ledger.per_person()


def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}


def _link(ledger: Ledger, sides: attributes.Sides) -> list[other_days.Run]:
    options = ledger.options
    wanted: list[str] = [name for name in ("other-days", "everyone") if name in options.scenarios]
    if sides.attributes is not None and "known-attributes" in options.scenarios:
        wanted.append("known-attributes")
    if not wanted:
        return []
    tasks = {}
    for track in sides.tracks:
        usual = replace(options, attacks=DEFAULT_ATTACKS, splits=DEFAULT_SPLITS)
        for plan in other_days.plan_runs(track, usual):
            if plan.attack not in options.attacks:
                ledger.skipped.append(
                    Skipped(wanted[0], "not chosen", "left out by --attack", f"the {plan.attack} attack")
                )
            elif plan.split not in options.splits:
                ledger.skipped.append(
                    Skipped(wanted[0], "not chosen", "left out by --split", f"the {plan.split} split")
                )
        for plan in other_days.plan_runs(track, options):
            if plan.attack != "pulse" or "ppg" in track.columns:
                tasks[plan] = partial(other_days.carry_out, plan, track, options, sides.attributes)
    runs = ledger.run(
        "Linking other days",
        wanted,
        tasks,
        _describe_plan,
        in_turn=any(len(track.ids) > 2 * FEW_PEOPLE for track in sides.tracks),
    )
    otherwise = "nobody has enough data to be split as the chosen attacks and splits need"
    if "other-days" in wanted:
        ledger.conclude("other-days", other_days.linkage(runs), otherwise)
        for run in runs:
            for known, hits in run.hits():
                ledger.expose(f"other-days: {known}", [run.ids[p] for p in run.linked.targets], hits)
    if "everyone" in wanted:
        ledger.conclude("everyone", other_days.everyone(runs, options.seed), otherwise)
    return runs


def _single_out(ledger: Ledger, tracks: list[Track]) -> None:
    known_days = partial(singling_out.known_days, seed=ledger.options.seed, jobs=ledger.options.jobs)
    for name, attack, method, suited in (
        ("known-days", "nearest", known_days, [track for track in tracks if track.kind == "days"]),
        ("took-part", "calendar", singling_out.took_part, tracks),
    ):
        if name not in ledger.options.scenarios:
            continue
        attempts = []
        for track in suited:
            for found in ledger.run(
                f"Trying {name}", [name], {name: partial(method, track.samples)}, in_turn=True
            ):
                for known, hits in found.items():
                    rate = estimate(hits, len(track.ids))
                    attempts.append(Attempt(attack=attack, known=known, resolution=track.resolution, **rate))
                    ledger.expose(name, track.ids, hits)
        ledger.conclude(name, attempts, ANY_PIECE)
        if attempts and len(suited) < len(tracks):
            ledger.skipped.append(Skipped(name, "not applicable", ANY_PIECE, "known-days on the recordings"))


def _maybe_absent(ledger: Ledger, tracks: list[Track]) -> None:
    name, options = "maybe-absent", ledger.options
    measured = []
    for track in tracks:
        try:
            split, cohorts = maybe_absent.folds(
                divide(track, _whole_splits(track, options)[0], options)[0], options.seed
            )
        except NotApplicableError as error:
            ledger.skipped.append(Skipped(name, "not applicable", str(error)))
            continue
        # Ten more fits of `sensors` would take most of an audit's time.
        attack = "linear" if track.kind == "episodes" else _lead(track, options)
        guess = partial(maybe_absent.guess, ATTACKS[attack].fit, split)
        right = ledger.run(
            f"Trying {name}", [name], {n: partial(guess, c, options.seed) for n, c in enumerate(cohorts)}
        )
        if len(right) == len(cohorts):
            measured.append(
                [
                    Attempt(attack=attack, split=split.name, known=known, resolution=track.resolution, **rate)
                    for known, rate in maybe_absent.successes(cohorts, right).items()
                ]
            )
    if measured:
        scenario = worst([attempts[0] for attempts in measured], None)
        ledger.scenarios[name] = replace(
            scenario, attempts=tuple(a for attempts in measured for a in attempts)
        )


def _leaks(ledger: Ledger, track: Track) -> list[Leak]:
    options = ledger.options
    track = leaks.some_people(track, options.seed)
    tasks: dict[tuple[str, leaks.Suspect], partial[Leak]] = {}
    for name in _whole_splits(track, options)[: 2 if track.kind == "episodes" else 1]:
        with suppress(NotApplicableError):  # `other-days` has said so
            split = leaks.small_enough(divide(track, name, options)[0], options.seed)
            measure = partial(leaks.measure, ATTACKS[_lead(track, options)].fit, track, split)
            tasks |= {(name, s): partial(measure, s, options.seed) for s in leaks.suspects(track, split)}
    return ledger.run("Trying columns alone", ["columns"], tasks, lambda key: key[1].name)


def _whole_splits(track: Track, options: Options) -> list[str]:
    return [split for split in other_days.splits_for(track, options) if split != "holdout"] or ["halves"]


def _lead(track: Track, options: Options) -> str:
    """The attack that explains the leaks: the first chosen one that takes any of the track's columns."""
    general = ("sensors", "linear") if track.kind == "episodes" else ("likelihood", "knn")
    return next((name for name in general if name in options.attacks), general[0])


def _sessions(tracks: list[Track], runs: list[other_days.Run], options: Options) -> Sessions | None:
    compared = {run.plan.resolution for run in runs if run.plan.split == "days"}
    track = next((track for track in tracks if track.signals and track.resolution in compared), None)
    return sessions_compared(track, divide(track, "days", options)[0]) if track else None


def _describe_plan(plan: other_days.Plan) -> str:
    known = f" with {plan.amounts[0].label} known" if plan.split == "holdout" else ""
    return f"the {plan.attack} attack on {plan.split}{known}"
