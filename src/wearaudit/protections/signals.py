"""Protections for raw signals. They act on screened recordings, one at a time."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Annotated, ClassVar

import msgspec
import numpy as np
from scipy.signal import resample_poly
from scipy.spatial.transform import Rotation

from wearaudit.data.arrays import Floats, spreads
from wearaudit.data.errors import InputError
from wearaudit.data.recording import Recording, Signal
from wearaudit.data.study import DAY
from wearaudit.protections.base import GroupSize, Positive, Step
from wearaudit.signals.summaries import summarise

Signals = dict[str, Signal]

FIRST_DAY = 10_957 * DAY  # 1 January 2000
# A usual level and spread, so that a normalised channel still holds possible values.
USUAL = {
    "acc": (0.0, 0.3),
    "ppg": (0.0, 50.0),
    "eda": (4.0, 0.5),
    "temp": (33.0, 0.5),
    "hr": (80.0, 10.0),
    "hrv": (60.0, 20.0),
    "activity": (0.1, 0.03),
    "responses": (3.0, 1.0),
}


@dataclass(frozen=True)
class Placed:
    """A recording that is to be released, how many `seconds` it lasts, and by how many its times are moved."""

    recording: Recording
    seconds: float
    shift: float = 0.0


class SignalStep(Step, frozen=True):
    changes_samples: ClassVar[bool] = True

    def named(self) -> Sequence[str]:
        """The channels that the step's options name."""
        return ()

    def arrange(self, placed: list[Placed]) -> list[Placed]:
        """Which recordings are released, and when they are said to be."""
        return placed

    def apply(self, signals: Signals, rng: np.random.Generator) -> Signals:
        return signals


class DropChannels(SignalStep, frozen=True, tag="drop-channels"):
    channels: tuple[str, ...]

    def describe(self) -> str:
        return f"Left out: {', '.join(self.channels)}."

    def named(self) -> Sequence[str]:
        return self.channels

    def apply(self, signals: Signals, rng: np.random.Generator) -> Signals:
        return {name: signal for name, signal in signals.items() if name not in self.channels}


class LowerRate(SignalStep, frozen=True, tag="lower-rate"):
    hertz: dict[str, Annotated[float, msgspec.Meta(ge=0.1, le=10_000)]]

    def describe(self) -> str:
        return f"Resampled: {', '.join(f'{name} to {rate:g} Hz' for name, rate in self.hertz.items())}."

    def named(self) -> Sequence[str]:
        return list(self.hertz)

    def apply(self, signals: Signals, rng: np.random.Generator) -> Signals:
        lowered = dict(signals)
        for name, signal in signals.items():
            if self.hertz.get(name, np.inf) < signal.rate and len(signal.values) > 1:
                ratio = max(
                    Fraction(self.hertz[name] / signal.rate).limit_denominator(1_000), Fraction(1, 1_000)
                )
                values = resample_poly(signal.values, ratio.numerator, ratio.denominator, padtype="edge")
                lowered[name] = replace(signal, values=values, rate=signal.rate * float(ratio))
        return lowered


class Summarise(SignalStep, frozen=True, tag="summarise"):
    minutes: Annotated[int, msgspec.Meta(ge=1, le=60)] = 1

    def describe(self) -> str:
        every = "minute" if self.minutes == 1 else f"{self.minutes} minutes"
        return (
            "Signals are replaced by heart rate and its variability, activity level, skin responses and mean levels "
            f"for each {every}."
        )

    def apply(self, signals: Signals, rng: np.random.Generator) -> Signals:
        return summarise(signals, 60 * self.minutes)


class _ByChannel(SignalStep, frozen=True, kw_only=True):
    channels: tuple[str, ...] = ()  # none is all
    attacker: ClassVar = "imitates"

    def named(self) -> Sequence[str]:
        return self.channels

    def change(self, name: str, values: Floats, rng: np.random.Generator) -> Floats:
        raise NotImplementedError

    def apply(self, signals: Signals, rng: np.random.Generator) -> Signals:
        changed = dict(signals)
        for name, signal in signals.items():
            if (name in self.channels or not self.channels) and np.isfinite(signal.values).any():
                values = self.change(name, signal.values.reshape(len(signal.values), -1), rng)
                floor = 0 if name in ("eda", "hr", "hrv", "activity", "responses") else -np.inf
                changed[name] = replace(signal, values=np.maximum(values, floor).reshape(signal.values.shape))
        return changed


