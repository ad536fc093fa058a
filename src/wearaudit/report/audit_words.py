"""An audit's results in plain words, shared by the terminal and the HTML report."""

from wearaudit.data.results import Attempt, Leak, Population, Results, Scenario, Sessions
from wearaudit.report.words import count, first_few, identifiers_in_words, left_undone, percent, too_small

KNOWN = {
    "1 episode": "one episode",
    "1 minute": "one other minute",
    "1 day": "one other day",
    "7 days": "one other week",
    "all": "the other half",
}
SIGNALS = ("episode", "gesture")  # the resolutions that are pieces of signal
SIGNALS_KNOWN = KNOWN | {"1 minute": "one minute", "all": "all"}
SIGNALS_FROM = {
    "halves": "from later in the same recording",
    "days": "from another day",
    "random": "from within the released recording",
}


# How many are named in one sentence.
MOST_LEAKS, MOST_ATTRIBUTES, MOST_SESSIONS = 3, 5, 6


def source(split: str | None, resolution: str | None) -> str:
    """Where the attacker's knowledge comes from."""
    return SIGNALS_FROM[split or ""] if resolution in SIGNALS else "from another time"


def headline(results: Results) -> str:
    verdict, limit = results.verdict, percent(results.verdict.max_risk)
    if verdict.outcome == "exceeds":
        return f"People can be picked out of these data more often than the limit of {limit}."
    if verdict.outcome == "below":
        return (
            f"No attack that was run picks people out more often than the limit of {limit}. "
            "That does not make the data anonymous: a stronger attack may exist."
        )
    if results.identifiers:
        return "The data hold direct identifiers, so no measurement can show that the risk is low."
    return f"This audit cannot show that the risk is below the limit of {limit}."


def sentence(name: str, scenario: Scenario) -> str:
    """What the scenario's strongest attacker knows, and achieves."""
    rate, chance = percent(scenario.rate), percent(scenario.chance)
    picks = f"picks their record out of {scenario.people:,} in {rate} of tries (chance: {chance})."
    signals = scenario.resolution in SIGNALS
    if name == "other-days" and signals:
        held = f"{SIGNALS_KNOWN[scenario.known]} of someone's signals {source(scenario.split, scenario.resolution)}"
        return f"With {held}, an attacker {picks}"
    if name == "other-days":
        return f"With {KNOWN[scenario.known]} of someone's data, an attacker {picks}"
    origin = f" {source(scenario.split, scenario.resolution)}" if signals and scenario.split else ""
    if name == "everyone":
        return (
            f"With a second release of the same {scenario.people:,} people{origin}, an attacker matches "
            f"{rate} of them to their record (chance: {chance})."
        )
    if name == "known-days":
        days, precision, dates = scenario.known.split(", ")
        return f"Knowing {days} of someone's released data ({precision}, {dates}), an attacker {picks}"
    if name == "known-attributes":
        also = scenario.known.partition(" and ")[2]
        if not also:
            return f"Knowing someone's attributes, an attacker {picks}"
        amount = SIGNALS_KNOWN[also] if signals else KNOWN[also]
        return f"Knowing someone's attributes and {amount} of their data, an attacker {picks}"
    if name == "attributes":
        return (
            f"From the wearable data alone, an attacker guesses someone's {scenario.column} rightly in {rate} of "
            f"tries (best constant guess: {chance})."
        )
    if name == "took-part":
        facts = scenario.known.replace("length", "time in the study")
        facts = facts.replace("measures", "which measures they gave")
        return f"Knowing only someone's {facts}, an attacker {picks}"
    attacker = "an attacker with signals" if signals else "an attacker"
    return (
        f"When the target is as likely to be absent from a release of {scenario.people:,} as in it, "
        f"{attacker}{origin} "
        f"names their record or rightly calls them absent in {rate} of tries (always saying absent: {chance})."
    )


def with_less(scenario: Scenario) -> str:
    """For `other-days` and `known-days`, what attackers who know something else than the strongest achieve."""
    if scenario.attack == "nearest":
        least = next(
            attempt for attempt in scenario.attempts if attempt.known == "1 day, rounded, with dates"
        )
        if least.known == scenario.known:
            return ""
        return f"With one rounded day and its date: {percent(least.rate)}."
    best: dict[str, dict[str, Attempt]] = {}
    for attempt in scenario.attempts:
        group = best.setdefault(source(attempt.split, attempt.resolution), {})
        group[attempt.known] = max(group.get(attempt.known, attempt), attempt, key=lambda a: a.rate)
    parts = []
    for origin, group in best.items():
        if origin in SIGNALS_FROM.values():
            rates = ", ".join(f"{SIGNALS_KNOWN[known]} {percent(a.rate)}" for known, a in group.items())
            parts.append(f"{origin.capitalize()}: {rates}.")
        else:
            others = [known for known in group if known not in ("all", scenario.known)]
            parts += [f"With {KNOWN[known]}: {percent(group[known].rate)}." for known in others]
    return " ".join(parts)


def most_telling(results: Results) -> list[Leak]:
    """The three groups of columns, or sensors, that give most away under one and the same test."""
    leaks = [leak for leak in results.leaks if leak.kind in ("group", "sensor")]
    alike = [leak for leak in leaks if (leak.split, leak.resolution) == (leaks[0].split, leaks[0].resolution)]
    return alike[:MOST_LEAKS]


def compared(sessions: Sessions) -> str:
    def side(people: dict[str, int]) -> str:
        listed = [
            f"{name or 'unnamed sessions'} ({count(n, 'person', 'people')})" for name, n in people.items()
        ]
        return first_few(listed, MOST_SESSIONS)

    return (
        f"For another day, the release holds {side(sessions.released)} and the attacker {side(sessions.known)}. "
        "A low figure between different activities says nothing about the same activity on another day."
    )


