"""How well a release keeps what analysts take from raw signals."""

from collections.abc import Sequence

import numpy as np

from wearaudit.data.recording import Signal
from wearaudit.data.utility import Analysis
from wearaudit.signals.summaries import summarise, time_span

__all__ = ["compare_summaries", "summarise", "time_span"]


def compare_summaries(pairs: Sequence[tuple[dict[str, Signal], dict[str, Signal] | None]]) -> list[Analysis]:
    """From each recording's clean summaries by the minute and its released ones (None if it is withheld)."""
    released = [(old, new) for old, new in pairs if new is not None]
    analyses = []
    for channel, name in (
        ("hr", "heart rate"),
        ("activity", "activity level"),
        ("responses", "skin responses"),
    ):
        both = [
            (o[channel].values, n[channel].values if channel in n else o[channel].values * np.nan)
            for o, n in released
            if channel in o
        ]
        old, new = np.concatenate([np.empty((2, 0)), *map(np.array, both)], axis=1)
        old, new = old[~np.isnan(old)], new[~np.isnan(old)]
        if len(old) < 2 or np.ptp(old) == 0:
            continue
        kept = ~np.isnan(new)
        if kept.mean() < 0.5:
            analyses.append(Analysis(name, 1.0, False, "it cannot be worked out from the release"))
        elif channel == "hr":
            error = float(np.abs(new - old)[kept].mean())
            analyses.append(
                Analysis(
                    name, min(error / float(old.std()), 1), error <= 3, f"off by {error:.1f} beats a minute"
                )
            )
        else:
            r = float(np.corrcoef(old[kept], new[kept])[0, 1]) if np.ptp(new[kept]) > 0 else 0.0
            analyses.append(
                Analysis(name, min(1 - r, 1), r > 0.9, f"correlates {r:.2f} with the original, by the minute")
            )
    share = len(released) / len(pairs)
    return [*analyses, Analysis("sample size", 1 - share, share >= 0.8, f"{share:.0%} of the recordings")]
