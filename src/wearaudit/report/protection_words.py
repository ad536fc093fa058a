"""What `protect` did or `verify` found, in plain words: for the terminal, the report and the release's note."""

import re

from wearaudit.data.protection import Judgement, ProtectionResults, Trial
from wearaudit.data.results import Scenario
from wearaudit.report.audit_words import sampled_targets
from wearaudit.report.words import count, identifiers_in_words, left_undone, percent, too_small

MEMBERSHIP_KNOWN = {
    "all": "all of their data",
    "7 days": "7 of their days",
    "another time": "data from another time",
}


def kind_of_records(results: Judgement) -> str:
    if isinstance(results, ProtectionResults) and results.personal:
        recipient = (results.context and results.context.recipient) or "their named recipient"
        return f"These are personal data, for {recipient} alone: real records under pseudonyms, not to be published."
    if results.records_are != "synthetic":
        mixed = ", mixed with each other's" if results.records_are == "blended" else ""
        return f"These records hold real people's data{mixed}."
    if isinstance(results, ProtectionResults):
        return "Synthetic release: its records are made up, and belong to no one."
    return "Taken to be a synthetic release, since no key says whose its records are. If they are people's, give --key."


def headline(results: Judgement) -> str:
    if isinstance(results, ProtectionResults):
        return _protection_headline(results)
    limit = percent(results.verdict.max_risk)
    if _copied(results):
        return f"The release copies {count(_copied(results), 'real person', 'real people')}."
    if results.verdict.outcome == "exceeds":
        return f"The release gives people away more often than the limit of {limit}."
    if results.verdict.outcome == "below":
        return (
            f"No attack that was run succeeds more often than the limit of {limit}. "
            "That does not make the release anonymous: a stronger attack may exist."
        )
    return f"What was given cannot show that the risk is below the limit of {limit}."


def _protection_headline(results: ProtectionResults) -> str:
    risk, limit = percent(results.chosen.risk), percent(results.verdict.max_risk)
    fault = f"its worst measured rate, {risk}, is above the limit of {limit}"
    if _copied(results):
        fault = f"it copies {count(_copied(results), 'real person', 'real people')}"
    elif results.chosen.risk <= results.verdict.max_risk:
        fault = "membership could not be measured"
    if results.accepted_risk:
        return f"The release was written although {fault}."
    if results.released and not results.within_limit:
        return f"The release was written for controlled access, although {fault}. Its safety rests on the agreement."
    if results.released:
        unproven = "" if results.verdict.outcome == "below" else " That does not rule out a higher true rate."
        return f"The release's worst measured rate is {risk}, within the limit of {limit}.{unproven}"
    if not results.scenarios:
        return "This was a dry run, and nothing was written."
    if results.within_limit:
        return (
            f"The release that meets the limit keeps only {percent(results.chosen.findings_kept or 0)} of the "
            "study's clear findings, and would mislead, so it was not written. Ask for fewer columns with --keep or "
            "--columns, or share real records under an agreement with --records real."
        )
    if results.personal:
        return (
            f"These real records were not written, since {fault}. If an agreement protects them, say so in a "
            '--context file with access = "controlled".'
        )
    return f"No recipe that was tried is safe to publish. The best one was not written, since {fault}."


def frontier_headings(results: ProtectionResults) -> tuple[str, ...]:
    mean = ["Mean risk"] if results.personal else []
    asked = ["Asked for"] if any(a.requested for t in results.frontier for a in t.analyses) else []
    return ("Risk", *mean, "Loss", *asked)


def frontier_figures(results: ProtectionResults, trial: Trial) -> list[str]:
    requested = [analysis.sound for analysis in trial.analyses if analysis.requested]
    asked_for = "sound" if all(requested) else "not sound"
    figures = {
        "Risk": percent(trial.risk),
        "Mean risk": "" if trial.mean_risk is None else percent(trial.mean_risk),
        "Loss": percent(trial.loss),
        "Asked for": asked_for if requested else "",
    }
    return [figures[heading] for heading in frontier_headings(results)]


