"""Find and name gestures with an RBF support vector machine, trained on the user's own labels."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wearaudit.data.arrays import Floats, Ints
from wearaudit.data.errors import InputError
from wearaudit.data.threads import import_lock
from wearaudit.signals.episodes import Episodes, choose_episodes
from wearaudit.signals.motion_features import paper_features, texture_features
from wearaudit.signals.motion_windows import RATE, SECONDS, over_windows, resample_sensors, window_starts
from wearaudit.signals.rqa import quantify

RADII = (0.05, 0.2)  # g
MOST_WINDOWS = 30_000  # training time grows with the square of this
# The other wrist, the device turned around, and both. The z axis points out of the skin in each.
OTHER_WEARINGS = ((-1, 1, 1), (1, -1, 1), (-1, -1, 1))

Labels = NDArray[Any]


@dataclass(frozen=True)
class LabelledMotion:
    """One recording: `acc` in g, and `gyro` and `mag` if there are any, each (samples, 3) at `rate` Hz.

    `labels` has a number or a string for every sample.
    """

    acc: Floats
    rate: float
    labels: Labels
    gyro: Floats | None = None
    mag: Floats | None = None


@dataclass(frozen=True)
class GestureModel:
    """What `train_gestures` returns. Its methods need the `sensors` it was trained on, at any rate."""

    labels: Labels
    sensors: tuple[str, ...]
    rest: int | str | None
    svm: Any

    def find(
        self, acc: Floats, rate: float, *, gyro: Floats | None = None, mag: Floats | None = None
    ) -> Episodes:
        """Episodes as from `find_episodes`, placed and flagged by `score`."""
        motion = self._motion(acc, rate, gyro, mag)
        starts = window_starts(motion)
        return choose_episodes(starts, self._score(motion, starts))

    def score(
        self,
        acc: Floats,
        rate: float,
        starts: Floats,
        *,
        gyro: Floats | None = None,
        mag: Floats | None = None,
    ) -> Floats:
        """For the 2.5 s from each of `starts`: positive if a gesture lies at its middle, NaN if it has a gap."""
        return self._score(self._motion(acc, rate, gyro, mag), starts)

    def name(
        self,
        acc: Floats,
        rate: float,
        starts: Floats,
        *,
        gyro: Floats | None = None,
        mag: Floats | None = None,
    ) -> Labels:
        """The label at the middle of the 2.5 s from each of `starts`, as objects: None if it has a gap."""
        motion = self._motion(acc, rate, gyro, mag)
        codes = over_windows(lambda windows: self.svm.predict(_describe(windows))[:, None], motion, starts)
        return np.array([*self.labels.tolist(), None], object)[np.nan_to_num(codes[:, 0], nan=-1).astype(int)]

    def _score(self, motion: Floats, starts: Floats) -> Floats:
        """By how much the strongest gesture wins its duel with rest.

        Gestures have little in common, so this finds them better than one machine for all of them together.
        """
        if self.rest is None:
            return over_windows(lambda windows: np.ones((len(windows), 1)), motion, starts)[:, 0]
        rest = self.labels.tolist().index(self.rest)
        first, second = np.triu_indices(len(self.labels), 1)
        signs = (second == rest).astype(int) - (first == rest)
        if len(self.labels) == 2:
            signs = (
                -signs
            )  # scikit-learn's margin favours the first of a pair, except where there is one pair

        def decide(windows: Floats) -> Floats:
            margins = self.svm.decision_function(_describe(windows)).reshape(len(windows), -1)
            return (margins * signs)[:, signs != 0].max(axis=1, keepdims=True)

        return over_windows(decide, motion, starts)[:, 0]

    def _motion(self, acc: Floats, rate: float, gyro: Floats | None, mag: Floats | None) -> Floats:
        given = {"gyro": gyro, "mag": mag}
        if missing := [name for name, values in given.items() if name in self.sensors and values is None]:
            raise InputError(f"The model needs {' and '.join(missing)}. Pass that too, or train without it.")
        return resample_sensors(acc, rate, *(given[name] if name in self.sensors else None for name in given))


def train_gestures(
    recordings: Iterable[LabelledMotion],
    *,
    rest: int | str | None = None,
    any_wrist: bool = False,
    seed: int = 0,
) -> GestureModel:
    """Train on the sensors that all `recordings` have.

    `rest` is the label that means "no gesture". Without one, every window counts as a gesture. `any_wrist`
    also trains on mirrored copies, for people who wear the device on the other wrist or the other way round;
    leave it off if two gestures are mirror images. `seed` draws those copies, and the sample of a large set.
    """
    recordings = list(recordings)
    extra = [name for name in ("gyro", "mag") if all(getattr(one, name) is not None for one in recordings)]
    motions, starts, found = [], [], []
    for one in recordings:
        if len(one.labels) != len(one.acc):
            raise InputError(
                f"labels must have one entry for each of {len(one.acc)} samples; got {len(one.labels)}."
            )
        gyro, mag = one.gyro if "gyro" in extra else None, one.mag if "mag" in extra else None
        motion = resample_sensors(one.acc, one.rate, gyro, mag)
        times = window_starts(motion)
        times = times[~np.isnan(over_windows(lambda windows: windows[:, :1, 0], motion, times)[:, 0])]
        motions.append(motion)
        starts.append(times)
        found.append(np.asarray(one.labels)[((times + SECONDS / 2) * one.rate).astype(int)])
    labels, codes = np.unique(np.concatenate(found) if found else [], return_inverse=True)
    if len(labels) < 2:
        raise InputError(
            f"Training needs two labels or more, each amid {SECONDS} s without a gap; got {labels.tolist()}."
        )
    if rest is not None and rest not in labels.tolist():
        raise InputError(f"rest must be one of the labels {labels.tolist()}; got {rest!r}.")

    # Laid end to end, which is safe because no window reaches past its own recording.
    offsets = np.cumsum([0, *map(len, motions[:-1])]) / RATE
    times = np.concatenate([own + offset for own, offset in zip(starts, offsets, strict=True)])
    motion = np.concatenate(motions)
    rng = np.random.default_rng(seed)
    chosen = _sample(codes, MOST_WINDOWS // (1 + any_wrist), rng)
    features = over_windows(_describe, motion, times[chosen])
    if any_wrist:
        others = _sample(codes, MOST_WINDOWS // 2, rng)
        mirrored = over_windows(partial(_describe_mirrored, sensors=extra, rng=rng), motion, times[others])
        chosen, features = np.r_[chosen, others], np.vstack([features, mirrored])
    return GestureModel(labels, ("acc", *extra), rest, _fit_svm(features, codes[chosen]))


def _describe(windows: Floats) -> Floats:
    acc = windows[:, :3]
    return np.hstack([paper_features(windows), texture_features(acc), *(quantify(acc, r) for r in RADII)])


def _describe_mirrored(windows: Floats, sensors: list[str], rng: np.random.Generator) -> Floats:
    signs = rng.choice(np.array(OTHER_WEARINGS, np.float32), len(windows))
    # A mirrored movement turns the other way. The Earth's field is mirrored with the scene, like gravity.
    parts = {"gyro": signs * signs.prod(axis=1, keepdims=True), "mag": signs}
    return _describe(windows * np.hstack([signs, *(parts[name] for name in sensors)])[..., None])


def _sample(codes: Ints, most: int, rng: np.random.Generator) -> Ints:
    """At most `most` windows. Common labels are thinned first, so a rare gesture keeps all it has."""
    order = rng.permutation(len(codes))
    ranks = np.empty(len(codes), int)
    for code in np.unique(codes):
        members = order[codes[order] == code]
        ranks[members] = np.arange(len(members))
    return np.sort(np.argsort(ranks, kind="stable")[:most])


def _fit_svm(features: Floats, codes: Ints) -> Any:
    with import_lock():
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler
        from sklearn.svm import SVC

    return make_pipeline(StandardScaler(), SVC(C=3, decision_function_shape="ovo")).fit(features, codes)