def identifiers(results: Results) -> str:
    return identifiers_in_words(results.identifiers)


def population(found: Population) -> str:
    parts = []
    if found.projections:
        last = found.projections[-1]
        rates = ", ".join(
            f"{p.known} {percent(point.rate)} ({percent(point.low)} to {percent(point.high)})"
            for p in found.projections
            for point in p.points[-1:]
        )
        how = "extrapolated" if last.backtest_from else "measured"
        parts.append(
            f"Among {last.points[-1].people:,} people ({how}), by what is known from another time: {rates}."
        )
    if found.declined:
        figure = "further figure" if parts else "figure"
        parts.append(f"No {figure} is given for {found.people:,} people: {found.declined}.")
    return " ".join(parts)


def findings(results: Results) -> list[str]:
    """What was found beside the scenarios."""
    lines = [identifiers(results)] if results.identifiers else []
    if found := results.attributes:
        listed = first_few(found.columns, MOST_ATTRIBUTES)
        lines.append(
            f"The attributes ({listed}) alone single out {found.unique:,} of {results.data.people:,} people."
        )
    if results.disclosures:
        worst = max(results.disclosures, key=lambda row: row.rate)
        lines.append(
            f"A match discloses someone's {worst.column} in up to {percent(worst.rate)} of tries "
            f"(best constant guess: {percent(worst.chance)})."
        )
    if results.population:
        lines.append(population(results.population))
    if (context := results.context) and context.product is not None:
        lines.append(
            f"Chance that the recipient tries, as stated: {percent(context.chance_of_attempt or 0)}. Measured risk if "
            f"they do: {percent(context.risk or 0)}. Their product: {percent(context.product)}."
        )
    return lines


def attribute_gains(results: Results) -> list[tuple[str, float, float]]:
    """For each amount known from another time, the best rate without attributes and with them."""
    if "known-attributes" not in results.scenarios:
        return []
    attempts = results.scenarios["known-attributes"].attempts
    gains = []
    for known in dict.fromkeys(attempt.known for attempt in results.linkage):
        without = [attempt.rate for attempt in results.linkage if attempt.known == known]
        with_them = [attempt.rate for attempt in attempts if attempt.known == f"attributes and {known}"]
        if with_them:
            gains.append((known, max(without), max(with_them)))
    return gains


def sampled_targets(attempts: tuple[Attempt, ...]) -> list[str]:
    """A line for each attack that a large or wide study left time to try on only some of the people."""
    targets: dict[str, list[int]] = {}
    for attempt in attempts:
        if attempt.targets < (attempt.eligible or 0):
            targets.setdefault(attempt.attack, []).append(attempt.targets)
    return [
        f"To save time, some rates of the {attack} attack are from a random choice of targets, as few as "
        f"{min(counts):,}. Their intervals are that much wider."
        for attack, counts in targets.items()
    ]


def caveats(results: Results) -> list[str]:
    """What narrows the verdict. These stand beside it wherever it is shown."""
    lines = [compared(results.sessions)] if results.sessions else []
    lines += left_undone(results.skipped) + sampled_targets(results.linkage)
    settings = results.settings
    narrowed = []
    if settings.drop_zeros:
        narrowed.append("no days with zeros")
    if settings.min_days > 1:
        narrowed.append(f"only people with {settings.min_days} days or more")
    if narrowed:
        lines.append(f"The figures are for a release that holds {' and '.join(narrowed)}.")
    lines += [note.text for note in results.notes if note.kind == "suspect"]
    if unseen := [note.text for note in results.notes if note.lost]:
        lines.append(f"The verdict cannot be below, since part of the input is unseen: {' '.join(unseen)}")
    elif any(note.kind == "left out" for note in results.notes):
        lines.append("Some of the input was left out, as the report lists. The verdict does not cover it.")
    if "random" in settings.splits:
        lines.append(
            "The random split mixes samples of the same period. It is for comparison with published figures."
        )
    return lines + too_small(results)


def next_steps(results: Results) -> list[str]:
    open_risks = {
        name for name, scenario in results.scenarios.items() if scenario.outcome not in (None, "below")
    }
    outcome = results.verdict.outcome
    if outcome == "below":
        return [
            "Share exactly the data that were audited, and audit again after any change.",
            "Still forbid re-identification in the terms of use: attacks improve, and two releases add up.",
        ]
    steps = [
        "Treat these data as personal data. Share them under controlled access and an agreement that forbids "
        "re-identification, or share summaries of groups."
    ]
    if results.identifiers:
        steps.insert(0, "Remove the direct identifiers, which the command wearaudit inspect locates.")
    if "known-attributes" in open_risks:
        steps.append("Leave out the attributes, or put them in wider bands.")
    if open_risks & {"other-days", "everyone"}:
        what = "columns" if results.data.days else "sensors"
        finer = ", above all those finer than a day" if results.data.resolutions != ("day",) else ""
        if results.data.episodes:
            finer = ", and share summaries by the minute in place of raw signals"
        steps.append(f"Leave out the {what} that the recipient does not need{finer}.")
    if open_risks & {"known-days", "took-part"}:
        step = "Remove calendar dates and give everyone a series of the same length."
        if results.data.days:
            step += " Exact daily values also act as fingerprints, and rounding alone seldom hides them."
        steps.append(step)
    return [
        *steps,
        "The command wearaudit protect searches for the least change that meets the limit, and audits it.",
    ]
