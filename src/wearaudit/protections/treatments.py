"""What a recipe does to one column or channel, in a few words for the codebook."""

from collections.abc import Sequence
from typing import get_args

from wearaudit.protections import people, signals, times, values
from wearaudit.protections.applying import records_made
from wearaudit.protections.base import Step
from wearaudit.protections.correlated_noise import CorrelatedNoise
from wearaudit.protections.recipe import AnyStep

UNCHANGED = "values unchanged"


def treatment(steps: Sequence[Step], name: str, *, is_channel: bool) -> str:
    if records_made(steps) == "synthetic":
        return "synthetic values"
    done = (_of_channel(step, name) if is_channel else _of_column(step, name) for step in steps)
    return ", then ".join(filter(None, done)) or UNCHANGED


def _of_outside_step(step: Step) -> str:
    """Which columns it changes is not known, so none may be called unchanged."""
    return "" if type(step) in get_args(AnyStep) else f"subject to the step {step.__struct_config__.tag}"


def _of_column(step: Step, name: str) -> str:
    if isinstance(step, signals.SignalStep):
        return ""
    match step:
        case values.Round(to=units) if name in units:
            return f"rounded to {units[name]:g}"
        case values.Clip(bounds=bounds) if name in bounds:
            return "clipped from {:g} to {:g}".format(*bounds[name])
        case values.Noise() | values.PrivateNoise():
            return "noise added"
        case CorrelatedNoise(share=share):
            return f"{share:.0%} of the variation within each person replaced by noise"
        case values.RemoveBaseline():
            return "each person's mean replaced by the cohort's"
        case times.CoarsenTime(days=days):
            return f"averaged over {days} days"
        case people.Microaggregate():
            return "averaged over similar people"
        case people.SwapDays():
            return "swapped among similar people"
    return _of_outside_step(step)


def _of_channel(step: Step, name: str) -> str:
    if not isinstance(step, signals.SignalStep) or (step.named() and name not in step.named()):
        return ""
    match step:
        case signals.LowerRate(hertz=hertz):
            return f"resampled to {hertz[name]:g} Hz"
        case signals.Summarise():
            return "summarised"
        case signals.Normalise():
            return "given the same mean and spread in each recording"
        case signals.SignalNoise():
            return "noise added"
        case signals.RotateAxes() if name in ("acc", "gyro", "mag"):
            return "axes turned at random"
    return _of_outside_step(step)
