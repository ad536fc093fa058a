"""Recipes: protections in order, as they are written in TOML."""

from collections.abc import Iterable
from functools import reduce
from operator import or_
from types import GenericAlias
from typing import Literal, cast, get_args

import msgspec

from wearaudit.data.errors import InputError
from wearaudit.data.threads import import_lock
from wearaudit.protections import bands, people, signals, times, values
from wearaudit.protections.base import Step, TableStep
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


def recipe_layout(outside: Iterable[type[Step]]) -> type[RecipeFile]:
    """That of a recipe which may also name steps of these kinds."""
    kinds: dict[object, type[Step]] = {kind.__struct_config__.tag: kind for kind in get_args(AnyStep)}
    for kind in outside:
        name = kind.__struct_config__.tag
        if not issubclass(kind, TableStep | signals.SignalStep):
            raise InputError(f"The step {name!r} must be a subclass of TableStep or SignalStep.")
        if kinds.setdefault(name, kind) is not kind:
            raise InputError(f"Two steps are called {name!r}. Give yours another tag.")
    steps = GenericAlias(list, reduce(or_, kinds.values()))
    return cast(type[RecipeFile], msgspec.defstruct("RecipeFile", [("step", steps, [])], bases=(RecipeFile,)))


def to_toml(steps: tuple[Step, ...]) -> str:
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
