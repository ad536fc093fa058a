"""Replace the study's people by synthetic ones, whose data give the findings that the study establishes."""

from typing import Annotated, ClassVar

import msgspec
import numpy as np

from wearaudit.data.errors import InputError
from wearaudit.data.panel import Panel
from wearaudit.data.release import FEWEST_HOLDERS
from wearaudit.protections.base import GroupSize, TableStep
from wearaudit.protections.synthesis import Dial, synthesise

SETTINGS = (0.0, 0.2, 0.5, 1.0)  # of `shrink`, as the search tries them


class Redraw(TableStep, frozen=True, tag="redraw"):
    """At least `k` people, and never under 5, stand behind any value. `shrink` runs from faithful to shrunken.

    Associations among the columns of a group in `hold` are never shrunk, and are matched first.
    """

    k: GroupSize = FEWEST_HOLDERS
    shrink: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.0
    hold: tuple[tuple[str, ...], ...] = ()
    attacker: ClassVar = "skips"
    records: ClassVar = "synthetic"

    def describe(self) -> str:
        fewest = f"{FEWEST_HOLDERS} people"
        if self.k > FEWEST_HOLDERS:
            fewest = f"{self.k} people (in a smaller study a third of them, and never under {FEWEST_HOLDERS})"
        noise = " Means and associations carry added noise." if self.shrink else ""
        return (
            "Each record is synthetic: its dates, values and attributes are drawn from a model of the whole study, "
            f"in which at least {fewest} stand behind any value. Associations that the study does not establish "
            f"are set to zero.{noise}"
        )

    def apply(self, panel: Panel, rng: np.random.Generator) -> Panel:
        if panel.records < FEWEST_HOLDERS:
            raise InputError(f"redraw needs at least {FEWEST_HOLDERS} people.")
        # 0.1.0 took k for the size of a group, and stored sizes of up to the whole study.
        fewest = max(min(self.k, panel.records // 3), FEWEST_HOLDERS)
        return synthesise(panel, Dial(self.shrink, fewest, self.hold), rng)
