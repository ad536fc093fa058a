"""The recipes that the search tries, by family, each from the mildest to the strongest."""

import math
from dataclasses import dataclass

from wearaudit.data.arrays import spreads
from wearaudit.data.panel import Panel
from wearaudit.data.recording import Recording
from wearaudit.data.release import FEWEST_HOLDERS
from wearaudit.protections import signals as s
from wearaudit.protections.bands import Generalise
from wearaudit.protections.correlated_noise import CorrelatedNoise
from wearaudit.protections.people import Microaggregate
from wearaudit.protections.redraw import SETTINGS, Redraw
from wearaudit.protections.times import RemoveDates, ShiftDates, TrimLengths
from wearaudit.protections.values import DropColumns, Noise, RemoveBaseline, Round, numbers
from wearaudit.workflows.protect.making import Steps

# For real records. In benchmarks/real_records.py, rounding by over half a standard deviation spoils correlations,
# and noise in over half of the variation gains little, since people are then found by their usual level.
ROUNDINGS, NOISE_SHARES = (0.1, 0.5), (0.25, 0.5)
# A small study cannot show that the differences between people are gone, so the search never trusts this to be sound.
ONLY_IF_PICKED = "real records, without baselines"


@dataclass(frozen=True)
class Asked:
    """What matters to the recipient, by the study's names: columns to `keep`, those of each formula, and a `label`.

    Whoever `predicts` may need any column. Under `controlled` access, what is named stays exact.
    """

    keep: list[str]
    held: list[tuple[str, ...]]
    label: list[str]
    predicts: bool
    controlled: bool

    @property
    def columns(self) -> list[str]:
        return list(
            dict.fromkeys([*self.keep, *(name for group in self.held for name in group), *self.label])
        )


def table_candidates(
    panel: Panel, keep: list[str], held: list[tuple[str, ...]], max_risk: float
) -> dict[str, list[Steps]]:
    """`held` are the groups of columns whose associations matter most."""
    k = _group_size(panel, max_risk)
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
    if units := _units(panel, numbers(panel), 1):
        families["rounding"] = [(Round(units), *undated)]
    families["noise"] = [(Noise(scale), *undated) for scale in (1.0, 4.0)]
    families["microaggregation"] = [(Microaggregate(k), *banded)]
    return families


def real_candidates(
    panel: Panel, channels: list[str], asked: Asked, max_risk: float, *, shifted: bool
) -> dict[str, list[Steps]]:
    """The first changes least. Nothing is dropped, and no value is changed, unless the user said what matters."""
    shift = (ShiftDates(),) if shifted else ()
    named = asked.columns
    exact = tuple(column.name for column in panel.attributes if column.name in named)
    families: dict[str, list[Steps]] = {"real records": [shift]}
    if len(exact) < len(panel.attributes):
        sizes = dict.fromkeys([FEWEST_HOLDERS, max(_group_size(panel, max_risk), FEWEST_HOLDERS)])
        bandings = [Generalise(FEWEST_HOLDERS, False, exact), *(Generalise(k, True, exact) for k in sizes)]
        families["real records"] = [(*shift, banding) for banding in bandings]
    last = families["real records"][-1]

    dropping: Steps = ()
    if asked.keep or not asked.predicts:
        if set(named) & set(panel.names) and (others := tuple(n for n in panel.all_names if n not in named)):
            panel, last = panel.without(others), (DropColumns(others), *shift)
            dropping = last
        if set(named) & set(channels) and (others := tuple(name for name in channels if name not in named)):
            dropping = last = (*last, s.DropChannels(others))
    if dropping:
        families["real records, fewer columns"] = [last]

    # Finer tables would give a changed value away, and real records keep every resolution.
    free = [
        name
        for name in numbers(panel)
        if not (asked.controlled and name in named) and name not in asked.label
    ]
    if (named or asked.predicts) and not panel.finer and _units(panel, free, 1):
        families["real records, rounded"] = [(*last, Round(_units(panel, free, size))) for size in ROUNDINGS]
        if free == numbers(panel):
            families["real records, with noise"] = [(*last, CorrelatedNoise(share)) for share in NOISE_SHARES]
            families[ONLY_IF_PICKED] = [(*last, RemoveBaseline(), CorrelatedNoise(NOISE_SHARES[-1]))]
    return families


def _group_size(panel: Panel, max_risk: float) -> int:
    """The fewest people among whom a guess is right no more often than the limit."""
    return min(max(math.ceil(1 / max_risk), 2), panel.records)


def _units(panel: Panel, names: list[str], size: float) -> dict[str, float]:
    """For each of these columns that varies, a round number near `size` standard deviations."""
    spread = dict(zip(panel.names, spreads(panel.values), strict=True))
    return {name: float(f"{size * spread[name]:.1g}") for name in names if spread[name] > 0}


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
