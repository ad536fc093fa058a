"""Saying which rules were kept and which associations were dropped, with names of columns and no value."""

from collections.abc import Iterable, Sequence

from wearaudit.protections.synthesis.targets import Targets
from wearaudit.rules import Rule
from wearaudit.rules.implications import Implication
from wearaudit.rules.orders import Order

Phrase = tuple[str, str]  # an opening and an ending, so that those which open alike can share a line


def rule_phrases(rules: Iterable[Rule], names: Sequence[str]) -> list[Phrase]:
    """Those that are evident, and concern the user's columns alone."""
    phrases = []
    for rule in rules:
        if not rule.evident or not all(names[j] for j in rule.columns):
            continue
        if isinstance(rule, Order):
            phrases.append((f"{names[rule.columns[0]]} is never above", names[rule.columns[1]]))
        elif isinstance(rule, Implication):
            phrases.append((f"where {rule.given.describe(names)},", rule.then.describe(names)))
        else:
            phrases.append((rule.describe(names), ""))
    return phrases


def shrunk_phrases(targets: Targets | None) -> list[Phrase]:
    return [(f"{first} {how}", second) for first, how, second in targets.shrunk()] if targets else []


def lines(phrases: Iterable[Phrase]) -> tuple[str, ...]:
    endings: dict[str, list[str]] = {}
    for opening, ending in dict.fromkeys(phrases):
        endings.setdefault(opening, []).append(ending)
    return tuple(f"{opening} {', '.join(rest)}".strip() for opening, rest in endings.items())
