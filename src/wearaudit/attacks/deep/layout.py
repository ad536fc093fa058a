"""Each signal's place in a row of clips."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from wearaudit.data.arrays import Bools, Floats, Ints
from wearaudit.data.samples import Samples

# The series of each signal. A device that reports only the amount of movement has the one series `acc`.
SIGNALS = {
    "acc": ("acc x", "acc y", "acc z", "acc"),
    "eda": ("eda", "phasic", "tonic"),
    **{name: (name,) for name in ("ppg", "bvp", "hr", "br", "ibi", "tonic", "phasic", "temp")},
}
MOST_FITTED = 4_000  # clips that scales and contexts are fitted on: more cost time, and hardly move a median
LARGEST = 1e9  # beyond any sensor, and with a fourth power that float32 still holds


@dataclass(frozen=True)
class ClipLayout:
    """For each signal that a release has, its columns: series x samples."""

    columns: dict[str, Ints]

    def windows(self, values: Floats, signal: str) -> Floats:
        """One signal as clips x series x samples."""
        return values[:, self.columns[signal]].clip(-LARGEST, LARGEST).astype(np.float32, order="C")

    def present(self, values: Floats) -> Bools:
        """Which clips have anything of these signals."""
        return np.any([np.isfinite(values[:, c]).any(axis=(1, 2)) for c in self.columns.values()], axis=0)


def layout_of(release: Samples, signals: Iterable[str]) -> ClipLayout:
    """Where those of the `signals` lie that the release has any value of."""
    families = defaultdict(list)
    for column, feature in enumerate(release.features):
        families[feature.family].append(column)
    filled = np.asarray(np.isfinite(release.values).any(axis=0))
    found = {
        signal: [families[name] for name in SIGNALS[signal] if filled[families[name]].any()]
        for signal in signals
    }
    return ClipLayout({signal: np.array(columns) for signal, columns in found.items() if columns})


def evenly_thinned(values: Floats) -> Floats:
    """Evenly spaced rows: enough for a scale or a few clusters."""
    return values[:: len(values) // MOST_FITTED + 1]
