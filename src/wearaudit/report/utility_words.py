"""What holds in a release, in words: with figures for the steward's report, and with none for the recipient."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from wearaudit.data.utility import Analysis, Coefficient, FailedFinding, Interval, Measure, Utility

CONFIRM = (
    "Only what is listed was checked. Confirm every finding on the original data before you report it. "
    "An effect that is absent from the release may still be in the original: its absence is not a finding."
)
AGREEMENTS = {
    "holds": "Holds",
    "differs": "Differs",
    "lost": "Shrunk to zero",
    "reversed": "Reversed",
    "false": "False finding",
    "missing": "Cannot be estimated",
}
LOST = {
    "withheld": "Withheld",
    "empty": "Came out empty",
    "constant": "Came out with one value only",
    "banded": "Given only in bands",
    "coarser": "Given at a coarser resolution in time",
}
MISLEADING = ("reversed", "false")
POSSIBLE: dict[Measure | None, tuple[float, float]] = {
    "share": (0, 1),
    "correlation": (-1, 1),
    "spread": (0, math.inf),
}
MOST_PLACES = 8
FIGURES_SHOWN = 5  # of each analysis's worst findings; the rest unfold


@dataclass(frozen=True)
class RecipientNotes:
    """Lines for a release's own note. They have words and column names, and no figure or category of the original.

    `holds` names the sound analyses. `fails` has the unsound ones, and then the columns and coefficients that do
    not hold. `absent` are the effects that the original shows and the release does not, and `findings` all else
    that does not hold. `lost` are the columns that are not there as they were.
    """

    holds: tuple[str, ...]
    fails: tuple[str, ...]
    findings: tuple[str, ...]
    absent: tuple[str, ...]
    lost: tuple[str, ...]


def for_recipient(utility: Utility) -> RecipientNotes:
    """Says whether each thing holds, and never how it fails: "reversed" would give away the original's sign."""
    headers = utility.headers
    fails = [_with_extent(analysis, utility) for analysis in utility.analyses if not analysis.sound]
    if columns := [headers.get(name, name) for name in utility.failed_columns]:
        fails.append(f"the values of {listed(sorted(columns, key=str.casefold))}")
    for model in utility.models:
        for coefficient in model.coefficients:
            if coefficient.agreement != "holds":
                fails.append(
                    f"in {model.formula}: {as_in_source(coefficient.term, headers)}, {coefficient.part}"
                )
    findings = [_finding_as_in_source(finding, headers) for finding in utility.failed_findings]
    return RecipientNotes(
        holds=tuple(_with_extent(analysis, utility) for analysis in utility.analyses if analysis.sound),
        fails=tuple(dict.fromkeys(fails)),
        findings=tuple(named(finding for finding in findings if finding.agreement != "lost")),
        absent=tuple(named(finding for finding in findings if finding.agreement == "lost")),
        lost=lost(utility, headers),
    )


def _with_extent(analysis: Analysis, utility: Utility) -> str:
    """An analysis of many columns seldom holds, or fails, for all of them."""
    if _is_formula(analysis, utility):
        return analysis.name
    name = as_in_source(analysis.name, utility.headers)
    if analysis.sound and analysis.failed:
        return f"{name}, but for the findings listed below"
    if 0 < 2 * analysis.failed < analysis.checked:
        return f"{name}, in part: see the findings listed below"
    return name


def _is_formula(analysis: Analysis, utility: Utility) -> bool:
    return any(model.formula == analysis.name for model in utility.models)


def as_in_source(text: str, headers: Mapping[str, str]) -> str:
    """With each whole name that is among the `headers` replaced by its header."""
    if not headers:
        return text
    names = "|".join(map(re.escape, sorted(headers, key=len, reverse=True)))
    return re.sub(rf"(?<!\w)(?:{names})(?!\w)", lambda name: headers[name[0]], text)