def on_the_frontier(results: ProtectionResults) -> str:
    pick = "To take another row, run again with the same options and --pick with its number."
    if not results.personal:
        return pick
    return (
        "The search leaves membership aside, which all real records fail, and takes the lowest mean over the other "
        f"scenarios that are not ruled out, among the recipes that leave the analyses sound. {pick}"
    )


def with_verdict(results: Judgement) -> list[str]:
    """The scenarios that have a verdict on the original or the release, or should have had."""
    judged = [name for side in (results.before, results.scenarios) for name in side if side[name].outcome]
    unmeasured = [s.scenario for s in results.skipped if s.scenario == "membership"]
    return list(dict.fromkeys([*judged, *unmeasured]))


def in_place_of_a_figure(results: Judgement, scenario: str) -> str:
    if results.records_are == "synthetic" and scenario in results.before:
        return "No record is anyone's"
    statuses = (skipped.status for skipped in results.skipped if skipped.scenario == scenario)
    return next(statuses, "not applicable").capitalize()


def identifiers(results: Judgement) -> str:
    """In the release, that is."""
    return identifiers_in_words(results.identifiers_released)


def findings(results: Judgement) -> list[str]:
    """What stands behind the figures of the scenarios that only a release has."""
    lines = [identifiers(results)] if results.identifiers_released else []
    if membership := results.scenarios.get("membership"):
        lines.append(
            f"Holding {MEMBERSHIP_KNOWN[membership.known]}, an attacker shows that someone took part for "
            f"{_both_shares(membership)} ({membership.attack})."
        )
    if inference := results.scenarios.get("inference"):
        lines.append(
            f"From the release, {inference.column} is guessed rightly for {_both_shares(inference)}."
        )
    for kind, what in (
        ("category", "Categories that under 5 real people hold"),
        ("extreme", "Numbers beyond the fifth most extreme real person's"),
    ):
        if columns := [found.column for found in results.rare_values if found.kind == kind]:
            lines.append(f"{what}, in: {', '.join(columns)}.")
    return lines


def changes(results: ProtectionResults) -> list[str]:
    headers = results.utility.headers if results.utility else {}
    named = ", ".join(headers.get(name, name) for name in results.exact)
    exact = f", except in what was asked for, which stays exact: {named}" if named else ""
    rare_text = [f"Text that under 5 people hold is left empty{exact}."] if results.data.days or exact else []
    return [
        "Ids are replaced by random pseudonyms, and direct identifiers and device metadata are removed.",
        *rare_text,
        *(_with_headers(step, headers) for step in results.chosen.steps),
    ]


def _with_headers(step: str, headers: dict[str, str]) -> str:
    """A step that lists columns after a colon, with each called as the source calls it."""
    action, colon, listed = step.partition(": ")
    return action + colon + re.sub(r"\w+", lambda word: headers.get(word[0], word[0]), listed)


def columns_by_fate(results: ProtectionResults) -> dict[str, list[str]]:
    headers = results.utility.headers if results.utility else {}
    grouped: dict[str, list[str]] = {}
    for fate in results.fates:
        grouped.setdefault(fate.in_full, []).append(headers.get(fate.column, fate.column))
    return grouped


def caveats(results: Judgement) -> list[str]:
    # What has no meaning for this kind of release is said in the table, in place of its figure.
    skipped = tuple(s for s in results.skipped if s.status != "not applicable" or s.part)
    lines = left_undone(skipped)
    if linking := results.scenarios.get("other-days"):
        lines += sampled_targets(linking.attempts)
    if isinstance(results, ProtectionResults) and results.people_withheld:
        lines.append(f"{count(results.people_withheld, 'person is', 'people are')} withheld.")
    if isinstance(results, ProtectionResults):
        lines += results.layout
    lines += [
        note.text
        for note in results.notes
        if note.kind == "suspect" or note.text.startswith("In the release")
    ]
    return [
        *lines,
        *too_small(results),
        "Two releases of the same data add up. These figures hold only if there is no other.",
    ]


def _both_shares(scenario: Scenario) -> str:
    return f"{percent(scenario.participants or 0)} of participants and {percent(scenario.outsiders or 0)} of outsiders"


def _copied(results: Judgement) -> int:
    copies = results.scenarios.get("copies")
    return round(copies.rate * copies.people) if copies else 0
