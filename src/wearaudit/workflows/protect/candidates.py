"""The recipes that the search tries, by family, each from the mildest to the strongest."""

import math

from wearaudit.data.arrays import spreads
from wearaudit.data.panel import Panel
from wearaudit.data.recording import Recording
from wearaudit.data.release import FEWEST_HOLDERS
from wearaudit.formats.writing import E4_FILES
from wearaudit.protections import signals as s
from wearaudit.protections.people import Generalise, Microaggregate, SwapDays
from wearaudit.protections.redraw import Redraw
from wearaudit.protections.times import RemoveDates, TrimLengths
from wearaudit.protections.values import DropColumns, Noise, RemoveBaseline, Round, numbers
from wearaudit.workflows.protect.subject import Steps


def table_candidates(panel: Panel, keep: list[str], max_risk: float) -> dict[str, list[Steps]]:
    k = max(math.ceil(1 / max_risk), 2)
    sizes = sorted({min(size, panel.records) for size in (max(k // 2, 2), k, 3 * k // 2, 2 * k, 4 * k)})
    banded = (Generalise(k),) if panel.attributes else ()
    # Whatever is done to the values, calendars and attributes still single people out.
    undated = (RemoveDates(), TrimLengths(k), *banded)
    spread = dict(zip(panel.names, spreads(panel.values), strict=True))
    rounded = [
        Round({n: float(f"{size * spread[n]:.1g}") for n in numbers(panel) if spread[n]}) for size in (1, 3)
    ]
    families: dict[str, list[Steps]] = {
        "rounding": [(step, *undated) for step in rounded if step.to],
        "noise": [(Noise(scale), *undated) for scale in (0.5, 1.0, 2.0, 4.0, 8.0)],
        "baseline and noise": [(RemoveBaseline(), Noise(scale), *undated) for scale in (1.0, 3.0)],
        "swapping": [
            (SwapDays(size), *undated) for size in sorted({min(2 * k, panel.records), panel.records})
        ],
        "microaggregation": [(Microaggregate(size), *banded) for size in sizes[:4]],
    }
    if panel.records >= FEWEST_HOLDERS:
        common = (Generalise(FEWEST_HOLDERS, together=False),) if panel.attributes else ()
        families["redrawing"] = [(*common, Redraw(size)) for size in sizes if size >= FEWEST_HOLDERS]
    others = tuple(c.name for c in (*panel.columns, *panel.attributes) if c.name not in keep)
    if others and set(panel.names) & set(keep):
        for family in ("noise", "microaggregation", "redrawing"):
            fewer = [(DropColumns(others), *steps) for steps in families.get(family, [])[1:3]]
            families[f"{family}, kept columns"] = fewer
    return families


def signal_candidates(
    recordings: list[Recording], channels: list[str], keep: list[str], max_risk: float
) -> dict[str, list[Steps]]:
    levels = tuple(name for name in channels if name not in ("acc", "ppg", "hr", *keep))
    summary = (s.Summarise(), *[s.DropChannels(levels)] * bool(levels))
    clock = s.ResetClock()
    endings: list[Steps] = [(clock,)]
    alike = s.session_patterns(recordings).values()
    if min(alike) < (k := math.ceil(1 / max_risk)) <= max(alike):
        endings.append((s.SuppressRare(k), clock))

    families: dict[str, list[Steps]] = {}
    if set(channels) <= set(E4_FILES):
        pulse = [s.DropChannels(("ppg",))] * ({"ppg", "hr"} <= set(channels) and "ppg" not in keep)
        others = tuple(name for name in channels if name not in ("acc", "hr"))
        families["raw signals"] = [
            (*pulse, s.RotateAxes(), *[s.Normalise(channels=others)] * bool(others), clock)
        ]
        if "ppg" in keep:  # no summary keeps it
            return families
    sources = {"hr": {"ppg", "hr"}, "activity": {"acc"}}
    alone = [
        s.DropChannels(("responses", *(other for other in sources if other != name)))
        for name, own in sources.items()
        if own & set(channels) and set(keep) <= own
    ]
    return families | {
        "one noisy summary": [
            (*summary, one, s.Normalise(), s.SignalNoise(1.0), *endings[-1]) for one in alone
        ],
        "summaries": list(dict.fromkeys([(s.Summarise(), clock), (*summary, clock)])),
        "normalised summaries": [(*summary, s.Normalise(), *ending) for ending in endings],
        "noisy summaries": [
            (*summary, s.Normalise(), s.SignalNoise(scale), *endings[-1]) for scale in (0.5, 1.0)
        ],
    }
