"""Saying which rules were kept and which associations were dropped, with names of columns and no value."""

from collections.abc import Iterable, Sequence

from wearaudit.rules import Rule
from wearaudit.rules.implications import Implication
from wearaudit.rules.orders import Order


def rule_phrases(rules: Iterable[Rule], names: Sequence[str]) -> list[tuple[str, str]]:
    """Each rule as an opening and an ending, so that those which open alike can share a line."""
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


def lines(phrases: Iterable[tuple[str, str]]) -> tuple[str, ...]:
    endings: dict[str, list[str]] = {}
    for opening, ending in dict.fromkeys(phrases):
        endings.setdefault(opening, []).append(ending)
    return tuple(f"{opening} {', '.join(rest)}".strip() for opening, rest in endings.items())
