"""A recipe in words, which claim an epsilon only where the whole recipe keeps it."""

from collections.abc import Sequence

from wearaudit.protections.bands import Generalise
from wearaudit.protections.base import Step
from wearaudit.protections.people import Suppress
from wearaudit.protections.times import CoarsenTime, RemoveDates, RotatePseudonyms, ShiftDates, TrimLengths
from wearaudit.protections.values import Clip, DropColumns, PrivateNoise, Round

# Before the noise, a step must not let one person's values change another's, nor decide by them which rows stay.
MAY_COME_FIRST = (
    DropColumns,
    Round,
    Clip,
    CoarsenTime,
    ShiftDates,
    RemoveDates,
    TrimLengths,
    RotatePseudonyms,
    Generalise,
    PrivateNoise,
)
VOID = "Laplace noise is added, and later days are left out. Other steps of this recipe void its formal guarantee."


def in_words(steps: Sequence[Step]) -> tuple[str, ...]:
    return tuple(VOID if _is_void(steps, n) else step.describe() for n, step in enumerate(steps))


def in_brief(steps: Sequence[Step]) -> str:
    return ", ".join(
        "noise (no guarantee)" if _is_void(steps, n) else step.brief() for n, step in enumerate(steps)
    )


def _is_void(steps: Sequence[Step], place: int) -> bool:
    if not isinstance(steps[place], PrivateNoise):
        return False
    # Who is suppressed is decided from the clean values, wherever that step stands.
    suppresses = any(isinstance(step, Suppress) for step in steps)
    return suppresses or not all(isinstance(step, MAY_COME_FIRST) for step in steps[:place])
