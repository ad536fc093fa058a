"""Find and name gestures with an RBF support vector machine, trained on the user's own labels."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from wearaudit.data.arrays import Floats, Ints
from wearaudit.data.errors import InputError
from wearaudit.data.threads import import_lock
from wearaudit.signals.episodes import Episodes, choose_episodes
from wearaudit.signals.motion_features import paper_features, texture_features
from wearaudit.signals.motion_windows import RATE, SECONDS, over_windows, resample_sensors, window_starts
from wearaudit.signals.rqa import quantify

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

# The features and the SVM's C were chosen within the training data of benchmarks/gestures.py.
RADII = (0.05, 0.2)  # g: of recurrence, for small movements and for large ones
SVM_C = 3
MOST_WINDOWS = 30_000  # training time grows with the square of this
# The other wrist, the device turned around, and both. The z axis points out of the skin in each.
OTHER_WEARINGS = ((-1, 1, 1), (1, -1, 1), (-1, -1, 1))

Labels = NDArray[np.generic]  # numbers or strings


@dataclass(frozen=True)
class LabelledMotion:
    """One recording to train on.

    Attributes:
        acc: Acceleration in g, (samples, 3).
        rate: Samples a second, of every sensor.
        labels: A number or a string for every sample.
        gyro: Rotation, (samples, 3), if it was recorded.
        mag: The magnetic field, likewise.

    Examples:
        >>> LabelledMotion(np.zeros((96, 3)), 32, np.full(96, "rest")).acc.shape
        (96, 3)
    """

    acc: Floats
    rate: float
    labels: Labels
    gyro: Floats | None = None
    mag: Floats | None = None


@dataclass(frozen=True)
class GestureModel:
    """Finds and names gestures. `train_gestures` makes it.

    Every method takes `acc` in g, (samples, 3), at any `rate` in Hz, and `gyro` and `mag` like it if they are
    among the model's `sensors`. `starts` are in seconds from the first sample.

    Attributes:
        labels: Those that it was trained on, sorted.
        sensors: "acc", and perhaps "gyro" and "mag".
        rest: The label that means "no gesture", if there is one.
        svm: The fitted scikit-learn pipeline.

    Examples:
        >>> t = np.arange(60 * 32) / 32
        >>> waving = t % 20 > 10
        >>> acc = np.where(waving, np.sin(12 * t), 0)[:, None] * [1, 0, 0]
        >>> model = train_gestures([LabelledMotion(acc, 32, np.where(waving, "wave", "rest"))], rest="rest")
        >>> model.name(acc, 32, np.array([3.0, 13.0])).tolist()
        ['rest', 'wave']
        >>> (model.score(acc, 32, np.array([3.0, 13.0])) > 0).tolist()
        [False, True]
        >>> bool(model.find(acc, 32).gesture.any())
        True
    """

    labels: Labels
    sensors: tuple[str, ...]
    rest: int | str | None
    svm: "Pipeline"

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
        labels_or_none = np.array([*self.labels.tolist(), None], object)
        return labels_or_none[np.nan_to_num(codes[:, 0], nan=-1).astype(int)]

    def _score(self, motion: Floats, starts: Floats) -> Floats:
        """By how much the strongest gesture beats rest, one against one.

        Gestures have little in common, so this finds them better than one machine for all of them together.
        """
        if self.rest is None:
            return over_windows(lambda windows: np.ones((len(windows), 1)), motion, starts)[:, 0]
        rest = self.labels.tolist().index(self.rest)
        first, second = np.triu_indices(len(self.labels), 1)
        # For each pair of labels, the sign that makes its margin favour the gesture; 0 if neither is rest.
        signs = np.select([second == rest, first == rest], [1, -1], 0)
        # scikit-learn's margin favours the first of a pair, except where there is one pair.
        if len(self.labels) == 2:
            signs = -signs

        def decide(windows: Floats) -> Floats:
            margins = self.svm.decision_function(_describe(windows)).reshape(len(windows), -1)
            return (margins * signs)[:, signs != 0].max(axis=1, keepdims=True)

        return over_windows(decide, motion, starts)[:, 0]

    def _motion(self, acc: Floats, rate: float, gyro: Floats | None, mag: Floats | None) -> Floats:
        given = {"gyro": gyro, "mag": mag}
        if missing := [name for name, values in given.items() if name in self.sensors and values is None]:
            raise InputError(f"The model needs {' and '.join(missing)}. Pass that too, or train without it.")
        used = {name: values for name, values in given.items() if name in self.sensors}
        return resample_sensors(acc, rate, used.get("gyro"), used.get("mag"))


def train_gestures(
    recordings: Iterable[LabelledMotion],
    *,
    rest: int | str | None = None,
    any_wrist: bool = False,
    seed: int = 0,
) -> GestureModel:
    """Train a model that finds and names gestures. A window takes the label of its middle sample.

    Args:
        recordings: Labelled motion, with two labels or more in all. The sensors that all of them have are used.
        rest: The label that means "no gesture". Without one, every window counts as a gesture.
        any_wrist: Also train on mirrored copies, for people who wear the device on the other wrist or the other
            way round. Leave it off if two gestures are mirror images.
        seed: Draws those copies, and the sample of a large set.

    Returns:
        The fitted model.

    Examples:
        >>> t = np.arange(20 * 32) / 32
        >>> acc = np.where(t > 10, np.sin(12 * t), 0)[:, None] * [1, 0, 0]
        >>> model = train_gestures([LabelledMotion(acc, 32, np.where(t > 10, "wave", "rest"))], rest="rest")
        >>> model.labels.tolist()
        ['rest', 'wave']
    """
    recordings = list(recordings)
    extra = [name for name in ("gyro", "mag") if all(getattr(one, name) is not None for one in recordings)]
    motions, starts, found = [], [], []
    for recording in recordings:
        motion, times, window_labels = _labelled_windows(recording, extra)
        motions.append(motion)
        starts.append(times)
        found.append(window_labels)
    labels, codes = np.unique(np.concatenate(found) if found else [], return_inverse=True)
    if len(labels) < 2:
        raise InputError(
            f"Training needs two labels or more, each amid {SECONDS} s without a gap; got {labels.tolist()}."
        )
    if rest is not None and rest not in labels.tolist():
        raise InputError(f"rest must be one of the labels {labels.tolist()}; got {rest!r}.")

    # Laid end to end, which is safe because no window reaches past its own recording.
    offsets = np.cumsum([0, *map(len, motions[:-1])]) / RATE
    times = np.concatenate([within + offset for within, offset in zip(starts, offsets, strict=True)])
    motion = np.concatenate(motions)
    rng = np.random.default_rng(seed)
    most = MOST_WINDOWS // 2 if any_wrist else MOST_WINDOWS
    chosen = _sample(codes, most, rng)
    features = over_windows(_describe, motion, times[chosen])
    if any_wrist:
        others = _sample(codes, most, rng)
        mirrored = over_windows(partial(_describe_mirrored, sensors=extra, rng=rng), motion, times[others])
        chosen, features = np.r_[chosen, others], np.vstack([features, mirrored])
    return GestureModel(labels, ("acc", *extra), rest, _fit_svm(features, codes[chosen]))


def _labelled_windows(recording: LabelledMotion, sensors: list[str]) -> tuple[Floats, Floats, Labels]:
    """Acceleration and the further `sensors` at 32 Hz, and the start and label of each window without a gap."""
    if len(recording.labels) != len(recording.acc):
        raise InputError(
            f"labels must have one entry for each of {len(recording.acc)} samples; got {len(recording.labels)}."
        )
    gyro = recording.gyro if "gyro" in sensors else None
    mag = recording.mag if "mag" in sensors else None
    motion = resample_sensors(recording.acc, recording.rate, gyro, mag)
    starts = window_starts(motion)
    first_values = over_windows(lambda windows: windows[:, :1, 0], motion, starts)[:, 0]  # NaN for any gap
    starts = starts[~np.isnan(first_values)]
    middles = ((starts + SECONDS / 2) * recording.rate).astype(int)
    return motion, starts, np.asarray(recording.labels)[middles]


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


def _fit_svm(features: Floats, codes: Ints) -> "Pipeline":
    with import_lock():
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler
        from sklearn.svm import SVC

    return make_pipeline(StandardScaler(), SVC(C=SVM_C, decision_function_shape="ovo")).fit(features, codes)