class Normalise(_ByChannel, frozen=True, tag="normalise"):
    def describe(self) -> str:
        return f"Each recording is given the same mean and spread, in {', '.join(self.channels) or 'every channel'}."

    def change(self, name: str, values: Floats, rng: np.random.Generator) -> Floats:
        level, spread = USUAL.get(name, (0.0, 1.0))
        centre = np.nansum(values, axis=0) / np.maximum(np.isfinite(values).sum(axis=0), 1)
        return level + spread * (values - centre) / np.maximum(spreads(values), 1e-6)


class SignalNoise(_ByChannel, frozen=True, tag="signal-noise"):
    scale: Positive

    def describe(self) -> str:
        return (
            f"Laplace noise of {self.scale:g} times the recording's standard deviation is added to "
            f"{', '.join(self.channels) or 'every channel'}, with no formal guarantee."
        )

    def change(self, name: str, values: Floats, rng: np.random.Generator) -> Floats:
        return values + rng.laplace(0, self.scale, values.shape) * spreads(values)


class RotateAxes(_ByChannel, frozen=True, tag="rotate-axes"):
    def describe(self) -> str:
        return "The axes of each recording are turned at random."

    def apply(self, signals: Signals, rng: np.random.Generator) -> Signals:
        turn = Rotation.from_quat(rng.normal(size=4)).as_matrix()  # one turn, so that the sensors still agree
        chosen = [
            n
            for n, s in signals.items()
            if s.values.shape[1:] == (3,) and (n in self.channels or not self.channels)
        ]
        return signals | {name: replace(signals[name], values=signals[name].values @ turn) for name in chosen}


class ResetClock(SignalStep, frozen=True, tag="reset-clock"):
    """The time between a person's recordings is a fingerprint too, so none of it is kept."""

    changes_samples: ClassVar = False

    def describe(self) -> str:
        return "Each recording is moved to start at midnight on a made-up day, the same for everyone."

    def arrange(self, placed: list[Placed]) -> list[Placed]:
        sessions = sorted({place.recording.session for place in placed})
        parts = Counter((place.recording.person, place.recording.session) for place in placed)
        part_days = 1 + max(place.seconds for place in placed) // DAY
        session_days = 30 + part_days * max(parts.values())
        earlier: Counter[tuple[str, str]] = Counter()
        moved = []
        for place in sorted(placed, key=lambda place: place.recording.start):
            person, session = place.recording.person, place.recording.session
            day = session_days * sessions.index(session) + part_days * earlier[person, session]
            earlier[person, session] += 1
            moved.append(replace(place, shift=FIRST_DAY + DAY * day - place.recording.start))
        return moved


def session_patterns(recordings: Sequence[Recording]) -> dict[str, int]:
    """For each person, how many have the same sessions."""
    sessions: dict[str, frozenset[str]] = defaultdict(frozenset)
    for recording in recordings:
        sessions[recording.person] |= {recording.session}
    counts = Counter(sessions.values())
    return {person: counts[own] for person, own in sessions.items()}


class SuppressRare(SignalStep, frozen=True, tag="suppress-rare"):
    k: GroupSize
    changes_samples: ClassVar = False
    attacker: ClassVar = "skips"

    def describe(self) -> str:
        return f"People are left out unless at least {self.k} have the same sessions."

    def arrange(self, placed: list[Placed]) -> list[Placed]:
        alike = session_patterns([place.recording for place in placed])
        if not (kept := [place for place in placed if alike[place.recording.person] >= self.k]):
            raise InputError(
                f"No {self.k} people have the same sessions, so suppress-rare leaves nobody. Lower its k."
            )
        return kept
