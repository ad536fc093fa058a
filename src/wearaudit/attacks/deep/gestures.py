"""The gesture that a clip shows, found by clustering the release's motion."""

from dataclasses import dataclass

import numpy as np

from wearaudit.attacks.deep.layout import MOST_FITTED, ClipLayout, evenly_thinned, layout_of
from wearaudit.attacks.deep.scaling import fill_gaps
from wearaudit.data.arrays import Floats, Ints
from wearaudit.data.samples import Samples
from wearaudit.signals.contexts import Contexts, fit_contexts
from wearaudit.signals.motion_features import paper_features
from wearaudit.signals.motion_windows import WINDOW


def motion_features(layout: ClipLayout, values: Floats) -> Floats:
    """The paper's gesture features; for the amount of movement alone, its sorted values."""
    windows = fill_gaps(layout.windows(values, "acc"))
    if windows.shape[1:] == (3, WINDOW):
        return paper_features(windows)
    return np.arcsinh(np.sort(windows)).reshape(len(values), -1)


@dataclass(frozen=True)
class Gestures:
    """Call it on clips for the context of each: -1 where there is no acceleration."""

    layout: ClipLayout
    contexts: Contexts | None

    def __call__(self, values: Floats) -> Ints:
        if self.contexts is None:
            return np.full(len(values), -1)
        blocks = np.array_split(values, len(values) // MOST_FITTED + 1)
        return np.concatenate([self.contexts(motion_features(self.layout, block)) for block in blocks])


def fit_gestures(release: Samples, seed: int) -> Gestures:
    layout = layout_of(release, ["acc"])
    if not layout.columns:
        return Gestures(layout, None)
    return Gestures(layout, fit_contexts(motion_features(layout, evenly_thinned(release.values)), seed=seed))
