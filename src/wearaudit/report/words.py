"""Numbers and names in plain words, for every report."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from wearaudit.data.results import Found, Results, Skipped

if TYPE_CHECKING:  # it imports polars, for which `wearaudit --help` must not wait
    from wearaudit.data.protection import Judgement

DECIMAL_BELOW = (
    0.12  # rates near the default limit of 9% get a decimal, so that it shows which side they are on
)
MOST_IDENTIFIERS = 4  # named in one sentence

TITLES = {
    "other-days": ("Records from another time", "linkability"),
    "everyone": ("A second release of everyone", "linkability"),
    "known-days": ("A few of the released days", "singling out"),
    "took-part": ("When someone took part", "singling out"),
    "known-attributes": ("Someone's attributes", "singling out"),
    "attributes": ("What the data reveal about a person", "inference"),
    "maybe-absent": ("Naming someone who may be absent", "membership"),
    "membership": ("Showing that someone took part", "membership"),
    "copies": ("Records that copy a real person", "singling out"),
    "inference": ("A sensitive value guessed better than an outsider's", "inference"),
}


def percent(rate: float) -> str:
    """A rate in per cent, never rounded to 0% or 100% unless it is that."""
    if 0 < rate < 0.0005:
        return "<0.1%"
    if 0.995 <= rate < 1 - 1e-9:
        return ">99%"
    if rate < DECIMAL_BELOW:
        return f"{100 * rate:.1f}".removesuffix(".0") + "%"
    return f"{100 * rate:.0f}%"


def count(number: int, one: str, many: str | None = None) -> str:
    """A number with its noun, whose plural is `many` or else takes an s."""
    if number == 1:
        return f"1 {one}"
    return f"{number:,} {many or one + 's'}"


def first_few(names: Sequence[str], most: int) -> str:
    listed = ", ".join(names[:most])
    return f"{listed} and others" if len(names) > most else listed


def holds(results: "Results | Judgement") -> str:
    """What the data hold, in one line."""
    data = results.data
    parts = [count(data.people, "person", "people")]
    if data.days:
        parts.append(count(data.days, "day"))
    if data.episodes:
        minutes = round(data.episodes * (data.episode_seconds or 0) / 60)
        length = count(round(minutes / 60), "hour") if minutes >= 120 else count(minutes, "minute")
        parts.append(f"{length} of signals in {count(data.recordings, 'recording')}")
    parts.append(count(len(data.columns), "column" if data.days else "channel"))
    return ", ".join(parts) + (f"; by {', '.join(data.resolutions)}" if data.days else "")


def identifiers_in_words(identifiers: tuple[Found, ...]) -> str:
    if not identifiers:
        return "No direct identifier was found."
    named, rest = identifiers[:MOST_IDENTIFIERS], identifiers[MOST_IDENTIFIERS:]
    found = ", ".join(f"{i.kind} in {i.field} ({count(i.count, 'value')})" for i in named)
    more = f" and {len(rest)} more" if rest else ""
    return f"Direct identifiers: {found}{more}."


def left_undone(skipped: tuple[Skipped, ...]) -> list[str]:
    """A line for each reason why something has no figure."""
    lines = []
    for status in ("not measured", "not applicable", "not chosen"):
        reasons: dict[str, list[str]] = {}
        for entry in skipped:
            if entry.status == status:
                reasons.setdefault(entry.reason, []).append(entry.part or entry.scenario)
        lines += [
            f"{status.capitalize()}: {', '.join(parts)}; {reason}." for reason, parts in reasons.items()
        ]
    return lines


def why_not(skipped: tuple[Skipped, ...], scenario: str) -> str:
    reasons = (
        f"{entry.status.capitalize()}: {entry.reason}." for entry in skipped if entry.scenario == scenario
    )
    return next(reasons, "Not measured: the data hold no attributes.")


def too_small(results: "Results | Judgement") -> list[str]:
    lines = []
    if results.verdict.best_possible > results.verdict.max_risk:
        lines.append(
            f"A study of {results.data.people:,} people cannot show a risk below the limit: with no hits at all, "
            f"the interval would still reach {percent(results.verdict.best_possible)}."
        )
    return lines
