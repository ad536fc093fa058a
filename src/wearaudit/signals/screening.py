"""Blank the parts of a recording that say nothing about the wearer, or say it twice.

Removing good data understates risk, so every rule keeps what it is unsure about.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from wearaudit.data.arrays import Bools, Floats
from wearaudit.data.recording import UNITS, Signal
from wearaudit.signals.contact import Spans, judge_contact
from wearaudit.signals.repeats import find_repeats
from wearaudit.signals.stretches import runs

Kind = Literal["off the wrist", "impossible values", "flat or invalid channel", "repeated stretch"]

# In the units of `UNITS`, and wider than any wearer gives. Some EDA sensors dip a little below zero on dry skin.
POSSIBLE = {
    "acc": (-200.0, 200.0),
    "eda": (-1.0, 200.0),
    "temp": (5.0, 50.0),
    "hr": (20.0, 260.0),
    "ibi": (0.2, 3.0),
}
FROM_PULSE = ("ppg", "hr", "ibi")
# A sensor is stuck after so long, and so many samples, of one value. Less would blank a clipped pulse.
STUCK_SECONDS, STUCK_SAMPLES = 10.0, 8
SETTLING = 3.0  # seconds for which a pulse sensor's filter rings after it starts
SLACK = 1.0  # seconds by which the channels of one recording may end apart
EDA_SETTLING = 2  # samples that are still rising after a sensor's opening zeros
PPG_OPENING, PPG_ZEROS = 5, 4  # a pulse sensor is starting up if, of its first so many samples, so many are 0


@dataclass(frozen=True)
class Finding:
    """What `screen` blanked. No sample is counted twice.

    Attributes:
        kind: The reason.
        channel: The signal's name.
        seconds: How much of it was blanked for that reason.

    Examples:
        >>> Finding("impossible values", "temp", 60.0).channel
        'temp'
    """

    kind: Kind
    channel: str
    seconds: float


def screen(signals: dict[str, Signal]) -> tuple[dict[str, Signal], list[Finding]]:
    """Set the bad parts of one recording to NaN. The input is not changed.

    Channels with an unknown name or unit lose only repeated stretches. The first seconds, in which a sensor starts
    up, are blanked without a finding.

    Args:
        signals: The recording's channels by name, as `Recording.load` gives them.

    Returns:
        The screened channels, without any that has nothing left, and what was found.

    Examples:
        >>> temp = np.r_[np.full(240, 209.0), np.full(2160, 33.0)]
        >>> kept, findings = screen({"temp": Signal(temp, rate=4, start=0, unit="°C")})
        >>> findings
        [Finding(kind='impossible values', channel='temp', seconds=60.0)]
    """
    kept = {name: replace(signal, values=_as_floats(signal.values)) for name, signal in signals.items()}
    known = {name: signal for name, signal in kept.items() if _is_known(name, signal)}
    lost: dict[tuple[Kind, str], float] = {}

    def blank(kind: Kind, name: str, bad: Bools) -> None:
        if bad.any():
            rows = _rows(kept[name])
            if count := np.count_nonzero(~np.isnan(rows[bad]).all(axis=1)):
                lost[kind, name] = lost.get((kind, name), 0.0) + count / kept[name].rate
            rows[bad] = np.nan

    def blank_spans(kind: Kind, name: str, spans: Spans) -> None:
        if spans and kept[name].values.size:
            blank(kind, name, _during(kept[name], spans))

    # First, since blanking anything else would make a copy differ from its original.
    copies = [span for signal in known.values() for span in _copies(signal)]
    for name in kept:
        blank_spans("repeated stretch", name, copies)

    for name, signal in known.items():
        blank("impossible values", name, _impossible(name, _rows(signal)))
        signal.values[: _start_up(name, signal)] = np.nan

    contact = judge_contact(known)
    for name, signal in known.items():
        blank_spans("off the wrist", name, contact.off)
        blank("flat or invalid channel", name, _stuck(name, signal))
        if name in FROM_PULSE:
            # A device goes on deriving plausible heart rates from noise.
            blank_spans("flat or invalid channel", name, contact.no_pulse)
        elif name == "temp":
            blank_spans("flat or invalid channel", name, contact.covered)

    findings = [Finding(kind, name, float(seconds)) for (kind, name), seconds in lost.items()]
    return {name: signal for name, signal in kept.items() if not np.isnan(signal.values).all()}, findings


def _is_known(name: str, signal: Signal) -> bool:
    """Whether the rules apply: the channel is a standard one, in its standard unit. PPG has no unit."""
    if name not in UNITS or not signal.values.size:
        return False
    return name == "ppg" or signal.unit in ("", UNITS[name])


def _as_floats(values: Floats) -> Floats:
    return np.array(values, np.result_type(values, np.float32), order="C")


def _rows(signal: Signal) -> Floats:
    return signal.values.reshape(len(signal.values), -1)


def _during(signal: Signal, spans: Spans) -> Bools:
    mask = np.zeros(len(signal.values), bool)
    for span in spans:
        first, stop = (max(round((time - signal.start) * signal.rate), 0) for time in span)
        mask[first:stop] = True
    return mask


def _copies(signal: Signal) -> Spans:
    return [
        (signal.start + first / signal.rate, signal.start + stop / signal.rate + SLACK)
        for first, stop in find_repeats(signal.values, signal.rate)
    ]


def _any_axis(mask: Bools) -> Bools:
    # Many times faster than `any(axis=1)` over so few columns.
    merged = mask[:, 0].copy()
    for column in mask.T[1:]:
        merged |= column
    return merged


def _impossible(name: str, rows: Floats) -> Bools:
    if name not in POSSIBLE:
        return _any_axis(np.isinf(rows))
    low, high = POSSIBLE[name]
    return _any_axis((rows < low) | (rows > high))


def _start_up(name: str, signal: Signal) -> int:
    """How many leading samples to drop: sensors open with exact zeros, and then settle."""
    if name not in ("ppg", "eda") or signal.rate < 1:
        return 0
    zeros = np.flatnonzero(_rows(signal)[: round(signal.rate / 2) + 1, 0] == 0)
    if name == "eda":
        return int(zeros[-1]) + 1 + EDA_SETTLING if len(zeros) else 0
    # A running pulse wave crosses zero too, but does not stay there.
    if np.count_nonzero(zeros < PPG_OPENING) >= PPG_ZEROS:
        return round(SETTLING * signal.rate)
    return 0


def _stuck(name: str, signal: Signal) -> Bools:
    """Where a sensor gave no reading. A steady level is a reading, except from a pulse sensor."""
    rows = _rows(signal)
    stuck = np.zeros(len(rows), bool)
    shortest = max(STUCK_SECONDS * signal.rate, STUCK_SAMPLES)
    if name == "ppg":
        for first, stop in runs(~_any_axis(rows[1:] != rows[:-1]), shortest):
            stuck[first : stop + 1] = True
    elif name == "eda":
        for first, stop in runs(rows[:, 0] == 0, shortest):
            stuck[first:stop] = True
    elif not (np.abs(rows) > 0).any():
        stuck[:] = True
    return stuck
