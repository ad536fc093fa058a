"""What every protection looks like."""

from collections.abc import Collection, Iterable
from typing import Annotated, ClassVar, Literal

import msgspec
import numpy as np

from wearaudit.data.errors import InputError
from wearaudit.data.panel import Panel
from wearaudit.data.release import Records

Positive = Annotated[float, msgspec.Meta(gt=0, le=1e9)]
Count = Annotated[int, msgspec.Meta(ge=1, le=1_000_000)]
GroupSize = Annotated[int, msgspec.Meta(ge=2, le=1_000_000)]


class Step(msgspec.Struct, frozen=True, tag_field="use", forbid_unknown_fields=True, omit_defaults=True):
    """One step of a recipe. Its fields are its options in the TOML file, and its tag is its name there.

    `attacker` says what someone who knows the recipe does to their own clean data: "repeats" the step exactly,
    "imitates" it with random draws of their own, or "skips" it because it needs the other people's data.
    `records` is what the step claims to make. The claim only adds tests to those that the release must pass.
    """

    attacker: ClassVar[Literal["repeats", "imitates", "skips"]] = "repeats"
    records: ClassVar[Records] = "real"

    def describe(self) -> str:
        """What the step does, for the report and the data note."""
        raise NotImplementedError

    def brief(self) -> str:
        """Its name and options."""
        name, *options = (
            f"{key} = {_briefly(value)}" if key != "use" else value
            for key, value in msgspec.to_builtins(self).items()
        )
        return f"{name} ({', '.join(options)})" if options else name


def _briefly(value: object, most: int = 3) -> str:
    """A number, or the first few of a list or table."""
    if isinstance(value, dict):
        value = [f"{key} {_briefly(item)}" for key, item in value.items()]
    if isinstance(value, list | tuple):
        rest = f" and {len(value) - most} more" if len(value) > most else ""
        return f"[{', '.join(map(_briefly, value[:most]))}{rest}]"
    return f"{value:g}" if isinstance(value, float) else str(value)


class TableStep(Step, frozen=True):
    """A step that changes a study's tables."""

    def apply(self, panel: Panel, rng: np.random.Generator) -> Panel:
        """Return a changed copy of the panel. All random draws come from `rng`."""
        raise NotImplementedError


def check_names(step: Step, names: Iterable[str], present: Collection[str]) -> None:
    if missing := [name for name in names if name not in present]:
        raise InputError(
            f"The recipe's step {step.__struct_config__.tag!r} names {', '.join(missing)}, "
            f"but what it can act on is: {', '.join(present) or 'nothing'}."
        )


def system_random() -> np.random.Generator:
    """A generator seeded by the operating system: a release's draws must never follow from a known seed."""
    return np.random.default_rng()
