"""Recipes: protections in order, as they are written in TOML."""

from typing import Any, Literal

import msgspec

from wearaudit.data.threads import import_lock
from wearaudit.protections import bands, people, signals, times, values
from wearaudit.protections.correlated_noise import CorrelatedNoise
from wearaudit.protections.redraw import Redraw

# The registry. A step's tag is its name in a recipe.
AnyStep = (
    values.DropColumns
    | values.Round
    | values.Clip
    | values.DropNonWear
    | values.RemoveBaseline
    | values.Noise
    | CorrelatedNoise
    | values.PrivateNoise
    | times.CoarsenTime
    | times.ShiftDates
    | times.RemoveDates
    | times.TrimLengths
    | times.RotatePseudonyms
    | people.Microaggregate
    | people.SwapDays
    | people.Suppress
    | bands.Generalise
    | Redraw
    | signals.DropChannels
    | signals.LowerRate
    | signals.Summarise
    | signals.Normalise
    | signals.SignalNoise
    | signals.RotateAxes
    | signals.ResetClock
    | signals.SuppressRare
)
MAX_STEPS = 50


class RecipeFile(msgspec.Struct, forbid_unknown_fields=True):
    version: Literal[1] = 1
    step: list[AnyStep] = []

    def __post_init__(self) -> None:
        if len(self.step) > MAX_STEPS:
            raise ValueError(f"a recipe has at most {MAX_STEPS} steps")


def to_toml(steps: tuple[Any, ...]) -> str:
    """One [[step]] table for each step."""
    with import_lock():
        import tomli_w

    tables = []
    for step in msgspec.to_builtins(steps):
        nested = tomli_w.dumps(
            {"step": step}
        )  # "[step]", its options, and then "[step.option]" for each table
        tables.append(nested.replace("[step]", "[[step]]", 1))
    return "\n".join(["version = 1\n", *tables])
