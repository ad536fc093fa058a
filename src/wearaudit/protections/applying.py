"""A recipe applied, with the rules that hold whatever its steps do."""

from collections.abc import Sequence
from itertools import takewhile

import numpy as np

from wearaudit.data.errors import InputError
from wearaudit.data.panel import Panel
from wearaudit.data.release import Records
from wearaudit.protections.base import Step, TableStep, system_random
from wearaudit.protections.rare import within_common_ranges, without_rare_text
from wearaudit.protections.signals import Signals, SignalStep
from wearaudit.protections.values import DropColumns, PrivateNoise


def records_made(steps: Sequence[Step]) -> Records:
    """What the recipe claims its records are."""
    claims = {step.records for step in steps}
    if "synthetic" in claims:
        return "synthetic"
    return "blended" if "blended" in claims else "real"


def protected_tables(panel: Panel, steps: Sequence[TableStep]) -> Panel:
    """With the system's randomness, and with no rare value."""
    original, rest = starting_point(panel, steps)
    release = treated(original, rest)
    if records_made(steps) != "synthetic":
        release = without_rare_text(release)  # the steps may have left fewer people with a value
    elif not any(isinstance(step, PrivateNoise) for step in steps):  # which reads no bound off the data
        release = within_common_ranges(release, original)
    if not release.columns or (np.isnan(release.values).all() and not np.isnan(panel.values).all()):
        raise InputError("No column with a value for each day is shared by enough people to be released.")
    return release


def starting_point(panel: Panel, steps: Sequence[TableStep]) -> tuple[Panel, Sequence[TableStep]]:
    """The panel without rare text, and the steps that are left. Columns are dropped while all are still there."""
    dropping = list(takewhile(lambda step: isinstance(step, DropColumns), steps))
    return without_rare_text(treated(panel, dropping)), steps[len(dropping) :]


def treated(panel: Panel, steps: Sequence[TableStep]) -> Panel:
    """The steps alone."""
    rng = system_random()
    for step in steps:
        panel = step.apply(panel, rng)
        if not len(panel.day):
            raise InputError(f"No row is left after this step of the recipe: {step.describe()}")
    return panel


def protected_signals(signals: Signals, steps: Sequence[SignalStep], entropy: int) -> Signals:
    """One recording. The same `entropy` gives the same draws, so that it need not be held in memory."""
    rng = np.random.default_rng(entropy)
    changed = signals
    for step in steps:
        changed = step.apply(changed, rng)
    # The intervals between beats would give away a pulse wave that was changed or withheld.
    pulse_is_whole = changed.get("ppg") is signals.get("ppg")
    return {
        name: signal
        for name, signal in changed.items()
        if np.isfinite(signal.values).any() and (name != "ibi" or pulse_is_whole)
    }
