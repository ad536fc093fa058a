"""`--context`: who receives the data, as the user describes it, set beside what was measured."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from wearaudit.data.errors import InputError, check_choice
from wearaudit.data.results import Context, Scenario
from wearaudit.scenarios.registry import SCENARIOS
from wearaudit.workflows.settings import read_toml

Text = Annotated[str, msgspec.Meta(min_length=1, max_length=400)]


class _ContextFile(msgspec.Struct, forbid_unknown_fields=True):
    access: Literal["open", "controlled"]
    recipient: Text | None = None
    safeguards: Annotated[list[Text], msgspec.Meta(max_length=20)] = []
    chance_of_attempt: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None
    ruled_out: dict[str, Text] = {}
    title: Text | None = None
    licence: Text | None = None
    license: Text | None = None
    citation: Annotated[str, msgspec.Meta(min_length=1, max_length=2_000)] | None = None


def read_context(path: Path) -> Context:
    given = read_toml(path, _ContextFile, "docs/deciding.md")
    chance = given.chance_of_attempt
    if given.access == "open":
        if chance not in (None, 1):
            raise InputError(
                f"{path}: anyone can try on open data, so chance_of_attempt must be 1 or left out."
            )
        chance = 1.0
    ruled_out = {
        check_choice(f"{path}: ruled_out", name, SCENARIOS): why for name, why in given.ruled_out.items()
    }
    return Context(
        given.access,
        given.recipient,
        tuple(given.safeguards),
        ruled_out,
        chance,
        title=given.title,
        licence=given.licence or given.license,
        citation=given.citation,
    )


def in_context(context: Context, scenarios: Mapping[str, Scenario]) -> Context:
    """Add the worst measured risk among the scenarios that are not ruled out, and its product with the estimate."""
    open_to = [
        name for name, scenario in scenarios.items() if scenario.outcome and name not in context.ruled_out
    ]
    if not open_to:
        return context
    name = max(open_to, key=lambda name: scenarios[name].rate)
    risk, high = scenarios[name].rate, max(scenarios[name].high for name in open_to)
    chance = context.chance_of_attempt
    product, product_high = (None, None) if chance is None else (chance * risk, chance * high)
    return replace(
        context, scenario=name, risk=risk, risk_high=high, product=product, product_high=product_high
    )