def _finding_as_in_source(finding: FailedFinding, headers: Mapping[str, str]) -> FailedFinding:
    if headers.keys().isdisjoint(finding.columns):
        return finding
    renamed = {name: headers.get(name, name) for name in finding.columns}
    columns = tuple(renamed[name] for name in finding.columns)
    return replace(finding, subject=as_in_source(finding.subject, renamed), columns=columns)


def named(findings: Iterable[FailedFinding]) -> list[str]:
    """A line for all the findings that differ only in their last column: "steps with calories and floors".

    They come by analysis and then by alphabet, since the worst first would tell how far off each one is.
    """
    lines: dict[str, dict[tuple[str, str], list[str]]] = {}
    for finding in findings:
        last = finding.columns[-1] if finding.columns else ""
        head, column, tail = finding.subject.rpartition(last) if last else ("", "", finding.subject)
        lines.setdefault(finding.analysis, {}).setdefault((head, tail), []).append(column)
    return [
        line
        for alike in lines.values()
        for line in sorted(
            (
                f"{head}{listed(sorted(columns, key=str.casefold))}{tail}"
                for (head, tail), columns in alike.items()
            ),
            key=str.casefold,
        )
    ]


def lost(utility: Utility, headers: Mapping[str, str] | None = None) -> tuple[str, ...]:
    called = {one.column: (headers or {}).get(one.column, one.column) for one in utility.lost_columns}
    columns = {how: [called[one.column] for one in utility.lost_columns if one.how == how] for how in LOST}
    return tuple(f"{LOST[how]}: {', '.join(names)}." for how, names in columns.items() if names)


def headline(utility: Utility) -> str:
    """For the steward, in the report or on a terminal."""
    sound = sum(analysis.sound for analysis in utility.analyses)
    sentences = [f"{sound} of {len(utility.analyses)} analyses are sound."]
    if utility.findings_kept is not None:
        sentences.append(
            f"{int(100 * utility.findings_kept + 1e-9)}% of the original's {utility.clear_findings:,} clear "
            "findings survive."
        )
    counts = [sum(finding.agreement == kind for finding in utility.failed_findings) for kind in MISLEADING]
    if any(counts):
        sentences.append(
            f"Findings that the release reverses: {counts[0]:,}; that only it shows: {counts[1]:,}."
        )
    return " ".join(sentences)


def verdict(analysis: Analysis) -> tuple[str, str]:
    """Its words, and the style of the verdict on risk that has the same colour."""
    if not analysis.sound:
        return "Not sound", "exceeds"
    if not analysis.failed:
        return "Sound", "below"
    return "Mostly sound" if 2 * analysis.failed < analysis.checked else "Within chance", "inconclusive"


def title(analysis: Analysis, utility: Utility) -> str:
    """A formula stays as it was typed."""
    return analysis.name if _is_formula(analysis, utility) else analysis.name[:1].upper() + analysis.name[1:]


def worst_first(utility: Utility) -> dict[str, list[FailedFinding]]:
    """By analysis, with those that would mislead before those that are only off."""
    found: dict[str, list[FailedFinding]] = {finding.analysis: [] for finding in utility.failed_findings}
    for finding in sorted(utility.failed_findings, key=lambda finding: finding.agreement not in MISLEADING):
        found[finding.analysis].append(finding)
    return found


def term(coefficient: Coefficient) -> str:
    return f"{coefficient.term} ({coefficient.level})" if coefficient.level else coefficient.term


def figures(interval: Interval, measure: Measure | None = None) -> list[str]:
    """An estimate and the ends of its interval, to as many places as show the interval's width in two digits."""
    width = interval.high - interval.low
    lowest, highest = POSSIBLE.get(measure, (-math.inf, math.inf))
    values = interval.value, max(interval.low, lowest), min(interval.high, highest)
    places = min(1 - math.floor(math.log10(width)), MOST_PLACES) if width > 0 else MOST_PLACES
    style = f"z.{max(places - 2, 0)}%" if measure == "share" else f"z,.{max(places, 0)}f"
    return [format(value, style).replace("-", "\u2212") for value in values]


def listed(names: Sequence[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last
