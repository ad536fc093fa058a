"""Simulated wrist recordings, with a dial from identical people to distinct ones.

The numbers in the formulas are the simulation's definition. They are meant to look like a wristband's signals,
and are no estimates to be quoted.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.signal import lfilter
from scipy.spatial.transform import Rotation

from wearaudit.data.arrays import Floats
from wearaudit.data.errors import InputError
from wearaudit.data.recording import UNITS, Recording, Signal
from wearaudit.data.simulate import MOST_DISTINCT, simulated_ids
from wearaudit.data.study import DAY, HOUR, Study

RATES = {"acc": 32.0, "ppg": 64.0, "eda": 4.0, "temp": 4.0}  # Hz: an Empatica E4's
FIRST_MORNING = 19_723 * DAY + 9 * HOUR  # 1 January 2024
_STEPS_PER_G = 64  # the E4's resolution


def simulate_signals(
    people: int = 12, minutes: float = 10, *, sessions: int = 2, distinct: float = 1.0, seed: int = 0
) -> Study:
    """Simulate a study of acceleration, pulse wave, skin conductance and temperature at the wrist.

    Args:
        people: How many take part.
        minutes: The length of each recording, 0.5 or more.
        sessions: Recordings of each person, a week apart.
        distinct: From 0 to 3. It scales what differs between people, and what differs between sessions: how the
            strap sits, the skin's contact, the room. At 0 no attack can beat chance.
        seed: The same arguments and seed give the same study.

    Returns:
        A study in which every id begins with "simulated-". A recording's signals are made when it is loaded.

    Examples:
        >>> simulate_signals(3, 1)
        <simulated study of 3 people: acc, ppg, eda, temp>
    """
    if people < 1 or sessions < 1 or minutes < 0.5 or not 0 <= distinct <= MOST_DISTINCT:
        raise InputError(
            "A simulation needs at least 1 person, 1 session and 0.5 minutes, and `distinct` from 0 to 3."
        )
    recordings = []
    for person, name in enumerate(simulated_ids(people)):
        weekday = int(distinct * person) % 5
        for session in range(sessions):
            start = float(FIRST_MORNING + DAY * (7 * session + weekday))
            load = partial(_record, seed, person, session, start, 60 * minutes, distinct)
            visit = f"visit {session + 1}"
            recordings.append(Recording(name, visit, start, tuple(RATES), load, source=f"{name}, {visit}"))
    return Study((), recordings=tuple(recordings))


@dataclass(frozen=True)
class _SessionVariation:
    lasting: np.random.Generator  # gives the same draws in each of a person's sessions
    rng: np.random.Generator
    distinct: float
    seconds: float

    def trait(self, person: float, session: float) -> float:
        """A value for this session, from the spreads between people and between one person's sessions."""
        return self.distinct * (self.lasting.normal(0, person) + self.rng.normal(0, session))

    def wander(self, rate: float, memory: float) -> Floats:
        """Noise of unit size that forgets itself in `memory` seconds."""
        keep = np.exp(-1 / (rate * memory))
        noise = self.rng.normal(size=round(self.seconds * rate))
        return lfilter([np.sqrt(1 - keep**2)], [1, -keep], noise, zi=[keep * self.rng.normal()])[0]


def _record(
    seed: int, person: int, session: int, start: float, seconds: float, distinct: float
) -> dict[str, Signal]:
    draw = _SessionVariation(
        np.random.default_rng([seed, 0, person]),
        np.random.default_rng([seed, 1, person, session]),
        distinct,
        seconds,
    )
    makers = {"acc": _acceleration, "ppg": _pulse_wave, "eda": _conductance, "temp": _temperature}
    return {
        name: Signal(makers[name](draw, rate).astype(np.float32), rate, start, UNITS[name])
        for name, rate in RATES.items()
    }


def _acceleration(draw: _SessionVariation, rate: float) -> Floats:
    """Gravity as the arm shifts, and bouts of rhythmic movement."""
    posture = np.column_stack([draw.trait(0.12, 0.2) + 0.4 * draw.wander(rate, 6) for _ in range(3)])
    gravity = Rotation.from_rotvec(lfilter([0.1], [1, -0.9], posture, axis=0)).apply([0.3, 0.2, 0.93])
    bouts = np.maximum(draw.wander(rate, 4) - 0.5, 0) * np.exp(draw.trait(0.2, 0.2))
    hertz = 1.8 + draw.trait(0.1, 0.06) + 0.25 * draw.wander(rate, 3)
    phase = 2 * np.pi * np.cumsum(hertz) / rate
    swing = np.column_stack([np.sin(phase + axis + draw.trait(0.3, 0.3)) for axis in range(3)])
    acceleration = gravity + 0.3 * bouts[:, None] * swing + draw.rng.normal(0, 0.008, swing.shape)
    return np.round(_STEPS_PER_G * acceleration) / _STEPS_PER_G


def _pulse_wave(draw: _SessionVariation, rate: float) -> Floats:
    """Each beat is a forward wave and its reflection; breathing sways its timing and size."""
    breaths_a_second = 0.25 + draw.trait(0.02, 0.02) + 0.02 * draw.wander(rate, 5)
    breath = np.sin(2 * np.pi * np.cumsum(breaths_a_second) / rate)
    heart_rate = 72 * np.exp(draw.trait(0.09, 0.06) + 0.07 * draw.wander(rate, 8) + 0.03 * breath)
    phase = np.cumsum(heart_rate / 60 / rate) % 1
    height = 0.45 * np.exp(draw.trait(0.2, 0.12) + 0.2 * draw.wander(rate, 6))
    delay = 0.52 + draw.trait(0.03, 0.015) + 0.025 * draw.wander(rate, 6)
    forward = np.exp(-(((phase - 0.22) / 0.11) ** 2))
    reflection = height * np.exp(-(((phase - delay) / 0.17) ** 2))
    wave = forward + reflection - 0.33
    size = 90 * np.exp(draw.trait(0.2, 0.4) + 0.3 * draw.wander(rate, 8) + 0.08 * breath)
    return size * (wave + 0.06 * draw.wander(rate, 0.1))


def _conductance(draw: _SessionVariation, rate: float) -> Floats:
    level = 1.5 * np.exp(draw.trait(0.4, 0.5))
    count = round(draw.seconds * rate)
    fires = draw.rng.random(count) < 0.06 / rate * np.exp(draw.trait(0.3, 0.3))
    bursts = np.where(fires, draw.rng.gamma(2, 0.06, count), 0)
    rise, decay = np.exp(-1 / (0.7 * rate)), np.exp(-1 / (3 * rate))
    responses = lfilter([0, decay - rise], [1, -rise - decay, rise * decay], bursts)
    tonic = np.exp(0.3 * draw.distinct * lfilter([0.01], [1, -0.99], draw.wander(rate, 300)))
    return level * (tonic + 2 * responses) + draw.rng.normal(0, 0.003, count)


def _temperature(draw: _SessionVariation, rate: float) -> Floats:
    drift = draw.distinct * 0.7 * lfilter([0.01], [1, -0.99], draw.wander(rate, 400))
    return np.round(32.5 + draw.trait(0.4, 0.7) + drift + 0.02 * draw.wander(rate, 2), 2)
