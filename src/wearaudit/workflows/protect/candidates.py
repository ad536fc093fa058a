"""The recipes that the search tries, by family, each from the mildest to the strongest."""

import math

from wearaudit.data.arrays import spreads
from wearaudit.data.panel import Panel
from wearaudit.data.recording import Recording
from wearaudit.data.release import FEWEST_HOLDERS
from wearaudit.protections import signals as s
from wearaudit.protections.people import Generalise, Microaggregate
from wearaudit.protections.redraw import SETTINGS, Redraw
from wearaudit.protections.times import RemoveDates, TrimLengths
from wearaudit.protections.values import DropColumns, Noise, Round, numbers
from wearaudit.workflows.protect.making import Steps


def table_candidates(
    panel: Panel, keep: list[str], held: list[tuple[str, ...]], max_risk: float
) -> dict[str, list[Steps]]:
    """`held` are the groups of columns whose associations matter most."""
    k = min(max(math.ceil(1 / max_risk), 2), panel.records)
    banded = (Generalise(k),) if panel.attributes else ()
    # Whatever is done to the values, calendars and attributes still single people out.
    undated = (RemoveDates(), TrimLengths(k), *banded)
    families: dict[str, list[Steps]] = {}
    if panel.records >= FEWEST_HOLDERS:
        families["redrawing"] = [(Redraw(shrink=shrink, hold=tuple(held)),) for shrink in SETTINGS]
        others = tuple(c.name for c in (*panel.columns, *panel.attributes) if c.name not in keep)
        if (
            others
            and set(panel.names) & set(keep)
            and not set(others) & {name for group in held for name in group}
        ):
            families["redrawing, kept columns"] = [
                (DropColumns(others), *steps) for steps in families["redrawing"]
            ]
    # These keep a record for each person, and so seldom pass `membership`. They show what the choice was between.
    spread = dict(zip(panel.names, spreads(panel.values), strict=True))
    if units := {name: float(f"{spread[name]:.1g}") for name in numbers(panel) if spread[name]}:
        families["rounding"] = [(Round(units), *undated)]
    families["noise"] = [(Noise(scale), *undated) for scale in (1.0, 4.0)]
    families["microaggregation"] = [(Microaggregate(k), *banded)]
    return families


def signal_candidates(
    recordings: list[Recording], channels: list[str], keep: list[str], max_risk: float
) -> dict[str, list[Steps]]:
    ending: Steps = (s.ResetClock(),)
    raw: list[s.SignalStep] = [s.RotateAxes()]
    if {"ppg", "hr"} <= set(channels) and "ppg" not in keep:
        raw.insert(0, s.DropChannels(("ppg",)))
    if others := tuple(name for name in channels if name not in ("acc", "hr", "ibi")):
        raw.append(s.Normalise(channels=others))
    families: dict[str, list[Steps]] = {"raw signals": [(*raw, *ending)]}
    if "ppg" in keep:  # no summary keeps it
        return families

    families["summaries"] = [(s.Summarise(), *ending)]
    alike = s.session_patterns(recordings).values()
    if min(alike) < (k := math.ceil(1 / max_risk)) <= max(alike):
        ending = (s.SuppressRare(k), *ending)
    families["normalised summaries"] = [(s.Summarise(), s.Normalise(), *ending)]
    families["noisy summaries"] = [(s.Summarise(), s.Normalise(), s.SignalNoise(1.0), *ending)]
    return families
