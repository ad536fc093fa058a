"""What the user asked of `protect`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import polars as pl

from wearaudit.data.errors import InputError
from wearaudit.data.reading_options import PathLike
from wearaudit.data.results import Context
from wearaudit.protections.applying import records_made
from wearaudit.protections.base import Step
from wearaudit.protections.recipe import recipe_layout
from wearaudit.utility.checks.registry import Check
from wearaudit.workflows.protect.making import Steps
from wearaudit.workflows.settings import from_mapping, read_toml

_MANUAL = "docs/protecting.md"


@dataclass(frozen=True, kw_only=True)
class Plan:
    """`records` is synthetic or real. `key` is that of an earlier wave. `resolution` is the finest that is wanted."""

    keep: list[str] = field(default_factory=list)
    drop: list[str] = field(default_factory=list)
    label: str | None = None
    analyses: list[str] = field(default_factory=list)
    sensitive: list[str] = field(default_factory=list)
    context: Context | None = None
    recipe: Steps | None = None
    accept_risk: str | None = None
    file_format: str = "csv"
    drop_zeros: bool = False
    min_days: int = 1
    records: str | None = None
    resolution: str | None = None
    pick: int | None = None
    key: pl.DataFrame | None = None
    exclude: tuple[str, ...] = ()
    checks: tuple[Check, ...] = ()  # of utility, from outside

    def __post_init__(self) -> None:
        if self.accept_risk is not None and not self.accept_risk.strip():
            raise InputError("--accept-risk needs a reason, which goes into the report.")
        if self.pick is not None and self.recipe is not None:
            raise InputError("--pick and --recipe both name the recipe. Give one of them.")
        if self.key is not None and not self.real:
            raise InputError("--key gives real people their earlier pseudonyms, so it needs --records real.")
        if self.records and self.recipe is not None and (made := records_made(self.recipe)) != self.records:
            raise InputError(f"--records {self.records} was given, but the recipe makes {made} records.")

    @property
    def real(self) -> bool:
        return self.records == "real"

    @property
    def controlled(self) -> bool:
        return self.context is not None and self.context.access == "controlled"


def read_recipe(
    recipe: PathLike | Mapping[str, object] | Sequence[Step], outside: Sequence[type[Step]] = ()
) -> Steps:
    """The steps in a TOML file, a dict of the same form, or a list. They may be of the `outside` kinds."""
    if isinstance(recipe, str | os.PathLike):
        return tuple(read_toml(Path(recipe), recipe_layout(outside), _MANUAL).step)
    if not isinstance(recipe, Mapping):
        if not isinstance(recipe, Sequence) or not all(isinstance(step, Step) for step in recipe):
            raise InputError(f"--recipe takes a file, a dict or a list of steps; got {recipe!r}.")
        # Read as they will be stored, which checks their options.
        outside = [*outside, *map(type, recipe)]
        recipe = {"step": msgspec.to_builtins(list(recipe))}
    return tuple(from_mapping(recipe, recipe_layout(outside), "recipe", _MANUAL).step)
